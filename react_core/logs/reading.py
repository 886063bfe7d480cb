"""Choose the format and the reader that decide as the log's own loop did."""

from __future__ import annotations

import re
from dataclasses import dataclass

from react_core.agent import Tools
from react_core.diagnostics.wrappers import get_format
from react_core.formats import NAMES, get_strict
from react_core.logs.logged import LoggedRun, Seen, Turn
from react_core.run import Act, Decision, Finish, Malformed, Think
from react_core.tools.recorded import reads_as_error

TEXT_FORMATS = tuple(name for name in NAMES if not get_strict(name).chat)

_REFUSAL = re.compile(r"\s*+(?:Invalid (?:format|action|or incomplete)|Could not parse)", re.I)
_COMPLAINT = re.compile(
    r"invalid|pars(?:e|ing)|format|malformed|recogni[sz]|understand|syntax|try again", re.I
)
_NO_SUCH_TOOL = re.compile(
    r"unknown (?:tool|action|function)|not a valid tool|invalid (?:tool|action)"
    r"|no such (?:tool|function)|no tool (?:is )?(?:named|called)"
    r"|(?:tool|function)\b.{0,80}(?:not found|not exist|not available)",
    re.IGNORECASE,
)
_LONGEST_REFUSAL = 600
_SAMPLE = 50
_SAMPLE_CHARACTERS = 50_000


@dataclass(frozen=True, slots=True)
class Reading:
    format: str
    reader: str = "strict"
    thoughts: str = "dense"

    def decide(self, reply: str, tools: Tools) -> Decision:
        """As `parse` decides, without the cost of explaining a refusal where that can be saved."""
        if (self.reader, self.thoughts) == ("strict", "dense"):
            return get_strict(self.format).read(reply, tools)
        return get_format(self.format, self.reader, self.thoughts).parse(reply, tools)


def choose(run: LoggedRun, format: str | None) -> Reading:
    """`format` is the user's choice, if they made one. Strict wins any tie."""
    if format is None and "format" in run.settings:
        stated = run.settings
        return Reading(stated["format"], stated["reader"], stated["thoughts"])
    best, fewest = "", len(run.turns) + 1
    for name in [format] if format else _likeliest_first(run):
        misses = _misses(run.turns, Reading(name))
        if not misses:
            return Reading(name)
        if misses < fewest:
            best, fewest = name, misses
    # The other readers are slow, and what they do with a run's first steps shows enough.
    if sum([len(turn.reply) for turn in run.turns[:_SAMPLE]]) > _SAMPLE_CHARACTERS:
        return Reading(best)
    choices = [
        Reading(best, reader, thoughts)
        for reader in ("strict", "forgiving")
        for thoughts in ("dense", "sparse")
    ]
    return min(choices, key=lambda reading: _misses(run.turns, reading, _SAMPLE))


def names_no_tool(tool: str, seen: Seen) -> bool:
    """Whether this is the loop's refusal of a call, and not the tool's result."""
    if seen.refused is not None:
        return seen.refused
    text = seen.text
    if seen.raised and not text.lower().startswith(("tool ", "unknown tool")):
        return False
    named = tool.lower() in text.lower() or text.lower().startswith(
        ("unknown tool", "no such tool")
    )
    return len(text) <= _LONGEST_REFUSAL and named and bool(_NO_SUCH_TOOL.search(text))


def _likeliest_first(run: LoggedRun) -> list[str]:
    if run.is_chat:
        return list(run.formats)
    # Instructions and refusals may quote the format, which settles it when no reply does.
    said = [seen.text[:_LONGEST_REFUSAL] for turn in run.turns for seen in turn.seen if seen]
    words = "\n".join([run.settings.get("instructions", ""), *said])
    quoted = [f.name for f in map(get_strict, NAMES) if f.usage in words or f.how_to_act in words]
    if "Invalid Format: Missing 'Action" in words:
        quoted.append("action-input")
    return list(dict.fromkeys([*quoted, *run.formats, *TEXT_FORMATS]))


def _misses(turns: list[Turn], reading: Reading, most: int | None = None) -> int:
    decided = [(turn, reading.decide(turn.reply, {})) for turn in turns[:most]]
    return sum([not _agrees(turn, decision, turn is turns[-1]) for turn, decision in decided])


def _agrees(turn: Turn, decision: Decision, last: bool) -> bool:
    seen = next(filter(None, turn.seen), None)
    if seen is None:
        # Native calls that got nothing back do not show that the loop could read them.
        if turn.paired and turn.seen:
            return True
        return isinstance(decision, Act | Finish if last else Think)
    refused = bool(_REFUSAL.match(seen.text)) if seen.refused is None else seen.refused
    match decision:
        case Finish():
            return last and not refused
        case Act(calls):
            return not refused or (
                names_no_tool(calls[0].tool, seen) and not _is_about_form(seen, calls[0].tool)
            )
        case Malformed() if seen.refused is None and len(seen.text) <= _LONGEST_REFUSAL:
            failed = seen.failed or reads_as_error(seen.text)
            return refused or (turn.paired and failed) or bool(_COMPLAINT.search(seen.text))
    return refused and isinstance(decision, Malformed)


def _is_about_form(seen: Seen, tool: str) -> bool:
    """The paper's "Invalid action" is for an unknown tool and for a bad line alike."""
    return bool(_REFUSAL.match(seen.text)) and f"{tool.lower()}[" not in seen.text.lower()
