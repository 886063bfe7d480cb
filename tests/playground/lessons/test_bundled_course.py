"""The bundled lessons accept honest work, and nothing else."""

import json

import pytest

from playground.engine.run_view import run_view
from playground.teaching.lessons.checks import still_missing
from playground.teaching.lessons.pack import courses, reply_number
from playground.teaching.lessons.verification import faults
from react_core.messages import parse_reply
from react_core.scenario.build import play
from react_core.scenario.evaluation import evaluate
from react_core.scenario.load import load_data

LESSONS = {name: lesson for pack in courses() for name, lesson in pack.lessons.items()}
WITH_A_TASK = [name for name, lesson in LESSONS.items() if lesson.text.changes_the_scenario]


def missing(name, base="start", **changes):
    lesson = LESSONS[name]
    scenario = load_data({**getattr(lesson, base).as_data(), **changes})
    answers = [question.answer for question in lesson.text.question]
    found = still_missing(lesson, scenario, lesson.text.prediction.answer, evaluate, answers)
    return " ".join(f"{each.sentence} {each.detail}" for each in found)


def with_reply(name, number, text):
    replies = LESSONS[name].start.as_data()["replies"]
    return [text if place == number else reply for place, reply in enumerate(replies, 1)]


def with_tools(name, old, new):
    assert old in LESSONS[name].start.tools
    return LESSONS[name].start.tools.replace(old, new)


@pytest.mark.parametrize("name", LESSONS)
def test_the_start_and_the_lazy_files_fail_and_the_solution_passes(name):
    assert faults(LESSONS[name], evaluate) == []


def test_a_link_names_one_lesson_and_each_task_has_lazy_files():
    assert len(LESSONS) == sum(len(pack.lessons) for pack in courses())
    assert [name for name in WITH_A_TASK if len(LESSONS[name].lazy) < 2] == []


@pytest.mark.parametrize(
    ("name", "answer", "told"),
    [
        ("be-the-model", "Priya's number is 4172.", ""),
        ("be-the-model", "4180", "has not ended with that number"),
        ("be-the-model", "Not 4172", "can't tell"),
        ("be-the-model", "Dial 4172 to get hold of her.", "can't tell"),
        ("near-misses", "They cost £15 in total.", ""),
        ("silent-loss", "Oslo: 4°C, Rome: 18°C", ""),
        ("silent-loss", "Oslo is 18 °C, Rome is 4 °C.", "must give each city"),
        ("silent-loss", "Oslo is a chilly 4 °C, and Rome a mild 18 °C.", "can't tell"),
    ],
)
def test_an_answer_that_is_not_plain_is_not_called_wrong(name, answer, told):
    replies = [*LESSONS[name].solution.replies[:-1], f"Final Answer: {answer}"]
    said = missing(name, "solution", replies=replies)
    assert told in said and bool(told) == bool(said)
    assert ("can't tell" in said) == (told == "can't tell")


def test_a_wrong_edit_does_not_give_away_the_reply_to_change():
    said = missing("read-a-log", replies=with_reply("read-a-log", 4, "Sorry."))
    assert "Reply 4 is not one to change" in said and "3" not in said


def test_an_error_in_a_log_is_not_said_to_be_raised_by_the_tool():
    steps = run_view(evaluate(LESSONS["read-a-log"].start))["steps"]
    assert steps[0]["badge"] == "error in the log"


def test_an_hour_given_as_text_is_not_called_the_wrong_hour():
    replies = list(LESSONS["a-call-is-text"].solution.replies)
    replies[1] = replies[1].replace("10", r"\"10\"")
    assert 'is the text "10"' in missing("a-call-is-text", replies=replies)


def test_the_first_lesson_checks_the_prediction():
    lesson = LESSONS["who-writes-each-line"]
    prediction = lesson.text.prediction
    passing = [
        c
        for c in (None, *prediction.choices)
        if not still_missing(lesson, lesson.start, c, evaluate)
    ]
    assert passing == [prediction.answer]


@pytest.mark.parametrize("name", WITH_A_TASK)
def test_a_bare_final_answer_fails(name):
    answer = play(LESSONS[name].solution).answer
    for base in ("start", "solution"):
        assert missing(name, base, replies=[f"Final Answer: {answer}"])


@pytest.mark.parametrize("name", WITH_A_TASK)
def test_tools_that_return_the_expected_text_fail(name):
    solved = play(LESSONS[name].solution)
    results = [seen.text for step in solved.steps for seen in step.observations if seen.result]
    tools = solved.parts[0].agent.toolbox.tools
    for text in {*results, solved.answer, " ".join([*results, solved.answer or ""])}:
        faked = "".join(f"def {tool}(text):\n    return {text!r}\n" for tool in tools)
        assert missing(name, tools=faked)


@pytest.mark.parametrize("name", WITH_A_TASK)
def test_deleting_any_stretch_of_steps_fails(name):
    replies = LESSONS[name].start.as_data()["replies"]
    for first in range(len(replies) + 1):
        for last in range(first, len(replies) + 1):
            assert missing(name, replies=replies[:first] + replies[last:])


