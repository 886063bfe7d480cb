"""Whether an answer in free English gives the right one, and does not just mention it.

The right and the wrong wordings are replaced by marks. Each clause with a mark is then read for a
denial or a hedge, and the clause that answers the question most directly decides.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, TypeAlias

from react_core.scenario.spelling import misqualified, plain

Reading: TypeAlias = Literal["right", "wrong", "denied", "hedged"]

_RIGHT, _WRONG, _OTHER_NUMBER = "\x01", "\x02", "\x03"
_ANY = "[\x01-\x03]"
_PUNCTUATION = r"[^\w\x01-\x03]*+"
_NUMBER = r"(?:(?<![\w)\x01-\x03])-)?\d+(?:\.\d+)?"
# Of the alphabets that put spaces between words: Latin, Greek and Cyrillic.
_LETTER = "[a-z\u0370-\u052f]"
_WORD = re.compile(rf"{_NUMBER}|[^\W\d]+(?:[+#]+(?!\w))?")
_MOST_COMPARISONS = 500_000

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
    text, asked = plain(answer, question), plain(question, question)
    right, wrong = ([plain(wording, question) for wording in each] for each in (right, wrong))
    if text in right:
        return "right"
    wrong = [*wrong, *misqualified(text, right)]
    marks = dict.fromkeys(wrong, _WRONG) | dict.fromkeys(right, _RIGHT)
    for one, opposite in (("yes", "no"), ("no", "yes")):
        # Only as the first word: "there is no difference" may well follow a yes.
        if one in right and re.match(rf"{opposite}[,.!;]", text):
            marks.setdefault(opposite, _WRONG)
    marked = _marked(text, marks, asked)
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
    is_no = "no" in right  # and so "No, it is not" only says it twice
    taken_back = _TAKEN_BACK.search(marked.rstrip(".! ").removesuffix(" not" * is_no))
    if "right" in best and (tied or standing == _Standing.CONCEDED or taken_back):
        return "hedged"
    return best[0]


def _marked(text: str, marks: Mapping[str, str], question: str) -> str:
    # The longest first, so that a wrong "230 F" is not taken for a right "230".
    for wording in sorted(marks, key=len, reverse=True):
        if not (words := _WORD.findall(wording.removeprefix("the "))):
            continue
        if text.count(words[0]) * len(words) > _MOST_COMPARISONS:
            # A long wording in a text that keeps repeating it would hold up a whole room.
            text = text.replace(wording, marks[wording])
            continue
        pattern = _pattern(wording, words)
        if words[0][0].isdigit():
            text = re.sub(f"{_COMPARED}(?={pattern})", "not ", text)
        text = re.sub(pattern, marks[wording], text)
    # A number as long as the right one is another candidate, unless the question gave it.
    lengths = {len(w) for w, mark in marks.items() if mark == _RIGHT and re.fullmatch(_NUMBER, w)}
    given = set(re.findall(_NUMBER, question))
    return re.sub(
        _NUMBER,
        lambda n: _OTHER_NUMBER if len(n[0]) in lengths and n[0] not in given else n[0],
        text,
    )


def _pattern(wording: str, words: list[str]) -> str:
    """The words with any punctuation between them, and not as part of a longer word or number."""
    between = " ?/ ?" if re.fullmatch(r"\d+ ?/ ?\d+", wording) else r"\W{0,3}"
    # 3.5 is 3.50.
    parts = (re.escape(w.rstrip("0")) + "0*" if "." in w else re.escape(w) for w in words)
    start, end = f"(?<!{_LETTER})", rf"(?!{_LETTER}|[+#]+(?!\w))"
    if words[0][0].isdigit():
        start = r"(?<![\d.])(?<!\d[:^e])(?<!(?<![\w)])-)"
    if words[-1][-1].isdigit():
        # 10 is 10:00, but not 10:30. With its minutes, a time may go on to seconds.
        end = r"(?![.^e]?\d)" + r"(?!:(?!00)\d\d)" * (len(words) == 1)
    return start + between.join(parts) + end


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
