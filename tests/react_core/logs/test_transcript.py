import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_core.diagnostics.wrappers import get_format
from react_core.logs import KINDS, import_runs
from react_core.logs.logged import TEXT_FORMATS
from react_core.messages import Call
from react_core.run import Act, Finish
from react_core.scenario.build import play
from react_core.scenario.load import load_data
from tests.react_core.logs.replaying import (
    CLASSIC,
    PAPER,
    calls,
    codes,
    only_run,
    replay,
)

WORDS = st.lists(st.text("abcé12:[],.?", min_size=1, max_size=6), min_size=1, max_size=3).map(
    lambda words: "w" + " ".join(words)
)
RESULTS = st.lists(WORDS, min_size=1, max_size=3).map("\n".join)


def written(format, steps, answer):
    """The trace of a run that searches for each input and gets each result."""
    form = get_format(format)
    moves = [*(Act((Call("search", given),)) for given, _ in steps), Finish(answer)]
    thought = "" if format == "self-ask" else "I go on."
    data = {
        "question": "Where?",
        "format": format,
        "replies": [form.write(move, thought, n) for n, move in enumerate(moves, 1)],
        "recorded": [{"tool": "search", "input": i, "observation": o} for i, o in steps],
    }
    return play(load_data(data))


@pytest.mark.parametrize("format", TEXT_FORMATS)
@given(st.lists(st.tuples(WORDS, RESULTS), min_size=1, max_size=3), WORDS)
def test_a_transcript_in_each_format_replays_word_for_word(format, steps, answer):
    trace = written(format, steps, answer)
    imported = import_runs("\n".join(trace.transcript))
    (run,) = imported.runs
    again = play(run.scenario)
    assert (run.scenario.format, run.scenario.reader) == (format, "strict")
    assert (again.transcript, again.answer) == (trace.transcript, answer)
    assert imported.set_aside == []


@pytest.mark.parametrize("format", TEXT_FORMATS)
def test_the_opening_line_may_be_missing(format):
    trace = written(format, [("a", "b")], "c")
    run = only_run("\n".join(trace.transcript[1:]))
    assert replay(run).transcript[1:] == trace.transcript[1:]
    assert "does not give the question" in run.scenario.description
    assert format in KINDS


def test_the_user_can_overrule_the_format():
    run = only_run(CLASSIC, "xml")
    assert run.scenario.format == "xml"


def test_the_papers_layout():
    imported = import_runs(PAPER)
    right, refused = imported.runs
    assert (right.line, right.scenario.title) == (1, "Claim 17: The Seine is in Spain.")
    assert replay(right).transcript[0] == "Claim: The Seine is in Spain."
    assert (replay(right).answer, right.scenario.expect.answer) == ("REFUTES", "REFUTES")
    trace = replay(refused)
    assert (trace.stop, trace.answer, refused.scenario.max_steps) == ("step-limit", None, 2)
    assert trace.transcript[-1] == "Observation 2: Invalid action: Finish[NOT ENOUGH INFO]"
    assert refused.scenario.expect.answer == "NOT ENOUGH INFO"
    assert [line.number for line in imported.set_aside] == [8, 13, 14, 30, 31]


def test_a_retry_that_the_papers_notebook_printed_is_set_aside():
    text = PAPER.replace("Thought 2: It is", "ohh...  In France.\nAction 2\nThought 2: It is")
    imported = import_runs(text)
    assert imported.runs[0].scenario == import_runs(PAPER).runs[0].scenario
    assert [line.text for line in imported.set_aside[:2]] == ["ohh...  In France.", "Action 2"]


def test_each_failure_replays_as_that_failure_in_the_logs_words():
    text = (
        "Question: 2+2?\n"
        "Action: calc(2+2)\nObservation: Sorry, I could not parse that.\n"
        "Action: add[2+2]\nObservation: There is no tool named add.\n"
        "Action: calc[1/0]\nObservation: Error: division by zero\n"
        "Final Answer: 4"
    )
    trace = replay(only_run(text))
    assert "\n".join(trace.transcript) == text
    statuses = [step.observations[0].status for step in trace.steps[:3]]
    assert statuses == ["malformed", "unknown-tool", "tool-error"]