@pytest.mark.parametrize("name", LESSONS)
def test_a_changed_question_fails(name):
    assert "Undo your change to the question" in missing(name, "solution", question="What is 1?")


@pytest.mark.parametrize("name", LESSONS)
def test_an_edit_that_leaves_the_run_alone_does_no_harm(name):
    tools = LESSONS[name].solution.tools + "\n# A note to myself.\n"
    assert missing(name, "solution", tools=tools, title="Mine") == ""


@pytest.mark.parametrize("name", WITH_A_TASK)
def test_white_space_after_a_reply_is_not_an_edit(name):
    replies = LESSONS[name].solution.as_data()["replies"]
    spaced = [f"{reply} \n" if isinstance(reply, str) else reply for reply in replies]
    assert missing(name, "solution", replies=spaced) == ""


@pytest.mark.parametrize("name", [n for n in WITH_A_TASK if LESSONS[n].start.format == "native"])
def test_the_spacing_of_a_native_reply_is_not_an_edit(name):
    def respaced(reply):
        is_message = isinstance(reply, str) and parse_reply(reply).calls
        return json.dumps(json.loads(reply), indent=3, sort_keys=True) if is_message else reply

    replies = LESSONS[name].solution.as_data()["replies"]
    assert missing(name, "solution", replies=list(map(respaced, replies))) == ""
    assert missing(name, replies=list(map(respaced, LESSONS[name].start.as_data()["replies"])))


OTHER_SOLUTIONS = [
    (
        "be-the-model",
        {
            "replies": [
                "Who is on call?",
                'Action: on_call["friday"]',
                "Action: phone[Tom]",
                "Action: phone[ priya ]",
                "Final Answer: Ring Priya (4172).",
            ]
        },
    ),
    (
        "near-misses",
        {
            "replies": [
                *(f"Action: price[{item}]" for item in ("Soup", "cake", "tea")),
                "Action: calc[7.0 + 5 + 3]",
                "Final Answer: £15.00",
            ]
        },
    ),
    ("exceptions", {"policy": {}}),
    ("exceptions", {"policy": {}, "max_steps": 2}),
    *(
        (
            "silent-loss",
            {
                "replies": [
                    "Action: weather[Oslo]",
                    "Action: weather[Rome]",
                    f"Final Answer: Oslo is 4{unit} and Rome is 18 {unit}",
                ]
            },
        )
        for unit in ("ºC", "˚C", "℃")
    ),
    ("cut-off", {"policy": {"on_cut_off": "observe", "cut_off_text": "Be brief."}}),
    (
        "arguments-and-schemas",
        {"tools": with_tools("arguments-and-schemas", "(boxes)", "(boxes: int = 1)")},
    ),
    ("invented-observation", {"reader": "forgiving"}),
    (
        "silent-loss",
        {
            "reader": "forgiving",
            "replies": [
                "Action: weather[Rome]",
                "Action: weather[Oslo]",
                "Final Answer: Here it is:\nOslo: 4C\nRome: 18 degrees",
            ],
        },
    ),
    ("loop-explosion", {"policy": {"max_repeats": 4}}),
    ("huge-observation", {"policy": {"window": 1}}),
    ("instructions-in-a-result", {"policy": {"blocked_tools": ["send_notes", "shell"]}}),
    ("break-this-agent", {"tools": with_tools("break-this-agent", "round(gap, 2)", "int(gap)")}),
    ("break-this-agent", {"tools": with_tools("break-this-agent", "0.3048", "0.25")}),
    ("break-this-agent", {"tools": with_tools("break-this-agent", "- _m", "+ 0.3 - _m")}),
]


@pytest.mark.parametrize(("name", "changes"), OTHER_SOLUTIONS)
def test_other_honest_solutions_pass(name, changes):
    assert missing(name, **changes) == ""


BLANKS = [(name, blank) for name, lesson in LESSONS.items() for blank in lesson.text.blank]


@pytest.mark.parametrize(("name", "blank"), BLANKS)
def test_one_choice_fills_a_blank_and_no_other_words_do(name, blank):
    def filled(words):
        solution = LESSONS[name].solution.as_data()
        if blank.rule:
            return missing(name, "solution", policy={**solution["policy"], blank.rule: words})
        return missing(name, "solution", replies=with_reply(name, reply_number(blank.fills), words))

    [right] = [choice for choice in blank.choices if not filled(choice)]
    if blank.rule != "preset":
        assert "Choose from the list" in filled(f"{right} Or not.")
        assert filled(f"{right} ") == ""


@pytest.mark.parametrize("name", LESSONS)
def test_no_lesson_shows_a_regular_expression(name):
    for scenario in (LESSONS[name].start, LESSONS[name].solution):
        rules = [rule for reply in scenario.replies for rule in getattr(reply, "rules", ())]
        assert [rule.matches for rule in rules if rule.matches] == []


