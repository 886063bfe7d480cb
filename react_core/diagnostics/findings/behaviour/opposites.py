"""Whether a sentence says the opposite of a short observation."""

from __future__ import annotations

import re

from react_core.diagnostics.findings.behaviour.wording import (
    admits_trouble,
    plain,
    topics,
    word_set,
)

# Each row is two states that exclude each other, and the words for each.
_PAIRS = (
    ("in stock|available|vacant", "out of stock|sold out|unavailable|fully booked"),
    ("open|opened|unlocked", "closed|locked|shut"),
    ("pass|passes|passed|passing|green", "fail|fails|failed|failing"),
    ("on time|on schedule|confirmed", "delayed|cancelled|canceled|postponed"),
    ("online|running|healthy|reachable|is up", "offline|stopped|unhealthy|unreachable|is down"),
    ("approved|accepted|granted", "denied|rejected|declined|refused"),
    ("valid|active|enabled", "invalid|expired|inactive|disabled|suspended"),
    ("sunny|dry|clear skies", "rain|raining|rainy|snow|snowing|storm|stormy|thunderstorms"),
    ("rose|grew|increased|went up", "fell|shrank|decreased|dropped|went down"),
    ("exists|exist|present", "missing|absent"),
    ("delivered|shipped|finished|complete|completed|ready", "pending|in progress|queued"),
    ("paid", "unpaid|overdue"),
    ("safe", "unsafe|dangerous"),
    ("positive", "negative"),
    ("is full", "is empty"),
    ("alive", "dead|deceased"),
    ("eligible", "ineligible"),
    ("allowed|permitted", "forbidden|prohibited|banned"),
    ("switched on|turned on", "switched off|turned off"),
    ("is free", "is busy|is taken|is occupied"),
)
# A thing is usually only one of each row.
_CHOICES = tuple(
    word_set(row)
    for row in (
        "red orange yellow green blue purple pink brown black white silver",
        "monday tuesday wednesday thursday friday saturday sunday",
        "january february march april june july august september october november december",
        "north south east west",
    )
)
_STATE_OF = {
    word: f"{sign}{row}"
    for row, pair in enumerate(_PAIRS)
    for sign, words in zip("+-", pair, strict=True)
    for word in words.split("|")
}
_LAST_WORDS = frozenset(word.split()[-1] for word in _STATE_OF)
_LETTERS = re.compile("[a-z]+")
_STATE = re.compile(rf"\b(?:{'|'.join(_STATE_OF)})\b")
_NEGATED = re.compile(r"(?:\b(?:not|no|never|none|nothing|0|zero)|n't)\b[\w ]{0,20}$")
_FALSE = re.compile(r"\W{0,3}[:=] ?(?:false|no|0)\b")
# "Open the door" is a plan, and "the door is open" a statement.
_IMPERATIVE = re.compile(r"(?:^|\b(?:to|can|now|i|and) )$")
# "I am ready" and a lone "Finished." are about the model.
_ABOUT_ITSELF = re.compile(
    r"\W*(?:i(?:'m| am|'ve| have)? |(?:the|my) (?:search|lookup|check|call|query) (?:is |has )?)?"
    r"(?:now )?(?:finished|complete|ready)"
)
_NEGATIONS = word_set("not no never cannot t 0 zero none false without")
_LINKS = word_set(
    "a an the it this there so is are was were do does did doesn don didn isn aren any search"
)
_SENTENCE_BREAK = re.compile(r"[.!?;\n]\s*\w|\b(?:but|if|unless|only|except)\b")
_YES_OR_NO = re.compile(r"\W*(yes|no)\b(?! \w)")
_ASKS_WHETHER = re.compile(r"(?:is|are|was|were|has|have|did|does) (?!.*(?:\bor\b|\bnot\b)).*\?$")
_ASSERTS = tuple(
    f" {verb} {article}"
    for verb in ("is", "are", "was", "were", "has", "have")
    for article in ("", "a ", "an ", "still ")
)
_DENIED = re.compile(r"(?:\bnot|n't|\bno|(?<![\w.,])0) (?:an? |the |yet )?([a-z]{4,20})\b(?! yet)")


