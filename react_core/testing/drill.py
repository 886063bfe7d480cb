"""The drill: run the user's agent once for each fault, and judge what it did."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from threading import Event

from react_core import limits
from react_core.agent import Format, Tools
from react_core.diagnostics.native_faults import with_fault
from react_core.diagnostics.wrappers import get_format
from react_core.errors import InputError
from react_core.formats.native import NATIVE
from react_core.logs.providers import tools_of
from react_core.messages import Call, Message, Unreadable, edit_reply, parse_reply, write_reply
from react_core.run import Act
from react_core.scenario.build import build_script
from react_core.scenario.drilled import FAULTS, Drilled, Outcome
from react_core.scenario.schema import Ending, Scenario
from react_core.testing.process import Finished, run_command
from react_core.testing.recording import ModelCall, recorded, response_to
from react_core.testing.standin import Script, StandIn

MOST_CALLS = 100
_SECRET = re.compile(
    r"API_?KEY|SECRET|BEARER|(?:KEY|TOKEN|PASSWORD|CREDENTIALS|HEADERS)$", re.IGNORECASE
)
_LONGEST_QUOTE = 300
_LONGEST_TOLD = limits.TEXT_CHARACTERS - 100
# How Python, JavaScript, Java, Go and Rust name what ended a program.
_EXCEPTION = re.compile(r"^(?:[\w.]*\.)?(?P<line>[A-Z]\w*(?: \[\w+\])?: .*|panic: .*)", re.M)


@dataclass(frozen=True, slots=True)
class DrillRun:
    drilled: Drilled
    # None if the agent never asked the model.
    scenario: Scenario | None


@dataclass(frozen=True, slots=True)
class Drill:
    scenario: Scenario
    command: Sequence[str]
    environment: Mapping[str, str]
    seconds: float

    def rows(self, skip: Callable[[str], object]) -> Iterator[DrillRun]:
        """Yields each run as it ends. `skip` is told each fault that the script cannot have."""
        script = build_script(self.scenario.replies)
        exchanges, finished = self._run(script)
        yield self._row("healthy", len(script) - 1, exchanges, finished, None)
        _check_health(len(script), exchanges, finished, self.seconds)
        healthy = _HealthyRun(
            script,
            self._format,
            [exchange.written for exchange in exchanges],
            {tool.name: tool for exchange in exchanges for tool in tools_of(exchange.request)},
        )
        if (first_call := healthy.first_call()) is None:
            raise InputError("the healthy run had no tool call, and the faults are made from one")
        usual = [text for texts in _responses(exchanges[first_call:])[:1] for text in texts]
        for fault in list(FAULTS)[1:]:
            if (faulty := healthy.with_fault(fault, first_call)) is None:
                skip(fault)
                continue
            faulty_script, place = faulty
            row = self.row(fault, faulty_script, place, usual)
            _check_reached(place, row.drilled)
            yield row

    def row(self, fault: str, script: Script, place: int, usual: list[str]) -> DrillRun:
        """`usual` is what the agent sent back for the first call in the healthy run."""
        seen, finished = self._run(script)
        told = _told(fault, _responses(seen[place:]), usual)
        return self._row(fault, place + 1, seen, finished, told)

    def check(self) -> None:
        """Raises InputError for a script that cannot be drilled, before anything is run."""
        entries = build_script(self.scenario.replies)
        if len(entries) >= MOST_CALLS - 1:
            raise InputError(f"a drill's script may have at most {MOST_CALLS - 2} replies")
        written = [entry for entry in entries if isinstance(entry, str)]
        if (
            written == entries
            and _HealthyRun(entries, self._format, written, {}).first_call() is None
        ):
            raise InputError(
                f"no reply is a tool call in the `{self.scenario.format}` format. The faults are "
                "made from the script's first call, and none is invented"
            )

    @property
    def _format(self) -> Format:
        return get_format(self.scenario.format, self.scenario.reader, self.scenario.thoughts)

    def _run(self, script: Script) -> tuple[list[ModelCall], Finished]:
        over = Event()

        def count(calls: int) -> None:
            if calls >= MOST_CALLS:
                over.set()

        with StandIn(script, format=self.scenario.format, on_request=count) as model:
            environment = {**self.environment, **model.variables}
            finished = run_command(self.command, environment, self.seconds, over)
        exchanges = model.exchanges[:MOST_CALLS]
        if len(exchanges) == MOST_CALLS:
            finished = replace(finished, exit_code=None)
        return exchanges, finished

    def _row(
        self, fault: str, calls: int, seen: list[ModelCall], finished: Finished, told: str | None
    ) -> DrillRun:
        """The agent asked again after the fault only if it made more than `calls` model calls."""
        outcome = _outcome(finished.exit_code, len(seen) > calls)
        drilled = Drilled(
            fault=fault,
            outcome=outcome,
            model_calls=len(seen),
            exit_code=finished.exit_code,
            told=told and limits.cut(told, _LONGEST_TOLD),
            output=_final_output(finished),
        )
        crash = _crash_at_the_call(fault, seen, finished)
        is_done = outcome == "continued" and fault != "endless-loop"
        scenario = recorded(seen, self.scenario, crash, drilled.output if is_done else None)
        return DrillRun(drilled, scenario and _as_drilled(scenario, drilled))


def _crash_at_the_call(fault: str, seen: list[ModelCall], finished: Finished) -> str:
    """The agent's traceback, unless its loop raised it at a step limit or a duplicate id."""
    calls = seen[-1].reply.calls if seen and seen[-1].reply else ()
    in_a_tool = any(f", in {call.tool}\n" in finished.stderr for call in calls)
    by_the_loop = fault in ("endless-loop", "duplicate-id") and not in_a_tool
    return finished.stderr if finished.exit_code and not by_the_loop else ""


