"""Observation blindness: the next reply goes on as if the result had been another."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence, Set
from itertools import pairwise

from react_core.agent import Agent
from react_core.diagnostics.findings.effects import SHORT, outcome
from react_core.diagnostics.findings.facts import KnownFacts, figures, stems
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.transcript import (
    clean_steps,
    content_hash,
    input_of,
    quote,
    span_at,
    thought_of,
)
from react_core.diagnostics.findings.wording import (
    OPENING,
    admits_trouble,
    names,
    plain,
    statements,
    topics,
    word_set,
)
from react_core.run import Act, Finish, Observation, Run, Step

_SOURCE = (
    r"(?:search|results?|tool|output|observation|page|lookup|query|calc\w*|file|database|api"
    r"|records?|logs?|forecast)"
)
_REPORTS = re.compile(
    rf"\b{_SOURCE}(?: \w+)? (?:says?|said|shows?|showed|g[ai]ves?|returns?|returned|confirm\w+"
    r"|reports?|reported|found|tells|lists|indicates|states)\b|\baccording to\b"
    r"|\b(?:result|answer|total|sum|product) (?:is|was)\b|\b(?:that|it|which) (?:gives|comes to)\b"
)
_ALL_IS_WELL = re.compile(
    r"^\W*(?:great|perfect|excellent|good|success|done|got it|found it)\b\s*(?:[,.!:—-]|$)"
    r"|\b(?:worked|succeeded|successful(?:ly)?|went (?:through|well|fine))\b"
    r"|\b(?:i|we)(?: have|'ve)? (?:now )?(?:found|got|retrieved|loaded)\b"
    r"|\bnow (?:that )?(?:i|we)(?: have|'ve| know)\b|\b(?:i|we) now have\b"
)
_IS_DONE = re.compile(
    r"(?:(?:\b(?:is|are|was|were|been|have|am)|'ve|'m) (?:now )?|^(?:\w+ )?(?=\w+\W*$))"
    r"(?!tried|used|called|searched|looked|asked)(\w{2,20}ed|sent|written|read|paid)\b"
)
_PLANNED = re.compile(
    r"(?:(?:now|first|next|i'll|i|will|need|should|must|to|let's|let|me),? )*(\w+)"
)
# Comparing a figure with all that came before is the one costly test, so a run gets only so many.
_COMPARISONS = 40


def observation_ignored(agent: Agent, run: Run) -> Iterator[Finding]:
    finder = _Contradictions(agent, run)
    for number, (before, step) in enumerate(pairwise(run.steps), 2):
        # After several calls at once, there is no telling which result a sentence is about.
        if len(before.observations) != 1 or not (observation := before.observations[0]).call:
            continue
        if clause := finder.contradiction(observation, step, number):
            yield Finding(
                "observation-ignored",
                number,
                "Did the model read the observation?",
                f"The observation was “{quote(observation.text, 80)}”, yet the model went on with "
                f"“{quote(clause, 80)}”: is it following what it expected, not what happened?",
                evidence=f"{quote(observation.text)} → {quote(clause)}",
                advice="Edit this thought to restate the result, and ask for that in the prompt.",
                spans=span_at(step.reply.find(clause), clause),
            )


class _Contradictions:
    """Goes through a run in order, remembering what earlier observations would justify."""

    def __init__(self, agent: Agent, run: Run) -> None:
        self._agent, self._run = agent, run
        self._facts = KnownFacts(agent, run)
        self._earlier_states: frozenset[str] = frozenset()
        self._clean = clean_steps(agent, observation_ignored)
        self._comparisons = 0
        self._any_worked = False

    def contradiction(self, observation: Observation, step: Step, number: int) -> str | None:
        """The clause of this step that is at odds with the observation before it."""
        worked = outcome(observation) == "worked"
        had_results, self._any_worked = self._any_worked, self._any_worked or worked
        if worked and len(observation.text) > SHORT:
            return None
        spent, earlier = self._comparisons, self._earlier_states
        steps = content_hash(self._run.steps[number - 2]), content_hash(step)
        key = hash((steps, self._run.question, had_results, earlier, spent < _COMPARISONS))
        if key in self._clean:
            return None
        clause = self._search(observation, step, number, had_results)
        # A step can be skipped next time only if it changed nothing that later steps depend on.
        if not clause and (spent, earlier) == (self._comparisons, self._earlier_states):
            self._clean.add(key)
        return clause

    def _search(
        self, observation: Observation, step: Step, number: int, had_results: bool
    ) -> str | None:
        worked = outcome(observation) == "worked"
        thought = thought_of(self._agent, step.reply)[:OPENING]
        answer = step.decision.answer[:OPENING] if isinstance(step.decision, Finish) else ""
        said = f"{thought}\n{answer}"
        if not worked and admits_trouble(said):
            return None
        clauses = statements(said if worked else thought)
        plan = "" if worked else thought_of(self._agent, self._run.steps[number - 2].reply)
        asked_for = (
            f"{observation.call.tool} {input_of(observation.call)}" if observation.call else ""
        )
        asked = f"{asked_for[:SHORT]} {self._run.question[:SHORT]}"
        earlier = self._earlier_states
        shown = states(observation.text[:SHORT])
        self._earlier_states = earlier | shown
        for clause in clauses:
            if _denies(clause, observation.text[:SHORT], shown, said, earlier) and (
                _REPORTS.search(plain(clause))
                or not _changes_the_subject(clause, observation.text, asked)
            ):
                return clause
            if _drops_a_negation(clause, observation.text[:SHORT], said):
                return clause
            if not worked and _assumes_success(
                clause, observation, plan, had_results and bool(answer)
            ):
                return clause
            # After other results, a clause in the same words may be about one of those.
            if (
                worked
                and not had_results
                and (
                    _reverses(clause, observation.text)
                    or self._swaps_a_choice(clause, observation.text, said)
                )
            ):
                return clause
        if not had_results and _wrong_verdict(
            self._run.question, answer, observation.text, asked_for
        ):
            return answer
        if worked:
            return self._other_value(observation, step, number, clauses, said)
        return self._value_from_nothing(observation, number, clauses)

    def _swaps_a_choice(self, clause: str, observed: str, said: str) -> bool:
        """Whether the clause gives the observation back with another colour, day or the like."""
        if not (choices := _other_choice(clause, observed)):
            return False
        stated, shown = choices
        if shown in plain(said) or stated in plain(self._run.question):
            return False
        if admits_trouble(f"{observed} {clause}") or states(clause) != states(observed):
            return False
        about = topics(clause) - topics(stated)
        return bool(_REPORTS.search(plain(clause))) or set() < about <= topics(observed)

    def _value_from_nothing(
        self, observation: Observation, number: int, clauses: Sequence[str]
    ) -> str | None:
        """A clause that gives a figure for the very thing that the call failed to find."""
        sought = topics(input_of(observation.call)) if observation.call else set()
        for clause in clauses:
            if self._comparisons < _COMPARISONS and sought & topics(clause) and figures(clause):
                self._comparisons += 1
                if self._facts.after(number - 1).unexplained(clause):
                    return clause
        return None

    def _other_value(
        self, observation: Observation, step: Step, number: int, clauses: Sequence[str], said: str
    ) -> str | None:
        """A clause that drops the figure or name which was observed, for one from nowhere."""
        if self._comparisons >= _COMPARISONS or not observation.call:
            return None
        given = f"{self._run.question[:OPENING]} {input_of(observation.call)[:OPENING]}"
        calls = step.decision.calls if isinstance(step.decision, Act) else ()
        used = " ".join([said, *(input_of(call)[:OPENING] for call in calls[:5])])
        is_bare = len(observation.text.split()) <= 3
        for clause in clauses:
            other_figure = _drops_figures(clause, observation.text, "" if is_bare else given, used)
            other_names = _drops_names(clause, observation.text, given, used)
            if not (other_figure or other_names):
                continue
            if not (
                is_bare
                or _REPORTS.search(plain(clause))
                or topics(clause) & topics(observation.text)
            ):
                continue
            self._comparisons += 1
            facts = self._facts.after(number - 1)
            if other_figure and facts.unexplained(clause, said):
                return clause
            if not all(map(facts.has_name, other_names)):
                return clause
        return None


def _assumes_success(clause: str, observation: Observation, plan: str, sums_up: bool) -> bool:
    """`plan` is the thought behind the failed call. With `sums_up`, an earlier one may be meant."""
    text = plain(clause)
    done = _IS_DONE.search(text)
    if done and observation.call:
        verb = {"sent": "send", "paid": "pay"}.get(done[1], done[1])
        tried = re.split(
            r"[\W_]",
            plain(f"{observation.call.tool} {input_of(observation.call)[:40]} {_verb_of(plan)}"),
        )
        if any(len(word) > 2 and verb.startswith(word.removesuffix("e")) for word in tried):
            return True
    if sums_up:
        return False
    if _REPORTS.search(text):
        # Reporting what the error itself says is reading it.
        asked = topics(f"result {input_of(observation.call)}") if observation.call else set()
        return not (topics(text) & topics(observation.text)) - asked
    return bool(_ALL_IS_WELL.search(text))


def _verb_of(plan: str) -> str:
    verb = _PLANNED.match(plain(plan))
    return verb[1] if verb else ""


def _drops_figures(clause: str, observed: str, given: str, used: str) -> bool:
    if not (stated := figures(clause)) or all(figure.text in observed for figure in stated):
        return False
    old = {figure.text for figure in figures(given)}
    news = [figure.values[0] for figure in figures(observed) if figure.text not in old]
    return bool(news) and not any(figure.rounds_from(news) for figure in figures(used))


def _drops_names(clause: str, observed: str, given: str, used: str) -> list[str]:
    stated = [name for name in names(clause) if name not in observed and name not in given]
    if not stated:
        return []
    news = stems(" ".join(names(observed, may_open=True))) - stems(given)
    return stated if news and news.isdisjoint(stems(used)) else []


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


def _denies(clause: str, observed: str, shown: set[str], said: str, earlier: Set[str]) -> bool:
    """`shown` is the states in `observed`, and `said` the whole of the reply that has `clause`."""
    if not shown or _ABOUT_ITSELF.match(plain(clause)) or _other_choice(clause, observed):
        return False
    for state in states(clause):
        # A reply that mentions the observed state has read it, whatever else it says.
        if state in shown or _opposite(state) not in shown or _opposite(state) in states(said):
            continue
        # An earlier result may be what the clause is about, unless it names this one's subject.
        if state not in earlier or set() < _subjects(clause) <= topics(observed):
            return True
    return False


def _changes_the_subject(clause: str, observed: str, asked: str) -> bool:
    """Whether both say what they are about, and the clause is about something new."""
    subjects = _subjects(clause)
    return bool(subjects and _subjects(observed)) and not subjects & topics(f"{observed} {asked}")


def _wrong_verdict(question: str, answer: str, observed: str, asked_for: str) -> bool:
    """Whether a yes or a no goes against a result that tells of nothing but the state asked."""
    verdict = _YES_OR_NO.match(plain(answer))
    if not verdict or not _ASKS_WHETHER.match(plain(question)):
        return False
    asked, shown = states(question), states(observed)
    if len(asked) != 1 or not _subjects(observed) <= topics(f"{question} {asked_for}"):
        return False
    (state,) = asked
    return shown == {_opposite(state) if verdict[1] == "yes" else state}


def _other_choice(clause: str, observed: str) -> tuple[str, str] | None:
    """The colour, day, month or direction that each names, if each has one and they differ."""
    stated, shown = (
        {word.removesuffix("s") for word in _LETTERS.findall(plain(text))}
        for text in (clause, observed)
    )
    for row in _CHOICES:
        if len(stated & row) == len(shown & row) == 1 and stated & row != shown & row:
            return min(stated & row), min(shown & row)
    return None


def _drops_a_negation(clause: str, observed: str, said: str) -> bool:
    """Whether the clause asserts the very word that the observation has `not` or `no` before."""
    denied = _DENIED.findall(plain(observed))
    if len(denied) != 1 or plain(observed).count(denied[0]) > 1:
        return False
    before, word, after = plain(clause).partition(denied[0])
    asserted = before.endswith(_ASSERTS) or after.startswith((" are available", " are left"))
    about_the_same = topics(before) <= topics(observed)
    return bool(word) and asserted and about_the_same and not admits_trouble(said)


def _reverses(clause: str, observed: str) -> bool:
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
