import subprocess
import sys

import pytest

from playground.engine import messages

DRAFT = {"question": "Q?", "replies": ["Final Answer: 1"]}


def test_an_unknown_kind_asks_for_a_reload(ask):
    assert ask("gone") == {"error": "There is no message called “gone”. Reload the page."}


@pytest.mark.parametrize(
    ("details", "named"),
    [
        ({"suffix": "txt"}, "draft"),
        ({"draft": "text", "suffix": "txt"}, "draft"),
        ({"draft": DRAFT, "suffix": "exe"}, "suffix"),
        ({"draft": DRAFT, "suffix": "txt", "colour": 1}, "colour"),
    ],
)
def test_a_missing_wrong_or_extra_key_is_named(ask, details, named):
    assert ask("export", **details)["error"].startswith(f"`{named}`: ")


def test_every_kind_has_a_handler_that_refuses_a_stray_key(ask):
    for kind in messages.HANDLERS:
        assert ask(kind, stray=1)["error"].startswith("`"), kind


def test_a_bug_is_logged_and_its_details_stay_off_the_page(ask, monkeypatch, caplog):
    monkeypatch.setattr("playground.engine.saving.to_fragment", lambda _: {}["private"])
    error = "The playground failed here (KeyError). That is our bug."
    assert ask("share", draft=DRAFT) == {"error": error}
    assert "KeyError: 'private'" in caplog.text


def test_no_handler_imports_streamlit():
    program = (
        "import sys\n"
        "from playground.engine import messages\n"
        "for kind in messages.HANDLERS: messages._handler(kind)\n"
        "assert 'streamlit' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
