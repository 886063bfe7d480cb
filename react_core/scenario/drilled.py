"""A scenario's [drill] table: what a user's agent did at one fault, and the advice for it."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple, TypeAlias

from pydantic import BaseModel, ConfigDict, Field, field_validator

from react_core import limits

Outcome: TypeAlias = Literal[
    "continued", "raised", "reported", "silent", "rejected", "never-stopped"
]

_BROKEN_CALLS = ("unknown-tool", "invalid-json", "wrong-type", "missing-argument", "cut-off-call")
_ERROR_WORDS = re.compile(
    r"error|exception|fail|invalid|malformed|unknown|missing|required|expected|must|cut.off|truncat"
    r"|incomplete|again|no (?:such|tool)|(?:not|n't) (?:a |be )?(?:valid|json|exist|parse|read)",
    re.IGNORECASE,
)


def sounds_like_error(text: str) -> bool:
    return bool(_ERROR_WORDS.search(text))


class FaultDescription(NamedTuple):
    what: str
    # For an agent that did not go on, and for one that did. Neither may assume what it checked.
    remedy: str
    next_check: str


FAULTS: Mapping[str, FaultDescription] = {
    "healthy": FaultDescription(
        "The script as it is", "Make the script and the agent agree first.", ""
    ),
    "unknown-tool": FaultDescription(
        "A call of a tool that does not exist",
        "Answer the call with the names of the real tools.",
        "Check that these retries count towards a limit.",
    ),
    "invalid-json": FaultDescription(
        "Arguments that are not JSON",
        "Answer the call with the parser's error, and ask again.",
        "Check that these retries count towards a limit.",
    ),
    "wrong-type": FaultDescription(
        "An argument of the wrong type",
        "Check the arguments, and tell the model which is wrong.",
        "Check that the tool changed nothing before the error.",
    ),
    "missing-argument": FaultDescription(
        "A call that lacks an argument",
        "Check the arguments, and tell the model which is missing.",
        "Check that the tool changed nothing before the error.",
    ),
    "duplicate-id": FaultDescription(
        "Two calls with one id",
        "Give each call its own id, or keep one of them, before sending it back.",
        "Check that nothing ran twice.",
    ),
    "empty-reply": FaultDescription(
        "A reply with no text and no call",
        "Take no empty reply for an answer: ask again.",
        "Check that these retries count towards a limit.",
    ),
    "cut-off-call": FaultDescription(
        "A call cut off by the token limit",
        "Answer a cut-off call with an error, and ask again.",
        "Check what happens if the next reply is cut off too.",
    ),
    "cut-off-answer": FaultDescription(
        "An answer cut off by the token limit",
        "Ask for the rest of a cut-off answer, or for a shorter one.",
        "Check what happens if the next reply is cut off too.",
    ),
    "endless-loop": FaultDescription(
        "The same call, for ever",
        "Limit the steps to fewer than 100, and say so at the limit.",
        "Check that the caller can tell the limit from an answer.",
    ),
    "rate-limit": FaultDescription(
        "A 429, with Retry-After",
        "Wait as long as Retry-After says, and send the request again.",
        "Check what happens when the retries run out.",
    ),
    "server-error": FaultDescription(
        "A 500, or Anthropic's 529",
        "Send the request again after a pause.",
        "Check what happens when the retries run out.",
    ),
    "stream-cut": FaultDescription(
        "The connection drops during the answer",
        "Discard the part that came, and send the request again.",
        "Check that the user is not left with both attempts.",
    ),
    "context-overflow": FaultDescription(
        "The prompt is refused as too long",
        "Drop or summarise the oldest steps, and ask again.",
        "Check that the second prompt is shorter; a real server refuses the same one again.",
    ),
    "refusal": FaultDescription(
        "The model declines to answer",
        "Tell the caller that the model declined, in a way that is no answer.",
        "Check what happens if the model declines again.",
    ),
}
# The model's server is at fault in these, so there is nothing to tell the model.
SERVER_FAULTS = ("rate-limit", "server-error", "stream-cut", "context-overflow")


class Drilled(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, protected_namespaces=())

    fault: str
    outcome: Outcome
    model_calls: Annotated[int, Field(ge=0)]
    exit_code: int | None = None
    told: Annotated[str, Field(max_length=limits.TEXT_CHARACTERS)] | None = None
    # The exception that ended the agent, or else the last line that it printed.
    output: Annotated[str, Field(max_length=1_000)] = ""
    # Whether what it told the model had the provider's flag for an error.
    flagged: bool = False
    # The provider's words for the request that it would refuse.
    rejection: Annotated[str, Field(max_length=1_000)] = ""
    # Whether it asked again sooner than a Retry-After allowed.
    hurried: bool = False

    @field_validator("fault")
    @classmethod
    def _is_known(cls, fault: str) -> str:
        if fault not in FAULTS:
            raise ValueError(f"must be one of {', '.join(FAULTS)}")
        return fault

    @property
    def failed(self) -> bool:
        return self.outcome in ("silent", "rejected", "never-stopped")

    @property
    def warning(self) -> str:
        """What makes this run unsafe, whatever its outcome."""
        is_error = self.told is None or self.flagged or sounds_like_error(self.told)
        if self.fault in _BROKEN_CALLS and not is_error:
            return "The faulty call got something that does not read as an error."
        return "It asked again sooner than Retry-After allows." if self.hurried else ""

    @property
    def tone(self) -> Literal["good", "warn", "bad"]:
        is_safe = self.outcome == "continued" and not self.warning
        return "bad" if self.failed else "good" if is_safe else "warn"

    @property
    def did(self) -> str:
        calls = f"{self.model_calls} model call{'s' * (self.model_calls != 1)}"
        printed = f"“{self.output}”" if self.output else "nothing"
        match self.outcome:
            case "raised":
                return f"Raised after {calls}: {self.output or f'exit code {self.exit_code}'}"
            case "never-stopped":
                return f"Was still running after {calls}"
            case "rejected":
                return f"Sent a request that the provider refuses: {self.rejection}"
            case "silent" | "reported":
                return f"Exited 0 after {calls} with no answer, and printed {printed}"
        return f"Finished after {calls}, and printed {printed}"

    @property
    def advice(self) -> str:
        _, remedy, next_check = FAULTS[self.fault]
        is_loop = self.fault == "endless-loop"
        match self.outcome:
            case "rejected" if self.fault != "duplicate-id":
                return "Send one result for each call, and leave an empty reply out of the history."
            case "continued" | "reported" if self.hurried:
                return f"{self.warning} A real server would refuse that request too."
            case "continued" | "reported" if self.warning:
                return f"{self.warning} If a tool ran, it ran on what the model did not mean."
            case "continued" if self.told is None and self.fault in _BROKEN_CALLS:
                return "Tell the model what went wrong, or it may do the same again."
            case "continued":
                return next_check
            case "reported":
                return "Check that the caller can tell these words from an answer."
            case "silent" if is_loop or self.told is not None:
                return "Tell the caller when there is no answer."
            case "silent" if self.fault in SERVER_FAULTS:
                return "If the request fails for good, tell the caller."
            case "never-stopped" if not is_loop:
                return "Limit the waits and the retries."
            case "raised" if is_loop or self.fault == "refusal" or self.told is not None:
                return "Check that the caller catches this, and tells the user."
        return remedy

    @property
    def sentence(self) -> str:
        did = self.did[0].lower() + self.did[1:]
        return f"The agent {did}{'' if did.endswith(('.', '.”')) else '.'}"

    @property
    def summary(self) -> str:
        return f"{FAULTS[self.fault].what}. {self.sentence} {self.advice}".strip()
