"""What each call of a logged run gave, and which were refused."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from react_core.diagnostics.forgiving.understand import understand
from react_core.formats.native import NATIVE
from react_core.logs.complaints import schema_shown, tools_offered
from react_core.logs.logged import LoggedRun, Seen, Turn, named
from react_core.logs.reading import names_no_tool
from react_core.run import Act, Call, Decision, Malformed, Unreadable
from react_core.scenario.schema import RecordedCall, ToolSchema
from react_core.tools.recorded import reads_as_error

_MARKUP = re.compile(r"[<{[]")


def calls_of(run: LoggedRun, decisions: Sequence[Decision]) -> list[tuple[Turn, Call, Seen | None]]:
    return [
        (turn, call, seen)
        for turn, decision in zip(run.turns, decisions, strict=True)
        if isinstance(decision, Act)
        for call, seen in zip_longest(decision.calls, turn.seen)
    ]


def refusals_of(
    run: LoggedRun, decisions: Sequence[Decision]
) -> tuple[set[str], dict[tuple[str, str], str]]:
    """The names that were called and are no tool's, and the words that refused each reply."""
    calls = calls_of(run, decisions)
    declared = {tool.name for tool in run.tools}
    unknown, ran = set(), set(declared)
    for _, call, seen in calls:
        if seen and isinstance(call, Unreadable):
            seen = Seen(seen.text)  # it was refused in any case, so only the words can tell
        fails = not seen or seen.raised or seen.failed or reads_as_error(seen.text)
        if (seen and names_no_tool(call.tool, seen)) or (declared and fails):
            unknown.add(call.tool)
        elif seen and not seen.raised and not isinstance(call, Unreadable):
            ran.add(call.tool)
    unknown -= ran
    refusals: dict[tuple[str, str], str] = {}
    reworded = []
    for number, (turn, decision) in enumerate(zip(run.turns, decisions, strict=True), 1):
        if isinstance(decision, Malformed) and turn.seen and (seen := turn.seen[0]):
            first = refusals.setdefault((turn.reply, ""), seen.text)
            reworded += [number] if first != seen.text else []
        for call, seen in (
            zip(decision.calls, turn.seen, strict=False) if isinstance(decision, Act) else ()
        ):
            if not seen or not (call.tool in unknown or isinstance(call, Unreadable)):
                continue
            if refusals.setdefault((turn.reply, ""), seen.text) == seen.text:
                continue
            # Words that no refusal has a place for must replay as a result.
            if refusals.setdefault((turn.reply, call.id), seen.text) != seen.text:
                unknown.discard(call.tool)
    if reworded:
        run.notes.append(f"In {named('step', reworded)}, a repeated reply gets its first refusal.")
    return unknown, refusals


def tools_shown(
    run: LoggedRun, decisions: Sequence[Decision], unknown: set[str]
) -> list[ToolSchema]:
    """For a log that lists no tools: all that it shows of them beyond their recorded calls."""
    calls = calls_of(run, decisions)
    made: dict[str, list[tuple[Call, Seen | None]]] = {}
    for _, call, seen in calls:
        if call.tool not in unknown and not isinstance(call, Unreadable):
            made.setdefault(call.tool, []).append((call, seen))
    # Without the tools that only a broken call names, that call would be to an unknown tool.
    names = [call.tool for _, call, _ in calls]
    for turn, decision in zip(run.turns, decisions, strict=True):
        if run.whole_replies and isinstance(decision, Malformed):
            message = NATIVE.message(turn.reply)
            names += [call.tool for call in message.calls] if message else ()
    if run.is_chat and not isinstance(decisions[-1], Act):
        names += _leaked(run.turns[-1].reply)
    names += tools_offered(seen.text for _, call, seen in calls if seen and call.tool in unknown)
    never_run = [name for name in dict.fromkeys(names) if name not in made and name not in unknown]
    schemas = filter(None, (schema_shown(tool, own) for tool, own in made.items()))
    return [*schemas, *(ToolSchema(name=name) for name in never_run)]


def _leaked(reply: str) -> list[str]:
    """The tools of calls that came out as text, so that their fix calls no unknown tool."""
    if not _MARKUP.search(reply):  # which spares most answers the slow reading
        return []
    reading = understand(reply, NATIVE, {})
    if isinstance(reading.meant, Act) and reading.fault("call-as-content", "call-in-reasoning"):
        return [call.tool for call in reading.meant.calls]
    return []


def recorded(
    run: LoggedRun, decisions: Sequence[Decision], unknown: set[str]
) -> list[dict[str, Any]]:
    aborts = run.policy.get("on_tool_error") == "abort"
    return [
        _entry(call, seen, aborts)
        for _, call, seen in calls_of(run, decisions)
        if call.tool not in unknown and not isinstance(call, Unreadable)
    ]


def _entry(call: Call, seen: Seen | None, aborts: bool) -> dict[str, Any]:
    entry = RecordedCall.keys_of(call)
    if seen is None:
        return entry
    if seen.raised:
        entry["error"] = seen.raised
    elif reads_as_error(seen.text):
        # The rule that aborts at the last step must not abort at this one.
        entry["status"] = "error" if aborts else "auto"
    elif seen.failed:
        entry["status"] = "error"
    return {**entry, "observation": seen.text}
