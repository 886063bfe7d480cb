"""The drill: run the user's agent once for each fault, and judge what it did."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from threading import Event
from typing import NamedTuple

from react_core import limits
from react_core.diagnostics.wrappers import get_format
from react_core.errors import InputError
from react_core.formats import get_strict
from react_core.logs.providers import tools_of
from react_core.messages import Message, parse_reply
from react_core.scenario.build import build_script
from react_core.scenario.drilled import FAULTS, Drilled, Outcome
from react_core.scenario.schema import Ending, Scenario
from react_core.testing.faults import MOST_CALLS, HealthyRun
from react_core.testing.isolation import AgentEnvironment
from react_core.testing.process import Finished, run_command
from react_core.testing.recording import ModelCall, recorded, response_to
from react_core.testing.routes import Impossible, Rejected, anthropic
from react_core.testing.standin import Script, StandIn

_LONGEST_QUOTE = 300
_LONGEST_TOLD = limits.TEXT_CHARACTERS - 100
# How Python, JavaScript, Java, Go and Rust name what ended a program.
_EXCEPTION = re.compile(
    r"^(?:[\w.]*\.)?([A-Z]\w*(?: \[\w+\])?: .*(?:(?<=:)\n.*)?|[A-Z]\w*Error$|panic: .*)", re.M
)
# Python draws these beside the tracebacks in an exception group.
_GROUP_MARGIN = re.compile(r"^ +(?:\| |\+ Exception Group )", re.M)
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]|\x1b\[[0-9;]*m")
_NOTHING = {"none", "null", "undefined", "nil"}
# Only the end of an agent's output is kept, so only the end of an answer is sought.
_LONGEST_SOUGHT = 200


class DrillRun(NamedTuple):
    drilled: Drilled
    # None if the agent never asked the model.
    scenario: Scenario | None


class _AgentRun(NamedTuple):
    calls: list[ModelCall]
    finished: Finished

    @property
    def rejection(self) -> str:
        return next((c.error.message for c in self.calls if isinstance(c.error, Rejected)), "")


@dataclass(frozen=True, slots=True)
class Drill:
    scenario: Scenario
    command: Sequence[str]
    environment: AgentEnvironment
    seconds: float

    def __post_init__(self) -> None:
        """Raises InputError for a script that cannot be drilled, before anything is run."""
        entries = build_script(self.scenario.replies)
        if len(entries) >= MOST_CALLS - 1:
            raise InputError(f"a drill's script may have at most {MOST_CALLS - 2} replies")
        if (written := [entry for entry in entries if isinstance(entry, str)]) == entries:
            self._healthy(written, []).first_call()

    def rows(
        self, skip: Callable[[str, str], object], faults: Collection[str] = FAULTS
    ) -> Iterator[DrillRun]:
        """Yields each run as it ends. `skip` is told each fault that is left out, and why."""
        script = build_script(self.scenario.replies)
        good = self.run(script)
        yield self._row("healthy", good, _outcome(good, len(good.calls) >= len(script)), [])
        _check_health(len(script), good, self.seconds)
        healthy = self._healthy([call.written for call in good.calls], good.calls)
        for fault in filter(faults.__contains__, list(FAULTS)[1:]):
            try:
                yield self.row(fault, *healthy.with_fault(fault), good)
            except Impossible as error:
                skip(fault, error.message)

    def row(self, fault: str, script: Script, place: int, good: _AgentRun) -> DrillRun:
        """`place` is the index of the faulty reply, and `good` is the healthy run."""
        run = self.run(script)
        _check_reached(fault, place, run)
        healthy = self._healthy([call.written for call in good.calls], good.calls)
        outcome = _outcome(run, asked_again=len(run.calls) > place + 1)
        answer = healthy.answer_in(good.calls[-1].written)
        if outcome in ("continued", "silent") and _has_answer(good.finished.stdout, answer):
            # A reactive script may have chosen another answer this time.
            given = healthy.answer_in(run.calls[-1].written)
            if len(run.calls) >= len(script) and _has_answer(run.finished.stdout, given):
                outcome = "continued"
            else:
                own = _has_own_words(run.finished, good.finished, answer, run.calls[place].written)
                outcome = "reported" if own else "silent"
        usual = [m.text for m in _responses(good.calls[healthy.first_call() :])[0]]
        return self._row(fault, run, outcome, _told(fault, _responses(run.calls[place:]), usual))

    def _healthy(self, replies: Sequence[str], calls: Sequence[ModelCall]) -> HealthyRun:
        scenario = self.scenario
        format = "native" if get_strict(scenario.format).runs_code else scenario.format
        return HealthyRun(
            build_script(scenario.replies),
            get_format(format, scenario.reader, scenario.thoughts),
            replies,
            {tool.name: tool for call in calls for tool in tools_of(call.request)},
            any(call.route is anthropic for call in calls),
        )

    def run(self, script: Script) -> _AgentRun:
        over = Event()

        def count(calls: int) -> None:
            if calls >= MOST_CALLS:
                over.set()

        with StandIn(script, format=self.scenario.format, on_request=count) as model:
            variables = self.environment.variables(model.origin)
            finished = run_command(self.command, variables, self.seconds, over)
        calls = model.exchanges[:MOST_CALLS]
        exit_code = None if len(calls) == MOST_CALLS else finished.exit_code
        stderr = _GROUP_MARGIN.sub("", finished.stderr.replace("\r\n", "\n"))
        return _AgentRun(calls, replace(finished, exit_code=exit_code, stderr=stderr))

    def _row(self, fault: str, run: _AgentRun, outcome: Outcome, told: list[Message]) -> DrillRun:
        drilled = Drilled(
            fault=fault,
            outcome=outcome,
            model_calls=len(run.calls),
            exit_code=run.finished.exit_code,
            told=limits.cut("\n".join(m.text for m in told), _LONGEST_TOLD) if told else None,
            output=_final_output(run.finished),
            flagged=any(message.failed for message in told),
            rejection=limits.cut(run.rejection, _LONGEST_QUOTE),
            hurried=any(_is_hurried(*pair) for pair in pairwise(run.calls)),
        )
        crash = _crash_at_the_call(fault, run.calls, run.finished)
        is_done = outcome == "continued" and fault != "endless-loop"
        scenario = recorded(run.calls, self.scenario, crash, drilled.output if is_done else None)
        return DrillRun(drilled, scenario and _as_drilled(scenario, drilled))


def _is_hurried(call: ModelCall, following: ModelCall) -> bool:
    wait = call.error.retry_after if call.error else None
    # A timer may fire a little early.
    return wait is not None and following.time - call.time < wait * 0.9


def _crash_at_the_call(fault: str, seen: list[ModelCall], finished: Finished) -> str:
    """The agent's traceback, unless its loop raised it at a step limit or a duplicate id."""
    calls = seen[-1].reply.calls if seen and seen[-1].reply else ()
    in_a_tool = any(f", in {call.tool}\n" in finished.stderr for call in calls)
    by_the_loop = fault in ("endless-loop", "duplicate-id") and not in_a_tool
    if seen and not seen[-1].reply:
        return ""  # It was the request that failed.
    return finished.stderr if finished.exit_code and not by_the_loop else ""


