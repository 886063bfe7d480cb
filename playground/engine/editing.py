"""The editor's requests beside the run itself: a menu, a conversion, a trial call."""

from __future__ import annotations

from playground.engine.host import Visitor
from playground.engine.rewriting import rewritten_script
from playground.engine.running import Answer, Draft
from playground.engine.view import message_view, spelled_out
from react_core.agent import Format, Tools
from react_core.diagnostics.argument_repair import used_as_numbers, with_numbers
from react_core.diagnostics.breaking import breakages
from react_core.diagnostics.wrappers import get_format
from react_core.errors import InputError
from react_core.run import Call
from react_core.scenario.load import load_data
from react_core.scenario.schema import Scenario


def break_menu(visitor: Visitor, draft: Draft, text: str, number: int) -> Answer:
    played = visitor.played.get("bench")

    def raises(call: Call) -> bool:
        if not played or visitor.host.has_side_effects(played.scenario):
            return False
        return played.agent.toolbox.call(None, call)[0].failure is not None

    format, tools, place = _reading_of(visitor, load_data(draft), number)
    found = breakages(text, format, tools, place, raises)
    kinds = [entry.finding for entry in found]
    found = sorted(found, key=lambda entry: kinds.index(entry.finding))
    entries = [[entry.label, entry.finding, entry.reply] for entry in found]
    return {"entries": entries, "fields": message_view(text) if format.chat else None}


def convert_script(visitor: Visitor, draft: Draft, name: str) -> Answer:
    """The script in the format `name`, whichever formats its replies are in."""
    return rewritten_script(load_data(draft), name, _tools_as_used(visitor))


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


def _tools_as_used(visitor: Visitor) -> Tools:
    """With what the last run showed of the parameters that want a number."""
    tools, played = dict(_known_tools(visitor)), visitor.played.get("bench")
    for step in played.trace.steps if played else ():
        for seen in step.observations:
            if seen.call and (tool := tools.get(seen.call.tool)):
                tools[tool.name] = with_numbers(tool, used_as_numbers(tool, seen))
    return tools


def _reading_of(visitor: Visitor, scenario: Scenario, number: int) -> tuple[Format, Tools, int]:
    """How that reply is read, and its place in its own run: a strategy's parts differ."""
    played = visitor.played.get("bench")
    if played is None or played.scenario != scenario:
        format = get_format(scenario.format, scenario.reader, scenario.thoughts)
        return format, _known_tools(visitor), number
    begun = [part for part in played.trace.parts if part.run.earlier_calls < number]
    part = (begun or played.trace.parts)[-1]
    return part.agent.format, part.agent.toolbox.tools, number - part.run.earlier_calls
