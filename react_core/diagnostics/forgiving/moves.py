"""The values that the stages pass along."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from react_core.json_text import Span
from react_core.messages import Call
from react_core.run import Act, Finish

Value: TypeAlias = str | dict[str, Any] | None


@dataclass(frozen=True, slots=True)
class ReplyFault:
    """One way in which a reply departs from its format. faults.py has the words for each kind."""

    kind: str
    spans: tuple[Span, ...]
    detail: str = ""


@dataclass(slots=True)
class Move:
    """Something that a reply does. `nothing` is an action such as None; `stop` ends the turn."""

    kind: Literal["call", "answer", "observation", "nothing", "stop"]
    span: Span
    # The format whose syntax it has, if any.
    style: str = ""
    name: str = ""
    name_span: Span | None = None
    # The input or the answer; None if there is none.
    value: Value = None
    value_span: Span | None = None
    faults: list[ReplyFault] = field(default_factory=list)
    # In a fence, a block quote or an indent, where it may be only an example.
    set_off: bool = False
    # From a JSON object that also holds the model's reasoning.
    thought: str = ""
    # The call in a native message that it stands for, which has its id.
    call: Call | None = None

    def add_fault(self, kind: str, *spans: Span | None, detail: str = "") -> None:
        """Note a fault, at the whole move if no place is given."""
        places = tuple(span for span in spans if span and span[0] < span[1])
        self.faults.append(ReplyFault(kind, places or (self.span,), detail))

    def has(self, *kinds: str) -> bool:
        return any(fault.kind in kinds for fault in self.faults)


@dataclass(frozen=True, slots=True)
class Interpretation:
    """`meant` is None where saying what the model meant would be a guess."""

    meant: Act | Finish | None
    thought: str
    faults: tuple[ReplyFault, ...]
    # Every move that is the model's own, and the one that `meant` comes from.
    moves: tuple[Move, ...] = ()
    chosen: Move | None = None

    def fault(self, *kinds: str) -> ReplyFault | None:
        return next((fault for fault in self.faults if fault.kind in kinds), None)


def trimmed(text: str, start: int, end: int) -> Span:
    """The span without the blank space at either end."""
    part = text[start:end]
    start += len(part) - len(part.lstrip())
    return start, start + len(part.strip())
