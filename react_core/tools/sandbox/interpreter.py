"""Define source, and call its tools, in a sandbox worker."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from time import perf_counter
from typing import Any

from pydantic_monty import (
    MontyCrashedError,
    MontyError,
    MontyRuntimeError,
    MontySession,
    MontySyntaxError,
)

from react_core import limits
from react_core.run import Failure, Result
from react_core.tools import outcomes
from react_core.tools.outcomes import Unavailable
from react_core.tools.sandbox import pool, priority
from react_core.tools.sandbox.host_calls import HostCalls
from react_core.tools.sandbox.shims import gaps
from react_core.tools.sandbox.shims.rewrite import original_line, rewrite
from react_core.tools.source import MODULE_NAME, Signatures, parse

_CRASHED = "the sandbox's worker crashed"
_TOO_MANY_REQUESTS = (
    f"request limit exceeded: over {pool.HOST_REQUESTS:,} sleeps, imports, dates and unknown names"
)


class Interpreter:
    """Holds a worker until it is closed. Any method may raise Unavailable.

    After a result that does not change state, its memory is in doubt and it must be closed.
    """

    def __init__(self, dump: bytes | None = None) -> None:
        self._host, self._stack = HostCalls(), ExitStack()
        checkout = pool.session(dump or _blank(), self._host.modules)
        started = perf_counter()
        self._session = self._stack.enter_context(checkout)
        self.restore_seconds = perf_counter() - started
        self._worker = priority.Worker(self._session.worker_pid)
        self._stack.callback(self._worker.retire_if_lowered)
        # How long it would take to do again what has been done since the dump.
        self.unsaved_seconds = 0.0

    def define(self, source: str) -> Result:
        """Run a source's top level. Raises SourceError if it cannot be read."""
        tree = parse(source)
        finders = ", ".join(f"{name!r}: lambda: {name}" for name in Signatures(tree).tools)
        code = f"{rewrite(tree)}\n_errors_.defined({{{finders}}})"
        return self._run(code, {"__name__": MODULE_NAME}, lambda line: original_line(code, line))

    def call(self, request: str) -> Result:
        code = f"_errors_.call(_request_, {limits.OBSERVATION_CHARACTERS})"
        return self._run(code, {"_request_": request}, lambda line: None)

    def call_together(self, requests: list[str]) -> list[Result] | None:
        """None if any printed or met a limit, since there is no telling which one did."""
        code = f"[_errors_.call(_each_, {limits.OBSERVATION_CHARACTERS}) for _each_ in _requests_]"
        host, inputs = self._host, {"_requests_": requests}
        host.begin()
        try:
            with self._worker.running():
                reports = self._session.feed_run(
                    code, inputs=inputs, print_callback=host.print, os=host.answer
                )
        except MontyError:
            return None
        if host.out_of_time or host.printed_length or len(reports) != len(requests):
            return None
        seconds = host.seconds / len(requests)
        return [replace(_reported(report), seconds=seconds) for report in reports]

    def dump(self) -> bytes | None:
        """None if there is no room: a dump is built within the memory limit too."""
        try:
            return self._session.dump()
        except MontyRuntimeError:
            return None
        except MontyCrashedError:
            raise Unavailable(_CRASHED) from None

    def close(self) -> None:
        self._stack.close()

    def _run(
        self, code: str, inputs: dict[str, Any], locate: Callable[[int], int | None]
    ) -> Result:
        host = self._host
        host.begin()
        try:
            with self._worker.running():
                result = _feed(self._session, code, inputs, host, locate)
        except MontyCrashedError as error:
            if not error.timed_out:
                raise Unavailable(_CRASHED, host.seconds) from None
            result = outcomes.out_of_time(limits.CALL_SECONDS)
        if host.out_of_time:
            line = result.failure.line if result.failure else None
            result = outcomes.out_of_time(limits.CALL_SECONDS, line)
        seconds = result.seconds or host.seconds
        self.unsaved_seconds += seconds
        return outcomes.finished(result, host.printed, host.printed_length, seconds)


@cache
def _blank() -> bytes:
    host = HostCalls()
    with pool.session(None, host.modules) as session:
        try:
            session.feed_run("import _errors_, _exceptions_", os=host.answer)
            return session.dump()
        except MontyError as error:
            raise Unavailable(f"the sandbox could not start: {error}") from None


def _feed(
    session: MontySession,
    code: str,
    inputs: dict[str, Any],
    host: HostCalls,
    locate: Callable[[int], int | None],
) -> Result:
    try:
        return _reported(
            session.feed_run(code, inputs=inputs, print_callback=host.print, os=host.answer)
        )
    except (MontyRuntimeError, MontySyntaxError) as error:
        frames = error.traceback()
        return _escaped(session, error, locate(frames[0].line) if frames else None)


def _escaped(
    session: MontySession, error: MontyRuntimeError | MontySyntaxError, line: int | None
) -> Result:
    """Explain an error that code in the sandbox did not: mostly, one that it cannot catch."""
    native, message = error.exception(), error.display("msg")
    if isinstance(native, TimeoutError):
        return outcomes.out_of_time(limits.CALL_SECONDS, line)
    if isinstance(native, MemoryError):
        return outcomes.out_of_memory(limits.CALL_MEGABYTES, line)
    if isinstance(native, SystemExit):
        return _reported(session.feed_run("_errors_.failure_at_top_level"))
    if "suspension limit" in message:
        return Result(_TOO_MANY_REQUESTS, Failure("limit", "RuntimeError", line))
    message, advice = gaps.unsupported(message)
    return Result(outcomes.text(message), Failure("sandbox", type(native).__name__, line, advice))


def _reported(report: object) -> Result:
    """Read what guest/errors.py returns. Tool code can tamper with that, so check its shape."""
    match report:
        case ["ok", str(text), int(length)]:
            return Result(outcomes.text(text, max(length, len(text))))
        case ["recursion", int(line)]:
            return outcomes.too_deep(line or None)
        case [
            "exception" | "sandbox" as kind,
            str(text),
            int(length),
            str(name),
            int(line),
            str(advice),
        ]:
            failure = Failure(kind, name[:200], line or None, advice[:500])
            return Result(outcomes.text(text, max(length, len(text))), failure)
    message = "the tool changed the sandbox's own variables"
    advice = "Leave alone the names that begin and end with one underscore."
    return Result(message, Failure("sandbox", "RuntimeError", advice=advice))
