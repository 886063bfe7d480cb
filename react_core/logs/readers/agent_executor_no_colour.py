"""Guess the steps of an AgentExecutor log that has lost its colour codes.

The input, the observation and the next thought then run together:
`Action Input: ParisParis is in France. I know it now.`
"""

import operator
import re
from math import isclose
from typing import NamedTuple

from react_core.json_text import Span
from react_core.logs.literals import QUOTED
from react_core.logs.logged import LoggedRun, numbered
from react_core.run import Mark

INVOKING = re.compile(r"\n?Invoking: `(?P<tool>[^`\n]{1,200})` with `(?P<input>[^\n]*)`(?:\n|$)")

# Where a reply is known to act or answer, and the executor's own fixed sentences.
_MARKER = re.compile(
    r"(?P<refusal>Invalid Format: Missing 'Action(?: Input)?:' after '\w++:'?"
    r"|Invalid or incomplete response)"
    r"|(?P<quoted>(?:Could not parse LLM output|Parsing LLM output produced both [a-z -]++:): )"
    r"|(?P<action>Action: *+(?P<tool>[^\n]{0,200})\n\s{0,9}Action Input: *+)"
    r'|(?P<json>(?:Action:\s{0,9})?```(?:json)?\s{0,9}\{\s{0,99}"action")'
    r"|(?P<xml><tool>)|(?P<invoking>\nInvoking: `)|(?P<answer>Final Answer:|<final_answer>)"
)
_HELP_LINK = re.compile(r"\nFor troubleshooting, visit: \S+?_FAILURE ?")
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


class StepSpans(NamedTuple):
    """Where a reply lies in a chain's text, and what was printed in answer to it."""

    reply: Span
    result: Span | None = None
    refused: bool | None = None


def guess_steps(text: str, run: LoggedRun, tool_raised: bool) -> list[StepSpans]:
    """Each guess gets a mark in the run, so that no finding rests on it."""
    text, steps, start, guessed = text.rstrip("\n"), [], 0, []
    # Agents made by `initialize_agent` print labels, so nothing has to be guessed.
    for found in _LABELLED.finditer(text):
        steps.append(StepSpans((start, found.start()), found.span(1)))
        start = found.end()
    following = None if steps else _MARKER.search(text)
    while mark := following:
        end = _end_of_action(text, mark)
        following = _MARKER.search(text, end)
        limit = following.start() if following else len(text)
        is_refused = mark["quoted"] and following and following["refusal"] and limit == end
        if _is_answer(text, mark) or is_refused:
            continue
        if mark["refusal"]:
            step = StepSpans((start, mark.start()), mark.span(), True)
        elif unknown := _UNKNOWN_TOOL.search(text, end, limit):
            end = max(end, unknown.start() - len(mark["tool"].strip())) if mark["action"] else end
            step = StepSpans((start, end), (end, unknown.end()), True)
        elif not following and (tool_raised or end == limit) and "\n" not in text[end:].strip():
            step = StepSpans((start, limit))
        else:
            step = _guess_result(text, start, end, mark, following)
            is_sure = (
                following["quoted"] or following["invoking"] if following else not mark["invoking"]
            )
            guessed += [] if is_sure and not mark["action"] else [len(steps) + 1]
        steps.append(step)
        start = (step.result or step.reply)[1]
    if guessed:
        said = "where the observation starts and ends is a guess"
        run.notes.append(f"The log has no colour codes, so in {numbered('step', guessed)}, {said}.")
        run.marks += [Mark(n, "guess", f"Without colour codes, {said}.") for n in guessed]
    return [*steps, StepSpans((start, len(text)))] if text[start:].strip() else steps


def _is_answer(text: str, mark: re.Match[str]) -> bool:
    return bool(mark["answer"]) or '"Final Answer"' in text[mark.end() : mark.end() + 20]


def _end_of_action(text: str, mark: re.Match[str]) -> int:
    """Where the reply ends or, after `Action Input:`, where the input starts."""
    at = mark.end()
    if mark["action"] or mark["refusal"] or _is_answer(text, mark):
        return at
    if mark["quoted"]:
        link, refusal = _HELP_LINK.search(text, at), text.find("Invalid or incomplete response", at)
        return min(link.end() if link else len(text), refusal if refusal >= 0 else len(text))
    closer = "```" if mark["json"] else "</tool_input>" if mark["xml"] else "\n\n"
    if (end := text.find(closer, at)) < 0:
        return len(text)
    end += len(closer)
    return end + (bool(mark["invoking"]) and text.startswith("`\n\n\n", end - 3))


def _guess_result(
    text: str, start: int, end: int, mark: re.Match[str], after: re.Match[str] | None
) -> StepSpans:
    """The step whose action is at `mark`. Its result ends somewhere before the next action."""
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
    return StepSpans((start, end), (end, next_reply))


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
