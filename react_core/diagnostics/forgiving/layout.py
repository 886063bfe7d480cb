"""Decide which markers begin a move, and where an input or an answer ends."""

import re
from bisect import bisect_left

from react_core.agent import Tools
from react_core.diagnostics.forgiving.markers import Marker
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
    """A reply's text and markers, with the questions that are asked about places in it."""

    def __init__(
        self, text: str, markers: list[Marker], format: StrictFormat, tools: Tools
    ) -> None:
        self.text, self.markers, self.format, self.tools = text, markers, format, tools
        self._starts = [marker.start for marker in markers]
        self._fences = [marker.start for marker in markers if marker.kind == "fence"]
        firm = [m for m in markers if m.kind == "stop" or (m.form == "line" and not m.weak)]
        self._firm = [*(marker.start for marker in firm), len(text)]

    def next_label(self, at: int) -> int:
        """The start of the next line that is certainly labelled, or the end of the text."""
        return self._firm[bisect_left(self._firm, at)]

    def marker_after(self, at: int) -> Marker | None:
        place = bisect_left(self._starts, at)
        return self.markers[place] if place < len(self.markers) else None

    def label_after(self, at: int) -> Marker | None:
        """The next marker, looking past one pair of fences."""
        place = bisect_left(self._starts, at)
        return next((m for m in self.markers[place : place + 3] if m.kind != "fence"), None)

    def is_fenced(self, at: int) -> bool:
        return bisect_left(self._fences, at) % 2 == 1

    def before(self, at: int) -> str:
        """The last few words before a place."""
        return self.text[max(0, at - 80) : at]

    def starts_line(self, at: int) -> bool:
        return not self.before(at).rpartition("\n")[2].strip(" \t[`") or self.is_fenced(at)

    def counts_anywhere(self, label: str) -> bool:
        return bool(self.format.labels_anywhere and self.format.labels_anywhere.match(label))

    def is_real_call(self, marker: Marker) -> bool:
        """Whether an action label begins a call, unlike the words "Action: buy paint"."""
        if marker.kind == "follow_up":
            return not self.format.names_tools
        if marker.kind == "object":
            words = re.findall(
                r"""["']([\w.-]+)["']""", self.text[marker.start : marker.start + 200]
            )
            return any(word in self.tools for word in words)
        first = _FIRST_NAME.match(self.text, marker.end)
        following = self.marker_after(marker.end)
        if marker.kind == "tokens" or (following and following.kind == "input"):
            return True
        if not first or not first[2]:
            return False
        known = tool_named(first[1], self.tools) or is_finish(first[1], self.tools)
        return bool(known) or (first[2] == "[" and not marker.weak)

    def input_end(self, start: int, one_line: bool = False) -> int:
        end = self.text_end(start, is_answer=False, one_line=one_line)
        if quoted := _QUOTED.match(self.text, start):
            return quoted.end()
        whole = _FENCED.match(self.text, start, end)
        chatter = _CHATTER.search(self.text, start, end)
        if not whole and chatter and self.text[start : chatter.start()].strip():
            return chatter.start()
        return whole.end() if whole else end

    def observation_end(self, label: Marker) -> int:
        """An observation runs until the model takes up its own part again."""
        for place in range(bisect_left(self._starts, label.end), len(self.markers)):
            marker = self.markers[place]
            if marker.kind == "fence":
                following = self.marker_after(marker.end)
                resumes = self.is_fenced(label.start) or (following and self._is_a_step(following))
            elif marker.form == "inline":
                resumes = label.form == "inline" or marker.kind == "answer"
            else:
                resumes = self._is_a_step(marker)
            if resumes:
                return marker.start
        return len(self.text)

    def _is_a_step(self, marker: Marker) -> bool:
        if marker.kind == "object":
            return '"action"' in self.text[marker.start : marker.start + 200]
        if marker.form == "tag":
            return not marker.weak
        is_label = marker.form == "line" and (not marker.weak or marker.kind == "answer")
        return is_label or marker.kind in ("stop", "tokens")

    def text_end(self, start: int, is_answer: bool, one_line: bool = False) -> int:
        """Where a marker ends the input or the answer that begins here."""
        in_own_fence, introduced, searched = None, False, start
        for place in range(bisect_left(self._starts, start), len(self.markers)):
            marker = self.markers[place]
            introduced = introduced or bool(_INTRODUCTION.search(self.text, searched, marker.start))
            searched = max(start, marker.start - 1)
            if marker.kind == "stop":
                return marker.start
            if marker.kind == "fence":
                if not in_own_fence and not self._opens_a_block(marker, start):
                    return marker.start
                in_own_fence = None if in_own_fence else marker
            elif marker.kind == "object" and self.format.json_in_text and is_answer:
                if self.is_real_call(marker):
                    return (in_own_fence or marker).start
            elif in_own_fence:
                continue
            elif marker.form == "inline":
                goes_on = not is_answer and marker.kind in ("observation", "answer")
                if one_line or (goes_on and _LOOKS_WHOLE.search(self.before(marker.start))):
                    return marker.start
            elif self._interrupts(marker, is_answer, introduced):
                return marker.start
        return len(self.text)

    def _opens_a_block(self, fence: Marker, start: int) -> bool:
        if fence.start == self._fences[-1]:
            return bool(fence.word)
        follows_colon = self.before(fence.start).rstrip(" \r\n*").endswith((":", "—"))
        return bool(fence.word) or follows_colon or not self.is_fenced(start)

    def _interrupts(self, marker: Marker, is_answer: bool, introduced: bool) -> bool:
        """Whether a marker begins something new, or is only part of the text that it is in."""
        if marker.form != "line":
            if marker.kind == "object" or not self.starts_line(marker.start):
                return False
            if marker.kind not in ("action", "tokens"):
                return not marker.weak and marker.kind in ("observation", "answer")
        match marker.kind:
            case "action" | "follow_up" | "tokens":
                if self.is_real_call(marker):
                    first = _FIRST_NAME.match(self.text, marker.end)
                    is_known = marker.kind != "action" or (
                        first and tool_named(first[1], self.tools)
                    )
                    return bool(is_known) or not (is_answer and introduced)
                if introduced or marker.weak or marker.kind != "action":
                    return False
                line = self.text[marker.end : marker.end + 80].partition("\n")[0]
                return not is_answer or not line.strip() or is_nothing(line, self.tools)
            case "turn":
                following = self.marker_after(marker.end)
                goes_on = following is not None and following.kind in ("thought", "action")
                is_last = not self.text[marker.end : marker.end + 9].strip()
                return goes_on or is_last or (marker.word != "Question" and not introduced)
            case "input":
                return not is_answer and not marker.weak
        if not is_answer:
            return not (introduced and marker.weak)
        # Beside a line such as "Action: smile", this one is a heading in the answer too.
        following = self.marker_after(marker.end)
        in_a_form = following and following.kind == "action" and not self.is_real_call(following)
        return not (introduced or marker.weak or in_a_form)


