"""Whether an answer in free English gives the right one, and does not just mention it.

The right and the wrong wordings are replaced by marks. Each clause with a mark is then read for a
denial or a hedge, and the clause that answers the question most directly decides.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, TypeAlias

from react_core.scenario.qualifiers import misqualified

Reading: TypeAlias = Literal["right", "wrong", "denied", "hedged"]

_RIGHT, _WRONG, _OTHER_NUMBER = "\x01", "\x02", "\x03"
_ANY = "[\x01-\x03]"
_PUNCTUATION = r"[^\w\x01-\x03]*+"
_NUMBER = r"(?:(?<![\w)\x01-\x03])-)?\d+(?:\.\d+)?"
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_TO_99 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{'|'.join(_SMALL.split()[1:10])}))?"
_TO_99 += rf"|{_SMALL.replace(' ', '|')})\b"
_SPELLED = re.compile(rf"\b({_TO_99})( hundred\b)?(?:(?(2)(?: and)?) ({_TO_99}))?")

_SENTENCE = re.compile(r"(?<=[.!?;])\s|\n")
_CLAUSE = re.compile(
    r"[,)—]|: | - |(?=[(=]|\b(?:but|(?:al)?though|while|whereas|because|since|so|which|and)\b)"
)
_COMPARED = r"\b(?:before|after|over|under|above|below|than) "
_DENIED = re.compile(
    rf"""\b(?: not(?!\ only) | no(?!\ doubt) | never | neither | nor | except | instead\ of
           | (?:rather|other)\ than | nothing )\b .* {_ANY}
    | {_ANY} (?:\ \w+){{0,2}}\ (?: (?:did|does)\ not\ (?:cause|explain|matter|fit)
           | (?:is|was|are|were)\ (?: not(?!\ \w+ing) | never | wrong | incorrect | false
           | unrelated | irrelevant | ruled\ out | an?\ (?:mistake|error|typo) ))\b""",
    re.VERBOSE,
)
# "They could not pay" reports a fact, where "I could not confirm" withholds one.
_INABILITY = re.compile(
    r"\b(?:(?:can|could) not|not able to) "
    r"(?!be\b|have\b|find|confirm|verify|say|tell|know|determine|establish)"
)
_DOUBT = re.compile(
    r"\b(?:maybe|perhaps|possibly|(?:may|might|could) (?:be|have been)|guess(?:ing)?|whether"
    r"|unsure|uncertain|unclear|unlikely|(?<!no )(?<!without )doubt|not (?:sure|certain|know))\b"
)
_TAKEN_BACK = re.compile(r"\b(?:not(?: sure| certain| say| tell| know)?|unsure|a guess)[.! ]*$")
_FILLER = r"(?:[ ,/&–-]|\b(?:and|to|vs|versus|the|in|also|c|f|degrees)\b){1,12}"
_LISTED = re.compile(f"{_RIGHT}{_FILLER}[\x02\x03]|[\x02\x03]{_FILLER}{_RIGHT}")
_ALTERNATIVE = re.compile(r"(?<!\S)((?:\S++ ){0,3})\(?or\b(?! so\b)((?: \S+){0,3})")
_BRACKETED_RIGHT = re.compile(rf"\([^(){_RIGHT}]*+{_RIGHT}[^()]*+\)")
_CONCEDED = re.compile(r"^(?:(?:al)?though|whereas|despite)\b")
_ASIDE = re.compile(r"^\(|^while\b|\b(?:memory|thought)\b")
_REPORTED = re.compile(r"\b(?:says?|said|claim(?:s|ed)?|gives?|gave|lists?|cites?|according)\b")
_CONCLUSION = re.compile(
    r"(?:^|=|\b(?:so|therefore|actually|maybe|answer|cause|reason|mean|it is|it was|make that)\b"
    rf"(?: \w+){{0,2}}?){_PUNCTUATION}{_ANY}(?: ?\w+)?{_PUNCTUATION}$"
)


class _Standing(IntEnum):
    """How far the writer stands behind a clause."""

    CONCEDED = 0
    ASIDE = 1
    REPORTED = 2
    STATED = 3


@dataclass(frozen=True, slots=True)
class _Mention:
    reading: Reading
    # Its standing; whether it is a conclusion; how many of the question's words are beside it.
    weight: tuple[_Standing, bool, int]


def read_answer(
    answer: str, right: Sequence[str], wrong: Sequence[str] = (), question: str = ""
) -> Reading:
    """`right` has the wordings that count, and `wrong` those of the likely mistakes."""
    text, asked = _plain(answer), _plain(question)
    if text in map(_plain, right):
        return "right"
    wrong = [*wrong, *misqualified(text, list(map(_plain, right)))]
    marked = _marked(text, right, wrong, asked)
    mentions = list(_mentions(marked, set(re.findall(r"\w{4,}", asked))))
    if not mentions:
        return "wrong"
    given = [mention for mention in mentions if mention.reading != "denied"]
    if not given:
        return "denied"
    heaviest = max(mention.weight for mention in given)
    best = [mention.reading for mention in given if mention.weight == heaviest]
    standing, is_conclusion, _ = heaviest
    # Between two plain statements the first is the answer, and the second adds a detail.
    tied = len(set(best)) > 1 and (is_conclusion or standing != _Standing.STATED)
    if "right" in best and (tied or standing == _Standing.CONCEDED or _TAKEN_BACK.search(marked)):
        return "hedged"
    return best[0]


def _plain(text: str) -> str:
    """Without case, accents or emphasis, and with each number in one spelling."""
    text = unicodedata.normalize("NFKD", text.replace("º", "°").casefold()).replace("’", "'")
    text = re.sub('[\u0300-\u036f\x00-\x08*_`"“”]', "", text).replace("−", "-")
    text = re.sub(r"[^\S\n]+", " ", text.replace("°", " ")).strip()
    text = re.sub(r"\bany(?:thing|where|one) but\b", "not", text)
    text = re.sub(r"\bcan't|\bcannot", "can not", text).replace("n't", " not")
    text = re.sub(r"(?<=\d),(?=\d{3}\b)|(?<=\d)\.0+\b", "", text.replace("it's", "it is"))
    return _SPELLED.sub(_in_digits, text)


def _in_digits(spelled: re.Match[str]) -> str:
    first, rest = (sum(_VALUES[w] for w in re.findall(r"\w+", spelled[n] or "")) for n in (1, 3))
    # "Nineteen twenty-six" is a year.
    if spelled[2] or (first > 10 and rest >= 10):
        return str(first * 100 + rest)
    return f"{first} {rest}" if spelled[3] else str(first)


def _marked(text: str, right: Sequence[str], wrong: Sequence[str], question: str) -> str:
    marks = {_plain(w): _WRONG for w in wrong} | {_plain(w): _RIGHT for w in right}
    # The longest first, so that a wrong "230 F" is not taken for a right "230".
    for wording in sorted(marks, key=len, reverse=True):
        if words := re.findall(rf"{_NUMBER}|[^\W\d]+", wording.removeprefix("the ")):
            pattern = r"\W{0,3}".join(map(re.escape, words))
            pattern += r"(?!\.?\d)" if words[-1][-1].isdigit() else "(?![a-z])"
            if words[0][0].isdigit():
                text = re.sub(f"{_COMPARED}(?={pattern})", "not ", text)
            start = r"(?<![\d.])(?<!(?<![\w)])-)" if words[0][0].isdigit() else "(?<![a-z])"
            text = re.sub(start + pattern, marks[wording], text)
    # A number as long as the right one is another candidate, unless the question gave it.
    lengths = {len(w) for w, mark in marks.items() if mark == _RIGHT and re.fullmatch(_NUMBER, w)}
    given = set(re.findall(_NUMBER, question))
    return re.sub(
        _NUMBER,
        lambda n: _OTHER_NUMBER if len(n[0]) in lengths and n[0] not in given else n[0],
        text,
    )


def _mentions(text: str, asked: set[str]) -> Iterator[_Mention]:
    for sentence in _SENTENCE.split(text):
        if not re.search(_ANY, sentence):
            continue
        if _RIGHT in (unbracketed := _BRACKETED_RIGHT.sub("", sentence)):
            sentence = unbracketed
        undecided = sentence.rstrip().endswith("?") or _offers_a_choice(sentence)
        for clause in _CLAUSE.split(_INABILITY.sub("", sentence)):
            # No one clause of an answer is this long, and the patterns are quadratic.
            clause = clause.strip()[:500]
            if not (mark := re.search("[\x01\x02]", clause) or re.search(_ANY, clause)):
                continue
            concludes = bool(_CONCLUSION.search(clause))
            reading: Reading = "right" if mark[0] == _RIGHT else "wrong"
            if undecided or _DOUBT.search(clause):
                reading = "hedged" if _RIGHT in text else "wrong"
            elif _DENIED.search(clause):
                reading = "denied"
            if mark[0] == _RIGHT or (reading != "denied" and (mark[0] == _WRONG or concludes)):
                shared = len(asked.intersection(re.findall(r"\w+", clause)))
                yield _Mention(reading, (_standing(clause), concludes, shared))


def _standing(clause: str) -> _Standing:
    if _CONCEDED.search(clause):
        return _Standing.CONCEDED
    if _ASIDE.search(clause):
        return _Standing.ASIDE
    return _Standing.REPORTED if _REPORTED.search(clause) else _Standing.STATED


def _offers_a_choice(sentence: str) -> bool:
    """Two right wordings, as in "230 C, or 446 F", are no choice."""
    return bool(_LISTED.search(sentence)) or any(
        (_RIGHT in before) != (_RIGHT in after) for before, after in _ALTERNATIVE.findall(sentence)
    )
