"""Plain transcripts: a question, then replies and observations, told apart by their labels."""

import re
from typing import Literal

from react_core.logs import labels
from react_core.logs.literals import value_of
from react_core.logs.log import Log
from react_core.logs.logged import (
    NEXT_QUESTION,
    STEP_LIMIT,
    LoggedMessage,
    LoggedRun,
    LoggedStep,
    check_run_count,
    numbered,
)
from react_core.run import Mark

# What the program around the loop prints. None of it is the model's or a tool's.
_NOISE = re.compile(
    r"(?:DEBUG|INFO|WARNING):[\w.]++:|.{0,100}?HTTP Request: (?:POST|GET) |\S+\.py:\d+: \w*Warning:"
    r"|Process finished with exit code|> Running step [\w-]++\. Step input:"
    r"|[-=#* ]*+\[?(?:Step|Iteration|Turn) \d++[-=:\] ]*+$"
)
_DIVIDER = re.compile(r"([-=*_#~])\1{2,}+(?:[^\n]{1,60}?\1{3,}+)?\s*+$")
_SHELL_PROMPT = re.compile(r"\$(?: |$)|PS [A-Z]:\\|>>>|(?:\(\w+\) )?[\w.-]++@[\w.-]++:|```\s*+$")
_SUMMARY = re.compile(r"""\{["'].*["'](?:gt_answer|answer|output|reward)["']\s*+:""")
_EXPECTED_ANSWER = re.compile(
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

_Section = Literal["outside", "question", "reply", "answer", "observation"]
_BETWEEN_TAGS = re.compile(r"(?<=</tool_input>)(?=<observation>)|(?<=</observation>)(?=.)")


def read(log: Log) -> list[LoggedRun]:
    plain = log.plain.split("\n")
    splitter = _BlockSplitter(plain)
    for index, whole in enumerate(plain):
        # The XML format has no need of line breaks, and some programs print none.
        for line in _BETWEEN_TAGS.split(whole) if "observation>" in whole else [whole]:
            splitter.add_line(index, line)
    splitter.end_run()
    return splitter.runs


class _BlockSplitter:
    """Gathers lines into a block until a label shows that the next block has begun."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.runs: list[LoggedRun] = []
        self.section: _Section = "outside"
        self.block: list[tuple[int, str]] = []
        self.step = 0
        self.guessed: list[int] = []
        self.skipping: bool = False
        self.fenced = False

    @property
    def run(self) -> LoggedRun:
        return self.runs[-1]

    def add_line(self, index: int, line: str) -> None:
        if not line.strip():
            if self.block and not self.skipping:
                self.block.append((index, line))
        elif (question := labels.QUESTION.match(line)) and self._starts_run(index, question):
            self._begin_run(index)
            self.run.label, self.run.number = question["label"], question["number"] or ""
            self._open_block("question", index, line[question.end() :])
        elif self.skipping and not ((label := labels.REPLY.match(line)) and label["thought"]):
            pass
        elif label := labels.OBSERVATION.match(line):
            self._observation(index, line, label)
        elif (label := labels.REPLY.match(line)) or self._opens_json(index, line):
            self._reply(index, line, label)
        elif self._answers_after_pause(index, line):
            self._open_block("answer", index, line)
        elif self.runs and not _NOISE.match(line) and not self._ends_run(index, line):
            self._text(index, line)

    def end_run(self) -> None:
        self._close_block()
        self.section = "outside"
        if self.guessed:
            steps, said = numbered("step", self.guessed), "No label shows where the reply starts"
            self.run.notes.append(f"{said} in {steps}, so that boundary is a guess.")
            self.run.marks += [
                Mark(n, "guess", f"{said}, so that is a guess.") for n in self.guessed
            ]
            self.guessed = []

    def _begin_run(self, index: int) -> None:
        if self.section == "observation":
            self.run.ending = NEXT_QUESTION
        self.end_run()
        check_run_count(self.runs)
        self.runs.append(LoggedRun(lines=[index]))
        self.step, self.skipping, self.fenced = 0, False, False

    def _starts_run(self, index: int, question: re.Match[str]) -> bool:
        """Not every `Question:` does: a tool's result or a reply may have one in it."""
        if self.section not in ("observation", "reply") or question["number"]:
            return True
        if reply := labels.REPLY.match(following := self._following(index)):
            return int(reply["number"] or 1) == 1
        return not following or (
            self.run.question is not None and not self.lines[index - 1].strip()
        )

    def _opens_json(self, index: int, line: str) -> bool:
        if self.section in ("reply", "answer") or line[0] not in "`{":
            return False
        return bool(_JSON_START.match("\n".join(self.lines[index : index + 3])))

    def _answers_after_pause(self, index: int, line: str) -> bool:
        """A common prompt ends each action with PAUSE, and labels the answer just `Answer:`."""
        if self.section != "observation" or not line.startswith("Answer:") or not self.run.steps:
            return False
        return self.run.steps[-1].reply.endswith("PAUSE") and not self._run_continues(index)

    def _reply(self, index: int, line: str, label: re.Match[str] | None) -> None:
        number = int(label["number"] or 0) if label else 0
        thought, self.skipping = bool(label and label["thought"]), False
        if self.section == "observation" and not number and self._next_step_follows(index):
            return self._text(index, line)
        restarts = number == 1 and (self.step > 1 or self.section == "observation")
        if self.section == "outside" or restarts or (self.section == "answer" and thought):
            self._begin_run(index)
            self._open_block("reply", index, line)
        elif self.section in ("question", "observation"):
            before = [] if thought else self._unlabelled_thought()
            self._open_block("reply", index, line)
            self.block[:0] = before
        elif thought and number > self.step > 0:
            self._open_block("reply", index, line)
        else:
            self.block.append((index, line))
        self.step = number or self.step
        self._look_for_answer(line)
        return None

    def _next_step_follows(self, index: int) -> bool:
        """If the next numbered step follows, this unnumbered label is in a tool's text."""
        for line in self.lines[index + 1 : index + 50] if self.step else ():
            if labels.OBSERVATION.match(line):
                break
            if (label := labels.REPLY.match(line)) and label["thought"] and label["number"]:
                return int(label["number"]) == self.step + 1
        return False

    def _unlabelled_thought(self) -> list[tuple[int, str]]:
        """A prompt that ends in "Thought:" gets replies that start with no label."""
        if len(_trimmed(self.block)) < 2 or self.block[-1][1].endswith("</observation>"):
            return []
        steps = self.run.steps
        if steps and labels.REPLY.match(steps[0].reply) and not self._closed_tag():
            self.guessed.append(len(steps) + 1)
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
            self.guessed.append(len(self.run.steps) + 1)
        self.block, reply = block[:start], block[start:]
        return reply[1:] if reply and not reply[0][1].strip() else reply

    def _observation(self, index: int, line: str, label: re.Match[str]) -> None:
        if self.section == "outside":
            return
        if self.section in ("question", "observation") and not label["native"]:
            reply = self._split_off_reply()
            self._open_block("reply", index, "")
            self.block = reply or self.block
        self._open_block("observation", index, line)
        self.step = int(label["numbered"] or 0)

    def _ends_run(self, index: int, line: str) -> bool:
        run = self.run
        if line.startswith(_RETRY) and self.section in ("question", "observation"):
            self.skipping = True
            return True
        if line.startswith(labels.TRACEBACK) and self.section == "reply":
            self.end_run()
            run.crash = labels.crash_at("\n".join(self.lines[index : index + 500]), 0)[0]
            run.lines.append(index)
            return True
        right = _EXPECTED_ANSWER.match(line)
        summary = line[0] == "{" and _SUMMARY.match(line)
        if (right or summary or _LIMIT.match(line)) and not self._run_continues(index):
            self.end_run()
            run.lines.append(index)
            run.ending = STEP_LIMIT
            given = right[1].strip().strip("'\"") if right else value_of("gt_answer", line)
            run.expected_answer = run.expected_answer if given is None else given
            return True
        closes_fence = self.fenced and line.startswith("```")
        if (_DIVIDER.match(line) or _SHELL_PROMPT.match(line)) and not closes_fence:
            if not self._run_continues(index):
                self.end_run()
                return True
            # A divider between two steps is dropped, but one in a tool's text is kept.
            after = self._following(index)
            is_label = labels.REPLY.match(after) or labels.OBSERVATION.match(after)
            return bool(is_label and _DIVIDER.match(line))
        return False

    def _following(self, index: int) -> str:
        return next((line for line in self.lines[index + 1 : index + 4] if line.strip()), "")

    def _run_continues(self, index: int) -> bool:
        """Whether the run has another label to come, so that this line cannot be its end."""
        has_answered = self.section == "observation" and "Episode finished" in self.block[0][1]
        if self.section in ("outside", "answer") or has_answered:
            return False
        for line in self.lines[index + 1 : index + 200]:
            if labels.QUESTION.match(line):
                return False
            if reply := labels.REPLY.match(line):
                return not (reply["number"] == "1" and self.section == "observation")
            if labels.OBSERVATION.match(line):
                return True
        return False

    def _text(self, index: int, line: str) -> None:
        after_gap = bool(self.block) and not self.block[-1][1].strip()
        if self.section == "answer" and after_gap and not self.fenced and not _PROSE.match(line):
            self.end_run()
        if self.section != "outside":
            self.block.append((index, line))
            self._look_for_answer(line)

    def _look_for_answer(self, line: str) -> None:
        self.fenced ^= line.count("```") % 2 == 1
        if self.section == "reply" and labels.ANSWER.search(line):
            self.section = "answer"

    def _open_block(self, section: _Section, index: int, line: str) -> None:
        self._close_block()
        self.section, self.block, self.fenced = section, [(index, line)], False

    def _close_block(self) -> None:
        block, self.block = _trimmed(self.block), []
        if not block:
            return
        text, lines = "\n".join([line for _, line in block]), [index for index, _ in block]
        if self.section == "question":
            self.run.question = text.strip()
            self.run.lines += lines
        elif self.section != "observation":
            self.run.steps.append(LoggedStep(text, lines=lines))
        elif self.run.steps:
            format, text = labels.observation_in(text) or ("", text)
            self.run.steps[-1].results.append(LoggedMessage("tool", text, lines=lines))
            self.run.formats = (format,) if format else self.run.formats


def _trimmed(block: list[tuple[int, str]]) -> list[tuple[int, str]]:
    end = len(block)
    while end > 1 and not block[end - 1][1].strip():
        end -= 1
    return block[:end]
