"""Take a prompt apart: its lines, its marked examples, and the sentences of its instructions."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, cast

Label: TypeAlias = Literal["question", "thought", "action", "input", "observation", "answer", ""]

# One character for one, so that a place in the result is the same place in the prompt.
_PLAIN = str.maketrans("’‘“”\u00a0\u202f\u200b\ufeff\t：", "''\"\"     :")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")
_LIST_ITEM = re.compile(r"(?:[-*•+–]|\(?\d{1,3}[.)]|\(?[a-z]\)|step \d{1,3} ?[:.)-]) +", re.I)
_LABEL = re.compile(
    r"""[*_`>\#\ ]{0,8}(?:
        (?: (?P<question>question|claim|user)
          | (?P<thought>thought|think|reasoning)
          | (?P<input>action\ input)
          | (?P<answer>(?:so\ the\ )?final\ answer(?:\ is)?|answer)
          | (?P<action>action|follow\ ?up)
          | (?P<observation>observation|intermediate\ answer)
        ) (?:\ ?\d{1,3}|\ n|\ \(\w{1,40}\))? [*_`]{0,3}:[*_`]{0,3}
      | <(?P<tag>tool|observation|final_answer)>
    )\ *""",
    re.IGNORECASE | re.VERBOSE,
)
_TAGS: dict[str, Label] = {"tool": "action", "observation": "observation", "final_answer": "answer"}
_FINISHES = re.compile(r'^finish\[|"action": ?"final answer"', re.IGNORECASE)
_OPENS_EXAMPLE = re.compile(
    r"""^\W{0,40}(?:(?:an?|some|worked|few-shot|begin|start|of|good|full)\W){0,3}
          (?:examples?|demonstrations?|sample\ (?:run|session|trace|transcript))(?![a-z])
      | (?<!not\ an\ )\b(?:examples?|demonstrations?|for\ instance|e\.g\.|illustration
          |sample\ (?:run|session|trace|transcript))(?![a-z]).{0,200}:\W{0,4}$
      | \b(?:here(?:\ is|\ are|'s)|below|following|this\ is\ (?!not))\b.{0,40}\bexamples?\b
      | \bexamples?\ (?:below|follows?)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOSES_EXAMPLE = re.compile(
    r"\bend (?:of )?(?:the )?(?:worked )?examples?\b|</examples?>|\bexamples? ends?\b", re.I
)
_BACK_TO_WORK = re.compile(
    r"#|\W{0,4}(?:now\b|begin\b|your (?:turn|task|goal)"
    r"|(?:the )?(?:real|actual) (?:task|question))",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\b\d\.) +")
# An example's first step comes within this many lines of the words that introduce it.
_LEAD_IN = 6
# No pattern reads more of a line or a sentence than this, which keeps the time linear.
LONGEST = 1_000


@dataclass(frozen=True, slots=True)
class Passage:
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True, slots=True)
class PromptLine(Passage):
    """A line that is not blank. `body` is what follows its bullet and its label, if it has any."""

    body: str
    label: Label
    bullet: str
    indent: int
    after_blank: bool


@dataclass(frozen=True, slots=True)
class Outline:
    line_starts: Sequence[int]
    # The lines outside marked examples, the sentences of those lines, and the other lines.
    lines: Sequence[PromptLine]
    sentences: Sequence[Passage]
    examples: Sequence[PromptLine]

    def position(self, place: int) -> tuple[int, int]:
        line = bisect_right(self.line_starts, place)
        return line, place - self.line_starts[line - 1] + 1


def outline(text: str) -> Outline:
    plain = text.translate(_PLAIN)
    starts, lines, after_blank = [], [], True
    for match in _LINE.finditer(plain):
        starts.append(match.start())
        if match[1].strip():
            lines.append(_line(match.start(), match[1], after_blank))
        after_blank = not match[1].strip()
    marked = _marked_as_examples(lines)
    own = [line for index, line in enumerate(lines) if index not in marked]
    examples = [line for index, line in enumerate(lines) if index in marked]
    return Outline(starts, own, list(_sentences(plain, own)), examples)


def _line(start: int, raw: str, after_blank: bool) -> PromptLine:
    text, indent = raw.strip(), len(raw) - len(raw.lstrip())
    bullet = item[0] if (item := _LIST_ITEM.match(text)) else ""
    body = text[len(bullet) :][:LONGEST]
    label: Label = ""
    if found := _LABEL.match(body):
        label = _TAGS[found["tag"].lower()] if found["tag"] else cast(Label, found.lastgroup)
        body = body[found.end() :]
    if _FINISHES.search(body) and (label == "action" or body.startswith(("{", '"'))):
        label = "answer"
    return PromptLine(start + indent, text, body, label, bullet.strip(), indent, after_blank)


def _marked_as_examples(lines: Sequence[PromptLine]) -> set[int]:
    closings = [
        n for n, line in enumerate(lines) if not line.label and _CLOSES_EXAMPLE.search(line.body)
    ]
    # A quoted result may itself say that the examples are over, so only the last such line counts.
    closes_all = [n for n in closings if "examples" in lines[n].body.lower()]
    marked: set[int] = set()
    index = 0
    while index < len(lines):
        line, index = lines[index], index + 1
        if line.label or not _OPENS_EXAMPLE.search(line.body) or _CLOSES_EXAMPLE.search(line.body):
            continue
        first = next((n for n in range(index, len(lines))[:_LEAD_IN] if lines[n].label), None)
        if first is None:
            continue
        if closes_all and closes_all[-1] > first:
            index = closes_all[-1]
        elif closings and closings[-1] > first:
            index = closings[bisect_right(closings, first)]
        else:
            index = _end_of_examples(lines, first)
        marked.update(range(first, index))
    return marked


def _end_of_examples(lines: Sequence[PromptLine], first: int) -> int:
    """Where examples stop when nothing says so: at prose after an answer, or at the real run."""
    answered, asked = False, lines[first].label == "question"
    unfinished = None
    end = len(lines)
    for index in range(first + 1, len(lines)):
        line = lines[index]
        is_prose = not line.label and any(map(str.isalpha, line.body)) and line.after_blank
        if not line.label and (_BACK_TO_WORK.match(line.text) or (answered and is_prose)):
            end = index
            break
        if line.label == "answer":
            answered, unfinished = True, None
        elif line.label == "question":
            # Examples that each stop at their action are a list, unless one was shown further.
            if answered or not asked or lines[index - 1].label == "observation":
                unfinished = index
            answered, asked = False, True
        elif line.label in ("thought", "action") and answered and line.after_blank:
            answered, unfinished = False, index
    return unfinished or end


def _sentences(plain: str, lines: Sequence[PromptLine]) -> Iterator[Passage]:
    spans: list[list[int]] = []
    for index, line in enumerate(lines):
        if index and _is_wrapped(lines[index - 1], line):
            spans[-1][1] = line.end
        else:
            spans.append([line.end - len(line.text.removeprefix(line.bullet).lstrip()), line.end])
    for start, end in spans:
        text = plain[start:end].replace("\r", " ").replace("\n", " ")
        place = 0
        for gap in (*_SENTENCE_END.finditer(text), None):
            stop = gap.start() if gap else len(text)
            for piece in range(place, stop, LONGEST):
                yield Passage(start + piece, text[piece : min(stop, piece + LONGEST)])
            place = gap.end() if gap else stop


def _is_wrapped(last: PromptLine, line: PromptLine) -> bool:
    """Whether a line carries on the sentence of the one before it."""
    is_next = line.start - last.end <= line.indent + 4 and not line.after_blank
    is_open = last.text[-1] == "," or (line.text[0].islower() and len(last.text) > 40)
    return is_next and is_open and not (line.bullet or line.label)


def words(passage: Passage) -> str:
    """A passage in lower case, without emphasis marks and with single spaces."""
    return " ".join(passage.text[:LONGEST].lower().replace("*", "").split())
