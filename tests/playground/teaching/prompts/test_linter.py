"""The prompts in samples/ are our own and model-labelled: `===` starts one, and lists its codes."""

import re
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.teaching.prompts.linter import CODES, lint

SAMPLES = [
    pytest.param(set(heading.split()), text, id=f"{file.stem}-{number}")
    for file in sorted((Path(__file__).parent / "samples").glob("*.txt"))
    for number, (heading, text) in enumerate(
        re.findall(r"^===(.*)\n((?:(?!===).*\n)+)", file.read_text(encoding="utf-8"), re.M), 1
    )
]
SOUND = "Find the height. Tools: search(query). Stop when a page gives it.\n"


def codes(text):
    return {found.code for found in lint(text)}


def test_every_code_has_five_wordings():
    wordings = Counter(code for sample in SAMPLES for code in sample.values[0])
    assert {code for code, count in wordings.items() if count >= 5} == set(CODES)


@pytest.mark.parametrize(("expected", "text"), SAMPLES)
def test_a_sample_has_exactly_its_codes(expected, text):
    assert codes(text) == expected


@pytest.mark.parametrize(("expected", "text"), SAMPLES)
def test_the_way_that_a_prompt_was_saved_does_not_matter(expected, text):
    assert codes(text.replace("\n", "\r\n")) == expected
    assert codes(text.replace("\n", "  \n").replace("'", "’")) == expected
    assert (
        codes("\ufeff\n" + re.sub("(?m)^", "    ", text).replace(" the ", "\xa0the ")) == expected
    )


def test_a_finding_has_its_place_and_a_remedy():
    (found,) = lint(SOUND + "\n  Observation: It is tall.\nObservation: It is old.\n")
    assert (found.line, found.column, found.evidence) == (3, 3, "Observation: It is tall.")
    assert "first of 2" in found.message
    assert "mark it" in found.remedy


TOOLS = "Find it. Tools: search(query), search_tool(query), list_files(). Stop when found.\n"
EXAMPLE = "\nExample:\nQuestion: Who?\nThought: I'll look.\nAction: search[Emma]\n"
BEGINNINGS = [
    "",
    "Use this format:\nThought: your reasoning\nAction: tool[input]\nObservation: the result\n",
    "Use a tool, for example:\nAction: search[cats]\n\nQuestion: {input}\n",
    f"{EXAMPLE}Observation: Austen.\n\nQuestion: {{input}}\n",
    f"{EXAMPLE}Observation: Austen.\nFinal Answer: Austen\n\n",
    f"{EXAMPLE}Observation: Austen.\nFinal Answer: Austen\n\nQuestion: How tall is it?\n",
]


@pytest.mark.parametrize(
    "step",
    [
        "Thought: I need the height.\nAction: search[Harrow Tower]",
        "Thought: Let me search for it.\nAction: search[{question}]",
        "Thought: I need to search.\nAction: search\nAction Input: {input}\n{agent_scratchpad}",
        "Thought: I need the height.\nAction: search_tool[Harrow Tower]\nObservation:",
        "Thought: A search will help.\nAction: search[Harrow Tower]\nObservation:",
        "Thought: I need the height.\nAction: search Harrow Tower",
        "Thought: I need to see the files.\nAction: list_files()",
        "Thought: I need the record.\nAction: user_lookup[42]",
        'Thought: I need it.\nAction: {"action": "search", "action_input": "Harrow Tower"}',
    ],
)
def test_a_prompt_that_ends_on_its_first_step_is_prefilled_whatever_comes_before(step):
    for beginning in BEGINNINGS:
        (found,) = [f for f in lint(TOOLS + beginning + step) if f.code == "prefilled-cycle"]
        assert found.span[0] >= len(TOOLS + beginning)


@pytest.mark.parametrize(
    "ending",
    [
        *BEGINNINGS,
        EXAMPLE,
        EXAMPLE + "\nQuestion: When?\nThought: I'll look.\nAction: search[Emma date]",
        "Thought: what you will do\nAction: search[query]",
        "Thought: I need a tool.\nAction: tool_name[input]",
    ],
)
def test_a_prompt_may_end_on_a_template_or_an_example(ending):
    assert "prefilled-cycle" not in codes(TOOLS + ending)


def test_a_vague_tool_is_named():
    (found,) = lint("Find it.\nTools:\n- a: takes a word\n- b: does things\nStop after 3 calls.")
    assert (found.code, found.line) == ("vague-tool", 4)
    assert "what input b takes" in found.message


def test_an_empty_prompt_lacks_tools_and_a_stop_condition():
    assert [(f.code, f.line, f.column) for f in lint("")] == [
        ("no-tools", 1, 1),
        ("no-stop-condition", 1, 1),
    ]


PIECES = st.sampled_from(
    [
        *("\n", "\r\n", "\r", "\n\n", " ", "- ", "1. ", "# ", "`", "|", "{x}", "İ", "\x85", ". "),
        *("Tools:", "Goal:", "Example:", "Thought:", "Action:", "Observation:", "Final Answer:"),
        *("a[b]", "f(x)", "explore", "then call f", "end of examples", "<tool>", "stop when "),
    ]
)


@given(st.lists(PIECES | st.text(max_size=4), max_size=30).map("".join))
def test_any_text_gives_findings_whose_places_agree(text):
    lines = re.split(r"\r\n|\r|\n", text)
    for found in lint(text):
        assert text[slice(*found.span)] == found.evidence
        assert (
            lines[found.line - 1][found.column - 1 :][:1] == found.evidence[:1]
            or not found.evidence
        )


def test_a_stop_condition_may_begin_with_end():
    assert codes(SOUND.replace("Stop when", "End once")) == codes(SOUND)


@pytest.mark.parametrize(
    "heading",
    [
        "You have these tools. Use one per step.",
        "Two tools are at your disposal. Write one action at a time:",
        "Pick a tool from the list below",
    ],
)
@pytest.mark.parametrize("entry", ["- {}: {}", "{}: {}", "1. **{}** - {}", "`{}` — {}"])
def test_tools_are_found_under_any_line_that_speaks_of_them(heading, entry):
    tools = [entry.format("search", "finds pages for a query"), entry.format("clock", "is handy")]
    found = lint("\n".join(["Find the height.", heading, *tools, "Stop when a page gives it."]))
    assert [(each.code, "clock" in each.message) for each in found] == [("vague-tool", True)]


def test_rules_under_a_line_about_tools_are_no_tools():
    rules = "Find it. Use your tools with care.\n- Try to be brief.\nNote: stop when it is found."
    assert "no-tools" in codes(rules)
