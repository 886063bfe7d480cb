"""Say why a model server gave no reply, and keep the API key out of whatever it sends back."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from urllib.parse import quote

_LONGEST_QUOTE = 300
_HIDDEN = "[key]"
# Local servers take any word as a key, and a word such as "ollama" may rightly be in a reply.
_SHORTEST_SECRET = 8


def refuses_stop(status: int, body: str) -> bool:
    return status in (400, 422) and bool(re.search(r"(?i)\bstop(?:_?sequences?)?\b", body))


def unreachable(address: str, cause: str, key: str) -> str:
    return (
        f"Could not connect to {address}: the connection was refused or failed. "
        f"Is the server running there?{_quoted(cause, key, 'Cause')}"
    )


def incompatible(address: str) -> str:
    return f"The server at {address} did not answer as an OpenAI-compatible server does."


def broke_off(error: object, key: str) -> str:
    return f"The server failed part-way through the reply.{_said(error, key)}"


def refused(status: int, body: str, retry_after: str, address: str, model: str, key: str) -> str:
    said = _said(body, key)
    match status:
        # Not quoted: some servers repeat a part of the key that they refuse.
        case 401 if key:
            return "The server refused the API key (401). Check that the key is for this server."
        case 401:
            return "The server needs an API key (401), and none was given."
        case 404:
            return (
                f'The server has no model "{model}", or nothing at {address} (404). '
                f"The address usually ends in /v1.{said}"
            )
        case 429:
            when = _when(retry_after) or "later"
            return f"The server's rate limit or quota was reached (429). Try again {when}.{said}"
        case _ if 300 <= status < 400:
            return (
                f"The server redirected the request ({status}). Redirects are not followed, "
                "so give the final address."
            )
        case _:
            wait = f" Try again {when}." if (when := _when(retry_after)) else ""
            return f"The server gave an error ({status}).{wait}{said}"


def _when(retry_after: str) -> str:
    """The header holds seconds or a date."""
    if re.fullmatch(r"[0-9.]{1,12}", retry_after):
        return f"in {retry_after} s"
    return f"after {retry_after}" if re.fullmatch(r"[\w ,:]{20,40}", retry_after) else ""


def _said(body: object, key: str) -> str:
    return _quoted(_message_in(body), key, "It said")


def _message_in(body: object, depth: int = 8) -> str:
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    match body if depth else None:
        # OpenRouter's own message only says that the provider failed.
        case {"metadata": {"raw": raw}} if raw:
            return _message_in(raw, depth - 1)
        case [only]:  # as Gemini sends an error
            return _message_in(only, depth - 1)
        case dict(keys) if said := keys.get("message") or keys.get("error") or keys.get("detail"):
            return _message_in(said, depth - 1)
    return body if isinstance(body, str) else json.dumps(body) if body else ""


def _quoted(text: str, key: str, lead: str) -> str:
    # Censored before it is shortened, or half of a key could be left.
    line = " ".join(Censor(key).message(text).split())
    if len(line) > _LONGEST_QUOTE:
        line = f"{line[:_LONGEST_QUOTE]}…"
    return f" {lead}: {line}" if line else ""


class Censor:
    """Replaces the key in text, even when it is escaped or arrives in fragments."""

    def __init__(self, key: str) -> None:
        escaped = json.dumps(key)[1:-1]
        spellings = {key, escaped, json.dumps(escaped)[1:-1], quote(key), quote(key, safe="")}
        self._key = key
        self._spellings = sorted(spellings, key=len) if len(key) >= _SHORTEST_SECRET else []
        self._held = ""

    def reply(self, text: str) -> str:
        for spelling in reversed(self._spellings):
            text = text.replace(spelling, _HIDDEN)
        return text

    def message(self, text: str) -> str:
        if self._key and not self._spellings:
            return re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", _HIDDEN, text)
        return self.reply(text)

    def fragment(self, text: str) -> str:
        """Holds back an ending that could be the start of the key, until more has come."""
        text = self.reply(self._held + text)
        starts = (s[:length] for s in self._spellings for length in range(1, len(s)))
        self._held = max(filter(text.endswith, starts), key=len, default="")
        return text.removesuffix(self._held)

    def rest(self) -> str:
        return self._held
