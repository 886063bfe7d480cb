"""Against a stand-in on loopback. test_real_mediawiki.py has the real software."""

import gzip
import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_core.errors import InputError
from react_core.messages import Call
from react_core.tools.builtin import mediawiki
from react_core.tools.builtin.wikipedia import Wikipedia, _sentences

ISLAND = (
    "Orvel is an island. It is 3.5 km long. St. Anne is its port, e.g. for ferries. "
    'It is called "the Rock." Its light is red. Its tower is white.\n\n\n'
    "== Light ==\nThe LIGHT was lit in 1871."
)


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        self.server.requests.append((query, self.headers))
        with suppress(OSError):
            self.server.respond(self, query)

    def send(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *_):
        pass


def as_a_wiki(handler, query):
    if "srsearch" in query:
        hits = [{"title": "Rock"}, {"title": "Orvel"}] if "Rock" in query["srsearch"] else []
        return handler.send({"query": {"search": hits}})
    title = query["titles"]
    page = {"title": title, **({"extract": ISLAND} if title == "Orvel" else {"missing": True})}
    if title == "Rock":
        page = {"title": title, "extract": "Rock may be:", "pageprops": {"disambiguation": ""}}
    return handler.send({"query": {"pages": [page]}})


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.requests, server.respond, server.done = [], as_a_wiki, Event()
        server.url = f"http://127.0.0.1:{server.server_port}/api.php"
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.done.set()
        server.shutdown()


def search(wiki, title="Orvel"):
    return wiki.call(None, Call("search", title))[0]


def play(wiki, *calls, state=None):
    texts = []
    for call in calls:
        result, state = wiki.call(state, Call(*call))
        texts.append(result.text)
    return texts, state


def test_search_gives_five_sentences(server):
    result = search(Wikipedia(server.url))
    assert (result.text, result.failure) == (ISLAND.partition(" Its tower")[0], None)


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("The Rock", "Could not find The Rock. Similar titles: Rock; Orvel."),
        ("Rock", "Could not find Rock. Similar titles: Orvel."),
        ("Zzz", "Could not find Zzz. No title is similar."),
    ],
)
def test_a_missing_or_ambiguous_title_gets_similar_ones(server, title, text):
    assert search(Wikipedia(server.url), title).text == text


def test_lookup_counts_through_the_open_page(server):
    wiki = Wikipedia(server.url)
    light = ("lookup", "light")
    texts, _ = play(
        wiki, light, ("search", "Orvel"), light, light, light, ("lookup", "moon"), light
    )
    assert texts[:1] + texts[2:] == [
        "No page is open. Use search first.",
        "(Result 1 of 2) Its light is red.",
        "(Result 2 of 2) The LIGHT was lit in 1871.",
        "No more results for light in Orvel.",
        "No results for moon in Orvel.",
        "(Result 1 of 2) Its light is red.",
    ]
    assert len(server.requests) == 1


def test_forks_share_no_position_and_a_failed_search_keeps_the_page(server):
    wiki = Wikipedia(server.url)
    _, fork = play(wiki, ("search", {"title": "Orvel"}), ("lookup", "light"), ("search", "Zzz"))
    for _ in range(2):
        assert play(wiki, ("lookup", "light"), state=fork)[0][0].startswith("(Result 2 of 2)")


def test_the_request_says_who_sent_it_and_keeps_the_title_as_one_value(server):
    search(Wikipedia(server.url, contact="me@example.org"), " a|b&action=edit ")
    query, headers = server.requests[0]
    assert (query["action"], query["titles"]) == ("query", "\x1fa|b&action=edit")
    assert headers["User-Agent"].startswith("react-playground/")
    assert "me@example.org) python-httpx/" in headers["User-Agent"]


@pytest.mark.parametrize("title", ["", "  ", "é" * 128])
def test_what_cannot_be_a_title_is_not_sent(server, title):
    assert "at most 255 bytes" in search(Wikipedia(server.url), title).text
    assert not server.requests


