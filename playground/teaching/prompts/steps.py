"""Steps that a prompt takes away from the model: filled in already, or dictated."""

import re
from collections.abc import Collection, Iterator, Sequence, Set
from itertools import groupby

from playground.teaching.prompts.outline import Outline, Passage, PromptLine, words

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
_PLACEHOLDER = (
    r"(?:(?:the|your|a|an|one)[ _])?(?:\w+[ _])?(?:tool|action|name|input|quer(?:y|ies)|args?"
    r"|arguments?|expression|question|text|entity|keywords?|terms?|path|url|answer|param\w*|city)"
)
_ACTION_BLANK = re.compile(
    rf"`?(?:{_PLACEHOLDER}\b(?![\w])|[<$\[(]|\{{(?!\")"
    r"|(?:one of|exactly|choose|pick|call|use|which|what|should)\b)"
)
_CALL = re.compile(
    r"`?([\w.-]+)(?:</tool> ?<tool_input>| ?[\[(]| ?[—:] ?)(.*?)(?:</tool_input>|[\])`]*)$"
)
_JSON_INPUT = re.compile(r'"action_input": ?(.*?)[\s},]*$')
_INPUT_BLANK = re.compile(rf"[\"']?(?:{_PLACEHOLDER}[\"']?$|the input|[<$]|\{{+\w+\}})")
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

_SEVERAL = 3
_IN_TURN = re.compile(
    r"\b(?:start by|begin by|first|second|third|then|next|after that|afterwards"
    r"|finally|last(?:ly|,))(?!\w)"
)
_NEXT_STEP = re.compile(rf"{_IN_TURN.pattern}|, ")
_LEAVES_A_CHOICE = re.compile(
    r"\b(?:if|unless|depend\w*|decide|choose|pick|whichever|needed|necessary|repeat|until|may"
    r"|otherwise|think|thought|reason|observation|prefer|when)\b"
    r"|^\W*(?:\d+\W+)?(?:never|do not|don't|only)\b"
)
_INSISTS = re.compile(r"\b(?:exact(?:ly)?|in (?:this |that )?order|deviate|always follow)\b")
_IN_ORDER = re.compile(
    r"\b(?:(?:in|this|following|exact) (?:order|sequence)|one after (?:the |an)other)\b"
    r"(?! to| of)[^:]{0,30}:"
)
_CALLS = re.compile(r"\b(?:call|calling|run|invoke)\b")
_WORD = re.compile(r"[\w-]+")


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
    """An action counts if it is beside a real thought or result, or ends the prompt."""
    lines = prompt.lines
    found: list[Passage] = []
    for index, line in enumerate(lines):
        after = lines[index + 1 : index + 6]
        if line.label == "thought" and _is_filled(line, ()):
            move = next((n for n, other in enumerate(after) if other.label), None)
            if not after or (move is not None and _is_taken(after[move], after[move + 1 :], tools)):
                found.append(line)
        elif is_real_action(line, after) and not (found and found[-1] in lines[index - 2 : index]):
            rest = _after_the_action(after)
            if not rest or (rest[0].label == "observation" and _is_filled(rest[0], ())):
                found.append(line)
    return found


def is_real_action(line: PromptLine, after: Sequence[PromptLine]) -> bool:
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


def _is_taken(line: PromptLine, after: Sequence[PromptLine], tools: Collection[str]) -> bool:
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


def _after_the_action(lines: Sequence[PromptLine]) -> list[PromptLine]:
    """Without the action's input, and without a last line that only waits for its result."""
    rest = [line for line in lines if line.label != "input" and line.text != "```"]
    waits = len(rest) == 1 and (
        (rest[0].label == "observation" and not rest[0].body) or "scratchpad}" in rest[0].text
    )
    return [] if waits else rest


def _json_input(lines: Sequence[PromptLine]) -> str:
    inputs = (_JSON_INPUT.search(line.body[:200].lower()) for line in lines)
    return next((found[1] for found in inputs if found), "")


def _is_filled(line: PromptLine, after: Sequence[PromptLine]) -> bool:
    body = line.body.lower().removesuffix("</observation>")
    if not body and after and not (after[0].label or after[0].after_blank):
        body = after[0].body.lower().removeprefix("</observation>")
    return not (_BLANK.match(body) or _DESCRIBES[line.label].match(body))


def dictated_steps(prompt: Outline, tools: Set[str], entries: Set[int]) -> Passage | None:
    """The first of several steps in a fixed order, two or more of which each name a call.

    `entries` is where the lines start that define a tool, and so are no steps.
    """
    # A step may say "search" for web_search, or "read" for read_file.
    names = tools | {part for name in tools for part in re.split("[_ ]", name)}
    insists = any(
        "step" in (text := words(sentence)) and _INSISTS.search(text)
        for sentence in prompt.sentences
    )
    for first, steps in (*_in_lists(prompt, entries), *_in_prose(prompt.sentences)):
        if len(steps) < _SEVERAL or any(_LEAVES_A_CHOICE.search(step) for step in steps):
            continue
        calls = [s for s in steps if _CALLS.search(s) or not names.isdisjoint(_WORD.findall(s))]
        if len(calls) >= 2 or insists:
            return first
    return None


def _in_lists(prompt: Outline, entries: Set[int]) -> Iterator[tuple[Passage, list[str]]]:
    def is_step(index: int) -> bool:
        line = prompt.lines[index]
        return bool(line.bullet) and line.start not in entries

    for listed, group in groupby(range(len(prompt.lines)), is_step):
        if listed:
            places = list(group)
            lines = [prompt.lines[index] for index in places]
            # Bullets have no order, unless the line above them says so.
            if not (places[0] and _IN_ORDER.search(words(prompt.lines[places[0] - 1]))):
                lines = [line for line in lines if any(map(str.isdigit, line.bullet))]
            if lines:
                yield lines[0], [words(line) for line in lines]


def _in_prose(sentences: Sequence[Passage]) -> Iterator[tuple[Passage, list[str]]]:
    def is_step(sentence: Passage) -> bool:
        text = words(sentence)
        return bool(_IN_TURN.search(text) or re.match(r"step \d", text))

    for sentence in sentences:
        if lead := _IN_ORDER.search(text := words(sentence)):
            yield sentence, text[lead.end() :].split(", ")
    for ordered, group in groupby(sentences, is_step):
        if ordered:
            told = list(group)
            steps = [step for sentence in told for step in _NEXT_STEP.split(words(sentence))]
            # "Do this first" sets a priority. It takes a later step to make a sequence.
            if any(set(_IN_TURN.findall(words(sentence))) != {"first"} for sentence in told):
                yield told[0], [step for step in steps if len(step.split()) > 1]
