"""Decide which marks begin a move, and where an input or an answer ends."""

import re
from bisect import bisect_left

from react_core.agent import Tools
from react_core.diagnostics.forgiving.marks import Mark
from react_core.diagnostics.forgiving.moves import Move
from react_core.diagnostics.forgiving.normalise import is_finish, is_nothing, tool_named
from react_core.formats.base import StrictFormat

# After a line such as "The notes say:", or a list item, a label is part of the text.
_INTRODUCTION = re.compile(r":[ \t*]*+\r?\n|\n[ \t]*+(?:[-*•] |\d{1,3}[.)] |\w{1,30}+:)")
_FIRST_NAME = re.compile(
    r"""[\s*`"\[]{0,9}([\w./-]{1,80})[*`]{0,3}(\[|\(|[ ]?—|[ \r]*+(?:\n|\Z)|<)?"""
)
# A quoted input ends at its quote, if no more than an aside follows on the line.
_QUOTED = re.compile(
    r"""\s*+"(?:[^"\\]++|\\.)*+"
        (?=(?:[.,;]|[ ]++[(\#][^\n]{0,200}+)?[ \r]*+(?:\n(?!\s*+")|\Z))""",
    re.VERBOSE,
)
_FENCED = re.compile(r"\s*+```(?:[^`]++|`(?!``))*+```")
_CHATTER = re.compile(
    r"\n[ \r]*+\n?\(?(?:I will|I'll|I am (?:now )?waiting|Let me|Let's|Please (?:wait|provide|run)"
    r"|Waiting|Awaiting|Once I|Now,? I|After (?:that|this)|Then,? I|This (?:will|should)|Note:|---)"
)
_LOOKS_WHOLE = re.compile(r"""[\d)\]"'.] \Z""")


