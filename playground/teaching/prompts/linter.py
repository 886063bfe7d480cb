"""Check a ReAct prompt for the faults that most often make an agent fail."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from playground.teaching.prompts import steps
from playground.teaching.prompts.outline import LONGEST, Outline, Passage, outline, words
from playground.teaching.prompts.tool_list import ToolList, tool_list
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

_INTRODUCES = re.compile(
    r"""[\#*\ ]{0,6}(?:
        (?:(?:your|the|my)\ )?(?:goal|task|objective|job|mission|aim|assignment)
            (?:\**:\**|\ (?:today\ |here\ )?is(?:\ this:|:|\ to)?|\**$)
      | i(?:\ want|\ need|'d\ like|\ would\ like)\ you\ to
      | you\ are\ an?\ [\w\ -]{1,40}?\ whose\ (?:job|task|goal)\ is\ to
    )\ *""",
    re.IGNORECASE | re.VERBOSE,
)
_QUESTION = re.compile(r"\**question\**:\** *(?!the input|input question|[<{\[])", re.IGNORECASE)
_SETS_THE_SCENE = re.compile(
    r"#|you(?: are|'re| have| can| may)\b|act as|(?:available )?tools\b|stop\b|never\b"
)
_POLITE = r"(?:(?:please|just|first|now|go|simply|use\ (?:the|your|these)\ tools\ to),?\ )*"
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
      | (?:decide|say|tell\ me|determine)\ (?:whether|if)
          \ (?:the|this)\ (?:sentence|text|word)\ ["']
      | brainstorm\b | prove\ that\b
    )""",
    re.VERBOSE,
)
_TEXTBOOK = re.compile(
    rf"""{_POLITE}(?:define\b|explain\ (?:the\ (?:concept|idea|difference|meaning)|how\b.*\bworks?\b
        |what\b.*\b(?:is|are|means)\b
        |[\w\ ]{{1,40}}\ (?:in\ (?:simple|plain)|to\ a\ (?:child|begin))))""",
    re.VERBOSE,
)
_REACHES_OUT = re.compile(
    r"https?:|www\.|\w\.[a-z]{2,4}\b|\b(?:latest|current|today|recent|live|news|files?|folder|repo\w*"
    r"|codebase|database|website|web|page|url|inbox|logs?|search|look up|fetch|sources?|cite|our|my"
    r"|send|save|post|publish|email it|exchange rate)\b"
)
_FIGURE = re.compile(r"\b\d+\b")
_ASKS_FOR_A_SUM = re.compile(
    r"^(?:what is|calculate|compute) [\d(](?:[\d ()+*/x.%-]|of|plus|minus|times)+\??$"
    r"|^(?:if|an?) .*[.,] (?:what|how) "
)
_WORKS_ON_A_SYSTEM = re.compile(r"file|code|sql|grep|shell|test|doc|db")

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
_PART_OF_A_STEP = re.compile(r"(?:observation|intermediate answer|follow up|action)[ \d]{0,4}:")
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
    prompt = outline(text)
    findings = []
    for code, place, detail in _faults(prompt, tool_list(prompt)):
        start, end = place.start, min(place.end, place.start + _EVIDENCE)
        line, column = prompt.position(start)
        message, remedy = (words.format(detail=detail) for words in _FAULTS[code])
        evidence = text[start:end]
        findings.append(PromptFinding(code, line, column, (start, end), evidence, message, remedy))
    return sorted(findings, key=lambda found: found.span)


def _faults(prompt: Outline, tools: ToolList) -> Iterator[tuple[str, Passage, str]]:
    sentences = prompt.sentences or [Passage(0, "")]
    if not tools.present:
        mention = next((s for s in sentences if "tool" in s.text.lower()), sentences[0])
        yield "no-tools", mention, ""
    for name, place in tools.vague[:_MOST_VAGUE_TOOLS]:
        yield "vague-tool", place, name

    if not any(map(says_when_to_stop, prompt.sentences)):
        if how := says_how_to_answer(prompt):
            yield "no-stop-condition", how, ": this only says how to write the answer"
        else:
            yield "no-stop-condition", sentences[-1], ", so the model quits early or never does"

    for code, places in (
        ("written-observation", steps.written_observations(prompt)),
        ("prefilled-cycle", steps.filled_steps(prompt, tools.names)),
    ):
        if places:
            yield code, places[0], f" (the first of {len(places)})" if len(places) > 1 else ""

    if first_step := steps.dictated_steps(prompt, tools.names, tools.entries):
        yield "scripted-steps", first_step, ""
    if goal := goal_of(prompt):
        if needs_no_tools(goal, tools):
            yield "static-task", goal, ""
        elif is_an_activity(goal):
            yield "activity-goal", goal, ""


def goal_of(prompt: Outline) -> Passage | None:
    """The sentence that sets the task, with any that follow it on the same line."""
    sentences = prompt.sentences
    for introduces in (_INTRODUCES, _QUESTION):
        for index, sentence in enumerate(sentences):
            if lead := introduces.match(sentence.text):
                if lead.end() < len(sentence.text):
                    return _from(prompt, index, lead.end())
                if index + 1 < len(sentences):
                    return _from(prompt, index + 1, 0)
    listed = {line.end - len(line.body) for line in prompt.lines if line.bullet or line.label}
    plain = (
        n for n, sentence in enumerate(sentences) if not _SETS_THE_SCENE.match(words(sentence))
    )
    first = next((n for n in plain if sentences[n].start not in listed), None)
    return None if first is None else _from(prompt, first, 0)


def _from(prompt: Outline, index: int, offset: int) -> Passage:
    first, *others = prompt.sentences[index : index + 3]
    goal = Passage(first.start + offset, first.text[offset:])
    for other in others:
        if prompt.position(other.start)[0] != prompt.position(goal.end)[0]:
            break
        if re.search(r"\b(?:tools?|stop|final answer|action)\b", words(other)):
            break
        goal = Passage(goal.start, goal.text.ljust(other.start - goal.start) + other.text)
    return Passage(goal.start, goal.text[:LONGEST])


def is_an_activity(goal: Passage) -> bool:
    activity = _ACTIVITY.match(text := words(goal))
    return activity is not None and not _OUTCOME.search(text, activity.end())


def needs_no_tools(goal: Passage, tools: ToolList) -> bool:
    text = words(goal)
    names = " ".join(tools.names)
    # What is quoted, or follows a colon, is the material, which may mention anything.
    order = re.split(r'"|: ', text)[0]
    if _REACHES_OUT.search(order) or "http" in text or text[:6] in names:
        return False
    # A sum in words gains nothing from tools that can only look things up.
    is_a_sum = len(_FIGURE.findall(text)) > 1 and _ASKS_FOR_A_SUM.search(text)
    if is_a_sum and all(re.search("search|wiki|look|fetch|brows", name) for name in tools.names):
        return True
    is_textbook = _TEXTBOOK.match(text) and not _WORKS_ON_A_SYSTEM.search(names)
    return bool(is_textbook or _SELF_CONTAINED.match(text))


def says_when_to_stop(sentence: Passage) -> bool:
    text = words(sentence)
    if _SAYS_SO.search(text):
        return True
    if _PART_OF_A_STEP.match(text):
        return False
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


def says_how_to_answer(prompt: Outline) -> Passage | None:
    return next((sentence for sentence in prompt.sentences if _HOW.search(words(sentence))), None)
