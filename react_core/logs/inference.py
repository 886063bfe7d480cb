"""Infer from a logged run how its loop parsed replies, and which tools it had."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from react_core.agent import Tools
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.wrappers import get_format
from react_core.formats import NAMES, get_strict
from react_core.formats.native import NATIVE
from react_core.logs.logged import TEXT_FORMATS, LoggedMessage, LoggedRun, LoggedStep, numbered
from react_core.messages import Call, Unreadable, parse_reply
from react_core.run import Act, Decision, Finish, Malformed, Think
from react_core.scenario.schema import RecordedCall, ToolSchema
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

_MARKUP = re.compile(r"[<{[]")
_LONGEST_ERROR = 4_000
_OFFER = re.compile(r"try one of \[([^\]\n]*+)\]|Available tools: ((?:'[\w.-]++'(?:, )?)++)")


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
    said = text[:_LONGEST_REFUSAL].lower()
    is_named = tool.lower() in said or said.startswith(("unknown tool", "no such tool"))
    return len(text) <= _LONGEST_REFUSAL and is_named and bool(_NO_SUCH_TOOL.search(text))


def _likeliest_first(run: LoggedRun) -> list[str]:
    if run.is_chat:
        return list(run.formats)
    # Instructions and refusals may quote the format, which decides a tie.
    said = [
        result.text[:_LONGEST_REFUSAL] for step in run.steps for result in step.results if result
    ]
    words = "\n".join([run.settings.get("instructions", ""), *said])
    quoted = [f.name for f in map(get_strict, NAMES) if f.usage in words or f.how_to_act in words]
    if "Invalid Format: Missing 'Action" in words:
        quoted.append("action-input")
    return list(dict.fromkeys([*quoted, *run.formats, *TEXT_FORMATS]))


def shows_no_call(run: LoggedRun, parser: ParserChoice, decisions: Sequence[Decision]) -> bool:
    """Whether messages have results, though no reply is a call in a format that is read here."""
    if run.is_chat or not run.replies_are_whole or any(isinstance(d, Act) for d in decisions):
        return False
    return _disagreements([step for step in run.steps if step.results], parser) > 0


def _disagreements(steps: list[LoggedStep], parser: ParserChoice, most: int | None = None) -> int:
    decided = [(step, parser.decide(step.reply, {})) for step in steps[:most]]
    return sum([not _agrees(step, decision, step is steps[-1]) for step, decision in decided])


def _agrees(step: LoggedStep, decision: Decision, last: bool) -> bool:
    """Whether what the log shows after this reply fits this decision about it."""
    result = next(filter(None, step.results), None)
    if result is None:
        # Native calls with no results do not show whether the loop could parse them.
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


def calls_with_results(
    run: LoggedRun, decisions: Sequence[Decision]
) -> list[tuple[LoggedStep, Call, LoggedMessage | None]]:
    return [
        (step, call, result)
        for step, decision in zip(run.steps, decisions, strict=True)
        if isinstance(decision, Act)
        for call, result in zip_longest(decision.calls, step.results)
    ]


def infer_refusals(
    run: LoggedRun, decisions: Sequence[Decision]
) -> tuple[set[str], dict[tuple[str, str], str]]:
    """The unknown tools that were called, and the text of each refusal, by reply and call id."""
    calls = calls_with_results(run, decisions)
    declared = {tool.name for tool in run.tools}
    unknown, ran = set(), set(declared)
    for _, call, result in calls:
        if result and isinstance(call, Unreadable):
            result = LoggedMessage(
                "tool", result.text
            )  # it was refused anyway, so only the text can tell
        fails = not result or result.raised or result.failed or reads_as_error(result.text)
        if (result and is_unknown_tool_refusal(call.tool, result)) or (declared and fails):
            unknown.add(call.tool)
        elif result and not result.raised and not isinstance(call, Unreadable):
            ran.add(call.tool)
    unknown -= ran
    refusals: dict[tuple[str, str], str] = {}
    reworded = []
    for number, (step, decision) in enumerate(zip(run.steps, decisions, strict=True), 1):
        if isinstance(decision, Malformed) and step.results and (result := step.results[0]):
            first = refusals.setdefault((step.reply, ""), result.text)
            reworded += [number] if first != result.text else []
        for call, result in (
            zip(decision.calls, step.results, strict=False) if isinstance(decision, Act) else ()
        ):
            if not result or not (call.tool in unknown or isinstance(call, Unreadable)):
                continue
            if refusals.setdefault((step.reply, ""), result.text) == result.text:
                continue
            # A call can have only one refusal, so a second text must replay as a result.
            if refusals.setdefault((step.reply, call.id), result.text) != result.text:
                unknown.discard(call.tool)
    if reworded:
        run.notes.append(
            f"In {numbered('step', reworded)}, a repeated reply gets its first refusal."
        )
    return unknown, refusals


def tools_never_run(
    run: LoggedRun, decisions: Sequence[Decision], unknown: set[str]
) -> list[ToolSchema]:
    """For a log that lists no tools: those that it names, though no call of them ran."""
    calls = calls_with_results(run, decisions)
    made = {call.tool for _, call, _ in calls if not isinstance(call, Unreadable)}
    # Without the tools that only a broken call names, that call would be to an unknown tool.
    names = [call.tool for _, call, _ in calls]
    for step, decision in zip(run.steps, decisions, strict=True):
        if run.replies_are_whole and isinstance(decision, Malformed):
            names += [call.tool for call in parse_reply(step.reply).calls]
    if run.is_chat and not isinstance(decisions[-1], Act):
        names += _tools_called_in_text(run.steps[-1].reply)
    names += _tools_listed_in(
        result.text for _, call, result in calls if result and call.tool in unknown
    )
    known = made | unknown
    return [ToolSchema(name=name) for name in dict.fromkeys(names) if name not in known]


def _tools_called_in_text(reply: str) -> list[str]:
    """The tools of calls that came out as text, so that their fix calls no unknown tool."""
    if not _MARKUP.search(reply):  # most answers have none, and `understand` is slow
        return []
    read = understand(reply, NATIVE, {})
    if isinstance(read.meant, Act) and read.fault("call-as-content", "call-in-reasoning"):
        return [call.tool for call in read.meant.calls]
    return []


def recorded_calls(
    run: LoggedRun, decisions: Sequence[Decision], unknown: set[str]
) -> list[dict[str, Any]]:
    aborts = run.policy.get("on_tool_error") == "abort"
    return [
        _entry(call, result, aborts)
        for _, call, result in calls_with_results(run, decisions)
        if call.tool not in unknown and not isinstance(call, Unreadable)
    ]


def _entry(call: Call, result: LoggedMessage | None, aborts: bool) -> dict[str, Any]:
    entry = RecordedCall.keys_of(call)
    if result is None:
        return entry
    if result.raised:
        entry["error"] = result.raised
    elif reads_as_error(result.text):
        # The rule that aborts at the last step must not abort at this one.
        entry["status"] = "error" if aborts else "auto"
    elif result.failed:
        entry["status"] = "error"
    return {**entry, "observation": result.text}


def _tools_listed_in(refusals: Iterable[str]) -> list[str]:
    """The real tools, where the refusal of an unknown one names them."""
    offers = (_OFFER.search(text[:_LONGEST_ERROR]) for text in refusals)
    lists = (offer[1] or offer[2] or "" for offer in offers if offer)
    return [name.strip("'") for names in lists for name in names.split(", ") if name]
