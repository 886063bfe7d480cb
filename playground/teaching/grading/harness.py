"""Play a script against a `run_react`, and write down all that it did.

This one file drives the real function, here, and the learner's, into whose source it is copied.
So it keeps to the Python that the sandbox has.
"""

import json
from typing import Any

# What `llm` says once the script has run out. It ends most loops that went too far.
TOO_MANY = "Final Answer: one call too many"
MOST_EXTRA_CALLS = 20
MOST_TURNS = 20_000

# [line, turns] of the `while` loops that are running, outermost first.
loops: list[list[int]] = []
# The lines of the `return` statements that run_react has taken.
returns: list[int] = []


class Endless(BaseException):
    """Its message is the loop's line, or 0. `except Exception` does not catch it."""


class Outage(Exception):
    pass


def upper(text: str) -> str:
    """returns its input in capitals"""
    return text.upper()


def count(text: str) -> int:
    """returns its input's length, as an int"""
    return len(text)


def note_v2(text: str) -> str:
    """returns its input, with a newline for each |"""
    return text.replace("|", "\n")


def forget(text: str) -> None:
    """returns None"""


def flood(text: str) -> str:
    """returns its input 3,000 times"""
    return text * 3_000


def lookup(text: str) -> str:
    """raises KeyError"""
    raise KeyError(text)


def fetch(text: str) -> str:
    """raises an exception of a class of its own"""
    raise Outage(text)


TOOLS: dict[str, Any] = {
    "upper": upper,
    "count": count,
    "note_v2": note_v2,
    "forget": forget,
    "flood": flood,
    "lookup": lookup,
    "fetch": fetch,
}


def turn(line: int) -> bool:
    """Put into the test of every `while`, so that an endless one is caught, with its line."""
    if line in [loop[0] for loop in loops]:
        while loops[-1][0] != line:
            loops.pop()
    else:
        loops.append([line, 0])
    loops[-1][1] += 1
    if loops[-1][1] > MOST_TURNS:
        raise Endless(line)
    return True


def leaving(line: int, value: object = None) -> object:
    """Put around what run_react returns, so that a wrong value has a line."""
    returns.append(line)
    return value


def literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def play(function: Any, request: str) -> str:
    """JSON for a Script in, JSON for an Outcome out."""
    question, replies, max_steps = json.loads(request)
    prompts: list[str] = []
    calls: list[str] = []

    def llm(prompt: object) -> Any:
        prompts.append(literal(prompt))
        if len(prompts) > max_steps + MOST_EXTRA_CALLS:
            busy = [line for line, turns in loops if turns >= MOST_EXTRA_CALLS]
            raise Endless(busy[0] if busy else 0)
        return replies[len(prompts) - 1] if len(prompts) <= len(replies) else TOO_MANY

    def watched(name: str) -> Any:
        def tool(text: object) -> Any:
            calls.append(f"{name}({literal(text)})")
            return TOOLS[name](text)

        return tool

    # `int` is not watched: an error from a built-in is reported on the line that called it.
    tools = {"int": int, **{name: watched(name) for name in TOOLS}}
    loops.clear()
    returns.clear()
    returned = function(llm, tools, question, max_steps)
    if misfit := shape_fault(returned):
        return json.dumps({"fault": misfit, "line": returns[-1] if returns else None})
    answer, transcript = literal(returned[0]), [literal(entry) for entry in returned[1]]
    return json.dumps(
        {"answer": answer, "transcript": transcript, "prompts": prompts, "calls": calls}
    )


def shape_fault(returned: object) -> str:
    if returned is None and not returns:
        return "It reached its end without returning (answer, transcript)."
    if not (isinstance(returned, tuple) and len(returned) == 2):
        return f"It returned {described(returned)}, not the tuple (answer, transcript)."
    answer, transcript = returned
    if not (answer is None or isinstance(answer, str)):
        return f"The answer is {described(answer)}, not a string or None."
    if not isinstance(transcript, list):
        return f"The transcript is {described(transcript)}, not a list."
    for entry in transcript:
        if not isinstance(entry, str):
            return f"The transcript holds {described(entry)}, which is not a string."
    return ""


def described(value: object) -> str:
    text = literal(value)
    text = text if len(text) <= 80 else text[:80] + "…"
    return text if value is None else f"the {type(value).__name__} {text}"