def _as_drilled(scenario: Scenario, drilled: Drilled) -> Scenario:
    """A recording shows only requests. The drill also knows how the agent ended."""
    policy, ending = scenario.policy, scenario.ending
    gave_up = drilled.outcome in ("raised", "reported")
    if drilled.exit_code == 0 and not gave_up and policy.on_malformed == "abort":
        policy = policy.model_copy(update={"on_malformed": "finish"})
    elif gave_up and parse_reply(str(scenario.replies[-1])).cut_off:
        policy = policy.model_copy(update={"on_cut_off": "abort"})
    elif (drilled.outcome != "continued" or drilled.fault == "endless-loop") and not ending:
        reason = drilled.sentence
        ending = Ending(after=len(scenario.replies), stop="aborted", reason=reason)
    told = {"title": f"Drill: {drilled.fault}", "description": drilled.summary, "drill": drilled}
    return scenario.model_copy(update={**told, "policy": policy, "ending": ending})


def _outcome(run: _AgentRun, asked_again: bool) -> Outcome:
    """Going only by its requests and its exit code."""
    if run.rejection:
        return "rejected"
    if run.finished.exit_code is None:
        return "never-stopped"
    return "raised" if run.finished.exit_code else "continued" if asked_again else "silent"


def _has_answer(output: str, answer: Sequence[str]) -> bool:
    """Spacing and punctuation do not count, since agents wrap an answer, or print it as JSON."""
    sought = ["".join(_words(part))[-_LONGEST_SOUGHT:] for part in answer]
    printed = "".join(_words(output))
    return any(sought) and all(part in printed for part in sought)


