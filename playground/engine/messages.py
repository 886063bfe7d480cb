"""Each kind of message, and the function that answers it.

A handler's signature is its message's type: it takes the visitor, then the message's other keys,
which pydantic checks. It returns a TypedDict, or None for an empty answer. A message says all
that its answer needs, so a restarted server or another replica can answer it just as well.
"""

import json
import logging
import pkgutil
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from pydantic import ValidationError, validate_call

from playground.engine.host import UploadNeeded, Visitor
from react_core.errors import InputError

# By name, so that a page's code is loaded only when somebody opens that page.
HANDLERS = {
    "setup": "engine.page_setup:setup",
    "sandbox-status": "engine.page_setup:sandbox_status",
    "run": "engine.running:run",
    "example": "engine.opening:example",
    "link": "engine.opening:link",
    "log-kinds": "engine.opening:log_kinds",
    "upload": "engine.opening:upload",
    "open": "engine.opening:open_file",
    "log-rows": "engine.opening:log_rows",
    "log-run": "engine.opening:log_run",
    "log-export": "engine.opening:log_export",
    "drill": "engine.opening:uploaded_drill",
    "served-drill": "engine.opening:served_drill",
    "breakages": "engine.editing:break_menu",
    "convert": "engine.editing:convert_script",
    "try": "engine.editing:try_tool",
    "save": "engine.saving:save",
    "export": "engine.saving:export_run",
    "share": "engine.saving:share",
    "live-start": "engine.live:start",
    "live-poll": "engine.live:poll",
    "live-stop": "engine.live:stop",
    "course-setup": "teaching.lessons.page:setup",
    "course": "teaching.lessons.page:run",
    "compare-setup": "engine.compare:setup",
    "compare": "engine.compare:compare",
    "preset-faults": "engine.presets:faults",
    "preset-script": "engine.presets:script",
    "prompt-setup": "teaching.prompts.builder:setup",
    "prompt": "teaching.prompts.builder:write_and_check",
    "grader-setup": "teaching.grading.grader:setup",
    "grade": "teaching.grading.grader:grade_solution",
    "room": "engine.page_setup:addresses",
    "board-check-in": "teaching.board:check_in",
    "board-send-run": "teaching.board:send_run",
    "board-lessons": "teaching.board:predictions",
    "board": "teaching.board:board",
    "board-invite": "teaching.board:invite",
    "board-new-class": "teaching.board:new_class",
    "board-run": "teaching.board:sent_run",
    "board-csv": "teaching.board:progress",
}


def respond(message: Mapping[str, Any], visitor: Visitor) -> dict[str, Any]:
    """Never raises: whatever goes wrong is the answer's `error`."""
    details = dict(message)
    kind = str(details.pop("kind", ""))
    if kind not in HANDLERS:
        return {"error": f"There is no message called “{kind[:40]}”. Reload the page."}
    try:
        return _handler(kind)(visitor, **details) or {}
    except UploadNeeded:
        return {"needsUpload": True}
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
def _handler(kind: str) -> Callable[..., dict[str, Any] | None]:
    checked = validate_call(config={"arbitrary_types_allowed": True})
    return checked(pkgutil.resolve_name(f"playground.{HANDLERS[kind]}"))  # type: ignore[no-any-return]
