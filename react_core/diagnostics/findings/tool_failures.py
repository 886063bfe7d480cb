"""Findings about calls, and a reply's code, that gave no result."""

import ast
import difflib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from react_core.agent import Agent, Tools
from react_core.diagnostics.diagnosis import correct, describe_fault, equivalent
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.native import is_where_log_stops
from react_core.diagnostics.findings.transcript import calls_in, span_at
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.wrappers import is_forgiving, strict_of
from react_core.formats.code import line_spans
from react_core.json_text import Span
from react_core.limits import cut
from react_core.messages import Call, parse_reply
from react_core.run import Run, Step
from react_core.tools.source import SourceError, parse

_QUOTE = 200
_NAME = 60
# Each finding reads the whole reply again, and one reply can call thousands of names.
_MOST_NAMES = 5
_SAID_BETTER_BY = {"arguments": "bad-arguments", "unanswered": "call-unanswered"}
_STUCK_MARKUP = re.compile(r"([\w.-]+)\s*(<[^<>]{1,40}>).*", re.DOTALL)
# For each kind of failure: a title, the cause, and what to try.
_EXPLAINED = {
    "logged": (
        "The log shows {tool} failing",
        "The recorded result of {tool} is an error.",
        "Check that the next reply takes account of it.",
    ),
    "exception": (
        "{tool} raised {type}",
        "The call of {tool} raised {type}{place}.",
        "A tool can be right to raise. If its input or its code is at fault, change that.",
    ),
    "arguments": (
        "{tool} was given the wrong arguments",
        "The call does not fit the tool's parameters ({type}).",
        "Name the parameters in the tool's docstring, and call it with those.",
    ),
    "limit": (
        "{tool} was stopped at a limit",
        "The call was ended by {type}{place}, and its changes were undone.",
        "Look for a loop or a recursion with no way out, or a value that keeps growing.",
    ),
    "sandbox": (
        "The sandbox cannot run part of {tool}",
        "This {type}{place} is the sandbox's limit, not a bug in the tool.",
        "Write it another way, or start the program with --trusted.",
    ),
    "unavailable": (
        "{tool} could not be run this time",
        "The process that runs the tool was busy, or ended in the middle of the call.",
        "Run it again.",
    ),
    "unrecorded": (
        "This call of {tool} was never recorded",
        "The tool only replays a log, and the log has no result for this call.",
        "Give it a result, or write a real {tool} function in the tool code.",
    ),
}


def tool_error(agent: Agent, run: Run) -> Iterator[Finding]:
    for number, call, seen in calls_in(run.steps):
        if not (seen.result and (failure := seen.result.failure)):
            continue
        if is_where_log_stops(agent, run, number):
            return
        is_logged = seen.result.recorded and (failure.kind, failure.type) == ("exception", "Error")
        texts = _EXPLAINED.get("logged" if is_logged else failure.kind, _EXPLAINED["unrecorded"])
        place = f" on line {failure.line} of the tool code" if failure.line else ""
        title, cause, advice = (
            t.format(tool=call.tool, type=failure.type, place=place) for t in texts
        )
        if failure.kind == "arguments" and not strict_of(agent.format).keywords:
            advice = "This format passes one text. Make the tool take one, or use json."
        effect = "The model sees only the message, as an observation."
        if not seen.appended:
            effect = "The rules say to abort, so the model never got to try again."
        elif agent.run_code:
            effect = "The code gets the exception, and the model learns of it only from there."
        evidence = cut(f"{failure.type}: {seen.result.text}", _QUOTE)
        advice = failure.advice or advice
        found = Finding("tool-error", number, title, f"{cause} {effect}", evidence, advice)
        yield replace(found, line=failure.line, superseded_by=_SAID_BETTER_BY.get(failure.kind))


