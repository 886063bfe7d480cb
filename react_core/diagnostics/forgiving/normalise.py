"""Normalise a move: find the tool that it names, and unwrap its input or answer.

A misspelled name is never corrected, because that would be a guess.
"""

import re
from collections.abc import Mapping
from typing import Any

from react_core.agent import Tools
from react_core.diagnostics.forgiving.loose_json import JsonError, read_json
from react_core.diagnostics.forgiving.markers import END_TOKEN
from react_core.diagnostics.forgiving.moves import Move, Value
from react_core.json_text import dump

_PUNCTUATION = " \t\r\n*`'\"“”‘’[]<>().,:;"
_WORD = re.compile(r"\w+(?:[.-]\w+)*")
_NOTHING = re.compile(
    r"(?:none|null|nil|n/?a|nothing|not (?:needed|required|applicable|necessary)"
    r"|no(?:[ _-](?:further |more )?(?:action|tool|op)s?\w*|$)|[-–—]+$)(?!\w)",
    re.IGNORECASE,
)
_FINISH = re.compile(r"finish|(?:final[ _-]?)?answer|final(?:[ _]response)?", re.IGNORECASE)
# The only words that may stand before a tool's name, and those that may come next after it.
_BEFORE = re.compile(
    r"(?:(?:i|we|ll|will|should|need|to|let|s|me|now|use|using|call|calling|run|invoke|the|tool"
    r"|function|am|m|going|must|want|first|next|try) )*"
)
_AFTER = ("tool", "function", "action", "to", "for", "with", "again", "the")
_DOUBT = {"or", "not", "no", "never", "instead", "maybe", "unless"}
_LONGEST_PHRASE = 200


def normalise(move: Move, tools: Tools) -> None:
    if move.has("cut-off", "bad-json"):
        return
    if move.kind == "call":
        _normalise_name(move, tools)
    if move.kind in ("call", "answer"):
        _normalise_value(move, tools)


def tool_named(name: str, tools: Tools) -> str | None:
    """The tool with this name, give or take letter case, separators, markup and a namespace."""
    if name in tools:
        return name
    key = _key(name.strip(_PUNCTUATION + "_"))
    for spelling in (key, re.sub(r"^(?:functions|tools|defaultapi)\.|(?:tool|\.call)$", "", key)):
        matches = [tool for tool in tools if _key(tool) == spelling]
        if len(matches) == 1:
            return matches[0]
    return None


def _key(name: str) -> str:
    return re.sub(r"[ _\\-]", "", name.lower())


def tool_in_phrase(phrase: str, tools: Tools) -> str | None:
    """The tool in words such as "Use the search tool", if they can mean no other."""
    if len(phrase) > _LONGEST_PHRASE:
        return None
    words = _WORD.findall(phrase.lower())
    named = [(place, tool) for place, word in enumerate(words) if (tool := tool_named(word, tools))]
    if len({tool for _, tool in named}) != 1 or _DOUBT.intersection(words):
        return None
    place, tool = named[0]
    before, after = "".join(f"{word} " for word in words[:place]), words[place + 1 :]
    has_aside = re.search(rf"{re.escape(words[place])}\W*(?:[(\[\n#:]| [-–—] )", phrase.lower())
    fits = _BEFORE.fullmatch(before) and (not after or after[0] in _AFTER or has_aside)
    return tool if fits else None


def tool_before_input(line: str, tools: Tools) -> str | None:
    """The first word of a line such as `price apple`, if the rest can only be that tool's input."""
    first, _, rest = line.partition(" ")
    words = _WORD.findall(rest[:_LONGEST_PHRASE].lower())
    if not (words and tool_named(first, tools)) or tool_named(line, tools) or "[" in line:
        return None
    is_choice = words[0] in (*_DOUBT, "and", "then") or tool_named(words[0], tools)
    is_about_the_tool = words[0] in _AFTER and (words[0] != "for" or len(words) == 1)
    return None if is_choice or is_about_the_tool else first


def is_finish(name: str, tools: Tools) -> bool:
    return name not in tools and bool(_FINISH.fullmatch(name.strip(_PUNCTUATION)))


def is_nothing(name: str, tools: Tools) -> bool:
    return name not in tools and bool(_NOTHING.match(name.strip(_PUNCTUATION + "_")))