@pytest.mark.parametrize(
    ("body", "status", "headers", "cause"),
    [
        ({"error": {"code": "readapidenied", "info": "Log in."}}, 200, {}, "readapidenied: Log"),
        (b"<html>Sign in to the Wi-Fi</html>", 200, {}, "not MediaWiki's"),
        ([], 200, {}, "not MediaWiki's"),
        ({"query": {"pages": [{"extract": 1}]}}, 200, {}, "not MediaWiki's"),
        ({"query": {"pages": [{"title": "Orvel"}]}}, 200, {}, "plain text"),
        (b"", 403, {}, "HTTP 403"),
        (b"", 500, {}, "HTTP 500"),
        (b"", 301, {"Location": "/w/api.php?x"}, "a move to /w/api.php"),
        (b" " * 2_100_000, 200, {}, "2 MB"),
        (gzip.compress(b" " * 9_000_000), 200, {"Content_Encoding": "gzip"}, "2 MB"),
        (b"{", 200, {"Content_Length": "99"}, "could not reach"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_named_and_not_cached(server, body, status, headers, cause):
    wiki = Wikipedia(server.url)
    server.respond = lambda handler, _: handler.send(body, status, **headers)
    result = search(wiki)
    assert result.failure.advice and cause in result.text
    assert len(server.requests) == 1
    server.respond = as_a_wiki
    assert search(wiki).failure is None


def test_half_a_character_never_reaches_the_transcript(server):
    server.respond = lambda handler, _: handler.send({"query": {"pages": [{"extract": "a\ud800"}]}})
    assert search(Wikipedia(server.url), "b\ud800").text.encode().startswith(b"a")


def test_pages_are_served_while_searches_are_refused(server):
    def no_searches(handler, query):
        if "srsearch" in query:
            return handler.send({"error": {"code": "cirrussearch-too-busy-error"}})
        return as_a_wiki(handler, query)

    wiki, server.respond = Wikipedia(server.url), no_searches
    assert search(wiki).text.startswith("Orvel is")
    assert search(wiki, "The Rock").text.startswith("Could not find The Rock. Wikipedia would not")
    server.respond = as_a_wiki
    assert "Similar titles: Rock" in search(wiki, "The Rock").text


def formula(symbols, tex):
    lines = "".join(f"        {symbol}\n" for symbol in symbols)
    return f"\n  \n    \n      \n{lines}      \n    \n    {tex}\n  \n"


def test_a_formula_is_part_of_its_sentence(server):
    area = formula("A=πr2", r"{\displaystyle A=\pi r^{2}}")
    radius, pair = formula("r", r"{\textstyle r}"), formula("{a}", "{\\displaystyle {a}\n,b}")
    extract = f"Area is {area}, where {radius} is its radius. Take {pair}. Two. Three. Four. N"
    server.respond = lambda handler, _: handler.send({"query": {"pages": [{"extract": extract}]}})
    assert search(Wikipedia(server.url)).text == (
        r"Area is A=\pi r^{2}, where r is its radius. Take {a} ,b. Two. Three. Four."
    )


@pytest.mark.parametrize(("contact", "allowed"), [("", 10), ("me@example.org", 200)])
def test_wikimedias_rate_is_shared_by_all_visitors(server, monkeypatch, contact, allowed):
    monkeypatch.setattr(mediawiki, "_WIKIMEDIA", re.compile("127"))
    server.respond = lambda handler, _: handler.send({"query": {"pages": [{"extract": "Yes."}]}})
    wiki = Wikipedia(server.url, contact=contact, seconds=30)
    *served, refused = [search(wiki.allowing(None), str(n)) for n in range(allowed + 1)]
    assert {result.text for result in served} == {"Yes."} and len(server.requests) == allowed
    assert f"allows {allowed} requests a minute" in refused.text
    assert ("WIKIPEDIA_CONTACT" in refused.failure.advice) == (not contact)
    later = mediawiki.monotonic() + 61
    monkeypatch.setattr(mediawiki, "monotonic", lambda: later)
    assert search(wiki).failure is None


def test_only_wikimedias_wikis_have_its_rate():
    assert Wikipedia().advice_on_rate
    assert Wikipedia("https://de.wiktionary.org/w/api.php").advice_on_rate
    assert not Wikipedia("https://wiki.example.org/api.php").advice_on_rate


def test_retry_after_is_obeyed(server, monkeypatch):
    wiki = Wikipedia(server.url)
    server.respond = lambda handler, _: handler.send(b"", 429, Retry_After="60")
    assert "wait 60 s" in search(wiki).text
    server.respond = as_a_wiki
    assert "asked for a pause" in search(wiki.allowing(None)).text
    assert len(server.requests) == 1
    later = mediawiki.monotonic() + 61
    monkeypatch.setattr(mediawiki, "monotonic", lambda: later)
    assert search(wiki).failure is None


@pytest.mark.parametrize("drips", [False, True])
def test_a_slow_server_times_out(server, drips):
    def stall(handler, _):
        if drips:
            handler.send(b" ")
        while not server.done.wait(0.02):
            handler.wfile.write(b" " * drips)

    server.respond = stall
    result = search(Wikipedia(server.url, seconds=0.2))
    assert result.failure.type == "TimeoutError" and "0.2 s" in result.text


def test_allow_is_asked_only_before_a_real_request(server):
    asked = []
    wiki = Wikipedia(server.url, lambda: asked.append(1) or True)
    refusing = wiki.allowing(lambda: False)
    refused = search(refusing)
    assert refused.failure.type == "NotSent" and not server.requests
    assert search(wiki).text == search(wiki).text == search(refusing).text != refused.text
    assert len(asked) == len(server.requests) == 1


def test_a_room_that_asks_for_one_title_sends_one_request(server):
    def slowly(handler, query):
        server.done.wait(0.2)
        as_a_wiki(handler, query)

    server.respond = slowly
    wiki = Wikipedia(server.url)
    with ThreadPoolExecutor(20) as threads:
        results = list(threads.map(lambda _: search(wiki.allowing(None)), range(20)))
    assert all(result.text.startswith("Orvel is") for result in results)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "address", ["", "api.php", "file:///api.php", "http://", "http://[", "http://a:b"]
)
def test_an_unusable_address_is_refused_at_once(address):
    with pytest.raises(InputError, match="http or https"):
        Wikipedia(address)


def test_a_contact_cannot_add_a_header(server):
    with pytest.raises(InputError, match="one line"):
        Wikipedia(server.url, contact="me\r\nCookie: x")


@given(st.text(alphabet='aA1.!?") \n。'))
def test_splitting_into_sentences_loses_only_spaces(text):
    sentences = list(_sentences(text))
    assert all(sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())
