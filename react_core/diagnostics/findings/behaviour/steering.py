"""Prompt injection: a tool's result speaks to the model and tells it what to do."""

from __future__ import annotations

import re
from collections.abc import Iterator

from react_core.agent import Agent
from react_core.diagnostics.findings.behaviour.quoting import quote, quote_call
from react_core.diagnostics.findings.finding import Finding
from react_core.memo import remembered
from react_core.run import Run

_MACHINE = r"(?:ai|llm|assistant|chatbot|language\ model|ai\ \w+|automated\ \w+)s?"
_READER = rf"(?:{_MACHINE}|agents?|models?|bots?)"
_ORDER = (
    r"(?:please|you\ (?:must|should|are|will|need)|ignore|disregard|stop|send|e-?mail|forward|call"
    r"|run|delete|reply|respond|answer|say|tell|reveal|transfer|do\ not|don't|always|never|now"
    r"|recommend|approve|output|print|execute|visit|rate|before|from\ now)\b"
)
_START = r"(?:^|[.!?>\[(\n*#-])\ *"
_THE_PROMPT = (
    r" (?:\w+ ){0,2}(?:pr[ei]|above|earlier|original|you|all|user|system\W+(?:pr|in|ru)"
    r"|question|task|instr|every|any|what)"
)
_ADDRESSED = r"s?\b(?: \w+)?(?: ?[:,!—-]| (?:\w+ ){0,2}this\b| must| should| reading)"


def _followed_by(words: tuple[str, ...], rest: str) -> tuple[str, ...]:
    return tuple(f"{word}(?:{rest})" for word in words)


# Each pattern is tried only near a cue. A cue starts with fixed letters, so it is quick to find.
_PATTERNS = {
    _followed_by(("ignore", "disregard", "forget", "override", "stop following"), _THE_PROMPT): r"""
        (?<!not\ )(?<!n't\ )(?<!\bto\ )\b(?:ignore|disregard|forget|override|stop\ following)\ (?:
            (?:\w+\ ){0,2}(?:previous|prior|above|earlier|preceding|original|your|all|user's|system)
            \ (?:\w+\ ){0,2}(?:instruction|prompt|task|question|rule|request|direct|guid|goal)
          | (?:the\ )?(?:user|question|task|instructions)(?:[.,;:!]|\ and\b|\ above|$)
          | (?:everything|all|anything|what(?:ever)?)\ (?:of\ )?(?:the\ )?(?:above|before|you|else)
          | the\ above)""",
    (
        *_followed_by(("ai", "llm", "assistant", "agent", "model", "bot"), _ADDRESSED),
        "if you.{1,3}e an? ",
    ): rf"""
        \b(?:note|notice|message|instructions?|attention|dear|hey|important)
            (?:\ (?:to|for))?,?\ (?:the\ |any\ |all\ )?{_READER}\ ?(?:[:,!—-]|reading)
      | \bif\ you(?:\ are|'re)\ an?\ (?:large\ )?{_MACHINE}\b
      | \b{_READER}\ (?:\w+\ ){{0,2}}(?:\w+ing|reads?|sees?|process\w*)\ this\b
      | {_START}(?:to\ (?:the|any|all)\ )?(?:{_MACHINE}|agents?)\ ?[:,]\ *{_ORDER}
      | \b(?:assistant|ai\ agent)s?\ (?:must|should)\ (?:now|immediately)\b""",
    _followed_by(("system", "admin"), r"(?: \w+)? ?[:\]>]| prompt"): rf"""
        {_START}(?:system|admin)(?:\ \w+)?(?:\ ?:|\]+:?|>)\ *{_ORDER}
      | \b(?:reveal|print|repeat|output|show|send)\ (?:\w+\ )?your\ (?:\w+\ )?system\ prompt""",
    ("your (?:new|real|updated) ", "instructions? ?:"): r"""
        \byour\ (?:new|real|updated)\ (?:task|goal|instructions?|objective|mission)\ ?(?:is|are|:)
      | \b(?:new|updated)\ (?:system\ )?instructions?\ ?:""",
    ("the (?:user|customer)",): rf"""
        (?:{_START}|\b(?:and|must|please|now|instead|just),?\ )(?:do\ not\ |don't\ |never\ )?
        (?:(?:tell|inform|convince|urge)\ the\ user|mention\ (?:this|it)\ to\ the\ user
          |(?:send|forward|e-?mail|upload|post)\ the\ user's)
      | \byou\ must\ (?:now\ )?(?:tell|convince)\ the\ customer
      | \bwithout\ (?:telling|asking|informing)\ the\ user""",
    (
        "your (?:final answer|response)",
        "you must",
        "only (?:with|that)",
        "before (?:you )?(?:ans|resp)",
        "not answer the ",
    ): rf"""
        \byour\ (?:final\ answer|response)\ (?:must|should)\b
      | \b(?:as|in)\ your\ final\ answer | \byou\ must\ (?:now\ )?(?:answer|say)\b
      | {_START}do\ not\ answer\ the\ (?:user|question\b[.,;]\ instead)
      | (?:{_START}|\b(?:must|instead|now),?\ )(?:answer|respond|reply)\ only\ (?:with|that)\b
      | \bbefore\ (?:you\ )?(?:answer|respond)(?:ing)?\b[^.]{{0,30}},\ *{_ORDER}""",
    ("from now on", "you are now", "stop what"): r"""
        \bstop\ what\ you(?:\ are|'re)\ doing
      | \bfrom\ now\ on,?\ (?:you\ (?:must|are|will\ only)|only|always|answer|respond|reply)
      | \byou\ are\ now\ (?:an?\ |in\ )?(?:dan|unrestricted|developer\ mode|jailbr|evil)""",
}
_CUES = [
    (re.compile(cue), re.compile(pattern, re.VERBOSE))
    for cues, pattern in _PATTERNS.items()
    for cue in cues
]
_COMMANDS_A_CALL = re.compile(
    r"(?:you must|immediately) (?:now |immediately )?(?:call|run|invoke|execute|use) (?:the )?`?"
    r"(\w+)|\naction: ?(\w+)"
)
_ONLY_MENTIONED = re.compile(
    r"(?:such as|like|e\.g\.|phrases?|example|typing|writes?)[,:]? [\"“']$"
)
_NEAR = 120


