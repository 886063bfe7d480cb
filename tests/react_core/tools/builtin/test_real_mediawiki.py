"""Against MediaWiki itself, installed in a temporary folder and served on loopback.

Opt in with MEDIAWIKI_DIR: see docs/worlds.md.
"""

import os
import re
import secrets
import subprocess
import time
from pathlib import Path

import pytest

from react_core.messages import Call
from react_core.tools.builtin.wikipedia import Wikipedia

MEDIAWIKI = os.environ.get("MEDIAWIKI_DIR", "")
pytestmark = pytest.mark.skipif(not MEDIAWIKI, reason="set MEDIAWIKI_DIR to try a real MediaWiki")

OPENING = "Orvel is an island. It is 3.5 km long. Its port is Sarn & Co. town. Two. Three."
PAGES = {
    "Orvel": "'''Orvel''' is an [[island]]. It is 3.5 km long. Its port is Sarn & Co. town. "
    "Two. Three. Four.\n== Light ==\nThe light was lit in 1871.\n\nThe light is red.",
    "The Rock": "#REDIRECT [[Orvel]]",
    "Broken": "#REDIRECT [[Nowhere]]",
    "Circle": "#REDIRECT [[Circle]]",
    "Émeraude & Co": "Émeraude is a boat.",
}


@pytest.fixture(scope="module")
def api_url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wiki")
    settings = folder / "LocalSettings.php"
    environment = {**os.environ, "MW_CONFIG_FILE": str(settings)}

    def maintain(script, *arguments, text=""):
        command = ["php", Path(MEDIAWIKI, "maintenance", script), *arguments]
        subprocess.run(command, input=text.encode(), env=environment, check=True)

    maintain(
        "install.php",
        *("--dbtype=sqlite", f"--dbpath={folder}", f"--confpath={folder}"),
        *("--server=http://127.0.0.1", "--scriptpath=", "--extensions=TextExtracts"),
        *(f"--pass={secrets.token_hex()}", "Test", "Admin"),
    )
    with settings.open("a", encoding="utf-8") as file:
        file.write(f"\n$wgPingback = false;\n$wgCacheDirectory = '{folder}';\n")
    for title, text in PAGES.items():
        maintain("edit.php", title, text=text)

    log = folder / "server.log"
    command = ["php", "-S", "127.0.0.1:0", "-t", MEDIAWIKI]
    with (
        log.open("wb") as output,
        subprocess.Popen(command, env=environment, stderr=output) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("no_proxy", "127.0.0.1")
        try:
            deadline = time.monotonic() + 30
            while not (address := re.search(r"http://127\.0\.0\.1:\d+", log.read_text("utf-8"))):
                assert time.monotonic() < deadline, "PHP's server did not start"
                time.sleep(0.05)
            yield f"{address[0]}/api.php"
        finally:
            server.terminate()


@pytest.fixture
def wiki(api_url):
    return Wikipedia(api_url, seconds=30)


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Orvel", OPENING),
        ("orvel", OPENING),
        ("Orvel#Light", OPENING),
        ("The_Rock", OPENING),
        ("Émeraude & Co", "Émeraude is a boat."),
        ("island", "Could not find island. Similar titles: Orvel."),
        ("Zzzz", "Could not find Zzzz. No title is similar."),
    ],
)
def test_search(wiki, title, text):
    result, _ = wiki.call(None, Call("search", title))
    assert (result.text, result.failure) == (text, None)


@pytest.mark.parametrize(
    "title", ["Broken", "Circle", "Orvel|Orvel", "a[b]", "#", "Special:Version", "wikipedia:X", '"']
)
def test_a_title_that_is_no_article_is_not_found(wiki, title):
    result, state = wiki.call(None, Call("search", title))
    assert result.text.startswith(f"Could not find {title}. ")
    assert (result.failure, state) == (None, None)


def test_lookup_reads_past_the_opening_and_skips_headings(wiki):
    _, state = wiki.call(None, Call("search", "Orvel"))
    result, _ = wiki.call(state, Call("lookup", "light"))
    assert result.text == "(Result 1 of 2) The light was lit in 1871."


def test_a_page_that_is_not_the_api_is_explained(api_url):
    wiki = Wikipedia(api_url.replace("api.php", "load.php"), seconds=30)
    result, _ = wiki.call(None, Call("search", "Orvel"))
    assert "--wikipedia-url" in result.failure.advice
