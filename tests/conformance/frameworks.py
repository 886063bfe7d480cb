"""Run a script through each real framework against the stand-in, with its default settings.

Each chooses its own interface: Chat Completions for LangGraph, and Responses for the others.
"""

import asyncio
import ssl
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass

import agents
import langsmith
import openai
import pydantic_ai
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from pydantic_ai.models import infer_model
from pydantic_ai.providers.openai import OpenAIProvider

from react_core.testing.routes import Rejected
from react_core.testing.standin import StandIn
from tests.conformance.scripts import make_tools

agents.set_tracing_disabled(True)
pydantic_ai.Agent.instrument_all(False)
# Never used on loopback. A client that loads its own certificates takes longer than the run.
NO_CERTIFICATES = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def langgraph(client, tools):
    completions = client.chat.completions
    model = ChatOpenAI(
        model="script",
        api_key=client.api_key,
        base_url=str(client.base_url),
        root_client=client,
        client=completions,
        root_async_client=client,
        async_client=completions,
    )
    agent = create_agent(model, tools)

    async def run(max_steps):
        # A model call and its tools are two steps of the graph.
        limit = {"recursion_limit": 2 * max_steps} if max_steps else None
        with langsmith.tracing_context(enabled=False):
            return (await agent.ainvoke({"messages": "?"}, limit))["messages"][-1].text

    return run


def openai_agents(client, tools):
    model = agents.OpenAIProvider(openai_client=client).get_model("script")
    agent = agents.Agent("agent", model=model, tools=list(map(agents.function_tool, tools)))

    async def run(max_steps):
        limit = {"max_turns": max_steps} if max_steps else {}
        return (await agents.Runner.run(agent, "?", **limit)).final_output

    return run


def pydantic_ai_agent(client, tools):
    model = infer_model("openai:script", lambda _: OpenAIProvider(openai_client=client))
    agent = pydantic_ai.Agent(model, tools=tools)

    async def run(max_steps):
        limit = pydantic_ai.UsageLimits(request_limit=max_steps) if max_steps else None
        return (await agent.run("?", usage_limits=limit)).output

    return run


FRAMEWORKS = {
    "langgraph": langgraph,
    "openai-agents": openai_agents,
    "pydantic-ai": pydantic_ai_agent,
}


@dataclass
class Outcome:
    # For each model call, the messages that were sent.
    requests: list
    # The calls that reached the tools.
    ran: list
    answer: str | None
    raised: str


@contextmanager
def real_framework(name):
    """Gives a function that runs a script. The agent is built once, since that is dear."""
    script, ran = [], []
    threads = _Threads()

    def run(replies, max_steps=None):
        script[:], ran[:], server.exchanges[:], server._used = replies, [], [], 0
        answer, raised = None, ""
        try:
            answer = runner.run(run_agent(max_steps))
        except Exception as error:
            raised = type(error).__name__
        # A call beside one that raised may still be running, and must not count in the next script.
        runner.run(_cancel_other_tasks())
        wait(threads.started)
        threads.started.clear()
        sent = [body.get("messages") or body["input"] for body in server.requests]
        return Outcome(sent, [*ran], answer, raised)

    with _Lenient(script) as server, asyncio.Runner() as runner:
        runner.get_loop().set_default_executor(threads)
        http = openai.DefaultAsyncHttpxClient(verify=NO_CERTIFICATES, trust_env=False)
        client = openai.AsyncOpenAI(base_url=server.url, api_key="none", http_client=http)
        run_agent = FRAMEWORKS[name](client, make_tools(ran))
        yield run
        runner.run(client.close())


class _Lenient(StandIn):
    """A preset is the framework's loop alone, so no server refuses an id that is used twice."""

    def check(self, route, request):
        try:
            super().check(route, request)
        except Rejected as error:
            if "Duplicate" not in error.message:
                raise


async def _cancel_other_tasks():
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)


class _Threads(ThreadPoolExecutor):
    def __init__(self):
        super().__init__()
        self.started = []

    def submit(self, *arguments, **keywords):
        self.started.append(super().submit(*arguments, **keywords))
        return self.started[-1]
