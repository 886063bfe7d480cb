"""Infer from a logged run how its loop parsed replies, and which tools it had."""

import re
from typing import NamedTuple

from react_core.agent import Tool, Tools
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.wrappers import get_format
from react_core.formats import get_strict
from react_core.formats.native import NATIVE
from react_core.logs import labels
from react_core.logs.logged import TEXT_FORMATS, LoggedMessage, LoggedRun, LoggedStep, numbered
from react_core.messages import Call, UnreadableCall, parse_reply
from react_core.observe import CUT_OFF
from react_core.run import Act, Decision, Finish, Malformed, Think
from react_core.scenario.schema import Refusal, ToolSchema
from react_core.tools.recorded import tool_from_call

_REFUSAL = re.compile(r"\s*+(?:Invalid (?:format|action|or incomplete)|Could not parse)", re.I)
_PARSE_ERROR_WORDS = re.compile(
    r"invalid|pars(?:e|ing)|format|malformed|recogni[sz]|understand|syntax|try again", re.I
)
_NO_SUCH_TOOL = re.compile(
    r"(?:unknown|unavailable) (?:tool|action|function)|not a valid tool|invalid (?:tool|action)"
    r"|no such (?:tool|function)|no tool (?:is )?(?:named|called)"
    r"|(?:tool|function)\b.{0,80}(?:not found|not exist|not available)"
)
_OFFER = re.compile(r"try one of \[([^\]\n]*+)\]|Available tools: ((?:'[\w.-]++'(?:, )?)++)")
_LONGEST_REFUSAL = 600
_SAMPLE = 50
_SAMPLE_CHARACTERS = 50_000


class ParserChoice(NamedTuple):
    """The three keys of a scenario that say how its replies are parsed."""

    format: str
    reader: str = "strict"
    thoughts: str = "dense"

    def decide(self, reply: str, tools: Tools) -> Decision:
        """The strict reader is called directly, because explaining its refusals is slow."""
        if (self.reader, self.thoughts) == ("strict", "dense"):
            return get_strict(self.format).read(reply, tools)
        return get_format(*self).parse(reply, tools)


def decide_steps(run: LoggedRun, format: str | None) -> ParserChoice:
    """Parse each reply as the replay will. `format` is the user's choice, if they made one."""
    parser = _choose_parser(run, format)
    tools: dict[str, Tool] = {}
    if run.ending.how == "submitted":
        tools["final_answer"] = tool_from_call(Call("final_answer", {}))
    # Parsing can depend on the tools, and the replay knows them all from its first step.
    for step in run.steps:
        if isinstance(decision := parser.decide(step.reply, tools), Act):
            tools |= {
                c.tool: tool_from_call(c) for c in decision.calls[::-1] if c.tool not in tools
            }
    for step in run.steps:
        step.decision = _with_loop_rules(run, step, parser.decide(step.reply, tools))
    answered = [s for s in run.steps if s.results and not isinstance(s.decision, Finish)]
    if answered and format is None and not (run.is_chat or run.calls):
        # There are results, though no reply is a call that can be replayed.
        is_code = not _disagreements(answered, ParserChoice("code")) and "```" in answered[0].reply
        if is_code or (run.replies_are_whole and _disagreements(answered, parser)):
            raise labels.unknown_form([*answered[0].lines, run.lines[0]][0])
    if parser.reader == "forgiving" and "reader" not in run.settings:
        run.notes.append("The log's loop took replies that the strict reader refuses.")
    return parser


def _with_loop_rules(run: LoggedRun, step: LoggedStep, decision: Decision) -> Decision:
    """A loop may refuse a cut-off reply, or run the good calls of one that has a broken call."""
    if run.policy.get("on_cut_off") and parse_reply(step.reply).cut_off:
        return CUT_OFF
    answered = step.paired and any(result and not result.raised for result in step.results)
    is_broken = isinstance(decision, Malformed) and decision.code == "bad-message"
    if answered and is_broken and (calls := parse_reply(step.reply).decoded_calls()):
        run.policy["bad_json_text"] = "Error: the arguments of {tool} are not a JSON object."
        return Act(calls)
    return decision


def _choose_parser(run: LoggedRun, format: str | None) -> ParserChoice:
    """The one that decides most as the log's loop did. Strict wins any tie."""
    if format is None and "format" in run.settings:
        return ParserChoice(*(run.settings[key] for key in ParserChoice._fields))
    tried: dict[str, int] = {}
    for name in [format] if format else run.formats if run.is_chat else _likeliest_first(run):
        tried[name] = _disagreements(run.steps, ParserChoice(name))
        if not tried[name]:
            return ParserChoice(name)
    best = min(tried, key=tried.__getitem__)
    # The other readers are slow, so they are tried on the first steps only.
    if sum([len(step.reply) for step in run.steps[:_SAMPLE]]) > _SAMPLE_CHARACTERS:
        return ParserChoice(best)
    ways = [(reader, each) for reader in ("strict", "forgiving") for each in ("dense", "sparse")]
    choices = (ParserChoice(best, *way) for way in ways)
    return min(choices, key=lambda parser: _disagreements(run.steps, parser, _SAMPLE))


