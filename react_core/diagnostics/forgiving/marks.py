"""Find every place in a reply where something may begin or end, however it is formatted.

Each pattern is possessive or bounded, so that no reply takes more than linear time.
"""

import re
from dataclasses import dataclass

from react_core.diagnostics.forgiving.moves import ReplyFault
from react_core.json_text import Span

_KINDS = r"""
    (?P<input>(?:action|tool)[ _-]?(?:\d{1,4}[ ]?)?inputs?|input|arg(?:ument)?s|parameters|query)
  | (?P<observation>observation|intermediate[ ]answer|result|output|obs
                    |(?:tool|function)[ _](?:output|result|response)s?)
  | (?P<action>(?:next[ ])?action|act|tool(?:[ _]?name)?)
  | (?P<answer>(?:so,?[ ])?(?:the[ ]|my[ ])?final[ _*-]{0,3}(?:answer|response)(?:[ ]is)?
               |answer|ai)
  | (?P<follow_up>follow[ _-]?up(?:[ ]question)?)
  | (?P<thought>thought|thinking|reasoning)
  | (?P<turn>question|human|user)"""
_LINE_LABEL = re.compile(
    rf"""^(?P<indent>[ \t\xa0\u200b\ufeff]*+)
    (?P<bullet>(?:(?:[>•]|\#{{1,6}}|[-*+](?=[ ])|\d{{1,3}}[.)]|step[ ]\d{{1,3}}[:.])[ ]*+){{0,3}})
    (?P<open>\[(?=[\w ]{{1,20}}\])|[\[(](?=observation)|[*_`]{{0,3}})
    (?P<word>{_KINDS})
    (?P<number>[ ]?\#?\d{{1,9}}(?(answer)(?=[*_`]{{0,3}}:)))?(?P<close>\]|[*_`]{{0,3}})
    (?P<colon>[ \t]{{0,3}}[:：]|[ ](?:=|->|[-–—])(?=[ ])|(?=[ ]\w{{1,60}}\[)|(?=[ \t\r]*+$)
              |(?<=answer[ ]is)(?=[ ])|(?<=\]))""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_INLINE_LABEL = re.compile(
    r"(Action Input|Action|Final Answer|Observation|Follow up|So the final answer is)"
    r"( \d{1,9})?(?:\*\*:|:\*\*(?= )|:)"
)
_INLINE_KINDS = {
    "Action Input": "input",
    "Action": "action",
    "Observation": "observation",
    "Follow up": "follow_up",
}
_TAG = re.compile(
    rf"<[ ]?(?P<word>{_KINDS})(?:[ ]name=[\"'](?P<name>[\w.-]+)[\"'])?[ ]?>", re.I | re.X
)
_OBJECT = re.compile(r"""\{\{?\s*+(?://[^\n]{0,200}+\s*+)?["'“‘]?[\w \\-]{1,40}+["'”’]?\s*+:""")
_FENCE = re.compile(r"(?:`{3,}+|~{3,}+)(?:(\w{1,20})(?=[ \r]?\n|[ ]?\{))?")
# How model families write a call in their own tokens, up to the tool's name.
NAMED_CALL = r"""
    (?: <function[=:>] | <tool_use>\s{0,4}<name>                        # Llama, Qwen coder
      | <(?:[|｜]{1,2}DSML[|｜]{1,2}[ ]?|\w{1,20}:)?(?:function|invoke|tool_call)[ ]name=
      | <tool_call>\s{0,4}(?=[\w.-]{1,80}+\s{0,4}[<{])                  # GLM
      | (?:<\|channel\|>\w{1,20}|assistant|commentary|analysis)[ ]to=   # gpt-oss
      | \[TOOL_CALLS\][ ]?                                              # Mistral
      | <｜tool▁call▁begin｜>(?!function<) | <｜tool▁sep｜>             # DeepSeek
      | <\|tool_call_begin\|>\s? | <\|open\|>call[ ]tool=               # Kimi
      | (?:<\|tool_call>|<start_function_call>|\A(?=call:\w++\{))call:  # Gemma
    )["']?(?P<name>[\w.-]{1,80}+)"""
_TOKEN_CALL = re.compile(NAMED_CALL, re.VERBOSE)
END_TOKEN = (
    r"</s>|<eos>|<end_(?:of_turn|action|code)>|<｜end▁of▁sentence｜>|\[/INST\]|\[(?:END|EOS|DONE)\]"
    r"|<\|(?:\w{0,12}end\w{0,12}|eo[tm]_id|call|return|stop|observation|im_start|user)\|>"
)
_END_TOKEN = re.compile(rf"(?:{END_TOKEN})(?=[ \t\r]*+(?:\n|<|\Z)|user|assistant)", re.IGNORECASE)
_LAST_WORDS = re.compile(
    r"(?:\n[ *]{0,4}|(?=<)|[ ](?=Observ))(<?[A-Za-z][A-Za-z ]{0,19}+)\d{0,4}[:>*]{0,3}\Z"
)
_LAST_SCRAP = re.compile(r"(?:<\|\w+\|?|\n-{3,})\Z")
_LAST_START = re.compile(r"(?:(?<=\n)[A-Z][A-Za-z ]{2,}+|<[a-z_]{3,}+)\Z")
_CUT_LABELS = ("Action Input", "Final Answer", "<tool_input", "<final_answer")
_STOP_WORDS = ("Observation", "Intermediate answer", "<observation")

_EXACT = {*_INLINE_KINDS, "Final Answer", "So the final answer is", "Followup"}
_EXACT |= {"Thought", "Intermediate answer"}
# Words that are as often plain prose as they are labels.
_WEAK = re.compile(r"input|arg\w+|parameters|query|result|output|obs|act|tool.*name|tool|answer|ai")


@dataclass(slots=True)
class Mark:
    """`form` is line, inline or tag for a label; empty for an object, a fence or a token."""

    kind: str
    start: int
    end: int
    form: str = ""
    word: str = ""
    weak: bool = False
    numbered: bool = False
    # Emphasis that opens before the label and closes only after its text.
    unclosed: str = ""
    set_off: bool = False
    name: str = ""
    faults: tuple[ReplyFault, ...] = ()


def find_marks(text: str) -> list[Mark]:
    found = [mark for match in _LINE_LABEL.finditer(text) if (mark := _line_label(match))]
    if text.count(":") > len(found) or any(mark.faults for mark in found):
        found += map(_inline_label, _INLINE_LABEL.finditer(text))
    found += [Mark("object", *match.span()) for match in _OBJECT.finditer(text)]
    found += [Mark("fence", *match.span(), word=match[1] or "") for match in _FENCE.finditer(text)]
    if "<" in text or "[TOOL" in text or " to=" in text:
        found += map(_tag, _TAG.finditer(text))
        found += [Mark("tokens", *m.span(), name=m[1]) for m in _TOKEN_CALL.finditer(text)]
    if "<" in text or "[" in text:
        struck_out = text.find("<s>", 1) > 0
        ends = [m for m in _END_TOKEN.finditer(text) if not (struck_out and m[0] == "</s>")]
        found += [Mark("stop", *match.span()) for match in ends]
    if remnant := _half_a_stop_word(text, any(mark.kind == "answer" for mark in found)):
        found = [mark for mark in found if mark.end <= remnant[0]] + [Mark("stop", *remnant)]

    marks: list[Mark] = []
    for mark in sorted(found, key=lambda mark: mark.start):
        if not marks or mark.start >= marks[-1].end:
            marks.append(mark)
    return marks


def _kind(match: re.Match[str]) -> str:
    kinds = ("action", "thought", "answer", "input", "observation", "follow_up", "turn")
    return next(kind for kind in kinds if match[kind])


def _line_label(match: re.Match[str]) -> Mark | None:
    word, opener, colon, end = match["word"], match["open"], match["colon"], match.end()
    weak = bool(_WEAK.fullmatch(word.lower()))
    has_colon = colon.endswith((":", "："))
    is_heading = "#" in match["bullet"] or bool(match["close"])
    if not has_colon and opener == "[" and weak:
        return None
    if not has_colon and word.lower().endswith(" is"):
        if not word.lower().startswith("so"):
            return None
        weak = True
    elif not has_colon and not is_heading:
        stands_alone = not colon and not match.string.startswith(" ", end, end + 1)
        if weak or (stands_alone and not word.lower().startswith("final")):
            return None
    closer = match.span("close")
    if opener and not match["close"] and match.string.startswith(opener[::-1], end):
        closer = (end, end + len(opener))
        end = closer[1]

    faults = []
    if match["bullet"] or opener or match["close"]:
        spans = ((match.start("bullet"), match.end("open")), closer)
        faults.append(ReplyFault("markdown", tuple(s for s in spans if s[0] < s[1]), word))
    if match["indent"]:
        faults.append(ReplyFault("indented", (match.span("indent"),), word))
    if word not in _EXACT:
        faults.append(ReplyFault("label-spelling", (match.span("word"),), word))
    if match["number"] and not re.fullmatch(r" \d+", match["number"]):
        span = match.start("word"), match.end("number")
        faults.append(ReplyFault("label-spelling", (span,), match.string[slice(*span)]))
    if colon != ":":
        faults.append(ReplyFault("label-colon", ((match.start("word"), match.end()),), word))
    return Mark(
        _kind(match),
        match.start(),
        end,
        "line",
        word,
        weak,
        numbered=bool(match["number"]),
        unclosed=opener if closer[0] == closer[1] else "",
        set_off=bool(match["indent"]) or ">" in match["bullet"],
        faults=tuple(faults),
    )


def _inline_label(match: re.Match[str]) -> Mark:
    start = match.start() - 2 * match.string.endswith("**", 0, match.start())
    fault = ReplyFault("mid-line", (match.span(),), match[1])
    kind = _INLINE_KINDS.get(match[1], "answer")
    numbered = bool(match[2])
    return Mark(kind, start, match.end(), "inline", match[1], numbered=numbered, faults=(fault,))


def _tag(match: re.Match[str]) -> Mark:
    word = match["word"]
    exact = match[0] in ("<tool>", "<tool_input>", "<final_answer>", "<observation>")
    faults = () if exact else (ReplyFault("tag-spelling", (match.span(),), match[0]),)
    weak = word.lower() != "tool" and bool(_WEAK.fullmatch(word.lower()))
    name = match["name"] or ""
    return Mark(_kind(match), *match.span(), "tag", word, weak, name=name, faults=faults)


def _half_a_stop_word(text: str, has_answer: bool) -> Span | None:
    """What a server leaves at the very end when it stops the model at `Observation:`."""
    end = len(text.rstrip())
    if scrap := _LAST_SCRAP.search(text, max(0, end - 40), end):
        return scrap.span()
    last = _LAST_WORDS.search(text, max(0, end - 40), end)
    if not last:
        return None
    words = last[1].strip()
    if words == "Observation" and last[0].startswith(" ") and not last[0].endswith(":"):
        return None
    # A line of an answer may well be a lone O.
    long_enough = len(words) >= (3 if has_answer or words[0] != "O" else 1)
    is_remnant = long_enough and any(word.startswith(words) for word in _STOP_WORDS)
    return (last.start(), end) if is_remnant or words in ("PAUSE", "STOP") else None


def half_a_label(text: str) -> Span | None:
    """The first letters of a label or a tag, where the reply ends before the rest of it."""
    end = len(text.rstrip())
    last = _LAST_START.search(text, max(0, end - 20), end)
    is_half = last and any(label.startswith(last[0]) for label in _CUT_LABELS)
    return last.span() if last and is_half else None


_THINK = r"think(?:ing)?|thought|reasoning|reflection|scratchpad"
_THINK_OPENS = re.compile(
    r"(?:^|(?<=>)|(?<=Thought:))[ \t]*+"
    rf"(<(?:{_THINK})>|\[THINK\]|<\|channel\|>analysis<\|message\|>)",
    re.IGNORECASE | re.MULTILINE,
)
_THINK_CLOSES = re.compile(rf"</(?:{_THINK})>|\[/THINK\]|<\|end\|>", re.IGNORECASE)
_LONE_CLOSE = re.compile(r"^</think>|</think>(?=[ \r]*+\n\s*+\S|[A-Z{<])", re.MULTILINE)
_ANSWER_BEGUN = re.compile(r"final[ _]answer(?:[ ]is)?[:>]", re.IGNORECASE)
_FINAL_CHANNEL = re.compile(r"(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>")


def hide_thinking(reply: str) -> tuple[str, list[Span]]:
    """Blank out each <think> block with line breaks, so that the rest keeps its place."""
    if "<" not in reply and "[THINK]" not in reply:
        return reply, []
    blocks: list[Span] = []
    # Some servers put the opening tag in the prompt, so the reply has only the closing one.
    if (lone := _LONE_CLOSE.search(reply)) and "<think>" not in reply[: lone.start()].lower():
        blocks.append((0, lone.end()))
    at = blocks[0][1] if blocks else 0
    while opening := _THINK_OPENS.search(reply, at):
        closing = _THINK_CLOSES.search(reply, opening.end())
        end = closing.end() if closing else len(reply)
        if _ANSWER_BEGUN.search(reply, at, opening.start()) and (
            not closing or reply[end:].strip()
        ):
            break
        blocks.append((opening.start(1), end))
        at = end
    if final := _FINAL_CHANNEL.search(reply, at):
        blocks.append(final.span())

    parts, at = [], 0
    for start, end in blocks:
        parts += [reply[at:start], "\n" * (end - start)]
        at = end
    return "".join(parts) + reply[at:], blocks