def _has_own_words(run: Finished, healthy: Finished, answer: Sequence[str], faulty: str) -> bool:
    """Whether the answer's place has words that are not its usual ones, nor the faulty reply's."""
    reply = parse_reply(faulty)
    sent = [reply.text, reply.other.get("refusal") or "", *(c.arguments for c in reply.calls)]
    lines = healthy.stdout.splitlines()
    height = next(
        n for n in range(len(lines) + 1) if _has_answer("\n".join(lines[len(lines) - n :]), answer)
    )
    # An agent that logs its steps has new words in every run, so only its last lines count.
    shown = "\n".join(run.stdout.splitlines()[-height if height < len(lines) else 0 :])
    usual = {*_words(healthy.stdout)}.difference(*map(_words, answer)) | _NOTHING
    # A reply that was dropped may end inside a word.
    usual |= {word[:end] for word in _words(" ".join(sent)) for end in range(1, len(word) + 1)}
    if set(run.stdout.splitlines()) <= set(lines):  # Nothing at all is in the answer's place.
        shown, usual = run.stderr, usual | {*_words(healthy.stderr)}
    # Times and ids differ in every run.
    return any(word.isalpha() and word not in usual for word in _words(shown))


def _words(text: str) -> list[str]:
    plain = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    return re.findall(r"[^\W_]+", plain.casefold())


def _responses(calls: Sequence[ModelCall]) -> list[list[Message]]:
    """What the agent sent back for each reply, which for the last is nothing."""
    return [*(response_to(call, following.request) for call, following in pairwise(calls)), []]


def _told(fault: str, responses: list[list[Message]], usual: list[str]) -> list[Message]:
    """`usual` is what the agent sent back for the first call in the healthy run."""
    if fault != "endless-loop":
        return [message for message in responses[0] if message.text not in usual] or responses[0]
    # Results that differ each time come from the tool, and say nothing about the loop.
    unusual = {m.text: m for sent in responses for m in sent if m.text not in usual}
    return list(unusual.values()) if len(unusual) < len(responses) - 2 else []


def _final_output(finished: Finished) -> str:
    """The exception that ended it, or else the last line that it printed."""
    errors = finished.stderr.strip() if finished.exit_code else ""
    last = (errors or finished.stdout or finished.stderr).removesuffix("\n").rpartition("\n")[2]
    text = [last, *_EXCEPTION.findall(errors)][-1]
    return limits.cut(text.strip().replace("\n", " "), _LONGEST_QUOTE)


def _check_reached(fault: str, place: int, run: _AgentRun) -> None:
    for call in run.calls:
        if isinstance(call.error, Impossible):
            raise call.error
    if len(run.calls) <= place:
        output = _final_output(run.finished)
        printed = output and f" It printed: {output}"
        raise InputError(
            f"in the {fault} run the agent ended before it was sent the fault. It must "
            f"begin afresh each time: does it keep a cache or a file?{printed}"
        )


def _check_health(replies: int, run: _AgentRun, seconds: float) -> None:
    seen, finished = run.calls, run.finished
    if errors := [call.error for call in seen[:replies] if call.error]:
        why = f"the stand-in refused a request: {errors[0].message.removesuffix('.')}"
    elif len(seen) > replies:
        why = f"the agent asked for reply {replies + 1}, and the script has only {replies}"
    elif finished.exit_code is None:
        why = f"the agent was still running after {seconds:g} s; --timeout gives it longer"
    elif not seen:
        why = "the agent never called the stand-in at OPENAI_BASE_URL or ANTHROPIC_BASE_URL"
    elif finished.exit_code:
        why = f"the agent exited with {finished.exit_code} after reply {len(seen)}"
    elif len(seen) < replies:
        why = f"the agent stopped after reply {len(seen)} of {replies}"
    else:
        return
    printed = (finished.stderr.strip() or finished.stdout.strip()).split("\n")[-15:]
    ending = "".join(f"\n  {line}" for line in printed if line)
    raise InputError(f"the healthy run did not work: {why}{ending and '. It printed:'}{ending}")