def test_a_reply_with_no_label_is_found_and_called_a_guess():
    text = (
        "Question: 2+2?\nAction: calc[2+2]\nObservation: 4\nIt must be four.\n"
        "Observation: Invalid format. Use Action: tool[input] or Final Answer: ...\nFinal Answer: 4"
    )
    run = only_run(text)
    assert run.scenario.replies == ["Action: calc[2+2]", "It must be four.", "Final Answer: 4"]
    assert "step 2, so that boundary is a guess" in run.scenario.description


def test_a_log_from_a_lenient_loop_gets_the_forgiving_reader():
    run = only_run("Question: q\nAction: search [Paris]\nObservation: A city.\nFinal Answer: x")
    assert run.scenario.reader == "forgiving"
    assert calls(replay(run)) == [("search", "Paris", "A city.")]


def test_a_refusal_keeps_its_words_under_the_forgiving_reader():
    text = (
        "Question: q\nAction: search\nObservation: Could not parse that.\n"
        "Action: search [a]\nObservation: b\nAction: search [c]\nObservation: d\nFinal Answer: x"
    )
    run = only_run(text)
    assert (run.scenario.reader, "\n".join(replay(run).transcript)) == ("forgiving", text)


def test_lone_thoughts_are_steps():
    text = "Question: q\nThought 1: Hm.\nThought 2: So.\nAction 2: Go[x]\nObservation 2: y"
    run = only_run(text)
    assert (run.scenario.thoughts, "\n".join(replay(run).transcript)) == ("sparse", text)


@pytest.mark.parametrize(
    "page",
    [
        "FAQ\nQuestion: Can I return it?\nAnswer: Yes.",
        "Title\n-----\nBody",
        "$ ls\nnotes.txt",
        "Traceback (most recent call last):\n  File x\nKeyError: 1",
        "{'answer': 3}\n{'answer': 4}",
        "First.\n\nSecond.",
        "ERROR 12:00:01 disk full\nINFO 12:00:02 retrying",
        "Max steps on this ladder: 9",
    ],
)
def test_a_tools_text_may_look_like_the_logs_own(page):
    text = CLASSIC.replace("Its capital is Paris.", page)
    trace = replay(only_run(text))
    assert calls(trace) == [("search", "France", f"France is a country.\n{page}")]


def test_labels_inside_a_numbered_observation_stay_in_it():
    text = PAPER.replace("17:00.\n", "17:00.\nFinal Answer: SUPPORTS\n")
    trace = replay(import_runs(text).runs[0])
    assert trace.answer == "REFUTES"
    assert calls(trace)[0][2].endswith("\nFinal Answer: SUPPORTS")


def test_what_the_program_printed_around_a_run_is_set_aside():
    middle = CLASSIC.replace("Thought: That", "INFO:httpx:HTTP Request: POST /v1\nThought: That")
    imported = import_runs(f"$ python agent.py\nLoading\n{middle}\ntook 3.2s\n$ ")
    assert imported.runs[0].scenario == only_run(CLASSIC).scenario
    assert [line.number for line in imported.set_aside] == [1, 2, 8, 12, 13]


def test_an_answer_of_several_paragraphs_is_kept():
    answer = "Two things:\n\n- one\n- two\n\nThat is all of it."
    run = only_run(f"Action: a\nAction Input: b\nObservation: c\nFinal Answer: {answer}")
    assert replay(run).answer == answer


@pytest.mark.parametrize("between", ["", "\n", "\n=====\n", "\n=== Run 2 ===\n"])
@pytest.mark.parametrize("opening", [0, 1])
def test_runs_follow_one_another(between, opening):
    one = CLASSIC.split("\n", opening)[-1]
    traces = [replay(run) for run in import_runs(one + between + one).runs]
    assert [(len(trace.steps), trace.answer) for trace in traces] == [(2, "Paris")] * 2


