"""Whatever is put into Open, and what can be done with it then."""

import base64
import json
import zlib

import pytest

from playground.engine import bundled
from react_core import limits
from react_core.scenario.link import to_fragment
from react_core.scenario.save import to_toml
from tests.react_core.logs import test_frameworks as frameworks
from tests.react_core.logs.replaying import CLASSIC, PAPER
from tests.react_core.logs.test_chats import asks, call, gives
from tests.react_core.logs.test_conversations import LONGER, says, user

PART = 256 * 1024
ROME = call("a", "weather", '{"city": "Rome"}')


def upload(ask, content):
    data = content.encode() if isinstance(content, str) else content
    file = str(zlib.crc32(data))
    for offset in range(0, len(data) or 1, PART):
        part = base64.b64encode(data[offset : offset + PART]).decode()
        assert ask("upload", file=file, size=len(data), offset=offset, data=part) == {}
    return file


def opened(ask, content, **details):
    return ask("open", file=upload(ask, content), **details)


def codes_by_step(view):
    return [[finding["code"] for finding in step.get("findings", [])] for step in view["steps"]]


def test_a_conversation_opens_whole(ask):
    view = ask("run", draft=opened(ask, json.dumps(LONGER))["draft"])["view"]
    assert (len(view["parts"]), view["outcome"]["headline"]) == (3, "Answers “It is 19.” at step 4")
    assert "tool-error" in codes_by_step(view)[2]


def test_each_run_of_a_log_has_its_outcome_verdict_and_findings(ask):
    answer = opened(ask, PAPER)
    right, wrong = answer["log"]["rows"]
    assert (right["verdict"], right["steps"], right["findings"]) == ("right answer", 2, [])
    assert (wrong["verdict"], wrong["outcome"]) == ("wrong answer", "Step limit: no answer")
    assert ("malformed" in wrong["findings"], "draft" in answer) == (True, False)


def test_a_long_logs_rows_come_a_few_at_a_time_and_from_any_server(visiting):
    text = "".join(CLASSIC.replace("France", f"F{n}") for n in range(1, 301))
    log = opened(visiting(), text)["log"]
    rows, restarted = log["rows"], visiting()
    assert len(rows) < log["runs"] == 300
    more = {"file": str(zlib.crc32(text.encode())), "read_as": "auto"}
    assert restarted("log-rows", known=len(rows), **more) == {"needsUpload": True}
    upload(restarted, text)
    while part := restarted("log-rows", known=len(rows), **more)["rows"]:
        rows += part
    assert [row["question"][23:-1] for row in rows] == [f"F{n}" for n in range(1, 301)]
    assert restarted("log-run", number=300, **more)["draft"]["question"] == rows[-1]["question"]
    assert restarted("log-run", number=301, **more) == {"error": "the log has no run 301"}


def test_an_exported_conversation_has_every_turn_once(ask):
    file = upload(ask, f"{json.dumps(LONGER)}\n{json.dumps([user('Hi'), says('Hello')])}")
    (line,) = ask("log-export", file=file, read_as="auto", numbers=[1])["text"].splitlines()
    asked = [
        [m["content"] for m in chat if m["role"] == "user"]
        for chat in (json.loads(line)["messages"], LONGER)
    ]
    assert asked[0] == asked[1]


@pytest.mark.parametrize(
    "before",
    ['question = "Where?"\nagent.invoke({"input": question})\n', "See http://a.test/#s=3\n"],
)
def test_a_log_that_starts_like_a_scenario_or_a_link_is_still_a_log(ask, before):
    answer = opened(ask, before + CLASSIC)
    assert (len(answer["draft"]["replies"]), answer["log"]["runs"]) == (2, 1)


def test_a_scenario_or_a_link_is_never_taken_for_a_log(ask):
    scenario = bundled.opening()
    text, link = to_toml(scenario), f"http://a.test/{to_fragment(scenario)}"
    assert opened(ask, text) == opened(ask, link) == {"draft": scenario.as_data()}
    assert "line" in opened(ask, text.replace("question = ", "question = = "))["error"]
    assert "replys" in opened(ask, text.replace("replies = ", "replys = "))["error"]
    assert "link" in opened(ask, link[:-20])["error"]


