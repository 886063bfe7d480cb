"""The editor's requests beside the run itself: menus, conversions, a trial call, a link."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from playground import visitor
from playground.components.channel import Ask
from playground.components.running import NotRun, read_draft
from playground.engine import bundled, host
from playground.engine.display.steps import spelled_out
from react_core.agent import Format, Tools
from react_core.errors import InputError
from react_core.formats import NAMES, get_format
from react_core.formats.breaking import breakages
from react_core.formats.convert import convert
from react_core.run import Call
from react_core.scenario.link import load_link
from react_core.scenario.schema import ReactiveReply, Scenario


@dataclass(frozen=True)
class Context:
    place: str
    draft: Mapping[str, Any]

    @property
    def scenario(self) -> Scenario:
        return read_draft(self.draft)

    @property
    def format(self) -> Format:
        scenario = self.scenario
        return get_format(scenario.format, scenario.reader, scenario.thoughts)

    @property
    def tools(self) -> Tools:
        """From the last run that worked: the code on screen may be half typed."""
        played = visitor.current().played.get(self.place)
        return played.agent.toolbox.tools if played else {}

    def reading_of(self, number: int) -> tuple[Format, Tools, int]:
        """How that reply is read, and its place in its own run: a strategy's parts differ."""
        played = visitor.current().played.get(self.place)
        if played is None or played.scenario != self.scenario:
            return self.format, self.tools, number
        begun = [part for part in played.trace.parts if part.run.earlier_calls < number]
        part = (begun or played.trace.parts)[-1]
        return part.agent.format, part.agent.toolbox.tools, number - part.run.earlier_calls

    def raises(self, call: Call) -> bool:
        played = visitor.current().played.get(self.place)
        if not played or host.current().has_side_effects(played.scenario):
            return False
        return played.agent.toolbox.call(None, call)[0].failure is not None


def answer(ask: Ask, context: Context) -> dict[str, Any]:
    try:
        return HANDLERS[ask.kind](ask, context)
    except (NotRun, InputError) as error:
        return {"error": str(error)}


def _example(ask: Ask, context: Context) -> dict[str, Any]:
    if ask.name not in bundled.examples():
        raise InputError(f"there is no example called {ask.name}")
    return {"draft": bundled.examples()[ask.name].scenario.as_data()}


def _link(ask: Ask, context: Context) -> dict[str, Any]:
    return {"draft": load_link(ask.text).as_data()}


def _breakages(ask: Ask, context: Context) -> dict[str, Any]:
    found = breakages(ask.text, *context.reading_of(ask.number), context.raises)
    kinds = [entry.finding for entry in found]
    found = sorted(found, key=lambda entry: kinds.index(entry.finding))
    return {"entries": [[entry.label, entry.finding, entry.reply] for entry in found]}


def _convert(ask: Ask, context: Context) -> dict[str, Any]:
    """Rewrite the script from the format `ask.name` into the draft's own."""
    scenario, tools = context.scenario, context.tools
    if ask.name not in NAMES:
        raise InputError(f"there is no format called {ask.name}")
    source = get_format(ask.name, scenario.reader, scenario.thoughts)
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


def _try_tool(ask: Ask, context: Context) -> dict[str, Any]:
    toolbox = visitor.current().allowed.agent(context.scenario).toolbox
    if ask.name not in toolbox.tools:
        raise InputError(f"the tool code defines no tool called {ask.name}")
    call = Call(ask.name, ask.text)
    result, _state = toolbox.call(None, call)
    shown = {"call": spelled_out(call), "text": result.text, "printed": result.printed}
    if failure := result.failure:
        return {**shown, "raised": failure.type, "line": failure.line, "advice": failure.advice}
    return shown


HANDLERS: Mapping[str, Callable[[Ask, Context], dict[str, Any]]] = {
    "example": _example,
    "link": _link,
    "breakages": _breakages,
    "convert": _convert,
    "try": _try_tool,
}
