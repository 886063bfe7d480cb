"""Each kind of message, and the function that answers it.

A handler takes the visitor, then the message's other keys as checked arguments. A message says
all that its answer needs, so a restarted server or another replica can answer it just as well.
"""

from __future__ import annotations

import json
import logging
import pkgutil
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from pydantic import ValidationError, validate_call

from playground.engine.visitor import Visitor
from react_core.errors import InputError

# By name, so that a page's code is loaded only when somebody opens that page.
HANDLERS = {
    "setup": "pages.playground:setup",
    "run": "pages.playground:run",
    "example": "opening:example",
    "link": "opening:link",
    "log-kinds": "opening:log_kinds",
    "upload": "opening:upload",
    "open": "opening:open_file",
    "log-rows": "opening:log_rows",
    "log-run": "opening:log_run",
    "log-export": "opening:log_export",
    "drill": "drill_table:uploaded",
    "served-drill": "drill_table:served",
    "breakages": "editing:break_menu",
    "convert": "editing:convert_script",
    "try": "editing:try_tool",
    "save": "saving:save",
    "export": "saving:export_run",
    "share": "saving:share",
    "live-start": "live:start",
    "live-poll": "live:poll",
    "live-stop": "live:stop",
    "course-setup": "pages.course:setup",
    "course": "pages.course:run",
    "compare-setup": "pages.compare:setup",
    "compare": "pages.compare:compare",
    "preset-faults": "pages.presets:faults",
    "preset-script": "pages.presets:script",
    "prompt-setup": "pages.prompt:setup",
    "prompt": "pages.prompt:write_and_check",
    "grader-setup": "pages.write_loop:setup",
    "grade": "pages.write_loop:grade_solution",
    "room": "pages.room:addresses",
    "board-check-in": "board.learner:check_in",
    "board-send-run": "board.learner:send_run",
    "board-lessons": "board.lessons:predictions",
    "board": "board.teacher:board",
    "board-invite": "board.teacher:invite",
    "board-run": "board.teacher:sent_run",
    "board-csv": "board.teacher:progress",
}


def respond(message: Mapping[str, Any], visitor: Visitor) -> dict[str, Any]:
    """Never raises: whatever goes wrong is the answer's `error`."""
    details = dict(message)
    kind = str(details.pop("kind", ""))
    if kind not in HANDLERS:
        return {"error": f"There is no message called “{kind[:40]}”. Reload the page."}
    try:
        return _handler(kind)(visitor, **details)
    except InputError as error:
        return {"error": str(error)}
    except ValidationError as error:
        first = error.errors()[0]
        return {"error": f"`{'.'.join(map(str, first['loc']))}`: {first['msg']}"}
    except Exception as error:
        logging.getLogger(__name__).exception("A %s message could not be answered", kind)
        return {"error": f"The playground failed here ({type(error).__name__}). That is our bug."}


def as_json(data: object) -> str:
    """As a browser can read it. A file may hold a date or an infinity, which go as text."""
    try:
        return json.dumps(data, separators=(",", ":"), allow_nan=False, default=str)
    except ValueError:
        return as_json(json.loads(json.dumps(data, default=str), parse_constant=str))


@cache
def _handler(kind: str) -> Callable[..., dict[str, Any]]:
    checked = validate_call(config={"arbitrary_types_allowed": True})
    return checked(pkgutil.resolve_name(f"{__package__}.{HANDLERS[kind]}"))  # type: ignore[no-any-return]
