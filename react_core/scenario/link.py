"""A share link: the scenario's file, compressed, in the address's #fragment."""

import base64
import re
import zlib
from urllib.parse import unquote

from react_core import limits
from react_core.errors import InputError
from react_core.scenario.load import load_text
from react_core.scenario.save import to_toml
from react_core.scenario.schema import Scenario
from react_core.scenario.text import decode

PREFIX = "#s="
# What mail and chat programs add when they wrap, quote or escape a long link.
_WRAPPING = re.compile(r"[\s>\\\u00ad\u200b\u2060\ufeff]+")
_PAYLOAD = re.compile(r"[A-Za-z0-9_-]*")


def to_fragment(scenario: Scenario) -> str:
    data = to_toml(scenario).encode()
    if len(data) > limits.FILE_BYTES:
        limit = f"{limits.FILE_BYTES / 1e6:g} MB"
        raise InputError(
            f"the scenario is larger than a link's limit of {limit}; save it as a file"
        )
    packed = zlib.compress(data, level=9)
    return PREFIX + base64.urlsafe_b64encode(packed).decode().rstrip("=")


def load_link(link: str) -> Scenario:
    """Open a link that was made on any address."""
    too_large = f"the link holds more than the limit of {limits.FILE_BYTES / 1e6:g} MB"
    if len(link) > 2 * limits.FILE_BYTES:
        raise InputError(too_large)
    _, prefix, rest = _WRAPPING.sub("", unquote(link)).partition(PREFIX)
    if not prefix:
        raise InputError(f"this is not a share link: it has no {PREFIX} in it")
    match = _PAYLOAD.match(rest)
    payload = match[0] if match else ""
    # One character past a group of four is no byte, and base64 would refuse it.
    whole = payload[:-1] if len(payload) % 4 == 1 else payload
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(base64.urlsafe_b64decode(whole + "=="), limits.FILE_BYTES + 1)
    except zlib.error as error:
        raise InputError(
            f"the link is damaged: some of the {len(payload):,} characters after {PREFIX} "
            "were changed; ask for it again, or for the saved file"
        ) from error
    if len(data) > limits.FILE_BYTES:
        raise InputError(too_large)
    if not unpacker.eof:
        raise InputError(
            f"the link is cut off, {len(payload):,} characters after {PREFIX}; "
            "chat programs shorten long links, so copy all of it or ask for the saved file"
        )
    return load_text(decode(data, limits.FILE_BYTES))
