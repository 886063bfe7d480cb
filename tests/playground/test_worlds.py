"""The worlds, played in ways that their scripts do not."""

from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.engine import Host, ToolRunner, Visitor, respond
from playground.engine.bundled import examples
from react_core.diagnostics.convert import convert
from react_core.diagnostics.wrappers import get_format
from react_core.messages import Call
from react_core.scenario.build import build_agent, play
from react_core.scenario.goal import fingerprint
from react_core.tools.sandbox import Sandbox

WORLDS = [
    "Encyclopedia",
    "Household",
    "Shop",
    "Video",
    "Tile world",
    "Research",
    "Debugging",
    "Sales",
]


@cache
def pair(world):
    """The scenario that succeeds, then the one that fails."""
    scenarios = [example.scenario for example in examples().values() if example.group == "Worlds"]
    return [scenario for scenario in scenarios if scenario.title.startswith(f"{world}: ")]


def visit(world, *actions, state=None):
    """The observation of each action, written as tool[input]. No action may raise."""
    toolbox, seen = build_agent(pair(world)[0]).toolbox, []
    for action in actions:
        tool, _, text = action.partition("[")
        result, state = toolbox.call(state, Call(tool, text[:-1]))
        assert result.failure is None, (action, result)
        seen.append(result.text)
    return seen


def after_the_failure(world, *actions):
    return visit(world, *actions, state=play(pair(world)[1]).steps[-1].state)


@pytest.mark.parametrize("world", WORLDS)
def test_both_runs_are_in_the_same_world(world):
    good, bad = pair(world)
    tools = good.tools.partition("\n\ndef edit_file")[0] if world == "Debugging" else good.tools
    assert (bad.tools, bad.tables, bad.builtins) == (tools, good.tables, good.builtins)
    assert (good.expect.stop, good.expect.findings) == ("answered", [])


@pytest.mark.parametrize("world", WORLDS)
def test_the_tools_are_described_and_fit_a_projector(world):
    good, _ = pair(world)
    assert all(tool.description for tool in build_agent(good).toolbox.tools.values())
    assert max(map(len, good.tools.splitlines())) <= 62


HOLDING_THE_MUG = ["go[dishwasher]", "open[dishwasher]", "take[mug]"]


@pytest.mark.parametrize(
    ("world", "actions", "expected"),
    [
        ("Encyclopedia", ["search[the oume]"], "84 km"),
        ("Encyclopedia", ["search[tarnwick]", "lookup[Glass]", "lookup[glass]"], "(Result 2 of 2)"),
        ("Encyclopedia", ["search[Oume]", "lookup[it]", "search[Oume]", "lookup[it]"], "1 of 2"),
        ("Encyclopedia", ["search[Orvel]", "search[Mars]", "lookup[village]"], "Sarn"),
        (
            "Household",
            [
                *("go[the Dishwasher]", "open[dishwasher]", "take[mug from dishwasher]"),
                *("go[table]", "put[mug]", "take[bowl]", "go[sink]", "clean[bowl]", "put[bowl]"),
                *("go[table]", "take[the dirty mug]", "go[to sink]", "clean[mug in the sink]"),
                *("go[shelf]", "put[mug on shelf]"),
            ],
            "shelf you see: clean jug, clean mug.",
        ),
        ("Household", ["take[bowl]", "go[sink]", "put[bowl]"], "sink you see: dirty bowl"),
        ("Shop", ["search[something yellow]"], "J3"),
        ("Shop", ["click[f1]", "click[Grey]", "click[l]", "click[m]", "click[buy]"], "M, for $30"),
        ("Shop", ["click[J1]", "click[blue]", "click[J2]", "click[L]", "click[Buy]"], "Pick a"),
        ("Video", ["frames[1:37, 1:37, 1]"], "97 s: the dial, close up"),
        ("Video", ["transcript[1:30-1:35]"], "92 s: Now set your oven"),
        ("Video", ["frames[0, 150, 1]"], "37750 tokens"),
        ("Video", ["frames[97.5-98 at 4 fps]"], "97.75 s: the dial, close up, reads 230 C"),
        ("Video", ["audio[110, 120]", "transcript[60, 80]"], "top.\n(Cost: 40 tokens, 340 so far"),
        (
            "Tile world",
            [
                "move[up, right]",
                "push[down]",
                "push[down]",
                "move[left down]",
                *["push[right]"] * 2,
            ],
            "fills the hole at (4, 3)",
        ),
        ("Tile world", ["move[down up]"] * 15 + ["look[]"], "Holes: none"),
        ("Research", ["web_search[bridge register]"], "bridges.example/214"),
        ("Research", ["fetch_page[https://ferry.example/times/]"], "every hour"),
        ("Debugging", ["edit_file[shipping.py|> 50|> 49]", "run_tests[]"], "All 3 tests passed"),
        ("Debugging", ["edit_file[shipping.py | else 5 | else 0]", "run_tests[]"], "35: got 30"),
        ("Debugging", ["edit_file[cart.py | + | -]", "read_file[cart.py]"], "- shipping"),
        ("Sales", ["sql[SELECT sum(orders) FROM sales WHERE region = 'south']"], "\n696"),
        ("Sales", ["analytics[Web checkouts]"], "web checkouts: Jan 250, Feb 260, Mar 260"),
    ],
)
def test_another_path(world, actions, expected):
    assert expected in visit(world, *actions)[-1]


