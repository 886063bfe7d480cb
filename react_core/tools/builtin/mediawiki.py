"""Fetch an article through MediaWiki's Action API: https://www.mediawiki.org/wiki/API:Query."""

import json
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from threading import Lock
from time import monotonic
from typing import Any
from urllib.parse import urlsplit

from react_core.errors import InputError
from react_core.limits import cut
from react_core.tools.cache import Cache

RESPONSE_BYTES = 2_000_000
_AT_ONCE = 3
_SIMILAR_TITLES = 5
_PAUSE_SECONDS = 5
_LATER = "Try again in a moment."
_WIKIMEDIA = re.compile(
    r"(?:^|\.)(?:wik(?:ipedia|imedia|tionary|ibooks|inews|iquote|isource|iversity|ivoyage|idata)"
    r"|mediawiki)\.org\.?$"
)
# What Wikimedia allows one client in a minute.
_ANONYMOUS_REQUESTS, _IDENTIFIED_REQUESTS = 10, 200
_GIVE_CONTACT = (
    f"Set WIKIPEDIA_CONTACT to your email address: Wikimedia then allows {_IDENTIFIED_REQUESTS} "
    f"requests a minute, and not {_ANONYMOUS_REQUESTS}."
)
# A formula comes as its symbols, each on an indented line, and then once more as TeX.
_FORMULA = re.compile(
    r"\n  \n(?: {4}(?!\{\\\w+style).*\n)*+"
    r" {4}\{\\[a-z]+style(?P<tex>(?:.*\n){0,20}?.*)\}\n  \n?"
)
_CHECK_ADDRESS = "Check that --wikipedia-url is the address of a wiki's api.php."


@dataclass(frozen=True, slots=True)
class Article:
    """`text` is empty if no article has the title, or if it only lists other articles."""

    title: str
    text: str
    # None if the wiki would not search.
    similar: tuple[str, ...] | None = ()


class WikiError(Exception):
    def __init__(self, kind: str, message: str, advice: str = _LATER) -> None:
        super().__init__(message)
        self.kind, self.advice = kind, advice


class MediaWiki:
    """Safe to share between threads. A room that asks for one title fetches it once."""

    def __init__(self, api_url: str, contact: str, seconds: float) -> None:
        if not _is_web_address(api_url):
            raise InputError(f"{api_url!r} is not an http or https address of a wiki's api.php")
        if not (contact.isascii() and contact.isprintable()):
            raise InputError(f"the contact {contact!r} must be one line of ASCII")
        self._api_url, self._contact, self._seconds = api_url, contact, seconds
        self._articles: Cache[Article] = Cache(32 * 2**20, _size)
        self._pending: dict[str, Future[Article]] = {}
        self._lock = Lock()
        # A socket's time-out bounds each wait, but only a thread can bound their sum.
        self._threads = ThreadPoolExecutor(_AT_ONCE)
        self._paused_until = 0.0
        is_wikimedia = _WIKIMEDIA.search(urlsplit(api_url).hostname or "")
        allowed = _IDENTIFIED_REQUESTS if contact else _ANONYMOUS_REQUESTS
        # When the latest requests were sent, by all visitors together.
        self._sent: deque[float] | None = deque(maxlen=allowed) if is_wikimedia else None
        self.advice_on_rate = _GIVE_CONTACT if is_wikimedia and not contact else ""

    def article(self, title: str, allow: Callable[[], bool]) -> Article:
        """Raises WikiError. `allow` is asked only if a request would be sent."""
        with self._lock:
            if known := self._articles.get(title.encode()):
                return known
            if (pending := self._pending.get(title)) is None:
                self._respect_pause()
                if not allow():
                    why = "this search was not sent: requests are being held back"
                    raise WikiError("NotSent", why)
                pending = self._threads.submit(self._keep, title, monotonic() + self._seconds)
                self._pending[title] = pending
        try:
            return pending.result(self._seconds)
        except TimeoutError:
            raise self._too_slow() from None

    def _keep(self, title: str, wanted_until: float) -> Article:
        try:
            if monotonic() > wanted_until:
                raise self._too_slow()
            if (article := self._fetch(title)).similar is not None:
                self._articles.put(title.encode(), article)
            return article
        finally:
            with self._lock:
                del self._pending[title]

    def _fetch(self, title: str) -> Article:
        article = _read_page(title, self._request(_page_parameters(title)))
        if article.text:
            return article
        # Asked for apart, because a wiki can refuse searches while it still serves pages.
        try:
            hits = _read_hits(self._request(_search_parameters(title)))
        except WikiError:
            return Article(article.title, "", None)
        similar = tuple(hit for hit in hits if hit != article.title)
        return Article(article.title, "", similar[:_SIMILAR_TITLES])

    def _request(self, parameters: dict[str, str]) -> bytes:
        # Imported here because it is slow to load, and most runs never search.
        import httpx

        about = f"teaching tool; {self._contact}" if self._contact else "teaching tool"
        user_agent = (
            f"react-playground/{version('react-playground')} ({about}) "
            f"python-httpx/{httpx.__version__}"
        )
        query = {"action": "query", "format": "json", "formatversion": "2", **parameters}
        deadline = monotonic() + self._seconds
        self._respect_pause()
        self._respect_rate()
        try:
            with httpx.stream(
                "GET",
                httpx.URL(self._api_url).copy_merge_params(query),
                headers={"User-Agent": user_agent, "Accept-Encoding": "gzip"},
                timeout=self._seconds,
            ) as response:
                self._check_status(response)
                body = b""
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > RESPONSE_BYTES:
                        limit = f"the limit of {RESPONSE_BYTES / 1e6:g} MB"
                        raise WikiError("TooLarge", f"the page is over {limit}", "Try another.")
                    if monotonic() > deadline:
                        raise self._too_slow()
                return body
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            if monotonic() >= deadline:
                raise self._too_slow() from error
            advice = "Check this machine's network, and --wikipedia-url if it was given."
            raise WikiError(type(error).__name__, "could not reach Wikipedia", advice) from error

    def _check_status(self, response: Any) -> None:
        status = response.status_code
        if status == 200:
            return
        message = f"Wikipedia answered with HTTP {status}"
        if response.has_redirect_location:
            # Whoever started the program allowed one address, so no other is contacted.
            moved = cut(response.headers["Location"].partition("?")[0], 200)
            raise WikiError("HTTPError", f"{message}, a move to {moved}", _CHECK_ADDRESS)
        if status in (429, 503):
            asked = response.headers.get("Retry-After", "")
            pause = int(asked) if re.fullmatch("[0-9]{1,5}", asked) else _PAUSE_SECONDS
            self._paused_until = monotonic() + pause
            raise WikiError(
                "HTTPError", f"{message}: wait {pause} s", self.advice_on_rate or _LATER
            )
        if status == 404:
            raise WikiError("HTTPError", message, _CHECK_ADDRESS)
        raise WikiError("HTTPError", message)

    def _respect_pause(self) -> None:
        if monotonic() < self._paused_until:
            raise WikiError("NotSent", "this search was not sent: Wikipedia asked for a pause")

    def _respect_rate(self) -> None:
        if (sent := self._sent) is None:
            return
        with self._lock:
            if len(sent) == sent.maxlen and monotonic() < sent[0] + 60:
                why = f"this search was not sent: Wikimedia allows {len(sent)} requests a minute"
                raise WikiError("NotSent", why, self.advice_on_rate or _LATER)
            sent.append(monotonic())

    def _too_slow(self) -> WikiError:
        return WikiError("TimeoutError", f"Wikipedia did not answer within {self._seconds:g} s")


