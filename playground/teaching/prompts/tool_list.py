"""The tools that a prompt offers, and whether it says what each one takes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from playground.teaching.prompts.outline import Outline, Passage, PromptLine, words
from playground.teaching.prompts.steps import is_real_action

_NAME = r"[^\W\d][\w.-]{0,60}"
_HEADS_A_LIST = re.compile(
    r"""^\W*(?:(?:available|your|the)\ )?(?:tools|actions|functions|commands)(?:\ available)?\W*$
      | ^\|\ ?tool\b
      | \b(?:tools?|functions|commands|(?:available|following|these)\ actions
          |actions\ (?:are|available)|action\ can\ be|access\ to|you\ (?:can|may)\ (?:use|call))
        \b[^.:]{0,60}:\W*$""",
    re.VERBOSE,
)
_ABOUT_THE_FORMAT = re.compile(r"format|\bto (?:use|call) a|rules|steps|order|\bwrite\b|respond")
_ENTRY = re.compile(
    rf"[*_`>\#| ]{{0,6}}({_NAME}(?: [A-Z]\w+| search){{0,2}})[*_`]{{0,3}}"
    r"(?: ?[:(\[]| [-–—=|]|,? (?:which|takes|accepts)\b|\.?$|(?<=[`*]) | (?:to|for) (?!th))"
)
_NAME_AND_TEXT = re.compile(rf"[*_`]{{0,3}}({_NAME})[*_`]{{0,3}}(?::| [-–—]) ")
_TOOLS = re.compile(r"\b(?:tools?|functions|commands)\b")
_SIGNATURE = re.compile(
    rf"(?<![\w.])({_NAME})(?:\([\w ,:=*'\"|\[\]]{{0,200}}\)|\[[\w ,<>]{{1,60}}\])"
)
_IN_A_SENTENCE = re.compile(
    rf"""\b(?i:the|a|an|your)\ [`"']?({_NAME})[`"']?\ (?:tool|function)\b
      | \b(?:tool|function),?\ (?:called|named)\ [`"']?({_NAME})
      | (?:\b(?:[Uu]se|[Cc]all)\ |^)`({_NAME})`
      | (?:^|\b(?:use|call|have|and)\ (?:an?\ )?)({_NAME})(?:,\ which|\ that)?\ (?:takes|accepts)\b
      | \b(?:can|may)\ (?:call|use)\ ({_NAME})\ (?=with\ (?:an?|one)\ )
      | "name":\ ?"({_NAME})" """,
    re.VERBOSE,
)
_RUN_OF_NAMES = re.compile(
    r"""(?:\b(?:tools?|functions|(?:available|allowed|your)\ (?:actions|commands))
            (?:\ available|\ you\ can\ use)?
            (?::|,(?=\ `)|\ (?:are:?|is)(?!\ not|n't|\ un|\ callable|\ available))
        |\baccess\ to:?|\byou\ (?:can|may)\ (?:use|call):?|\bone\ of\ (?=\[))\ ?(.+)""",
    re.VERBOSE | re.IGNORECASE,
)
_ITEM = re.compile(
    rf"[\[`\"' ]*(?:(?:an?|the) )?({_NAME}(?: search)?)[\]`\"'.]*(?:$| ?\(| tool| to )"
)
_ITEM_BREAK = re.compile(r"(?:[,;] (?:and |or )?| and | or )(?![^(]{0,80}\))")
_FILLED_IN_LATER = re.compile(r"\{+ ?\w*(?:tool|function)\w* ?\}|\$\{?tools", re.IGNORECASE)
_NOT_A_TOOL = re.compile(
    r"(?:tools?|tool_?name|name|action|thought|observation|finish|final.answer|answer|input|args"
    r"|arguments|parameters|returns?|output|description|usage|notes?|examples?|important|goal|task"
    r"|rules?|format|begin|right|correct|same|appropriate|best|next|each|one|single|other|any|no"
    r"|none|this|that|it|which|listed|following|available|relevant|chosen|external|them|these|e\.g"
    r"|constraints|instructions|remember|first|second|new|different|suitable|real|needed|wrong)"
)
_SAYS_INPUT = re.compile(
    r"""\b(?:takes?|taking|accepts?|expects?|requires?|receives?|given|give\ it|pass(?:ing)?
        |provide|supply
        |inputs?|args?|arguments?|param\w*|properties|usage|e\.g|such\ as
        |call\ it\ with|send\ it
        |query|expression|keywords?|path|url|filename|statement|search\ terms?|id|string)\b
      | \b(?:for|of|in|with|on|by|from|to)\ (?:an?|one|its)\ \w | \w\[.+\]""",
    re.VERBOSE,
)
_OPENS_WITH_INPUT = re.compile(r"\W*(?:takes|accepts|input|args|parameters)\b", re.IGNORECASE)
_REFERS_BACK = re.compile(r"(?:it|its|this|input|give it|pass|each|both|all|they)\b")


@dataclass(frozen=True, slots=True)
class ToolList:
    # True too for a template whose tools are filled in later, and for tools shown only in use.
    present: bool
    names: frozenset[str]
    vague: Sequence[tuple[str, Passage]]
    # Where the lines that define a tool start.
    entries: frozenset[int]


def tool_list(prompt: Outline) -> ToolList:
    entries = list(_entries(prompt.lines))
    places: dict[str, tuple[str, Passage]] = {}
    clear = set()
    # Beside a list of tools, other names in running text are more likely something else.
    listed = {name.lower() for name, _, _ in entries if not _NOT_A_TOOL.fullmatch(name.lower())}
    mentions = [m for m in _mentions(prompt.sentences) if not listed or m[0].lower() in listed]
    for name, place, is_clear in (*entries, *mentions):
        # An entry that says what it takes is a tool, whatever its name.
        if not _NOT_A_TOOL.fullmatch(key := name.lower()) or f"`{name}` takes" in place.text:
            places.setdefault(key, (name, place))
            clear.update([key] * is_clear)
    for sentence in prompt.sentences:
        if _SAYS_INPUT.search(text := words(sentence)) and re.search(
            r"takes?\b|input|accept", text
        ):
            if re.search(r"\b(?:each|every|all|both)(?: of)?(?: the| these)? tools?\b", text):
                clear.update(places.keys() - clear)
            elif sentence.text.count("takes") < 2:
                clear.update(re.findall(r"[\w-]+", text)[:6])
    is_template = any(_FILLED_IN_LATER.search(line.body) for line in prompt.lines)
    lines = [*prompt.examples, *prompt.lines]
    shown = any(is_real_action(line, lines[n + 1 : n + 6]) for n, line in enumerate(lines))
    vague = [] if is_template else [place for key, place in places.items() if key not in clear]
    # A line that names a tool which was offered before it is a step, and defines nothing.
    offered = {name.lower(): place.start for name, place, _ in reversed(mentions)}
    starts = frozenset(
        line.start for name, line, _ in entries if offered.get(name.lower(), line.end) >= line.start
    )
    return ToolList(bool(places) or is_template or shown, frozenset(places), vague, starts)


def _entries(lines: Sequence[PromptLine]) -> Iterator[tuple[str, Passage, bool]]:
    """Tools that have a line of their own: under a heading, or anywhere if it is plain."""
    in_list, first = False, None
    defined: set[str] = set()
    for index, line in enumerate(lines):
        if line.label:
            in_list = False
            continue
        entry = _ENTRY.match(line.body)
        is_tool = entry and not _NOT_A_TOOL.fullmatch(entry[1].lower())
        is_detail = first and (line.indent > first.indent or bool(line.bullet) > bool(first.bullet))
        if entry and in_list and not is_detail and _continues(line, first, entry):
            first = first or line
            defined.add(entry[1])
            described = " ".join([line.body[entry.end(1) :], *_details(lines, index)]).lower()
            signed = _SIGNATURE.match(line.body, entry.start(1)) or _SIGNATURE.search(
                described[:80]
            )
            yield entry[1], line, bool(signed or _SAYS_INPUT.search(described))
        elif _HEADS_A_LIST.search(text := words(line)[-200:]):
            in_list, first = not _ABOUT_THE_FORMAT.search(text.rpartition(". ")[2]), None
        elif _introduces_entries(line, lines[index + 1 : index + 2]):
            in_list, first = True, None
        elif entry and is_tool and _defines_itself(lines, index, entry):
            if entry[1] not in defined:  # a second time, it is a call
                yield entry[1], line, True
            defined.add(entry[1])
        elif line.after_blank or line.text.endswith(":") or line.text.startswith("#"):
            in_list = in_list and bool(is_detail)


def _introduces_entries(line: PromptLine, following: Sequence[PromptLine]) -> bool:
    """Whether a line speaks of tools, in whatever words, and the next is shaped like an entry."""
    entry = _NAME_AND_TEXT.match(following[0].body) if following else None
    if not entry or following[0].label or _NOT_A_TOOL.fullmatch(entry[1].lower()):
        return False
    return not _NAME_AND_TEXT.match(line.body) and bool(_TOOLS.search(words(line)))


def _defines_itself(lines: Sequence[PromptLine], index: int, entry: re.Match[str]) -> bool:
    """Whether a line is plainly a tool's, with no heading: a signature, or a name and its input."""
    line = lines[index]
    following = lines[index + 1].body if index + 1 < len(lines) else ""
    rest = line.body[entry.end(1) :].strip("*_`:–—- ") or following
    return bool(_SIGNATURE.match(line.body, entry.start(1)) or _OPENS_WITH_INPUT.match(rest))


def _continues(line: PromptLine, first: PromptLine | None, entry: re.Match[str]) -> bool:
    """Whether a line is one more entry of the list, and not the start of something else."""
    if first is None:
        return True
    if line.text.startswith("#") or first.text.startswith("#"):
        return line.text.partition(" ")[0] == first.text.partition(" ")[0]
    if bool(line.bullet) != bool(first.bullet):
        return False
    return bool(line.bullet) or entry[1][0].isupper() <= first.body.lstrip("*`")[0].isupper()


def _details(lines: Sequence[PromptLine], index: int) -> Iterator[str]:
    """The lines that go on describing the tool at `index`."""
    entry = lines[index]
    for line in lines[index + 1 : index + 8]:
        is_under = line.indent > entry.indent or bool(line.bullet) > bool(entry.bullet)
        other = _ENTRY.match(line.body)
        is_next = line.bullet or (other and not _NOT_A_TOOL.fullmatch(other[1].lower()))
        is_about_it = entry.text.endswith(":") or entry.text.startswith("#")
        is_about_it = is_about_it or line.text[0].islower() or bool(_REFERS_BACK.match(words(line)))
        if line.label or not (is_under or (is_about_it and not is_next and not line.after_blank)):
            return
        yield line.body


def _mentions(sentences: Sequence[Passage]) -> Iterator[tuple[str, Passage, bool]]:
    """Tools that are offered in running text."""
    for index, sentence in enumerate(sentences):
        text = sentence.text
        following = "".join(words(other) for other in sentences[index + 1 : index + 2])
        explained = bool(_REFERS_BACK.match(following) and _SAYS_INPUT.search(following))
        named = [(next(filter(None, m.groups())), m.end()) for m in _IN_A_SENTENCE.finditer(text)]
        for name, end in named:
            is_clear = explained or '"name"' in text or _SAYS_INPUT.search(text[end - 7 :].lower())
            yield name.rstrip("."), sentence, bool(is_clear)
        if re.search(r"\b(?:use|call|have|tools?|access)\b", text, re.IGNORECASE):
            for signature in _SIGNATURE.finditer(text):
                if not signature[0].endswith("(s)"):
                    yield signature[1], sentence, True
        if run := _RUN_OF_NAMES.search(text):
            for part in _ITEM_BREAK.split(run[1]):
                if item := _ITEM.match(part):
                    says = explained or _SAYS_INPUT.search(run[1][run[1].find(part) :].lower())
                    yield item[1].rstrip("."), sentence, bool(says)
