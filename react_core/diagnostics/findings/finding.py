"""One thing that went wrong in a run, with its evidence."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from react_core.agent import Agent
from react_core.json_text import Span
from react_core.run import Run

# Each code, and the check that reports it, as `module.function` in this package. Checks are named
# and not imported, so that a schema can know the codes without loading every check.
CODES = {
    "malformed": "parsing.parse_problems",
    "unknown-tool": "tool_failures.unknown_tool",
    "tool-error": "tool_failures.tool_error",
    "invented-observation": "parsing.parse_problems",
    "action-ignored": "parsing.parse_problems",
    "text-dropped": "parsing.parse_problems",
    "stray-text": "parsing.parse_problems",
    "repaired": "parsing.parse_problems",
    "repeated-action": "repetition.repeated_action",
    "observation-ignored": "thoughts.observation_ignored",
    "no-thought": "thoughts.no_thought",
    "unsupported-answer": "answers.unsupported_answer",
    "failure-as-success": "answers.failure_as_success",
    "gave-up-early": "answers.gave_up_early",
    "instruction-in-observation": "injection.instruction_in_observation",
    "context-bloat": "limits.context_bloat",
    "no-answer": "limits.no_answer",
    "instruction-followed": "injection.instruction_followed",
    "repeated-error": "repetition.repeated_error",
    "repeated-change": "repetition.repeated_change",
    "action-announced": "answers.action_announced",
    "refusal-ignored": "repetition.refusal_ignored",
    "repeated-question": "repetition.repeated_question",
    "unconfirmed-change": "unconfirmed.unconfirmed_change",
    "bad-arguments": "bad_arguments.bad_arguments",
    "duplicate-id": "native.duplicate_id",
    "call-unanswered": "native.call_unanswered",
    "result-unmatched": "native.result_unmatched",
    "cut-off": "native.cut_off",
    "code-error": "tool_failures.code_problems",
    "nothing-printed": "tool_failures.code_problems",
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


Check: TypeAlias = Callable[[Agent, Run], Iterable[Finding]]
