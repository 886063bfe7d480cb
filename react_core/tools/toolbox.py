"""Tools written as source, wherever their guest runs.

Their state is the calls that led to it. Going back starts a new guest and repeats those calls.
"""

from __future__ import annotations

import json
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from hashlib import blake2b
from types import MappingProxyType
from typing import Protocol

from react_core import limits
from react_core.agent import Tool, Tools
from react_core.messages import Call, CallFromCode
from react_core.run import Failure, Result
from react_core.tools.cache import Cache
from react_core.tools.guest import PRINTED_CHARACTERS, Json
from react_core.tools.source import TOO_DEEP, SourceError, checked, encodable, tool_of

# Importing a large module takes longer than a call should.
DEFINING_TIME = 5
_as_json = json.JSONEncoder(ensure_ascii=False).encode
_TRY_AGAIN = "The tool could not be run to its end. Run it again."
_OUTSIDE = "or start the program with --trusted."
_LIMITS = {
    "time": ("TimeoutError", "the tool was stopped after {seconds:g} s"),
    "memory": ("MemoryError", "the tool needed more than {megabytes} MB"),
    "recursion": ("RecursionError", "maximum recursion depth reached"),
    "files": ("OSError", f"the tools' files take more than {limits.FOLDER_MEGABYTES} MB"),
}
_ADVICE = {
    "package": f"Only the standard library is here. Check the name, do without it, {_OUTSIDE}",
    "module": f"Python in WebAssembly lacks this part. Do without it, {_OUTSIDE}",
    "network": f"There is no network here. Return made-up data, {_OUTSIDE}",
    "threads": f"There are no threads here. Use a loop or ThreadPoolExecutor, {_OUTSIDE}",
    "processes": f"No other program can be run here. Do the work in Python, {_OUTSIDE}",
}
# WebAssembly numbers these errors differently from every desktop.
_DESKTOP_ERRNO = {
    "44] No such file": 2,
    "20] File exists": 17,
    "54] Not a dir": 20,
    "31] Is a dir": 21,
}


class Unavailable(Exception):
    """Tool code could not be run this time. Trying again may work, so this is never cached."""


class NotStarted(Unavailable):
    """The interpreter died while it was idle, so the request has had no effect."""


class State:
    """A source and the calls made on it, as a hash chain.

    The time is part of the key only where the clock was read, so most results outlast it.
    """

    __slots__ = ("calls", "key", "now", "parent", "request")

    def __init__(self, request: str, parent: State | None, now: float, timed: bool) -> None:
        self.request, self.parent, self.now = request, parent, now
        self.calls: int = parent.calls + 1 if parent else 0
        chained = (parent.key if parent else b"") + f"{timed and now} {request}".encode()
        self.key: bytes = blake2b(chained, digest_size=20).digest()

    def back_to_start(self) -> Iterator[State]:
        state: State | None = self
        while state:
            yield state
            state = state.parent


class Interpreter(Protocol):
    """A guest, and whatever it runs in."""

    # The state that it is in. With none, it must be sent a source, and then starts afresh.
    state: State | None

    def send(self, request: Json, key: bytes) -> Json:
        """The guest's reply, with `seconds` and `read_clock`. Raises Unavailable."""

    def undo(self) -> None:
        """Go back to `state` from a call that was stopped part-way, or set `state` to None."""


@dataclass(frozen=True, slots=True)
class CallOutcome:
    result: Result
    # What a source defines.
    tools: tuple[Tool, ...] = ()


def outcome_cache(megabytes: int) -> Cache[CallOutcome]:
    def size(outcome: CallOutcome) -> int:
        texts = outcome.result.text, outcome.result.printed, *(t.description for t in outcome.tools)
        return sum(map(sys.getsizeof, texts)) + 1_000 * len(outcome.tools)

    return Cache(megabytes * 2**20, size)