def _as_drilled(scenario: Scenario, drilled: Drilled) -> Scenario:
    """A recording shows only requests. The drill also knows how the agent ended."""
    policy, ending = scenario.policy, scenario.ending
    if drilled.exit_code == 0 and policy.on_malformed == "abort":
        policy = policy.model_copy(update={"on_malformed": "finish"})
    elif drilled.outcome == "raised" and parse_reply(str(scenario.replies[-1])).cut_off:
        policy = policy.model_copy(update={"on_cut_off": "abort"})
    elif (drilled.exit_code != 0 or drilled.fault == "endless-loop") and not ending:
        reason = drilled.sentence
        ending = Ending(after=len(scenario.replies), stop="aborted", reason=reason)
    told = {"title": f"Drill: {drilled.fault}", "description": drilled.summary, "drill": drilled}
    return scenario.model_copy(update={**told, "policy": policy, "ending": ending})


def _outcome(exit_code: int | None, asked_again: bool) -> Outcome:
    if exit_code is None:
        return "never-stopped"
    return "raised" if exit_code else "continued" if asked_again else "silent"


def _responses(exchanges: Sequence[ModelCall]) -> list[list[str]]:
    return [
        [message.text for message in response_to(exchange, following.request)]
        for exchange, following in pairwise(exchanges)
    ]


def _told(fault: str, responses: list[list[str]], usual: list[str]) -> str | None:
    if fault != "endless-loop":
        first = responses[0] if responses else []
        return "\n".join([text for text in first if text not in usual] or first) or None
    # Results that differ each time come from the tool, and say nothing about the loop.
    unusual = list(dict.fromkeys(t for texts in responses for t in texts if t not in usual))
    return "\n".join(unusual) if 0 < len(unusual) < len(responses) - 1 else None


def _final_output(finished: Finished) -> str:
    """The exception that ended it, or else the last line that it printed."""
    if finished.exit_code and (exceptions := _EXCEPTION.findall(finished.stderr)):
        text = exceptions[-1]
    else:
        printed = finished.stderr.strip() if finished.exit_code else ""
        text = (printed or finished.stdout.removesuffix("\n")).rpartition("\n")[2]
    return limits.cut(text.strip(), _LONGEST_QUOTE)


