"""The keys of a pack's course.toml, and of each lesson's lesson.toml."""

from __future__ import annotations

import re
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from react_core.findings.finding import FindingCode
from react_core.run import Stop
from react_core.scenario.schema import Count, Table

VERSION = 1


def _shaped(pattern: str, expected: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII | re.DOTALL):
            raise ValueError(f"must be {expected}, not {text!r:.60}")
        return text

    return AfterValidator(check)


def _distinct(entries: list[str]) -> list[str]:
    for index, entry in enumerate(entries):
        if entry in entries[:index]:
            raise ValueError(f"has {entry!r:.60} twice")
    return entries


Words: TypeAlias = Annotated[str, Field(max_length=5_000), _shaped(r"\s*\S.*", "some text")]
Name: TypeAlias = Annotated[
    str, _shaped(r"[a-z0-9][a-z0-9-]{0,59}", "a name of small letters, digits and hyphens")
]
FileName: TypeAlias = Annotated[
    str, _shaped(r"[\w-]{1,60}\.toml", "the name of a .toml file in the lesson's own folder")
]
Part: TypeAlias = Annotated[
    str,
    _shaped(
        r"question|replies|tools|rules|reply [1-9]\d{0,3}",
        "'question', 'replies', 'tools', 'rules' or one reply, such as 'reply 2'",
    ),
]


class Manifest(Table):
    version: Literal[1]
    # Browsers keep progress under this name.
    id: Name
    title: Words
    lessons: Annotated[list[Name], Field(min_length=1, max_length=100), AfterValidator(_distinct)]


class Prediction(Table):
    question: Words
    choices: Annotated[list[Words], Field(min_length=2, max_length=6), AfterValidator(_distinct)]
    answer: Words
    why: Words

    @field_validator("answer")
    @classmethod
    def _is_a_choice(cls, answer: str, info: ValidationInfo) -> str:
        if answer not in info.data.get("choices", [answer]):
            raise ValueError("must be one of `choices`, word for word")
        return answer


class Check(Table):
    """Passes when every test that it sets holds. Until then the learner reads `missing`."""

    missing: Words
    # Test a run of this file's question and replies, under the learner's tools and rules.
    script: FileName | None = None

    predicted: Literal[True] | None = None
    ran: Words | None = None
    returned: Words | None = None
    never_ran: Words | None = None
    answer_has: Annotated[list[Words], Field(min_length=1)] | None = None
    stop: Stop | None = None
    findings: Annotated[list[FindingCode], Field(min_length=1)] | None = None
    no_findings: Annotated[list[FindingCode], Field(min_length=1)] | None = None
    most_steps: Count | None = None
    most_characters: Count | None = None

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if not self.model_fields_set - {"missing", "script"}:
            raise ValueError("tests nothing: add a key such as `ran` or `answer_has`")
        if self.returned and not self.ran:
            raise ValueError("has `returned`, which needs `ran` to name the tool")
        return self


class LessonText(Table):
    title: Words
    text: Words
    task: Words
    may_change: list[Part]
    be_the_model: bool = False
    hints: list[Words] = Field(default=[], max_length=10)
    takeaway: Words | None = None
    prediction: Prediction
    check: Annotated[list[Check], Field(min_length=1, max_length=20)]
