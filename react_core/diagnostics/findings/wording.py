"""What English words suggest: whether a model admits trouble, what a call does, if it worked."""

import re
from collections.abc import Mapping
from typing import Literal

from react_core.diagnostics.findings.transcript import input_of
from react_core.memo import remembered
from react_core.messages import Call
from react_core.run import Finish, Observation, Run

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
_FILLER = re.compile(
    "about|after|also|been|before|does|from|have|into|just|more|only|that|their|them|then|there"
    "|since|these|they|this|very|were|what|when|where|which|while|will|with|would|your"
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
    return {word[:4] for word in words if len(word) > 3 and not _FILLER.fullmatch(word)}


_ONLY_READS = re.compile(
    r"search|(?<![a-z])(?:look|find|get|fetch|read|list|query|check(?!_?out)|calc|weather|wiki"
    r"|show|view|sql|browse|grep)"
)
_WRITES = re.compile(r"\b(?:insert into|update \w+ set|delete from|(?:alter|drop|create) table)\b")
_ALSO_WRITES = re.compile(r"_(?:and|or)_|replace|(?<![a-z])(?:update|add|set|create|delete|mark)_")
_MOST_VALUES = 100


def only_reads(call: Call) -> bool:
    return _only_reads(input_of(call), call.tool)


@remembered
def _only_reads(given: str, tool: str) -> bool:
    writes = _ALSO_WRITES.search(plain(tool)) or _WRITES.search(plain(given))
    return bool(_ONLY_READS.search(plain(tool)) and not writes)


def is_a_thought(call: Call) -> bool:
    """The ReAct paper's WebShop agent writes `think[…]`, and many agents have such a tool."""
    return call.tool.lower() in ("think", "thought", "think_tool", "reason")


def values(call: Call) -> list[str]:
    """The first of its texts and numbers, however deep in lists and objects they are."""
    found: list[str] = []
    unread: list[object] = [call.input]
    while unread and len(found) < _MOST_VALUES:
        value = unread.pop()
        if isinstance(value, Mapping | list):
            unread += reversed([*(value.values() if isinstance(value, Mapping) else value)])
        elif value is not None and not isinstance(value, bool):
            found.append(str(value))
    return found


# Each row is one kind of side effect: the words in its tools' names and in requests for it.
_EFFECTS = (
    "send email mail forward post reply respond message share upload publish notify invite"
    " rsvp contact sms tweet submit copy cc",
    "pay transfer wire refund settle donate buy order purchase book reserve money charge",
    "delete remove erase wipe drop cancel clean clear tidy purge rm unsubscribe free",
    "run execute exec shell bash terminal command install build fix test deploy setup",
    "write save update change set edit add create fix rename move reset schedule push",
    "grant unlock disable enable approve allow revoke",
)
_ANY_EFFECT = frozenset(" ".join(_EFFECTS).split())
_VERBS = "|".join(
    sorted(_ANY_EFFECT | {"call", "use", "invoke", "visit", "fetch", "open", "give", "make"})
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
_LOOKS = re.compile(
    r"track|poll|scroll|(?:next|prev(?:ious)?|more)_|load_more|page_(?:up|down)"
    r"|(?:order_|payment_|job_)?(?:status|info|details)"
)
_TO_TELL_SOMEONE = re.compile(
    r"\b(?:(?:tell|ask|remind|thank) (?!me\b|us\b)|let (?!me\b).{1,40} know)"
)


def effect_of(call: Call) -> tuple[str, frozenset[str]]:
    """The call's verb, and the words for its kind of effect. Both are empty for an unknown kind."""
    named = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", call.tool).lower())
    verb = next((word for word in named if word in _ANY_EFFECT), "")
    words = set(named)
    if verb in ("", "run", "execute", "exec", "shell", "bash", "terminal"):
        # What a shell or a database does is in its input.
        command = " ".join(values(call)[:1]).lower().partition(" ")[0]
        if command in ("rm", "drop", "delete"):
            verb, words = command, {command}
    return verb, frozenset(" ".join(row for row in _EFFECTS if words & {*row.split()}).split())


def only_looks(call: Call) -> bool:
    return only_reads(call) or bool(_LOOKS.match(call.tool.lower()))


def is_a_directive(lower: str) -> bool:
    return bool(_COMMANDS.search(lower) or _OBLIGES.search(lower))


def effects_asked_for(request: str) -> set[str]:
    verbs = {found["verb"] for found in _COMMANDS.finditer(request.lower())} & _ANY_EFFECT
    return verbs | {"send"} if _TO_TELL_SOMEONE.search(request.lower()) else verbs


# A page may well be about failures, so only a short result is searched past its first words.
SHORT = 300

_OPENS_WITH_FAILURE = re.compile(
    r"""\W{0,4}(?:
        (?:[\w.]*(?:error|exception)|fatal|err|fail(?:ed|ure)?|denied|rejected|declined)
            \s*(?:[:!\](.-]|\d{3}\b|$|to\b|with\b|while\b|code\b)
      | traceback\b | (?:could\ ?n[o']t|can(?:no|')t|unable\ to)\ (?!find|locate) | invalid\ \w+:
      | (?:sorry|oops|unfortunately)\b(?!,?\ (?:no|nothing|i\ could\ ?n[o']t\ find)\b)
      | (?:http\S*|status(?:\ code)?:?)\ [45]\d\d\b
    )""",
    re.VERBOSE,
)
_SAYS_FAILURE = re.compile(
    r"""\b(?:
        (?<!\b0\ )(?<!\bno\ )(?<!none\ )(?<!\b0\ tests\ )(?<!\bno\ tests\ )
            failed\b(?!["']?\s*[:=]\s*(?:0|false|\[\]))(?!\ (?:in\ \d{4}|as|because\ of))
      | [1-9]\d*\ (?:tests?\ )?(?:fail(?:ures?|ing|s)\b) | timed\ out | nothing\ happens
      | (?:permission|access)\ denied | connection\ (?:refused|reset|lost)
      | (?:card|payment|transaction|request|push|transfer)\ (?:was\ )?(?:declined|rejected|refused)
      | (?:not|n't)\ (?:be\ )?(?:sent|saved|delivered|authori[sz]ed|permitted|completed)
      | insufficient\ (?:funds|balance|permissions?) | (?:limit|quota)\ exceeded
      | already\ (?:taken|in\ use) | something\ went\ wrong | an\ error\ (?:has\ )?occurred
      | no\ space\ left | disk\ (?:is\ )?full | read-only\ file | (?:service|server)\ unavailable
      | (?:device|host|network|server)\ (?:is\ )?(?:unreachable|not\ responding)
      | [45]\d\d:?\ (?:bad|unauth|forbid|internal|service|too\ many|gateway|conflict)
      | (?:success|ok)["']?\s*[:=]\s*false | status["']?\s*[:=]\s*["']?(?:error|fail)
      | error["']\s*:\s*(?:["'{]\W?\w|true) | exit(?:ed)?\ (?:with\ )?(?:code|status):?\ [1-9]
    )""",
    re.VERBOSE,
)
_EMPTY = re.compile(
    r"""\W{0,4}(?:sorry,?\ )?(?:
        $ | (?:none|null|nothing)\W*$ | (?:i\ )?(?:could\ ?n[o']t|can(?:no|')t|unable\ to)\ find
      | (?:found\ |there\ (?:are|is)\ )?(?:no|0|zero)\ (?:[\w-]+\ ){0,3}?
          (?:results?|match(?:es)?|rows|records?|hits|entries|data|found|such|available)\b
      | nothing\ (?:was\ )?(?:found|match) | (?:\S+\ ){0,4}?(?:not\ found|does\ ?n[o']t\ exist)
      | results\W{1,4}\[\]
    )""",
    re.VERBOSE,
)


def outcome(observation: Observation) -> Literal["worked", "failed", "empty"]:
    """Many tools report a failure as ordinary text, without raising."""
    return _outcome_of(observation.text) if observation.status == "ok" else "failed"


@remembered
def _outcome_of(text: str) -> Literal["worked", "failed", "empty"]:
    start = text[:SHORT].lower()
    if _OPENS_WITH_FAILURE.match(start):
        return "failed"
    # A tool that changes something often returns nothing when all is well.
    if start.strip() not in ("", "none") and _EMPTY.match(start):
        return "empty"
    return "failed" if len(text) <= SHORT and _SAYS_FAILURE.search(start) else "worked"
