import json
import tomllib

import pytest

from react_core import import_log
from tests.playground.engine.test_opening import opened

DRAFT = {
    "version": 2,
    "title": "Mine: a/b",
    "question": 'Is "3" \\ ✓?',
    "replies": ["Action: echo['''\"\"\"]\r\n\t", "Final Answer: saved"],
    "tools": "def echo(text):\n    return text\n",
}
MISTAKES = [
    ({"max_steps": 50000}, "`max_steps` is 50000; the limit is 10,000"),
    ({"max_steps": -1}, "`max_steps`"),
    ({"max_steps": 2.5}, "`max_steps`"),
    ({"replies": ["x" * 1_000_001]}, "1,000,000"),
    ({"expect": {"findings": ["no-such"]}}, "no-such"),
]


def test_a_saved_file_and_a_link_each_open_as_the_same_scenario(ask, visiting):
    file = ask("save", draft=DRAFT)
    assert file["name"] == "mine-a-b.toml"
    assert opened(visiting(), file["text"], name=file["name"]) == {"draft": DRAFT}
    assert visiting()("link", text=ask("share", draft=DRAFT)["fragment"]) == {"draft": DRAFT}


@pytest.mark.parametrize(("mistake", "said"), MISTAKES)
def test_a_draft_with_a_mistake_is_saved_and_opens_again_to_be_mended(ask, mistake, said):
    draft = {**DRAFT, **mistake}
    file = ask("save", draft=draft)
    assert said in file["mistake"]
    assert tomllib.loads(file["text"]) == draft
    assert opened(ask, file["text"], name=file["name"])["draft"] == draft
    assert said in ask("share", draft=draft)["error"]
    assert said in ask("export", draft=draft, suffix="txt")["error"]


@pytest.mark.parametrize(
    "unfinished",
    [
        {"question": "", "replies": [""]},
        {"tools": "def echo(:"},
        {"tables": {"tools": "id,name\n1,saw\n"}},
        {"replies": [{"rules": [{"matches": "(", "reply": "a"}], "default": "b"}]},
        {"replies": [{"rules": [{"contains": "", "reply": ""}], "default": ""}]},
    ],
)
def test_half_typed_work_comes_back_from_its_file(ask, unfinished):
    draft = {**DRAFT, **unfinished}
    file = ask("save", draft=draft)
    assert opened(ask, file["text"], name=file["name"])["draft"] == draft


def test_a_mistake_that_the_page_has_no_field_for_is_named_with_its_line(ask):
    text = ask("save", draft={**DRAFT, "max_steps": 5000})["text"]
    error = opened(ask, text.replace("max_steps", "max_step"), name="draft.toml")["error"]
    assert "unknown key `max_step`" in error
    assert error.startswith("line ")


def test_a_handout_does_not_call_a_log_without_calls_a_script(ask):
    script = {"question": "Q?", "replies": ["Final Answer: 1"]}
    chat = [{"role": "user", "content": "Hi?"}, {"role": "assistant", "content": "Hello."}]
    logs = [{**script, "tokens": [[9, 2]]}, import_log(json.dumps(chat))[0]]
    for draft, origin in [(script, "are a script"), *((log, "from a log") for log in logs)]:
        assert origin in ask("export", draft=draft, suffix="html")["text"]
