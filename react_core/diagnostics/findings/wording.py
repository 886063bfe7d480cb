"""English heuristics for a model's sentences: verdicts, admissions, statements and names."""

import calendar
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
      | will|\w+'ll|needs?|must|want|let|try|check|verify|confirm|see|assum\w+|think|thought|or
      | expect(?:s|ing)?|going\ to|have\ to|make\ sure|ensure|claim
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"(?<=[.!?;])\s+|\n|, | (?=(?:so|but|and (?:now|then|I)|then) )")
_IF = re.compile(r"(?:If|Once|When|Unless) ")
_WORD = re.compile(r"[^\W\d_]+")
_FILLER = word_set(
    """about after also been before does from have into just more only that their them then there
    since these they this very were what when where which while will with would your"""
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
    stated = [one for one in sentences(text[:OPENING].replace("’", "'")) if not _IF.match(one)]
    clauses = _CLAUSE_END.split("\n".join(stated))
    return tuple(each for each in clauses if each and not _NOT_A_STATEMENT.search(each))


def topics(text: str) -> set[str]:
    """The starts of the longer words, so that `booked` and `book_table` have one in common."""
    words = _WORD.findall(plain(text))
    return {word[:4] for word in words if len(word) > 3 and word not in _FILLER}


_CAPITALS = re.compile(r"(?<![\w'’-])[A-ZÀ-Þ][\w-]{1,40}(?: [A-ZÀ-Þ][\w-]{1,40}){0,6}")
# An answer may say Friday where a result gave a date.
_DATES = {*calendar.day_name, *calendar.month_name}


def names(text: str) -> list[str]:
    """Any word may open a sentence, so the first counts only if it is the whole text."""
    found = []
    for match in _CAPITALS.finditer(text):
        opens = text[: match.start()].rstrip(" *_\"'“(")[-1:] in ".!?:\n-•#"
        words = match[0].split()
        if opens and match[0] != text.strip(" .!*"):
            words = words[1:]
        if words and _DATES.isdisjoint(words) and not (len(words) == 1 and _is_initials(words[0])):
            found.append(" ".join(words))
    return found


def _is_initials(word: str) -> bool:
    return word.isupper() and len(word) <= 5
