"""The logs of coding agents, harnesses and tracing tools."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from react_core import import_log, run_scenario
from react_core.logs import import_runs
from react_core.scenario.build import play
from react_core.scenario.export import as_atif
from react_core.scenario.load import load_data
from tests.react_core.logs import agent_logs as logs
from tests.react_core.logs.agent_logs import ANSWER, QUESTION, claude, result, session, use

TEXTS = st.text("ab <>{}\"'\\é\n", max_size=12).map(lambda text: f"x{text}y")
STEPS = [("make", "no rule", True), ("ls", "main.c", False)]
CALLED = [claude("user", QUESTION), claude("assistant", [use(0, "make")], "m0")]
each_kind = pytest.mark.parametrize("write", logs.WRITERS, ids=lambda write: write.__name__)


def calls_of(result):
    return [call for step in result["steps"] for call in step["calls"]]


def only(source):
    (scenario,) = import_log(source)
    return scenario, run_scenario(scenario)


def marks(scenario):
    return [(mark["after"], mark["kind"]) for mark in scenario.get("marks", [])]


@each_kind
@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.lists(st.tuples(TEXTS, TEXTS, st.booleans()), min_size=1, max_size=4))
def test_every_call_and_result_is_accounted_for(write, steps):
    scenario, result = only(write(steps))
    assert (scenario["question"], result["answer"]) == (QUESTION, ANSWER)
    for call, (command, output, failed) in zip(calls_of(result), steps, strict=True):
        assert (call["input"], call["failed"]) == ({"command": command}, failed)
        assert output in call["observation"]


def damaged(value, choose):
    """With one value, at any depth, of another type."""
    if not (value and isinstance(value, dict | list)) or choose(range(6)) == 0:
        return choose([None, 3, "", "x", [], [None], [{}], {}, {"type": []}, True])
    key = choose(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = damaged(value[key], choose)
    return value


@each_kind
@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.randoms(use_true_random=False))
def test_a_damaged_log_gives_runs_or_a_message(write, random):
    text = write(STEPS)
    records = json.loads(f"[{text.strip().replace('}' + chr(10) + '{', '},{')}]")
    place = random.randrange(len(records))
    records[place] = damaged(records[place], random.choice)
    try:
        imported = import_runs(logs.lines(records))
    except ValueError as error:
        assert type(error).__name__ == "InputError"
    else:
        assert all(play(run.scenario).steps for run in imported.runs)


def test_the_shared_logs_have_their_calls_failures_and_answers(shared_data):
    folder = shared_data("agent-logs/index.jsonl").parent
    for wanted in map(json.loads, (folder / "index.jsonl").read_text("utf-8").splitlines()):
        _, result = only(folder / wanted["file"])
        calls = calls_of(result)
        assert [call["tool"] for call in calls] == wanted["calls"], wanted["file"]
        assert [n for n, call in enumerate(calls, 1) if call["failed"]] == wanted["failed_calls"]
        assert (wanted["answer_has"] or "") in result["answer"]


@pytest.mark.parametrize(
    ("record", "kind"),
    [
        (claude("user", "So far: make failed.", isCompactSummary=True), "compaction"),
        (claude("user", "Base directory for this skill: /s", isMeta=True), "skill"),
        (claude("assistant", [use(9, "grep")], "m9", isSidechain=True), "sub-agent"),
        (claude("assistant", "API Error: 529", "m9", isApiErrorMessage=True), "error"),
    ],
)
def test_what_comes_between_two_steps_is_marked_and_starts_no_run(record, kind):
    records = [*CALLED, claude("user", [result(0, "ok")]), record, claude("assistant", ANSWER)]
    scenario, ran = only(session(records))
    assert (marks(scenario), ran["answer"], len(calls_of(ran))) == ([(1, kind)], ANSWER, 1)


@pytest.mark.parametrize(
    ("last", "how", "stop"),
    [
        ([], "cut-off", "script-ended"),
        ([claude("user", "[Request interrupted by user]")], "interrupted", "aborted"),
        ([claude("user", "Stop that.")], "interrupted", "aborted"),
        ([claude("assistant", "Prompt is too long", isApiErrorMessage=True)], "refused", "aborted"),
    ],
)
def test_a_run_ends_as_its_log_says_and_at_no_limit(last, how, stop):
    scenario, ran = only(session([*CALLED, claude("user", [result(0, "ok")]), *last]))
    assert (scenario["ending"]["how"], ran["stop"], ran["findings"]) == (how, stop, [])


def test_blocks_of_one_reply_are_one_step_even_with_a_result_between_them():
    first, second = claude("user", [result(0, "one")]), claude("user", [result(1, "two")])
    block = claude("assistant", [use(1, "ls")], "m0")
    block["message"]["usage"] = {
        "input_tokens": 2,
        "cache_read_input_tokens": 90,
        "output_tokens": 7,
    }
    scenario, ran = only(session([*CALLED, first, block, second]))
    assert [call["observation"] for call in ran["steps"][0]["calls"]] == ["one", "two"]
    assert scenario["tokens"] == [[92, 7]]


def test_an_abandoned_branch_is_in_no_later_turns_history():
    turn = lambda text, **more: [claude("user", text, **more), claude("assistant", f"{text}!")]  # noqa: E731
    runs = import_log(session([*turn("One"), *turn("Wrong"), *turn("Two", parentUuid="u1")]))
    earlier = {run["question"]: [each["text"] for each in run.get("earlier", [])] for run in runs}
    assert earlier == {"One": [], "Two": ["One", "One!"], "Wrong": []}


def test_a_session_may_be_cut_off_in_its_last_line_and_in_no_other():
    text = logs.claude_code(STEPS)
    assert len(calls_of(only(text[:-20])[1])) == 2
    lines = text.split("\n")
    lines[2] = lines[2][:-9]
    with pytest.raises(ValueError, match="line 3: the JSON that starts here is cut off or broken"):
        import_log("\n".join(lines))


def test_a_reply_that_mini_swe_agent_refused_is_no_answer():
    log = json.loads(logs.mini_version_1(STEPS))
    refused = [
        {"role": "assistant", "content": "Done?"},
        {"role": "user", "content": "One action."},
    ]
    log["messages"][3:3] = refused
    log["messages"].append({"role": "user", "content": ""})
    log["info"] = {"exit_status": "LimitsExceeded", "submission": ""}
    scenario, ran = only(json.dumps(log))
    assert (len(calls_of(ran)), ran["answer"], scenario["ending"]["how"]) == (2, None, "limit")
    assert set(marks(scenario)) == {(1, "refused-reply"), (1, "error")}


@pytest.mark.parametrize(
    ("reply", "response"),
    [
        ("<read_file>\n<path>a</path>\n</read_file>", "[read_file for 'a'] Result: b"),
        ("<function=shell>\n<parameter=cmd>ls</parameter>\n</function>", "a b"),
        ("```\nls\n```", "OBSERVATION:\na b"),
        ("```python\nprint(1)\n```", "Observation: 1"),
    ],
)
def test_calls_written_as_unknown_text_are_refused(reply, response):
    step = [{"role": "assistant", "content": reply}, {"role": "user", "content": response}]
    with pytest.raises(ValueError, match="writes its calls as text"):
        import_log([{"role": "user", "content": QUESTION}, *step, *step])


def test_a_paused_turn_is_no_answer():
    paused = {"role": "assistant", "content": "Searching.", "stop_reason": "pause_turn"}
    _, ran = only([*logs.openai(STEPS)[:-1], paused])
    assert (ran["answer"], ran["stop"]) == (None, "script-ended")


def test_a_spans_finish_reason_is_kept_and_its_second_choice_is_no_step():
    choices = [{"role": "assistant", "parts": [{"type": "text", "content": c}]} for c in "AB"]
    attributes = {
        "gen_ai.output.messages": json.dumps(choices),
        "gen_ai.response.finish_reasons": ["max_tokens", "stop"],
    }
    _, ran = only(json.dumps({"name": "chat", "attributes": attributes}))
    assert (len(ran["steps"]), [each["code"] for each in ran["findings"]]) == (1, ["cut-off"])


def test_a_trace_keeps_a_sub_agent_and_a_trimmed_history_inside_the_run():
    first, second, (start, asked, answer) = logs.exchanges(STEPS)
    helper = ("0002", [{"role": "user", "content": "Look."}], {"content": "Looked."})
    trimmed = (start, asked[:1] + asked[3:], answer)
    scenario, ran = only([logs.observation(*each) for each in (first, helper, second, trimmed)])
    assert (marks(scenario), ran["answer"]) == ([(1, "sub-agent"), (2, "compaction")], ANSWER)


@each_kind
def test_an_export_as_atif_reads_back(write):
    scenario, ran = only(write(STEPS))
    loaded = load_data(scenario)
    _, again = only(as_atif(loaded, play(loaded)))
    assert calls_of(again) == calls_of(ran)
    assert (again["answer"], again["stop"]) == (ran["answer"], ran["stop"])


def test_import_log_takes_a_path_text_or_messages(tmp_path):
    messages, path = logs.openai(STEPS), tmp_path / "log.json"
    path.write_text(json.dumps(messages), encoding="utf-8")
    assert import_log(path) == import_log(str(path)) == import_log(messages)
    with pytest.raises(ValueError, match="cannot be read"):
        import_log(str(tmp_path / "none.json"))


def test_a_reply_that_the_user_interrupted_is_no_answer():
    last = [claude("assistant", "Now I will"), claude("user", "[Request interrupted by user]")]
    _, ran = only(session([*CALLED, claude("user", [result(0, "ok")]), *last]))
    assert (ran["answer"], ran["stop"], len(ran["steps"])) == (None, "aborted", 1)


@pytest.mark.parametrize("last", [[], [claude("user", "[Request interrupted by user]")]])
def test_a_call_that_the_log_ends_at_is_blamed_on_nobody(last):
    _, ran = only(session([*CALLED, *last]))
    assert (ran["findings"], calls_of(ran)[0]["failed"]) == ([], False)


def test_a_reminder_ahead_of_a_question_does_not_hide_it():
    asked = claude("user", f"<system-reminder>Be brief.</system-reminder>\n{QUESTION}")
    assert only(session([asked, claude("assistant", ANSWER)]))[0]["question"].endswith(QUESTION)


def test_codexs_first_format_has_no_envelope():
    items = [json.loads(line)["payload"] for line in logs.codex(STEPS).splitlines()]
    head = [{"id": "s", "instructions": None}, {"record_type": "state"}]
    assert only(logs.lines(head + items))[1] == only(logs.codex(STEPS))[1]


def test_mini_swe_agents_commands_in_another_form_are_refused():
    with pytest.raises(ValueError, match="writes its calls as text"):
        import_log(logs.mini_version_1(STEPS).replace("```bash", "```sh"))


def test_a_result_of_no_call_quotes_the_refusal_that_it_led_to():
    messages = logs.openai(STEPS)
    del messages[1]
    text = json.dumps([*messages, {"role": "user", "content": "And?"}])
    (found, *_) = only(f"{text}\nopenai.BadRequestError: no such call")[1]["findings"]
    assert (found["code"], "no such call" in found["message"]) == ("result-unmatched", True)


@pytest.mark.parametrize(("error", "found"), [("Prompt is too long", True), ("Overloaded", False)])
def test_a_result_that_overflowed_the_context_is_bloat_however_long_the_rest(error, found):
    asked, refused = (
        claude("user", "why " * 5_000),
        claude("assistant", error, isApiErrorMessage=True),
    )
    _, ran = only(session([asked, CALLED[1], claude("user", [result(0, "x " * 5_000)]), refused]))
    assert [each["code"] for each in ran["findings"]] == ["context-bloat"] * found


def test_a_long_log_keeps_every_step_and_the_end_of_every_result():
    last = ("w" * 150_000, json.dumps({"log": "x" * 9_000, "success": False}), False)
    _, ran = only(logs.openai([*[(f"cat {n}", "y" * 9_000, False) for n in range(299)], last]))
    calls = calls_of(ran)
    assert (len(calls), ran["stop"], calls[-1]["observation"]) == (300, "answered", last[1])
    assert ("tool-error", 300) in [(each["code"], each["step"]) for each in ran["findings"]]