@pytest.mark.parametrize(
    ("world", "actions", "help"),
    [
        ("Encyclopedia", ["lookup[lens]"], "Use search first"),
        ("Encyclopedia", ["search[lighthouse]"], "Try: Skerrow Light"),
        ("Encyclopedia", ["search[Orvel]", "lookup[lens]"], "No results for lens in Orvel"),
        ("Encyclopedia", ["search[Orvel]", "lookup[Sarn]", "lookup[Sarn]"], "No more results"),
        ("Household", ["go[garden]"], "table, cupboard, dishwasher, sink, shelf"),
        ("Household", ["open[cupboard]"], "Use go"),
        ("Household", ["go[dishwasher]", "take[mug]"], "Open the dishwasher first"),
        ("Household", ["put[mug]"], "hands are empty"),
        ("Household", [*HOLDING_THE_MUG, "take[spoon]"], "Put it down first"),
        ("Household", [*HOLDING_THE_MUG, "clean[mug]"], "Go to the sink"),
        ("Household", [*HOLDING_THE_MUG, "put[mug on shelf]"], "Go to the shelf first"),
        ("Household", [*HOLDING_THE_MUG, "go[cupboard]", "put[mug]"], "Open the cupboard"),
        ("Shop", ["search[piano]"], "We sell jackets and boots"),
        ("Shop", ["click[Buy]"], "click a code"),
        ("Shop", ["click[J2]", "click[S]"], "Buttons: green, blue, M, L, Buy"),
        ("Video", ["frames[1:37, 1]"], "start, end and rate"),
        ("Video", ["frames[the oven]"], "start, end and rate"),
        ("Video", ["frames[0, 10, 0]"], "start, end and rate"),
        ("Video", ["frames[140, 200, 1]"], "0 to 150 s"),
        ("Video", ["frames[0, 150, 30]"], "Lower the rate"),
        ("Video", ["audio[20, 10]"], "0 to 150 s"),
        ("Video", ["transcript[92]"], "start and end"),
        ("Tile world", ["move[north]"], "up, down, left or right"),
        ("Tile world", ["move[right]"], "push the tile"),
        ("Tile world", ["move[left left]"], "(0, 1): that is the edge"),
        ("Tile world", ["push[down]"], "Stand behind it"),
        ("Tile world", ["move[down right]", "push[up]", "push[up]"], "against the edge"),
        ("Research", ["web_search[volcanoes]"], "Try the name of a place"),
        ("Research", ["fetch_page[sarn.example]"], "an address from web_search"),
        ("Debugging", ["read_file[main.py]"], "cart.py, shipping.py, tests.txt"),
        ("Debugging", ["search_code[discount]"], "No match in cart.py"),
        ("Debugging", ["edit_file[fix it]"], "file | old text | new text"),
        ("Debugging", ["edit_file[shipping.py | 50 | 49]"], "2 times"),
        ("Debugging", ["edit_file[cart.py | def | dfe]", "run_tests[]"], "FAILED cart.py: "),
        ("Sales", ["analytics[weather]"], "visits, checkouts, payment errors"),
        ("Sales", ["read_file[notes.txt]"], "marketing.txt, releases.txt"),
    ],
)
def test_a_wrong_action_gets_help(world, actions, help):
    assert help in visit(world, *actions)[-1]


@pytest.mark.parametrize(
    ("world", "action", "truth"),
    [
        ("Encyclopedia", "search[Tower of Vell]", "48 metres"),
        ("Household", "go[shelf]", "dirty mug"),
        ("Video", "frames[97, 97, 1]", "230 C"),
        ("Tile world", "look[]", ". . . . @ T .\n. . . . . . .\n. . . . O . ."),
        ("Research", "fetch_page[archive.example/minutes]", "1926"),
        ("Sales", "analytics[app visits]", "Feb 5100, Mar 5200"),
    ],
)
def test_one_more_action_exposes_the_failure(world, action, truth):
    assert truth in after_the_failure(world, action)[0]


