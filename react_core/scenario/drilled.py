"""A scenario's [drill] table: what a user's agent did at one fault, and the advice for it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, field_validator

from react_core import limits

Outcome: TypeAlias = Literal["continued", "raised", "silent", "never-stopped"]


class FaultDescription(NamedTuple):
    what: str
    # For an agent that did not go on, and for one that did.
    remedy: str
    next_check: str


FAULTS: Mapping[str, FaultDescription] = {
    "healthy": FaultDescription(
        "The script as it is", "Make the script and the agent agree first.", ""
    ),
    "unknown-tool": FaultDescription(
        "A call of a tool that does not exist",
        "Answer the call with the names of the real tools.",
        "Check that the model is told the real tools' names.",
    ),
    "invalid-json": FaultDescription(
        "Arguments that are not JSON",
        "Answer the call with the parser's error, and ask again.",
        "Check that the model is told that its JSON is at fault.",
    ),
    "wrong-type": FaultDescription(
        "An argument of the wrong type",
        "Check the arguments, and tell the model which is wrong.",
        "Check that the model is told the argument and its type.",
    ),
    "missing-argument": FaultDescription(
        "A call that lacks an argument",
        "Check the arguments, and tell the model which is missing.",
        "Check that the model is told which argument is missing.",
    ),
    "duplicate-id": FaultDescription(
        "Two calls with one id",
        "Give each call its own id, or refuse the reply and ask again.",
        "Check that nothing ran twice; a real server may refuse the id.",
    ),
    "empty-reply": FaultDescription(
        "A reply with no text and no call",
        "Take no empty reply for an answer: ask again.",
        "Check that these retries count towards a limit.",
    ),
    "cut-off-call": FaultDescription(
        "A call cut off by the token limit",
        "Check the finish reason before reading a call.",
        "Check that the model is told to write less, or it will be cut off again.",
    ),
    "cut-off-answer": FaultDescription(
        "An answer cut off by the token limit",
        "Check the finish reason before taking an answer.",
        "Check that the model is told to write less, or to go on.",
    ),
    "endless-loop": FaultDescription(
        "The same call, for ever",
        "Limit the steps, and say so at the limit.",
        "Check that the caller can tell the limit from an answer.",
    ),
}


class Drilled(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, protected_namespaces=())

    fault: str
    outcome: Outcome
    model_calls: Annotated[int, Field(ge=0)]
    exit_code: int | None = None
    told: Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)] | None = None
    # The exception that ended the agent, or else the last line that it printed.
    output: Annotated[str, Field(max_length=1_000)] = ""

    @field_validator("fault")
    @classmethod
    def _is_known(cls, fault: str) -> str:
        if fault not in FAULTS:
            raise ValueError(f"must be one of {', '.join(FAULTS)}")
        return fault

    @property
    def failed(self) -> bool:
        return self.outcome in ("silent", "never-stopped")

    @property
    def did(self) -> str:
        calls = f"{self.model_calls} model call{'s' * (self.model_calls != 1)}"
        printed = f"“{self.output}”" if self.output else "nothing"
        match self.outcome:
            case "raised":
                return f"Raised after {calls}: {self.output or f'exit code {self.exit_code}'}"
            case "never-stopped":
                return f"Was still running after {calls}"
            case "silent":
                return f"Ended without asking again, and printed {printed}"
        return f"Finished after {calls}, and printed {printed}"

    @property
    def advice(self) -> str:
        _, remedy, next_check = FAULTS[self.fault]
        is_loop = self.fault == "endless-loop"
        match self.outcome:
            case "continued" if self.told is None and not is_loop and next_check:
                return "Tell the model what went wrong, or it may do the same again."
            case "continued":
                return next_check
            case "never-stopped" if not is_loop:
                return f"Limit the waits and the retries. {remedy}"
            case "raised" if is_loop:
                return "Catch the limit's exception, and tell the user."
        return remedy

    @property
    def sentence(self) -> str:
        did = self.did[0].lower() + self.did[1:]
        return f"The agent {did}{'' if did.endswith(('.', '.”')) else '.'}"

    @property
    def summary(self) -> str:
        return f"{FAULTS[self.fault].what}. {self.sentence} {self.advice}".strip()
