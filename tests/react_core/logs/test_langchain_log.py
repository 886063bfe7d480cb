"""Each sample is printed by the real library, and the replay is held to what it really did."""

from functools import cache

import pytest
from langchain_core.messages import AIMessage

from react_core.logs import import_runs
from tests.react_core.logs.langchain_logs import run_langchain
from tests.react_core.logs.replaying import calls, codes, essence, only_run, replay


def act(tool, given):
    return f" I should use {tool}.\nAction: {tool}\nAction Input: {given}"


def blob(action, given):
    return f'Thought: next\nAction:\n```\n{{"action": "{action}", "action_input": "{given}"}}\n```'


def called(tool, said="", **arguments):
    return AIMessage(said, tool_calls=[{"name": tool, "args": arguments, "id": tool}])


ANSWER = " I now know the final answer.\nFinal Answer: Paris"
LOOK = act("search", "Paris")
CASES = {
    "healthy": ([LOOK, act("search", "weather in Oslo"), ANSWER], {}, "answered"),
    "sums": ([act("calc", "84/2"), act("calc", '"9/3"'), ANSWER], {}, "answered"),
    "several lines": ([act("search", "rivers"), LOOK, ANSWER], {}, "answered"),
    "no action": ([" I wonder.", LOOK, " I think it is Paris.", ANSWER], {}, "answered"),
    "no input": ([LOOK, " I go on.\nAction: search", ANSWER], {}, "answered"),
    "action and answer": ([LOOK, f"{LOOK}\nFinal Answer: Rome", ANSWER], {}, "answered"),
    "unknown tool": ([act("Web Search", "Paris"), LOOK, ANSWER], {}, "answered"),
    "no tool": (["Final Answer: Paris\nOn the Seine."], {}, "answered"),
    "iteration limit": ([LOOK], {"max_iterations": 3}, "step-limit"),
    "tool raises": ([LOOK, act("calc", "1/0")], {}, "aborted"),
    "parser raises": ([LOOK, "no\nidea"], {"handle_parsing_errors": False}, "aborted"),
    "direct": ([LOOK], {"return_direct": True, "print_result": True}, "answered"),
}


@cache
def sample(case, style="react"):
    replies, options, _ = CASES[case]
    return run_langchain(replies, style, **options)


def assert_replays(text, log, stop):
    trace = replay(only_run(text))
    made = calls(trace)[: -1 if stop == "aborted" else None]
    assert (made, trace.stop) == (log.steps, stop)
    assert trace.answer == (log.output if stop == "answered" else None)
    return trace


@pytest.mark.parametrize("colours", ["text", "colourless"])
@pytest.mark.parametrize("style", ["react", "legacy"])
@pytest.mark.parametrize("case", CASES)
def test_the_replay_does_what_langchain_did(case, style, colours):
    log, (replies, options, stop) = sample(case, style), CASES[case]
    trace = assert_replays(getattr(log, colours), log, stop)
    assert [step.reply for step in trace.steps] == replies * options.get("max_iterations", 1)


@pytest.mark.parametrize("colours", ["text", "colourless"])
@pytest.mark.parametrize(
    ("style", "replies"),
    [
        ("json", [blob("search", "Paris"), "Hm.", blob("go", "x"), blob("Final Answer", "P")]),
        (
            "xml",
            ["<tool>calc</tool><tool_input>4/2</tool_input>", "<final_answer>2</final_answer>"],
        ),
        (
            "tool-calling",
            [
                called("search", "Let me see.", query="rivers"),
                called("go", query="x"),
                called("search", query="Paris"),
                AIMessage("It is Paris."),
            ],
        ),
    ],
)
def test_other_kinds_of_agent(style, replies, colours):
    log = run_langchain(replies, style)
    assert_replays(getattr(log, colours), log, "answered")


@pytest.mark.parametrize(
    ("replies", "options"),
    [
        ([act("search", "nothing"), "", ANSWER], {}),
        (["prose", ANSWER], {"handle_parsing_errors": "Check it!"}),
        ([LOOK], {"return_direct": True}),
    ],
)
def test_colours_settle_what_no_guess_could(replies, options):
    log = run_langchain(replies, **options)
    assert_replays(log.text, log, "answered")