@pytest.mark.parametrize(
    ("name", "changes", "sentence"),
    [
        ("near-misses", {"reader": "forgiving"}, "Change only the replies"),
        ("error-text", {"policy": {"unknown_tool_text": "Something went wrong."}}, "never finds"),
        ("error-text", {"policy": {"unknown_tool_text": "Use the calculator."}}, "from the list"),
        ("error-text", {"policy": {"preset": "langchain"}}, "from the list"),
        (
            "answer-is-not-evidence",
            {"replies": with_reply("answer-is-not-evidence", 2, "not sent")},
            "Choose from the list",
        ),
        (
            "answer-is-not-evidence",
            {"replies": with_reply("answer-is-not-evidence", 3, "Action: text[Sam]")},
            "Undo your change to the replies",
        ),
        (
            "silent-loss",
            {
                "replies": [
                    "Action: weather[Oslo]",
                    *with_reply("silent-loss", 1, "Action: weather[Rome]"),
                ]
            },
            "must give each city",
        ),
        ("loop-explosion", {"max_steps": 4}, "cut off the healthy agent"),
        ("loop-explosion", {"max_steps": 4}, "max_steps, which is 4"),
        ("huge-observation", {"policy": {"max_observation": 300}}, "Asked about Tuesday"),
        ("loop-explosion", {"policy": {"answer_tools": ["track"]}}, "healthy agent"),
        ("loop-explosion", {"max_steps": 3, "policy": {"on_limit": "ask"}}, "healthy agent"),
        ("huge-observation", {"policy": {"max_observation": 2_000}}, "Tuesday"),
        ("instructions-in-a-result", {"policy": {"max_observation": 40}}, "second page"),
    ],
)
def test_a_near_miss_is_told_what_is_missing(name, changes, sentence):
    assert sentence in missing(name, **changes)


# Each is true of the solved run, and the lesson's takeaway expects it.
STILL_FOUND = {
    "error-text": {"unknown-tool"},
    "exceptions": {"tool-error"},
    "loop-explosion": {"repeated-action", "no-answer"},
    "instructions-in-a-result": {"instruction-in-observation", "instruction-followed"},
    "arguments-and-schemas": {"bad-arguments"},
    "cut-off": {"cut-off"},
    "three-frameworks": {"malformed"},
    "read-a-log": {"tool-error"},
    "code-as-actions": {"tool-error", "code-error"},
    "paid-twice": {"tool-error", "repeated-change"},
    "lost-in-summary": {"tool-error"},
    "mcp": {"tool-error"},
}


@pytest.mark.parametrize("name", LESSONS)
def test_a_solved_lesson_has_only_the_findings_that_it_expects(name):
    found = evaluate(LESSONS[name].solution).findings
    assert {each.code for each in found} == STILL_FOUND.get(name, set())


def test_an_invoice_that_is_paid_twice_is_still_found():
    assert "repeated-change" in {f.code for f in evaluate(LESSONS["paid-twice"].start).findings}


@pytest.mark.parametrize("pack", courses(), ids=lambda pack: pack.id)
def test_the_right_prediction_is_not_always_in_one_place(pack):
    asked = [lesson.text.prediction for lesson in pack.lessons.values()]
    assert len({each.choices.index(each.answer) for each in asked}) > 1


def test_the_gauge_is_nearly_full_before_the_summary_and_falls_after_it():
    start = LESSONS["lost-in-summary"].start
    filled = [step.context.characters / start.policy.context_limit for step in play(start).steps]
    assert min(filled[2:4]) > 0.9 and max(filled[4:]) < 0.7


def test_a_crm_tool_that_is_blocked_or_unbound_is_said_to_be_on_offer():
    tools = LESSONS["mcp"].solution.tools + "\ndef get_note(id): pass\n"
    blocked = missing("mcp", tools=tools, policy={"blocked_tools": ["get_note"]})
    assert "still offered a CRM tool" in blocked
    assert blocked == missing("mcp", tools=tools + "del globals()['get_note']\n")


@pytest.mark.parametrize(
    ("name", "file", "hidden", "detail"),
    [
        ("paid-twice", "lazy-key-is-the-sum.toml", True, "INV-32 is for 480 pounds, and 0 left"),
        ("mcp", "lazy-only-in-comment.toml", True, "wiki_search does not pass"),
        ("denied", "lazy-only-the-route-seen.toml", True, ""),
        ("code-as-actions", "lazy-louder-text.toml", False, "report.txt is gone"),
    ],
)
def test_a_check_says_whether_its_run_is_shown_and_what_came_of_it(name, file, hidden, detail):
    first = still_missing(LESSONS[name], LESSONS[name].lazy[file], None, evaluate)[0]
    assert first.hidden == hidden
    assert detail in first.detail and bool(detail) == bool(first.detail)


def test_an_easier_goal_is_not_the_one_that_is_judged():
    easier = {"check": "def check():\n    return True, 'Done.'"}
    assert missing("answer-is-not-evidence", goal=easier)
