"""Whether a prompt says when to stop, and not only how to write the answer."""

from __future__ import annotations

import re

from playground.teaching.prompts.outline import Outline, Passage, words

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


def says_when(sentence: Passage) -> bool:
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


def says_how(prompt: Outline) -> Passage | None:
    return next((sentence for sentence in prompt.sentences if _HOW.search(words(sentence))), None)
