"""Each strategy as a function that makes one or more runs of the loop."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from react_core import limits
from react_core.agent import Agent
from react_core.diagnostics.diagnosis import shorten
from react_core.diagnostics.wrappers import get_format
from react_core.run import Entry, Finish, Run
from react_core.stopping import start
from react_core.strategies.roles import actor, checker, own_or, planner, reasoner, reflector
from react_core.strategies.series import Series, Task, author_of_answer
from react_core.trace import Part, Trace, finish

_NUMBERED = re.compile(r"^[ \t*#]*+(?:step )?\d++(?:[.)]\**\s|:\**)(.*)", re.IGNORECASE)
_BULLET = re.compile(r"^[ \t]*+[-*•]\s(.*)")
_ONE_STEP_ONLY = "Do only the task below. Give its result as your final answer."
_VERDICT = re.compile(
    r"^[ \t*#`]*+(?:(?:verdict|final answer)[:* ]++)?(pass|fail)(?:ed)?\b",
    re.IGNORECASE | re.MULTILINE,
)
_REMINDER = Entry("loop", "You have tried this question before. Afterwards you wrote:")


def react(series: Series, agent: Agent, task: Task) -> Trace:
    return Trace.ending_with(Part("", agent, finish(agent, start(agent, task.question))))


def act_only(series: Series, agent: Agent, task: Task) -> Trace:
    return react(series, actor(agent, task.reader), task)


def chain_of_thought(series: Series, agent: Agent, task: Task) -> Trace:
    return react(series, reasoner(agent, alone=True), task)


def self_ask(series: Series, agent: Agent, task: Task) -> Trace:
    form = get_format("self-ask", task.reader)
    instructions = own_or(agent, form.instructions(agent.toolbox.tools))
    return react(series, replace(agent, format=form, instructions=instructions), task)


def self_consistency(series: Series, agent: Agent, task: Task) -> Trace:
    return _outcome(series, _vote(series, reasoner(agent, alone=True), task))


def react_then_vote(series: Series, agent: Agent, task: Task) -> Trace:
    if series.run("ReAct", agent, task.question).stop != "step-limit":
        return series.as_last_run("ReAct did not run out of steps, so there was no vote.")
    return _outcome(series, _vote(series, reasoner(agent), task), "ReAct ran out of steps.")


def vote_then_react(series: Series, agent: Agent, task: Task) -> Trace:
    tally = _vote(series, reasoner(agent), task)
    if tally.most_votes >= task.samples / 2:
        return _outcome(series, tally, "At least half agree, so ReAct was not needed.")
    series.run("ReAct", agent, task.question)
    return series.as_last_run(f"{tally} No answer had half of the votes, so ReAct took over.")


@dataclass(frozen=True, slots=True)
class Tally:
    # Each answer and its votes, the winner first. A tie goes to the answer that came first.
    ranking: list[tuple[str, int]]
    chains: int

    @property
    def most_votes(self) -> int:
        return self.ranking[0][1] if self.ranking else 0

    def __str__(self) -> str:
        if not self.ranking:
            return "No chain gave an answer."
        counts = [f'{votes} for "{shorten(answer)}"' for answer, votes in self.ranking]
        if silent := self.chains - sum(votes for _, votes in self.ranking):
            counts.append(f"{silent} with no answer")
        tied = any(votes == self.most_votes for _, votes in self.ranking[1:])
        return f"Votes: {', '.join(counts)}{' (a tie)' if tied else ''}."


def _vote(series: Series, chain: Agent, task: Task) -> Tally:
    runs = [series.run(f"Chain {n}", chain, task.question) for n in range(1, task.samples + 1)]
    first_spelling: dict[str, str] = {}
    votes = Counter(first_spelling.setdefault(_plain(r.answer), r.answer) for r in runs if r.answer)
    return Tally(votes.most_common(), task.samples)


def _plain(answer: str) -> str:
    """Letter case, spacing, quotes and a full stop do not make two answers differ."""
    return " ".join(answer.casefold().split()).lstrip("\"'*`“").rstrip("\"'*`”.")


def _outcome(series: Series, tally: Tally, why: str = "") -> Trace:
    reason = f"{why} {tally}".strip()
    if not tally.ranking:
        return series.outcome("aborted", reason)
    return series.outcome("answered", reason, tally.ranking[0][0])


def plan_and_execute(series: Series, agent: Agent, task: Task) -> Trace:
    """Plan first, then give each step of the plan a ReAct run of its own."""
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


def reflexion(series: Series, agent: Agent, task: Task) -> Trace:
    """Attempt, check, reflect, and attempt again with the reflections in the prompt."""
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


def conversation(series: Series, agent: Agent, task: Task) -> Trace:
    """A run for each question. The model's only memory is the text put ahead of the next."""
    questions = [task.question, *task.follow_ups]
    memory: list[Entry] = []
    answered = calls = 0
    for number, question in enumerate(questions, 1):
        steps = min([reply - calls for reply in task.interruptions if reply > calls], default=None)
        policy = replace(agent.policy, max_steps=min(agent.policy.max_steps, steps or limits.STEPS))
        speaker, label = replace(agent, policy=policy), f"Turn {number}"
        run = series.run(label, speaker, question, memory, same_world=True, interrupted_after=steps)
        if task.memory == "everything":
            agent = replace(agent, earlier=(*agent.earlier, replace(run, opening=run.opening[-1:])))
        else:
            memory += [run.opening[-1], _remembered_answer(agent, run)]
        answered += run.stop == "answered"
        calls += len(run.steps)
    return series.as_last_run(f"Questions answered: {answered} of {len(questions)}.")


def _remembered_answer(agent: Agent, run: Run) -> Entry:
    if run.answer is None:
        return Entry("loop", "That question got no answer.")
    # In the agent's own format, because a model imitates the replies that it sees.
    written = None if agent.format.chat else agent.format.write(Finish(run.answer))
    return Entry(author_of_answer(run), written or run.answer)
