"""What LangChain's AgentExecutor prints with `verbose=True`.

It prints a reply in green and a tool's result in another colour, with nothing between them.
Without the colours, the input, the result and the next thought run together, so their boundaries
are guessed: `Action Input: ParisParis is in France. I know it now.`
"""

import operator
import re
from dataclasses import dataclass, field, replace
from math import isclose

from react_core.formats.native import NATIVE
from react_core.json_text import Span, parse_literal
from react_core.logs import labels
from react_core.logs.literals import QUOTED, value_of
from react_core.logs.log import ANSI_CODE, Log
from react_core.logs.logged import (
    STEP_LIMIT,
    LoggedMessage,
    LoggedRun,
    LoggedStep,
    check_run_count,
    numbered,
)
from react_core.messages import Call
from react_core.run import Act, Mark

_GREEN, _RESET = "\x1b[32;1m\x1b[1;3m", "\x1b[0m"
# Pasting drops the escape character of a colour code, or spells it out.
_DAMAGED_COLOUR = re.compile(
    r"(?:[\x1b←␛\ufffd]|\^\[|\\x1b|\\u001b|\\033|\\e|#033)?\[(0|1|1;3|3[1236];1|38;5;200)m", re.I
)
_TOOL_COLOUR = re.compile(r"\x1b\[[0-9;]{2,12}m\x1b\[1;3m")
_MARKER = re.compile(
    r"(?:\x1b\[1m)?> (?:Entering new (?P<name>[^\n]{0,80}?) ?chain\.\.\.|Finished chain\.)"
    r"(?:\x1b\[0m)?[ \t]*+$",
    re.MULTILINE,
)
_AGENT = re.compile(r"Agent|Executor|^None$|^$")
_ACTION_OR_ANSWER = re.compile(r"Action Input:|Final Answer|Invoking: `|\"action\"|<tool>")
# For some parse errors, LangChain prints its exception in place of the reply inside it.
_PARSE_ERROR = re.compile(
    r"Could not parse LLM output: |Parsing LLM output produced both [a-z -]++:: ?"
)
_HELP_LINK = "\nFor troubleshooting, visit: "
_NEARBY_LINES = 5
_INVOKING = re.compile(r"\n?Invoking: `(?P<tool>[^`\n]{1,200})` with `(?P<input>[^\n]*)`(?:\n|$)")

# The rest is for a log with no colour.
# Where a reply is known to act or answer, and the executor's own fixed sentences.
_ACTION = re.compile(
    r"(?P<refusal>Invalid Format: Missing 'Action(?: Input)?:' after '\w++:'?"
    r"|Invalid or incomplete response)"
    r"|(?P<quoted>(?:Could not parse LLM output|Parsing LLM output produced both [a-z -]++:): )"
    r"|(?P<action>Action: *+(?P<tool>[^\n]{0,200})\n\s{0,9}Action Input: *+)"
    r'|(?P<json>(?:Action:\s{0,9})?```(?:json)?\s{0,9}\{\s{0,99}"action")'
    r"|(?P<xml><tool>)|(?P<invoking>\nInvoking: `)|(?P<answer>Final Answer:|<final_answer>)"
)
_HELP_END = re.compile(r"\nFor troubleshooting, visit: \S+?_FAILURE ?")
_UNKNOWN_TOOL = re.compile(r" is not a valid tool, try one of \[[^\]\n]{0,2000}\]\.")
_LABELLED = re.compile(r"\nObservation: (.*?)(?:\nThought:|\Z)", re.DOTALL)

_CLOSED_INPUT = re.compile(rf"{QUOTED}|\{{(?:[^{{}}\n]|\{{[^{{}}\n]*+\}})*+\}}")
# Where two texts that were printed with nothing between them seem to meet.
_BOUNDARY = re.compile(
    r"""(?<=[a-z0-9)?"])(?=[A-Z])|(?<=[\w?])(?=[\[{])|(?<=[A-Z])(?=[A-Z][a-z]{2})"""
)
_WEAK_BOUNDARY = re.compile(r"(?<=[a-z)?])(?=\d)|(?<=\d)(?=[a-z]{3})")
_WORD = re.compile("[a-z]{1,40}")
_SUM = re.compile(r"(\d{1,15}(?:\.\d{1,15})?) ?([-+*/]) ?([\d.-]{2,40})$")
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
# Ways to find where a thought starts in a line, the surest first.
_THOUGHT_STARTS = (
    re.compile(r"(?<=[a-z0-9][.!?\]})])(?=[A-Z](?:[a-z]| [a-z]|'))"),
    re.compile(r"(?<=[a-z0-9])(?=I[ '][a-z]|Now,? I |Let me )"),
    re.compile(r"(?<=\S)(?= (?:Now,? I|I|I'll|I've|Let me|Let's|We need|Do I) [a-z])"),
    re.compile(r"(?<=[.!?\]}\d])(?= [A-Z][^.!?]*+[.!?]?\s*+$)"),
    re.compile(r"(?<=[.!?\]}\d])(?=[A-Za-z])"),
    re.compile(r"(?<=[a-z])(?= [A-Z][a-z][^.!?]*+[.!?]\s*+$)"),
)
_LONGEST_GUESS = 2_000


