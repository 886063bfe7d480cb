"""All of the world that sandboxed code can reach: printing, sleeping and our own modules."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from time import perf_counter
from typing import Any
from uuid import UUID

from pydantic_monty import NOT_HANDLED, ExternalModule

from react_core import limits
from react_core.tools import outcomes
from react_core.tools.sandbox.shims import gaps

# Fixed, so that a restored dump takes each run's `_host_` for the module that it imported.
_HOST_ID = UUID(int=1)
# What the sandbox can import beyond its own modules, and the file in guest/ that holds each.
_SERVED = {
    "/_exceptions_.py": "exceptions.py",
    "/_errors_.py": "errors.py",
    "/_extras_.py": "extras.py",
    "/_re_.py": "patterns.py",
    "/operator.py": "operators.py",
    "/string.py": "strings.py",
}


@cache
def _served(name: str) -> str:
    return (files("react_core.tools.sandbox.shims") / "guest" / name).read_text(encoding="utf-8")


class HostCalls:
    def __init__(self) -> None:
        self.begin()

    def begin(self) -> None:
        """Start the clock for a call, with nothing printed."""
        self.printed, self.printed_length = "", 0
        self.out_of_time = False
        self._started = perf_counter()

    @property
    def modules(self) -> dict[str, ExternalModule]:
        functions = {
            "judge": self._judge,
            "type_has": gaps.type_has,
            "free_names": self._timed(gaps.free_names),
            "date_error": self._timed(gaps.date_error),
        }
        return {"_host_": ExternalModule(functions, id=_HOST_ID)}

    @property
    def seconds(self) -> float:
        return perf_counter() - self._started

    def print(self, stream: str, text: str) -> None:
        self.printed += text[: outcomes.PRINTED_CHARACTERS - len(self.printed)]
        self.printed_length += len(text)

    def answer(self, *, name: str, args: tuple[Any, ...], **_: Any) -> Any:
        if name in ("time.sleep", "asyncio.sleep"):
            # Counted but not waited for, so that a sleeping tool holds no worker.
            self._started -= min(max(args[0], 0), limits.CALL_SECONDS)
            if self._time_is_up():
                raise TimeoutError
            return None
        if name == "Path.read_text" and (served := _SERVED.get(str(args[0]))):
            return _served(served)
        return NOT_HANDLED

    def _judge(self, name: str, message: str, evaluated: tuple[str, str] | None) -> Any:
        # Any advice makes the error one that the tool's handlers cannot catch.
        return (name, "", "Stop.") if self._time_is_up() else gaps.judge(name, message, evaluated)

    def _timed(self, function: Callable[..., object]) -> Callable[..., object]:
        def timed(*arguments: object) -> object:
            if self._time_is_up():
                raise TimeoutError
            return function(*arguments)

        return timed

    def _time_is_up(self) -> bool:
        """The interpreter's own clock stands still while it waits for us."""
        self.out_of_time = self.seconds > limits.CALL_SECONDS
        return self.out_of_time
