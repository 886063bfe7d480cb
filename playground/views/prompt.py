"""Write a ReAct prompt from the scenario's tools, and check any prompt for common faults."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated, Any, Literal

import streamlit as st
from pydantic import BaseModel, Field

from playground.components import bench
from playground.components.channel import exchange
from playground.components.running import NotRun, RunMessage, read_draft, run_draft
from playground.engine.display.prompt_form import PROMPT_FORM
from react_core import limits
from react_core.agent import Tools
from react_core.errors import InputError
from react_core.formats import get_format
from react_core.prompts.builder import PromptSpec, build_prompt
from react_core.prompts.linter import lint
from react_core.run import Call, Result, Run
from react_core.scenario.build import build_agent
from react_core.scenario.schema import FormatName
from react_core.tools.source import Signatures, parse


class Answers(BaseModel):
    goal: str = ""
    stop_condition: str = ""
    constraints: list[str] = []
    max_calls: float | None = None
    format: FormatName = "classic"
    thoughts: Literal["dense", "sparse"] = "dense"


class PromptMessage(RunMessage):
    draft: dict[str, Any]
    answers: Answers
    examples: Annotated[list[dict[str, Any]], Field(max_length=6)]
    pasted: str = ""


class _Descriptions:
    """A toolbox read from the source alone, so that writing a prompt runs no tool code."""

    concurrent = False

    def __init__(self, source: str) -> None:
        self.tools: Tools = Signatures(parse(source)).tools

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        raise TypeError("these tools are only described")


@st.fragment
def page() -> None:
    exchange("prompt", "prompt", PromptMessage, _setup, _respond)


def _setup() -> dict[str, Any]:
    return {"opening": bench.opening(), "form": PROMPT_FORM}


def _respond(message: PromptMessage) -> dict[str, Any]:
    return {"written": _write(message), "checked": _check(message.pasted)}


def _write(message: PromptMessage) -> dict[str, Any]:
    answers, written = message.answers, dict[str, Any]()
    try:
        tools = build_agent(read_draft(message.draft), _Descriptions).toolbox.tools
        written["tools"] = list(tools)
        spec = PromptSpec(
            goal=answers.goal,
            tools=tools,
            format=get_format(answers.format, "strict", answers.thoughts),
            stop_condition=answers.stop_condition,
            constraints=answers.constraints,
            max_calls=None if answers.max_calls is None else int(answers.max_calls),
            examples=_example_runs(message),
            thoughts=answers.thoughts,
        )
        prompt = build_prompt(spec)
    except NotRun as reason:
        return {**written, "problem": reason.view}
    except InputError as error:
        return {**written, "problem": {"message": str(error)}}
    return {**written, "prompt": prompt, **_check(prompt)}


def _example_runs(message: PromptMessage) -> list[Run]:
    return [
        run_draft(f"example-{number}", draft, message.consent).trace.parts[-1].run
        for number, draft in enumerate(message.examples)
    ]


def _check(prompt: str) -> dict[str, Any]:
    if len(prompt) > limits.TEXT_CHARACTERS:
        too_long = f"This is over the limit of {limits.TEXT_CHARACTERS:,} characters."
        return {"problem": {"message": too_long}}
    findings = [asdict(finding) for finding in lint(prompt)] if prompt.strip() else None
    return {"findings": findings}
