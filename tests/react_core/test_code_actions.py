"""The `code` format: what the model's code can do, and that it seems to run once."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import react_core
from react_core import run_scenario
from react_core.diagnostics.breaking import breakages
from react_core.diagnostics.convert import convert
from react_core.diagnostics.findings.parsing import review
from react_core.diagnostics.wrappers import get_format
from react_core.fork import first_difference
from react_core.formats.code import line_spans
from react_core.run import Act
from react_core.saving import resume_run, save_run
from react_core.scenario.build import build_agent
from react_core.scenario.evaluation import evaluate
from react_core.scenario.export import as_atif, as_markdown
from react_core.scenario.load import load_data
from react_core.tools.source import tools_in
from react_core.tools.trusted import Trusted
from react_core.trace import finish

TOOLS = """
import collections, datetime
_secret, _count = "kept", 0

def tick():
    global _count
    _count += 1
    return _count

def echo(value, times=1):
    return value * times

def rows():
    return [collections.Counter("aab"), (1.5, None), datetime.date(2025, 10, 10), {2: {3}}]

def lookup(key):
    return {}[key]
"""


def block(code):
    return f"Thought: Next.\n```python\n{code}\n```"


def scenario(*codes, **keys):
    replies = [block(code) for code in codes]
    return {"question": "?", "format": "code", "tools": TOOLS, "replies": replies, **keys}


def play(*codes, **keys):
    return run_scenario(scenario(*codes, **keys))


def seen(result):
    return [step["calls"][0]["observation"] for step in result["steps"]]


def inner(result, step=0):
    return [(c["tool"], c["observation"]) for c in result["steps"][step]["calls"][0]["calls"]]


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def test_a_step_is_one_call_of_python_with_its_own_calls_under_it():
    result = play("a = tick()\nprint(a, echo('ab', 2))", "final_answer(a + tick())")
    assert result["steps"][0]["calls"] == [
        {
            "tool": "python",
            "input": "a = tick()\nprint(a, echo('ab', 2))",
            "observation": "1 abab",
            "failed": False,
            "calls": [
                {"tool": "tick", "input": {}, "observation": "1", "failed": False},
                {
                    "tool": "echo",
                    "input": {"value": "ab", "times": 2},
                    "observation": "abab",
                    "failed": False,
                },
            ],
        }
    ]
    assert (result["stop"], result["answer"], codes(result)) == ("answered", "3", [])
    assert result["transcript"][-1] == block("final_answer(a + tick())")


def test_tools_return_values_and_text_stays_text():
    result = play("print(rows())\nprint(repr(echo('42')), repr(echo(42)), echo(1e999))")
    assert seen(result) == ["[{'a': 2, 'b': 1}, (1.5, None), '2025-10-10', {2: {3}}]\n'42' 42 inf"]


def test_variables_files_printing_and_chance_come_out_as_if_it_ran_once():
    code = (
        "import random\nfor _ in range(3):\n    log.append(tick())\n    print('.', end='')\n"
        "    with open('f', 'a') as file: file.write('x')\n    r = random.random()\n"
        "    assert echo(r) == r"
    )
    result = play("log = []", code, "print(log, open('f').read())")
    assert seen(result)[1:] == ["...", "[1, 2, 3] xxx"]


@pytest.mark.parametrize(
    "code",
    [
        "while True:\n    try:\n        x = tick()\n        break\n    except BaseException:\n"
        "        echo('swallowed')\nprint(x)",
        "from contextlib import suppress\nx = None\n"
        "while x is None:\n    with suppress(BaseException):\n        x = tick()\nprint(x)",
        "def f():\n    x = None\n    while x is None:\n        try: x = tick()\n"
        "        except: pass\n    return x\nprint(f())",
    ],
)
def test_the_code_cannot_swallow_the_stop_at_a_call(code):
    result = play(code)
    assert (seen(result), inner(result)) == (["1"], [("tick", "1")])


def test_nothing_runs_after_final_answer():
    result = play("try:\n    final_answer([1])\nexcept:\n    print('no')\ntick()")
    assert (result["answer"], seen(result), inner(result)) == ("[1]", [""], [])


def test_a_wrong_call_of_final_answer_names_it():
    assert seen(play("final_answer()"))[0].startswith("TypeError: final_answer() missing")


def test_a_tools_exception_can_be_caught_by_its_type():
    result = play("try:\n    lookup('k')\nexcept LookupError as e:\n    print(e)", "lookup('j')")
    assert seen(result) == ["'k'", "KeyError: 'j'"]


def test_an_error_has_its_line_and_keeps_what_came_before():
    evaluation = evaluate(load_data(scenario("x = 5\nprint(x)\nif x:\n    1 / 0", "print(x)")))
    assert seen(evaluation.report()) == ["5\nZeroDivisionError: division by zero", "5"]
    error = next(found for found in evaluation.findings if found.code == "code-error")
    assert "line 4" in error.message
    assert evaluation.trace.steps[0].reply[slice(*error.spans[0])] == "1 / 0"


def test_the_rules_bind_each_call():
    blocked = play("tick()", policy={"blocked_tools": ["tick"]})
    assert seen(blocked) == ["PermissionError: The tool tick is blocked."]
    caught = "try:\n    lookup('k')\nexcept KeyError:\n    tick()"
    aborted = play(caught, policy={"on_tool_error": "abort"})
    assert (aborted["stop"], inner(aborted)) == ("aborted", [("lookup", "Error: 'k'")])
    answered = play("echo('this')\ntick()", policy={"answer_tools": ["echo"]})
    assert (answered["answer"], inner(answered)) == ("this", [("echo", "this")])
    repeated = play("while True: tick()", policy={"max_repeats": 2})
    assert (repeated["stop"], inner(repeated)) == ("aborted", [("tick", "1"), ("tick", "2")])


def test_an_approval_pauses_the_code_at_its_call():
    code = "print(tick())\nprint(echo('a'))\nprint(echo('b'))"

    def decided(*approvals):
        return play(code, policy={"ask_before": ["echo"]}, approvals=list(approvals))

    assert (decided()["stop"], decided("yes")["stop"]) == ("waiting", "waiting")
    assert [tool for tool, _ in inner(decided("yes"))] == ["tick", "echo", "echo"]
    assert seen(decided("yes", "yes")) == ["1\na\nb"]
    denial = "1\na\nPermissionError: The user denied this call of echo: enough"
    assert seen(decided("yes", "no: enough")) == [denial]


def test_exports_have_the_calls_and_atif_comes_back_with_its_answer():
    loaded = load_data(scenario("print(echo('a', 2))", "final_answer(tick())"))
    trace = evaluate(loaded).trace
    assert 'echo(value="a", times=2) → aa' in as_markdown(loaded, trace, [])
    atif = as_atif(loaded, trace)
    (result,) = json.loads(atif)["steps"][-1]["observation"]["results"]
    assert [call["tool"] for call in result["extra"]["calls"]] == ["tick"]
    again = run_scenario(react_core.import_log(atif)[0])
    assert (again["stop"], again["answer"]) == ("answered", "1")


def test_runs_part_at_a_call_that_only_one_made():
    code = "try:\n    tick()\nexcept PermissionError:\n    pass\nfinal_answer(1)"
    yes, no = (
        evaluate(load_data(scenario(code, policy={"ask_before": ["tick"]}, approvals=[said]))).trace
        for said in ("yes", "no")
    )
    assert first_difference(yes, no).cause == "the same reply makes different calls"


def test_an_endless_loop_is_stopped_and_its_calls_stand():
    result = play("x = 1", "x = 2\ntick()\nwhile True: pass", "print(x, tick())")
    assert seen(result)[1].startswith("TimeoutError: time limit exceeded: the code was stopped")
    assert seen(result)[2] == "1 2"
    assert codes(result).count("code-error") == 1


def test_an_endless_loop_of_calls_is_stopped(monkeypatch):
    monkeypatch.setattr("react_core.limits.CODE_CALLS", 5)
    result = play("while True: tick()")
    assert seen(result) == ["RuntimeError: the code was stopped before call 6 of this step"]


def test_results_from_an_earlier_run_of_the_same_code_are_not_believed():
    code = "if tick() == 1:\n    print(echo('first'))\nelse:\n    print('later')"
    assert seen(play(code)) == ["first"]
    other = play(code, tools=TOOLS.replace('"kept", 0', '"kept", 7'))
    assert (seen(other), inner(other)) == (["later"], [("tick", "8")])


def test_the_code_is_sandboxed_and_apart_from_trusted_tools():
    code = "import sys\ntick()\nprint(sys.platform, hasattr(sys.modules['tools'], '_secret'))"
    loaded = load_data(scenario(code))
    assert seen(evaluate(loaded, build_agent(loaded, Trusted)).report()) == ["wasi False"]


def test_a_callers_function_runs_once_even_through_a_saved_run():
    calls = []
    tools = {"names": lambda: calls.append(1) or ["a", "b"]}
    replies = [block("x = names() + names()"), block("final_answer(len(x))")]
    agent = react_core.make_agent(replies, tools, format="code")
    saved = save_run(react_core.step(agent, react_core.start(agent, "?")))
    assert finish(agent, resume_run(agent, saved)).answer == "4"
    assert len(calls) == 2


@pytest.mark.parametrize(
    ("reply", "code", "fix"),
    [
        ("It is 4, I think.", "malformed", None),
        ("```python\nprint(tick())", "malformed", "```python\nprint(tick())\n```"),
        ("<code>print(tick(", "malformed", None),
        ("print(tick())", "malformed", "```python\nprint(tick())\n```"),
        ("Final Answer: 4", "malformed", "```python\nfinal_answer('4')\n```"),
        ("Action: echo[hi]", "malformed", "```python\nprint(echo('hi'))\n```"),
        (
            "<code>\nx = 1\ntick()\n</code>",
            "nothing-printed",
            "<code>\nx = 1\nprint(tick())\n</code>",
        ),
        ("```py\r\nx = tick()\r\n```\r\n", "nothing-printed", None),
        ("```\nprint(1)\n```\nObservation: 2", "invented-observation", "```python\nprint(1)\n```"),
    ],
)
def test_a_faulty_reply_is_explained(reply, code, fix):
    first = play(replies=[reply])["findings"][0]
    assert (first["code"], first.get("fix")) == (code, fix)


@pytest.mark.parametrize(
    "reply",
    [
        "```python\nprint('```')```",
        "```py\nprint('```')\n```<end_code>",
        "Not in `<code>` tags:\n```\nprint('```')\n```",
    ],
)
def test_a_block_ends_at_a_fence_that_starts_or_ends_a_line(reply):
    assert seen(play(replies=[reply])) == ["```"]


PIECES = [
    "```",
    "```python\n",
    "```json\n",
    "\n```",
    "<code>",
    "</code>",
    "\n",
    "\r\n",
    "  ",
    "x = 1",
]
PIECES += ["print(tick())", "Thought: ", "\nObservation: 1", "Final Answer: 4", "<think>", "("]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_reply_is_read_or_explained_and_a_fix_is_code(reply):
    code, tools = get_format("code"), tools_in(TOOLS)
    findings, decision = review(reply, tools, code, 1), code.parse(reply, tools)
    if isinstance(decision, Act):
        lines = [line.strip() for line in decision.calls[0].input.split("\n")]
        assert [reply[start:end] for start, end in line_spans(reply)] == lines
    else:
        assert findings[0].code == "malformed" and findings[0].message
    assert all(isinstance(code.parse(f.fix, tools), Act) for f in findings if f.fix)


def test_each_break_gives_its_finding():
    menu = breakages(block("print(tick())"), get_format("code"), tools_in(TOOLS), 1, bool)
    assert len(menu) == 6
    for entry in menu:
        assert entry.finding in codes(play(replies=[entry.reply])), entry.label


@pytest.mark.parametrize("reply", ["Thought: So.\nAction: echo[it's]", "Final Answer: 4"])
def test_a_reply_converts_to_code_and_back(reply):
    classic, code, tools = get_format("classic"), get_format("code"), tools_in(TOOLS)
    assert convert(convert(reply, classic, code, tools, 1), code, classic, tools, 1) == reply
    assert convert(block("x = tick()"), code, classic, tools, 1) is None