def _normalise_name(move: Move, tools: Tools) -> None:
    """Give a call its tool's real name, or find that it is an answer, or no call at all."""
    name = move.name
    if name in tools:
        # In `native` this call ends the run even if the agent lists it, as smolagents does.
        if (move.style, name) != ("native", "final_answer") or tools[name].guessed:
            return
        tools = {}
    shown = " ".join(name[:_LONGEST_PHRASE].split())
    if is_finish(name, tools):
        move.kind = "answer" if move.value else "nothing"
        own_name = {"numbered": "finish", "json": "Final Answer", "native": "final_answer"}
        if own_name.get(move.style) not in (name, name.lower()) or not move.value:
            kind = "answer-as-action" if move.value else "empty-answer"
            move.add_fault(kind, move.name_span, detail=shown)
    elif tool := tool_named(name, tools) or tool_in_phrase(name, tools):
        move.name = tool
        if not (move.style == "numbered" and name.lower() == tool.lower()):
            kind = "name-case" if name.lower() == tool.lower() else "name-dressed"
            move.add_fault(kind, move.name_span, detail=shown)
    elif is_nothing(name, tools):
        move.kind = "nothing"
        move.add_fault("action-none", move.name_span, detail=shown)
    elif is_placeholder(name) or _PLACEHOLDER_NAME.match(shown):
        move.add_fault("placeholder", move.name_span, detail=shown)
    elif not shown:
        move.kind = "call" if move.value else "nothing"
        move.add_fault("empty-action")
    elif not _WORD.fullmatch(name):
        move.add_fault("unclear-name", move.name_span, detail=shown)
    elif move.style in ("classic", "numbered") and not re.fullmatch(r"\w+", name):
        move.add_fault("name-characters", move.name_span, detail=shown)


_OPENER = re.compile(r"""(?P<quotes>"{3}|\\"|["'“‘«])|```|`|\*{1,3}|__?|<!\[CDATA\[""")
_CLOSERS = {"“": "”", "‘": "’", "«": "»", "<![CDATA[": "]]>"}
# The mark that opens 'Tis or 'til stands for a missing letter, and quotes nothing.
ELISION = re.compile(r"['‘](?:tis|twas|twere|til)\b", re.IGNORECASE)
_LANGUAGE = re.compile(r"```[A-Za-z][\w+-]{0,20}[ \r]*\n")
_LAST_TOKEN = re.compile(rf"(?:{END_TOKEN})\Z")
_KEYWORD = re.compile(r"""(\w{1,60})[ ]?[=:][ ]?""")
_ANY_ANSWER = {"answer", "final_answer", "text", "response", "result", "output"}
_ANY_TEXT = ("q", "query", "search_query", "question", "expr", "expression")
_NO_INPUT = ("", "{}", "None", "N/A", "n/a", "null")
_UNUSED = ("_", "unused", "ignored")
_ANY_INPUT = ("input", "tool_input", "action_input", "__arg1")

_SLOT = r"(?:input|query|answer|question|expression|response|result|arguments?|tool|action|name)"
_PLACEHOLDER = re.compile(
    rf"""(?:<|\{{\{{?|\[)[a-z _-]{{0,40}}(?<![a-z])(?:{_SLOT}|here|text|value|terms?)(?![a-z])
        [a-z _-]{{0,40}}(?:>|\}}\}}?|\])
      | \$[A-Z_]{{0,20}}{_SLOT} | \.\.\. | … | input | query | expression | answer
      | entity | keyword | final[ ]response[ ]to[ ]human
      | (?:your|insert|tool|action)[ _](?:final[ _]|search[ _])?{_SLOT}(?:[ _]goes)?(?:[ _]here)?
      | (?:(?:your|the|put|insert|enter|write|search|final|tool)[ _]){{0,3}}
        {_SLOT}(?:[ _]goes)?[ _]here
      | the[ ]input[ ](?:to|for)[ ]the[ ](?:action|tool)
      | the[ ]final[ ]answer[ ]to[ ]the[ ]original[ ](?:input[ ])?question""",
    re.IGNORECASE | re.VERBOSE,
)
_PLACEHOLDER_NAME = re.compile(
    r"(?:tool|action)(?:[ _]?name)?$|string$|.*(?:one of|one from|to take)\b", re.I
)
_NEEDS_NOTHING = re.compile(r"no input|no argument|takes nothing|ignore|empty", re.IGNORECASE)


def is_placeholder(text: str) -> bool:
    """Whether this is the wording of a template, where the model should have put its own."""
    return len(text) <= _LONGEST_PHRASE and bool(_PLACEHOLDER.fullmatch(text))


def _normalise_value(move: Move, tools: Tools) -> None:
    if isinstance(move.value, str):
        text = move.value
        in_quotes = len(text) > 1 and text[0] == text[-1] == '"'
        if move.style == "em-dash" and in_quotes and _is_one_pair(text[1:-1], '"', '"'):
            start, end = move.value_span or (0, 0)  # these quotes are the format's own
            move.value, move.value_span = text[1:-1], (start + 1, end - 1)
        move.value = _unwrapped(move, move.value.strip())
    if move.kind == "answer":
        _normalise_answer(move)
    else:
        _normalise_input(move, tools)
    values = move.value.values() if isinstance(move.value, dict) else [move.value]
    for value in values:
        if isinstance(value, str) and is_placeholder(value):
            move.add_fault("placeholder", move.value_span, detail=value)


def _normalise_answer(move: Move) -> None:
    answer: Any = move.value
    if move.name:  # finish(answer="…")
        named = _keywords(move, answer) if isinstance(answer, str) else answer
        if named and len(named) == 1 and (move.style == "native" or named.keys() <= _ANY_ANSWER):
            (answer,) = named.values()
    move.value = answer if isinstance(answer, str) else dump(answer)
    if not answer:
        move.add_fault("empty-answer")


