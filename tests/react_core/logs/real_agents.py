"""A small agent in each framework, over a scripted Chat Completions model in this process."""

import asyncio
import os
from dataclasses import dataclass
from traceback import format_exc

import httpx2 as httpx
import openai

os.environ |= {"LANGSMITH_TRACING": "false", "OPENAI_AGENTS_DISABLE_TRACING": "1"}

QUESTION = "What is 84 / 2?"
INSTRUCTIONS = "Be exact."


def divide(a: int, b: int) -> float:
    """Divide a by b."""
    return a / b


def calling(*arguments, name="divide", finish_reason="tool_calls", content=None):
    listed = [{"type": "function", "function": {"name": name, "arguments": a}} for a in arguments]
    return {"content": content, "tool_calls": listed}, finish_reason


def saying(text, finish_reason="stop"):
    return {"content": text}, finish_reason


def transport(script):
    replies = iter(enumerate(script, 1))

    def respond(request):
        number, (message, finish_reason) = next(replies)
        message = {"role": "assistant", **message}
        if calls := message.get("tool_calls"):
            message["tool_calls"] = [{"id": f"c{number}_{n}", **c} for n, c in enumerate(calls)]
        choice = {"index": 0, "message": message, "finish_reason": finish_reason}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        body = {"id": f"r{number}", "object": "chat.completion", "created": 1, "model": "scripted"}
        return httpx.Response(200, json={**body, "choices": [choice], "usage": usage})

    return httpx.MockTransport(respond)


ADDRESS = {"base_url": "http://127.0.0.1/v1", "api_key": "none", "max_retries": 0}


def async_client(script):
    return openai.AsyncOpenAI(**ADDRESS, http_client=httpx.AsyncClient(transport=transport(script)))


@dataclass
class Outcome:
    messages: list
    # As Python prints it, if the run raised.
    traceback: str = ""
    spans: tuple = ()
    # The framework's own object: a result, a run's data, or an exception.
    given: object = None


def langgraph_agent(script, **options):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    client = httpx.Client(transport=transport(script))
    model = ChatOpenAI(model="scripted", **ADDRESS, http_client=client)
    return create_agent(model, [divide], system_prompt=INSTRUCTIONS, **options)


def run_langgraph(script, **config):
    state = {"messages": []}
    asked = {"messages": [{"role": "user", "content": QUESTION}]}
    try:
        for state in langgraph_agent(script).stream(asked, config, stream_mode="values"):  # noqa: B007
            pass
    except Exception:
        return Outcome(state["messages"], format_exc())
    return Outcome(state["messages"])


def run_openai_agents(script, **options):
    import agents

    agents.set_tracing_disabled(True)
    model = agents.OpenAIChatCompletionsModel("scripted", async_client(script))
    tools = [agents.function_tool(divide)]
    agent = agents.Agent("maths", instructions=INSTRUCTIONS, model=model, tools=tools)
    try:
        result = asyncio.run(agents.Runner.run(agent, QUESTION, **options))
        return Outcome(result.to_input_list(), given=result)
    except agents.AgentsException as error:
        items = [item.to_input_item() for item in error.run_data.new_items]
        return Outcome(
            [{"role": "user", "content": QUESTION}, *items], format_exc(), given=error.run_data
        )


def run_pydantic_ai(script, **options):
    import pydantic_ai
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    exporter, tracers = InMemorySpanExporter(), TracerProvider()
    tracers.add_span_processor(SimpleSpanProcessor(exporter))
    model = OpenAIChatModel("scripted", provider=OpenAIProvider(openai_client=async_client(script)))
    agent = pydantic_ai.Agent(model, instructions=INSTRUCTIONS, tools=[divide], **options)
    agent.instrument = pydantic_ai.InstrumentationSettings(tracer_provider=tracers)
    traceback, raised = "", None
    with pydantic_ai.capture_run_messages() as messages:
        try:
            asyncio.run(agent.run(QUESTION))
        except Exception as error:
            traceback, raised = format_exc(), error
    return Outcome(messages, traceback, exporter.get_finished_spans(), raised)