UNANSWERED = CLASSIC.partition("Thought: That")[0]


@pytest.mark.parametrize(
    "ending",
    ["Agent stopped due to iteration limit.", "Reached max steps (1)", "Answer: None"],
)
def test_a_run_that_is_over_with_no_answer_ends_at_the_step_limit(ending):
    trace = replay(import_runs(UNANSWERED + ending).runs[0])
    assert (trace.stop, trace.answer) == ("step-limit", None)
    assert calls(trace)[0][2] == "France is a country.\nIts capital is Paris."


@pytest.mark.parametrize("rest", ["", "Thought: That sa", "Thought: So.\nAction: search[Par"])
def test_a_run_that_is_cut_off_keeps_its_whole_steps(rest):
    imported = import_runs(UNANSWERED + rest)
    trace = replay(imported.runs[0])
    assert (trace.stop, len(trace.steps), codes(trace)) == ("script-ended", 1, set())
    assert "cut off at step 1: expected an answer" in imported.notes[-1]
    assert "\n".join(line.text for line in imported.set_aside) == rest


def test_a_call_whose_result_is_cut_off_is_not_an_unknown_tool():
    trace = replay(only_run("Question: q\nThought: t\nAction: search[x]\n"))
    assert calls(trace) == [("search", "x", "Error: this call was never recorded")]
    assert trace.stop == "script-ended"


def test_a_traceback_after_an_action_is_the_tools_exception():
    text = "Question: q\nAction: calc[1/0]\nTraceback (most recent call last):\n  File a\n"
    text += "KeyError: 'x'"
    trace = replay(only_run(text))
    assert (trace.stop, trace.steps[0].observations[0].result.failure.type) == (
        "aborted",
        "KeyError",
    )


def test_max_steps_has_room_for_every_reply():
    steps = "".join(f"Action: a[{n}]\nObservation: {n}\n" for n in range(40))
    assert replay(only_run(f"{steps}Final Answer: x")).answer == "x"


def test_a_run_that_the_next_question_follows_gets_no_step_limit():
    trace = replay(import_runs(UNANSWERED + CLASSIC).runs[0])
    assert (trace.stop, trace.parts[0].agent.log.ending) == ("aborted", "interrupted")


def test_runs_and_texts_past_the_limits_are_refused_by_the_limit():
    with pytest.raises(ValueError, match="has 10,001 steps; the limit is 10,000"):
        only_run("Action: a[b]\nObservation: c\n" * 10_001)
    with pytest.raises(ValueError, match="1,000,001 characters; the limit is 1,000,000"):
        only_run(f"Action: a[b]\nObservation: {'c' * 1_000_001}\nFinal Answer: d")


@pytest.mark.parametrize("label", ["**Question:**", "**Question**:", "## Question:"])
def test_a_question_in_markdown_is_the_question(label):
    imported = import_runs(f"{label} Why?\nAction: a[b]\nObservation: c\nFinal Answer: d")
    assert (imported.runs[0].scenario.question, imported.set_aside) == ("Why?", [])


def test_a_bare_answer_label_ends_an_observation_only_in_a_log_that_pauses():
    log = "Question: q\nAction: a[b]\n{}Observation: c\nAnswer: d"
    paused = replay(only_run(log.format("PAUSE\n")))
    assert (calls(paused)[0], paused.answer) == (("a", "b", "c"), "d")
    assert calls(replay(only_run(log.format("")))) == [("a", "b", "c\nAnswer: d")]


def test_a_frameworks_step_banner_is_no_part_of_an_observation():
    banner = "> Running step 2. Step input: None"
    imported = import_runs(f"Action: a[b]\nObservation: c\n{banner}\nFinal Answer: d")
    assert calls(replay(imported.runs[0])) == [("a", "b", "c")]
    assert [line.text for line in imported.set_aside] == [banner]