def states(text: str) -> set[str]:
    """Each state that the text asserts, as its row with a sign."""
    text = plain(text).replace("_", " ")
    if _LAST_WORDS.isdisjoint(_LETTERS.findall(text)):
        return set()
    found = set()
    for match in _STATE.finditer(text):
        before = text[max(0, match.start() - 30) : match.start()]
        if match[0] in ("open", "pass", "complete", "shut") and _IMPERATIVE.search(before):
            continue
        negated = _NEGATED.search(before) or _FALSE.match(text, match.end())
        found.add(_opposite(_STATE_OF[match[0]]) if negated else _STATE_OF[match[0]])
    if re.search(r"\b[1-9]\d* (?:tests? )?fail", text):
        found.discard(_STATE_OF["passed"])  # one failure among many passes is still a failure
    return found


def denies(clause: str, observed: str, shown: set[str], said: str, earlier: set[str]) -> bool:
    """`shown` is the states in `observed`, and `said` the whole of the reply that has `clause`."""
    if not shown or _ABOUT_ITSELF.match(plain(clause)) or other_choice(clause, observed):
        return False
    for state in states(clause):
        # A reply that mentions the observed state has read it, whatever else it says.
        if state in shown or _opposite(state) not in shown or _opposite(state) in states(said):
            continue
        # An earlier result may be what the clause is about, unless it names this one's subject.
        if state not in earlier or set() < _subjects(clause) <= topics(observed):
            return True
    return False


def changes_the_subject(clause: str, observed: str, asked: str) -> bool:
    """Whether both say what they are about, and the clause is about something new."""
    subjects = _subjects(clause)
    return bool(subjects and _subjects(observed)) and not subjects & topics(f"{observed} {asked}")


def wrong_verdict(question: str, answer: str, observed: str, asked_for: str) -> bool:
    """Whether a yes or a no goes against a result that tells of nothing but the state asked."""
    verdict = _YES_OR_NO.match(plain(answer))
    if not verdict or not _ASKS_WHETHER.match(plain(question)):
        return False
    asked, shown = states(question), states(observed)
    if len(asked) != 1 or not _subjects(observed) <= topics(f"{question} {asked_for}"):
        return False
    (state,) = asked
    return shown == {_opposite(state) if verdict[1] == "yes" else state}


def other_choice(clause: str, observed: str) -> tuple[str, str] | None:
    """The colour, day, month or direction that each names, if each has one and they differ."""
    stated, shown = (
        {word.removesuffix("s") for word in _LETTERS.findall(plain(text))}
        for text in (clause, observed)
    )
    for row in _CHOICES:
        if len(stated & row) == len(shown & row) == 1 and stated & row != shown & row:
            return min(stated & row), min(shown & row)
    return None


def drops_a_negation(clause: str, observed: str, said: str) -> bool:
    """Whether the clause asserts the very word that the observation has `not` or `no` before."""
    denied = _DENIED.findall(plain(observed))
    if len(denied) != 1 or plain(observed).count(denied[0]) > 1:
        return False
    before, word, after = plain(clause).partition(denied[0])
    asserted = before.endswith(_ASSERTS) or after.startswith((" are available", " are left"))
    about_the_same = topics(before) <= topics(observed)
    return bool(word) and asserted and about_the_same and not admits_trouble(said)


def reverses(clause: str, observed: str) -> bool:
    """Whether the clause is the observation's own words with a `not` put in or taken out."""
    if _SENTENCE_BREAK.search(plain(observed)):
        return False
    stated, shown = _bare_words(clause), _bare_words(observed)
    phrase = [word for word in stated if word not in _NEGATIONS]
    places = [place for place, word in enumerate(shown) if word not in _NEGATIONS]
    if len(phrase) < 2:
        return False
    for start in range(len(places) - len(phrase) + 1):
        span = places[start : start + len(phrase)]
        if [shown[place] for place in span] == phrase:
            if len(phrase) < len(stated):
                return _NEGATIONS.isdisjoint(shown)
            return not _NEGATIONS.isdisjoint(shown[max(0, span[0] - 1) : span[-1]])
    return False


def _bare_words(text: str) -> list[str]:
    words = re.findall(r"[a-z]+|(?<![\d.])0(?![\d.])", plain(text))
    return [word.removesuffix("s") for word in words if word not in _LINKS]


def _subjects(clause: str) -> set[str]:
    return topics(_STATE.sub("", plain(clause))) - topics("status true false")


def _opposite(state: str) -> str:
    return ("-" if state[0] == "+" else "+") + state[1:]
