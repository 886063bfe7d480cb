"""The ReAct paper's two tools over Wikipedia: `search` opens a page and `lookup` reads on in it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from itertools import islice
from time import perf_counter

from react_core.agent import Parameter, Tool, Tools
from react_core.messages import Call
from react_core.run import Failure, Result
from react_core.tools.builtin import only_argument
from react_core.tools.builtin.mediawiki import Article, MediaWiki, WikiError
from react_core.tools.source import encodable
from react_core.tools.toolbox import observation

ENGLISH_WIKIPEDIA = "https://en.wikipedia.org/w/api.php"

_TITLE_BYTES = 255
_OPENING_SENTENCES = 5
_TOOLS: Tools = {
    "search": Tool(
        "search",
        "Takes the title of a Wikipedia page and returns its first five sentences, "
        "or similar titles if there is no such page.",
        (Parameter("title"),),
    ),
    "lookup": Tool(
        "lookup",
        "Takes a word and returns the next sentence that has it, on the page that search opened.",
        (Parameter("word"),),
    ),
}
_SENTENCE_END = re.compile(r"""[.!?]["”’)]?(?= +["“(]?(\w))|[。！？]""")
_ABBREVIATION = re.compile(r"\b(?:[A-Z]|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|No|Gen|vs|ca?|e\.g|i\.e)\Z")


@dataclass(frozen=True, slots=True)
class _Reading:
    """The open page, the word last looked up, and how many of its sentences have been shown."""

    article: Article
    word: str = ""
    shown: int = 0


class Wikipedia:
    """`allow` is asked before each request that the cache cannot answer.

    Wikimedia allows few requests without a `contact`, an email or web address for the User-Agent.
    Raises InputError for an address or a contact that cannot be used.
    """

    concurrent = False
    tools = _TOOLS

    def __init__(
        self,
        api_url: str = ENGLISH_WIKIPEDIA,
        allow: Callable[[], bool] | None = None,
        *,
        contact: str = "",
        seconds: float = 5.0,
    ) -> None:
        self._wiki = MediaWiki(api_url, contact, seconds)
        self._allow = allow
        self.advice_on_rate = self._wiki.advice_on_rate

    def allowing(self, allow: Callable[[], bool] | None) -> Wikipedia:
        """A copy with another `allow`, which shares this one's cache."""
        other = copy(self)
        other._allow = allow
        return other

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        given = only_argument(_TOOLS[call.tool], call)
        if isinstance(given, Result):
            return given, state
        started, failure = perf_counter(), None
        reading = state if isinstance(state, _Reading) else None
        use = self._search if call.tool == "search" else _lookup
        try:
            text, reading = use(" ".join(encodable(given).split()), reading)
        except WikiError as error:
            text, failure = str(error), Failure("exception", error.kind, advice=error.advice)
        return Result(observation(text), failure, seconds=perf_counter() - started), reading

    def _search(self, title: str, reading: _Reading | None) -> tuple[str, _Reading | None]:
        if not 0 < len(title.encode()) <= _TITLE_BYTES:
            return f"Give search the title of a page, in at most {_TITLE_BYTES} bytes.", reading
        article = self._wiki.article(title, self._allow or (lambda: True))
        if not article.text:
            return f"Could not find {title}. {_offer(article.similar)}", reading
        return " ".join(islice(_sentences(article.text), _OPENING_SENTENCES)), _Reading(article)


class WikipediaOff:
    """The same tools, for a program that was started without access to Wikipedia."""

    concurrent = False
    tools = _TOOLS

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        advice = "Start the program with --wikipedia, or write this tool in the tool code."
        text = "Wikipedia is off: the program was started without --wikipedia"
        return Result(text, Failure("exception", "PermissionError", advice=advice)), state


def _offer(similar: tuple[str, ...] | None) -> str:
    if similar is None:
        return "Wikipedia would not search for similar titles just now."
    return f"Similar titles: {'; '.join(similar)}." if similar else "No title is similar."


def _lookup(word: str, reading: _Reading | None) -> tuple[str, _Reading | None]:
    if reading is None:
        return "No page is open. Use search first.", None
    if not word:
        return "Give lookup a word to look for.", reading
    folded, title = word.casefold(), reading.article.title
    found = [s for s in _sentences(reading.article.text) if folded in s.casefold()]
    shown = reading.shown if folded == reading.word else 0
    reading = replace(reading, word=folded, shown=min(shown + 1, len(found)))
    if shown == len(found):
        return f"No {'more results' if found else 'results'} for {word} in {title}.", reading
    return f"(Result {shown + 1} of {len(found)}) {found[shown]}", reading


def _sentences(text: str) -> Iterator[str]:
    for line in map(str.strip, text.splitlines()):
        if line.startswith("==") and line.endswith("=="):
            continue
        start = 0
        for end in _SENTENCE_END.finditer(line):
            before = line[max(0, end.start() - 5) : end.start()]
            if end[1] is None or not (end[1].islower() or _ABBREVIATION.search(before)):
                yield line[start : end.end()].strip()
                start = end.end()
        if start < len(line):
            yield line[start:].strip()
