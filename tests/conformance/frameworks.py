"""Run a script through each real framework, with its default settings, against the stand-in."""

import asyncio
from dataclasses import dataclass
from functools import cache

import agents
import langsmith
import pydantic_ai
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from playground.standin.server import StandIn

agents.set_tracing_disabled(True)
agents.set_trace_processors([])


async def langgraph(client, tools):
    model = ChatOpenAI(
        model="script",
        api_key=client.api_key,
        base_url=str(client.base_url),
        root_async_client=client,
        async_client=client.chat.completions,
        root_client=client,
        client=client.chat.completions,
        use_responses_api=False,
    )
    with langsmith.tracing_context(enabled=False):
        state = await create_agent(model, tools).ainvoke({"messages": "?"})
    return state["messages"][-1].text


async def openai_agents(client, tools):
    model = agents.OpenAIChatCompletionsModel("script", client)
    agent = agents.Agent("agent", model=model, tools=list(map(agents.function_tool, tools)))
    return (await agents.Runner.run(agent, "?")).final_output


async def pydantic_ai_agent(client, tools):
    model = OpenAIChatModel("script", provider=OpenAIProvider(openai_client=client))
    return (await pydantic_ai.Agent(model, tools=tools).run("?")).output


FRAMEWORKS = {
    "langgraph": langgraph,
    "openai-agents": openai_agents,
    "pydantic-ai": pydantic_ai_agent,
}


@dataclass
class Outcome:
    # The messages of each request that the model was sent.
    requests: list
    answer: str | None = None
    error: Exception | None = None


@cache
def _certificates():
    """Made once, because a client that loads its own spends longer on that than on the run."""
    import ssl

    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def run_framework(name, replies, tools):
    async def run(url):
        import openai

        http = openai.DefaultAsyncHttpxClient(verify=_certificates(), trust_env=False)
        async with AsyncOpenAI(base_url=url, api_key="none", http_client=http) as client:
            return await FRAMEWORKS[name](client, tools)

    answer = error = None
    with StandIn(replies) as server:
        try:
            answer = asyncio.run(run(server.url))
        except Exception as raised:
            error = raised
        return Outcome([body["messages"] for body in server.requests], answer, error)
