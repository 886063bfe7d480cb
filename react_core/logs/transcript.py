"""Read plain transcripts: a question, then replies and observations, told apart by their labels."""

from __future__ import annotations

import re
from typing import Literal

from react_core.logs import labels
from react_core.logs.logged import LoggedRun, Seen, Turn, check_room, named, value_of
from react_core.logs.margins import COLOUR

LABEL = "Plain transcript"
NAME = "a transcript"
EXPECTED = "lines that start with labels such as Thought:, Action:, Observation: and Final Answer:"

# What the program around the loop prints. None of it is the model's or a tool's.
_NOISE = re.compile(
    r"(?:DEBUG|INFO|WARNING):[\w.]++:|.{0,100}?HTTP Request: (?:POST|GET) |\S+\.py:\d+: \w*Warning:"
    r"|Process finished with exit code|> Running step [\w-]++\. Step input:"
    r"|[-=#* ]*+\[?(?:Step|Iteration|Turn) \d++[-=:\] ]*+$"
)
_RULE = re.compile(r"([-=*_#~])\1{2,}+(?:[^\n]{1,60}?\1{3,}+)?\s*+$")
_PROMPT = re.compile(r"\$(?: |$)|PS [A-Z]:\\|>>>|(?:\(\w+\) )?[\w.-]++@[\w.-]++:|```\s*+$")
_SUMMARY = re.compile(r"""\{["'].*["'](?:gt_answer|answer|output|reward)["']\s*+:""")
_RIGHT_ANSWER = re.compile(
    r"(?:gt_answer|Ground truth|(?:Correct|Expected) answer) ?[:=](.*)", re.I
)
_LIMIT = re.compile(
    r"\W*+(?:Agent stopped due to|(?:(?:Reached|Hit|Exceeded|Stopped(?: at|:)) (?:the )?)?"
    r"(?:max(?:imum)?[ _](?:number of )?(?:steps|iterations|turns)|(?:step|iteration)[ -]limit)\b"
    r"(?![ \t]*+[:=][ \t]*+\d)|(?:Final )?Answer: None$|No answer after)",
    re.IGNORECASE,
)
# The ReAct paper's notebooks print this, and the rejected text, before they ask again.
_RETRY = "ohh..."
_PROSE = re.compile(r"\s*+(?:[-*•]|\d++[.)]) |[A-Z*].* .* .*[.!?:]\**$")
_JSON_START = re.compile(r'(?:```(?:json)?\s*+)?\{\s*+"(?:action|role)"\s*+:')

_Place = Literal["outside", "question", "reply", "answer", "observation"]
_BETWEEN_TAGS = re.compile(r"(?<=</tool_input>)(?=<observation>)|(?<=</observation>)(?=.)")


def recognises(text: str) -> bool:
    return True


def read(lines: list[str]) -> list[LoggedRun]:
    plain = [COLOUR.sub("", line) if "\x1b" in line else line for line in lines]
    reader = _Reader(plain)
    for index, whole in enumerate(plain):
        # The XML format has no need of line breaks, and some programs print none.
        glued = "</tool_input><observation>" in whole or "</observation>" in whole
        for line in _BETWEEN_TAGS.split(whole) if glued else [whole]:
            reader.take(index, line)
    reader.leave()
    return reader.runs


