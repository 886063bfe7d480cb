"""The editor's requests beside the run itself: Break it, a change of format, a trial call."""

from collections import Counter
from contextlib import suppress
from typing import NotRequired, TypedDict

from playground.engine.host import Host, Visitor
from playground.engine.running import DescribedTools, Draft
from playground.engine.step_view import MessageView, message_view
from react_core import arguments
from react_core.agent import Format, Tools
from react_core.diagnostics.breaking import breakages
from react_core.diagnostics.convert import convert
from react_core.diagnostics.findings.bad_arguments import with_implied_types
from react_core.diagnostics.findings.parsing import review
from react_core.diagnostics.wrappers import get_format, strict_of
from react_core.errors import InputError
from react_core.formats import NAMES
from react_core.json_text import load
from react_core.messages import Call, parse_reply
from react_core.run import Malformed
from react_core.scenario.build import build_agent
from react_core.scenario.evaluation import Evaluation, evaluate
from react_core.scenario.load import load_data
from react_core.scenario.schema import ReactiveReply, Scenario
from react_core.tools.source import SourceError


class BreakMenu(TypedDict):
    # Each is a label, the code of the finding that it leads to, and the broken reply.
    entries: list[tuple[str, str, str]]
    # The reply as it is now, if it is a native message.
    fields: MessageView | None


class RewrittenScript(TypedDict):
    replies: list[object]
    # The formats that the replies were in.
    sources: list[str]
    # The numbers of the replies that were rewritten, and of those that could not be.
    changed: list[int]
    leftAlone: list[int]


class TrialCall(TypedDict):
    call: str
    text: str
    printed: str
    raised: NotRequired[str]
    line: NotRequired[int | None]
    advice: NotRequired[str]


def break_menu(visitor: Visitor, draft: Draft, text: str, number: int) -> BreakMenu:
    """The ways to break reply `number`, whose `text` is that of the rule that fired, if any."""
    scenario = load_data(draft)
    parts = _dry_run(visitor.host, scenario).trace.parts
    # Each part of a strategy may have a format and tools of its own.
    part = ([part for part in parts if part.run.earlier_calls < number] or parts)[-1]
    format, toolbox = part.agent.format, part.agent.toolbox

    def raises(call: Call) -> bool:
        # The sandbox cannot tell what a tool would do outside it.
        if visitor.host.has_side_effects(scenario):
            return False
        return toolbox.call(None, call)[0].failure is not None

    found = breakages(text, format, toolbox.tools, number - part.run.earlier_calls, raises)
    codes = [entry.finding for entry in found]
    found = sorted(found, key=lambda entry: codes.index(entry.finding))
    entries = [(entry.label, entry.finding, entry.reply) for entry in found]
    return {"entries": entries, "fields": message_view(text) if format.chat else None}


def convert_script(visitor: Visitor, draft: Draft, name: str) -> RewrittenScript:
    """The script in the format `name`, whichever formats its replies are in."""
    if name not in NAMES:
        raise InputError(f"there is no format called {name}")
    run = _dry_run(visitor.host, load_data(draft))
    tools = dict(run.agent.toolbox.tools)
    # A parameter with no annotation is written as a number if the run shows that it wants one.
    for step in run.trace.steps:
        for seen in step.tool_calls:
            if seen.call and (tool := tools.get(seen.call.tool)):
                tools[tool.name] = with_implied_types(tool, seen.call, seen.result)
    return _rewritten_script(run.scenario, name, tools)