def test_only_guessed_boundaries_are_called_guesses():
    log = sample("unknown tool")
    assert "guess" not in only_run(log.text).scenario.description
    guesses = "in step 2, where the observation starts and ends is a guess."
    assert guesses in only_run(log.colourless).scenario.description
    assert guesses in import_runs(log.colourless).notes[0]


@pytest.mark.parametrize(
    ("given", "result", "thought"),
    [
        ("size of france", "about 5 km", "Now I know."),
        ("iPhone price", "It costs 9.", "That is all."),
        ("25*4", "100", " I have it."),
        ("year of birth", "1906", "I have it."),
        ('{"q": "A b"}', "[1, 2]", " The list is short."),
    ],
)
def test_guesses_without_colours(given, result, thought):
    text = (
        "> Entering new AgentExecutor chain...\nI ask about France or an iPhone.\nAction: ask\n"
        f"Action Input: {given}{result}{thought}\nFinal Answer: x\n\n> Finished chain.\n"
    )
    assert calls(replay(only_run(text))) == [("ask", given, result)]


def test_a_tools_exception_keeps_its_type():
    seen = replay(only_run(sample("tool raises").text)).steps[-1].observations[0]
    assert seen.result.failure.type == "ZeroDivisionError"
    assert seen.result.text == "integer division or modulo by zero"


def test_the_question_is_taken_from_what_the_program_printed():
    assert only_run(sample("direct").text).scenario.question == "What is asked?"
    assert only_run(f"Question: Why?\n{sample('healthy').text}").scenario.question == "Why?"
    assert "does not give the question" in only_run(sample("healthy").text).scenario.description


@pytest.mark.parametrize("escape", ["", "^[", "\\x1b", "\\u001b", "←"])
def test_colour_codes_that_pasting_damaged_still_count(escape):
    text = sample("several lines").text
    assert essence(import_runs(text.replace("\x1b", escape))) == essence(import_runs(text))


@pytest.mark.parametrize("colours", ["text", "colourless"])
def test_many_runs_in_one_log(colours):
    texts = [getattr(sample(case), colours) for case in CASES]
    imported = import_runs("Loading…\n" + "".join(texts))
    assert essence(imported) == [essence(import_runs(text))[0] for text in texts]
    assert imported.set_aside[0] == (1, "Loading…")


def test_a_chain_that_a_tool_runs_is_set_aside():
    inner = (
        "\n\n\x1b[1m> Entering new LLMMathChain chain...\x1b[0m\n"
        "84/2\x1b[32;1m\x1b[1;3m84 / 2\x1b[0m\nAnswer: 42\n\x1b[1m> Finished chain.\x1b[0m\n"
    )
    log = sample("sums")
    text = log.text.replace("84/2\x1b[0m", f"84/2\x1b[0m{inner}")
    assert_replays(text, log, "answered")
    assert "Answer: 42" in [line.text for line in import_runs(text).set_aside]


@pytest.mark.parametrize("colours", ["text", "colourless"])
def test_a_log_cut_at_either_end_keeps_its_steps(colours):
    log = sample("healthy")
    text = getattr(log, colours)
    trace = replay(only_run(text[: text.index("know the final")]))
    assert (calls(trace)[0], len(trace.steps), trace.stop) == (log.steps[0], 2, "script-ended")
    assert_replays(text.split("\n", 3)[3], log, "answered")


@pytest.mark.parametrize("given", ["why KeyError: x", "x Observation: 3"])
def test_no_finding_rests_on_a_guessed_boundary(given):
    text = (
        "> Entering new AgentExecutor chain...\nI ask.\nAction: ask\n"
        f"Action Input: {given}Nothing found. I know.\nFinal Answer: 42\n\n> Finished chain.\n"
    )
    run = only_run(text)
    assert ([mark.kind for mark in run.scenario.marks], codes(replay(run))) == (["guess"], set())
