"""LangChain is the oracle for the formats that stand for its parsers, and for its preset."""

import os
import random

import pytest
from langchain_classic.agents import AgentExecutor, create_react_agent
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import FakeListLLM
from langchain_core.prompts import PromptTemplate
from langchain_core.tools import Tool

from react_core.agent import Agent
from react_core.diagnostics.wrappers import get_format
from react_core.models.scripted import FunctionModel
from react_core.policy import PRESETS
from react_core.run import Finish, Malformed
from react_core.stopping import start
from react_core.tools.functions import Functions
from react_core.trace import finish
from tests.conformance.oracle import PARSERS, langchain_reads
from tests.react_core.formats.strategies import random_replies

PROMPT = PromptTemplate.from_template("{tools} {tool_names} {input} {agent_scratchpad}")
POLICY = PRESETS["langchain"]
SCRIPTS = int(os.environ.get("CONFORMANCE_SCRIPTS", "80"))
GAVE_UP = "Agent stopped due to iteration limit or time limit."


def we_read(format_name, reply):
    decision = get_format(format_name).parse(reply, {})
    return None if isinstance(decision, Malformed) else decision


@pytest.mark.parametrize("format_name", PARSERS)
def test_a_format_decides_as_its_parser_does(format_name):
    kinds = set()
    for reply in random_replies(1, 3000, format_name):
        theirs = langchain_reads(format_name, reply)
        assert we_read(format_name, reply) == theirs, reply
        kinds.add(type(theirs))
    assert len(kinds) == 3


def test_json_cut_off_at_any_character_is_completed_alike():
    whole = (
        'Hm.\n```json\n[{"action": "calc", "action_input": {"a": [1.5e3, {"b": "x\\"\\u00e9"}], '
    )
    whole += '"c": null}}]\n``` done'
    for end in range(len(whole) + 1):
        assert we_read("json", whole[:end]) == langchain_reads("json", whole[:end]), whole[:end]


def test_the_deliberate_differences():
    deep = '{"action": "calc", "action_input": {"a": ' + "[" * 200 + "]" * 200 + "}}"
    assert langchain_reads("json", deep) is not None
    assert we_read("json", deep) is None

    half_a_pair = '{"action": "Final Answer", "action_input": "\\ud800"}'
    assert langchain_reads("json", half_a_pair) == Finish("\ud800")
    assert we_read("json", half_a_pair) == Finish("\ufffd")

    number = '{"action": "Final Answer", "action_input": 4}'
    assert PARSERS["json"].parse(number).return_values == {"output": 4}
    assert we_read("json", number) == Finish("4")


def make_tools(calls):
    def search(query):
        calls.append(("search", query))
        return f"Result {len(calls)} for {query}"

    def calc(expression):
        calls.append(("calc", expression))
        return str(1 / ("/0" not in expression))

    return {"search": search, "calc": calc}


class Observations(BaseCallbackHandler):
    """LangChain's refusals are tools too, so this sees every observation."""

    def __init__(self):
        self.seen = []

    def on_tool_end(self, output, **kwargs):
        self.seen.append(output)


def run_langchain(script):
    calls, observations = [], Observations()
    tools = [Tool(name, function, name) for name, function in make_tools(calls).items()]
    agent = create_react_agent(FakeListLLM(responses=script), tools, PROMPT, stop_sequence=False)
    executor = AgentExecutor(agent=agent, tools=tools, handle_parsing_errors=True)
    try:
        answer = executor.invoke({"input": "?"}, {"callbacks": [observations]})["output"]
    except ZeroDivisionError:
        return calls, observations.seen, None, "aborted"
    return calls, observations.seen, answer, "step-limit" if answer == GAVE_UP else "answered"


def run_ours(script):
    calls, replies = [], iter(script)
    model = FunctionModel(lambda prompt: next(replies))
    agent = Agent(model, get_format("action-input"), Functions(make_tools(calls)), POLICY)
    run = finish(agent, start(agent, "?"))
    seen = [o.text for step in run.steps for o in step.observations if o.appended]
    return calls, seen, run.answer, run.stop


def test_the_preset_runs_as_agent_executor_does():
    chance, stops = random.Random(2), set()
    raising = "Action: calc\nAction Input: 1/0"
    for seed in range(SCRIPTS):
        script = list(random_replies(seed, 40, "action-input"))
        if seed % 20 == 0:  # otherwise nearly every script answers before the limit
            script = [reply for reply in script if "Final Answer:" not in reply]
        script.insert(chance.randint(0, 40), raising)
        ours = run_ours(script)
        assert ours == run_langchain(script), script
        stops.add(ours[3])
    assert stops == {"answered", "aborted", "step-limit"}
