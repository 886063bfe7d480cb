"""Choose the format and the reader that accept and refuse the replies as the log's loop did."""

from __future__ import annotations

import re
from dataclasses import dataclass

from react_core.agent import Tools
from react_core.diagnostics.wrappers import get_format
from react_core.formats import NAMES, get_strict
from react_core.logs.logged import TEXT_FORMATS, LoggedMessage, LoggedRun, LoggedStep
from react_core.run import Act, Decision, Finish, Malformed, Think
from react_core.tools.recorded import reads_as_error

_REFUSAL = re.compile(r"\s*+(?:Invalid (?:format|action|or incomplete)|Could not parse)", re.I)
_PARSE_ERROR_WORDS = re.compile(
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
class ParserChoice:
    """The three keys of a scenario that say how its replies are parsed."""

    format: str
    reader: str = "strict"
    thoughts: str = "dense"

    def decide(self, reply: str, tools: Tools) -> Decision:
        """The strict reader is called directly, because explaining its refusals is slow."""
        if (self.reader, self.thoughts) == ("strict", "dense"):
            return get_strict(self.format).read(reply, tools)
        return get_format(self.format, self.reader, self.thoughts).parse(reply, tools)


def choose_parser(run: LoggedRun, format: str | None) -> ParserChoice:
    """`format` is the user's choice, if they made one. Strict wins any tie."""
    if format is None and "format" in run.settings:
        stated = run.settings
        return ParserChoice(stated["format"], stated["reader"], stated["thoughts"])
    best, fewest = "", len(run.steps) + 1
    for name in [format] if format else _likeliest_first(run):
        disagreements = _disagreements(run.steps, ParserChoice(name))
        if not disagreements:
            return ParserChoice(name)
        if disagreements < fewest:
            best, fewest = name, disagreements
    # The other readers are slow, so they are tried on the first steps only.
    if sum([len(step.reply) for step in run.steps[:_SAMPLE]]) > _SAMPLE_CHARACTERS:
        return ParserChoice(best)
    choices = [
        ParserChoice(best, reader, thoughts)
        for reader in ("strict", "forgiving")
        for thoughts in ("dense", "sparse")
    ]
    return min(choices, key=lambda parser: _disagreements(run.steps, parser, _SAMPLE))


def is_unknown_tool_refusal(tool: str, result: LoggedMessage) -> bool:
    """Whether this is the loop's refusal of a call, and not the tool's result."""
    if result.refused is not None:
        return result.refused
    text = result.text
    if result.raised and not text.lower().startswith(("tool ", "unknown tool")):
        return False
    numbered = tool.lower() in text.lower() or text.lower().startswith(
        ("unknown tool", "no such tool")
    )
    return len(text) <= _LONGEST_REFUSAL and numbered and bool(_NO_SUCH_TOOL.search(text))


def _likeliest_first(run: LoggedRun) -> list[str]:
    if run.is_chat:
        return list(run.formats)
    # Instructions and refusals may quote the format, which settles it when no reply does.
    said = [
        result.text[:_LONGEST_REFUSAL] for step in run.steps for result in step.results if result
    ]
    words = "\n".join([run.settings.get("instructions", ""), *said])
    quoted = [f.name for f in map(get_strict, NAMES) if f.usage in words or f.how_to_act in words]
    if "Invalid Format: Missing 'Action" in words:
        quoted.append("action-input")
    return list(dict.fromkeys([*quoted, *run.formats, *TEXT_FORMATS]))


def _disagreements(steps: list[LoggedStep], parser: ParserChoice, most: int | None = None) -> int:
    decided = [(step, parser.decide(step.reply, {})) for step in steps[:most]]
    return sum([not _agrees(step, decision, step is steps[-1]) for step, decision in decided])


def _agrees(step: LoggedStep, decision: Decision, last: bool) -> bool:
    result = next(filter(None, step.results), None)
    if result is None:
        # Native calls that got nothing back do not show that the loop could read them.
        if step.paired and step.results:
            return True
        return isinstance(decision, Act | Finish if last else Think)
    refused = bool(_REFUSAL.match(result.text)) if result.refused is None else result.refused
    match decision:
        case Finish():
            return last and not refused
        case Act(calls):
            return not refused or (
                is_unknown_tool_refusal(calls[0].tool, result)
                and not _is_format_refusal(result, calls[0].tool)
            )
        case Malformed() if result.refused is None and len(result.text) <= _LONGEST_REFUSAL:
            failed = result.failed or reads_as_error(result.text)
            return (
                refused or (step.paired and failed) or bool(_PARSE_ERROR_WORDS.search(result.text))
            )
    return refused and isinstance(decision, Malformed)


def _is_format_refusal(result: LoggedMessage, tool: str) -> bool:
    """The paper's "Invalid action" is for an unknown tool and for a bad line alike."""
    return bool(_REFUSAL.match(result.text)) and f"{tool.lower()}[" not in result.text.lower()
