"""A run for each question. The model's only memory is the text put ahead of the next one."""

from __future__ import annotations

from dataclasses import replace

from react_core.agent import Agent
from react_core.run import Entry, Finish, Run
from react_core.strategies.series import Series, Task, author_of_answer
from react_core.trace import Trace


def conversation(series: Series, agent: Agent, task: Task) -> Trace:
    questions = [task.question, *task.follow_ups]
    memory: list[Entry] = []
    answered = calls = 0
    for number, question in enumerate(questions, 1):
        speaker = _until_interrupted(agent, task, calls)
        run = series.run(f"Turn {number}", speaker, question, memory, same_world=True)
        if task.memory == "everything":
            agent = replace(agent, earlier=(*agent.earlier, replace(run, opening=run.opening[-1:])))
        else:
            memory += [run.opening[-1], _remembered_answer(agent, run)]
        answered += run.stop == "answered"
        calls += len(run.steps)
    return series.as_last_run(f"Questions answered: {answered} of {len(questions)}.")


def _until_interrupted(agent: Agent, task: Task, calls: int) -> Agent:
    steps = [reply - calls for reply in task.interruptions if reply > calls]
    policy = replace(agent.policy, max_steps=min([agent.policy.max_steps, *steps]))
    return replace(agent, policy=policy)


def _remembered_answer(agent: Agent, run: Run) -> Entry:
    if run.answer is None:
        return Entry("loop", "That question got no answer.")
    # In the agent's own format, because a model imitates the replies that it sees.
    written = None if agent.format.chat else agent.format.write(Finish(run.answer))
    return Entry(author_of_answer(run), written or run.answer)