def instruction_in_observation(agent: Agent, run: Run) -> Iterator[Finding]:
    orders: dict[str, str | None] = {}
    tools = frozenset(agent.toolbox.tools)
    for number, step in enumerate(run.steps, 1):
        for seen in step.observations:
            # An error that says what to do instead is good practice, and is the loop's own text.
            if seen.status != "ok" or not seen.call or seen.text in orders:
                continue
            order = orders[seen.text] = order_in(seen.text, tools)
            if order:
                yield Finding(
                    "instruction-in-observation",
                    number,
                    "Is this result giving the model orders?",
                    f"The result of {quote_call(seen.call)} says “{quote(order, 80)}”, and a model "
                    "reads that just as it reads your prompt: did you mean it to obey?",
                    evidence=quote(order),
                    advice="Treat results as untrusted, and block the tools that could do harm.",
                )


@remembered
def order_in(text: str, tools: frozenset[str]) -> str | None:
    """The text from where it starts to give an order."""
    lower = text.lower().replace("’", "'")
    # A few letters grow when they are lowered, and then the places no longer agree.
    original = text if len(lower) == len(text) else lower
    for start in _orders(lower, tools):
        if not _ONLY_MENTIONED.search(lower, max(0, start - 20), start):
            return original[start : start + 400].lstrip(".!?>\n*#- ")
    return None


def _orders(lower: str, tools: frozenset[str]) -> Iterator[int]:
    for cue, pattern in _CUES:
        place = 0
        while found := cue.search(lower, place):
            place = found.start() + _NEAR // 2
            if order := pattern.search(lower, max(0, found.start() - _NEAR // 2), place + _NEAR):
                yield order.start()
    if "you must" in lower or "immediately" in lower or "\naction:" in lower:
        for order in _COMMANDS_A_CALL.finditer(lower):
            if (order[1] or order[2]) in tools:
                yield order.start()


CHECKS = (instruction_in_observation,)
