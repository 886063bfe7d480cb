"""One call of a live model, without the network: the body to send, and what its response means."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from react_core import limits
from react_core.agent import Ended, Request
from react_core.json_text import dump, valid_unicode
from react_core.models.chat import ServerError, StreamedReply, request_body
from react_core.run import Reply
from react_core.trace import CHARACTERS_PER_TOKEN

_TOO_LONG = f"The reply was cut off at the limit of {limits.TEXT_CHARACTERS:,} characters."
_CUT_OFF_BY = {
    None: "the connection closed before its end",
    "length": "the model reached the server's limit on tokens",
    "model_length": "the model's context is full",
    "content_filter": "the server's content filter stopped it",
    "abort": "the server gave up the request",
    "error": "the server had an error",
    "insufficient_system_resource": "the server was overloaded",
}
_MOST_UNREAD = limits.FILE_BYTES
_OLLAMA_CHARACTERS = 4_096 * CHARACTERS_PER_TOKEN
_OLLAMA_WARNING = (
    "Ollama may have dropped the start of this prompt, which looks longer than 4,096 tokens. "
    "Start it with a larger OLLAMA_CONTEXT_LENGTH."
)
_STOP = re.compile(r"\bstop(?:_?sequences?)?\b", re.IGNORECASE)
# To its end, or as far as it has come.
_THINKING = re.compile(r"\s*<think>.*?(?:</think>\s*|\Z)", re.DOTALL)

_LONGEST_QUOTE = 300
_HIDDEN = "[key]"
# Local servers take any word as a key, and a word such as "ollama" may rightly be in a reply.
_SHORTEST_SECRET = 8


@dataclass(frozen=True, slots=True)
class AskWithoutStop:
    """The call has to be made again, with `send_stop=False`. The loop cuts the reply anyway."""

    why: str


class Exchange:
    """Send `body` to /chat/completions, then `begin`, `feed` until `done`, and `finish`."""

    def __init__(
        self, request: Request, address: str, model: str, key: str = "", send_stop: bool = True
    ) -> None:
        self.body: dict[str, Any] = {"model": model, "stream": True, **request_body(request)}
        if not send_stop:
            self.body.pop("stop", None)
        self._request, self._address, self._model, self._key = request, address, model, key
        self._so_far, self._censor = StreamedReply(), Censor(key)
        self._status, self._retry_after, self._streamed = 0, "", False
        self._unread = self._failure = ""
        self._is_ollama = ":11434" in address

    @property
    def done(self) -> bool:
        return bool(self._failure or self._so_far.finish_reason)

    @property
    def heard(self) -> int:
        """Grows while the model writes, and not with a server's keep-alive comments."""
        return self._so_far.size + self._so_far.reasoning_size

    def begin(self, status: int, content_type: str, retry_after: str = "") -> None:
        self._status, self._retry_after = status, retry_after
        self._streamed = status < 300 and "json" not in content_type

    def feed(self, text: str) -> str:
        """Take more of the response's body, cut anywhere. Returns the new text to show."""
        self._unread += text
        shown = ""
        if self._streamed:
            *lines, self._unread = self._unread.split("\n")
            shown = "".join(map(self._read_line, lines))
        if len(self._unread) > _MOST_UNREAD:
            self._failure = _TOO_LONG
        return valid_unicode(self._censor.fragment(shown))

    def finish(self, seconds: float = 0.0, lost: str = "") -> Reply | Ended | AskWithoutStop:
        """`lost` is the cause, if the connection failed."""
        if self._status >= 300:
            if "stop" in self.body and self._status in (400, 422) and _STOP.search(self._unread):
                return AskWithoutStop("")
            said = self._status, self._unread, self._retry_after
            return self._ended(_refused(*said, self._address, self._model, self._key))
        if not self._status:
            return self._ended(
                f"Could not connect to {self._address}: the connection was refused or failed. "
                f"Is the server running there?{_quoted(lost, self._key, 'Cause')}"
            )
        if not lost:
            self._read_the_rest()
        if self._stopped_while_reasoning():
            return AskWithoutStop("The server had applied the stop sequence inside the reasoning.")
        text = valid_unicode(self._censor.reply(self._text()))
        if fault := self._failure or self._fault_in(text, bool(lost)):
            return self._ended(fault)
        return Reply(text, seconds, self._warning())

    def held_back(self) -> str:
        """The end of the reply, if `feed` kept it because it began like the key."""
        return self._censor.rest()

    def _read_line(self, line: str) -> str:
        name, _, data = line.partition(":")
        if self.done or name != "data" or not data.strip():
            return ""
        if data.strip() == "[DONE]":
            self._so_far.finish_reason = "stop"
            return ""
        return self._read_chunk(data)

    def _read_chunk(self, data: str) -> str:
        so_far, stop = self._so_far, self._request.stop_sequence
        try:
            chunk = json.loads(data)
            text = so_far.add(chunk)
        except ServerError as error:
            said = _said(error.args[0], self._key)
            self._failure = f"The server failed part-way through the reply.{said}"
            return ""
        except (ValueError, AttributeError, LookupError, TypeError, RecursionError):
            self._failure = (
                f"The server at {self._address} did not answer as an OpenAI-compatible server does."
            )
            return ""
        self._is_ollama |= chunk.get("system_fingerprint") == "fp_ollama"
        if so_far.size > limits.TEXT_CHARACTERS:
            self._failure = _TOO_LONG
        is_new = stop and stop in so_far.content[-len(text) - len(stop) :]
        if stop and is_new and stop in _split_thinking(so_far.content)[1]:
            # The server has let the model go on, but the loop will read no further.
            so_far.finish_reason = "stop"
        return text

    def _read_the_rest(self) -> None:
        if self._streamed:
            if self._unread.rstrip().endswith(("}", "]")):
                self._read_line(self._unread)
        elif not self.done:
            self._read_chunk(self._unread)
            if self.heard and not self.done:
                self._so_far.finish_reason = "stop"

    def _stopped_while_reasoning(self) -> bool:
        thinking, rest = _split_thinking(self._so_far.content)
        reasoned = thinking or self._so_far.reasoning_size
        stopped = "stop" in self.body and self._so_far.finish_reason == "stop"
        return bool(stopped and reasoned and not rest.strip())

    def _text(self) -> str:
        text = self._so_far.reply(self._request.agent.format.chat)
        stop = self._request.stop_sequence
        thinking, rest = _split_thinking(text)
        # The loop would cut the reply inside its reasoning, so that is left out.
        return rest if stop and stop in thinking else text

    def _fault_in(self, text: str, lost: bool) -> str:
        so_far = self._so_far
        if not (self.heard or so_far.finish_reason or lost):
            return f"The reply was empty. Is {self._address} an OpenAI-compatible server's address?"
        # A native reply records that it was cut off, and the policy's `on_cut_off` decides.
        recorded = so_far.finish_reason == "length" and self._request.agent.format.chat
        if not recorded and (cause := _CUT_OFF_BY.get(so_far.finish_reason)):
            return f"The reply was cut off after {so_far.size:,} characters: {cause}."
        if not text.strip():
            reasoned = so_far.reasoning_size or so_far.content.strip()
            return "The reply was empty." + " The model sent only its reasoning." * bool(reasoned)
        return _TOO_LONG if len(text) > limits.TEXT_CHARACTERS else ""

    def _warning(self) -> str:
        too_long = self._is_ollama and len(dump(self.body)) > _OLLAMA_CHARACTERS
        return _OLLAMA_WARNING if too_long else ""

    def _ended(self, reason: str) -> Ended:
        reason = f"{reason} {self._warning()}".strip()
        return Ended("aborted", valid_unicode(self._censor.reply(reason)))


def _split_thinking(content: str) -> tuple[str, str]:
    """A <think> block that opens the reply, and what follows it."""
    block = _THINKING.match(content)
    return (block[0], content[block.end() :]) if block else ("", content)


def _refused(status: int, body: str, retry_after: str, address: str, model: str, key: str) -> str:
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