class Layout:
    """A reply's text and marks, with the questions that are asked about places in it."""

    def __init__(self, text: str, marks: list[Mark], format: StrictFormat, tools: Tools) -> None:
        self.text, self.marks, self.format, self.tools = text, marks, format, tools
        self._starts = [mark.start for mark in marks]
        self._fences = [mark.start for mark in marks if mark.kind == "fence"]
        firm = [m for m in marks if m.kind == "stop" or (m.form == "line" and not m.weak)]
        self._firm = [*(mark.start for mark in firm), len(text)]

    def next_label(self, at: int) -> int:
        """The start of the next line that is certainly labelled, or the end of the text."""
        return self._firm[bisect_left(self._firm, at)]

    def mark_after(self, at: int) -> Mark | None:
        place = bisect_left(self._starts, at)
        return self.marks[place] if place < len(self.marks) else None

    def label_after(self, at: int) -> Mark | None:
        """The next mark, looking past one pair of fences."""
        place = bisect_left(self._starts, at)
        return next((m for m in self.marks[place : place + 3] if m.kind != "fence"), None)

    def is_fenced(self, at: int) -> bool:
        return bisect_left(self._fences, at) % 2 == 1

    def before(self, at: int) -> str:
        """The last few words before a place."""
        return self.text[max(0, at - 80) : at]

    def starts_line(self, at: int) -> bool:
        return not self.before(at).rpartition("\n")[2].strip(" \t[`") or self.is_fenced(at)

    def counts_anywhere(self, label: str) -> bool:
        return bool(self.format.labels_anywhere and self.format.labels_anywhere.match(label))

    def is_real_call(self, mark: Mark) -> bool:
        """Whether an action label begins a call, unlike the words "Action: buy paint"."""
        if mark.kind == "follow_up":
            return not self.format.names_tools
        if mark.kind == "object":
            words = re.findall(r"""["']([\w.-]+)["']""", self.text[mark.start : mark.start + 200])
            return any(word in self.tools for word in words)
        first = _FIRST_NAME.match(self.text, mark.end)
        following = self.mark_after(mark.end)
        if mark.kind == "tokens" or (following and following.kind == "input"):
            return True
        if not first or not first[2]:
            return False
        known = tool_named(first[1], self.tools) or is_finish(first[1], self.tools)
        return bool(known) or (first[2] == "[" and not mark.weak)

    def _names_a_tool(self, mark: Mark) -> bool:
        first = _FIRST_NAME.match(self.text, mark.end)
        return mark.kind != "action" or bool(first and tool_named(first[1], self.tools))

    def input_end(self, start: int, one_line: bool = False) -> int:
        end = self._end(start, is_answer=False, one_line=one_line)
        if quoted := _QUOTED.match(self.text, start):
            return quoted.end()
        whole = _FENCED.match(self.text, start, end)
        chatter = _CHATTER.search(self.text, start, end)
        if not whole and chatter and self.text[start : chatter.start()].strip():
            return chatter.start()
        return whole.end() if whole else end

    def answer_end(self, start: int) -> int:
        return self._end(start, is_answer=True, one_line=False)

    def observation_end(self, label: Mark) -> int:
        """An observation runs until the model takes up its own part again."""
        end = len(self.text)
        for place in range(bisect_left(self._starts, label.end), len(self.marks)):
            mark = self.marks[place]
            if mark.kind == "fence":
                following = self.mark_after(mark.end)
                resumes = self.is_fenced(label.start) or (following and self._is_a_step(following))
            elif mark.form == "inline":
                resumes = label.form == "inline" or mark.kind == "answer"
            else:
                resumes = self._is_a_step(mark)
            if resumes:
                end = mark.start
                break
        return label.end + len(self.text[label.end : end].rstrip())

    def _is_a_step(self, mark: Mark) -> bool:
        if mark.kind == "object":
            return '"action"' in self.text[mark.start : mark.start + 200]
        if mark.form == "tag":
            return not mark.weak
        is_label = mark.form == "line" and (not mark.weak or mark.kind == "answer")
        return is_label or mark.kind in ("stop", "tokens")

    def _end(self, start: int, is_answer: bool, one_line: bool) -> int:
        in_own_fence, introduced, searched = None, False, start
        for place in range(bisect_left(self._starts, start), len(self.marks)):
            mark = self.marks[place]
            introduced = introduced or bool(_INTRODUCTION.search(self.text, searched, mark.start))
            searched = max(start, mark.start - 1)
            if mark.kind == "stop":
                return mark.start
            if mark.kind == "fence":
                if not in_own_fence and not self._opens_a_block(mark, start):
                    return mark.start
                in_own_fence = None if in_own_fence else mark
            elif mark.kind == "object" and self.format.json_in_text and is_answer:
                if self.is_real_call(mark):
                    return (in_own_fence or mark).start
            elif in_own_fence:
                continue
            elif mark.form == "inline":
                goes_on = not is_answer and mark.kind in ("observation", "answer")
                if one_line or (goes_on and _LOOKS_WHOLE.search(self.before(mark.start))):
                    return mark.start
            elif self._interrupts(mark, is_answer, introduced):
                return mark.start
        return len(self.text)

    def _opens_a_block(self, fence: Mark, start: int) -> bool:
        if fence.start == self._fences[-1]:
            return bool(fence.word)
        follows_colon = self.before(fence.start).rstrip(" \r\n*").endswith((":", "—"))
        return bool(fence.word) or follows_colon or not self.is_fenced(start)

    def _interrupts(self, mark: Mark, is_answer: bool, introduced: bool) -> bool:
        """Whether a mark begins something new, or is only part of the text that it is in."""
        if mark.form != "line":
            if mark.kind == "object" or not self.starts_line(mark.start):
                return False
            if mark.kind not in ("action", "tokens"):
                return not mark.weak and mark.kind in ("observation", "answer")
        match mark.kind:
            case "action" | "follow_up" | "tokens":
                if self.is_real_call(mark):
                    return not (is_answer and introduced) or self._names_a_tool(mark)
                if introduced or mark.weak or mark.kind != "action":
                    return False
                line = self.text[mark.end : mark.end + 80].partition("\n")[0]
                return not is_answer or not line.strip() or is_nothing(line, self.tools)
            case "turn":
                following = self.mark_after(mark.end)
                goes_on = following is not None and following.kind in ("thought", "action")
                is_last = not self.text[mark.end : mark.end + 9].strip()
                return goes_on or is_last or (mark.word != "Question" and not introduced)
            case "input":
                return not is_answer and not mark.weak
        if not is_answer:
            return not (introduced and mark.weak)
        # Beside a line such as "Action: smile", this one is a heading in the answer too.
        following = self.mark_after(mark.end)
        in_a_form = following and following.kind == "action" and not self.is_real_call(following)
        return not (introduced or mark.weak or in_a_form)


