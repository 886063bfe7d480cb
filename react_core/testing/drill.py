"""The drill: run the user's agent once for each fault, and judge what it did."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from threading import Event

from react_core import limits
from react_core.agent import Format
from react_core.diagnostics.wrappers import get_format
from react_core.errors import InputError
from react_core.logs.providers import tools_of
from react_core.messages import Message, parse_reply
from react_core.scenario.build import build_script
from react_core.scenario.drilled import FAULTS, Drilled, Outcome
from react_core.scenario.schema import Ending, Scenario
from react_core.testing.faults import MOST_CALLS, HealthyRun
from react_core.testing.isolation import AgentEnvironment
from react_core.testing.printed import has_answer, has_own_words
from react_core.testing.process import Finished, run_command
from react_core.testing.recording import ModelCall, in_native_if_code, recorded, response_to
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


@dataclass(frozen=True, slots=True)
class DrillRun:
    drilled: Drilled
    # None if the agent never asked the model.
    scenario: Scenario | None


@dataclass(frozen=True, slots=True)
class _Run:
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

    def rows(
        self, skip: Callable[[str, str], object], faults: Collection[str] = FAULTS
    ) -> Iterator[DrillRun]:
        """Yields each run as it ends. `skip` is told each fault that is left out, and why."""
        script = build_script(self.scenario.replies)
        run = self.run(script)
        yield self._row("healthy", run, _outcome(run, len(run.calls) >= len(script)), [])
        _check_health(len(script), run, self.seconds)
        healthy = self._healthy(run)
        if (first_call := healthy.first_call()) is None:
            raise InputError("the healthy run had no tool call, and the faults are made from one")
        for fault in filter(faults.__contains__, list(FAULTS)[1:]):
            if (faulty := healthy.with_fault(fault, first_call)) is None:
                skip(fault, "the script's first call cannot be broken that way")
                continue
            try:
                yield self.row(fault, *faulty, run)
            except Impossible as error:
                skip(fault, error.message)

    def row(self, fault: str, script: Script, place: int, good: _Run) -> DrillRun:
        """`place` is the index of the faulty reply, and `good` is the healthy run."""
        run, healthy = self.run(script), self._healthy(good)
        _check_reached(fault, place, run)
        asked_again = len(run.calls) > place + 1
        outcome = _outcome(run, asked_again)
        answer = healthy.answer_in(good.calls[-1].written)
        if outcome in ("continued", "silent") and has_answer(good.finished.stdout, answer):
            # A reactive script may have chosen another answer this time.
            given = healthy.answer_in(run.calls[-1].written)
            sent = run.calls[place]
            faulty = " ".join([sent.refusal, *healthy.words_in(sent.written)])
            if len(run.calls) >= len(script) and has_answer(run.finished.stdout, given):
                outcome = "continued"
            else:
                own = has_own_words(run.finished, good.finished, answer, faulty)
                outcome = "reported" if own else "silent"
        usual = [
            m.text for sent in _responses(good.calls[healthy.first_call() :])[:1] for m in sent
        ]
        return self._row(fault, run, outcome, _told(fault, _responses(run.calls[place:]), usual))

    def check(self) -> None:
        """Raises InputError for a script that cannot be drilled, before anything is run."""
        entries = build_script(self.scenario.replies)
        if len(entries) >= MOST_CALLS - 1:
            raise InputError(f"a drill's script may have at most {MOST_CALLS - 2} replies")
        written = [entry for entry in entries if isinstance(entry, str)]
        if (
            written == entries
            and HealthyRun(entries, self._format, written, {}).first_call() is None
        ):
            raise InputError(
                f"no reply is a tool call in the `{self.scenario.format}` format. The faults are "
                "made from the script's first call, and none is invented"
            )

    @property
    def _format(self) -> Format:
        script = in_native_if_code(self.scenario)
        return get_format(script.format, script.reader, script.thoughts)

    def _healthy(self, run: _Run) -> HealthyRun:
        return HealthyRun(
            build_script(self.scenario.replies),
            self._format,
            [call.written for call in run.calls],
            {tool.name: tool for call in run.calls for tool in tools_of(call.request)},
            run.calls[-1].route is anthropic,
        )

    def run(self, script: Script) -> _Run:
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
        return _Run(calls, replace(finished, exit_code=exit_code, stderr=stderr))

    def _row(self, fault: str, run: _Run, outcome: Outcome, told: list[Message]) -> DrillRun:
        drilled = Drilled(
            fault=fault,
            outcome=outcome,
            model_calls=len(run.calls),
            exit_code=run.finished.exit_code,
            told=limits.cut("\n".join(m.text for m in told), _LONGEST_TOLD) if told else None,
            output=_final_output(run.finished),
            flagged=any(message.failed for message in told),
            rejection=limits.cut(run.rejection, _LONGEST_QUOTE),
        )
        crash = _crash_at_the_call(fault, run.calls, run.finished)
        is_done = outcome == "continued" and fault != "endless-loop"
        scenario = recorded(run.calls, self.scenario, crash, drilled.output if is_done else None)
        return DrillRun(drilled, scenario and _as_drilled(scenario, drilled))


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


def _outcome(run: _Run, asked_again: bool) -> Outcome:
    """Going only by its requests and its exit code."""
    if run.rejection:
        return "rejected"
    if run.finished.exit_code is None:
        return "never-stopped"
    return "raised" if run.finished.exit_code else "continued" if asked_again else "silent"


def _responses(calls: Sequence[ModelCall]) -> list[list[Message]]:
    return [
        response_to(call, following.request) if call.reply else []
        for call, following in pairwise(calls)
    ]


def _told(fault: str, responses: list[list[Message]], usual: list[str]) -> list[Message]:
    """`usual` is what the agent sent back for the first call in the healthy run."""
    if fault != "endless-loop":
        first = responses[0] if responses else []
        return [message for message in first if message.text not in usual] or first
    # Results that differ each time come from the tool, and say nothing about the loop.
    unusual = {m.text: m for sent in responses for m in sent if m.text not in usual}
    return list(unusual.values()) if len(unusual) < len(responses) - 1 else []


def _final_output(finished: Finished) -> str:
    """The exception that ended it, or else the last line that it printed."""
    errors = finished.stderr.strip() if finished.exit_code else ""
    last = (errors or finished.stdout or finished.stderr).removesuffix("\n").rpartition("\n")[2]
    text = [last, *_EXCEPTION.findall(errors)][-1]
    return limits.cut(text.strip().replace("\n", " "), _LONGEST_QUOTE)


def _check_reached(fault: str, place: int, run: _Run) -> None:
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


def _check_health(replies: int, run: _Run, seconds: float) -> None:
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