class _Reader:
    """Gathers lines into a block until a label shows that the next block has begun."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.runs: list[LoggedRun] = []
        self.place: _Place = "outside"
        self.block: list[tuple[int, str]] = []
        self.step = 0
        self.guessed: list[int] = []
        self.skipping: Literal["", "retry", "traceback"] = ""
        self.fenced = False

    @property
    def run(self) -> LoggedRun:
        return self.runs[-1]

    def take(self, index: int, line: str) -> None:
        if not line.strip():
            if self.block and not self.skipping:
                self.block.append((index, line))
        elif (question := labels.QUESTION.match(line)) and self._is_asked(index, question):
            self._begin(index)
            self.run.label, self.run.number = question["label"], question["number"] or ""
            self._open("question", index, line[question.end() :])
        elif self.skipping and self._skips(index, line):
            pass
        elif label := labels.OBSERVATION.match(line):
            self._observation(index, line, label)
        elif (label := labels.REPLY.match(line)) or self._opens_json(index, line):
            self._reply(index, line, label)
        elif self._answers_after_pause(index, line):
            self._open("answer", index, line)
        elif self.runs and not _NOISE.match(line) and not self._ends_run(index, line):
            self._text(index, line)

    def leave(self) -> None:
        self._close()
        self.place = "outside"
        if self.guessed:
            self.run.notes.append(
                f"No label shows where the reply starts in {named('step', self.guessed)}, "
                "so that boundary is a guess."
            )
            self.guessed = []

    def _begin(self, index: int) -> None:
        if self.place == "observation":
            self.run.ending = "over"
        self.leave()
        check_room(self.runs)
        self.runs.append(LoggedRun(lines=[index]))
        self.step, self.skipping, self.fenced = 0, "", False

    def _is_asked(self, index: int, question: re.Match[str]) -> bool:
        """A page that a tool returned may have questions in it, and a reply may repeat one."""
        if self.place not in ("observation", "reply") or question["number"]:
            return True
        following = [line for line in self.lines[index + 1 : index + 4] if line.strip()]
        if not following:
            return True
        if reply := labels.REPLY.match(following[0]):
            return int(reply["number"] or 1) == 1
        return self.run.question is not None and not self.lines[index - 1].strip()

    def _opens_json(self, index: int, line: str) -> bool:
        if self.place in ("reply", "answer") or line[0] not in "`{":
            return False
        return bool(_JSON_START.match("\n".join(self.lines[index : index + 3])))

    def _answers_after_pause(self, index: int, line: str) -> bool:
        """A common prompt ends each action with PAUSE, and labels the answer just `Answer:`."""
        if self.place != "observation" or not line.startswith("Answer:") or not self.run.turns:
            return False
        return self.run.turns[-1].reply.endswith("PAUSE") and not self._goes_on(index)

    def _skips(self, index: int, line: str) -> bool:
        reply = labels.REPLY.match(line)
        if reply and reply["thought"]:
            self.skipping = ""
        elif self.skipping == "traceback" and not line[0].isspace():
            kind, message, start = labels.exception_in(f"{labels.TRACEBACK}\n{line}")
            if start == len(labels.TRACEBACK) + 1:
                self.run.turns[-1].seen = [Seen(message, raised=kind, lines=[index])]
                self.skipping = ""
        return bool(self.skipping) or not reply

    def _reply(self, index: int, line: str, label: re.Match[str] | None) -> None:
        number = int(label["number"] or 0) if label else 0
        thought = bool(label and label["thought"])
        if self.place == "observation" and self.step and not number and self._numbered_soon(index):
            return self._text(index, line)
        restarts = number == 1 and (self.step > 1 or self.place == "observation")
        if self.place == "outside" or restarts or (self.place == "answer" and thought):
            self._begin(index)
            self._open("reply", index, line)
        elif self.place in ("question", "observation"):
            before = [] if thought else self._unlabelled_thought()
            self._open("reply", index, line)
            self.block[:0] = before
        elif thought and number > self.step > 0:
            self._open("reply", index, line)
        else:
            self.block.append((index, line))
        self.step = number or self.step
        self._look_for_answer(line)
        return None

    def _numbered_soon(self, index: int) -> bool:
        """Whether the next step is still to come, which leaves this label inside a tool's text."""
        for line in self.lines[index + 1 : index + 50]:
            if labels.OBSERVATION.match(line):
                break
            if (label := labels.REPLY.match(line)) and label["thought"] and label["number"]:
                return int(label["number"]) == self.step + 1
        return False

    def _unlabelled_thought(self) -> list[tuple[int, str]]:
        """A prompt that ends in "Thought:" gets replies that start with no label."""
        if len(_trimmed(self.block)) < 2 or self.block[-1][1].endswith("</observation>"):
            return []
        turns = self.run.turns
        if turns and labels.REPLY.match(turns[0].reply) and not self._closed_tag():
            self.guessed.append(len(turns) + 1)
            return []
        return self._split_off_reply()

    def _closed_tag(self) -> int:
        """How many of the block's lines an XML observation takes up, if it is closed."""
        ends = (n for n, (_, line) in enumerate(self.block, 1) if line.endswith("</observation>"))
        return next(ends, 0)

    def _split_off_reply(self) -> list[tuple[int, str]]:
        """Take a reply that has no label off the end of a question or an observation."""
        block = _trimmed(self.block)
        start = self._closed_tag()
        if not start:
            gaps = [n for n, (_, line) in enumerate(block) if n and not line.strip()]
            start = gaps[-1] if gaps else 1
            self.guessed.append(len(self.run.turns) + 1)
        self.block, reply = block[:start], block[start:]
        return reply[1:] if reply and not reply[0][1].strip() else reply

    def _observation(self, index: int, line: str, label: re.Match[str]) -> None:
        if self.place == "outside":
            return
        if self.place in ("question", "observation") and not label["native"]:
            reply = self._split_off_reply()
            self._open("reply", index, "")
            self.block = reply or self.block
        self._open("observation", index, line)
        self.step = int(label["numbered"] or 0)

    def _ends_run(self, index: int, line: str) -> bool:
        run = self.run
        if line.startswith(_RETRY) and self.place in ("question", "observation"):
            self.skipping = "retry"
            return True
        if line.startswith(labels.TRACEBACK) and self.place == "reply":
            self.leave()
            run.ending, self.skipping = "crashed", "traceback"
            return True
        right = _RIGHT_ANSWER.match(line)
        summary = line[0] == "{" and _SUMMARY.match(line)
        if (right or summary or _LIMIT.match(line)) and not self._goes_on(index):
            self.leave()
            run.lines.append(index)
            run.ending = "crashed" if run.ending == "crashed" else "over"
            given = right[1].strip().strip("'\"") if right else value_of("gt_answer", line)
            run.right_answer = run.right_answer if given is None else given
            return True
        closes_fence = self.fenced and line.startswith("```")
        if (_RULE.match(line) or _PROMPT.match(line)) and not closes_fence:
            if not self._goes_on(index):
                self.leave()
                return True
            # A rule between two steps is decoration, but one inside a tool's text is its own.
            return bool(_RULE.match(line)) and self._label_follows(index)
        return False

    def _label_follows(self, index: int) -> bool:
        line = next((line for line in self.lines[index + 1 : index + 4] if line.strip()), "")
        return bool(labels.REPLY.match(line) or labels.OBSERVATION.match(line))

    def _goes_on(self, index: int) -> bool:
        """Whether the run has another label to come, so that this line cannot be its end."""
        if self.place in ("outside", "answer") or self._has_answered():
            return False
        for line in self.lines[index + 1 : index + 200]:
            if labels.QUESTION.match(line):
                return False
            if reply := labels.REPLY.match(line):
                return not (reply["number"] == "1" and self.place == "observation")
            if labels.OBSERVATION.match(line):
                return True
        return False

    def _has_answered(self) -> bool:
        return self.place == "observation" and "Episode finished" in self.block[0][1]

    def _text(self, index: int, line: str) -> None:
        after_gap = bool(self.block) and not self.block[-1][1].strip()
        if self.place == "answer" and after_gap and not self.fenced and not _PROSE.match(line):
            self.leave()
        if self.place != "outside":
            self.block.append((index, line))
            self._look_for_answer(line)

    def _look_for_answer(self, line: str) -> None:
        self.fenced ^= line.count("```") % 2 == 1
        if self.place == "reply" and labels.ANSWER.search(line):
            self.place = "answer"

    def _open(self, place: _Place, index: int, line: str) -> None:
        self._close()
        self.place, self.block, self.fenced = place, [(index, line)], False

    def _close(self) -> None:
        block, self.block = _trimmed(self.block), []
        if not block:
            return
        text, lines = "\n".join([line for _, line in block]), [index for index, _ in block]
        if self.place == "question":
            self.run.question = text.strip()
            self.run.lines += lines
        elif self.place != "observation":
            self.run.turns.append(Turn(text, lines=lines))
        elif self.run.turns:
            format, text = labels.observation_in(text) or ("", text)
            self.run.turns[-1].seen.append(Seen(text, lines=lines))
            self.run.formats = (format,) if format else self.run.formats


def _trimmed(block: list[tuple[int, str]]) -> list[tuple[int, str]]:
    end = len(block)
    while end > 1 and not block[end - 1][1].strip():
        end -= 1
    return block[:end]
