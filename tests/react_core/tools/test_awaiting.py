import asyncio
import json
from contextvars import ContextVar

import pytest

from react_core import make_agent, run_react, start, step

USER = ContextVar("user", default="nobody")


def observed(tool, calls=1):
    listed = [{"function": {"name": "tool", "arguments": "{}"}}] * calls
    agent = make_agent([json.dumps({"tool_calls": listed})], {"tool": tool}, format="native")
    return [seen.text for seen in step(agent, start(agent, "Q?")).steps[0].observations]


async def whose():
    await asyncio.sleep(0)
    return USER.get()


def test_an_async_tool_is_awaited():
    assert observed(whose) == observed(lambda: whose()) == ["nobody"]
    transcript = run_react(lambda _: "Action: t[]", {"t": lambda _: whose()}, "Q?", 1)[1]
    assert transcript[-1] == "Observation: nobody"


@pytest.mark.parametrize("calls", [1, 2])
def test_inside_a_running_event_loop_it_keeps_the_callers_context(calls):
    async def main():
        USER.set("ada")
        return observed(whose, calls)

    assert asyncio.run(main()) == ["ada"] * calls


def test_calls_run_together_and_may_share_what_belongs_to_one_event_loop():
    both = asyncio.Barrier(2)

    async def meet():
        await asyncio.wait_for(both.wait(), 20)
        return "met"

    assert observed(meet, 2) + observed(meet, 2) == ["met"] * 4


@pytest.mark.parametrize("kind", [ValueError, SystemExit, asyncio.CancelledError])
def test_what_it_raises_is_an_observation(kind):
    async def fail():
        raise kind("no")

    assert observed(fail) + observed(whose) == ["Error: no", "nobody"]


@pytest.mark.parametrize("calls", [1, 2])
def test_an_async_tool_may_run_an_agent_with_async_tools(calls):
    async def delegate():
        return observed(whose, calls)[0]

    assert observed(delegate) == ["nobody"]
