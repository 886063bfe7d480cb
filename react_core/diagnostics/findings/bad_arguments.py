"""Arguments that do not fit their tool's annotations or schema, whether or not it ran."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from react_core.agent import Agent, Tool
from react_core.arguments import argument_errors, by_name, schema_of
from react_core.diagnostics.argument_repair import (
    repaired_arguments,
    used_as_numbers,
    with_numbers,
    wrapped_in_list,
)
from react_core.diagnostics.diagnosis import shorten, tidy_spans, with_calls
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.transcript import calls_in, per_step
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.wrappers import strict_of
from react_core.formats.json_blob import JSON
from react_core.json_text import Span, dump, value_span
from react_core.messages import Call, Unreadable, parse_reply
from react_core.run import Act, ArgumentError, Observation, Run, Step

# Each finding reads the whole reply again, and one reply can hold thousands of calls.
_MOST_CALLS = 5
_MOST_NAMED = 3
_KINDS: Mapping[type, str] = {
    str: "the text",
    int: "the number",
    float: "the number",
    list: "the list",
    dict: "the object",
}


@per_step
def bad_arguments(agent: Agent, run: Run, number: int) -> Iterator[Finding]:
    reported = 0
    for place, observation in enumerate(run.steps[number - 1].observations):
        if not (observation.call and (known := agent.toolbox.tools.get(observation.call.tool))):
            continue
        numbers = used_as_numbers(known, observation)
        tool = with_numbers(known, numbers)
        if wrong := _errors(tool, observation.call, observation, agent.format.chat):
            found = _finding(agent, run, number, place, tool, wrong)
            yield _as_a_question(found, tool, numbers) if wrong[0].place in numbers else found
            if (reported := reported + 1) == _MOST_CALLS:
                return


def _as_a_question(found: Finding, tool: Tool, names: Sequence[str]) -> Finding:
    title = f"Does {tool.name} want a number for {' and '.join(names[:_MOST_NAMED])}?"
    message = found.message.replace("should be a number", "the tool seems to do arithmetic on it")
    return replace(found, title=title, message=message)


def _errors(
    tool: Tool, call: Call, observation: Observation, chat: bool
) -> tuple[ArgumentError, ...]:
    if isinstance(call, Unreadable):
        return ()
    if isinstance(call.input, str) and not tool.parameters:
        return ()  # a text format has no way to pass nothing
    if wrong := argument_errors(tool, call.input):
        return wrong
    # A parameter with no annotation is offered as text. It may well want a list or an object, so
    # hold one to that only when the tool raised on its type, or it is a lone value in a list.
    failure = observation.result.failure if observation.result else None
    if failure and failure.type in ("TypeError", "AttributeError") and not tool.guessed:
        as_offered = argument_errors(replace(tool, schema=schema_of(tool)), call.input)
        return tuple(error for error in as_offered if isinstance(error.value, list | dict))
    return wrapped_in_list(tool, call.input) if chat else ()


def _finding(
    agent: Agent, run: Run, number: int, place: int, tool: Tool, wrong: Sequence[ArgumentError]
) -> Finding:
    step, format = run.steps[number - 1], strict_of(agent.format)
    observation = step.observations[place]
    assert observation.call
    given = observation.call.input
    title, advice = _heading(tool, wrong[0])
    cause = " ".join(_sentence(tool, error) for error in wrong[:_MOST_NAMED])
    found = Finding(
        "bad-arguments",
        number,
        title,
        f"{cause} {_effect(observation)}",
        shorten(observation.call.arguments, 200),
        advice,
        tidy_spans(_spans(agent, step, place, wrong)),
    )
    if format.keywords:
        retries = [call for _, call, _ in calls_in(run.steps[number : number + 1])]
        # Among several calls of the tool, the one in the same place is the likeliest retry.
        right = _right(tool, given, wrong, retries[place:] + retries[:place])
        fix = None if right is None else _passing(agent, step, number, place, right)
        return replace(found, fix=fix)
    move = f"the {JSON.name} format, which passes named values of any type"
    if missing := [error.place for error in wrong if error.kind == "missing"]:
        title = f"{tool.name} needs {len(missing) + 1} inputs, and this format passes one"
        message = (
            f"The {format.name} format passes one text, so the parameter {tool.parameters[0].name}"
            f" got all of it, with nothing left for {' or '.join(missing)}. "
            f"No reply in this format can call {tool.name}."
        )
        advice = f"Switch to {move}, or make {tool.name} take one text and split it."
        return replace(found, title=title, message=message, advice=advice, format=JSON.name)
    if observation.converted is not None or not wrong[0].code.endswith("_type"):
        return found
    return replace(
        found,
        title=f"{wrong[0].place} reached {tool.name} as text",
        message=f"{cause} The {format.name} format passes only text. {_effect(observation)}",
        advice=f"Switch to {move}, or annotate {wrong[0].place} as str and convert it in the tool.",
        format=JSON.name,
    )


def _heading(tool: Tool, error: ArgumentError) -> tuple[str, str]:
    """A title, and what to try."""
    name = shorten(error.place)
    check = "Check arguments before the call, and tell the model what was wrong."
    if error.kind == "missing":
        return f"The argument {name} is missing", f"Add {name} to the call. {check}"
    if error.kind == "unexpected":
        return f"{tool.name} has no parameter {name}", check
    if error.code.endswith("_type"):
        return f"The argument {name} has the wrong type", check
    return f"The argument {name} has a value that is not allowed", check


def _sentence(tool: Tool, error: ArgumentError) -> str:
    name = shorten(error.place)
    if error.kind == "missing":
        return f"{tool.name} needs {name}, and the call leaves it out."
    if error.kind == "unexpected":
        return f"The call passes {name}, which {tool.name} does not take."
    value = f"{_KINDS.get(type(error.value), '')} {shorten(dump(error.value))}".lstrip()
    rule = error.message.partition(" ")[2].replace("a valid integer", "an integer")
    return f"{name} is {value}, but {shorten(rule.replace('valid ', ''), 200)}."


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


def _right(
    tool: Tool,
    given: str | Mapping[str, Any],
    wrong: Sequence[ArgumentError],
    retries: Sequence[Call],
) -> Mapping[str, Any] | None:
    """From the values in the call or, failing that, from the model's own next try."""
    if not argument_errors(tool, given):  # it was held to the schema on offer
        names = {str(error.path[0]) for error in wrong}
        arguments = by_name(tool, given)
        inner = {n: v[0] for n in names if isinstance(v := arguments[n], list) and len(v) == 1}
        return {**arguments, **inner} if inner.keys() == names else None
    if (right := repaired_arguments(tool, given)) is not None:
        return right
    at_fault = {error.path[0] for error in wrong if error.path}
    sound = {key: v for key, v in by_name(tool, given).items() if key not in at_fault}
    for call in retries:
        if call.tool == tool.name and not argument_errors(tool, call.input):
            again = by_name(tool, call.input)
            if all(again.get(key) == value for key, value in sound.items()):
                return again
    return None


def _passing(
    agent: Agent, step: Step, number: int, place: int, arguments: Mapping[str, Any]
) -> str | None:
    format = strict_of(agent.format)
    calls = [observation.call for observation in step.observations if observation.call]
    calls[place] = replace(calls[place], input=arguments)
    thought = understand(step.reply, format, agent.toolbox.tools).thought
    if format.chat:
        return with_calls(step.reply, thought, calls, number)
    return format.write(Act(tuple(calls)), thought, number)
