"""Findings about calls that gave no result."""

import difflib
import re
from collections.abc import Iterator

from react_core.agent import Agent, Tools
from react_core.diagnostics.diagnosis import correct, describe_fault, equivalent
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.native import is_where_log_stops
from react_core.diagnostics.findings.transcript import span_at
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.wrappers import is_forgiving, strict_of
from react_core.json_text import Span
from react_core.limits import cut
from react_core.messages import Call, parse_reply
from react_core.run import Failure, Run, Step

_QUOTE = 200
_NAME = 60
# Each finding reads the whole reply again, and one reply can call thousands of names.
_MOST_NAMES = 5
_SAID_BETTER_BY = {"arguments": "bad-arguments", "unanswered": "call-unanswered"}
_STUCK_MARKUP = re.compile(r"([\w.-]+)\s*(<[^<>]{1,40}>).*", re.DOTALL)


def unknown_tool(agent: Agent, run: Run) -> Iterator[Finding]:
    tools = agent.toolbox.tools
    for number, step in enumerate(run.steps, 1):
        unknown = [s.call.tool for s in step.observations if s.call and s.status == "unknown-tool"]
        for asked in list(dict.fromkeys(unknown))[:_MOST_NAMES]:
            name = cut(asked, _NAME)
            cause, meant = _meant_instead(agent, step, asked)
            cause = cause or "The loop looks a tool up by its exact name."
            nearest = meant or _nearest(name, tools)
            spans = _name_spans(agent, step.reply, asked)
            no_hint = "no real tool has a name like it" if tools else "this scenario has no tools"
            hint = f"the nearest real tool is {nearest}" if nearest else no_hint
            yield Finding(
                "unknown-tool",
                number,
                f"There is no tool called {name}" if name else "The tool's name is missing",
                f"{cause} Nothing ran; {hint}.",
                evidence=name,
                advice=f"Call one of: {', '.join(tools)}." if tools else "Define the tool.",
                spans=spans[:1],
                fix=_renamed(agent, step.reply, spans, name, nearest),
            )


def tool_error(agent: Agent, run: Run) -> Iterator[Finding]:
    for number, step in enumerate(run.steps, 1):
        if is_where_log_stops(agent, run, number):
            return
        for observation in step.tool_calls:
            if not (
                observation.call and observation.result and (failure := observation.result.failure)
            ):
                continue
            title, cause, advice = _explain(observation.call, failure, observation.result.recorded)
            if failure.kind == "arguments" and not strict_of(agent.format).keywords:
                advice = "This format passes one text. Make the tool take one, or use json."
            effect = (
                "The model sees only the message, as an observation."
                if observation.appended
                else "The rules say to abort, so the model never got to try again."
            )
            if agent.run_code and observation.appended:
                effect = "The code gets the exception, and the model learns of it only from there."
            yield Finding(
                "tool-error",
                number,
                title,
                f"{cause} {effect}",
                evidence=cut(f"{failure.type}: {observation.result.text}", _QUOTE),
                advice=failure.advice or advice,
                line=failure.line,
                superseded_by=_SAID_BETTER_BY.get(failure.kind),
            )


def _explain(call: Call, failure: Failure, recorded: bool) -> tuple[str, str, str]:
    """A title, the cause, and what to try."""
    tool = call.tool
    place = f" on line {failure.line} of the tool code" if failure.line else ""
    match failure.kind:
        case "exception" if recorded and failure.type == "Error":
            return (
                f"The log shows {tool} failing",
                f"The recorded result of {tool} is an error.",
                "Check that the next reply takes account of it.",
            )
        case "exception":
            return (
                f"{tool} raised {failure.type}",
                f"The call of {tool} raised {failure.type}{place}.",
                "Change the input, or make the message say what to do instead.",
            )
        case "arguments":
            return (
                f"{tool} was given the wrong arguments",
                f"The call does not fit the tool's parameters ({failure.type}).",
                "Name the parameters in the tool's docstring, and call it with those.",
            )
        case "limit":
            return (
                f"{tool} was stopped at a limit",
                f"The call was ended by {failure.type}{place}, and its changes were undone.",
                "Look for a loop or a recursion with no way out, or a value that keeps growing.",
            )
        case "sandbox":
            return (
                f"The sandbox cannot run part of {tool}",
                f"This {failure.type}{place} is the sandbox's limit, not a bug in the tool.",
                "Write it another way, or start the program with --trusted.",
            )
        case "unavailable":
            return (
                f"{tool} could not be run this time",
                "The process that runs the tool was busy, or ended in the middle of the call.",
                "Run it again.",
            )
        case "unrecorded" | "unanswered":
            return (
                f"This call of {tool} was never recorded",
                "The tool only replays a log, and the log has no result for this call.",
                f"Give it a result, or write a real {tool} function in the tool code.",
            )