def _size(article: Article) -> int:
    return sum(map(sys.getsizeof, (article.title, article.text, *(article.similar or ()))))


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _page_parameters(title: str) -> dict[str, str]:
    return {
        # A | would separate two titles, unless the value starts with this other separator.
        "titles": f"\x1f{title}" if "|" in title else title,
        "redirects": "1",
        "prop": "extracts|pageprops",
        "explaintext": "1",
        "exsectionformat": "wiki",
        "ppprop": "disambiguation",
    }


def _search_parameters(title: str) -> dict[str, str]:
    most = str(_SIMILAR_TITLES + 1)
    return {"list": "search", "srsearch": title, "srwhat": "text", "srlimit": most, "srprop": ""}


def _read_page(title: str, body: bytes) -> Article:
    with _query_in(body) as query:
        # A title on another wiki, such as fr:Paris, has no entry in `pages`.
        page = query.get("pages", [{"missing": True}])[0]
        found = str(page.get("title", title))
        absent = any(page.get(flag) for flag in ("missing", "invalid", "special"))
        if absent or "disambiguation" in page.get("pageprops", {}):
            return Article(found, "")
        if "extract" not in page:
            advice = "Use a wiki that has the TextExtracts extension."
            raise WikiError("APIError", "the wiki does not offer its pages as plain text", advice)
        return Article(found, _FORMULA.sub(_on_one_line, page["extract"]).strip())


def _on_one_line(formula: re.Match[str]) -> str:
    return " ".join(formula["tex"].split())


def _read_hits(body: bytes) -> list[str]:
    with _query_in(body) as query:
        return [str(hit["title"]) for hit in query.get("search", [])]


@contextmanager
def _query_in(body: bytes) -> Iterator[Any]:
    try:
        answer = json.loads(body)
        # The API reports its own errors with HTTP 200.
        if error := answer.get("error"):
            refusal = cut(f"{error['code']}: {error.get('info', '')}", 300)
            raise WikiError("APIError", f"Wikipedia refused the request ({refusal})")
        yield answer["query"]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise WikiError("APIError", "the answer was not MediaWiki's", _CHECK_ADDRESS) from error
