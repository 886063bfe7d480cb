"""Each fault's script: the user's healthy one, with a faulty reply put in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from react_core.agent import Format, Tools
from react_core.diagnostics.native_faults import with_fault
from react_core.formats.native import NATIVE, rewritten, unpack
from react_core.run import Act, Call
from react_core.testing.standin.server import Script

MOST_CALLS = 100


@dataclass(frozen=True, slots=True)
class Faulty:
    script: Script
    # The faulty reply's place in it, from 0.
    place: int


@dataclass(frozen=True, slots=True)
class Healthy:
    script: Script
    format: Format
    # What the script's rules chose in the healthy run, and the tools that the agent offered.
    replies: Sequence[str]
    tools: Tools

    def first_call(self) -> int | None:
        return next((n for n, reply in enumerate(self.replies) if self._calls(reply)), None)

    def with_fault(self, fault: str, first_call: int) -> Faulty | None:
        """None if the script has nothing to break in that way."""
        place = len(self.replies) - 1 if fault == "cut-off-answer" else first_call
        good = self.replies[place]
        if fault == "endless-loop":
            repeats = [self._with_new_ids(good, f"loop{n}") for n in range(place + 1, MOST_CALLS)]
            return Faulty([*self.script[:place], *repeats], place)
        if fault == "cut-off-answer" and self._calls(good):
            fault = "cut-off-call"  # The agent takes its answer from a call.
        break_it = self._broken_message if self.format.chat else self._broken_text
        broken = break_it(good, fault, place + 1)
        if broken is None:
            return None
        return Faulty([*self.script[:place], broken, *self.script[place:]], place)

    def _calls(self, reply: str) -> tuple[Call, ...]:
        if self.format.chat:
            try:
                return unpack(reply)[1]
            except ValueError:
                return ()
        decision = self.format.parse(reply, self.tools)
        return decision.calls if isinstance(decision, Act) else ()

    def _with_new_ids(self, reply: str, stem: str) -> str:
        """Or else every fault would be a repeated id as well."""
        if not self.format.chat:
            return reply
        content, calls = unpack(reply)
        renamed = [replace(call, id=f"call_{stem}_{n}") for n, call in enumerate(calls, 1)]
        return rewritten(reply, content, renamed)

    def _broken_message(self, good: str, fault: str, number: int) -> str | None:
        reply = self._with_new_ids(good, "fault") if self._calls(good) else good
        return with_fault(reply, self.tools, fault)

    def _broken_text(self, good: str, fault: str, number: int) -> str | None:
        """The same fault, where the format has a way to say it."""
        if fault == "empty-reply":
            return ""
        if fault.startswith("cut-off"):
            last_line = good.rstrip().rpartition("\n")[2]
            return rewritten("", good.rstrip()[: -(len(last_line) // 4 or 1)], (), "length")
        call = self._calls(good)[0]
        is_text = isinstance(call.input, str)
        if fault != "unknown-tool" and (is_text or fault in ("invalid-json", "duplicate-id")):
            return None
        message = NATIVE.write(Act((replace(call, input={}) if is_text else call,)))
        if (broken := with_fault(message or "", self.tools, fault)) is None:
            return None
        changed = unpack(broken)[1][0]
        faulty = Call(changed.tool, call.input if is_text else changed.input)
        return self.format.write(Act((faulty,)), "I will use a tool.", number)
