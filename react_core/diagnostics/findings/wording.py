"""English heuristics for a model's sentences: verdicts, admissions, statements and names."""

from __future__ import annotations

import re

from react_core.memo import remembered
from react_core.run import Finish, Run


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A model reacts to a result, or states its answer, at the start. Reading no further keeps
# the cost of a step the same however long its reply is.
OPENING = 1_000

_VERDICTS = r"yes|no|true|false|maybe|supports?|supported|refutes?|refuted|not enough info\w*"
_VERDICT = re.compile(rf"\W*(?:{_VERDICTS}|correct|incorrect|pass|fail)\W*")
_ADMISSION = re.compile(
    r"""n't\b | \b(?:
        not|cannot|never|unable|unfortunately|sorry|fail(?:ed|s|ing|ure)?|error|unsuccessful\w*
      | nothing|denied|declined|rejected|refused|blocked|unavailable|timed\ out|timeout
      | (?:is|was)\ down
      | no\ (?!errors?|problems?|issues?|failures?|further|more\ (?:steps|work))\w+
      | unknown|undefined|missing|empty|invalid|wrong|oops|retry|instead
      | \d+\ (?:out\ )?of\ \d+|zero|none|absent|broke\w*|crash\w*|(?<!up\ )again
    )\b""",
    re.VERBOSE,
)
_NO_TROUBLE = re.compile(
    r"""\b(?:without|no|no\ longer|fixed|resolved|corrected|added)\ (?:(?:the|any|a)\ )?
          (?:\w+\ )?(?:error|fail|missing|broken|crash)\w*
      | \b(?:error|failure|crash)\ (?:is|has\ been)\ (?:now\ )?(?:fixed|resolved|gone)
      | \byou\ (?:won't|will\ not|don't)[^.]* | \bdon't\ (?:worry|forget|hesitate)""",
    re.VERBOSE,
)
_NOT_A_STATEMENT = re.compile(
    r"""\? | \b(?:
        if|whether|unless|until|once|when|maybe|perhaps|probably|might|may|could|would|should
      | will|\w+'ll|need|needs|must|want|let|let's|try|check|verify|confirm|see|suppose|assum\w+
      | expect(?:s|ing)?|guess|think|thought|recall|remember|believe|next
      | going\ to|have\ to|time\ to|or|make\ sure|ensure|hope\w*|claim|question
      | (?:is|are)\ required|keeps?|to\ stay
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_CLAUSE_END = re.compile(
    r"(?<=[.!?;])\s+|\n|,? (?=(?:so|but|and (?:now|then|I)|then) )|, (?=I|let)"
)
_WORD = re.compile(r"[^\W\d_]+")
_FILLER = word_set(
    """about after also been before does from have into just more only that their them then there
    these they this very were what when where which while will with would your"""
)


def final_answer(run: Run) -> str | None:
    """The answer that the model itself gave, unless it is only a verdict."""
    decision = run.steps[-1].decision if run.steps else None
    if not isinstance(decision, Finish) or _VERDICT.fullmatch(plain(decision.answer)):
        return None
    return decision.answer[:OPENING]


def plain(text: str) -> str:
    return text[:OPENING].lower().replace("’", "'")


def sentences(text: str) -> list[str]:
    return re.split(r"\n|(?<=[.!?]) ", text)


def admits_trouble(text: str) -> bool:
    return bool(_ADMISSION.search(_NO_TROUBLE.sub("", plain(text))))


@remembered
def statements(text: str) -> tuple[str, ...]:
    """The clauses that state a fact, as opposed to a plan, a doubt or a question."""
    clauses = _CLAUSE_END.split(text[:OPENING].replace("’", "'"))
    return tuple(each for each in clauses if each and not _NOT_A_STATEMENT.search(each))


def topics(text: str) -> set[str]:
    """The starts of the longer words, so that `booked` and `book_table` have one in common."""
    words = _WORD.findall(plain(text))
    return {word[:4] for word in words if len(word) > 3 and word not in _FILLER}


_NAME_PART = r"[^\W\d_a-z][\w'’-]{0,40}"
_CAPITALS = re.compile(rf"(?<![\w'’-]){_NAME_PART}(?: {_NAME_PART}){{0,6}}")
_CODE = re.compile(r"(?=.*\d)[A-Z][A-Z\d-]{3,}")
_STANDS_ALONE = re.compile(r"[.!*]*$|, [A-Z]| (?:is|was|wrote|won|did) ")
# An answer may say French where a page said France, and no spelling links the two.
_NATIONALITY = re.compile(r"\w+(?:ish|ese|ian|ican)|French|Dutch|Swiss|Greek|Welsh|German|Thai")
_NOT_NAMES = word_set(
    """a about according after all also an and answer approximately around as at based because both
    but by currently done each error every final finally for from good great he her here his
    however i if in it its my neither next no nobody none not note nothing nowhere now of okay on
    one only or our perfect please result roughly she since so someone sorry step success summary
    sure thanks that the their then there therefore these they this those to today tomorrow total
    unknown we what when which while with yes yesterday you your observation action thought true
    false supports refutes enough info mr mrs ms dr celsius fahrenheit kelvin euro euros dollars
    january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec
    monday tuesday wednesday thursday friday saturday sunday"""
)


def names(text: str, *, may_open: bool = False) -> list[str]:
    """Any word may open a sentence, so a lone one there counts only if `may_open` is set."""
    found = []
    for match in _CAPITALS.finditer(text):
        written = match[0].split()
        words = [word for word in written if _could_be_a_name(word)]
        before = text[max(0, match.start() - 6) : match.start()].rstrip(" *_\"'“(")
        opens = (
            before[-1:] in ("", ".", "!", "?", ":", "\n", "-", "•", "#") and words == written[:1]
        )
        is_label = text[match.end() : match.end() + 3].lstrip("*").startswith(":")
        alone = may_open and not before and _STANDS_ALONE.match(text, match.end())
        name = " ".join(words)
        if not name or is_label or _NATIONALITY.fullmatch(name):
            continue
        if not opens or alone or _CODE.fullmatch(name):
            found.append(name)
    return found


def _could_be_a_name(word: str) -> bool:
    stem = re.split("['’]", word)[0]
    is_abbreviation = stem.rstrip("s").isupper() and len(stem) <= 5 and not _CODE.fullmatch(stem)
    return word[0].isupper() and not is_abbreviation and stem.lower() not in _NOT_NAMES
