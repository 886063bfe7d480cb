"""Tell from what an agent printed whether it gave the answer, words of its own, or neither."""

import re
from collections.abc import Sequence

from react_core.messages import parse_reply
from react_core.testing.process import Finished

_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]|\x1b\[[0-9;]*m")
_NOTHING = {"none", "null", "undefined", "nil"}
# Only the end of an agent's output is kept, so only the end of an answer is sought.
_LONGEST_SOUGHT = 200


def has_answer(output: str, answer: Sequence[str]) -> bool:
    """Spacing and punctuation do not count, since agents wrap an answer, or print it as JSON."""
    sought = ["".join(_words(part))[-_LONGEST_SOUGHT:] for part in answer]
    printed = "".join(_words(output))
    return any(sought) and all(part in printed for part in sought)


def has_own_words(run: Finished, healthy: Finished, answer: Sequence[str], faulty: str) -> bool:
    """Whether the answer's place has words that are not its usual ones, nor the faulty reply's."""
    reply = parse_reply(faulty)
    sent = [reply.text, reply.other.get("refusal") or "", *(c.arguments for c in reply.calls)]
    lines = healthy.stdout.splitlines()
    height = next(
        n for n in range(len(lines) + 1) if has_answer("\n".join(lines[len(lines) - n :]), answer)
    )
    # An agent that logs its steps has new words in every run, so only its last lines count.
    shown = "\n".join(run.stdout.splitlines()[-height if height < len(lines) else 0 :])
    usual = {*_words(healthy.stdout)}.difference(*map(_words, answer)) | _NOTHING
    # A reply that was dropped may end inside a word.
    usual |= {word[:end] for word in _words(" ".join(sent)) for end in range(1, len(word) + 1)}
    if set(run.stdout.splitlines()) <= set(lines):  # Nothing at all is in the answer's place.
        shown, usual = run.stderr, usual | {*_words(healthy.stderr)}
    # Times and ids differ in every run.
    return any(word.isalpha() and word not in usual for word in _words(shown))


def _words(text: str) -> list[str]:
    plain = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else " ", text)
    return re.findall(r"[^\W_]+", plain.casefold())
