"""A long run's outline: a line for each step, for the page and the terminal."""

import json
from collections.abc import Sequence
from typing import TypedDict

from react_core.diagnostics.findings.finding import Finding
from react_core.messages import Call
from react_core.run import Finish, Step

LONG_RUN = 30
"""A run of more steps than this gets an outline."""

_LONGEST = 160


class Line(TypedDict):
    tools: list[str]
    gist: str
    outcome: str


def outline_line(step: Step, findings: Sequence[Finding], badge: str | None) -> Line:
    """`badge` names the step's problem, if it has one."""
    calls = [seen.call for seen in step.tool_calls or step.observations if seen.call]
    said = step.decision.answer if isinstance(step.decision, Finish) else step.reply
    # A failing command is everyday work, so whatever else was found says more.
    codes = [found.code.replace("-", " ") for found in findings if found.code != "tool-error"]
    if errors := [s.result.text for s in step.observations if s.result and s.result.failure]:
        badge = _one_line(errors[0].strip().rpartition("\n")[2]) or badge
    return {
        "tools": list(dict.fromkeys(call.tool for call in calls)),
        "gist": _one_line(" · ".join(map(_values, calls)) if calls else said),
        "outcome": codes[0] if codes else badge or _result(step),
    }


def _values(call: Call) -> str:
    values = [call.input] if isinstance(call.input, str) else call.input.values()
    texts = (v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in values)
    # Those of one line come first, since they say where: a path, a command, a pattern.
    return " ".join(text[:_LONGEST] for text in sorted(texts, key=lambda text: "\n" in text))


def _result(step: Step) -> str:
    if not step.observations:
        return "answers" if isinstance(step.decision, Finish) else "thinks"
    text = "\n".join((s.result and s.result.text) or s.text for s in step.observations).strip()
    return f"{lines + 1:,} lines" if (lines := text.count("\n")) else _one_line(text) or "no output"


def _one_line(text: str) -> str:
    line = " ".join(text[: 4 * _LONGEST].split())
    return line if len(line) <= _LONGEST else line[: _LONGEST - 1] + "…"