def try_tool(visitor: Visitor, draft: Draft, name: str, text: str) -> TrialCall:
    """A JSON object with the parameters' names is keyword arguments. Any other input is text."""
    agent = visitor.host.agent(load_data(draft))
    toolbox = agent.toolbox
    if name not in toolbox.tools:
        raise InputError(f"the tool code defines no tool called {name}")
    tool, call = toolbox.tools[name], Call(name, text)
    with suppress(ValueError):
        given = load(text)
        if isinstance(given, dict) and given.keys() & {each.name for each in tool.parameters}:
            call = Call(name, given)
    if agent.policy.check_arguments != "off":
        converted = arguments.convert(tool, call.input)
        call = call if converted.argument_errors else Call(name, converted.arguments)
    result, _state = toolbox.call(None, call)
    shown: TrialCall = {"call": call.spelled_out, "text": result.text, "printed": result.printed}
    if failure := result.failure:
        return {**shown, "raised": failure.type, "line": failure.line, "advice": failure.advice}
    return shown


def _dry_run(host: Host, scenario: Scenario) -> Evaluation:
    """A run with no side effects. Tools that the sandbox cannot define are read, and not run."""
    try:
        return host.evaluate_isolated(scenario)
    except SourceError as error:
        # A busy sandbox must not change the answer.
        if error.kind == "unavailable":
            raise
    try:
        return evaluate(scenario, build_agent(scenario, DescribedTools))
    except SourceError as error:
        raise InputError(f"Mend the tool code first: {error}") from error


def _rewritten_script(scenario: Scenario, name: str, tools: Tools) -> RewrittenScript:
    target = get_format(name, "strict", scenario.thoughts)
    formats = [get_format(each, "strict", scenario.thoughts) for each in NAMES]
    readers = _readers([t for entry in scenario.replies for t in _texts(entry)], formats, tools)
    # An answer such as `Final Answer: 4` fits several formats, so the other replies decide.
    votes = Counter(format for listed in readers.values() for format in listed)
    sources: list[str] = []
    changed: set[int] = set()
    left_alone: set[int] = set()

    def rewritten(reply: str, number: int) -> str:
        candidates = sorted(readers[reply], key=lambda format: -votes[format])
        if target in candidates and not review(reply, tools, target, 1):
            return reply
        if scenario.reader == "forgiving":
            likeliest = max(candidates or formats, key=lambda format: votes[format])
            candidates.append(get_format(likeliest.name, "forgiving", scenario.thoughts))
        for source in candidates:
            if (result := convert(reply, source, target, tools, number)) not in (None, reply):
                sources.append(source.name)
                changed.add(number)
                return str(result)
        left_alone.update([] if target in candidates else [number])
        return reply

    def entry(reply: str | ReactiveReply, number: int) -> object:
        if isinstance(reply, str):
            return rewritten(reply, number)
        rules = [
            {**rule.model_dump(exclude_defaults=True), "reply": rewritten(rule.reply, number)}
            for rule in reply.rules
        ]
        return {"rules": rules, "default": rewritten(reply.default, number)}

    return {
        "replies": [entry(reply, number) for number, reply in enumerate(scenario.replies, 1)],
        "sources": list(dict.fromkeys(sources)),
        "changed": sorted(changed),
        "leftAlone": sorted(left_alone),
    }


def _texts(entry: str | ReactiveReply) -> list[str]:
    return [entry] if isinstance(entry, str) else [*(r.reply for r in entry.rules), entry.default]


def _readers(replies: list[str], formats: list[Format], tools: Tools) -> dict[str, list[Format]]:
    """The formats that accept each reply."""

    def accepts(format: Format, reply: str) -> bool:
        is_thought = reply.startswith("Thought")  # which only the sparse wrapper accepts
        read = format.parse if is_thought else strict_of(format).read
        return not isinstance(read(reply, tools), Malformed)

    def is_message(reply: str) -> bool:
        message = parse_reply(reply)
        return message.broken or message.text != reply

    in_text = {
        reply: [] if is_message(reply) else [f for f in formats if not f.chat and accepts(f, reply)]
        for reply in replies
    }
    # A chat format takes any text for an answer, but among labelled replies that is a faulty one.
    is_chat = any(map(is_message, replies)) or not any(in_text.values())
    return {
        reply: listed or [f for f in formats if f.chat and is_chat and accepts(f, reply)]
        for reply, listed in in_text.items()
    }