_SENTENCE_END = re.compile(r"(?:[.!?]|Thought(?: \d+)?:)[ *]*\Z")
_GAP = re.compile(r"[\s,]{0,8}")
_HEDGE = re.compile(
    r"""["'`“‘]\Z
      | \b(?:not|no|never|cannot|\w+n't|before|until|later|would|could|if|when|once)\b
        [^.!?\n]*\Z""",
    re.IGNORECASE | re.VERBOSE,
)


def makes_a_move(layout: Layout, mark: Mark, previous: Move | None, lenient: bool) -> bool:
    """`lenient` also counts what is a move only in a reply that makes no other."""
    if mark.kind in ("stop", "turn"):
        return previous is not None
    if mark.weak:
        return _weak_label_counts(layout, mark, previous, lenient)
    if mark.form == "line":
        return mark.kind != "follow_up" or lenient or layout.is_real_call(mark)
    if previous and _GAP.fullmatch(layout.text, previous.span[1], mark.start):
        return True
    if mark.form == "inline":
        return _inline_label_counts(layout, mark, previous, lenient)
    if lenient:
        return True
    before = layout.before(mark.start)
    if before.endswith(("`", '"', "'")) and not before.endswith("```"):
        return False
    anywhere = mark.form == "tag" and layout.counts_anywhere("<tool>")
    return anywhere or layout.starts_line(mark.start)


def _weak_label_counts(layout: Layout, mark: Mark, previous: Move | None, lenient: bool) -> bool:
    if mark.kind == "action":
        return lenient and layout.is_real_call(mark)
    if mark.word.lower().startswith("so"):  # with no colon, it is prose in any other format
        return not layout.format.names_tools and (lenient or previous is not None)
    after_a_call = previous is not None and previous.kind == "call"
    return mark.kind != "input" and (after_a_call or (lenient and mark.kind == "answer"))


def _inline_label_counts(layout: Layout, mark: Mark, previous: Move | None, lenient: bool) -> bool:
    before = layout.before(mark.start)
    new_sentence = bool(_SENTENCE_END.search(before))
    unhedged = lenient and not _HEDGE.search(before)
    if mark.kind == "answer":
        anywhere = unhedged and layout.counts_anywhere("Final Answer:")
        return anywhere or (new_sentence and (lenient or previous is not None))
    is_call = mark.kind in ("action", "follow_up") and layout.is_real_call(mark)
    return is_call and (new_sentence or unhedged)


def only_introduces(layout: Layout, label: Mark) -> bool:
    """Whether `Action:` is only a heading for the JSON object or the tag that comes next."""
    between, at = "", label.end
    following = layout.mark_after(at)
    if following and following.kind == "fence":
        between, at = layout.text[at : following.start], following.end
        following = layout.mark_after(at)
    if not following or not (following.kind in ("object", "tokens") or following.form == "tag"):
        return False
    between += layout.text[at : following.start]
    if not between.strip(" \t\r\n[`"):
        return True
    on_its_own_line = between.rstrip(" ").endswith("\n") and "[" not in between
    return on_its_own_line and layout.is_real_call(following)
