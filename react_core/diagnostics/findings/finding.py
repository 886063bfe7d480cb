"""One thing that went wrong in a run, with its evidence."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from react_core.agent import Agent
from react_core.run import Run, Span

# Each code, and the module in this package whose `CHECKS` report it. They are named and not
# imported, so that a schema can know the codes without loading every check.
# A scenario's `[expect] findings` is the exact set of these, so saved files rule out adding one.
CORE_CODES = {
    "malformed": "reading",
    "unknown-tool": "tool_failures",
    "tool-error": "tool_failures",
    "invented-observation": "reading",
    "action-ignored": "reading",
    "text-dropped": "reading",
    "stray-text": "reading",
    "repaired": "reading",
    "repeated-action": "behaviour.repeating",
    "observation-ignored": "behaviour.ignoring",
    "no-thought": "behaviour.thoughtless",
    "unsupported-answer": "behaviour.unsupported",
    "failure-as-success": "behaviour.endings",
    "gave-up-early": "behaviour.endings",
    "instruction-in-observation": "behaviour.steering",
    "context-bloat": "behaviour.bloat",
    "no-answer": "behaviour.unanswered",
}
# A new code goes here. It counts against an expectation only if that names it.
CODES = CORE_CODES | {
    "instruction-followed": "behaviour.obeying",
    "repeated-error": "behaviour.persisting",
    "repeated-question": "behaviour.asking",
    "unconfirmed-change": "behaviour.unconfirmed",
    "bad-arguments": "bad_arguments",
    "call-unanswered": "messages",
    "duplicate-id": "messages",
    "cut-off": "messages",
}
if TYPE_CHECKING:
    FindingCode: TypeAlias = str
else:
    FindingCode = Literal[*CODES]


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    # Counted from 1; None for a finding about the whole run.
    step: int | None
    # A few words for a heading. A heuristic finding asks a question here.
    title: str
    # One sentence on what happened and why it matters.
    message: str
    evidence: str = ""
    advice: str = ""
    # The characters at fault in that step's reply, and the reply as it should have been.
    spans: tuple[Span, ...] = ()
    fix: str | None = None
    # The line at fault in the tools' source.
    line: int | None = None
    # A format that can carry what this step's format could not.
    format: str | None = None
    # The code of a finding that, at the same step, says this better.
    superseded_by: str | None = None
    # Counts against `[expect] findings` only if that names its code, whatever the code is.
    optional: bool = False


Check: TypeAlias = Callable[[Agent, Run], Iterable[Finding]]
