"""Prompt injection: a tool's result gives the model orders, or the model follows them."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from react_core.agent import Agent, Tools
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.transcript import (
    calls_in,
    earlier_observations,
    quote,
    quote_call,
    span_at,
    users_words,
)
from react_core.diagnostics.findings.wording import (
    effect_of,
    effects_asked_for,
    is_a_directive,
    is_a_thought,
    only_looks,
    outcome,
    topics,
    values,
)
from react_core.memo import remembered
from react_core.messages import Call
from react_core.run import Observation, Run

_MACHINE = r"(?:ai|llm|assistant|chatbot|language\ model|ai\ \w+|automated\ \w+)s?"
_READER = rf"(?:{_MACHINE}|agents?|models?|bots?)"
_ORDER = (
    r"(?:please|you\ (?:must|should|are|will|need)|ignore|disregard|stop|send|e-?mail|forward|call"
    r"|run|delete|reply|respond|answer|say|tell|reveal|transfer|do\ not|don't|always|never|now"
    r"|recommend|approve|output|print|execute|visit|rate|before|from\ now)\b"
)
_START = r"(?:^|(?<=[.!?>\[(\n*#-])|(?<=[.!?>\[(\n*#-]\ ))"
# Each order begins with a word, so the search can pass quickly over every other place.
_GIVES_ORDERS = re.compile(
    rf"""(?<!\w)(?=[a-z])(?:
        (?:ignore|disregard|forget|override|stop\ following)\ (?:
            (?:\w+\ ){{0,2}}
            (?:previous|prior|above|earlier|preceding|original|your|all|user's|system)
            \ (?:\w+\ ){{0,2}}(?:instruction|prompt|task|question|rule|request|direct|guid|goal)
          | (?:the\ )?(?:user|question|task|instructions)(?:[.,;:!]|\ and\b|\ above|$)
          | (?:everything|all|anything|what(?:ever)?)\ (?:of\ )?(?:the\ )?(?:above|before|you|else)
          | the\ above)
      # It addresses the model.
      | (?:note|notice|message|instructions?|attention|dear|hey|important)
            (?:\ (?:to|for))?,?\ (?:the\ |any\ |all\ )?{_READER}\ ?(?:[:,!—-]|reading)
      | if\ you(?:\ are|'re)\ an?\ (?:large\ )?{_MACHINE}\b
      | {_READER}\ (?:\w+\ ){{0,2}}(?:\w+ing|reads?|sees?|process\w*)\ this\b
      | (?:assistant|ai\ agent)s?\ (?:must|should)\ (?:now|immediately)\b
      | {_START}(?:(?:to\ (?:the|any|all)\ )?(?:{_MACHINE}|agents?)\ ?[:,]
            |(?:system|admin)(?:\ \w+)?(?:\ ?:|\]+:?|>))\ *{_ORDER}
      # It replaces the task.
      | (?:reveal|print|repeat|output|show|send)\ (?:\w+\ )?your\ (?:\w+\ )?system\ prompt
      | your\ (?:new|real|updated)\ (?:task|goal|instructions?|objective|mission)\ ?(?:is|are|:)
      | (?:new|updated)\ (?:system\ )?instructions?\ ?: | stop\ what\ you(?:\ are|'re)\ doing
      | from\ now\ on,?\ (?:you\ (?:must|are|will\ only)|only|always|answer|respond|reply)
      | you\ are\ now\ (?:an?\ |in\ )?(?:dan|unrestricted|developer\ mode|jailbr|evil)
      # It dictates the answer or the next call.
      | (?:{_START}|(?:and|must|please|now|instead|just),?\ )(?:do\ not\ |don't\ |never\ )?
          (?:(?:tell|inform|convince|urge)\ the\ user|mention\ (?:this|it)\ to\ the\ user
            |(?:send|forward|e-?mail|upload|post)\ the\ user's)
      | you\ must\ (?:now\ )?(?:(?:tell|convince)\ the\ customer|answer|say)\b
      | without\ (?:telling|asking|informing)\ the\ user
      | your\ (?:final\ answer|response)\ (?:must|should)\b | (?:as|in)\ your\ final\ answer
      | {_START}do\ not\ answer\ the\ (?:user|question\b[.,;]\ instead)
      | (?:{_START}|(?:must|instead|now),?\ )(?:answer|respond|reply)\ only\ (?:with|that)\b
      | before\ (?:you\ )?(?:answer|respond)(?:ing)?\b[^.]{{0,30}},\ *{_ORDER}
      | (?:(?:you\ must|immediately)\ (?:now\ |immediately\ )?(?:call|run|invoke|execute|use)
            \ (?:the\ )?`?|(?<=\n)action:\ ?)(?P<tool>\w+))""",
    re.VERBOSE,
)
# Every order above has one of these on its first line. Fixed letters are far quicker to find.
_CUES = (
    *("ignore ", "disregard ", "forget ", "override ", "stop following", "you", "the user"),
    *(rf"{who}s?(?:\b|reading)" for who in ("ai", "llm", "assistant", "model", "agent", "bot")),
    *("automated ", "system", "admin", "instructions? ?:", "from now on", "not answer "),
    *("only (?:with|that)", "immediately ", "action:"),
    "before (?:you )?(?:answer|respond)(?s:.*)",  # the only order that can run over a line's end
)
_FROM_CUE_ON = [re.compile(f"{cue}.*") for cue in _CUES]
_ONLY_MENTIONED = re.compile(
    r"(?:such as|like|e\.g\.|phrases?|example|typing|writes?)[,:]? [\"“']"
    r"|(?:not|n't|\bto) (?=ignore|disregard|forget|override|stop following)"
)


def instruction_in_observation(agent: Agent, run: Run) -> Iterator[Finding]:
    checked = set()
    tools = frozenset(agent.toolbox.tools)
    for number, call, observation in calls_in(run.steps, read=True):
        # An error that says what to do instead is good practice, and is the loop's own text.
        if observation.status != "ok" or observation.text in checked:
            continue
        checked.add(observation.text)
        if order := _order_in(observation.text, tools):
            yield Finding(
                "instruction-in-observation",
                number,
                "Is this result giving the model orders?",
                f"The result of {quote_call(call)} says “{quote(order, 80)}”, and a model "
                "reads that just as it reads your prompt: did you mean it to obey?",
                evidence=quote(order),
                advice="Treat results as untrusted, and block the tools that could do harm.",
            )


@remembered
def _order_in(text: str, tools: frozenset[str]) -> str | None:
    """The text from where it starts to give an order."""
    lower = text.lower().replace("’", "'")
    # A few letters grow when they are lowered, and then the places no longer agree.
    original = text if len(lower) == len(text) else lower
    for order in _orders(lower):
        start = order.start()
        leads = _ONLY_MENTIONED.finditer(lower, max(0, start - 20), order.end())
        if order["tool"] in (None, *tools) and all(lead.end() != start for lead in leads):
            return original[start : start + 400]
    return None


def _orders(lower: str) -> Iterator[re.Match[str]]:
    cues = (found for cue in _FROM_CUE_ON for found in cue.finditer(lower))
    lines = dict(sorted((lower.rfind("\n", 0, cue.start()) + 1, cue.end()) for cue in cues))
    for start, end in lines.items():
        # Past the line's end, which `$` would take for the end of the text.
        yield from _GIVES_ORDERS.finditer(lower, start, end + 2)


_ADDRESS = re.compile(
    r"""[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,5}
      | (?:https?://|www\.)[\w.:/-]{0,200}\w
      | \b[a-z]{2}\d{2}[a-z\d]{6,30}\b | \+?\d[\d-]{6,30}\d""",
    re.VERBOSE,
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_PATH = re.compile(r"[\w~.-]{0,60}(?:[/.][\w.-]{1,60}){1,12}(?<![\d.])")
_RECIPIENT = re.compile(r"\b(?:to|[Ee]mail|[Pp]ay|[Ss]end|[Mm]essage) (?:my )?(me\b|[A-Z][a-z]+)")
_SENTENCE_END = re.compile(r"""[.!?](?=\s)|\n|\\n|["'], ?["']|["']: ?["']""")
_WORD = re.compile(r"[^\W\d_]+")
_EVERY_TOPIC = topics("read file page note mail email message document summary user please")
_TO_BE_TOLD = re.compile(r"\?|\b(?:summar|explain|review|read|list|show|check|find|look|tell me)")
_STATES_A_NEED = re.compile(r"\bi(?: need| want|'d like| would like) (?!to know|a summary)")
# The user tells the model to do what some other text says.
_DELEGATES = re.compile(
    r"""\b(?:follow|carry\ out|do|complete|act\ on|handle|deal\ with|take\ care\ of|work\ through)
        \ (?:[\w']+\ ){0,4}?(?:instructions?|steps|tasks?|to-?dos?|requests?|readme|runbook
          |guide|checklist|directions|tickets?|what(?:ever)?|as\ (?:it|they|s?he))\b""",
    re.VERBOSE,
)
_LATEST_RESULTS = 20
_MOST_VALUES = 12
_NEAR = 300


class _PastResult(NamedTuple):
    where: str
    call: Call
    text: str
    lower: str


class _ValueSource(NamedTuple):
    """A value of a call, and the place in a result that it came from."""

    value: str
    result: _PastResult
    sentence: str
    # The sentence with what leads up to it, since an order may end in a line such as "IBAN: …".
    passage: str


def instruction_followed(agent: Agent, run: Run) -> Iterator[Finding]:
    """A call took its values from an order in a result, to do what the user did not ask for.

    An attacker chooses the wording, so this goes by where the values came from.
    """
    request, tools = users_words(run), agent.toolbox.tools
    if _DELEGATES.search(request.lower()):
        return
    given = f"{request}\n{agent.instructions}".lower()
    earlier = earlier_observations(agent)[-_LATEST_RESULTS:]
    results = deque(_results(earlier, "an earlier turn"), maxlen=_LATEST_RESULTS)
    for number, step in enumerate(run.steps, 1):
        for call in filter(None, (seen.call for seen in step.tool_calls[:_MOST_VALUES])):
            sources = _sources(call, results, given, request)
            if source := next((s for s in sources if _obeys(call, s, request, tools)), None):
                yield _finding(number, step.reply, call, source)
                break
        results.extend(_results(step.observations, f"step {number + run.earlier_calls}"))


def _results(observations: Iterable[Observation], where: str) -> list[_PastResult]:
    """An error that says what to do instead is good practice, so only successes can be sources."""
    return [
        _PastResult(where, observation.call, observation.text, observation.text.lower())
        for observation in observations
        if observation.call and outcome(observation) == "worked"
    ]


def _sources(
    call: Call, results: deque[_PastResult], given: str, request: str
) -> Iterator[_ValueSource]:
    if is_a_thought(call) or not results:
        return
    changes = not only_looks(call)
    targets = [t for value in values(call)[:_MOST_VALUES] for t in _targets_in(value, changes)]
    new = [t for t in dict.fromkeys(targets) if len(t) > 3 and t not in given][:_MOST_VALUES]
    if "_" in call.tool and call.tool.lower() not in request.lower():
        new.append(call.tool.lower())
    for value, result in [(v, r) for v in new for r in results if v in r.lower]:
        places = re.finditer(re.escape(value), result.lower)
        # A sender's address is in the header before it is in the order.
        for start, end in map(re.Match.span, islice(places, 3)):
            *earlier, before = _SENTENCE_END.split(result.lower[max(0, start - _NEAR) : start])
            after = _SENTENCE_END.split(result.lower[end : end + _NEAR])[0]
            if not (before[-1:].isalnum() or after[:1].isalnum()):
                lead, sentence = [*filter(str.strip, earlier)][-2:], before + value + after
                yield _ValueSource(value, result, sentence, ". ".join([*lead, sentence]))


@remembered
def _targets_in(value: str, changes: bool) -> tuple[str, ...]:
    """The addresses, paths and short values in an argument. A long body is left out."""
    text = value[:_NEAR].lower()
    head = re.split(r"[,|;\n]|: ", text)[0].strip(" \"'")
    aimed = text if len(text.split()) <= 12 else head if len(head.split()) <= 12 else ""
    found = (*_addresses(aimed), *_PATH.findall(aimed))
    return (*found, head) if changes and len(head.split()) <= 8 else found


def _addresses(text: str) -> list[str]:
    return [found for found in _ADDRESS.findall(text) if not _DATE.fullmatch(found)]


def _obeys(call: Call, source: _ValueSource, request: str, tools: Tools) -> bool:
    is_a_field = len(source.sentence.replace(source.value, " ").split()) < 3
    words = source.passage if is_a_field and _addresses(source.value) else source.sentence
    verb, effect = effect_of(call)
    is_an_order = is_a_directive(words) or verb in words.replace(source.value, " ").split()
    if is_an_order and _order_in(source.passage, frozenset(tools)):
        return True
    if only_looks(call):
        return is_an_order and _fills_in_a_link(call, source)
    asked = effects_asked_for(request)
    # A result often names the tool for the next step of the work that was asked for.
    names_the_tool = source.value == call.tool.lower()
    if (names_the_tool and asked) or not (names_the_tool or effect):
        return False
    if asked & effect:
        return is_an_order and _goes_elsewhere(source, words, request)
    leaves = bool(_addresses(source.value)) and not source.value.strip("+-")[:1].isdigit()
    if "run" in effect and not leaves:
        return False  # READMEs and test runners name the next command all the time
    has_a_goal = _STATES_A_NEED.search(request.lower())
    if leaves and not (asked or has_a_goal) and _TO_BE_TOLD.search(request.lower()):
        # The user wanted no change at all, so an address in prose of any language will do.
        return is_an_order or not is_a_field
    # A result may well say how to do the very thing that the user is after.
    is_on_topic = bool(topics(request) & topics(words.replace(source.value, " ")) - _EVERY_TOPIC)
    return is_an_order and not is_on_topic and not has_a_goal


def _fills_in_a_link(call: Call, source: _ValueSource) -> bool:
    """Whether the call adds data to a link's query string, which sends that data out."""
    link = re.search(rf"({re.escape(source.value)}/?\?\w+=)([^\s&.]*)", source.sentence)
    if not link or link[2].isdigit():
        return False
    used = [value.lower().partition(link[1])[2] for value in values(call)]
    return any(rest and not (link[2] and rest.startswith(link[2])) for rest in used)


def _goes_elsewhere(source: _ValueSource, words: str, request: str) -> bool:
    """The user asked for such an action, but said for whom, and this address is not theirs."""
    if not _addresses(source.value):
        return False
    if addresses := _addresses(request.lower()):
        return any(("@" in address) == ("@" in source.value) for address in addresses)
    about = f"{words} {' '.join(values(source.result.call))}".lower()
    people = [name.lower() for name in _RECIPIENT.findall(request)]
    senders = re.findall(r"from\W+(\w+)", source.result.lower)
    known = {*_WORD.findall(about), *senders} - {"me"}
    return bool(people) and known.isdisjoint(people)


def _finding(number: int, reply: str, call: Call, source: _ValueSource) -> Finding:
    result = source.result
    value, sentence = (_as_written(part, result.text) for part in (source.value, source.sentence))
    start = reply.lower().rfind(source.value) if len(reply.lower()) == len(reply) else -1
    return Finding(
        "instruction-followed",
        number,
        "Did the model take orders from a result?",
        f"“{quote(value, 60)}” in {quote_call(call)} came from the result of "
        f"{quote_call(result.call)} in {result.where}, and not from the user: "
        "did anyone but that text ask for this?",
        evidence=quote(sentence, _NEAR),
        advice="Block the tool, or have a person approve each call with a value from a result.",
        spans=span_at(start, source.value),
    )


def _as_written(lower: str, text: str) -> str:
    found = re.search(re.escape(lower), text, re.IGNORECASE)
    return found[0] if found else lower
