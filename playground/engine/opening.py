"""Open: an example, a share link, a scenario file, or the log of a real run."""

from __future__ import annotations

import re
from contextlib import suppress

from pydantic import Base64Bytes

from playground.engine import bundled, run_list
from playground.engine.drafts import DRAFT_MARK, load_draft
from playground.engine.running import Answer
from playground.engine.visitor import Visitor
from react_core import limits
from react_core.errors import InputError
from react_core.scenario.export import as_chat_line
from react_core.scenario.importing import KINDS, Imported, import_bytes
from react_core.scenario.link import PREFIX, load_link
from react_core.scenario.text import decode

_SCENARIO_KEY = re.compile(r"^[ \t]*(?:question|replies)[ \t]*=", re.MULTILINE)
_LINK = re.compile(rf"(?:{PREFIX}|%23s(?:=|%3D))")
# The page answers this by sending the file, in parts, and asking again.
_SEND_IT = {"needsUpload": True}


def example(visitor: Visitor, name: str) -> Answer:
    if name not in bundled.examples():
        raise InputError(f"there is no example called {name}")
    return {"draft": bundled.examples()[name].scenario.as_data()}


def link(visitor: Visitor, text: str) -> Answer:
    return {"draft": load_link(text).as_data()}


def log_kinds(visitor: Visitor) -> Answer:
    return {"kinds": list(KINDS.items()), "mostBytes": limits.IMPORT_BYTES}


def upload(visitor: Visitor, file: str, size: int, offset: int, data: Base64Bytes) -> Answer:
    """One part of a file. It is kept under its name once it is whole."""
    if max(size, offset + len(data)) > limits.IMPORT_BYTES:
        raise InputError(f"the file is larger than the limit of {limits.IMPORT_BYTES / 1e6:g} MB")
    received = visitor.uploads.get(f"part of {file}", bytearray()) if offset else bytearray()
    if len(received) != offset:
        return _SEND_IT
    received += data
    visitor.uploads = {file if len(received) >= size else f"part of {file}": received}
    return {}


def open_file(visitor: Visitor, file: str, name: str = "", read_as: str = "auto") -> Answer:
    """The `draft` that a file holds, or the `log` to pick one from."""
    if file not in visitor.uploads:
        return _SEND_IT
    data, start = bytes(visitor.uploads[file]), ""
    with suppress(InputError):  # whatever is wrong, the reader below will say it better
        start = decode(data, limits.IMPORT_BYTES)[:20_000]
    # A scenario's replies look like a transcript, so it must be told apart first.
    if name.lower().endswith(".toml") or (read_as == "auto" and _SCENARIO_KEY.search(start)):
        limit = limits.IMPORT_BYTES if start.startswith(DRAFT_MARK) else limits.FILE_BYTES
        return {"draft": load_draft(decode(data, limit))}
    if _LINK.search("".join(start[:500].split())):
        return link(visitor, decode(data, limits.IMPORT_BYTES))
    log = _log(visitor, file, read_as)
    if len(log.runs) == 1 and not log.set_aside:
        remark = " ".join([f"Imported as: {KINDS[log.kind]}.", *log.notes])
        return {"draft": log.runs[0].scenario.as_data(), "remark": remark}
    return {"log": run_list.listing(log, visitor.host)}


def log_run(visitor: Visitor, file: str, read_as: str, number: int) -> Answer:
    if file not in visitor.uploads:
        return _SEND_IT
    return {"draft": run_list.numbered(_log(visitor, file, read_as), number).as_data()}


def log_export(visitor: Visitor, file: str, read_as: str, numbers: list[int]) -> Answer:
    if file not in visitor.uploads:
        return _SEND_IT
    log, play = _log(visitor, file, read_as), visitor.host.play_isolated
    lines = (as_chat_line(play(run_list.numbered(log, number))) + "\n" for number in numbers)
    return {"name": "runs.jsonl", "text": "".join(lines)}


def _log(visitor: Visitor, file: str, read_as: str) -> Imported:
    if (file, read_as) not in visitor.logs:
        visitor.logs = {(file, read_as): import_bytes(bytes(visitor.uploads[file]), read_as)}
    log: Imported = visitor.logs[file, read_as]
    return log
