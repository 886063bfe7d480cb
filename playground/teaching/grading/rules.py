"""The task, its rules, and the scripts that test each against the real `run_react`."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from playground.teaching.grading import harness
from react_core.api import run_react

STARTER = '''def run_react(llm, tools, question, max_steps):
    """Returns (answer, transcript)."""
    transcript = ["Question: " + question]
    for step in range(max_steps):
        # 1. Call llm, and append its reply.
        # 2. Return the answer, if there is one.
        # 3. Otherwise append an observation.
        pass
    return None, transcript
'''

# Text between backticks is shown as code.
TASK = {
    "given": "`llm(prompt)` returns text. `tools` maps names to functions of one string. "
    'The transcript is a list that begins as `["Question: " + question]`. In each step:',
    "steps": [
        'Call `llm` with the transcript joined by `"\\n"`, and append its reply unchanged.',
        "If a line starts with `Final Answer:`, return the rest of the first such line, "
        "stripped, and the transcript.",
        "Otherwise find the first line of the form `Action: tool[input]`. The input runs from "
        "the first `[` to the last `]`, and may be empty. Append one of these:",
    ],
    "observations": [
        [
            "No such line",
            '"Observation: Invalid format. Use Action: tool[input] or Final Answer: ..."',
        ],
        ["No such tool", '"Observation: Unknown tool " + name'],
        ["The tool returns", '"Observation: " + str(result)'],
        ["The tool raises", '"Observation: Error: " + str(exc)'],
    ],
    "limit": "After `max_steps` calls of `llm` with no answer, return `(None, transcript)`.",
}

QUESTION = "Why?"
ANSWER = "Final Answer: done"
_SPARE_STEPS = 3
# All right solutions agree on any reply that is made of these lines.
_ANSWERS = ("Final Answer: 4", "Final Answer:  a: b ", "Final Answer:", "Final Answer: None")
_OTHER_LINES = (
    *("", "Thought: hmm", "Thought: see [1]", "Thought: no Final Answer: yet", "Observation: 9"),
    *("Action: upper[a]", "Action: upper[ é, ü ]", "Action: upper[]", "Action: upper[a[0]]"),
    *("Action: count[abc]", "Action: count[]", "Action: forget[a]", "Action: note_v2[a|b|]"),
    *("Action: int[ten]", "Action: lookup[a]", "Action: fetch[down]", "Action: search[a]"),
    *("Action: upper", "Action: upper(a)", "So Action: upper[b]", "Action: fetch[]"),
)
_ACT = "Action: upper[a]"
_FAILURES = ("Thought: hmm", "Action: search[a]", "Action: int[ten]")

# The parts of an outcome. Each is how the labels of its values begin.
STEPS, CALLS, COUNT, PROMPTS = "transcript", "tool call", "calls of llm", "prompt"
# A cause comes before its effects: a wrong call makes a wrong transcript, and that a wrong prompt.
EVERYTHING = ("transcript[0]", CALLS, STEPS, COUNT, "answer", PROMPTS)


@dataclass(frozen=True, slots=True)
class Script:
    replies: tuple[str, ...]
    max_steps: int
    question: str = QUESTION

    def request(self) -> str:
        return json.dumps([self.question, self.replies, self.max_steps])


@lru_cache(maxsize=2_000)
def expected(script: Script) -> dict[str, str]:
    """What the real `run_react` does. The grader has no other copy of the rules."""
    return dict(json.loads(harness.play(run_react, script.request())))


def answered(*replies: str, question: str = QUESTION) -> Script:
    """A script that ends in an answer, with steps to spare."""
    script = Script((*replies, ANSWER), len(replies) + _SPARE_STEPS, question)
    return replace(script, replies=script.replies[: int(expected(script)[COUNT])])


def at_limit(*replies: str) -> Script:
    return Script(replies, len(replies))


def random_scripts(count: int, seed: int = 0) -> Iterator[Script]:
    chance = random.Random(seed)

    def reply(*lines: str) -> str:
        mixed = [*lines, *chance.choices(_OTHER_LINES, k=chance.randint(1, 3) - len(lines))]
        return "\n".join(chance.sample(mixed, len(mixed)))

    for _ in range(count):
        replies = [reply() for _ in range(chance.randint(1, 6))]
        if chance.random() < 0.6:
            replies[-1] = reply(chance.choice(_ANSWERS))
            yield Script(tuple(replies), len(replies) + chance.randint(0, 2))
        else:
            yield at_limit(*replies)


@dataclass(frozen=True, slots=True)
class LoopRule:
    """Looks only at `parts`, and only if those that it `needs` hold, so a mistake shows once."""

    code: str
    text: str
    needs: tuple[str, ...]
    parts: tuple[str, ...]
    scripts: tuple[Script, ...]


def _each(*replies: str) -> tuple[Script, ...]:
    return tuple(map(answered, replies))


def _actions(count: int) -> list[str]:
    return [f"Action: upper[a{number}]" for number in range(count)]


_SINGLE = (
    LoopRule("pair", "run_react returns (answer, transcript).", (), (), _each(ANSWER)),
    LoopRule(
        "question",
        'The transcript begins as ["Question: " + question].',
        ("pair",),
        ("transcript[0]",),
        (answered(), answered(question=" Is {a}\nin é? "), answered(question="")),
    ),
    LoopRule(
        "answer",
        'A line that starts with "Final Answer:" ends the run. The rest, stripped, is the answer.',
        ("pair",),
        ("answer", COUNT),
        _each(
            "Final Answer: 4",
            "Thought: easy\nFinal Answer: 4",
            "Final Answer:   in Paris.  ",
            "Thought: one\n\ntwo\nthree\nfour\nFinal Answer: 4",
            "Final Answer:4",
            "Final Answer: 12:30",
            'Final Answer: "a [b]"',
            "Final Answer: write Final Answer: first",
        ),
    ),
    LoopRule(
        "reply",
        "Every reply is appended unchanged, the last one too.",
        ("question",),
        ("transcript[1]",),
        _each(
            ANSWER,
            _ACT,
            "Thought: hmm",
            f"Thought: hmm\n{_ACT}",
            f"Thought: easy\n{ANSWER}",
            " Thought: hmm \n",
            f"\n{ANSWER} ",
            f"{_ACT}\nObservation: 9",
            "",
        ),
    ),
    LoopRule(
        "empty-answer",
        'An empty answer is still an answer: "".',
        ("answer",),
        ("answer", COUNT),
        _each("Final Answer:", "Final Answer: "),
    ),
    LoopRule(
        "one-line",
        'The answer is on one line: the first that starts with "Final Answer:".',
        ("empty-answer",),
        ("answer",),
        _each("Final Answer: a\nb", "Final Answer: a\nFinal Answer: b", "Final Answer:\nb"),
    ),
    LoopRule(
        "action",
        'A line "Action: tool[input]" calls that tool, once.',
        ("answer",),
        (CALLS,),
        _each(
            _ACT,
            f"Thought: hmm\n{_ACT}",
            f"Thought: one\n\ntwo\nthree\nfour\n{_ACT}",
            "Action: note_v2[a]",
        ),
    ),
    LoopRule(
        "input",
        "The input is all that lies between the line's first [ and its last ], even nothing.",
        ("action",),
        (CALLS,),
        _each(
            *(f"Action: upper[{text}]" for text in ("a[0]", "", " a ", "a: B", '"a"', "[a]")),
            "Action: upper[a]b]",
            "Action: upper[a[b]",
            "Action: upper[Action: a]",
        ),
    ),
    LoopRule(
        "result",
        'When the tool returns, "Observation: " + str(result) is appended.',
        ("action", "reply"),
        ("transcript[2]",),
        _each(_ACT),
    ),
    LoopRule(
        "next-step",
        "After an observation, the next step begins, with the same tools.",
        ("result",),
        (STEPS,),
        (answered(_ACT), answered(*_actions(2))),
    ),
    LoopRule(
        "any-result",
        "Whatever a tool returns, the observation is str() of it, whole.",
        ("next-step",),
        (STEPS,),
        _each(
            "Action: count[a]",
            "Action: forget[a]",
            "Action: int[0]",
            "Action: note_v2[|a|b|]",
            "Action: flood[ab]",
        ),
    ),
    LoopRule(
        "invalid",
        'A reply with no answer and no action gets the "Invalid format" observation.',
        ("next-step",),
        (STEPS,),
        _each("Thought: hmm", "", "Action: upper", "Action: upper(a)", "Action: upper[a"),
    ),
    LoopRule(
        "unknown-tool",
        'For a name that is not in tools, "Observation: Unknown tool " + name is appended.',
        ("next-step",),
        (STEPS,),
        _each("Action: search[a]", "Action: Upper[a]", "Action: up[a]"),
    ),
    LoopRule(
        "tool-error",
        'When the tool raises, "Observation: Error: " + str(exc) is appended.',
        ("next-step",),
        (STEPS,),
        _each("Action: int[ten]", "Action: lookup[a]", "Action: fetch[down]"),
    ),
    LoopRule(
        "answer-label",
        '"Final Answer:" counts only at the very start of a line, spelled just so.',
        ("answer", "invalid"),
        ("answer",),
        _each(
            "Thought: no Final Answer: yet",
            "Thought: no Final Answer: yet\nFinal Answer: 4",
            "final answer: 4",
            "Final Answer 4",
            " Final Answer: 4",
        ),
    ),
    LoopRule(
        "action-line",
        'The action is the first whole line of the form "Action: tool[input]".',
        ("input", "invalid"),
        (CALLS,),
        _each(
            f"{_ACT}\nAction: upper[b]",
            f"{_ACT}\nThought: hmm",
            f"{_ACT}\nThought: see [1]",
            f"Thought: see [1]\n{_ACT}",
            f"Thought: not {_ACT}",
            "action: upper[a]",
            f"Action: think\n{_ACT}",
        ),
    ),
    LoopRule(
        "answer-first",
        "An answer beats an action in the same reply, and the tool is not called.",
        ("action", "one-line"),
        (CALLS, "answer"),
        _each(f"{_ACT}\nFinal Answer: 4", f"Final Answer: 4\n{_ACT}"),
    ),
    LoopRule(
        "prompt",
        'llm is given the whole transcript, joined by "\\n".',
        ("next-step",),
        (PROMPTS,),
        (answered(), answered(_ACT), answered(*_actions(2))),
    ),
    LoopRule(
        "limit",
        "After max_steps calls of llm with no answer, it returns (None, transcript).",
        ("next-step",),
        (COUNT, "answer", STEPS),
        (
            *(at_limit(*_actions(count)) for count in (1, 3, 12, 26)),
            at_limit(ANSWER),
            at_limit(_ACT, ANSWER),
            at_limit(),
        ),
    ),
    LoopRule(
        "every-step",
        "A step that fails counts toward max_steps like any other, and the run goes on.",
        ("limit", "invalid", "unknown-tool", "tool-error"),
        (COUNT, "answer", STEPS),
        tuple(at_limit(*[failure] * count) for count in (1, 6) for failure in _FAILURES),
    ),
    LoopRule(
        "latest-reply",
        "Each step acts on the latest reply, and on nothing else in the transcript.",
        ("any-result", "invalid", "answer-label", "action-line"),
        (CALLS, "answer"),
        (
            answered(_ACT, "Thought: hmm"),
            answered(*[_ACT] * 4),
            answered("Action: note_v2[a|Final Answer: 4]"),
            answered(_ACT, question="Why?\nFinal Answer: 4"),
        ),
    ),
)

RULES = (
    *_SINGLE,
    LoopRule(
        "any-script",
        "The rules hold for any mix of replies.",
        tuple(rule.code for rule in _SINGLE),
        EVERYTHING,
        (*(script for rule in _SINGLE for script in rule.scripts), *random_scripts(100)),
    ),
)

# Tried whenever another rule seems broken, since state kept between runs can break any rule.
FRESH_START = LoopRule(
    "fresh-start", "Each call of run_react starts afresh.", (), EVERYTHING, scripts=()
)