class SourceToolbox(ABC):
    """Raises SourceError if the source cannot be defined. A call is made once from each state."""

    concurrent = False
    seconds, megabytes = limits.CALL_SECONDS, limits.CALL_MEGABYTES

    def __init__(self, source: str, now: datetime | None, cache: Cache[CallOutcome]) -> None:
        self._pinned, self._cache = now, cache
        self._definition = json.dumps({"source": checked(source)})
        defined = self._define()[0] if source.strip() else CallOutcome(Result(""))
        self.tools: Tools = MappingProxyType({tool.name: tool for tool in defined.tools})

    @abstractmethod
    def lend(self, state: State | None) -> AbstractContextManager[Interpreter]:
        """An interpreter that is in this state, in an earlier one of its chain, or in none."""

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        try:
            request = request_for(call)
        except (RecursionError, ValueError) as error:
            return wrong_arguments(f"{call.tool}() cannot be given these arguments: {error}"), state
        try:
            start, defined = state, None
            if not isinstance(start, State):
                defined, start = self._define()
            outcome, after = self._outcome(request, start, start.now)
        except (Unavailable, SourceError) as error:
            failure = Failure("unavailable", "RuntimeError", advice=_TRY_AGAIN)
            return Result(str(error), failure), state
        result = outcome.result
        if defined and defined.result.clock:
            result = replace(result, clock=defined.result.clock)
        return result, after if changes_state(result) else state

    def _define(self) -> tuple[CallOutcome, State]:
        now = self._pinned.timestamp() if self._pinned else float(int(time.time()))
        try:
            outcome, state = self._outcome(self._definition, None, now)
        except Unavailable as error:
            raise SourceError(str(error), advice=_TRY_AGAIN, kind="unavailable") from None
        if not (failure := outcome.result.failure):
            return outcome, state
        message = outcome.result.text
        if failure.kind != "limit":
            message = f"{failure.type}: {message}" if message else failure.type
        elif failure.type != "TimeoutError" and failure.type != "OSError" and not failure.line:
            message = TOO_DEEP
        raise SourceError(message, failure.line, failure.advice, failure.kind)

    def _outcome(self, request: str, parent: State | None, now: float) -> tuple[CallOutcome, State]:
        state = State(request, parent, now, timed=False)
        outcome = self._cache.get_or_make(state.key, lambda: self._reach(state))
        if clock := outcome.result.clock:
            state = State(request, parent, now, timed=True)
            if clock.timestamp() != now:
                outcome = self._cache.get_or_make(state.key, lambda: self._reach(state))
        return outcome, state

    def _reach(self, state: State) -> CallOutcome:
        try:
            return self._replay_to(state)
        except NotStarted:
            return self._replay_to(state)

    def _replay_to(self, state: State) -> CallOutcome:
        """Do the last thing in a state's chain, after any of the rest that is still to do."""
        with self.lend(state.parent) as interpreter:
            missed = []
            for earlier in state.parent.back_to_start() if state.parent else ():
                if interpreter.state and interpreter.state.key == earlier.key:
                    break
                missed.append(earlier)
            missed.reverse()
            while missed:
                # With time to spare: they ended once, and must not fail for being slower now.
                made = self.advance(interpreter, missed, slack=2)
                if not changes_state(result := made[-1].result):
                    raise Unavailable(f"the tools' state could not be restored: {result.text}")
                interpreter.state, missed = missed[len(made) - 1], missed[len(made) :]
            return self.make(interpreter, state)

    def make(self, interpreter: Interpreter, state: State) -> CallOutcome:
        """Reach a state for the first time, from its parent."""
        return self.advance(interpreter, [state])[0]

    def advance(
        self, interpreter: Interpreter, states: list[State], slack: int = 1
    ) -> list[CallOutcome]:
        """Move on to the first of a chain of states, or further."""
        bounds = self.bounds(states[0], slack)
        reply = interpreter.send(json.loads(states[0].request) | bounds, states[0].key)
        return [self.record(interpreter, states[0], reply, bounds["seconds"])]

    def bounds(self, state: State, slack: int) -> Json:
        seconds = self.seconds * slack * (1 if state.parent else DEFINING_TIME)
        return {"now": state.now, "seconds": seconds, "characters": limits.OBSERVATION_CHARACTERS}

    def record(
        self, interpreter: Interpreter, state: State, reply: Json, seconds: float
    ) -> CallOutcome:
        """Read a reply, and note the state in which it leaves the interpreter."""
        try:
            outcome = self._read(reply, seconds, state.now)
        except (KeyError, TypeError, ValueError, AttributeError):
            interpreter.state = None
            raise Unavailable("the tool's Python crashed in the middle of the call") from None
        if changes_state(outcome.result):
            timed = outcome.result.clock is not None
            interpreter.state = State(state.request, state.parent, state.now, timed)
        elif reply["event"] != "arguments" or reply["line"]:
            interpreter.undo()
        return outcome

    def _read(self, reply: Json, most_seconds: float, now: float) -> CallOutcome:
        """Tool code can tamper with its reply, so no value is taken as it comes."""
        event, line = reply["event"], int(reply.get("line") or 0) or None
        seconds = most_seconds if event == "time" else reply["seconds"] + abs(reply.get("slept", 0))
        if event in _LIMITS:
            name, why = _LIMITS[event]
            why = why.format(seconds=most_seconds, megabytes=self.megabytes)
            result = Result(f"{event} limit exceeded: {why}", Failure("limit", name, line))
        else:
            result = Result(observation(_as_on_a_desktop(reply["text"]), int(reply["length"])))
        if event == "arguments":
            result = wrong_arguments(result.text)
        elif event == "exception":
            advice = _ADVICE.get(reply.get("lacks", ""), "")
            name = encodable(reply["type"][:200])
            failure = Failure("sandbox" if advice else "exception", name, line, advice)
            result = replace(result, failure=failure)
        if printed := reply.get("printed", ""):
            length = int(reply.get("printed_length", len(printed)))
            printed = limits.cut(encodable(_as_on_a_desktop(printed)), PRINTED_CHARACTERS, length)
        clock = datetime.fromtimestamp(now, UTC) if reply["read_clock"] else None
        literal = "literal" in reply and event == "ok" and result.text == reply["text"]
        result = Result(result.text, result.failure, printed, seconds, clock=clock, literal=literal)
        return CallOutcome(result, tuple(map(tool_of, reply.get("tools", ()))))


def request_for(call: Call) -> str:
    given = call.input if isinstance(call.input, str) else dict(call.input)
    wants = {"literal": True} if isinstance(call, CallFromCode) else {}
    return encodable(_as_json({"tool": call.tool, "input": given, **wants}))


def observation(start: str, length: int = 0) -> str:
    """A result or an error's message, given its first characters and its full length."""
    return limits.cut(encodable(start), limits.OBSERVATION_CHARACTERS, max(length, len(start)))


def wrong_arguments(message: str) -> Result:
    return Result(observation(message), Failure("arguments", "TypeError"))


def _as_on_a_desktop(text: str) -> str:
    for words, number in _DESKTOP_ERRNO.items() if "[Errno " in text else ():
        text = text.replace(f"[Errno {words}", f"[Errno {number}{words[2:]}")
    return text


def changes_state(result: Result) -> bool:
    """A tool that raises has still done what it did. One that was stopped is undone."""
    return result.failure is None or result.failure.kind in ("exception", "sandbox")
