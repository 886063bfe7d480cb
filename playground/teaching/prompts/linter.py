"""Check a ReAct prompt for the faults that most often make an agent fail."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from playground.teaching.prompts import goals, steps
from playground.teaching.prompts.outline import Outline, Passage, outline
from playground.teaching.prompts.tool_list import ToolList, tool_list
from react_core.json_text import Span

_EVIDENCE = 200
_MOST_VAGUE_TOOLS = 50

# Each code's message and remedy.
_FAULTS = {
    "no-tools": (
        "The prompt names no tool, so the model can only invent some or answer from memory.",
        "List each tool with what it takes and what it returns.",
    ),
    "vague-tool": (
        "The prompt does not say what input {detail} takes, so the model has to guess.",
        "Say what {detail} takes, as in “takes the name of a city”.",
    ),
    "no-stop-condition": (
        "Nothing says when to stop{detail}.",
        "Add a condition that the model can check, as in “Stop when two sources agree”.",
    ),
    "written-observation": (
        "An Observation here does not come from a tool, which teaches the model to make "
        "results up{detail}.",
        "Tell the model never to write one. If this is a worked example, mark it as one.",
    ),
    "prefilled-cycle": (
        "This step is already filled in, so the model takes it as something that it did{detail}.",
        "End with instructions. If this is a worked example, mark it as one.",
    ),
    "scripted-steps": (
        "Every step is dictated, so no result can change what the model does next.",
        "Run these steps as a fixed procedure, or give the goal and let the model choose them.",
    ),
    "static-task": (
        "This task seems to need nothing that a tool could fetch or do.",
        "Use chain of thought: one call, with no loop and no tools.",
    ),
    "activity-goal": (
        "This goal is an activity and not an outcome, so the model cannot tell when it is done.",
        "Say what should be known or true at the end, as in “Find which commit broke the build”.",
    ),
}
CODES = tuple(_FAULTS)


@dataclass(frozen=True, slots=True)
class PromptFinding:
    code: str
    # Both counted from 1. Something that is missing is placed where it should be added.
    line: int
    column: int
    span: Span
    evidence: str
    message: str
    remedy: str


def lint(text: str) -> list[PromptFinding]:
    """The prompt's findings, in the order of their places."""
    prompt = outline(text)
    findings = []
    for code, place, detail in _faults(prompt, tool_list(prompt)):
        start, end = place.start, min(place.end, place.start + _EVIDENCE)
        line, column = prompt.position(start)
        message, remedy = (words.format(detail=detail) for words in _FAULTS[code])
        evidence = text[start:end]
        findings.append(PromptFinding(code, line, column, (start, end), evidence, message, remedy))
    return sorted(findings, key=lambda found: found.span)


def _faults(prompt: Outline, tools: ToolList) -> Iterator[tuple[str, Passage, str]]:
    sentences = prompt.sentences or [Passage(0, "")]
    if not tools.present:
        mention = next((s for s in sentences if "tool" in s.text.lower()), sentences[0])
        yield "no-tools", mention, ""
    for name, place in tools.vague[:_MOST_VAGUE_TOOLS]:
        yield "vague-tool", place, name

    if not any(map(goals.says_when_to_stop, prompt.sentences)):
        if how := goals.says_how_to_answer(prompt):
            yield "no-stop-condition", how, ": this only says how to write the answer"
        else:
            yield "no-stop-condition", sentences[-1], ", so the model quits early or never does"

    for code, places in (
        ("written-observation", steps.written_observations(prompt)),
        ("prefilled-cycle", steps.filled_steps(prompt, tools.names)),
    ):
        if places:
            yield code, places[0], f" (the first of {len(places)})" if len(places) > 1 else ""

    if first_step := steps.dictated_steps(prompt, tools.names, tools.entries):
        yield "scripted-steps", first_step, ""
    if goal := goals.goal_of(prompt):
        if goals.needs_no_tools(goal, tools):
            yield "static-task", goal, ""
        elif goals.is_an_activity(goal):
            yield "activity-goal", goal, ""