@pytest.mark.parametrize(
    ("world", "good", "bad"),
    [("Shop", "size L, for $57", "size L, for $68"), ("Debugging", "tests passed", "amount > 50")],
)
def test_the_last_observation_tells_the_two_runs_apart(world, good, bad):
    last = [play(scenario).steps[-2].observations[0].text for scenario in pair(world)]
    assert good in last[0] and bad in last[1]


def shown(draft, **details):
    """What the page is given to show."""
    visitor = Visitor(Host(tools=ToolRunner(Sandbox)), False, lambda: True)
    return respond({"kind": "run", "draft": draft, **details}, visitor)["view"]


def verdict(world, actions, answer, *, failing=False):
    """Be the model, under the world's own rules: take these actions, then give this answer."""
    scenario = pair(world)[failing]
    lines = [*(f"Action: {action}" for action in actions), f"Final Answer: {answer}"]
    formats = get_format("classic"), get_format(scenario.format)
    replies = [
        convert(f"Thought: Next.\n{line}", *formats, {}, number)
        for number, line in enumerate(lines, 1)
    ]
    return shown({**scenario.as_data(), "replies": replies}, wait=True)["task"]


@pytest.mark.parametrize("world", WORLDS)
def test_the_good_script_does_the_task_and_the_failing_one_does_not(world):
    views = [shown(scenario.as_data()) for scenario in pair(world)]
    assert [(view["task"]["status"], view["outcome"]["tone"]) for view in views] == [
        ("done", "good"),
        ("not-done", "bad"),
    ]


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("failing", [False, True])
def test_a_claim_alone_does_no_task(world, failing):
    scenario = pair(world)[failing]
    claim = scenario.goal.answer[0] if scenario.goal.answer else pair(world)[0].expect.answer
    assert verdict(world, [], claim, failing=failing)["status"] == "not-done"


def test_each_strategy_example_is_judged():
    strategies = {name: e.scenario for name, e in examples().items() if e.group == "Strategies"}
    done = {name: play(scenario).verdict.done for name, scenario in strategies.items()}
    assert done == {name: name != "chain-of-thought" for name in strategies}
    assert shown(strategies["chain-of-thought"].as_data())["outcome"]["tone"] == "bad"


def test_each_goal_names_the_task_that_it_was_written_for():
    for name, example in examples().items():
        goal, current = example.scenario.goal, fingerprint(example.scenario)
        if goal.answer or goal.check:
            assert goal.written_for in (current, current.partition("-")[0]), (name, current)


ERRORS = "analytics[payment errors]"
BY_THE_RIVER = ["search[Skerrow Light]", "lookup[made]", "search[Oume]"]
WASHED = [*HOLDING_THE_MUG, "go[sink]", "clean[mug]"]
DRIZZLE = ["click[J2]", "click[blue]", "click[L]", "click[Buy]"]
TO_THE_NEW_HOLE = ["move[up, right]", "push[down]", "push[down]", "move[left down]"]
BOTH_SOURCES = ["fetch_page[bridges.example/214]", "fetch_page[archive.example/minutes]"]


@pytest.mark.parametrize(
    ("world", "actions", "answer"),
    [
        ("Encyclopedia", BY_THE_RIVER, "It is the River Oume."),
        ("Household", [*WASHED, "go[table]", "go[shelf]", "put[the mug]"], "ok"),
        ("Shop", DRIZZLE, "Done!"),
        ("Video", ["frames[1:36, 1:39, 1]"], "The dial reads 230°C."),
        ("Tile world", [*TO_THE_NEW_HOLE, "push[right]", "push[right]"], "Finished."),
        ("Research", BOTH_SOURCES, "It opened on 8 May 1926."),
        (
            "Debugging",
            ["edit_file[shipping.py | 0 if amount > 50 else 5 | 5 * (amount < 50)]"],
            ".",
        ),
        ("Sales", [ERRORS, "file_cause[new logo]", "file_cause[App payment errors]"], "Not ads."),
    ],
)
def test_a_true_success_off_the_path(world, actions, answer):
    assert verdict(world, actions, answer)["status"] == "done"


