"""Plan first, then give each step of the plan a ReAct run of its own."""

from __future__ import annotations

import re
from dataclasses import replace

from react_core.agent import Agent
from react_core.run import Entry
from react_core.strategies.roles import planner
from react_core.strategies.series import Series, Task, author_of_answer
from react_core.trace import Trace

_NUMBERED = re.compile(r"^[ \t*#]*+(?:step )?\d++(?:[.)]\**\s|:\**)(.*)", re.IGNORECASE)
_BULLET = re.compile(r"^[ \t]*+[-*•]\s(.*)")
_ONE_STEP_ONLY = "Do only the task below. Give its result as your final answer."


def plan_and_execute(series: Series, agent: Agent, task: Task) -> Trace:
    plan = series.run("Plan", planner(agent), task.question).answer
    if not plan:
        return series.as_last_run("There is no plan.")
    steps = steps_of(plan)
    executor = replace(agent, question_label="Task")
    known = [agent.format.question(agent.question_label, task.question), Entry("model", plan)]
    for number, step in enumerate(steps, 1):
        preface = [*known, Entry("loop", _ONE_STEP_ONLY)]
        label = f"Task {number} of {len(steps)}"
        run = series.run(label, executor, step, preface, asked_by="model", same_world=True)
        if run.stop != "answered":
            return series.as_last_run(f"The plan broke down at task {number} of {len(steps)}.")
        known.append(Entry(author_of_answer(run), f"Result of task {number}: {run.answer}"))
    return series.as_last_run("The result of the plan's last task is the answer.")


def steps_of(plan: str) -> list[str]:
    """The items of a numbered list, or else of a bulleted one, or else the lines."""
    lines = [line for line in plan.split("\n") if line.strip()]
    for marker in (_NUMBERED, _BULLET):
        items: list[str] = []
        for line in lines:
            if item := marker.match(line):
                items.append(item[1].strip())
            elif items and (line[0].isspace() or _BULLET.match(line) or not items[-1]):
                items[-1] = f"{items[-1]} {line.strip()}".strip()
        if any(items):
            return [item for item in items if item]
    return [line.strip() for line in lines]
