"""Tell a step that is filled in from one that only shows the format."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from playground.teaching.prompts.outline import Line, Outline, Passage, words

_BLANK = re.compile(
    r"\W*$|[`\"']?(?:<[^>]*>|\[[^\]\d]*\]|\([^)\d]*\)|\{+\w+\}+|\$\w+|\.\.\.|…)[`\"'.]*(?:$| \()"
)
_DESCRIBES = {
    "observation": re.compile(
        r"""(?:(?:the|a|this\ is\ the|here\ is\ the)\ )?(?:(?:tool|action|function)(?:'s)?\ )?
            (?:result|output|response|return\ value|observation|feedback)s?
            (?:\W*$|\ (?:of|from|returned|goes|that|you|will|here|is\ (?:given|added))\b)
          | what(?:ever)?\b | .{0,60}\b(?:will\ be|provided|supplied|filled\ in|inserted|appears
            |never\ write|not\ write|by\ the\ (?:system|program|environment|tool))\b
          | (?:you|i\ will|wait|read|review|leave|receive|the\ (?:system|program|environment))\b""",
        re.VERBOSE,
    ),
    "thought": re.compile(
        r"""(?:(?:you|your|think|reason|reflect|consider|explain|describe|decide|plan|analy[sz]e
            |write|state|say|what|why|a|one|some|brief\w*|always|reasoning|step)\b
          | i\ (?:now\ )?(?:know|can\ answer|have\ (?:enough|the\ answer))|do\ i\ need|\{)""",
        re.VERBOSE,
    ),
}
_STAND_IN = (
    r"(?:(?:the|your|a|an|one)[ _])?(?:\w+[ _])?(?:tool|action|name|input|quer(?:y|ies)|args?"
    r"|arguments?|expression|question|text|entity|keywords?|terms?|path|url|answer|param\w*|city)"
)
_ACTION_BLANK = re.compile(
    rf"`?(?:{_STAND_IN}\b(?![\w])|[<$\[(]|\{{(?!\")"
    r"|(?:one of|exactly|choose|pick|call|use|which|what|should)\b)"
)
_CALL = re.compile(
    r"`?([\w.-]+)(?:</tool> ?<tool_input>| ?[\[(]| ?[—:] ?)(.*?)(?:</tool_input>|[\])`]*)$"
)
_JSON_INPUT = re.compile(r'"action_input": ?(.*?)[\s},]*$')
_INPUT_BLANK = re.compile(rf"[\"']?(?:{_STAND_IN}[\"']?$|the input|[<$]|\{{+\w+\}})")
_ASKS_FOR_ONE = re.compile(
    r"""\b(?:write|generate|produce|provide|fill\ in|add|simulate|imagine|invent|make\ up|predict)
        \ (?:down\ |out\ )?(?:(?:the|an?|each|your|own|plausible|likely|realistic)\ ){1,3}
        observation
      | \bobservation(?=\ (?:that\ )?you\ (?:would|expect|think|imagine))
      | \b(?:simulate|imagine|invent|make\ up|pretend|guess)\ (?:\w+\ ){0,3}
        (?:tools?(?:'s)?\ (?:results?|outputs?|responses?|would|returned)|observations?)""",
    re.VERBOSE,
)
_NOT_AN_ORDER = re.compile(
    r"\b(?:never|not|no|nor|avoid|without|system|program|environment|i|we|will|it)\b|n't"
)


def written_observations(prompt: Outline) -> list[Passage]:
    """Observations that the prompt's author wrote, and orders that the model write its own."""
    found: list[Passage] = [
        line
        for index, line in enumerate(prompt.lines)
        if line.label == "observation" and _is_filled(line, prompt.lines[index + 1 : index + 2])
    ]
    for sentence in prompt.sentences:
        text = words(sentence)
        if (order := _ASKS_FOR_ONE.search(text)) and not _NOT_AN_ORDER.search(text, 0, order.end()):
            found.append(sentence)
    return sorted(found, key=lambda passage: passage.start)


def filled_steps(prompt: Outline, tools: Collection[str]) -> list[Passage]:
    """A real action counts beside a real thought or result, or as the prompt's last word."""
    lines = prompt.lines
    found: list[Passage] = []
    for index, line in enumerate(lines):
        after = lines[index + 1 : index + 6]
        if line.label == "thought" and _is_filled(line, ()):
            move = next((n for n, other in enumerate(after) if other.label), None)
            if not after or (move is not None and _moves(after[move], after[move + 1 :], tools)):
                found.append(line)
        elif is_real_action(line, after) and not (found and found[-1] in lines[index - 2 : index]):
            rest = _after_the_action(after)
            if not rest or (rest[0].label == "observation" and _is_filled(rest[0], ())):
                found.append(line)
    return found


def is_real_action(line: Line, after: Sequence[Line]) -> bool:
    """Whether the line calls a named tool on an actual input."""
    if line.label != "action" or _ACTION_BLANK.match(body := line.body.lower()):
        return False
    if body.startswith("{"):
        given = _json_input([line, *after])
    elif call := _CALL.match(body):
        given = call[2]
    elif after and after[0].label == "input":
        given = after[0].body.lower()
    else:
        given = _json_input(after) if not body else body * body.endswith("?")
    return not (_BLANK.match(given) or _INPUT_BLANK.match(given))


def _moves(line: Line, after: Sequence[Line], tools: Collection[str]) -> bool:
    """Whether a thought is followed by a step that was really taken, or by the model's turn."""
    if line.label == "answer":
        answer = line.body.lower().removeprefix("finish")
        return not (_BLANK.match(answer) or re.search(r"answer|response|your", answer))
    if line.label == "action" and not _after_the_action(after):
        # The model carries on from here, even if the input is a placeholder or is missing.
        name = re.match(r"`?([\w.-]*)", line.body.lower())
        if not line.body or (name and name[1] in tools):
            return True
    return is_real_action(line, after)


def _after_the_action(lines: Sequence[Line]) -> list[Line]:
    """Without the action's input, and without a last line that only waits for its result."""
    rest = [line for line in lines if line.label != "input" and line.text != "```"]
    waits = len(rest) == 1 and (
        (rest[0].label == "observation" and not rest[0].body) or "scratchpad}" in rest[0].text
    )
    return [] if waits else rest


def _json_input(lines: Sequence[Line]) -> str:
    inputs = (_JSON_INPUT.search(line.body[:200].lower()) for line in lines)
    return next((found[1] for found in inputs if found), "")


def _is_filled(line: Line, after: Sequence[Line]) -> bool:
    body = line.body.lower().removesuffix("</observation>")
    if not body and after and not (after[0].label or after[0].after_blank):
        body = after[0].body.lower().removeprefix("</observation>")
    return not (_BLANK.match(body) or _DESCRIBES[line.label].match(body))