def test_text_with_no_run_says_what_was_expected(ask):
    assert "found no run; expected one of these" in opened(ask, "Dear diary")["error"]


def test_a_file_at_the_limit_opens_and_a_larger_one_is_refused_at_its_first_part(ask, monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_BYTES", 2_000_000)
    data = CLASSIC.encode().ljust(limits.IMPORT_BYTES)
    assert opened(ask, data)["draft"]["question"] == "What is the capital of France?"
    refusal = ask("upload", file="large", size=len(data) + 1, offset=0, data="")
    assert refusal == {"error": "the file is larger than the limit of 2 MB"}


@pytest.mark.parametrize(("steps", "length"), [(25, 90_000), (2, 1_500_000)])
def test_a_large_run_opens_whole_and_saves_but_is_too_large_for_a_link(ask, steps, length):
    results = [
        (call(f"c{n}", "read", f'{{"page": {n}}}'), "é " * (length // 3)) for n in range(steps)
    ]
    chat = [m for made, text in results for m in (asks(made), gives(made["id"], text))]
    answer = opened(ask, json.dumps([user("Well?"), *chat, says("Done.")], ensure_ascii=False))
    assert answer["draft"]["recorded"][-1]["observation"] == results[-1][1]
    assert "save it as a file" in ask("share", draft=answer["draft"])["error"]
    assert answer["log"]["rows"][0]["outcome"] == f"Answers “Done.” at step {steps + 1}"
    saved = ask("save", draft=answer["draft"])["text"]
    assert opened(ask, saved, name="run.toml")["draft"] == answer["draft"]


def test_a_call_with_no_result_is_offered_its_own_entry(ask):
    chat = [user("Warm?"), asks(call("b", "weather", '{"city": "Oslo"}'), ROME), gives("b", "4")]
    draft = opened(ask, json.dumps(chat))["draft"]
    entry = {"tool": "weather", "arguments": '{"city": "Rome"}'}
    assert ask("run", draft=draft)["missingResult"] == {"step": 1, "entry": entry, "index": 1}


@pytest.mark.parametrize(
    ("framework", "way", "failure", "code", "step"),
    [
        ("langgraph", "printed state", "bad json", "malformed", 1),
        ("openai_agents", "printed", "unknown", "unknown-tool", 1),
        ("pydantic_ai", "json", "raises", "tool-error", 2),
    ],
)
def test_a_real_agents_failure_is_seen_and_mended_in_a_fork(
    ask, framework, way, failure, code, step
):
    pinned = opened(ask, frameworks.dump(framework, way, failure))["draft"]
    view = ask("run", draft=pinned)["view"]
    assert (view["outcome"]["stop"], code in codes_by_step(view)[step - 1]) == ("aborted", True)

    good = json.dumps(asks(call("z", "divide", frameworks.GOOD)))
    fork = {**pinned, "replies": [*pinned["replies"][: step - 1], good, "42"]}
    if missing := ask("run", draft=fork)["missingResult"]:
        fork["recorded"] = [*fork.get("recorded", []), {**missing["entry"], "observation": "42.0"}]
    else:
        fork["tools"] = "def divide(a: int, b: int):\n    return a / b\n"
    mended = ask("run", draft=fork, pinned=pinned)
    assert mended["view"]["outcome"]["headline"] == f"Answers 42 at step {step + 1}"
    assert (codes_by_step(mended["view"])[step - 1], mended["missingResult"]) == ([], None)


def test_a_log_with_no_calls_is_shown_with_no_step_limit(ask):
    draft = opened(ask, json.dumps([user("Hi"), says("Hello")]))["draft"]
    assert ask("run", draft=draft)["view"]["outcome"]["used"] == "1 step"
