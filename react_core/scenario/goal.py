"""Judge whether a scenario's task was done, from the tools' final state and from the answer.

A goal's check is defined after the tools, as one more tool that the model is not offered. So it
sees their variables, and runs wherever they do.
"""

import ast
import json
import re
from collections.abc import Callable
from contextlib import suppress
from hashlib import blake2b

from react_core.agent import Toolbox, Tools
from react_core.errors import InputError
from react_core.limits import cut
from react_core.messages import Call
from react_core.run import Result
from react_core.scenario.answers import read_answer
from react_core.scenario.schema import Goal, Scenario
from react_core.tools.source import SourceError, parse
from react_core.trace import Trace, Verdict

_CHECK = "check_of_the_goal"
# So that a stray decorator at the end of the tools does not apply to the check.
_SEPARATOR = "\npass\n"
_LONGEST_QUOTE = 200


def fingerprint(scenario: Scenario) -> str:
    """Names the task, as QUESTION-WORLD. A goal that holds in any world keeps the first half."""
    halves = _questions(scenario), [scenario.tools, *scenario.tables.values()]
    # Spacing is left out, since editors change it unasked.
    words = (json.dumps([text.split() for text in half]) for half in halves)
    return "-".join(blake2b(text.encode(), digest_size=3).hexdigest() for text in words)


def with_right_answer(scenario: Scenario, answer: str) -> Scenario:
    """An answer that stays right for this question, whichever tools are used to find it."""
    question = fingerprint(scenario).partition("-")[0]
    goal = Goal(answer=[answer[:2_000]], written_for=question)
    return scenario.model_copy(update={"goal": goal})


def open_with_check(scenario: Scenario, open_tools: Callable[[str], Toolbox]) -> Toolbox:
    """The scenario's tools, and its check among them. Raises InputError if that is broken."""
    if not has_check(scenario):
        return open_tools(scenario.tools)
    _function(scenario.goal.check)
    check = re.sub(r"(?m)^def\s+check\b", f"def {_CHECK}", scenario.goal.check)
    try:
        return open_tools(f"{scenario.tools}{_SEPARATOR}{check}")
    except SourceError as error:
        if error.message.startswith(("SyntaxError", "IndentationError")):
            # Alone, so that an unclosed bracket of theirs is not blamed on what follows.
            open_tools(scenario.tools)
        if line := _line_in_check(scenario, error.line):
            raise InputError(_mistake(error.message, line)) from error
        raise


def has_check(scenario: Scenario) -> bool:
    return bool(scenario.goal.check.strip()) and not _other_task(scenario)


class WithoutCheck:
    """The tools that the model is offered. The check can still be called, but not by the loop."""

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self.concurrent = toolbox.concurrent
        self.tools: Tools = {name: tool for name, tool in toolbox.tools.items() if name != _CHECK}

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        return self._toolbox.call(state, call)


def judge(scenario: Scenario, toolbox: Toolbox, trace: Trace) -> Verdict | None:
    """None if the scenario sets no goal, or the run is not over."""
    goal = scenario.goal
    if trace.stop in (None, "waiting") or not (goal.answer or goal.wrong or goal.check.strip()):
        return None
    if other := _other_task(scenario):
        return Verdict("other-task", f"The goal was written for {other}.")
    if (goal.answer or goal.wrong) and not "".join(goal.answer).strip():
        return Verdict("broken", "`goal.answer` is empty: give the right answer.")
    verdicts = [_of_the_answer(goal, _questions(scenario)[-1], trace)] if goal.answer else []
    if goal.check.strip():
        verdicts.append(_of_the_world(scenario, toolbox, trace))
    for status in ("broken", "not-done", "cannot-tell", "done"):
        if reasons := [verdict.why for verdict in verdicts if verdict.status == status]:
            break
    return Verdict(status, " ".join(reasons))


def _questions(scenario: Scenario) -> list[str]:
    chosen = scenario.strategy
    return [scenario.question, *(chosen.follow_ups if chosen.name == "conversation" else ())]


def _other_task(scenario: Scenario) -> str:
    """What the goal was written for, in place of what the scenario has. Empty if they agree."""
    halves = zip(
        scenario.goal.written_for.split("-"), fingerprint(scenario).split("-"), strict=False
    )
    for (then, now), other in zip(halves, ("another question", "other tools"), strict=False):
        if then and then != now:
            return other
    return ""


def _of_the_answer(goal: Goal, question: str, trace: Trace) -> Verdict:
    answer, right = (trace.answer or "").strip(), goal.answer[0]
    if not answer:
        return Verdict("not-done", "The question got no answer.")
    is_right = read_answer(answer, goal.answer, goal.wrong, question, goal.ignoring)
    if is_right is None:
        given = cut(" ".join(answer.split()), _LONGEST_QUOTE)
        return Verdict("cannot-tell", f"The right answer is “{right}”. The model said “{given}”")
    if is_right:
        return Verdict("done", f"The answer gives “{right}”.")
    return Verdict("not-done", f"The right answer is “{right}”.")


def _of_the_world(scenario: Scenario, toolbox: Toolbox, trace: Trace) -> Verdict:
    # A strategy's planner, checker or chain has no tools, and so leaves the world as it was.
    acted = [part for part in trace.parts if part.agent.toolbox.tools]
    toolbox, state = (acted[-1].agent.toolbox, acted[-1].run.state) if acted else (toolbox, None)
    takes_answer = _function(scenario.goal.check).args.args
    result, _ = toolbox.call(
        state, Call(_CHECK, {"answer": trace.answer or ""} if takes_answer else {})
    )
    if failure := result.failure:
        line = _line_in_check(scenario, failure.line)
        return Verdict("broken", _mistake(f"{failure.type}: {result.text}", line))
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        match ast.literal_eval(result.text):
            case [bool(done), str(why)]:
                return Verdict("done" if done else "not-done", why)
            case [None, str(why)]:
                return Verdict("cannot-tell", why)
    wanted = 'must return True or False and a reason, as in `return False, "The door is shut."`'
    return Verdict("broken", _mistake(f"{wanted}, but it returned {result.text:.80}"))


def _function(check: str) -> ast.FunctionDef:
    try:
        body = parse(check).body
    except SourceError as error:
        raise InputError(_mistake(error.message, error.line)) from error
    match body:
        case [ast.FunctionDef(name="check") as function]:
            names = [node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)]
            if names in ([], ["answer"]):
                return function
    raise InputError(_mistake("must be one function, `def check():` or `def check(answer):`"))


def _line_in_check(scenario: Scenario, line: int | None) -> int | None:
    lines_of_tools = len(re.findall(r"\r\n?|\n", scenario.tools + _SEPARATOR))
    return line - lines_of_tools if line and line > lines_of_tools else None


def _mistake(message: str, line: int | None = None) -> str:
    return f"{f'line {line} of ' if line else ''}`goal.check`: {message}"
