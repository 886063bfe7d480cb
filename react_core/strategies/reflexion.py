"""Attempt, check, reflect, and attempt again with the reflections in the prompt."""

from __future__ import annotations

import re

from react_core.agent import Agent
from react_core.run import Entry
from react_core.strategies.roles import checker, reflector
from react_core.strategies.series import Series, Task
from react_core.trace import Trace

_VERDICT = re.compile(
    r"^[ \t*#`]*+(?:(?:verdict|final answer)[:* ]++)?(pass|fail)(?:ed)?\b",
    re.IGNORECASE | re.MULTILINE,
)
_REMINDER = Entry("loop", "You have tried this question before. Afterwards you wrote:")


def reflexion(series: Series, agent: Agent, task: Task) -> Trace:
    reflections: list[Entry] = []
    for number in range(1, task.attempts + 1):
        preface = [_REMINDER, *reflections] if reflections else []
        attempt = series.run(f"Attempt {number}", agent, task.question, preface)
        record = attempt.entries[len(preface) :]

        if attempt.stop == "answered":
            ask = "Check the answer above."
            check = series.run(f"Check {number}", checker(agent), ask, record, asked_by="loop")
            if passes(check.answer or ""):
                reason = f"The checker passed attempt {number}."
                return series.outcome("answered", reason, attempt.answer)
            record += [entry for step in check.steps for entry in step.entries]
        else:
            record.append(Entry("loop", f"The attempt ended with no answer. {attempt.reason}"))

        if number < task.attempts:
            ask, label = "Reflect on the failed attempt above.", f"Reflection {number}"
            lesson = series.run(label, reflector(agent), ask, record, asked_by="loop").answer
            reflections += [Entry("model", lesson)] if lesson else []
    return series.outcome("step-limit", f"No attempt passed, and the limit is {task.attempts}.")


def passes(check: str) -> bool:
    """Only a line that begins with PASS passes an answer, and only if none begins with FAIL."""
    return {verdict.lower() for verdict in _VERDICT.findall(check)} == {"pass"}
