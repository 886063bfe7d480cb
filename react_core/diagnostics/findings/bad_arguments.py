"""Arguments that do not fit their tool, whether or not it ran, and those that would."""

import csv
import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from typing import Any

from react_core.agent import Agent, Tool
from react_core.arguments import argument_errors, by_name, convert, schema_of
from react_core.diagnostics.diagnosis import shorten, tidy_spans, with_calls
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.transcript import calls_in, per_step
from react_core.diagnostics.forgiving.loose_json import read_json
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.wrappers import strict_of
from react_core.formats.json_blob import JSON
from react_core.json_text import Span, dump, load, value_span
from react_core.messages import Call, UnreadableCall, parse_reply
from react_core.run import Act, ArgumentError, Observation, Result, Run, Step

# Each finding reads the whole reply again, and one reply can hold thousands of calls.
_MOST_CALLS = 5
_MOST_NAMED = 3
_KINDS = {str: "text", int: "number", float: "number", list: "list", dict: "object"}
_PLURAL = re.compile(r"(?<![su])s$|list|array|data|^(?:people|children)$", re.IGNORECASE)
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,15})?")
_ARITHMETIC_ON_TEXT = re.compile(
    r"'str' and '(?:int|float)'|'(?:int|float)' and 'str'|operand.*'str' and 'str'"
    r'|concatenate str \(not "(?:int|float)"|multiply sequence|real number, not str'
    r"|'str' object cannot be interpreted|type str doesn't define __round__"
)


def with_implied_types(tool: Tool, call: Call, result: Result | None, chat: bool = False) -> Tool:
    """The tool as if annotated, where a parameter has no annotation and the call shows a need."""
    raised = result.failure.type if result and result.failure else ""
    error = result.text[:300] if result and raised == "TypeError" and not result.recorded else ""
    given = by_name(tool, call.input)
    lists = [p for p in tool.parameters if not p.annotation and isinstance(given.get(p.name), list)]

    def implied(name: str) -> str:
        match given.get(name):
            case str(text) if _NUMBER.fullmatch(text) and _ARITHMETIC_ON_TEXT.search(error):
                return "float"
            # It is offered as text, but may well want a list or an object.
            case list() | dict() if raised in ("TypeError", "AttributeError"):
                return "str"
            case [str() | int() | float()] if chat and len(lists) == 1 and not _PLURAL.search(name):
                return "str"
        return ""

    typed = (replace(p, annotation=p.annotation or implied(p.name)) for p in tool.parameters)
    return tool if tool.guessed else replace(tool, parameters=tuple(typed))


@per_step
def bad_arguments(agent: Agent, run: Run, number: int) -> Iterator[Finding]:
    reported = 0
    for place, seen in enumerate(run.steps[number - 1].observations):
        call = seen.call
        if not call or isinstance(call, UnreadableCall) or call.tool not in agent.toolbox.tools:
            continue
        tool = with_implied_types(
            agent.toolbox.tools[call.tool], call, seen.result, agent.format.chat
        )
        # A text format has no way to pass nothing.
        can_fit = tool.parameters or not isinstance(call.input, str)
        if can_fit and reported < _MOST_CALLS and (wrong := argument_errors(tool, call.input)):
            reported += 1
            yield _finding(agent, run, number, place, tool, wrong)