@dataclass
class _ExecutorChain:
    name: str
    # Its own lines and text, without those of the chains that its tools ran.
    lines: list[int]
    parts: list[str] = field(default_factory=list)
    finished_at: int | None = None

    def waits_for_tool(self) -> bool:
        latest = self.parts[-1].rstrip()
        return latest.endswith(_RESET) and latest.rfind(_GREEN) >= latest.rfind("\x1b[1;3m") - 7


def read(log: Log) -> list[LoggedRun]:
    text = _DAMAGED_COLOUR.sub("\x1b[\\1m", log.text) if "[32;1m" in log.text else log.text
    # Part of a log may have neither colours nor its first line, but no label marks an observation.
    later = "" if "Observation" in text else text.partition("\nAction Input:")[2]
    is_part = "Action:" in later or "Final Answer:" in later
    if not (log.kind == "langchain" or is_part or _GREEN in text or _MARKER.search(text)):
        return []
    # If LangChain's colour codes are gone, any others come from a logger.
    text = text if _GREEN in text else ANSI_CODE.sub("", text)
    return [run for chain in _chains(text) if (run := _run(chain, log.lines))]


def _chains(text: str) -> list[_ExecutorChain]:
    # The log may begin in the middle of a chain.
    headless = _ExecutorChain("?", [])
    chains, open_chains, at, line = [headless], [headless], 0, 0
    for marker in [*_MARKER.finditer(text), None]:
        part = text[at : marker.start() if marker else None]
        if open_chains:
            entering = marker and marker["name"] is not None
            open_chains[-1].parts.append(part.removesuffix("\n\n" if entering else "\n"))
            open_chains[-1].lines += range(line, line + part.count("\n") + 1)
        if marker is None:
            break
        line += part.count("\n")
        if (name := marker["name"]) is not None:
            outer = open_chains[-1] if open_chains else None
            sibling = outer and outer.name == name and not outer.waits_for_tool()
            if sibling or outer is headless or labels.TRACEBACK in part:
                open_chains.pop() if sibling else open_chains.clear()
            check_run_count(chains)
            chains.append(_ExecutorChain(name, [line]))
            open_chains.append(chains[-1])
        elif open_chains:
            open_chains.pop().finished_at = line
        at, line = marker.end() + 1, line + 1
    return chains


def _run(chain: _ExecutorChain, lines: list[str]) -> LoggedRun | None:
    text = "".join(chain.parts)
    is_agent = _AGENT.search(chain.name) or _ACTION_OR_ANSWER.search(text)
    if not is_agent or text.startswith("Prompt after formatting:"):
        return None
    run = LoggedRun(chain.lines, formats=("action-input", "json", "xml"))
    # The preset would abort at a call that was never recorded, and invent an answer at the limit.
    run.policy = {"preset": "langchain", "on_tool_error": "observe", "on_limit": "stop"}
    # LangChain prints no question, but the program that called it often does.
    before = [n for n in range(run.lines[0])[-_NEARBY_LINES:] if lines[n].strip()]
    if before and (label := labels.QUESTION.match(line := lines[before[-1]])):
        run.label, run.question = label["label"], line[label.end() :]
        run.lines.append(before[-1])
    traceback = ""
    if chain.finished_at is None and (start := text.find(labels.TRACEBACK)) >= 0:
        text, traceback = text[:start], text[text.rfind(labels.TRACEBACK) :]
        run.crash = labels.crash_in(ANSI_CODE.sub("", traceback))
        if text.rpartition("\n")[2].split(" ")[0].endswith("Error"):
            text = text.rpartition("\n")[0]  # IPython puts the exception's type before the word
    # The model's server and the parser raise too, and then the last tool had returned.
    unparsed = _PARSE_ERROR.search(traceback)
    in_tool = "tool" in traceback.lower() if "File " in traceback else bool(traceback)
    if _GREEN in text:
        run.steps = list(map(_coloured_step, text.split(_GREEN)[1:]))
    else:
        _guess_steps(run, text.rstrip("\n"), in_tool and not unparsed)
    is_waiting = bool(run.steps) and not run.steps[-1].results
    if chain.finished_at is not None:
        _finish(run, text, chain.finished_at, lines)
    elif unparsed and not is_waiting:  # the reply is printed nowhere but in the exception
        run.steps.append(_step(traceback[unparsed.start() :].rstrip("\n")))
    elif is_waiting and not traceback:
        run.notes.append("The log stops before “Finished chain”, so its last reply may be cut off.")
    if any(_INVOKING.match(step.reply) for step in run.steps):
        _as_tool_calls(run)
    return run


