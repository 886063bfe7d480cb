"""Seeded scripts of native replies, and the tools that they call."""

import itertools
import json
import random
from typing import Literal

WRONG_VALUES = ["six", "", "6", " 7 ", "2.0", "2.5", 3.0, 2.5, True, None, "yes", 1, [], ["1"], {}]
NOT_OBJECTS = ["[1, 2]", "null", "[]", '"six"', "6", ""]
# How often each call has a fault, so that some scripts go far and others fail over and over.
FAULT_RATES = [0.05, 0.25, 0.5]


def make_tools(ran):
    def divide(a: int, b: int):
        """Divides a by b."""
        ran.append(f"divide({a!r}, {b!r})")
        return a / b

    def convert(degrees: float, to: Literal["c", "f"], rounded: bool = False):
        """Converts a temperature."""
        ran.append(f"convert({degrees!r}, {to!r}, {rounded!r})")
        return f"{degrees!r} to {to}"

    def total(numbers: list[int], label: str | None = None):
        """Adds numbers up."""
        ran.append(f"total({numbers!r}, {label!r})")
        return f"{label}: {sum(numbers)}"

    def now():
        """Tells the time."""
        ran.append("now()")
        return "noon"

    return [divide, convert, total, now]


class Author:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.rate = self.chance.choice(FAULT_RATES)
        # A few kinds to a script, so that the same fault comes again.
        self.faults = self.chance.sample(self.FAULTS, self.chance.randint(1, 4))
        self.ids = (f"call_{number}" for number in itertools.count(1))
        self.readable = []

    def good(self):
        number = self.chance.randint
        return self.chance.choice(
            [
                ("divide", {"a": number(0, 9), "b": number(1, 3)}),
                ("divide", {"b": number(1, 3), "a": number(0, 9)}),
                ("convert", {"degrees": number(0, 99), "to": "c"}),
                ("convert", {"degrees": 36.6, "to": "f", "rounded": True}),
                ("total", {"numbers": [number(1, 9), 2], "label": "Größe"}),
                ("now", {}),
            ]
        )

    def unknown_tool(self, name, arguments):
        return self.chance.choice(["dvide", "search"]), arguments

    def tool_raises(self, name, arguments):
        return "divide", {"a": 1, "b": 0}

    def wrong_type(self, name, arguments):
        key = self.chance.choice([*arguments] or ["when"])
        return name, {**arguments, key: self.chance.choice(WRONG_VALUES)}

    def quoted_numbers(self, name, arguments):
        return name, {key: v if isinstance(v, list) else str(v) for key, v in arguments.items()}

    def missing_argument(self, name, arguments):
        return name, dict(list(arguments.items())[1:])

    def extra_argument(self, name, arguments):
        return name, {"verbose": True, **arguments}

    def invalid_json(self, name, arguments):
        text = json.dumps(arguments)
        broken = [text[:-1], text + text, repr(arguments) + ",", text.replace('e"', 'e\n"')]
        return name, self.chance.choice(broken)

    def not_an_object(self, name, arguments):
        return name, self.chance.choice(NOT_OBJECTS)

    CALL_FAULTS = (unknown_tool, tool_raises, wrong_type, quoted_numbers, missing_argument)
    CALL_FAULTS += (extra_argument, invalid_json, not_an_object)
    FAULTS = (*CALL_FAULTS, wrong_type, "same-id", "same-call", "empty", "empty", "cut", "cut")

    def has(self, fault):
        return fault in self.faults and self.chance.random() < self.rate

    def call(self):
        if self.readable and self.has("same-call"):
            return self.chance.choice(self.readable[-3:])
        name, arguments = self.good()
        for fault in self.CALL_FAULTS:
            if isinstance(arguments, dict) and self.has(fault):
                name, arguments = fault(self, name, arguments)
        if isinstance(arguments, str):
            return _call(next(self.ids), name, arguments)
        reuse = self.readable and self.has("same-id")
        call_id = self.chance.choice(self.readable[-3:])["id"] if reuse else next(self.ids)
        self.readable.append(_call(call_id, name, json.dumps(arguments)))
        return self.readable[-1]

    def reply(self):
        message = {"role": "assistant", "content": self.chance.choice([None, None, "Let me see."])}
        cut = self.has("cut")
        if self.has("empty"):
            message["content"] = self.chance.choice([None, "", "", "\n"])
        else:
            calls = [self.call() for _ in range(self.chance.choice([1, 1, 2, 3]))]
            if cut:
                name, arguments = self.good()
                text = json.dumps(arguments)
                calls[-1] = _call(next(self.ids), name, text[: self.chance.choice([0, 1, 8, 99])])
            message["tool_calls"] = calls
        return json.dumps({**message, "finish_reason": "length"} if cut else message)

    def answer(self):
        cut = {"role": "assistant", "content": "It is ab", "finish_reason": "length"}
        return json.dumps(cut) if self.has("cut") else "It is about 4."


def _call(call_id, name, arguments):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def seeded_script(seed):
    """The replies, and a step limit: one low enough to be reached, or None for the default."""
    author = Author(seed)
    replies = [author.reply() for _ in range(author.chance.randint(1, 5))]
    return [*replies, author.answer()], author.chance.choice([None] * 7 + [3])
