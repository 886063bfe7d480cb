import pytest

from react_core.agent import Tool
from react_core.errors import InputError
from react_core.messages import Call
from react_core.run import Result
from react_core.tools.builtin import with_builtins
from react_core.tools.functions import Functions
from react_core.tools.sandbox import Sandbox


class Counter:
    concurrent = False

    def __init__(self, *names):
        self.tools = {name: Tool(name) for name in names}

    def call(self, state, call):
        count = (state or 0) + 1
        return Result(str(count)), count


def test_only_the_named_tools_are_added():
    assert list(with_builtins(Counter("own"), ["sql"], {}, None, Sandbox).tools) == ["own", "sql"]
    assert list(with_builtins(Counter(), ["wikipedia"], {}, None, Sandbox).tools) == [
        "search",
        "lookup",
    ]


def test_the_scenarios_own_function_wins():
    def sql(query):
        """Mine."""
        return "mine"

    toolbox = with_builtins(Functions({"sql": sql}), ["sql"], {}, None, Sandbox)
    assert toolbox.tools["sql"].description == "Mine."
    assert toolbox.call(None, Call("sql", "SELECT 1"))[0].text == "mine"


def test_each_toolbox_keeps_its_own_state_and_an_old_state_can_be_forked():
    toolbox = with_builtins(Counter("own"), ["wikipedia"], {}, Counter("search"), Sandbox)
    states, counts = [None], []
    for name in ("own", "search", "own", "search", "own"):
        result, state = toolbox.call(states[-1], Call(name, ""))
        states.append(state)
        counts.append(result.text)
    assert counts == ["1", "1", "2", "2", "3"]
    assert toolbox.call(states[1], Call("own", ""))[0].text == "2"


@pytest.mark.parametrize("tool", ["search", "lookup"])
def test_wikipedia_says_that_it_is_off(tool):
    result, _ = with_builtins(Counter(), ["wikipedia"], {}, None, Sandbox).call(
        None, Call(tool, "x")
    )
    assert result.failure and "off" in result.text and "--wikipedia" in result.text


def test_bad_csv_is_found_before_any_call():
    with pytest.raises(InputError, match=r"tables\.orders, line 2"):
        with_builtins(Counter(), ["sql"], {"orders": "a,b\n1"}, None, Sandbox)
