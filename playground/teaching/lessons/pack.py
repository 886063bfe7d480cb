"""A lesson pack: the keys of its files, and reading it from a folder. No code is run here."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from react_core import limits
from react_core.diagnostics.findings.finding import FindingCode
from react_core.errors import InputError
from react_core.run import Stop
from react_core.scenario.load import load_data, parse_toml
from react_core.scenario.mistakes import explain_keys
from react_core.scenario.schema import Count, PolicyTable, Scenario, Table
from react_core.scenario.text import read_file

VERSION = 1
BUNDLED_COURSES = [
    Path(__file__).resolve().parents[2] / "content" / name
    for name in ("course", "course-today", "course-harness")
]
MANIFEST, LESSON, START, SOLUTION = "course.toml", "lesson.toml", "start.toml", "solution.toml"

T = TypeVar("T", bound=BaseModel)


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

    @model_validator(mode="after")
    def _has_its_answer(self) -> Self:
        if self.answer not in self.choices:
            raise ValueError("has an `answer` that is not one of its `choices`, word for word")
        return self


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
    # Test a run of this file's question and script, under the learner's tools and rules.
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
        if "ignoring" in self.model_fields_set and not (self.answer_is or self.answer_has):
            raise ValueError("has `ignoring`, which needs `answer_is` or `answer_has`")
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

    @property
    def learner_writes_replies(self) -> bool:
        return any(part == "replies" or reply_number(part) for part in self.may_change)


@dataclass(frozen=True)
class Lesson:
    # The name of its folder, which is also its link.
    id: str
    text: LessonText
    start: Scenario
    solution: Scenario
    # Both by the name of the file.
    lazy: Mapping[str, Scenario]
    scripts: Mapping[str, Scenario]


@dataclass(frozen=True, eq=False)
class Pack:
    id: str
    title: str
    lessons: Mapping[str, Lesson]


def courses(own: Pack | None = None) -> tuple[Pack, ...]:
    """What the Course page offers: a teacher's own pack, or else the bundled ones."""
    return (own,) if own else _bundled()


@cache
def _bundled() -> tuple[Pack, ...]:
    return tuple(map(load_pack, BUNDLED_COURSES))


def load_pack(folder: Path) -> Pack:
    """Each line of an InputError starts with the file's path within the folder."""
    if not folder.is_dir():
        raise InputError(f"expected a folder with a {MANIFEST} in it")
    with naming(MANIFEST):
        data, text = _read(folder, MANIFEST)
        if type(version := data.get("version")) is int and version > VERSION:
            raise InputError(
                f"`version` is {version}, but this program reads up to {VERSION}; "
                "upgrade react-playground to open it"
            )
        manifest = _validated(Manifest, data, text)
        for number, name in enumerate(manifest.lessons, 1):
            if not (folder / name).is_dir():
                raise InputError(f"`lessons[{number}]` is {name!r}, but there is no such folder")
    lessons, mistakes = {}, []
    for name in manifest.lessons:
        try:
            lessons[name] = _load_lesson(folder, name)
        except InputError as error:
            mistakes.append(str(error))
    if mistakes:
        raise InputError("\n".join(mistakes))
    return Pack(manifest.id, manifest.title, lessons)


@contextmanager
def naming(file: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError("\n".join(f"{file}: {line}" for line in str(error).split("\n"))) from error


def _load_lesson(pack: Path, name: str) -> Lesson:
    def scenario(file: str, base: Scenario | None) -> Scenario:
        with naming(f"{name}/{file}"):
            data, source = _read(pack, f"{name}/{file}")
            is_whole = base is None or {"question", "replies"} <= data.keys()
            return load_data({**base.as_data(), **data} if base and not is_whole else data, source)

    folder = pack / name
    start = scenario(START, None)
    with naming(f"{name}/{LESSON}"):
        text = _validated(LessonText, *_read(pack, f"{name}/{LESSON}"))
        _check_references(text, start, folder)
    # A lesson in which nothing may change is solved by its prediction and its questions.
    solution = scenario(SOLUTION, start) if text.changes_the_scenario else start
    lazy = {path.name: scenario(path.name, start) for path in sorted(folder.glob("lazy*.toml"))}
    scripts = {check.script: scenario(check.script, start) for check in text.check if check.script}
    return Lesson(name, text, start, solution, lazy, scripts)


def _check_references(text: LessonText, start: Scenario, folder: Path) -> None:
    parts = {f"may_change[{n}]": part for n, part in enumerate(text.may_change, 1)}
    parts |= {f"blank[{n}].fills": blank.fills for n, blank in enumerate(text.blank, 1)}
    for key, part in parts.items():
        if reply_number(part) > len(start.replies):
            raise InputError(f"`{key}` is {part!r}, but {START} has no such reply")
    for number, check in enumerate(text.check, 1):
        if check.script and not (folder / check.script).exists():
            raise InputError(
                f"`check[{number}].script` is {check.script!r}, but there is no such file"
            )


def _read(pack: Path, file: str) -> tuple[dict[str, Any], str]:
    path = pack / file
    if not path.is_file():
        raise InputError("there is no such file")
    if not path.resolve().is_relative_to(pack.resolve()):
        raise InputError("a link leads outside the pack's folder; put the file itself here")
    text = read_file(path, limits.FILE_BYTES)
    return parse_toml(text), text


def _validated(model: type[T], data: dict[str, Any], text: str) -> T:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InputError(explain_keys(error, model, text)) from error
