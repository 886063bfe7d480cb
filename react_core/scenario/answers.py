"""Judge a plain answer: one value, alone or among words that cannot change what it means.

Any other word may deny, hedge or qualify the value, so an answer that has one is not judged.
"""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

_LONGEST_PLAIN = 2_000
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_TOKEN = re.compile(r"(?:(?<![\w)])[-'])?\.?\d+(?:[.,:/]\d+)*|'s\b|[^\W\d]+|\S")
_CURRENCY = re.compile("[$£€]")
_PUNCTUATION = set(".,;:!()–—")
_UNITS = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED = {word: n for n, word in enumerate(f"{_UNITS} {_TEENS}".split())} | {
    f"{tens} {unit}".removesuffix(" zero"): 10 * n + m
    for n, tens in enumerate(_TENS.split(), 2)
    for m, unit in enumerate(_UNITS.split())
}
_SPELLED_NUMBER = "|".join(sorted(_SPELLED, key=len, reverse=True)).replace(" ", "[ -]")

# A value starts its clause or follows one of these. "Before 1926" and "of 36" give no value.
_LINKING = "is was are were be 's in on at to by = equals costs reads shows"
_NEUTRAL = (
    "it its he she they this that there which who where and so of for has have comes "
    "final answer result total sum value number name year date exactly"
)
# These change a statement even where the question has them too.
_LOGICAL = {"not", "no", "t", "never", "or", "if"}
_OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
_NO_IDEA = ("I do not know", "I don't know")
# No token has a space in it, so these stand for nothing else.
_RIGHT, _WRONG, _OTHER = "right value", "wrong value", "other value"


def read_answer(
    answer: str,
    right: Sequence[str],
    wrong: Sequence[str] = (),
    question: str = "",
    ignoring: Sequence[str] = (),
) -> bool | None:
    """Whether the answer is right, or None if it is not plain enough to tell."""
    if answer.strip() in right:
        return True
    signs = [set(_CURRENCY.findall(text)) for text in (answer, " ".join(right))]
    if len(answer) > _LONGEST_PLAIN or (all(signs) and signs[0] != signs[1]):
        return None
    money = any(signs) or bool(_CURRENCY.search(question))
    said, asked = tokens(answer, money), tokens(question, money)
    rights = [tokens(wording, money) for wording in right]
    opposites = [_OPPOSITES[word] for word in map(" ".join, rights) if word in _OPPOSITES]
    values = {tuple(tokens(wording, money)): _WRONG for wording in (*wrong, *opposites, *_NO_IDEA)}
    values |= {tuple(wording): _RIGHT for wording in rights}
    if ("no",) in values and re.search(r"\bno \w", answer, re.IGNORECASE):
        return None  # as in "no evidence"

    figures = _figures(asked)
    topic = {word for word in asked if word.isalpha() or word == "%"} - {*figures, *_LOGICAL}
    neutral = {word + ending for word in topic for ending in ("", "s", "d", "ed")}
    if _RIGHT in _marked(asked, values):
        # The question offers a choice, so the names in it are rival answers.
        neutral -= set(tokens(" ".join(re.findall(r"\b[A-Z]\w*", question))))
    linking = {*_LINKING.split(), *tokens(" ".join(ignoring))}
    neutral |= linking | {*_NEUTRAL.split(), *_PUNCTUATION}

    # "Paris is the capital of France" repeats all that follows the question's first word.
    echoes = {tuple(asked[1:-1]): "it", tuple(figures): "it"}
    for words in (_marked(said, echoes), said):
        words = _marked(words, values)
        unknown = [word for word in words if word not in {*neutral, _RIGHT, _WRONG}]
        if unknown and _is_another_number(unknown, rights, asked):
            words = _marked(words, {tuple(unknown): _OTHER})
        given = set(words) - neutral
        if given in ({_RIGHT}, {_WRONG}, {_OTHER}) and _is_stated(words, min(given), linking):
            return given == {_RIGHT}
    return None


def tokens(text: str, money: bool = False) -> list[str]:
    """Words, numbers and marks in one spelling. Only in `money` is 3.10 the same as 3.1."""
    text = _unaccented(re.sub("[°º˚]", " ", text)).casefold().replace("’", "'").replace("−", "-")
    text = re.sub(r'[`"“”‘°$£€]|(?<![\d*])\*+|\*+(?![\d*])|(?<=\d)(?:st|nd|rd|th)\b', "", text)
    text = re.sub(r"\bper ?cent\b", "%", re.sub(r"\bdegrees\b", "", text))
    text = re.sub(rf"\b(?:{_SPELLED_NUMBER})\b", _in_digits, text)
    words = [_number(token, money) for token in _TOKEN.findall(text) if token not in ("the", "'")]
    while words and words[-1] in ".!":
        words.pop()
    return words


def without_numbers(words: Sequence[str]) -> list[str]:
    return ["0" if _NUMBER.fullmatch(word) else word for word in words]


def _unaccented(text: str) -> str:
    # Superscripts and fractions stay, or 10² would be 102.
    parts = unicodedata.normalize("NFD", text.replace("℃", " C").replace("℉", " F"))
    return re.sub("[\u0300-\u036f]", "", parts)


def _in_digits(spelled: re.Match[str]) -> str:
    return str(_SPELLED[spelled[0].replace("-", " ")])


def _number(token: str, money: bool) -> str:
    if re.fullmatch(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?", token):
        token = token.replace(",", "")
    if re.fullmatch(r"-?\d+\.\d+" if money else r"-?\d+\.0+", token):
        return token.rstrip("0").removesuffix(".")
    return token


def _figures(question: list[str]) -> list[str]:
    """From its first number to the unit of its last. An answer may repeat these only whole."""
    places = [n for n, word in enumerate(question) if _NUMBER.fullmatch(word)]
    if not places:
        return []
    span = question[places[0] : places[-1] + 2]
    return span if span[-1].isalnum() or span[-1] == "%" else span[:-1]


def _marked(words: list[str], marks: dict[tuple[str, ...], str]) -> list[str]:
    """The longest wording first, so that a wrong "230 F" is not taken for a right "230"."""
    text = "".join(f"\n{word}\n" for word in words)
    for wording in sorted(filter(None, marks), key=len, reverse=True):
        text = text.replace("".join(f"\n{word}\n" for word in wording), f"\n{marks[wording]}\n")
    return [word for word in text.split("\n") if word]


def _is_stated(words: list[str], value: str, linking: set[str]) -> bool:
    """Whether each clause has the value at most once, and as what it states."""
    seen = False
    for before, word, after in zip([".", *words], words, [*words[1:], "."], strict=False):
        if word == value:
            if seen or after in ("'s", "is", "was") or before not in linking | _PUNCTUATION:
                return False
        elif word == "by" and after != value:
            return False
        seen = word == value or (seen and word not in _PUNCTUATION)
    return True


def _is_another_number(words: list[str], rights: list[list[str]], asked: list[str]) -> bool:
    """Only a number can be told from the right one: an unlisted name may be an alias."""
    numbers = [word for wording in rights for word in wording if _NUMBER.fullmatch(word)]
    return (
        bool(_NUMBER.fullmatch(words[0]))
        and without_numbers(words) in map(without_numbers, rights)
        and not any(_rounds_to(words[0], number) for number in numbers)
        and {"thousand", "million", "billion"}.isdisjoint(asked)
    )


def _rounds_to(one: str, other: str) -> bool:
    places = min(len(number.partition(".")[2]) for number in (one, other))
    return abs(Decimal(one) - Decimal(other)) < Decimal(1).scaleb(-places) / 2
