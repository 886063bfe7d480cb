"""The editor's requests beside the run itself: a menu, a conversion, a trial call."""

from __future__ import annotations

from playground.engine.display.steps import spelled_out
from playground.engine.running import Answer, Draft
from playground.engine.visitor import Visitor
from react_core.agent import Format, Tools
from react_core.errors import InputError
from react_core.formats import NAMES, get_format
from react_core.formats.breaking import breakages
from react_core.formats.convert import convert
from react_core.run import Call
from react_core.scenario.load import load_data
from react_core.scenario.schema import ReactiveReply, Scenario


def break_menu(visitor: Visitor, draft: Draft, text: str, number: int) -> Answer:
    played = visitor.played.get("bench")

    def raises(call: Call) -> bool:
        if not played or visitor.host.has_side_effects(played.scenario):
            return False
        return played.agent.toolbox.call(None, call)[0].failure is not None

    found = breakages(text, *_reading_of(visitor, load_data(draft), number), raises)
    kinds = [entry.finding for entry in found]
    found = sorted(found, key=lambda entry: kinds.index(entry.finding))
    return {"entries": [[entry.label, entry.finding, entry.reply] for entry in found]}


def convert_script(visitor: Visitor, draft: Draft, name: str) -> Answer:
    """Rewrite the script from the format `name` into the draft's own."""
    scenario, tools = load_data(draft), _known_tools(visitor)
    if name not in NAMES:
        raise InputError(f"there is no format called {name}")
    source = get_format(name, scenario.reader, scenario.thoughts)
    target = get_format(scenario.format, "strict", scenario.thoughts)
    left_alone: set[int] = set()

    def rewritten(reply: str, number: int) -> str:
        result = convert(reply, source, target, tools, number)
        if result is None:
            left_alone.add(number)
        return reply if result is None else result

    def entry(reply: str | ReactiveReply, number: int) -> object:
        if isinstance(reply, str):
            return rewritten(reply, number)
        rules = [
            {**rule.model_dump(exclude_defaults=True), "reply": rewritten(rule.reply, number)}
            for rule in reply.rules
        ]
        return {"rules": rules, "default": rewritten(reply.default, number)}

    replies = [entry(reply, number) for number, reply in enumerate(scenario.replies, 1)]
    return {"replies": replies, "leftAlone": sorted(left_alone)}


def try_tool(visitor: Visitor, draft: Draft, name: str, text: str) -> Answer:
    toolbox = visitor.host.agent(load_data(draft)).toolbox
    if name not in toolbox.tools:
        raise InputError(f"the tool code defines no tool called {name}")
    call = Call(name, text)
    result, _state = toolbox.call(None, call)
    shown = {"call": spelled_out(call), "text": result.text, "printed": result.printed}
    if failure := result.failure:
        return {**shown, "raised": failure.type, "line": failure.line, "advice": failure.advice}
    return shown


def _known_tools(visitor: Visitor) -> Tools:
    """From the last run that worked: the code on screen may be half typed."""
    played = visitor.played.get("bench")
    return played.agent.toolbox.tools if played else {}


def _reading_of(visitor: Visitor, scenario: Scenario, number: int) -> tuple[Format, Tools, int]:
    """How that reply is read, and its place in its own run: a strategy's parts differ."""
    played = visitor.played.get("bench")
    if played is None or played.scenario != scenario:
        format = get_format(scenario.format, scenario.reader, scenario.thoughts)
        return format, _known_tools(visitor), number
    begun = [part for part in played.trace.parts if part.run.earlier_calls < number]
    part = (begun or played.trace.parts)[-1]
    return part.agent.format, part.agent.toolbox.tools, number - part.run.earlier_calls
