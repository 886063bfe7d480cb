"""Read a pack from its folder, or say which file and key are wrong. No code is run here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from playground.teaching.lessons.schema import VERSION, LessonText, Manifest, reply_number
from react_core import limits
from react_core.errors import InputError
from react_core.scenario.load import load_data, parse_toml
from react_core.scenario.mistakes import explain_keys
from react_core.scenario.schema import Scenario
from react_core.scenario.text import read_file

BUNDLED_COURSES = [
    Path(__file__).resolve().parents[2] / "content" / name for name in ("course", "course-today")
]
MANIFEST, LESSON, START, SOLUTION = "course.toml", "lesson.toml", "start.toml", "solution.toml"

_REPEATED = ("check", "question", "blank")

T = TypeVar("T", bound=BaseModel)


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
    with naming(f"{name}/{LESSON}"):
        text = _validated(LessonText, *_read(pack, f"{name}/{LESSON}"))
    start = scenario(START, None)
    with naming(f"{name}/{LESSON}"):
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
        # A line is looked for under the first such [[table]], so for a later one it would mislead.
        places = [detail["loc"][:2] for detail in error.errors()]
        later = any(len(at) == 2 and at[0] in _REPEATED and at[1] != 0 for at in places)
        raise InputError(explain_keys(error, model, "" if later else text)) from error
