"""The log in the lesson on reading one is a real framework's. Run this file to make it again."""

import asyncio
import json

from playground.teaching.lessons.pack import BUNDLED_COURSES, courses
from react_core.logs import import_bytes
from react_core.scenario.build import play
from react_core.testing.standin import StandIn
from tests.driver import missing

LESSON = courses()[1].lessons["read-a-log"]
LOG = BUNDLED_COURSES[1] / LESSON.id / "log.json"


def find_order(order: int):
    """Says what was bought, and for how much."""
    return {"order": order, "item": "kettle", "total_pence": 4500}


async def make_log():
    try:
        import pydantic_ai
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider
    except ImportError as error:
        missing(f"{error.name} is not installed; it is in the dependency group `oracles`")
    tools = {}
    exec(LESSON.start.tools, tools)
    with StandIn(LESSON.start.replies) as server:
        provider = OpenAIProvider(base_url=server.url, api_key="none")
        model = OpenAIChatModel("scripted", provider=provider)
        async with pydantic_ai.Agent(model, tools=[find_order, tools["refund"]]) as agent:
            return (await agent.run(LESSON.start.question)).all_messages_json()


def events(scenario):
    trace = play(scenario)
    seen = [(each.call, each.text) for step in trace.steps for each in step.observations]
    return scenario.question, seen, trace.answer


def imported(log):
    [run] = import_bytes(log).runs
    return run.scenario


def test_the_lesson_opens_on_what_the_log_holds():
    assert events(LESSON.start) == events(imported(LOG.read_bytes()))


def test_the_lesson_quotes_the_log():
    quoted = json.loads("{" + LESSON.text.text.split("```")[1] + "}")
    logged = json.loads(LOG.read_bytes())[2]["parts"][0]
    assert quoted == {key: logged[key] for key in quoted}


def test_pydantic_ai_writes_that_log():
    assert events(imported(asyncio.run(make_log()))) == events(LESSON.start)


if __name__ == "__main__":
    LOG.write_bytes(asyncio.run(make_log()) + b"\n")