def _check_reached(place: int, drilled: Drilled) -> None:
    if drilled.model_calls <= place:
        printed = drilled.output and f" It printed: {drilled.output}"
        raise InputError(
            f"in the {drilled.fault} run the agent ended before it was sent the fault. It must "
            f"begin afresh each time: does it keep a cache or a file?{printed}"
        )


def _check_health(replies: int, seen: list[ModelCall], finished: Finished, seconds: float) -> None:
    if len(seen) > replies:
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


@dataclass(frozen=True, slots=True)
class _HealthyRun:
    script: Script
    format: Format
    # What the script's rules chose in the healthy run, and the tools that the agent offered.
    replies: Sequence[str]
    tools: Tools

    def first_call(self) -> int | None:
        return next((n for n, reply in enumerate(self.replies) if self._calls(reply)), None)

    def with_fault(self, fault: str, first_call: int) -> tuple[Script, int] | None:
        """The faulty script and the faulty reply's index. None if the fault does not apply."""
        place = len(self.replies) - 1 if fault == "cut-off-answer" else first_call
        good = self.replies[place]
        if fault == "endless-loop":
            repeats = [self._with_new_ids(good, f"loop{n}") for n in range(place + 1, MOST_CALLS)]
            return [*self.script[:place], *repeats], place
        if fault == "cut-off-answer" and self._calls(good):
            fault = "cut-off-call"  # The agent takes its answer from a call.
        if self.format.chat:
            reply = self._with_new_ids(good, "fault") if self._calls(good) else good
            broken = with_fault(reply, self.tools, fault)
        else:
            broken = self._broken_text(good, fault, place + 1)
        if broken is None:
            return None
        return [*self.script[:place], broken, *self.script[place:]], place

    def _calls(self, reply: str) -> tuple[Call, ...]:
        if self.format.chat:
            calls = parse_reply(reply).decoded_calls()
            return () if any(isinstance(call, Unreadable) for call in calls) else calls
        decision = self.format.parse(reply, self.tools)
        return decision.calls if isinstance(decision, Act) else ()

    def _with_new_ids(self, reply: str, stem: str) -> str:
        """Without new ids, every fault would also be a duplicate id."""
        if not self.format.chat:
            return reply
        calls = parse_reply(reply).calls
        renamed = [replace(call, id=f"call_{stem}_{n}") for n, call in enumerate(calls, 1)]
        return edit_reply(reply, calls=tuple(renamed))

    def _broken_text(self, good: str, fault: str, number: int) -> str | None:
        """The same fault in a text format. None if the format cannot express it."""
        if fault == "empty-reply":
            return ""
        if fault.startswith("cut-off"):
            last_line = good.rstrip().rpartition("\n")[2]
            text = good.rstrip()[: -(len(last_line) // 4 or 1)]
            return write_reply(Message("assistant", text, finish_reason="length"))
        call = self._calls(good)[0]
        is_text = isinstance(call.input, str)
        if fault != "unknown-tool" and (is_text or fault in ("invalid-json", "duplicate-id")):
            return None
        message = NATIVE.write(Act((replace(call, input={}) if is_text else call,)))
        if (broken := with_fault(message or "", self.tools, fault)) is None:
            return None
        changed = parse_reply(broken).decoded_calls()[0]
        faulty = Call(changed.tool, call.input if is_text else changed.input)
        return self.format.write(Act((faulty,)), "I will use a tool.", number)


def secrets_in(environment: Mapping[str, str], passed: Collection[str]) -> list[str]:
    return sorted(name for name in environment if _SECRET.search(name) and name not in passed)


def without_secrets(environment: Mapping[str, str], passed: Collection[str]) -> dict[str, str]:
    withheld = secrets_in(environment, passed)
    return {name: value for name, value in environment.items() if name not in withheld}
