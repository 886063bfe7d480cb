"""Run a script through each real framework against the stand-in, with its default settings."""

import asyncio
import ssl
from dataclasses import dataclass

import agents
import langsmith
import openai
import pydantic_ai
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from playground.standin.server import StandIn

agents.set_tracing_disabled(True)
pydantic_ai.Agent.instrument_all(False)
# Never used on loopback. A client that loads its own certificates takes longer than the run.
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


async def langgraph(client, tools, max_steps):
    completions = client.chat.completions
    model = ChatOpenAI(
        model="script",
        api_key=client.api_key,
        base_url=str(client.base_url),
        root_client=client,
        client=completions,
        root_async_client=client,
        async_client=completions,
        use_responses_api=False,
    )
    # A model call and its tools are two steps of the graph.
    limit = {"recursion_limit": 2 * max_steps} if max_steps else None
    with langsmith.tracing_context(enabled=False):
        state = await create_agent(model, tools).ainvoke({"messages": "?"}, limit)
    return state["messages"][-1].text


async def openai_agents(client, tools, max_steps):
    model = agents.OpenAIChatCompletionsModel("script", client)
    agent = agents.Agent("agent", model=model, tools=list(map(agents.function_tool, tools)))
    limit = {"max_turns": max_steps} if max_steps else {}
    return (await agents.Runner.run(agent, "?", **limit)).final_output


async def pydantic_ai_agent(client, tools, max_steps):
    model = OpenAIChatModel("script", provider=OpenAIProvider(openai_client=client))
    limit = pydantic_ai.UsageLimits(request_limit=max_steps) if max_steps else None
    return (await pydantic_ai.Agent(model, tools=tools).run("?", usage_limits=limit)).output


FRAMEWORKS = {
    "langgraph": langgraph,
    "openai-agents": openai_agents,
    "pydantic-ai": pydantic_ai_agent,
}


@dataclass
class Outcome:
    # For each model call, the messages that were sent.
    requests: list
    answer: str | None
    raised: str


def run_framework(name, replies, tools, max_steps=None):
    async def run(url):
        http = openai.DefaultAsyncHttpxClient(verify=NO_CERTIFICATES, trust_env=False)
        async with openai.AsyncOpenAI(base_url=url, api_key="none", http_client=http) as client:
            return await FRAMEWORKS[name](client, tools, max_steps)

    answer, raised = None, ""
    with StandIn(replies) as server:
        try:
            answer = asyncio.run(run(server.url))
        except Exception as error:
            raised = type(error).__name__
    return Outcome([body["messages"] for body in server.requests], answer, raised)