def _step(reply: str, result: LoggedMessage | None = None) -> LoggedStep:
    if error := _PARSE_ERROR.match(reply):
        reply = reply[error.end() :].partition(_HELP_LINK)[0]
        quoted = len(reply) > 1 and reply[0] == reply[-1] == "`" and not reply.startswith("```")
        reply = reply[1:-1] if quoted or reply.startswith("````") else reply
    return LoggedStep(reply, [result] if result else [])


def _coloured_step(printed: str) -> LoggedStep:
    reply, _, rest = printed.partition(_RESET)
    if colour := _TOOL_COLOUR.search(rest):
        result = rest[colour.end() :].rsplit(_RESET, 1)[0]
        return _step(reply, LoggedMessage("tool", result, refused=False))
    # Text with no colour is the executor's refusal. Older agents add labels around it.
    said = rest.removeprefix("\nObservation: ").removesuffix("\nThought:")
    return _step(reply, LoggedMessage("tool", said, refused=True) if said.strip() else None)


def _finish(run: LoggedRun, text: str, finished_at: int, lines: list[str]) -> None:
    run.ending = STEP_LIMIT
    # At a limit, and after a tool that returns directly, the last "reply" is empty.
    if run.steps and not run.steps[-1].reply.strip() and not run.steps[-1].results:
        run.steps.pop()
        if run.steps and text.endswith(f"{_RESET}\n{_GREEN}{_RESET}\n"):
            run.answer = next((result.text for result in run.steps[-1].results if result), None)
    elif run.steps and not run.steps[-1].results:
        run.answer = run.steps[-1].reply.rpartition("AI:")[2].strip()
    # What `invoke` returned has the question in it, if the program printed that.
    for index in range(finished_at + 1, min(finished_at + _NEARBY_LINES, len(lines))):
        line = lines[index].lstrip()
        if "> Entering new" in line:
            break
        found = {key: value_of(key, line) for key in ("input", "output", "gt_answer")}
        if line.startswith(("{", "'", '"')) and any(found.values()):
            run.lines.append(index)
            run.question = found["input"] or run.question
            run.answer = found["output"] or run.answer
            run.expected_answer = found["gt_answer"] or run.expected_answer


def _as_tool_calls(run: LoggedRun) -> None:
    """A tool-calling agent's log has a sentence for each call, in place of the message."""
    run.formats = ("native",)
    run.notes.append("The log does not show which calls came in one reply, so each is a step.")
    for number, step in enumerate(run.steps, 1):
        if invoking := _INVOKING.match(step.reply):
            given = parse_literal(invoking["input"])
            arguments = given if isinstance(given, dict) else {"input": invoking["input"]}
            thought = step.reply[invoking.end() :].strip().removeprefix("responded: ")
            call = Act((Call(invoking["tool"], arguments),))
            step.reply = NATIVE.write(call, thought, number) or step.reply


def _guess_steps(run: LoggedRun, text: str, tool_raised: bool) -> None:
    """Each guess gets a mark, so that no finding rests on it."""
    start, guessed = 0, []
    # Agents made by `initialize_agent` print labels, so nothing has to be guessed.
    for found in _LABELLED.finditer(text):
        run.steps.append(_step(text[start : found.start()], LoggedMessage("tool", found[1])))
        start = found.end()
    after = None if start else _ACTION.search(text)
    while mark := after:
        end = _end_of_action(text, mark)
        after = _ACTION.search(text, end)
        limit, refused = after.start() if after else len(text), True
        if _is_answer(text, mark) or (
            mark["quoted"] and after and after["refusal"] and limit == end
        ):
            continue
        if mark["refusal"]:
            end, limit = mark.span()
        elif unknown := _UNKNOWN_TOOL.search(text, end, limit):
            end = max(end, unknown.start() - len(mark["tool"].strip())) if mark["action"] else end
            limit = unknown.end()
        elif not after and (tool_raised or end == limit) and "\n" not in text[end:].strip():
            break
        else:
            (end, limit), refused = _guess_result(text, start, end, mark, after), False
            is_sure = after["quoted"] or after["invoking"] if after else not mark["invoking"]
            guessed += [] if is_sure and not mark["action"] else [len(run.steps) + 1]
        # In "KeyError: x", nothing shows whether the input was "Key" and the tool failed.
        is_glued = not refused and text[end - 1].isalpha()
        seen = LoggedMessage("tool", text[end:limit], refused=refused or None)
        run.steps.append(_step(text[start:end], replace(seen, mark="guess") if is_glued else seen))
        start = limit
    run.steps += [_step(text[start:])] if text[start:].strip() else []
    if guessed:
        said = "where the observation starts and ends is a guess"
        run.notes.append(f"The log has no colour codes, so in {numbered('step', guessed)}, {said}.")
        run.marks += [Mark(number, "guess", f"Without colour codes, {said}.") for number in guessed]


