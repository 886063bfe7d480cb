"""A scenario's [drill] table: how someone's own agent met one fault, and that in plain words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, field_validator

from react_core import limits

Outcome: TypeAlias = Literal["continued", "raised", "silent", "never-stopped"]


class Fault(NamedTuple):
    what: str
    remedy: str


FAULTS: Mapping[str, Fault] = {
    "healthy": Fault("The script as it is", "Make the script and the agent agree first."),
    "unknown-tool": Fault(
        "A call of a tool that does not exist", "Answer the call with the names of the real tools."
    ),
    "invalid-json": Fault(
        "Arguments that are not JSON", "Answer the call with the parser's error, and ask again."
    ),
    "wrong-type": Fault(
        "An argument of the wrong type", "Check arguments, and tell the model which is wrong."
    ),
    "missing-argument": Fault(
        "A call that lacks an argument", "Check arguments, and tell the model which is missing."
    ),
    "duplicate-id": Fault(
        "Two calls with one id", "Give each call its own id, or refuse the reply and ask again."
    ),
    "empty-reply": Fault(
        "A reply with no text and no call", "Take no empty reply for an answer: ask again."
    ),
    "cut-off-call": Fault(
        "A call cut off by the token limit", "Check the finish reason before reading a call."
    ),
    "cut-off-answer": Fault(
        "An answer cut off by the token limit", "Check the finish reason before taking an answer."
    ),
    "endless-loop": Fault("The same call, for ever", "Limit the steps, and say so at the limit."),
}
_ADVICE_ON_GOING_ON = {
    "healthy": "",
    "duplicate-id": "Check that nothing ran twice; a real server may refuse the repeated id.",
    "endless-loop": "Check that the caller can tell the limit from an answer.",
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
        remedy = FAULTS[self.fault].remedy
        if self.outcome == "continued":
            if self.fault in _ADVICE_ON_GOING_ON:
                return _ADVICE_ON_GOING_ON[self.fault]
            if self.told is None:
                return "Tell the model what went wrong, or it may do the same again."
            return "Check that these words would let a model put it right."
        if self.outcome == "never-stopped" and self.fault != "endless-loop":
            return f"Limit the waits and the retries. {remedy}"
        if self.outcome == "raised" and self.fault == "endless-loop":
            return "Catch the limit's exception, and tell the user."
        return remedy

    @property
    def summary(self) -> str:
        return f"{FAULTS[self.fault].what}. The agent: {self.did}. {self.advice}".strip()
