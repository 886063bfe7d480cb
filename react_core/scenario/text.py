"""Turn a user's file into text, however their editor saved it."""

import json
import re
from pathlib import Path

from react_core.errors import InputError

_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_UTF8_PAIR = re.compile(rb"[\xc2\xc3][\xa0-\xbf]|\xe2\x80[\x80-\xbf]")


def read_file(path: Path, limit: int) -> str:
    try:
        with path.open("rb") as file:
            return decode(file.read(limit + 1), limit)
    except OSError as error:
        cause = "it is a folder" if path.is_dir() else (error.strerror or str(error)).lower()
        raise InputError(f"the file cannot be read: {cause}") from error


def decode(data: bytes, limit: int) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252, with every kind of line end made a newline."""
    if len(data) > limit:
        raise InputError(f"the file is larger than the limit of {limit / 1e6:g} MB")
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"line {line}: the text is cut off, or mixes encodings; save it again as UTF-8"
        ) from error
    if "\0" in text:
        raise InputError("expected text, but this is a binary file")
    return re.sub(r"\r\r?\n|\r", "\n", text)


def _encoding(data: bytes) -> str:
    # JSON's rule finds a byte order mark, or UTF-16 or UTF-32 without one.
    if (encoding := json.detect_encoding(data)) != "utf-8":
        return encoding
    try:
        data.decode("utf-8")
    except UnicodeDecodeError:
        if _CONTROL.search(data, 0, 4_096):
            raise InputError("expected text, but this is a binary file") from None
        # Damaged UTF-8 would turn to nonsense, silently, if it were read as Windows-1252.
        return "utf-8" if _UTF8_PAIR.search(data) else "cp1252"
    return "utf-8"
