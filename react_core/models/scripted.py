"""Models that need no server: a list of replies, or any function from a prompt to text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter

from react_core.agent import Ended, Model, Request, Waiting
from react_core.run import Reply


def end_of_script(request: Request) -> Ended:
    return Ended("script-ended", f"The script has no reply {request.index + 1}.")


def wait_for_person(request: Request) -> Waiting:
    return Waiting()


@dataclass(frozen=True, slots=True)
class Scripted:
    """Each entry is a reply, or a model for that one call. `then` takes over after the last."""

    replies: Sequence[str | Model]
    then: Model = end_of_script

    def __call__(self, request: Request) -> Reply | Waiting | Ended:
        # By the call's index and not by a counter, so that a run can be forked or resumed.
        entry = self.replies[request.index] if request.index < len(self.replies) else self.then
        return Reply(entry) if isinstance(entry, str) else entry(request)


@dataclass(frozen=True, slots=True)
class FunctionModel:
    llm: Callable[[str], object]

    def __call__(self, request: Request) -> Reply:
        started = perf_counter()
        return Reply(_as_text(self.llm(request.prompt)), perf_counter() - started)


def _as_text(reply: object) -> str:
    try:
        return "" if reply is None else str(reply)
    except Exception:
        # No model output may crash the loop, not even one that cannot be printed.
        return f"<unprintable {type(reply).__name__}>"
