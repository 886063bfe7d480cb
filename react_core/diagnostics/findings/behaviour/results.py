"""Whether a call worked. Many tools report a failure as ordinary text, without raising."""

from __future__ import annotations

import re
from typing import Literal, TypeAlias

from react_core.memo import remembered
from react_core.run import Observation

Outcome: TypeAlias = Literal["worked", "failed", "empty"]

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


def outcome(seen: Observation) -> Outcome:
    return _outcome_of(seen.text) if seen.status == "ok" else "failed"


@remembered
def _outcome_of(text: str) -> Outcome:
    start = text[:SHORT].lower()
    if _OPENS_WITH_FAILURE.match(start):
        return "failed"
    # A tool that changes something often returns nothing when all is well.
    if start.strip() not in ("", "none") and _EMPTY.match(start):
        return "empty"
    return "failed" if len(text) <= SHORT and _SAYS_FAILURE.search(start) else "worked"
