"""The main page: what it starts with, and the whole run in answer to each edit."""

from __future__ import annotations

import hashlib
from contextlib import suppress

from playground.engine import bundled
from playground.engine.display.loop_code import loop_code
from playground.engine.display.recorded import missing_result
from playground.engine.display.rules import rules_form
from playground.engine.played import Played
from playground.engine.running import Answer, Draft, NotRun, run_draft, view_of
from playground.engine.visitor import Visitor
from react_core.diagnostics.convert import blank_reply
from react_core.fork import written_before
from react_core.formats import NAMES, get_strict
from react_core.scenario.save import to_toml

_BLANK_TOOL = '''def shout(text):
    """Takes some text and returns it in capitals."""
    return text.upper()
'''


def setup(visitor: Visitor) -> Answer:
    """What every page needs, once."""
    host = visitor.host
    return {
        "opening": _opening(visitor),
        "drill": host.drill is not None,
        "blank": {"version": 1, "question": "", "replies": [""], "tools": _BLANK_TOOL},
        "examples": [
            *(["On this site", name, own.title] for name, own in host.own_examples.items()),
            *([e.group, name, e.scenario.title] for name, e in bundled.examples().items()),
        ],
        "rules": rules_form(),
        "chatFormats": [name for name in NAMES if get_strict(name).chat],
        "loop": loop_code(),
        "trusted": host.trusted,
        "room": bool(host.room),
        "board": host.classroom and {"inSession": host.classroom.in_session},
        "shareUrl": host.share_url,
        "hostModel": host.model and host.model.model,
        "ownModel": visitor.local,
    }


def run(
    visitor: Visitor,
    draft: Draft,
    pinned: Draft | None = None,
    wait: bool = False,
    go: bool = False,
) -> Answer:
    try:
        played = run_draft(visitor, "bench", draft, go, wait)
    except NotRun as reason:
        return {"problem": reason.view}
    agent = played.agent
    return {
        "view": view_of(played),
        "tools": [[tool.name, tool.description] for tool in agent.toolbox.tools.values()],
        "starter": blank_reply(agent.format, agent.toolbox.tools, len(played.scenario.replies) + 1),
        "missingResult": missing_result(played.scenario, played.trace),
        "writtenBefore": _written_before(visitor, pinned, played),
    }


def _opening(visitor: Visitor) -> Answer:
    """The scenario to start on, and the name under which the browser keeps its edits."""
    scenario, key = visitor.host.opening or bundled.opening(), "playground"
    if visitor.host.opening:
        # Edits to one file must not hide another file, or a newer version of the same one.
        key = f"file-{hashlib.sha256(to_toml(scenario).encode()).hexdigest()[:16]}"
    names = (name for name, example in bundled.examples().items() if example.scenario == scenario)
    return {"key": key, "draft": scenario.as_data(), "example": next(names, None)}


def _written_before(visitor: Visitor, pinned: Draft | None, played: Played) -> list[int]:
    if pinned:
        # Without consent, since marking replies is no reason to run trusted code.
        with suppress(NotRun):
            return written_before(run_draft(visitor, "pinned", pinned).trace, played.trace)
    return []
