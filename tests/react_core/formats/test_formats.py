"""Each format's own rules, and how it shows a run to the model."""

import json

import pytest

from react_core.agent import Agent
from react_core.diagnostics.convert import convert, written
from react_core.diagnostics.findings.parsing import review
from react_core.diagnostics.wrappers import Wrapper, get_format
from react_core.formats import NAMES
from react_core.formats.base import StrictFormat
from react_core.messages import Call
from react_core.models.scripted import FunctionModel
from react_core.policy import Policy
from react_core.run import Act, Finish, Malformed, Think
from react_core.stopping import start
from react_core.trace import finish
from tests.react_core.diagnostics.cases import KITE_CALL, message
from tests.react_core.diagnostics.judging import TOOLBOX, TOOLS, act, one_step


def play(format, *script):
    replies = iter(script)
    agent = Agent(FunctionModel(lambda prompt: next(replies)), format, TOOLBOX, Policy(len(script)))
    return finish(agent, start(agent, "Why?"))


@pytest.mark.parametrize(
    ("name", "reply", "decision"),
    [
        ("classic", "Action:\ncalc[ 1 ]\r\n", act("calc", " 1 ")),
        ("numbered", "Action 7: SEARCH[a]", act("search", "a")),
        ("numbered", "Action 1: Browse[a]", act("Browse", "a")),
        ("numbered", "Action 1: finish[a]\nAction 2: Search[b]", Finish("a")),
        ("numbered", "Action 1:\nSearch[a]", None),
        ("numbered", "Action 1: Search[a] again", None),
        ("em-dash", "Action: search — a\nb\nObservation: c", act("search", "a\nb")),
        ("em-dash", 'Action: search—"a"', act("search", "a")),
        ("em-dash", "Final Answer: a\nb", Finish("a\nb")),
        ("json", '{"action": "calc", "action_input": {"a": 1}}', act("calc", {"a": 1})),
        ("native", "Just text.", Finish("Just text.")),
        ("native", message(("final_answer", '{"answer": 4}')), Finish("4")),
        ("native", message(("search", "{")), None),
        ("self-ask", "Yes.\nFollow up: Who?", act("search", "Who?")),
        ("self-ask", "So the final answer is: Ann", Finish("Ann")),
    ],
)
def test_the_strict_reading(name, reply, decision):
    read = get_format(name).parse(reply, TOOLS)
    assert (None if isinstance(read, Malformed) else read) == decision


@pytest.mark.parametrize(
    ("name", "observation"),
    [
        ("classic", "Observation: Results for b"),
        ("numbered", "Observation 2: Results for b"),
        ("action-input", "Observation: Results for b"),
        ("em-dash", "Observation: Results for b"),
        ("json", "Observation: Results for b"),
        ("xml", "<observation>Results for b</observation>"),
        ("native", "Observation (call_2_1): Results for b"),
        ("self-ask", "Intermediate answer: Results for b"),
    ],
)
@pytest.mark.parametrize("reader", ["strict", "forgiving"])
def test_a_whole_run(name, observation, reader):
    format = get_format(name, reader)
    decisions = [act("search", "a"), act("search", "b"), Finish("c")]
    script = [written(format, d, "Hm.", TOOLS, n) for n, d in enumerate(decisions, 1)]
    run = play(format, *script)
    assert (run.answer, run.transcript[1::2], run.transcript[4]) == ("c", script, observation)
    sequence = format.stop_sequence(2)
    assert sequence is None if name == "native" else f"\n{observation}".count(sequence) == 1


def test_native_gives_each_call_its_own_tool_message():
    reply = '{"tool_calls": [{"function": {"name": "calc", "arguments": {"expression": "1"}}}, '
    reply += '{"id": "mine", "function": {"name": "calc", "arguments": "{\\"wrong\\": 1}"}}]}'
    run = play(get_format("native"), reply, "Done.")
    user, assistant, first, second, answer = (json.loads(entry.sent) for entry in run.entries)
    ids = [call["id"] for call in assistant["tool_calls"]]
    assert user == {"role": "user", "content": "Why?"}
    assert ids == [first["tool_call_id"], second["tool_call_id"]] and ids[1] == "mine"
    assert ids == [call.id for call in get_format("native").parse(reply, TOOLS).calls]
    assert (first["content"], second["content"][:6]) == ("56", "Error:")
    assert answer == {"role": "assistant", "content": "Done."}


@pytest.mark.parametrize("reply", ["Action: calc[1]", message(("search", "{")), message(KITE_CALL)])
def test_native_messages_stay_valid_however_the_reply_was_read(reply):
    _, assistant, after = play(get_format("native", "forgiving"), reply).entries
    asked = [call["id"] for call in json.loads(assistant.sent).get("tool_calls", [])]
    answered = json.loads(after.sent).get("tool_call_id")
    assert asked == ([answered] if answered else [])


@pytest.mark.parametrize("name", [name for name in NAMES if name != "native"])
def test_a_lone_thought_is_a_step_only_when_thoughts_are_sparse(name):
    thought = get_format(name, thoughts="sparse").write(Think(), "Now the fridge.", 1)
    assert one_step(thought, name, thoughts="sparse") == (Think(), [])
    assert isinstance(one_step(thought, name)[0], Malformed)
    broken = f"{thought}\nAction: calc(1"
    assert isinstance(one_step(broken, name, thoughts="sparse")[0], Malformed)


@pytest.mark.parametrize("name", NAMES)
def test_the_instructions_describe_the_tools(name):
    assert TOOLS["search"].description in get_format(name).instructions(TOOLS)


def test_a_format_does_not_write_what_it_cannot_say():
    classic = get_format("classic")
    assert classic.write(act("calc", "1"), "Add.") == "Thought: Add.\nAction: calc[1]"
    assert classic.write(Finish("two\nlines")) is None
    assert classic.write(act("calc", {"a": 1})) is None
    assert classic.write(Act((Call("calc", "1"), Call("calc", "2")))) is None


def test_formats_are_cached_and_an_unknown_one_is_named():
    assert get_format("xml", "forgiving", "sparse") is get_format("xml", "forgiving", "sparse")
    with pytest.raises(ValueError, match="'yaml' is not one of classic"):
        get_format("yaml")


class Arrows(StrictFormat):
    name, sample, usage = "arrows", "tool -> input", "tool -> input or = answer"
    how_to_act = how_to_finish = usage

    def read(self, reply, tools):
        tool, arrow, text = reply.rpartition("\n")[2].partition(" -> ")
        return Act((Call(tool, text),)) if arrow else Malformed("missing-arrow")

    def spell_call(self, tool, text, number):
        return f"{tool} -> {text}"


def test_a_new_format_needs_only_its_reader():
    format = Wrapper(Arrows())
    reply = convert("Thought: Go.\nAction: calc[1]", get_format("classic"), format, TOOLS, 1)
    assert reply == "Thought: Go.\ncalc -> 1"
    assert review(reply, TOOLS, format, 1) == []
    assert convert(reply, format, get_format("classic"), TOOLS, 1).startswith("Thought: Go.\n")
    assert format.parse("Action: calc[1]", TOOLS).fix == "calc -> 1"
