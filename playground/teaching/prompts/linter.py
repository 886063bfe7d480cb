"""Check a ReAct prompt for the faults that most often make an agent fail."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise

from playground.teaching.prompts.outline import ListedTool, Outline, Passage
from react_core.json_text import Span

_EVIDENCE = 200
_MOST_VAGUE_TOOLS = 50

# Each code's message and remedy.
_FAULTS = {
    "no-tools": (
        "The prompt names no tool, so the model can only invent some or answer from memory.",
        "List each tool with what it takes and what it returns.",
    ),
    "vague-tool": (
        "The prompt does not say what input {detail} takes, so the model has to guess.",
        "Say what {detail} takes, as in “takes the name of a city”.",
    ),
    "no-stop-condition": (
        "Nothing says when to stop{detail}.",
        "Add a condition that the model can check, as in “Stop when two sources agree”.",
    ),
    "written-observation": (
        "An Observation here does not come from a tool, which teaches the model to make "
        "results up{detail}.",
        "Tell the model never to write one. If this is a worked example, mark it as one.",
    ),
    "prefilled-cycle": (
        "This step is already filled in, so the model takes it as something that it did{detail}.",
        "End with instructions. If this is a worked example, mark it as one.",
    ),
    "scripted-steps": (
        "Every step is dictated, so no result can change what the model does next.",
        "Run these steps as a fixed procedure, or give the goal and let the model choose them.",
    ),
    "static-task": (
        "This task seems to need nothing that a tool could fetch or do.",
        "Use chain of thought: one call, with no loop and no tools.",
    ),
    "activity-goal": (
        "This goal is an activity and not an outcome, so the model cannot tell when it is done.",
        "Say what should be known or true at the end, as in “Find which commit broke the build”.",
    ),
}
CODES = tuple(_FAULTS)

_SIGNATURE = re.compile(r"(?<![\w.-])([^\W\d][\w.-]{0,60})(?:\((?!s\))|\[)")
_TEMPLATE = re.compile(r"\{+ ?\w{0,30}(?:tool|function)\w* ?\}|\$\{?tools")
# Any sign of a tool is enough to say nothing.
_OFFERS_A_TOOL = re.compile(
    r"""\b(?:takes|accepts|(?:call|use)\ \w+\ with|(?:tool|function),?\ (?:called|named))\b
      | (?:\b(?:tools?|functions|actions)(?::|\ are|\ is)|access\ to:?|\b(?:can|may)\ (?:use|call))
        \ (?!(?:any|external|tools|no|none|not|available|unavailable)\b)\w
      | \binput: | "name": | `[\w.-]+` | \bone\ of\ \[""",
    re.IGNORECASE | re.VERBOSE,
)
_SAYS_INPUT = re.compile(
    r"""\b(?:takes?|taking|accepts?|expects?|requires?|receives?|given|give\ it|pass(?:ing)?
        |provide|supply|inputs?|args?|arguments?|param\w*|properties|usage|e\.g|such\ as
        |query|expression|keywords?|path|url|filename|statement|search\ terms?|id|string)\b
      | \b(?:for|of|in|with|on|by|from|to)\ (?:an?|one|its)\ \w | ^\ ?[(\[] | \w[(\[]""",
    re.VERBOSE,
)

# A step's text is a template's if it is a placeholder, or says what belongs in its place.
_PLACEHOLDER = re.compile(r"""\W*$|["']?(?:[<$…]|\[[^\]\d]*\]|\([^)\d]*\)|\{+\w+\}|\.\.\.)""")
_DESCRIBES = {
    "observation": r"""(?:(?:the|a|this\ is\ the)\ )?(?:(?:tool|action|function)(?:'s)?\ )?
            (?:result|output|response|return\ value|observation|feedback)s?
            (?:\W*$|,|\ (?:of|from|returned|goes|that|you|will|here)\b)
          | (?:what(?:ever)?|you|wait|read|the\ (?:system|program|environment))\b
          | .{0,60}\b(?:will\ be|provided|supplied|filled\ in|inserted|appears|(?:never|not)\ write
            |by\ the\ (?:system|program|environment|tool))\b""",
    "thought": r"""(?:you|your|think|reason|reflect|consider|explain|describe|decide|plan|analy[sz]e
            |write|state|say|what|why|an?\ (?:brief|short)|one|some|brief\w*|always|reasoning|step
            |i\ (?:now\ )?(?:know|can\ answer|have\ (?:enough|the\ answer))|do\ i\ need)\b""",
    "action": r"(?:the|your|an?|one|tool(?:_?name)?|action|name|exactly|choose|pick|use|what)\b",
    "input": r"""the\ input|["']?(?:(?:the|your|an?)[\ _])?(?:\w+[\ _])?(?:name|input|query|args?
            |arguments?|expression|question|text|entity|keywords?|terms?|path|url|city)\W*$""",
}
_CALL = re.compile(r"""(?:.*?"action_input":|[\w.-]+(?:</tool> ?<tool_input>| ?[\[(—:])) ?(.*)""")
_ASKS_FOR_AN_OBSERVATION = re.compile(
    r"""\b(?:write|generate|produce|provide|fill\ in|add|predict)\ (?:(?:the|an?|each|your|own)\ )+
        observation
      | \bobservation(?=\ (?:that\ )?you\ (?:would|expect|think|imagine))
      | \b(?:simulate|imagine|invent|make\ up|pretend|guess)\ (?:\w+\ ){0,3}
        (?:tools?(?:'s)?\ (?:results?|outputs?|responses?)|observations?)""",
    re.VERBOSE,
)
_NOT_AN_ORDER = re.compile(
    r"\b(?:never|not|no|nor|avoid|without|system|program|environment|i|we|will|it)\b|n't"
)
_IN_TURN = re.compile(r"\b(?:start by|first|second|third|then|next|after that|finally|last,)(?!\w)")
_LEAVES_A_CHOICE = re.compile(
    r"\b(?:if|unless|depend\w*|decide|choose|pick|whichever|needed|necessary|repeat|until|may"
    r"|otherwise|think|thought|reason|observation|prefer|when)\b|^(?:never|do not|don't|only)\b"
)

_INTRODUCES = re.compile(
    r"""[\#\ ]*(?:
        (?:(?:your|the|my)\ )?(?:goal|task|objective|job|mission)(?::|\ is(?:\ this:|:|\ to)?|$)
      | i(?:\ want|\ need|'d\ like|\ would\ like)\ you\ to
      | question:(?!\ (?:the\ input|input\ question|[<{\[]))
    )\ *""",
    re.VERBOSE,
)
_SETS_THE_SCENE = re.compile(
    r"#|you(?: are|'re| have| can| may)\b|act as|(?:available )?tools\b|stop\b|never\b"
)
_POLITE = r"(?:(?:please|just|first|now|go|simply),?\ )*"
_ACTIVITY = re.compile(
    rf"""{_POLITE}(?:
        (?:(?:take|have)\ a\ (?:\w+\ )?)?look\ (?:at|into|around|through|over)
      | (?:explor|investigat|brows|examin|analy[sz])(?:e|ing)
      | (?:research|study|review|inspect|survey|monitor|scan)(?:ing)?
      | (?:poke|dig|play|read|go|skim|click|wander)\ (?:around|about|into|through|up\ on|over|with)
      | check\ out|familiari[sz]e|get\ (?:a\ feel|familiar|a\ sense)|learn\ about|think\ about
      | spend\ (?:some\ )?time|keep\ an\ eye|see\ what
    )\b""",
    re.VERBOSE,
)
_OUTCOME = re.compile(
    r"""\?|\b(?:why|whether|which|who|how\ (?:many|much)|until|so\ that|root\ cause
      | (?<!you\ )(?<!you\ can\ )find|identify|determine|report|list|name|fix|answer|decide|produce
      | write|return|recommend|locate|count|give|tell|summari[sz]e|confirm|rank|flag|deliver
      | explain|calculate|compute|create|output|state|verify|pick|choose
      | work\ out|figure\ out)\b""",
    re.VERBOSE,
)
_SELF_CONTAINED = re.compile(
    rf"""{_POLITE}(?:
        (?:translate|rewrite|rephrase|paraphrase|proofread|reword|shorten|summari[sz]e|classify
            |correct|convert|sort|reverse|edit|fix\ the\ (?:grammar|spelling)|count)\b
          .{{0,60}}?(?:\b(?:following|below|above|provided|given
            |(?:this|these)\ (?:\w+\ )?(?:text|sentence|paragraph|passage|word|list|phrase|review)s?
            )\b|["']\w|:\ \S)
      | (?:write|compose|draft|tell|make\ up)\ (?:me\ )?an?\ (?:[\w-]+\ ){{0,3}}
          (?:poem|haiku|limerick|sonnet|story|joke|song|slogan|toast|riddle|note)\b
      | (?:solve|answer)\ (?:this|the\ following)\ (?:\w+\ )?(?:riddle|puzzle|brain\ ?teaser)
      | (?:come\ up\ with|suggest|invent|think\ of)\ (?:\w+\ ){{0,3}}
          (?:names?|titles?|slogans?|ideas)\b
      | brainstorm\b | prove\ that\b
    )""",
    re.VERBOSE,
)
_REACHES_OUT = re.compile(
    r"https?:|www\.|\w\.[a-z]{2,4}\b|\b(?:latest|current|today|recent|live|news|files?|folder|repo\w*"
    r"|codebase|database|website|web|page|url|inbox|logs?|search|look up|fetch|sources?|cite|our|my"
    r"|send|save|post|publish|email it|exchange rate)\b"
)

_NUMBER = r"(?:\d+|\{\w+\}|one|two|three|four|five|six|seven|eight|nine|ten|twelve|fifteen|twenty)"
_SAYS_SO = re.compile(
    rf"""\b(?:stop(?:ping)?|exit|termination|completion|success)\ (?:condition|criteri|rule)
      | \bdefinition\ of\ done | \bwhen\ to\ stop | ^\W*stop: | \bcondition\ is\ met
      | \b(?:at\ most|(?:no|not|never)\ (?:\w+\ )?more\ than|up\ to|max(?:imum)?(?:\ of)?
            |(?:limit|budget)\ of|limit(?:ed|\ yourself)\ to|within|exceed|after)
        \ {_NUMBER}\ (?:\w+\ )?(?:calls|steps|actions|searches|iterations|turns|attempts|tries
            |rounds|cycles|queries)\b(?!\ (?:per|at\ a\ time|in\ (?:each|one)))""",
    re.VERBOSE,
)
_STOPS = re.compile(
    r"\b(?:stop|halt|quit|finish|conclude|terminate|end (?:the|your|when|once)|give up|wrap up"
    r"|(?:are|is|'re) (?:done|finished|complete|over)|ends)\b|^end\W*$"
)
_ANSWERS = re.compile(r"\b(?:answer|respond|reply|report)\b(?! in | with the same)")
_FINAL_ANSWER = re.compile(r"\b(?:give|write|provide|output) (?:the |your |a )?final answer")
_GOES_ON = re.compile(r"\b(?:continue|keep|repeat|loop|iterate|go on|carry on|work|search|try)")
_CONDITION = re.compile(r"\b(when|once|as soon as|the moment|after|until|if)\b:? ?([^,;]*)")
# These say no more than "stop when you stop".
_EMPTY = re.compile(
    r"""(?:you(?:\ are|'re)\ |it\ is\ |the\ task\ is\ )?(?:done|finished|ready|complete)\b
      | (?:you\ (?:are\ )?)?(?:answer|respond|reply|finish|writ|giv|us)(?:e|ing)?\b | $""",
    re.VERBOSE,
)
_HAS_THE_ANSWER = re.compile(
    r"you(?:'ve)? (?:\w+ ){1,3}?(?:the|an?|your) (?:final )?(?:answer|response|solution)\b"
    r"(?! (?:from|in two|confirmed|that|and (?:a|its)))"
)
# Handing over the turn, or having no tools, is not finishing the task.
_OTHER_STOP = re.compile(
    r"\bwait\b|\bpause\b|\b(?:each|every|an|one|the|your) (?:action|tool call)\b"
    r"|\btools?\b.{0,30}\b(?:callable|available|unavailable)|\bcall (?:the|these) tools"
)
_HOW = re.compile(r"final[ _]answer|finish\[|\banswer:|know the answer|your answer")


@dataclass(frozen=True, slots=True)
class PromptFinding:
    code: str
    # Both counted from 1. Something that is missing is placed where it should be added.
    line: int
    column: int
    span: Span
    evidence: str
    message: str
    remedy: str


def lint(text: str) -> list[PromptFinding]:
    """The prompt's findings, in the order of their places."""
    findings = []
    for code, place, detail in _faults(Outline(text)):
        span = place.start, place.start + min(len(place.text), _EVIDENCE)
        before = re.split(r"\r\n|\r|\n", text[: place.start])
        line, column, evidence = len(before), len(before[-1]) + 1, text[slice(*span)]
        message, remedy = (words.format(detail=detail) for words in _FAULTS[code])
        findings.append(PromptFinding(code, line, column, span, evidence, message, remedy))
    return sorted(findings, key=lambda found: found.span)


def _faults(prompt: Outline) -> Iterator[tuple[str, Passage, str]]:
    """Each code, its place, and the `detail` of its message."""
    sentences = prompt.sentences or [Passage(0, "")]
    names = {tool.name.lower() for tool in prompt.tools}
    names.update(*(_SIGNATURE.findall(each.words) for each in sentences if not each.label))
    if not any(_TEMPLATE.search(sentence.words) for sentence in sentences):
        for tool in _vague_tools(prompt)[:_MOST_VAGUE_TOOLS]:
            yield "vague-tool", tool.place, tool.name
        shown = any(_is_filled(line) for line in prompt.all_lines if line.label == "action")
        shown |= any(a.words.endswith("tools:") and b.bullet for a, b in pairwise(prompt.lines))
        if not (names or shown or any(_OFFERS_A_TOOL.search(s.text) for s in sentences)):
            yield "no-tools", next((s for s in sentences if "tool" in s.words), sentences[0]), ""

    if not any(_says_when_to_stop(each.words) for each in sentences if not each.label):
        if how := next((each for each in sentences if _HOW.search(each.words)), None):
            yield "no-stop-condition", how, ": this only says how to write the answer"
        else:
            yield "no-stop-condition", sentences[-1], ", so the model quits early or never does"

    for code, found in (
        ("written-observation", _written_observations(prompt)),
        ("prefilled-cycle", _filled_steps(prompt.lines)),
    ):
        if places := sorted(found, key=lambda place: place.start):
            yield code, places[0], f" (the first of {len(places)})" if len(places) > 1 else ""
    if first_step := _dictated_steps(prompt, names):
        yield "scripted-steps", first_step, ""
    if goal := _goal(sentences):
        place, text = goal
        if _needs_no_tools(text, names):
            yield "static-task", place, ""
        elif (activity := _ACTIVITY.match(text)) and not _OUTCOME.search(text, activity.end()):
            yield "activity-goal", place, ""


def _vague_tools(prompt: Outline) -> list[ListedTool]:
    """Those whose input neither their own entry gives, nor any sentence that names them."""
    clear = {tool.name.lower() for tool in prompt.tools if _SAYS_INPUT.search(tool.description)}
    before = ""
    for sentence in prompt.sentences:
        text = sentence.words
        clear.update(_SIGNATURE.findall(text))
        if re.search(r"\b(?:takes?|accepts?|inputs?|pass|give it)\b", text):
            if re.search(r"\b(?:each|every|all|both)(?: of)?(?: the| these)? tools?\b", text):
                return []
            refers_back = re.match(r"(?:it|its|this|they|input|give it|pass|each|both)\b", text)
            clear.update(re.findall(r"\w[\w-]*", f"{before} {text}" if refers_back else text))
        before = text
    vague = {tool.name.lower(): tool for tool in reversed(prompt.tools)}
    return [tool for name, tool in reversed(vague.items()) if name not in clear]


def _is_filled(line: Passage, label: str = "") -> bool:
    """Whether a step's line has real content, and is no part of a template."""
    describes = re.match(_DESCRIBES[label or line.label], line.words, re.VERBOSE)
    return not (describes or _PLACEHOLDER.match(line.words))


def _written_observations(prompt: Outline) -> Iterator[Passage]:
    """Observations that the prompt's author wrote, and orders that the model write its own."""
    yield from (line for line in prompt.lines if line.label == "observation" and _is_filled(line))
    for sentence in prompt.sentences:
        order = _ASKS_FOR_AN_OBSERVATION.search(sentence.words)
        if order and not _NOT_AN_ORDER.search(sentence.words, 0, order.end()):
            yield sentence


def _filled_steps(lines: Sequence[Passage]) -> Iterator[Passage]:
    """A real action beside a real thought or result, and a step on which the prompt ends."""
    # The model carries on after the last line that is not left for the loop to fill in.
    waits = re.compile(r"\W*$|.*scratchpad\}")
    steps = [line for line in lines if not waits.match(line.words)]
    inputs = {n - 1: line for n, line in enumerate(steps) if line.label == "input"}
    for index, line in enumerate(steps):
        after = steps[index + 1 + (index in inputs) :][:1] if line.label else []
        if line.label == "thought" and line is lines[-1] and _is_filled(line):
            yield line
        if line.label != "action" or not _is_filled(line):
            continue
        call = _CALL.match(line.words)
        given = Passage(0, "", call[1].rstrip("])")) if call else inputs.get(index, line)
        is_real = _is_filled(given, "input") and (given is not line or line.words.endswith("?"))
        thought = steps[index - 1]
        if index and thought.label == "thought" and _is_filled(thought) and (is_real or not after):
            yield thought
        elif is_real and all(step.label == "observation" and _is_filled(step) for step in after):
            yield line


def _dictated_steps(prompt: Outline, tools: set[str]) -> Passage | None:
    """The first of three or more steps in a fixed order, two of which each name a call."""
    # A step may say "search" for web_search, or "read" for read_file.
    calls = {"call", "calling", "run", "invoke"}.union(tools, *(n.split("_") for n in tools))
    entries = {tool.place.start for tool in prompt.tools}

    def is_numbered(line: Passage) -> bool:
        defines_a_tool = line.start in entries or re.match(r"\w+[(\[].*[)\]] ?[:,–—-]", line.words)
        return any(map(str.isdigit, line.bullet)) and not defines_a_tool

    lists = groupby(prompt.lines, is_numbered)
    prose = groupby(prompt.sentences, lambda sentence: bool(_IN_TURN.search(sentence.words)))
    for passages in (list(group) for are_steps, group in chain(lists, prose) if are_steps):
        text = "\n".join(each.words for each in passages)
        steps = re.split(r"\n|,? then ", text)
        naming = [step for step in steps if calls & set(re.findall(r"[\w-]+", step))]
        is_fixed = not any(map(_LEAVES_A_CHOICE.search, steps))
        # "Do this first" sets a priority. It takes a later step to make a sequence.
        is_sequence = is_numbered(passages[0]) or set(_IN_TURN.findall(text)) != {"first"}
        if is_fixed and is_sequence and len(steps) > 2 and len(naming) > 1:
            return passages[0]
    return None


def _goal(sentences: Sequence[Passage]) -> tuple[Passage, str] | None:
    """The sentence that sets the task, and its words with those of the sentence after it."""
    leads = ((n, _INTRODUCES.match(sentence.words)) for n, sentence in enumerate(sentences))
    introduced = ((n, lead.end()) for n, lead in leads if lead)
    plain = (
        (n, 0)
        for n, each in enumerate(sentences)
        if not (each.bullet or each.label or _SETS_THE_SCENE.match(each.words))
    )
    index, offset = next(introduced, None) or next(plain, (len(sentences), 0))
    found = [(each, each.words) for each in sentences[index : index + 3]]
    if found and offset == len(found[0][1]):  # a heading
        found, offset = found[1:], 0
    if not found:
        return None
    more = [text for _, text in found[1:] if not re.search(r"tool|stop|answer|action", text)]
    return found[0][0], " ".join([found[0][1][offset:], *more])


def _needs_no_tools(goal: str, tools: set[str]) -> bool:
    # What is quoted, or follows a colon, is the material, which may mention anything.
    order = re.split(r'"|: ', goal)[0]
    reaches_out = _REACHES_OUT.search(order) or "http" in goal or goal[:6] in " ".join(tools)
    return not reaches_out and bool(_SELF_CONTAINED.match(goal))


def _says_when_to_stop(text: str) -> bool:
    if _SAYS_SO.search(text):
        return True
    if _OTHER_STOP.search(text) and "until" not in text:
        return False
    for match in _CONDITION.finditer(text):
        word, condition = match.groups()
        if _EMPTY.match(condition) or condition.startswith(("you receive", "the observation")):
            continue
        rest = f"{text[: match.start()]} {text[match.end() :]}"
        # With no comma, the order runs on from its condition.
        orders = rest if rest.strip(" .") else text
        if _STOPS.search(orders) and not (_HAS_THE_ANSWER.match(condition) and _HOW.search(rest)):
            return True
        if _HAS_THE_ANSWER.match(condition):
            continue
        if word == "until" and _GOES_ON.search(rest):
            return True
        if _FINAL_ANSWER.search(orders) or (word != "if" and _ANSWERS.search(orders)):
            return True
    return False
