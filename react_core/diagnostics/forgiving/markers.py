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
              |(?<=^so[ ]the[ ]final[ ]answer[ ]is)(?=[ ])|(?<=\]))""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_INLINE_KINDS = {
    "Action Input": "input",
    "Action": "action",
    "Final Answer": "answer",
    "Observation": "observation",
    "Follow up": "follow_up",
    "So the final answer is": "answer",
}
_INLINE_LABEL = re.compile(rf"({'|'.join(_INLINE_KINDS)})( \d{{1,9}})?(?:\*\*:|:\*\*(?= )|:)")
_TAG = re.compile(rf"""<[ ]?(?P<word>{_KINDS})(?:[ ]name=["'][\w.-]+["'])?[ ]?>""", re.I | re.X)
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
# What a server leaves at the very end when it stops the model at `Observation:`.
_STOP_WORDS = ("Observation", "Intermediate answer", "<observation")
_BEGUN = "|".join(word[:n] for word in _STOP_WORDS for n in range(3, len(word) + 1))
_REMNANT = re.compile(
    rf"""(?:(?:\n[ *]{{0,4}}|(?=<)|[ ](?=Observ)(?!Observation\Z))(?-x:{_BEGUN}|PAUSE|STOP)
            [ ]?\d{{0,4}}[:>*]{{0,3}}
          | (?P<letter>\nOb?) | <\|\w+\|? | \n-{{3,}})\Z""",
    re.VERBOSE,
)

_EXACT = {*_INLINE_KINDS, "Followup", "Thought", "Intermediate answer"}
# Words that are as often plain prose as they are labels.
_WEAK = re.compile(r"input|arg\w+|parameters|query|result|output|obs|act|tool.*name|tool|answer|ai")


@dataclass(slots=True)
class Marker:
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
    faults: tuple[ReplyFault, ...] = ()


def find_markers(text: str) -> list[Marker]:
    found = [marker for match in _LINE_LABEL.finditer(text) if (marker := _line_label(match))]
    if text.count(":") > len(found) or any(marker.faults for marker in found):
        found += map(_inline_label, _INLINE_LABEL.finditer(text))
    found += [Marker("object", *match.span()) for match in _OBJECT.finditer(text)]
    found += [
        Marker("fence", *match.span(), word=match[1] or "") for match in _FENCE.finditer(text)
    ]
    if "<" in text or "[TOOL" in text or " to=" in text:
        found += map(_tag, _TAG.finditer(text))
        found += [Marker("tokens", *m.span(), word=m["name"]) for m in _TOKEN_CALL.finditer(text)]
    if "<" in text or "[" in text:
        struck_out = text.find("<s>", 1) > 0
        ends = [m for m in _END_TOKEN.finditer(text) if not (struck_out and m[0] == "</s>")]
        found += [Marker("stop", *match.span()) for match in ends]
    end = len(text.rstrip())
    remnant = _REMNANT.search(text, max(0, end - 40), end)
    # A line of an answer may well be a lone O.
    if remnant and not (remnant["letter"] and any(marker.kind == "answer" for marker in found)):
        found = [marker for marker in found if marker.end <= remnant.start()]
        found.append(Marker("stop", *remnant.span()))

    markers: list[Marker] = []
    for marker in sorted(found, key=lambda marker: marker.start):
        if not markers or marker.start >= markers[-1].end:
            markers.append(marker)
    return markers


def _kind(match: re.Match[str]) -> str:
    kinds = ("action", "thought", "answer", "input", "observation", "follow_up", "turn")
    return next(kind for kind in kinds if match[kind])


def _line_label(match: re.Match[str]) -> Marker | None:
    word, opener, colon, end = match["word"], match["open"], match["colon"], match.end()
    weak = bool(_WEAK.fullmatch(word.lower()))
    if not colon.endswith((":", "：")):
        is_heading = "#" in match["bullet"] or match["close"]
        stands_alone = not colon and not match.string.startswith(" ", end)
        is_prose = weak or (stands_alone and not word.lower().startswith("final"))
        is_prose = is_prose and not word.lower().startswith("so")
        if (opener == "[" and weak) or (is_prose and not is_heading):
            return None
        # With no colon, "So the final answer is" may well begin a sentence of the thought.
        weak = weak or word.lower().endswith(" is")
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
    if (label := word + re.sub(r" \d+", "", match["number"] or "")) not in _EXACT:
        span = match.start("word"), match.start("word") + len(label)
        faults.append(ReplyFault("label-spelling", (span,), label))
    if colon != ":":
        faults.append(ReplyFault("label-colon", ((match.start("word"), match.end()),), word))
    return Marker(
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


def _inline_label(match: re.Match[str]) -> Marker:
    start = match.start() - 2 * match.string.endswith("**", 0, match.start())
    fault = ReplyFault("mid-line", (match.span(),), match[1])
    kind, numbered = _INLINE_KINDS[match[1]], bool(match[2])
    return Marker(kind, start, match.end(), "inline", match[1], numbered=numbered, faults=(fault,))


def _tag(match: re.Match[str]) -> Marker:
    word = match["word"]
    exact = match[0] in ("<tool>", "<tool_input>", "<final_answer>", "<observation>")
    faults = () if exact else (ReplyFault("label-spelling", (match.span(),), match[0]),)
    weak = word.lower() != "tool" and bool(_WEAK.fullmatch(word.lower()))
    return Marker(_kind(match), *match.span(), "tag", word, weak, faults=faults)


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
        is_in_answer = _ANSWER_BEGUN.search(reply, at, opening.start())
        if is_in_answer and (not closing or reply[end:].strip()):
            break
        blocks.append((opening.start(1), end))
        at = end
    if final := _FINAL_CHANNEL.search(reply, at):
        blocks.append(final.span())

    text = list(reply)
    for start, end in blocks:
        text[start:end] = "\n" * (end - start)
    return "".join(text), blocks