def _finding(
    agent: Agent, run: Run, number: int, place: int, tool: Tool, wrong: Sequence[ArgumentError]
) -> Finding:
    step, format = run.steps[number - 1], strict_of(agent.format)
    seen, first = step.observations[place], wrong[0]
    assert seen.call
    title, cause = (
        _describe(tool, first)[0],
        " ".join(_describe(tool, e)[1] for e in wrong[:_MOST_NAMED]),
    )
    effect, fix, better_format = _effect(seen), None, None
    advice = "Check arguments before the call, and tell the model what was wrong."
    missing = [error.place for error in wrong if error.kind == "missing"]
    switch = f"Switch to the {JSON.name} format, which passes named values of any type, or"
    if format.keywords:
        advice = (
            f"Add {shorten(first.place)} to the call. {advice}"
            if first.kind == "missing"
            else advice
        )
        fix = _fix(agent, run, number, place, tool, wrong)
    elif missing:
        title = f"{tool.name} needs {len(missing) + 1} inputs, and this format passes one"
        cause = (
            f"The {format.name} format passes one text, so the parameter {tool.parameters[0].name}"
            f" got all of it, with nothing left for {' or '.join(missing)}."
        )
        effect = f"No reply in this format can call {tool.name}."
        advice, better_format = f"{switch} make {tool.name} take one text and split it.", JSON.name
    elif seen.converted is None and first.code.endswith("_type"):
        title, better_format = f"{first.place} reached {tool.name} as text", JSON.name
        cause += f" The {format.name} format passes only text."
        advice = f"{switch} annotate {first.place} as str and convert it in the tool."
    implied = set(tool.parameters) - set(agent.toolbox.tools[tool.name].parameters)
    if first.place in (numbers := sorted(p.name for p in implied if p.annotation == "float")):
        title = f"Does {tool.name} want a number for {' and '.join(numbers[:_MOST_NAMED])}?"
        cause = cause.replace("should be a number", "the tool seems to do arithmetic on it")
    given, spans = shorten(seen.call.arguments, 200), tidy_spans(_spans(agent, step, place, wrong))
    found = Finding("bad-arguments", number, title, f"{cause} {effect}", given, advice, spans, fix)
    return replace(found, format=better_format)


def _describe(tool: Tool, error: ArgumentError) -> tuple[str, str]:
    """A title and a sentence."""
    name = shorten(error.place)
    if error.kind == "missing":
        sentence = f"{tool.name} needs {name}, and the call leaves it out."
        return f"The argument {name} is missing", sentence
    if error.kind == "unexpected":
        sentence = f"The call passes {name}, which {tool.name} does not take."
        return f"{tool.name} has no parameter {name}", sentence
    kind = f"the {_KINDS[type(error.value)]} " if type(error.value) in _KINDS else ""
    rule = error.message.partition(" ")[2].replace("a valid integer", "an integer")
    value, rule = kind + shorten(dump(error.value)), shorten(rule.replace("valid ", ""), 200)
    has = "the wrong type" if error.code.endswith("_type") else "a value that is not allowed"
    return f"The argument {name} has {has}", f"{name} is {value}, but {rule}."


def _effect(observation: Observation) -> str:
    if observation.status == "bad-arguments":
        return "The loop checks arguments, so the tool never ran."
    if observation.converted is not None:
        return f"The loop converted the arguments to {shorten(dump(observation.converted), 80)}."
    if observation.status == "ok":
        return f"The tool ran all the same, and returned “{shorten(observation.text)}”."
    return "The call gave no result."


def _spans(agent: Agent, step: Step, place: int, wrong: Sequence[ArgumentError]) -> list[Span]:
    format = strict_of(agent.format)
    if not format.chat:
        move = understand(step.reply, format, agent.toolbox.tools).chosen
        return [move.value_span or move.span] if move else []
    fields = parse_reply(step.reply).call_fields
    if len(fields) != len(step.observations):
        return [(0, len(step.reply))]
    call = fields[place]
    if not call.arguments.text or not isinstance(format.read(step.reply, {}), Act):
        return [call.name.span]
    spans = [value_span(call.arguments.text, error.path) for error in wrong[:_MOST_NAMED]]
    return [call.arguments.to_reply(span) for span in spans]


def _fix(
    agent: Agent, run: Run, number: int, place: int, tool: Tool, wrong: Sequence[ArgumentError]
) -> str | None:
    """From the values in the call or, failing that, from the model's own next try."""
    step, format = run.steps[number - 1], strict_of(agent.format)
    calls = [seen.call for seen in step.observations if seen.call]
    given, at_fault = calls[place].input, {error.path[0] for error in wrong if error.path}
    sound = [item for item in by_name(tool, given).items() if item[0] not in at_fault]
    later = [call for _, call, _ in calls_in(run.steps[number : number + 1])]
    # Among several calls of the tool, the one in the same place is the likeliest retry.
    retries = (
        again
        for call in later[place:] + later[:place]
        if call.tool == tool.name and not argument_errors(tool, again := by_name(tool, call.input))
        if all(again.get(key) == value for key, value in sound)
    )
    right = repaired_arguments(tool, given)
    if right is None and (right := next(retries, None)) is None:
        return None
    calls[place] = replace(calls[place], input=right)
    thought = understand(step.reply, format, agent.toolbox.tools).thought
    if format.chat:
        return with_calls(step.reply, thought, calls, number)
    return format.write(Act(tuple(calls)), thought, number)