def _normalise_input(move: Move, tools: Tools) -> None:
    if isinstance(move.value, str) and (given := _named_input(move, move.value, tools)) is not None:
        move.value = given
        move.add_fault("named-input", move.value_span)
    if tool := tools.get(move.name):
        needed = [p for p in tool.parameters if p.required and not p.name.startswith(_UNUSED)]
        is_empty = as_text(move.name, move.value or "", tools) in _NO_INPUT
        is_missing = bool(needed) and is_empty and not _NEEDS_NOTHING.search(tool.description)
    else:
        is_missing = move.value is None and move.style != "xml"
    if is_missing:
        move.add_fault("missing-input", move.name_span, detail=move.name)


def _named_input(move: Move, text: str, tools: Tools) -> Value:
    """The input without the name that the model put on it; None if it put none."""
    parameters = _parameters(move.name, tools)
    if keywords := _keywords(move, text):
        value, *others = keywords.values()
        if keywords.keys() <= set(parameters):
            return keywords
        if not others and isinstance(value, str) and keywords.keys() <= {*_ANY_INPUT, *_ANY_TEXT}:
            return value
        return keywords if move.has("round-brackets") else None
    # A short name, as in x=5, is more likely the input's own.
    first = parameters[0] if parameters and len(parameters[0]) > 3 else None
    if first and text.startswith((f"{first}=", f"{first}: ")):
        return text[len(first) + 1 :].strip()
    again = re.fullmatch(rf"{re.escape(move.name)}(\([^()]*+\)|\[[^][]*+\])", text)
    return _unwrapped(move, again[1][1:-1].strip()) if again and move.name else None


def _parameters(name: str, tools: Tools) -> list[str]:
    return [parameter.name for parameter in tools[name].parameters] if name in tools else []


def as_text(name: str, given: str | Mapping[str, Any], tools: Tools) -> str | Mapping[str, Any]:
    """Keyword arguments as the one string that they amount to, where they amount to one."""
    if isinstance(given, str) or len(given) > 1:
        return given
    if not given:
        return ""
    ((key, value),) = given.items()
    parameters = _parameters(name, tools)
    is_first = not parameters or key == parameters[0] or key in set(_ANY_INPUT) - set(parameters)
    return value if is_first and isinstance(value, str) else given


def as_keywords(name: str, given: str | Mapping[str, Any], tools: Tools) -> Mapping[str, Any]:
    if not isinstance(given, str) and (not given or name not in tools or tools[name].guessed):
        return given
    given = as_text(name, given, tools)
    if not isinstance(given, str):
        return given
    parameters = _parameters(name, tools)
    return {parameters[0] if parameters else "input": given} if given or parameters else {}


def _keywords(move: Move, text: str) -> dict[str, Any] | None:
    """The arguments in `{"query": "x"}` or in `query="x"`, if that is all that the text is."""
    keyword = _KEYWORD.match(text)
    if keyword:
        quoted = text.startswith(("'", '"'), keyword.end())
        if not quoted and not move.has("round-brackets"):
            return None
        text = f"{{{text}}}"
    if not text.startswith("{"):
        return None
    try:
        arguments, end, _ = read_json(text, 0)
    except JsonError:
        return None
    if keyword and not quoted and len(arguments) == 1:
        return {keyword[1]: text[keyword.end() + 1 : -1]}
    return arguments if end == len(text) else None


def _unwrapped(move: Move, text: str) -> str:
    start, end = move.value_span or (0, 0)
    if (token := _LAST_TOKEN.search(text, max(0, len(text) - 40))) and "<s>" not in text:
        move.add_fault("stop-remnant", (max(start, end - len(token[0])), end), detail=token[0])
        text = text[: token.start()].rstrip()
    opening, language = _OPENER.match(text), _LANGUAGE.match(text)
    # An answer may well be a block of code.
    if not opening or ELISION.match(text) or (language and move.kind == "answer"):
        return text
    opener, closer = opening[0], _CLOSERS.get(opening[0], opening[0])
    inner = text[(language or opening).end() : -len(closer)]
    if not (text.endswith(closer, len(opener)) and _is_one_pair(inner, opener, closer)):
        return text
    ends = ((start, start + len(opener)), (end - len(closer), end)) if end else ()
    move.add_fault("quotes" if opening["quotes"] else "markup", *ends)
    return inner.strip()


def _is_one_pair(inner: str, opener: str, closer: str) -> bool:
    """False for `"this" or "that"`, whose first and last marks belong to different pairs."""
    if opener[0] == "_":  # with no space inside, it is a name such as __init__
        return closer not in inner and " " in inner.strip()
    if opener[0] in "*`\\":
        return closer not in inner and (opener[0] != "*" or inner == inner.strip() != "")
    if opener != closer:
        return closer not in inner or 0 <= inner.find(opener) < inner.find(closer)
    # An apostrophe has a letter on each side, and an escaped quote a backslash before it.
    marks = re.sub(r"\w'\w|\\.", "x", inner)
    first = marks.find(closer)
    return first <= 0 or marks[first - 1] in " ([=" or marks.count(closer) % 2 == 1