def _meant_instead(agent: Agent, step: Step, name: str) -> tuple[str | None, str | None]:
    """Where there is more to it than a wrong name: the cause, and the tool that was meant."""
    strict, tools = strict_of(agent.format), agent.toolbox.tools
    if (stuck := _STUCK_MARKUP.fullmatch(name)) and stuck[1] in tools:
        return f"The server left the model's own marker {stuck[2]} on the name.", stuck[1]
    if is_forgiving(agent.format) or len(step.observations) > 1:
        return None, None
    reading = understand(step.reply, strict, tools)
    meant = reading.chosen.name if reading.chosen else name
    tool = meant if meant in tools else None
    if fault := reading.fault("action-none", "unclear-name", "name-dressed", "name-case"):
        return describe_fault(fault, strict)[1], tool
    if reading.fault("markdown") and meant != name:
        return "The loop took the Markdown around a label for part of the name.", tool
    return None, None


def _nearest(name: str, tools: Tools) -> str | None:
    """Among several tools, a few letters in common by chance would point at the wrong one."""
    by_lower_case, asked = {tool.lower(): tool for tool in tools}, name.lower()
    prefixed = [tool for tool in by_lower_case if _differs_by_prefix(tool, asked)]
    matches = [*prefixed, *difflib.get_close_matches(asked, by_lower_case, n=1, cutoff=0.6)] or [
        tool
        for tool in by_lower_case
        if len(tools) == 1 or tool in asked or (len(asked) > 2 and asked in tool)
    ]
    return by_lower_case[matches[0]] if matches else None


def _differs_by_prefix(tool: str, name: str) -> bool:
    """Whether the tool is that name behind a server's or a namespace's prefix."""
    return tool.endswith((f"__{name}", f".{name}", f"/{name}", f":{name}"))


def _name_spans(agent: Agent, reply: str, name: str) -> tuple[Span, ...]:
    """Where the name is called: a thought may mention it too, so look after the label first."""
    if agent.format.chat and name and (fields := parse_reply(reply).call_fields):
        return tuple(call.name.span for call in fields if call.name.text == name)
    labels = ("\nAction", '"action"', '"name"', "<tool>")
    after = max(0, *(reply.find(label) for label in labels))
    return span_at(reply.find(name, after), name) if name else ()


def _renamed(
    agent: Agent, reply: str, spans: tuple[Span, ...], name: str, nearest: str | None
) -> str | None:
    """The reply with the nearest name, if that is plainly the tool which the model meant."""
    if not (spans and nearest):
        return None
    wrong, right = name.lower(), nearest.lower()
    prefixed = sum(_differs_by_prefix(tool.lower(), wrong) for tool in agent.toolbox.tools)
    is_alike = right in wrong or difflib.SequenceMatcher(None, wrong, right).ratio() >= 0.7
    if prefixed > 1 or not (prefixed or is_alike):
        return None
    if (
        not _STUCK_MARKUP.fullmatch(name)
        and sum(tool.lower() in wrong for tool in agent.toolbox.tools) > 1
    ):
        return None
    fixed = reply
    for start, end in reversed(spans):
        fixed = fixed[:start] + nearest + fixed[end:]
    strict, tools = strict_of(agent.format), agent.toolbox.tools
    # The reply may have other faults, which a forgiving reader got past.
    reading = understand(fixed, strict, tools)
    if not equivalent(strict.read(fixed, tools), reading.meant, tools):
        fixed = correct(strict, fixed, reading, tools) or fixed
    calls = getattr(strict.read(fixed, tools), "calls", ())
    return fixed if any(call.tool == nearest for call in calls) else None
