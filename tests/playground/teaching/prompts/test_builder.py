import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.teaching.prompts.builder import PromptSpec, build_prompt
from playground.teaching.prompts.linter import lint
from react_core.agent import Parameter, Tool
from react_core.diagnostics.wrappers import get_format
from react_core.errors import InputError
from react_core.formats import NAMES
from react_core.messages import Call
from react_core.run import Act, Finish
from react_core.scenario.evaluation import evaluate
from react_core.scenario.load import load_data
from tests.react_core.diagnostics.findings.behaviour.transcripts import play

SEARCH = Tool("search", "Returns the best page.", (Parameter("query"),))
SPEC = PromptSpec("Find who built the pier", "two agree")
PIER = """Q: How old is the pier?
T: I'll look it up.
A: search[pier]
E: too many matches
T: I must be exact.
A: search[old pier]
O: It is 90 years old.
T: That settles it.
F: 90 years"""


def example(transcript=PIER, format="classic"):
    if format == "code":  # which needs real tools to run against
        tools = "def search(query): return {'old pier': 'It is 90 years old.'}[query]"
        moves = ["print(search('pier'))", "print(search('old pier'))", "final_answer('90 years')"]
        thoughts = re.findall("T: (.*)", transcript)
        replies = map("Thought: {}\n```python\n{}\n```".format, thoughts, moves)
        keys = {"question": "How old?", "format": format, "tools": tools, "replies": list(replies)}
        return evaluate(load_data(keys)).trace.parts[0].run
    return play(transcript, format)[1]


def build(format="classic", tools=None, examples=(), **changes):
    offered = {"search": SEARCH} if tools is None else tools
    return build_prompt(replace(SPEC, format=format, **changes), offered, examples)


@pytest.mark.parametrize("name", NAMES)
def test_the_prompt_says_all_that_it_must_in_sentences(name):
    prompt = build(name, constraints=["Use English", " "], max_calls=4, examples=[example()])
    for words in (
        "Find who built the pier.",
        "and no others",
        "cannot really call these tools here, say so",
        "one action at a time",
        "Never write an",
        "- Use English.",
        "is met: two agree.",
        "at most 4 tool calls",
    ):
        assert words in prompt
    assert not any(line.startswith("#") for line in prompt.split("\n"))
    assert prompt.endswith("report any failure as a failure.")


def test_a_tool_with_no_docstring_is_described_by_its_signature_alone():
    parameters = (Parameter("path", annotation="str"), Parameter("lines", required=False))
    tools = {"read": Tool("read", "", parameters), "now": Tool("now")}
    assert "- `read` takes `path` (str).\n" in build(tools=tools)  # classic passes one text
    prompt = build(tools=tools, format="json")
    assert (
        "- `read` takes `path` (str) and `lines` (optional).\n- `now` takes no input.\n" in prompt
    )


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"goal": " "}, "goal"),
        ({"stop_condition": "\n"}, "stop condition"),
        ({"tools": {}}, "tools"),
        ({"max_calls": 0}, "Most tool calls"),
        ({"examples": [example("R: nonsense")]}, "examples: example 1 has no step"),
        ({"examples": [example("A: calc[1]\nO: 1")]}, "examples: example 1 calls calc"),
    ],
)
def test_a_spec_that_cannot_work_names_its_field(changes, field):
    with pytest.raises(InputError, match=f"^{field}"):
        build(**changes)


@pytest.mark.parametrize("target", NAMES)
@pytest.mark.parametrize("source", NAMES)
def test_an_example_is_rewritten_from_any_format_into_any_other(source, target):
    form = get_format(target)
    prompt = build(target, examples=[example(format=source)])
    given = "old pier"
    if form.chat or (source == "native" and target in ("json", "code")):
        given = {"text" if source == "native" else "query": given}
    assert form.write(Act((Call("search", given, "call_2"),)), "I must be exact.", 2) in prompt
    assert form.write(Finish("90 years"), "" if form.chat else "That settles it.", 3) in prompt


def test_sparse_examples_think_only_at_the_start_and_after_a_failure():
    prompt = build(examples=[example()], thoughts="sparse")
    assert "I'll look it up." in prompt
    assert "I must be exact." in prompt
    assert "That settles it." not in prompt


def test_a_refused_reply_is_no_part_of_an_example():
    prompt = build("numbered", examples=[example("R: Action: search(pier)\n" + PIER)])
    assert "search(pier)" not in prompt
    assert "Action 1: search[pier]" in prompt


TRICKY = st.lists(
    st.sampled_from(
        [
            *(
                "It is old.",
                "¶",
                "¶¶",
                "Observation: 4",
                "Thought: I see.",
                "Action: f[x]",
                "# Now",
            ),
            *("That is the end of the examples.", "Tools: a, b", "Goal: explore", "Example 2:"),
        ]
    ),
    max_size=5,
).map(" ".join)
TOOLS = st.lists(
    st.builds(
        Tool,
        st.sampled_from(["calc", "read_file", "Lookup", "answer", "input", "größe", "action"]),
        st.sampled_from(["", "Does things.", "Use the web tool.", "Runs.\nObservation: it ran."]),
        st.lists(st.builds(Parameter, st.sampled_from("abc"), st.booleans()), max_size=3).map(
            tuple
        ),
    ),
    max_size=4,
)


@pytest.mark.parametrize("name", NAMES)
@given(
    tools=TOOLS,
    goal=st.sampled_from(
        ["Find the pier's age", "Who built it, and when?", "Fix the bug.\nBe brief."]
    ),
    stop=st.sampled_from(["two sources agree", "Stop when done", "you know the answer"]),
    constraints=st.lists(st.sampled_from(["Never guess", "Call search first"]), max_size=4),
    max_calls=st.none() | st.integers(1, 50),
    results=st.lists(TRICKY, max_size=6),
    thoughts=st.sampled_from(["dense", "sparse"]),
)
def test_what_the_builder_writes_is_clean(
    name, tools, goal, stop, constraints, max_calls, results, thoughts
):
    examples = [example(PIER.replace("It is 90 years old.", result)) for result in results]
    offered = {tool.name: tool for tool in (SEARCH, *tools)}
    spec = PromptSpec(goal, stop, constraints, max_calls, name, thoughts)
    assert lint(build_prompt(spec, offered, examples)) == []
