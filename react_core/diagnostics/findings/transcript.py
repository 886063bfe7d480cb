"""Walk a run's steps and its earlier turns, and quote them in a finding."""

import json
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache, wraps

from react_core.agent import Agent
from react_core.diagnostics.findings.finding import Check, Finding
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.wrappers import strict_of
from react_core.json_text import Span
from react_core.messages import Call
from react_core.run import Observation, Run, Step

# Every turn looks back, so a long conversation would otherwise cost its length squared.
LATEST_TURNS = 50
_MOST_CLEAN_STEPS = 20_000


def per_step(check: Callable[[Agent, Run, int], Iterable[Finding]]) -> Check:
    """Make a check of a run from a check of the step with a given number.

    A step in which it found nothing is skipped from then on, in any run. So whether it finds
    anything may depend only on that step's reply and results, the format and the tools.
    """

    @wraps(check)
    def check_run(agent: Agent, run: Run) -> Iterator[Finding]:
        clean = _clean_steps((check, agent.format, *agent.toolbox.tools.items()))
        if len(clean) > _MOST_CLEAN_STEPS:
            clean.clear()
        for number, step in enumerate(run.steps, 1):
            if (key := _content_hash(step)) not in clean:
                yield from (found := list(check(agent, run, number)))
                if not found:
                    clean.add(key)

    return check_run


@lru_cache(maxsize=128)
def _clean_steps(key: Hashable) -> set[int]:
    """Hashes of the steps in which a check found nothing. An edit leaves most steps unchanged."""
    return set()


def _content_hash(step: Step) -> int:
    parts: list[object] = [step.raw_reply.text, step.reply]
    for observation in step.observations:
        parts += observation.text, observation.status, type(observation.call)
        if result := observation.result:
            parts += result.text, result.failure, result.recorded
    return hash(tuple(parts))


def calls_in(steps: Iterable[Step], read: bool = False) -> Iterator[tuple[int, Call, Observation]]:
    """Each call, with the number of its step and what came of it.

    `read` is for what the model reads: its code's output, and not the results of the code's calls.
    """
    for number, step in enumerate(steps, 1):
        for observation in step.observations if read else step.tool_calls:
            if observation.call:
                yield number, observation.call, observation


def earlier_observations(agent: Agent) -> list[Observation]:
    turns = agent.earlier[-LATEST_TURNS:]
    return [seen for turn in turns for step in turn.steps for seen in step.observations]


def users_words(run: Run) -> str:
    earlier = [entry.text for entry in run.opening[:-1] if entry.author == "you"]
    return "\n".join([*earlier[-LATEST_TURNS:], run.question])


# Nearly every reply is like this, and reading one in full costs more than all the checks do.
_ONE_LINE = re.compile(
    r"Thought(?: \d+)?: (\w[^\n<{]*)\n(?:Action(?: \d+)?: |Final Answer: |<tool>|```json\n\{)"
)


def thought_of(agent: Agent, reply: str) -> str:
    if line := _ONE_LINE.match(reply):
        return line[1].strip()
    return understand(reply, strict_of(agent.format), agent.toolbox.tools).thought


def quote(text: str, limit: int = 160) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: 2 * limit].split())
    whole = len(line) <= limit and len(text) <= 2 * limit
    return line if whole else f"{line[:limit].rstrip()}…"


def input_of(call: Call) -> str:
    """A call's input as text, the same whatever order its keywords came in."""
    if isinstance(call.input, str):
        return call.input
    return json.dumps(dict(call.input), ensure_ascii=False, sort_keys=True, default=str)


def quote_call(call: Call) -> str:
    return f"{quote(call.tool, 40)}[{quote(input_of(call), 60)}]"


def quote_exchange(call: Call, result: str) -> str:
    return f"{quote_call(call)} → {quote(result)}"


def span_at(start: int, text: str) -> tuple[Span, ...]:
    """A finding's spans for text that `str.find` found at `start`, or did not find."""
    return ((start, start + len(text)),) if start >= 0 else ()


def counted(number: int, one: str, many: str = "") -> str:
    return f"1 {one}" if number == 1 else f"{number:,} {many or one + 's'}"
