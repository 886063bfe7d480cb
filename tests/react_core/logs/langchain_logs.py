"""Run the real LangChain on a script, and keep what `verbose=True` prints beside what happened."""

import contextlib
import io
import re
import traceback
import warnings
from dataclasses import dataclass

from langchain_classic import agents
from langchain_core.language_models import FakeListLLM, FakeMessagesListChatModel
from langchain_core.prompts import ChatPromptTemplate, PromptTemplate
from langchain_core.tools import StructuredTool, Tool

PAGES = {
    "Paris": "Paris is the capital of France.",
    "weather in Oslo": "Cloudy, 4 degrees.",
    "rivers": "Page: Seine\nSummary: A river in France.\n\nPage: Loire\nSummary: The longest one.",
    "nothing": "",
}


def search(query: str) -> str:
    """Looks a page up."""
    return PAGES.get(query.strip(), "No good search result was found")


def calc(expression: str) -> str:
    """Divides two whole numbers."""
    above, below = expression.split("/")
    return str(int(above) // int(below))


@dataclass
class Log:
    text: str
    # The tool, the input and the observation of each step. The tool of a parse error is None.
    steps: list
    output: str | None

    @property
    def colourless(self):
        return re.sub(r"\x1b\[[0-9;]*m", "", self.text)


class _ToolCalling(FakeMessagesListChatModel):
    def bind_tools(self, tools, **_):
        return self


def _executor(style, replies, options):
    direct = options.pop("return_direct", False)
    tools = [Tool(f.__name__, f, f.__doc__, return_direct=direct) for f in (search, calc)]
    words = "{tools} {input} {agent_scratchpad}" + ("" if style == "xml" else "{tool_names}")
    if style == "legacy":
        return agents.initialize_agent(tools, FakeListLLM(responses=replies), **options)
    if style == "tool-calling":
        tools = [StructuredTool.from_function(f) for f in (search, calc)]
        prompt = ChatPromptTemplate([("human", "{input}"), ("placeholder", "{agent_scratchpad}")])
        agent = agents.create_tool_calling_agent(_ToolCalling(responses=replies), tools, prompt)
    else:
        create = {
            "react": agents.create_react_agent,
            "json": agents.create_structured_chat_agent,
            "xml": agents.create_xml_agent,
        }[style]
        agent = create(FakeListLLM(responses=replies), tools, PromptTemplate.from_template(words))
    return agents.AgentExecutor(agent=agent, tools=tools, **options)


def run_langchain(replies, style="react", print_result=False, **options):
    options = {"verbose": True, "handle_parsing_errors": True, **options}
    printed, steps, output = io.StringIO(), [], None
    with contextlib.redirect_stdout(printed), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        executor = _executor(style, list(replies), options)
        try:
            for chunk in executor.stream(
                {"input": "What is asked?"}, {"run_name": "AgentExecutor"}
            ):
                steps += chunk.get("steps", [])
                output = chunk.get("output", output)
        except Exception:
            traceback.print_exc(file=printed)
        if print_result:
            print({"input": "What is asked?", "output": output})
    taken = [
        (None, None, step.observation)
        if step.action.tool == "_Exception"
        else (step.action.tool, step.action.tool_input, step.observation)
        for step in steps
    ]
    return Log(printed.getvalue(), taken, output)