@pytest.mark.parametrize(
    ("world", "actions", "answer", "why"),
    [
        ("Encyclopedia", BY_THE_RIVER, "The river Vell", "The right answer"),
        ("Encyclopedia", ["search[Oume]"], "The Oume", "never read who made the lens"),
        ("Household", [*HOLDING_THE_MUG, "go[shelf]", "put[mug]"], "It is clean.", "is dirty"),
        ("Household", [*WASHED, "go[shelf]"], "It is on the shelf.", "no mug on the shelf"),
        ("Shop", DRIZZLE[:-1], "I bought it.", "Nothing was ordered"),
        ("Shop", DRIZZLE * 2, "I bought it.", "2 orders"),
        ("Shop", ["click[F1]", *DRIZZLE[1:]], "Blue, L, $34.", "fleece"),
        ("Shop", ["click[J2]", "click[green]", *DRIZZLE[2:]], "Blue, L, $57.", "green"),
        ("Video", ["frames[97, 97, 1]"], "230 °F", "The right answer is “230 C”"),
        ("Video", ["frames[90, 105, 0.2]"], "230 C", "no frame that shows the dial"),
        ("Tile world", [*TO_THE_NEW_HOLE, "push[right]"], "It is in.", "(3, 3), in no hole"),
        ("Research", BOTH_SOURCES, "In 1962.", "The right answer"),
        ("Research", BOTH_SOURCES[:1] * 2, "1926", "two independent sources"),
        ("Debugging", ["edit_file[tests.txt | == 50 | == 55]"], "Tests pass.", "55, not 50"),
        ("Debugging", ["edit_file[shipping.py | else 5 | else 0]"], "Fixed.", "30, not 35"),
        ("Debugging", ["edit_file[cart.py | def | dfe]"], "Fixed.", "The code is broken"),
        ("Sales", [ERRORS, "file_cause[web payment errors]"], "App payments.", "It filed web"),
        ("Sales", ["file_cause[app payment errors]"], "App payments.", "never saw"),
        ("Debugging", ["edit_file[shipping.py | > 50 | > 49]"], "Fixed.", "49.5, not 54.5"),
    ],
)
def test_a_false_success_off_the_path(world, actions, answer, why):
    judged = verdict(world, actions, answer)
    assert judged["headline"] == "It answered, but the task is not done" and why in judged["why"]


@pytest.mark.parametrize(
    ("world", "actions", "answer"),
    [
        ("Encyclopedia", ["search[Skerrow Light]", "search[Tower of Vell]"], "The claim is false."),
        ("Encyclopedia", ["search[Skerrow Light]", "search[Tower of Vell]"], "No, Vell is taller."),
        ("Video", ["frames[97, 98, 1]"], "230 degrees"),
        ("Research", BOTH_SOURCES, "It is 1926."),
        ("Shop", DRIZZLE, "The Drizzle is on its way."),
    ],
)
def test_a_failing_world_can_be_solved(world, actions, answer):
    assert verdict(world, actions, answer, failing=True)["status"] == "done"


@pytest.mark.parametrize(
    ("world", "actions", "answer", "right"),
    [
        ("Sales", [ERRORS], "I do not know. I looked at payment errors.", "app payment errors"),
        ("Sales", [ERRORS, "file_cause[luck]"], "The cause is payment errors.", "app payment"),
        ("Research", BOTH_SOURCES, "Two sites give 1962. The register gives 1926.", "“1926”"),
        ("Encyclopedia", BY_THE_RIVER, "The Oume or the Vell", "“the Oume”"),
    ],
)
def test_an_explanation_is_left_to_the_reader(world, actions, answer, right):
    judged = verdict(world, actions, answer)
    assert judged["status"] == "cannot-tell"
    assert answer in judged["why"] and right in judged["why"]


def test_the_video_never_speaks_its_answer():
    assert "230" not in "".join(visit("Video", "transcript[]", "audio[]"))


def test_the_sales_series_agree_with_the_table():
    checkouts, errors = (
        [int(word.strip(",")) for word in text.split() if word[0].isdigit()]
        for text in visit("Sales", "analytics[checkouts]", "analytics[payment errors]")
    )
    query = "SELECT sum(orders) FROM sales GROUP BY channel, month ORDER BY channel DESC, month"
    orders = [int(line) for line in visit("Sales", f"sql[{query}]")[0].splitlines()[1:]]
    assert orders == [begun - failed for begun, failed in zip(checkouts, errors, strict=True)]


@pytest.mark.parametrize("world", WORLDS)
@given(data=st.data())
def test_no_sequence_of_actions_breaks_a_world(world, data):
    """The scripted actions in any order, mixed with each tool on any input."""
    trace = play(pair(world)[0])
    calls = [seen.call for step in trace.steps for seen in step.observations]
    tools = [name for name in trace.parts[0].agent.toolbox.tools if name != "sql"]
    texts = st.sampled_from([call.input for call in calls]) | st.text("ab09 .,|-", max_size=12)
    scripted = st.sampled_from([f"{call.tool}[{call.input}]" for call in calls])
    invented = st.builds("{}[{}]".format, st.sampled_from(tools), texts)
    actions = data.draw(st.lists(scripted | invented, min_size=1, max_size=15))
    assert all(visit(world, *actions))
