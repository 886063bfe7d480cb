import json
from pathlib import Path
from textwrap import dedent

import pytest
from streamlit.testing.v1 import AppTest

from playground.components import editor, player
from playground.notebook import show
from playground.sources import load_source
from react_core import run_scenario

FILE = next(Path(__file__).parents[2].glob("playground/content/examples/*/*-healthy-run.toml"))
CHAT = [{"role": "user", "content": "Hi?"}, {"role": "assistant", "content": "Hello."}]


def test_a_source_is_a_scenario_or_a_log_in_any_of_their_forms(tmp_path):
    scenario, _ = load_source(FILE)
    for source in (str(FILE), FILE.read_text("utf-8"), scenario.as_data()):
        assert load_source(source) == (scenario, "")
    (log := tmp_path / "log.json").write_text(json.dumps(CHAT))
    for source in (log, str(log), log.read_text(), CHAT):
        assert load_source(source)[0].question == "Hi?"


def test_a_log_of_several_runs_says_which_is_shown():
    later = [{"role": "user", "content": "Bye?"}, {"role": "assistant", "content": "Bye."}]
    shown = show(f"{json.dumps({'messages': CHAT})}\n{json.dumps({'messages': later})}")
    assert "the last of 2 runs" in shown._repr_html_()
    assert "Bye?" in repr(shown)


@pytest.mark.parametrize("function", [player, editor, show])
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("missing.toml", "no such file"),
        ("no\nlog", "found no run"),
        ({"question": "?", "replys": []}, "replys"),
        ({"question": "?", "replies": [], "tools": "def f(:"}, "line 1 of `tools`"),
    ],
)
def test_a_bad_source_names_its_cause(function, source, cause):
    with pytest.raises(ValueError, match=cause):
        function(source)


def test_the_editor_returns_what_run_scenario_does_with_the_scenario():
    app = AppTest.from_string(
        "import streamlit as st\nfrom playground.components import editor\n"
        f"st.session_state['results'] = [editor({str(FILE)!r}) for _ in range(2)]",
        default_timeout=90,
    ).run()
    assert not app.exception
    first, second = app.session_state["results"]
    assert first == second
    assert run_scenario(first.pop("scenario")) == first == run_scenario(FILE)


def test_any_key_is_accepted():
    app = AppTest.from_string(
        "from playground.components import editor, player\n"
        "for key in ['a__b', 'a%5F%5Fb', 'a___', '_', 'é ü', '', 7]:\n"
        f"    editor({str(FILE)!r}, key=key), player({str(FILE)!r}, key=f'player {{key}}')",
        default_timeout=90,
    ).run()
    assert not app.exception


def test_two_editors_that_a_rerun_could_not_tell_apart_need_keys():
    script = f"""
        import streamlit as st
        from playground.components import editor

        @st.fragment
        def part():
            try:
                editor({str(FILE)!r})
            except ValueError as error:
                st.text(error)

        part()
        part()
    """
    app = AppTest.from_string(dedent(script), default_timeout=90).run()
    assert app.text.values == ["part shows two editors of one source, so give each a `key`"]
