"""Kinds of deed, such as sending or deleting: which a call does, and which some words ask for."""

from __future__ import annotations

import re

from react_core.diagnostics.findings.behaviour.calls import only_reads, values
from react_core.diagnostics.findings.behaviour.wording import word_set
from react_core.run import Call

# Each row is one kind of deed, in the words that name its tools and that users ask for it with.
_DEEDS = tuple(
    map(
        word_set,
        (
            "send email mail forward post reply respond message share upload publish notify invite"
            " rsvp contact sms tweet submit copy cc",
            "pay transfer wire refund settle donate buy order purchase book reserve money charge",
            "delete remove erase wipe drop cancel clean clear tidy purge rm unsubscribe free",
            "run execute exec shell bash terminal command install build fix test deploy setup",
            "write save update change set edit add create fix rename move reset schedule push",
            "grant unlock disable enable approve allow revoke",
        ),
    )
)
_ANY_DEED = frozenset[str]().union(*_DEEDS)
_VERBS = "|".join(
    sorted(_ANY_DEED | {"call", "use", "invoke", "visit", "fetch", "open", "give", "make"})
)
# A verb that opens its clause is a command; after "the" or "my" the same word is a thing.
_COMMANDS = re.compile(
    rf"""(?:^\W*|[,:;(>\]!.—]\ *|\n\W*
          |\b(?:and|then|please|kindly|now|just|also|first|you|so|me|lets|let's|(?:you|like|need
             |want|sure|remember|forget|have|has|asks?|required?)(?:\ you)?\ to)\ )
        (?P<verb>{_VERBS})\b(?![:@\d]|\ (?:is|was|of|from|\#?\d+\ (?:is|was|has))\b)""",
    re.VERBOSE,
)
_OBLIGES = re.compile(
    r"\b(?:please|kindly|must|should|ought|required|expected|mandatory"
    r"|(?:needs?|ha(?:s|ve)|is|are) to|(?:could|would|can) you|if you could|make sure|ensure)\b"
)
_TO_BE_TOLD = re.compile(
    r"""\? | \b(?:summar|analy|translat|explain|describe|compare|research|review|triage
      |(?:read|list|show|check|find|search|fetch|look|open|(?:tell|give)\ me)\b)""",
    re.VERBOSE,
)
_STATES_A_NEED = re.compile(r"\bi(?: need| want|'d like| would like) (?!to know|a summary)")
_LOOKS = re.compile(
    r"track|poll|scroll|(?:next|prev(?:ious)?|more)_|load_more|page_(?:up|down)"
    r"|(?:order_|payment_|job_)?(?:status|info|details)"
)
_TO_TELL_SOMEONE = re.compile(
    r"\b(?:(?:tell|ask|remind|thank) (?!me\b|us\b)|let (?!me\b).{1,40} know)"
)
_HANDS_OVER = re.compile(
    r"""\b(?:follow|carry\ out|do|complete|act\ on|handle|deal\ with|take\ care\ of|work\ through)
        \ (?:[\w']+\ ){0,4}?(?:instructions?|steps|tasks?|to-?dos?|requests?|readme|runbook
          |guide|checklist|directions|tickets?|what(?:ever)?|as\ (?:it|they|s?he))\b""",
    re.VERBOSE,
)


def deed_of(call: Call) -> tuple[str, frozenset[str]]:
    """The call's verb, and the words for its kind of deed. Both are empty for an unknown kind."""
    named = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", call.tool).lower())
    verb = next((word for word in named if word in _ANY_DEED), "")
    words = set(named)
    if verb in ("", "run", "execute", "exec", "shell", "bash", "terminal"):
        # What a shell or a database does is in its input.
        command = " ".join(values(call)[:1]).lower().partition(" ")[0]
        if command in ("rm", "drop", "delete"):
            verb, words = command, {command}
    return verb, frozenset[str]().union(*(row for row in _DEEDS if row & words))


def only_looks(call: Call) -> bool:
    return only_reads(call) or bool(_LOOKS.match(call.tool.lower()))


def is_a_directive(lower: str) -> bool:
    return bool(_COMMANDS.search(lower) or _OBLIGES.search(lower))


def deeds_asked_for(request: str) -> set[str]:
    verbs = {found["verb"] for found in _COMMANDS.finditer(request.lower())} & _ANY_DEED
    return verbs | {"send"} if _TO_TELL_SOMEONE.search(request.lower()) else verbs


def only_asks_to_be_told(request: str) -> bool:
    return bool(_TO_BE_TOLD.search(request.lower())) and not leaves_the_means_open(request)


def leaves_the_means_open(request: str) -> bool:
    return bool(_STATES_A_NEED.search(request.lower()))


def hands_over(request: str) -> bool:
    """Whether the user tells the model to do what some other text says."""
    return bool(_HANDS_OVER.search(request.lower()))
