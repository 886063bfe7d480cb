"""What a page asks for once: the opening scenario, the menus, and what the host allows."""

import hashlib
import inspect
import re
from functools import cache
from typing import TypedDict

from playground.engine import bundled
from playground.engine.host import Visitor
from playground.engine.rules import Form, rules_form
from playground.engine.running import Draft
from react_core import loop
from react_core.formats import NAMES, get_strict
from react_core.scenario.save import data_to_toml
from react_core.scenario.schema import VERSION

_BLANK_TOOL = '''def shout(text):
    """Takes some text and returns it in capitals."""
    return text.upper()
'''
_SIGNPOST = re.compile(r"\s*# ([A-Z][a-z ]+):")


class OpeningScenario(TypedDict):
    draft: Draft
    # The name under which the browser keeps its edits, and its name as an example, if it is one.
    key: str
    example: str | None


class LoopCode(TypedDict):
    source: str
    lines: dict[str, int]


class Setup(TypedDict):
    opening: OpeningScenario
    blank: Draft
    # The group, name and title of each.
    examples: list[tuple[str, str, str]]
    rules: Form
    chatFormats: list[str]
    loop: LoopCode
    # What the host has and allows.
    drill: bool
    trusted: bool
    compiling: bool
    room: bool
    board: dict[str, bool] | None
    shareUrl: str | None
    hostModel: str | None
    ownModel: bool


def setup(visitor: Visitor) -> Setup:
    host = visitor.host
    return {
        "opening": _opening(visitor),
        "drill": host.drill is not None,
        "blank": {"version": VERSION, "question": "", "replies": [""], "tools": _BLANK_TOOL},
        "examples": [
            *(("On this site", name, own.title) for name, own in host.own_examples.items()),
            *((e.group, name, e.scenario.title) for name, e in bundled.examples().items()),
        ],
        "rules": rules_form(),
        "chatFormats": [name for name in NAMES if get_strict(name).chat],
        "loop": loop_code(),
        "trusted": host.trusted,
        "compiling": host.compiling(),
        "room": bool(host.room),
        "board": {"inSession": host.classroom.in_session} if host.classroom else None,
        "shareUrl": host.share_url,
        "hostModel": host.model.model if host.model else None,
        "ownModel": visitor.local,
    }


def sandbox_status(visitor: Visitor) -> dict[str, bool]:
    return {"compiling": visitor.host.compiling()}


def _opening(visitor: Visitor) -> OpeningScenario:
    scenario, key = visitor.host.opening or bundled.opening(), "playground"
    if visitor.host.opening:
        # Edits to one file must not hide another file, or a newer version of the same one.
        key = f"file-{hashlib.sha256(data_to_toml(scenario.identity()).encode()).hexdigest()[:16]}"
    names = (name for name, example in bundled.examples().items() if example.scenario == scenario)
    return {"key": key, "draft": scenario.as_data(), "example": next(names, None)}


@cache
def loop_code() -> LoopCode:
    """A comment such as `# Unknown tool: …` names the line after it `unknown-tool`."""
    source = inspect.getsource(loop)
    lines = {
        match[1].lower().replace(" ", "-"): number + 1
        for number, line in enumerate(source.split("\n"), 1)
        if (match := _SIGNPOST.match(line))
    }
    return {"source": source.rstrip("\n"), "lines": lines}


def addresses(visitor: Visitor) -> dict[str, list[list[str]]]:
    """Each address of the room, with its QR code."""
    import segno  # the static site has no room, and does not download this

    return {
        "addresses": [
            [url, segno.make_qr(url).svg_data_uri(light="white", omitsize=True)]
            for url in visitor.host.room
        ]
    }