def unknown_tool(agent: Agent, run: Run) -> Iterator[Finding]:
    tools = agent.toolbox.tools
    advice = f"Call one of: {', '.join(tools)}." if tools else "Define the tool."
    no_hint = "no real tool has a name like it" if tools else "this scenario has no tools"
    for number, step in enumerate(run.steps, 1):
        unknown = [s.call.tool for s in step.observations if s.call and s.status == "unknown-tool"]
        for asked in list(dict.fromkeys(unknown))[:_MOST_NAMES]:
            name, spans = cut(asked, _NAME), _name_spans(agent, step.reply, asked)
            cause, meant = _meant_instead(agent, step, asked)
            nearest, is_plain = (meant, True) if meant else _nearest(name.lower(), tools)
            hint = f"the nearest real tool is {nearest}" if nearest else no_hint
            fix = _renamed(agent, step.reply, spans, nearest) if spans and is_plain else None
            title = f"There is no tool called {name}" if name else "The tool's name is missing"
            cause = cause or "The loop looks a tool up by its exact name."
            message = f"{cause} Nothing ran; {hint}."
            yield Finding("unknown-tool", number, title, message, name, advice, spans[:1], fix)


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


def _nearest(asked: str, tools: Tools) -> tuple[str, bool]:
    """The real tool with the likest name, if any, and whether it is plainly the one meant."""
    named = {tool.lower(): tool for tool in tools}
    # The name may lack a server's or a namespace's prefix.
    if prefixed := [t for t in named if re.search(rf"(?:__|[./:]){re.escape(asked)}$", t)]:
        return named[prefixed[0]], len(prefixed) == 1
    inside = [tool for tool in named if tool in asked]
    # Among several tools, a few letters in common by chance would point at the wrong one.
    loose = [tool for tool in named if len(tools) == 1 or (len(asked) > 2 and asked in tool)]
    for tool in (*difflib.get_close_matches(asked, named, n=1, cutoff=0.6), *inside, *loose):
        is_alike = tool in inside or difflib.SequenceMatcher(None, asked, tool).ratio() >= 0.7
        return named[tool], is_alike and len(inside) < 2
    return "", False


def _name_spans(agent: Agent, reply: str, name: str) -> tuple[Span, ...]:
    """Where the name is called: a thought may mention it too, so look after the label first."""
    if agent.format.chat and name and (fields := parse_reply(reply).call_fields):
        return tuple(call.name.span for call in fields if call.name.text == name)
    labels = ("\nAction", '"action"', '"name"', "<tool>")
    after = max(0, *(reply.find(label) for label in labels))
    return span_at(reply.find(name, after), name) if name else ()


def _renamed(agent: Agent, reply: str, spans: tuple[Span, ...], nearest: str) -> str | None:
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


def code_problems(agent: Agent, run: Run) -> Iterator[Finding]:
    for number, call, seen in calls_in(run.steps if agent.run_code else (), read=True):
        if not seen.result:
            continue
        reply, failure = run.steps[number - 1].reply, seen.result.failure
        said = seen.result.text[:_QUOTE]
        if failure and failure.kind == "exception":
            place = f" on line {failure.line}" if failure.line else ""
            message = f"The code stopped{place}. What it had done by then stays done."
            advice = "Deal with the cause, and repeat no call that has already had its effect."
            spans = tuple(line_spans(reply)[(failure.line or 0) - 1 : failure.line or 0])
            title, evidence = f"The code raised {failure.type}", f"{failure.type}: {said}"
            yield Finding("code-error", number, title, message, evidence, advice, spans)
        elif failure:
            message = "The code was cut short. Its variables are as before, but its calls count."
            advice = failure.advice or "Look for an endless loop, or a value that keeps growing."
            yield Finding("code-error", number, "The code was stopped", message, said, advice)
        elif not (seen.text or seen.final) and ((fix := _printing(reply, call)) or seen.calls):
            message = "The model sees only what its code prints, so this step tells it nothing."
            title, advice = "Nothing was printed", "Print each result that the next step needs."
            yield Finding("nothing-printed", number, title, message, advice=advice, fix=fix)


def _printing(reply: str, code: Call) -> str | None:
    """The reply with print around the expression that ends its code."""
    with suppress(SourceError):
        match parse(code.arguments).body:
            case [*_, ast.Expr(col_offset=0) as last]:
                text = ast.get_source_segment(code.arguments, last) or ""
                start = line_spans(reply)[last.lineno - 1][0]
                if reply.startswith(text, start) and not text.startswith("print("):
                    return f"{reply[:start]}print({text}){reply[start + len(text) :]}"
    return None
