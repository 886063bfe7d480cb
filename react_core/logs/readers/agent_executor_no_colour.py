"""Guess the steps of an AgentExecutor log that has lost its colour codes.

The input, the observation and the next thought then run together:
`Action Input: ParisParis is in France. I know it now.`
"""

import operator
import re
from dataclasses import dataclass
from math import isclose

from react_core.json_text import Span
from react_core.logs.literals import QUOTED
from react_core.logs.logged import numbered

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


@dataclass(frozen=True, slots=True)
class StepSpans:
    """Where a reply lies in a chain's text, and what was printed in answer to it."""

    reply: Span
    result: Span | None = None
    refused: bool | None = None


def guess_steps(text: str, notes: list[str], tool_raised: bool) -> list[StepSpans]:
    if "\nObservation: " in text:
        return _labelled_steps(text)
    guesser = _BoundaryGuesser(text.rstrip("\n"), tool_raised)
    steps = guesser.steps()
    doubts = [
        f"{what} in {numbered('step', numbers)}"
        for what, numbers in (
            ("where the observation starts", guesser.unsure_starts),
            ("where it ends", guesser.unsure_ends),
        )
        if numbers
    ]
    if doubts:
        said = "; ".join(doubts).replace("where it", "where the observation", not doubts[1:])
        notes.append(f"The log has no colour codes, so these boundaries are guesses: {said}.")
    return steps


def _labelled_steps(text: str) -> list[StepSpans]:
    """Agents made by `initialize_agent` print labels, so nothing has to be guessed."""
    steps, at = [], 0
    for found in _LABELLED.finditer(text.rstrip("\n")):
        steps.append(StepSpans((at, found.start()), found.span(1)))
        at = found.end()
    return [*steps, StepSpans((at, len(text.rstrip("\n"))))] if text[at:].strip() else steps


class _BoundaryGuesser:
    def __init__(self, text: str, tool_raised: bool) -> None:
        self.text, self.tool_raised = text, tool_raised
        self.found: list[StepSpans] = []
        self.unsure_starts: list[int] = []
        self.unsure_ends: list[int] = []

    def steps(self) -> list[StepSpans]:
        text, start = self.text, 0
        mark = _MARKER.search(text)
        while mark:
            if mark["answer"] or '"Final Answer"' in text[mark.end() : mark.end() + 20]:
                later = _MARKER.search(text, mark.end())
                if not later:
                    break
                mark = later
                continue
            if mark["refusal"]:
                self.found.append(StepSpans((start, mark.start()), mark.span(), True))
                start, mark = mark.end(), _MARKER.search(text, mark.end())
                continue
            end = self._end_of_action(mark)
            following = _MARKER.search(text, end)
            if mark["quoted"] and following and following["refusal"] and following.start() == end:
                mark = following
                continue
            start, mark = self._act(start, mark, end, following), following
        if text[start:].strip():
            self.found.append(StepSpans((start, len(text))))
        return self.found

    def _end_of_action(self, mark: re.Match[str]) -> int:
        """Where the reply ends or, after `Action Input:`, where the input starts."""
        text, at = self.text, mark.end()
        if mark["action"]:
            return at
        if mark["quoted"]:
            link = _HELP_LINK.search(text, at)
            refusal = text.find("Invalid or incomplete response", at)
            ends = [link.end() if link else len(text), refusal if refusal >= 0 else len(text)]
            return min(ends)
        closer = "```" if mark["json"] else "</tool_input>" if mark["xml"] else "\n\n"
        end = text.find(closer, at)
        if end < 0:
            return len(text)
        end += len(closer)
        return end + (bool(mark["invoking"]) and text.startswith("`\n\n\n", end - 3))

    def _act(self, start: int, mark: re.Match[str], end: int, after: re.Match[str] | None) -> int:
        """Add the step whose action is at `mark`, and return where the next reply starts."""
        text, number = self.text, len(self.found) + 1
        limit = after.start() if after else len(text)
        if unknown := _UNKNOWN_TOOL.search(text, end, limit):
            if mark["action"]:
                end = max(end, unknown.start() - len(mark["tool"].strip()))
            self.found.append(StepSpans((start, end), (end, unknown.end()), True))
            return unknown.end()
        if not after and (self.tool_raised or end == limit) and "\n" not in text[end:].strip():
            self.found.append(StepSpans((start, limit)))
            return limit

        next_reply = limit
        if after and not (after["quoted"] or after["invoking"]):
            next_reply = end + _thought_start(text[end:limit], bool(after["refusal"]))
            self.unsure_ends.append(number)
        elif not after and mark["invoking"]:
            # A tool-calling agent's answer has no label at all.
            next_reply = end + _thought_start(text[end:limit], True)
            self.unsure_ends.append(number)
        if mark["action"]:
            end += _input_length(text[end:next_reply], text[start : mark.start()])
            if end == next_reply < limit and after and text[end:limit].strip():
                # That boundary was the input's end, so the thought starts later.
                next_reply += _thought_start(text[end:limit], bool(after["refusal"]))
            self.unsure_starts.append(number)
        self.found.append(StepSpans((start, end), (end, next_reply)))
        return next_reply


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
