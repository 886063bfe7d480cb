"""The keys of a pack's course.toml, and of each lesson's lesson.toml."""

from __future__ import annotations

import re
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import (
    AfterValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from react_core.diagnostics.findings.finding import FindingCode
from react_core.run import Stop
from react_core.scenario.schema import Count, PolicyTable, Table

VERSION = 1


def reply_number(part: str) -> int:
    """0 for a part that is not one reply."""
    return int(part.removeprefix("reply ")) if part.startswith("reply ") else 0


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
Choices: TypeAlias = Annotated[
    list[Words], Field(min_length=2, max_length=6), AfterValidator(_distinct)
]
Several: TypeAlias = Annotated[list[Words], Field(min_length=1)]


class Manifest(Table):
    version: Literal[1]
    # Browsers keep progress under this name.
    id: Name
    title: Words
    lessons: Annotated[list[Name], Field(min_length=1, max_length=100), AfterValidator(_distinct)]


class MultipleChoice(Table):
    question: Words
    choices: Choices
    answer: Words

    @field_validator("answer")
    @classmethod
    def _is_a_choice(cls, answer: str, info: ValidationInfo) -> str:
        if answer not in info.data.get("choices", [answer]):
            raise ValueError("must be one of `choices`, word for word")
        return answer


class Prediction(MultipleChoice):
    why: Words


class Question(MultipleChoice):
    """Asked about the run, as part of the task. A wrong answer is told `missing`."""

    missing: Words


class Blank(Table):
    """A place in the scenario that the learner fills from a list. The checks judge the run."""

    question: Words
    fills: Annotated[
        str,
        _shaped(
            r"reply [1-9]\d{0,3}|policy\.\w+",
            "one reply, such as 'reply 2', or a rule, such as 'policy.unknown_tool_text'",
        ),
    ]
    choices: Choices

    @property
    def rule(self) -> str:
        """The key under [policy]; empty where the blank is a reply."""
        return self.fills.partition(".")[2]

    @model_validator(mode="after")
    def _fits_the_rule(self) -> Self:
        if self.rule and self.rule not in PolicyTable.model_fields:
            raise ValueError(f"fills {self.fills!r}, but [policy] has no such key")
        for choice in self.choices if self.rule else ():
            try:
                PolicyTable.model_validate({self.rule: choice})
            except ValidationError:
                raise ValueError(f"offers {choice!r:.60}, which `{self.fills}` cannot be") from None
        return self


class Check(Table):
    """Passes when every test that it sets holds. Until then the learner reads `missing`."""

    missing: Words
    # Test a run of this file's question and replies, under the learner's tools and rules.
    script: FileName | None = None
    # Test a run with this code after the learner's, to change the data that their tools read.
    add_to_tools: Words | None = None

    predicted: Literal[True] | None = None
    task_done: Literal[True] | None = None
    ran: Words | None = None
    given: Several | None = None
    returned: Words | None = None
    after: Several | None = None
    never_ran: Words | None = None
    answer_has: Several | None = None
    answer_is: Several | None = None
    ignoring: list[Words] = Field(default=[])
    stop: Stop | None = None
    findings: Annotated[list[FindingCode], Field(min_length=1)] | None = None
    no_findings: Annotated[list[FindingCode], Field(min_length=1)] | None = None
    most_steps: Count | None = None
    most_characters: Count | None = None

    @model_validator(mode="after")
    def _tests_something(self) -> Self:
        if not self.model_fields_set - {"missing", "script", "add_to_tools"}:
            raise ValueError("tests nothing: add a key such as `ran` or `answer_has`")
        for key in ("given", "returned", "after"):
            if getattr(self, key) and not self.ran:
                raise ValueError(f"has `{key}`, which needs `ran` to name the tool")
        if "ignoring" in self.model_fields_set and not self.answer_is:
            raise ValueError("has `ignoring`, which needs `answer_is`")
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
    question: list[Question] = Field(default=[], max_length=6)
    blank: list[Blank] = Field(default=[], max_length=6)
    check: Annotated[list[Check], Field(min_length=1, max_length=20)]

    @property
    def changes_the_scenario(self) -> bool:
        return bool(self.may_change or self.blank)