def _is_answer(text: str, mark: re.Match[str]) -> bool:
    return bool(mark["answer"]) or '"Final Answer"' in text[mark.end() : mark.end() + 20]


def _end_of_action(text: str, mark: re.Match[str]) -> int:
    """Where the reply ends or, after `Action Input:`, where the input starts."""
    at = mark.end()
    if mark["action"] or mark["refusal"] or _is_answer(text, mark):
        return at
    if mark["quoted"]:
        link, refusal = _HELP_END.search(text, at), text.find("Invalid or incomplete response", at)
        return min(link.end() if link else len(text), refusal if refusal >= 0 else len(text))
    closer = "```" if mark["json"] else "</tool_input>" if mark["xml"] else "\n\n"
    if (end := text.find(closer, at)) < 0:
        return len(text)
    end += len(closer)
    return end + (bool(mark["invoking"]) and text.startswith("`\n\n\n", end - 3))


def _guess_result(
    text: str, start: int, end: int, mark: re.Match[str], after: re.Match[str] | None
) -> Span:
    """Where the result of the action at `mark` lies, somewhere before the next action."""
    next_reply = limit = after.start() if after else len(text)
    if after and not (after["quoted"] or after["invoking"]):
        next_reply = end + _thought_start(text[end:limit], bool(after["refusal"]))
    elif not after and mark["invoking"]:  # a tool-calling agent's answer has no label at all
        next_reply = end + _thought_start(text[end:limit], True)
    if mark["action"]:
        end += _input_length(text[end:next_reply], text[start : mark.start()])
        if end == next_reply < limit and after and text[end:limit].strip():
            # That boundary was the input's end, so the thought starts later.
            next_reply += _thought_start(text[end:limit], bool(after["refusal"]))
    return end, next_reply


def _thought_start(text: str, is_whole_reply: bool) -> int:
    """Where the reasoning that leads up to the next action begins, at the end of this text."""
    if (label := text.rfind("Thought:")) >= 0:
        return label
    if is_whole_reply and (label := text.rfind("\nAction:")) >= 0:
        text = text[: label + 1]
    if not text.endswith("\n") and not is_whole_reply:
        return len(text)
    line = max(text.rstrip().rfind("\n") + 1, len(text) - _LONGEST_GUESS)
    for pattern in _THOUGHT_STARTS:
        if found := pattern.search(text, line):
            return found.start()
    return line or len(text)


def _input_length(text: str, thought: str) -> int:
    """How much of this text is a tool's input, the rest being its result."""
    line, newline, _ = text[:_LONGEST_GUESS].partition("\n")
    if closed := _CLOSED_INPUT.match(line):
        return closed.end()
    if length := _sum_length(line):
        return length
    for pattern in (_BOUNDARY, _WEAK_BOUNDARY):
        for boundary in pattern.finditer(line):
            at = boundary.start()
            # "iPhone" has no boundary in it if the model has just used the word.
            if line[max(at - 2, 0) : at + 3] not in thought:
                return at
    # In "franceabout 68 million", a word of the thought has another stuck to it.
    used = set(_WORD.findall(thought[-_LONGEST_GUESS:].lower()))
    for word in _WORD.finditer(line.lower()):
        if word[0] not in used:
            starts = [n for n in range(4, len(word[0]) - 1) if word[0][:n] in used]
            if starts and not newline:
                return word.start() + starts[-1]
    return len(line) + len(newline)


def _sum_length(line: str) -> int:
    """In "25*4100", only the split after the 4 makes the digits a sum and its result."""
    if not (found := _SUM.match(line)):
        return 0
    first, sign, digits = found.groups()
    for at in range(1, len(digits)):
        try:
            value = _OPERATORS[sign](float(first), float(digits[:at]))
            if isclose(value, float(digits[at:]), rel_tol=1e-6):
                return found.start(3) + at
        except (ValueError, ZeroDivisionError):
            continue
    return 0
