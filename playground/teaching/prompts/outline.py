"""Take a prompt apart: its lines, marked examples, sentences and listed tools."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

# One character for one, so that a place in the result is the same place in the prompt.
_PLAIN = str.maketrans("’‘“”\u00a0\u202f\u200b\ufeff\t：", "''\"\"     :")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")
_BULLET = re.compile(r"(?:[-*•+–]|\(?\d{1,3}[.)]|\(?[a-z]\)|step \d{1,3} ?[:.)-]) +", re.I)
_LABEL = re.compile(
    r"""[_>\#\ ]{0,8}(?:
        (?: (?P<question>question|claim|user)
          | (?P<thought>thought|think|reasoning)
          | (?P<input>action\ input)
          | (?P<answer>(?:so\ the\ )?final\ answer(?:\ is)?|answer|action(?=[\ \d]*:\ finish\[))
          | (?P<action>action|follow\ ?up)
          | (?P<observation>observation|intermediate\ answer)
        ) (?:\ ?\d{1,3}|\ n)?_{0,2}:_{0,2}
    )\ *""",
    re.IGNORECASE | re.VERBOSE,
)
_TAG = re.compile(r"^<(tool|observation|final_answer)>", re.IGNORECASE)
_TAG_LABELS = {"tool": "Action: ", "observation": "Observation: ", "final_answer": "Answer: "}
_EXAMPLE = r"(?:examples?|demonstrations?|sample (?:run|session|trace|transcript))\b"
_OPENS_EXAMPLE = re.compile(
    rf"^\W*(?:[\w-]+ )?{_EXAMPLE}|\b(?:{_EXAMPLE}|for instance|e\.g\.).{{0,200}}:\W*$"
    rf"|\b(?:here|below|following)\b.{{0,40}}\b{_EXAMPLE}|\bexamples? (?:below|follows?)\b"
)
_CLOSES_EXAMPLE = re.compile(r"\bend (?:of )?(?:the )?(?:worked )?example|</example")
_BACK_TO_WORK = re.compile(r"#|\W{0,4}(?:now\b|begin\b|your (?:turn|task|goal))")
_SENTENCE = re.compile(r"\S(?:.{0,998}?(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?= )|.{0,999})")
# An example's first step comes within this many lines of the words that introduce it.
_LEAD_IN = 6
# No pattern reads more of a line than this, which keeps the time linear.
_LONGEST = 1_000

_NAME = r"[^\W\d][\w.-]{0,60}(?<!\.)"
_HEADS_A_LIST = re.compile(
    r"\b(?:tools?|functions|commands|(?:available|following|these) actions)\b"
    r"|\b(?:action can be|actions are|access to|(?:can|may) (?:use|call))\b[^.:]{0,60}:$"
)
_ABOUT_THE_FORMAT = re.compile(r"\b(?:format|rules|steps|order)\b[^.]*$")
_ENTRY = re.compile(
    rf"[_>#| ]{{0,6}}({_NAME}(?: [A-Z]\w+| search)?)(?:[:(\[]| [-–—=|(]|,? (?:which|takes)\b|$)"
)
_IN_A_SENTENCE = re.compile(rf"\b(?:[Tt]he|an?|your) ({_NAME}) (?:tool|function)\b")
_RUN_OF_NAMES = re.compile(
    rf"(?i:\btools?|functions|available actions)(?::| are:?|,) ((?:{_NAME}(?:,? and |, |\.?$))+)$"
)
_NOT_A_TOOL = re.compile(
    r"tools?|tool_?name|name|action|finish|answer|input|args|arguments|parameters|returns?|output"
    r"|description|usage|notes?|examples?|important|goal|task|rules?|format|begin|right|correct"
    r"|same|appropriate|best|next|single|other|none|listed|following|available|relevant|chosen"
    r"|external|constraints|instructions|remember|first|second|new|different|suitable|real|wrong",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Passage:
    """A line or a sentence. `body` is its text without bullet, label or emphasis."""

    start: int
    text: str
    body: str = ""
    label: str = ""
    bullet: str = ""
    indent: int = 0
    after_blank: bool = False

    @cached_property
    def words(self) -> str:
        return self.body.lower()


@dataclass(frozen=True, slots=True)
class ListedTool:
    name: str
    place: Passage
    # The lower-case words that follow its name in a list. Empty if a sentence names it.
    description: str = ""


class Outline:
    """`lines` and `sentences` leave out the marked examples."""

    def __init__(self, text: str) -> None:
        self.all_lines = list(_lines(text.translate(_PLAIN)))
        examples = _marked_as_examples(self.all_lines)
        self.lines = [line for n, line in enumerate(self.all_lines) if n not in examples]
        self.sentences = list(_sentences(self.lines))
        # Beside a list of tools, a name in running text is more likely something else.
        tools = _entries(self.lines) or list(_mentions(self.sentences))
        self.tools = [tool for tool in tools if not _NOT_A_TOOL.fullmatch(tool.name)]


def _lines(text: str) -> Iterator[Passage]:
    after_blank = True
    for match in _LINE.finditer(text):
        if line := match[1].strip():
            indent = match[1].index(line)
            bullet = item[0] if (item := _BULLET.match(line)) else ""
            body = _TAG.sub(lambda tag: _TAG_LABELS[tag[1].lower()], _body(line[len(bullet) :]))
            label = _LABEL.match(body)
            body, name = (body[label.end() :], label.lastgroup or "") if label else (body, "")
            yield Passage(match.start() + indent, line, body, name, bullet, indent, after_blank)
        after_blank = not line


def _body(text: str) -> str:
    return " ".join(re.sub("[*`]", "", text[:_LONGEST]).split())


def _marked_as_examples(lines: Sequence[Passage]) -> set[int]:
    closings = {n for n, line in enumerate(lines) if _closes(line)}
    # A quoted result may itself say that the examples are over, so only the last such line counts.
    closes_all = max((n for n in closings if "examples" in lines[n].words), default=0)
    last_closing = max(closings, default=0)
    marked: set[int] = set()
    for index, line in enumerate(lines):
        if index in marked or index in closings or line.label:
            continue
        steps = [n for n in range(index, len(lines))[: _LEAD_IN + 1] if lines[n].label]
        if steps and _OPENS_EXAMPLE.search(line.words):
            if closes_all > (first := steps[0]):
                end = closes_all
            elif last_closing > first:
                end = next(n for n in range(first, len(lines)) if n in closings)
            else:
                end = _end_of_examples(lines, first)
            marked.update(range(first, end))
    return marked


def _closes(line: Passage) -> bool:
    return not line.label and bool(_CLOSES_EXAMPLE.search(line.words))


def _end_of_examples(lines: Sequence[Passage], first: int) -> int:
    """Where examples stop when nothing says so: at prose after an answer, or at the real run."""
    answered, asked = False, lines[first].label == "question"
    unfinished = None
    for index in range(first + 1, len(lines)):
        line = lines[index]
        is_prose = line.after_blank and any(map(str.isalpha, line.body))
        if not line.label and (_BACK_TO_WORK.match(line.words) or (answered and is_prose)):
            return unfinished or index
        if line.label == "answer" or '"final answer"' in line.words:
            answered, unfinished = True, None
        elif line.label == "question":
            # Examples that each stop at their action are a list, unless one was shown further.
            if answered or not asked or lines[index - 1].label == "observation":
                unfinished = index
            answered, asked = False, True
        elif line.label in ("thought", "action") and answered and line.after_blank:
            answered, unfinished = False, index
    return unfinished or len(lines)


def _sentences(lines: Sequence[Passage]) -> Iterator[Passage]:
    """The first sentence of a line keeps the line's bullet and label."""
    paragraphs: list[Passage] = []
    for line in lines:
        if paragraphs and _is_wrapped(last := paragraphs[-1], line):
            text = last.text.ljust(line.start - last.start) + line.text
            paragraphs[-1] = replace(last, text=text)
        else:
            paragraphs.append(line)
    for line in paragraphs:
        for n, found in enumerate(_SENTENCE.finditer(line.text, len(line.bullet))):
            marks = ("", "") if n else (line.label, line.bullet)
            yield Passage(line.start + found.start(), found[0], _body(found[0]), *marks)


def _is_wrapped(last: Passage, line: Passage) -> bool:
    is_open = last.text[-1] == "," or (line.text[0].islower() and len(last.text) > 40)
    is_apart = line.after_blank or line.bullet or line.label or len(last.text) > _LONGEST
    return is_open and not is_apart


def _entries(lines: Sequence[Passage]) -> list[ListedTool]:
    """Tools that have a line of their own, under a line that speaks of tools."""
    tools: list[ListedTool] = []
    # The entries of the list that is being read, or None outside a list.
    listed: list[Passage] | None = None
    for line in (line for line in lines if line.body.strip("|-: ")):
        entry = None if line.label else _ENTRY.match(line.body)
        depth = (line.indent, bool(line.bullet))
        expected = (listed[0].indent, bool(listed[0].bullet)) if listed else depth
        if (
            listed is not None
            and entry
            and depth == expected
            and not _NOT_A_TOOL.fullmatch(entry[1])
        ):
            listed.append(line)
            tools.append(ListedTool(entry[1], line, line.words[entry.end(1) :]))
        elif listed and not line.label and (depth > expected or _describes(line, tools[-1])):
            description = f"{tools[-1].description[:_LONGEST]} {line.words}"
            tools[-1] = replace(tools[-1], description=description)
        else:
            is_heading = _HEADS_A_LIST.search(line.words) and not line.label
            listed = [] if is_heading and not _ABOUT_THE_FORMAT.search(line.words) else None
    return tools


def _describes(line: Passage, tool: ListedTool) -> bool:
    """Whether a line that is not indented still belongs to the entry above it."""
    is_under_heading = tool.place.text.startswith("#") and not line.text.startswith("#")
    is_about_input = re.match(r"(?:input|args|arguments|parameters)\b", line.words)
    return bool(is_under_heading or is_about_input or not tool.description.strip(":"))


def _mentions(sentences: Sequence[Passage]) -> Iterator[ListedTool]:
    for sentence in sentences:
        names = _IN_A_SENTENCE.findall(sentence.body)
        if run := _RUN_OF_NAMES.search(sentence.body):
            names += re.split(",? and |, ", run[1].rstrip("."))
        yield from (ListedTool(name, sentence) for name in names)
