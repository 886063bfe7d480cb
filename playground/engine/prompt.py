"""Write a ReAct prompt from the scenario's tools, and check any prompt for common faults."""

from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from playground.engine.host import Visitor
from playground.engine.rules import FORMAT_LABELS, THOUGHT_LABELS, choice, field
from playground.engine.running import Answer, DescribedTools, Draft, NotRun, run_draft
from playground.teaching.prompts.builder import PromptSpec, build_prompt, fill_template
from playground.teaching.prompts.linter import lint
from react_core import limits
from react_core.agent import Tools
from react_core.diagnostics.wrappers import get_format
from react_core.errors import InputError
from react_core.scenario.build import build_agent
from react_core.scenario.load import load_data
from react_core.scenario.schema import FormatName

_FORM = {
    "groups": [
        [
            "",
            [
                field("goal", "Goal", "paragraph", "An outcome, not an activity.", rows=2),
                field(
                    "stop_condition",
                    "Stop when",
                    "paragraph",
                    "Required: what must be true before the agent answers.",
                    rows=2,
                ),
                field("constraints", "Constraints", "lines", "Optional. One on each line.", rows=2),
                field("max_calls", "Most tool calls", "number", min=1),
                choice("format", "Format of replies", FORMAT_LABELS),
                choice("thoughts", "Thoughts", THOUGHT_LABELS),
            ],
        ]
    ],
    "defaults": {"classic": {}},
    "starter": {
        "goal": "Answer the user's question correctly.",
        "stop_condition": "a tool's result has confirmed the answer",
    },
}


class Answers(BaseModel):
    goal: str = ""
    stop_condition: str = ""
    constraints: list[str] = []
    # A fraction can be typed, and is refused in words.
    max_calls: float | None = None
    format: FormatName = "classic"
    thoughts: Literal["dense", "sparse"] = "dense"


def setup(visitor: Visitor) -> Answer:
    return {"form": _FORM}


def write_and_check(
    visitor: Visitor,
    draft: Draft,
    answers: Answers,
    examples: Annotated[list[Draft], Field(max_length=6)],
    pasted: str = "",
    go: bool = False,
) -> Answer:
    checked = _check(pasted)
    tools: Tools = {}
    with suppress(InputError):  # `_write` says what is wrong
        tools = _tools_of(draft)
    question = str(draft.get("question", ""))
    checked["instructions"], checked["unfilled"] = fill_template(pasted, tools, question)
    return {"written": _write(visitor, draft, answers, examples, go), "checked": checked}


def _tools_of(draft: Draft) -> Tools:
    return build_agent(load_data(draft), DescribedTools).toolbox.tools


def _write(
    visitor: Visitor, draft: Draft, answers: Answers, examples: list[Draft], go: bool
) -> Answer:
    written: Answer = {}
    try:
        tools = _tools_of(draft)
        written["tools"] = list(tools)
        spec = PromptSpec(
            goal=answers.goal,
            tools=tools,
            format=get_format(answers.format, "strict", answers.thoughts),
            stop_condition=answers.stop_condition,
            constraints=answers.constraints,
            max_calls=_whole(answers.max_calls),
            examples=[run_draft(visitor, example, go).trace.parts[-1].run for example in examples],
            thoughts=answers.thoughts,
        )
        prompt = build_prompt(spec)
    except NotRun as reason:
        return {**written, "problem": reason.view}
    except InputError as error:
        return {**written, "problem": {"message": str(error)}}
    return {**written, "prompt": prompt, **_check(prompt)}


def _whole(most_calls: float | None) -> int | None:
    if most_calls is not None and not float(most_calls).is_integer():
        raise InputError(f"Most tool calls: it must be a whole number, not {most_calls:g}")
    return None if most_calls is None else int(most_calls)


def _check(prompt: str) -> Answer:
    if len(prompt) > limits.SOURCE_CHARACTERS:
        too_long = f"This is over the limit of {limits.SOURCE_CHARACTERS:,} characters."
        return {"problem": {"message": too_long}}
    findings = [asdict(finding) for finding in lint(prompt)] if prompt.strip() else None
    return {"findings": findings}