_MOST_ERRORS = 10


def repaired_arguments(tool: Tool, given: str | Mapping[str, Any]) -> Mapping[str, Any] | None:
    """Arguments that fit, made only from the values given. None if that takes a new value."""
    arguments = _from_text(tool, given) if isinstance(given, str) else dict(given)
    for _ in range(_MOST_ERRORS):
        wrong = argument_errors(tool, arguments)
        if not wrong:
            return arguments
        tries = _tries(tool, arguments, wrong)
        better = (each for each in tries if len(argument_errors(tool, each)) < len(wrong))
        if (found := next(better, None)) is None:
            break
        arguments = found
    return None


def _from_text(tool: Tool, text: str) -> dict[str, Any]:
    """`2, 3`, `a=2, b=3` or an object, for a tool that needs more than the one text."""
    whole = dict(by_name(tool, text))
    wrong = argument_errors(tool, text)
    # Where the other inputs are optional, a bare comma may be part of a number: 1,000.
    is_list = wrong and len(tool.parameters) > 1 and ", " in text
    if not (is_list or any(error.kind == "missing" for error in wrong)):
        return whole
    written = text.strip() if text.lstrip().startswith("{") else f"{{{text}}}"
    with suppress(ValueError):
        named: dict[str, Any] = read_json(written, 0)[0]
        if named and named.keys() <= set(_names(tool)):
            return named
    with suppress(csv.Error):
        parts = next(csv.reader([text.strip()], skipinitialspace=True))
        if len(parts) <= len(names := _names(tool)):
            typed = {p.name for p in tool.parameters if p.annotation}
            pairs = zip(names, map(str.strip, parts), strict=False)
            return {n: load(p) if n not in typed and _NUMBER.fullmatch(p) else p for n, p in pairs}
    return whole


def _names(tool: Tool) -> list[str]:
    listed = schema_of(tool).get("properties")
    return list(listed) if isinstance(listed, dict) else []


def _tries(
    tool: Tool, arguments: dict[str, Any], wrong: tuple[ArgumentError, ...]
) -> Iterator[dict[str, Any]]:
    first = next((error for error in wrong if error.kind == "value"), wrong[0])
    if first.kind == "value":
        yield from (_with(arguments, first.path, value) for value in _other_values(first.value))
        yield dict(convert(tool, arguments).arguments)
        return
    unused = [name for name in _names(tool) if name not in arguments]
    unknown = [name for name in arguments if name not in _names(tool)]
    is_only_gap = len(unknown) == sum(error.kind == "missing" for error in wrong) == 1
    for name in unknown[:_MOST_ERRORS]:
        if isinstance(inner := arguments[name], dict) and len(arguments) == 1:
            yield inner  # {"arguments": {…}}
        gaps = [str(error.path[0]) for error in wrong if error.kind == "missing"]
        for right in gaps if is_only_gap else difflib.get_close_matches(name[:80], unused, n=1):
            yield {right if key == name else key: value for key, value in arguments.items()}
    yield {name: value for name, value in arguments.items() if name not in unknown}


def _other_values(value: Any) -> Iterator[Any]:
    """The same value with its wrapping taken off, or put on."""
    if isinstance(value, list | dict) and len(value) == 1:
        yield from value.values() if isinstance(value, dict) else value
    elif isinstance(value, str):
        with suppress(ValueError):
            yield load(value)
        yield from (value.lower(), value.upper())
    elif type(value) in (int, float):
        yield dump(value)
    if value is not None:
        yield [value]


def _with(holder: Any, path: tuple[str | int, ...], value: Any) -> Any:
    """A copy of the arguments with another value at this path, if there is such a place."""
    if not path:
        return value
    changed = copy(holder)
    with suppress(LookupError, TypeError):
        changed[path[0]] = _with(holder[path[0]], path[1:], value)
    return changed