_SENTENCE_END = re.compile(r"(?:[.!?]|Thought(?: \d+)?:)[ *]*\Z")
_GAP = re.compile(r"[\s,]{0,8}")
_HEDGE = re.compile(
    r"""["'`“‘]\Z
      | \b(?:not|no|never|cannot|\w+n't|before|until|later|would|could|if|when|once)\b
        [^.!?\n]*\Z""",
    re.IGNORECASE | re.VERBOSE,
)


def makes_a_move(layout: Layout, marker: Marker, previous: Move | None, lenient: bool) -> bool:
    """`lenient` also counts what is a move only in a reply that makes no other."""
    if marker.kind in ("stop", "turn"):
        return previous is not None
    if marker.kind == "input":  # an action's own input is read with it
        return previous is None and not marker.weak and marker.form != "inline"
    if marker.weak and marker.kind == "action":
        return lenient and layout.is_real_call(marker)
    if marker.weak and marker.word.lower().startswith("so") and layout.format.names_tools:
        return False
    if marker.weak:
        return bool(previous and previous.kind == "call") or (lenient and marker.kind == "answer")
    if marker.form == "line":
        return marker.kind != "follow_up" or lenient or layout.is_real_call(marker)
    if previous and _GAP.fullmatch(layout.text, previous.span[1], marker.start):
        return True
    if marker.form == "inline":
        return _inline_label_counts(layout, marker, previous, lenient)
    if lenient:
        return True
    before = layout.before(marker.start)
    if before.endswith(("`", '"', "'")) and not before.endswith("```"):
        return False
    anywhere = marker.form == "tag" and layout.counts_anywhere("<tool>")
    return anywhere or layout.starts_line(marker.start)


def _inline_label_counts(
    layout: Layout, marker: Marker, previous: Move | None, lenient: bool
) -> bool:
    before = layout.before(marker.start)
    new_sentence = bool(_SENTENCE_END.search(before))
    unhedged = lenient and not _HEDGE.search(before)
    if marker.kind == "answer":
        anywhere = unhedged and layout.counts_anywhere("Final Answer:")
        return anywhere or (new_sentence and (lenient or previous is not None))
    is_call = marker.kind in ("action", "follow_up") and layout.is_real_call(marker)
    return is_call and (new_sentence or unhedged)


def only_introduces(layout: Layout, label: Marker) -> bool:
    """Whether `Action:` is only a heading for the JSON object or the tag that comes next."""
    between, at = "", label.end
    following = layout.marker_after(at)
    if following and following.kind == "fence":
        between, at = layout.text[at : following.start], following.end
        following = layout.marker_after(at)
    if not following or not (following.kind in ("object", "tokens") or following.form == "tag"):
        return False
    between += layout.text[at : following.start]
    if not between.strip(" \t\r\n[`"):
        return True
    on_its_own_line = between.rstrip(" ").endswith("\n") and "[" not in between
    return on_its_own_line and layout.is_real_call(following)
