"""Seeded random replies: real ones, damaged, spliced, or put together from pieces of syntax."""

import random

from react_core import formats
from tests.react_core.diagnostics.cases import CASES

# Those whose reply spells out its calls. test_code_actions.py has the other.
NAMES = [name for name in formats.NAMES if name != "code"]

# fmt: off
PIECES = [
    "Thought: ", "Action: ", "Action 2: ", "Action Input: ", "Action 1 Input 2 :", "Action",
    "Final Answer: ", "Final Answer", "Observation: ", "Follow up: ", "So the final answer is: ",
    "Question: ", "Input:", "search", "calc", "Finish", "None", "nope", "1/0", "2+2", "some words",
    "\n", "\n", "\n", "\r\n", " ", "  ", "\t", "[", "]", "(", ")", "{", "}", '"', "'", ":", ",",
    "\\", "**", "`", "```", "```json\n", " — ", ".", "é", "\x00", "\u2028",
    '"action": ', '"action_input": ', '{"action": "calc", ', '"Final Answer"', '"1"', "null", "12",
    "1.5e", "-", "true", '\\"', "\\u00e9", '"tool_calls": [', '{"content": ', '{"function": ',
    '"name": "calc"', '"arguments": ', "<tool>", "</tool>", "<tool_input>", "</tool_input>",
    "<final_answer>", "</final_answer>", "<observation>", "</observation>", "[[tool]]",
    "[[/tool_input]]", "<think>", "</think>", "</s>", "<|im_end|>", "<function=calc>", "Observ",
]
# fmt: on


def random_replies(seed, count, format_name=None):
    chance = random.Random(seed)
    real = [case.reply for case in CASES if format_name in (None, case.format)]
    for _ in range(count):
        if chance.random() < 0.25:
            yield "".join(chance.choices(PIECES, k=chance.randint(1, 12)))
            continue
        reply = chance.choice(real)
        for _ in range(chance.randint(0, 3)):
            at = chance.randint(0, len(reply))
            reply = chance.choice(
                [
                    reply[:at] + chance.choice(PIECES) + reply[at:],
                    reply[:at] + reply[at + chance.randint(1, 4) :],
                    reply[:at],
                    reply + "\n" + chance.choice(real),
                ]
            )
        yield reply