def _likeliest_first(run: LoggedRun) -> list[str]:
    """Instructions and refusals may quote the format, which decides a tie."""
    said = [step.result.text[:_LONGEST_REFUSAL] for step in run.steps if step.result]
    words = "\n".join([run.settings.get("instructions", ""), *said])
    quoted = [
        f.name for f in map(get_strict, TEXT_FORMATS) if f.usage in words or f.how_to_act in words
    ]
    if "Invalid Format: Missing 'Action" in words:
        quoted.append("action-input")
    return list(dict.fromkeys([*quoted, *run.formats, *TEXT_FORMATS]))


def _disagreements(steps: list[LoggedStep], parser: ParserChoice, most: int | None = None) -> int:
    decided = [(step, parser.decide(step.reply, {})) for step in steps[:most]]
    return sum([not _agrees(step, decision, step is steps[-1]) for step, decision in decided])


def _agrees(step: LoggedStep, decision: Decision, last: bool) -> bool:
    """Whether what the log shows after this reply fits this decision about it."""
    if (result := step.result) is None:
        # Native calls with no results do not show whether the loop could parse them.
        is_native = step.paired and bool(step.results)
        return is_native or isinstance(decision, Act | Finish if last else Think)
    refused = bool(_REFUSAL.match(result.text)) if result.refused is None else result.refused
    match decision:
        case Finish():
            return last and not refused
        case Act([Call(tool), *_]) if refused:
            # The paper's "Invalid action" is for an unknown tool and for a bad line alike.
            is_bad_line = (
                _REFUSAL.match(result.text) and f"{tool.lower()}[" not in result.text.lower()
            )
            return _says_no_such_tool(tool, result) and not is_bad_line
        case Act():
            return not refused
        case Malformed() if result.refused is None and len(result.text) <= _LONGEST_REFUSAL:
            failed = step.paired and result.is_error
            return refused or failed or bool(_PARSE_ERROR_WORDS.search(result.text))
    return refused and isinstance(decision, Malformed)


def _says_no_such_tool(tool: str, result: LoggedMessage) -> bool:
    """Whether this is the loop's refusal of a call, and not the tool's result."""
    if result.refused is not None:
        return result.refused
    said = " ".join(result.text.lower().split()) if len(result.text) <= _LONGEST_REFUSAL else ""
    if result.raised and not said.startswith(("tool ", "unknown tool")):
        return False
    is_named = tool.lower() in said or said.startswith(("unknown tool", "no such tool"))
    return is_named and bool(_NO_SUCH_TOOL.search(said))


def unknown_tools(run: LoggedRun) -> set[str]:
    """The tools that were called, and that the loop did not have."""
    unknown, ran = set(), {tool.name for tool in run.tools}
    for call, result in run.calls:
        if result and isinstance(call, UnreadableCall):  # refused anyway, so only the text can tell
            result = LoggedMessage("tool", result.text)
        fails = run.tools and (not result or result.raised or result.is_error)
        if fails or (result and _says_no_such_tool(call.tool, result)):
            unknown.add(call.tool)
        elif result and not result.raised and not isinstance(call, UnreadableCall):
            ran.add(call.tool)
    return unknown - ran


def refusals(run: LoggedRun, unknown: set[str]) -> list[Refusal]:
    """The words of each refusal. A tool whose refusals cannot be replayed leaves `unknown`."""
    found: dict[tuple[str, str], str] = {}
    reworded = []
    for number, step in enumerate(run.steps, 1):
        if isinstance(step.decision, Malformed) and (result := step.result):
            reworded += [number] * (found.setdefault((step.reply, ""), result.text) != result.text)
        for call, result in step.calls:
            if result and (call.tool in unknown or isinstance(call, UnreadableCall)):
                # A reply has one refusal, and each call one more. A third must replay as a result.
                keys = ((step.reply, id) for id in ("", call.id))
                if all(found.setdefault(key, result.text) != result.text for key in keys):
                    unknown.discard(call.tool)
    if reworded:
        steps = numbered("step", reworded)
        run.notes.append(f"In {steps}, a repeated reply gets its first refusal.")
    return [Refusal(reply=reply, call=id, observation=text) for (reply, id), text in found.items()]


def tools_never_run(run: LoggedRun, unknown: set[str]) -> list[ToolSchema]:
    """For a log that lists no tools: those that it names, though no call of them ran."""
    calls, last = run.calls, run.steps[-1]
    # Without the tools that only a broken call names, that call would be to an unknown tool.
    names = [call.tool for call, _ in calls]
    for step in run.steps:
        if run.replies_are_whole and isinstance(step.decision, Malformed):
            names += [call.tool for call in parse_reply(step.reply).calls]
    # So would the fix for calls that came out as text. `understand` is slow, so it needs markup.
    if run.is_chat and not last.calls and re.search(r"[<{[]", last.reply):
        read = understand(last.reply, NATIVE, {})
        if isinstance(read.meant, Act) and read.fault("call-as-content", "call-in-reasoning"):
            names += [call.tool for call in read.meant.calls]
    for call, result in calls:
        if result and call.tool in unknown and (offer := _OFFER.search(result.text, 0, 4_000)):
            names += [name.strip("'") for name in (offer[1] or offer[2] or "").split(", ") if name]
    known = unknown | {call.tool for call, _ in calls if not isinstance(call, UnreadableCall)}
    return [ToolSchema(name=name) for name in dict.fromkeys(names) if name not in known]
