"""Load a learner's `run_react`, play a script against it, and record all that it did.

The same `play` drives the real function. For the learner's, this file's text is sent to wherever
tools run, so it imports only the standard library.
"""

import ast
import inspect
import json
import sys
from difflib import get_close_matches
from types import ModuleType
from typing import Any

PARAMETERS = ("llm", "tools", "question", "max_steps")
SIGNATURE = f"run_react({', '.join(PARAMETERS)})"
# What `llm` says once the script has run out. It ends most loops that went too far.
TOO_MANY = "Final Answer: one call too many"
MOST_EXTRA_CALLS = 20
MOST_TURNS = 20_000
_ENDLESS = "This loop never ends."

# [line, turns] of the `while` loops that are running, outermost first.
loops: list[list[int]] = []
# The lines of the `return` statements that run_react has taken.
returns: list[int] = []


class Stopped(BaseException):
    """A mistake that ends the run. The learner's `except Exception` does not catch it."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(f"{line or 0}: {message}")


class Outage(Exception):
    pass


def _fetch(text: str) -> str:
    raise Outage(text)


# Each tool, and what the learner is told that it does.
TOOLS: dict[str, tuple[Any, str]] = {
    "int": (int, "is the built-in, which raises ValueError for a word"),
    "upper": (str.upper, "returns its input in capitals"),
    "count": (len, "returns its input's length, as an int"),
    "note_v2": (lambda text: text.replace("|", "\n"), "turns each | into a newline"),
    "forget": (lambda text: None, "returns None"),
    "flood": (lambda text: text * 3_000, "returns its input 3,000 times"),
    "lookup": ({}.__getitem__, "raises KeyError"),
    "fetch": (_fetch, "raises an exception of a class of its own"),
}


def load(source: str, filename: str) -> Any:
    """Run the learner's source as a module, and return its run_react."""
    try:
        tree = ast.parse(source, filename)
        _add_hooks(tree)
        code = compile(ast.fix_missing_locations(tree), filename, "exec")
    except SyntaxError as error:
        raise Stopped(f"{type(error).__name__}: {error.msg}", error.lineno) from None
    except (RecursionError, MemoryError):
        raise Stopped("The code is nested too deeply to be read.") from None
    module = sys.modules["solution"] = ModuleType("solution")
    vars(module).update(__on_turn__=_on_turn, __on_return__=_on_return)
    exec(code, vars(module))
    function = vars(module).get("run_react")
    kinds = ast.FunctionDef, ast.AsyncFunctionDef
    lines = {node.name: node.lineno for node in ast.walk(tree) if isinstance(node, kinds)}
    if not callable(function):
        for near in get_close_matches("run_react", lines, 1, 0.5):
            if near == "run_react":
                raise Stopped("Define run_react at the top level, with no indent.", lines[near])
            raise Stopped(f"There is no run_react. Should {near} have that name?", lines[near])
        raise Stopped(f"There is no function {SIGNATURE}.")
    if fault := _signature_fault(function):
        raise Stopped(f"{fault} Write: def {SIGNATURE}:", lines.get("run_react"))
    return function


def _signature_fault(function: Any) -> str:
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        return "run_react must be a plain function, not async."
    if inspect.isgeneratorfunction(function):
        return "run_react must return its result, not yield it."
    signature = inspect.signature(function, follow_wrapped=False)
    try:
        names = tuple(signature.bind(*PARAMETERS).arguments)
    except TypeError:
        return "run_react must take four arguments, by position."
    if names != PARAMETERS and set(names) == set(PARAMETERS):
        return "The parameters of run_react are in the wrong order."
    return ""


def _add_hooks(tree: ast.Module) -> None:
    """Call _on_turn in each `while` test, and _on_return in each `return`."""

    def hook(name: str, line: int, *arguments: ast.expr) -> ast.Call:
        return ast.Call(ast.Name(name, ast.Load()), [ast.Constant(line), *arguments], [])

    for node in ast.walk(tree):
        if isinstance(node, ast.While):
            node.test = ast.BoolOp(ast.And(), [hook("__on_turn__", node.lineno), node.test])
        elif isinstance(node, ast.Return) and node.value:
            node.value = hook("__on_return__", node.lineno, node.value)


def _on_turn(line: int) -> bool:
    """Count a turn of the `while` on this line, so that an endless one can be named."""
    if line in [loop[0] for loop in loops]:
        while loops[-1][0] != line:
            loops.pop()
    else:
        loops.append([line, 0])
    loops[-1][1] += 1
    if loops[-1][1] > MOST_TURNS:
        raise Stopped(_ENDLESS, line)
    return True


def _on_return(line: int, value: object) -> object:
    """Note the line, so that a wrong value can be traced to it."""
    if sys._getframe(1).f_code.co_name == "run_react":
        returns.append(line)
    return value


def literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def play(function: Any, request: str) -> str:
    """Takes a Script as JSON. Gives JSON: each value that is compared, under its label."""
    question, replies, max_steps = json.loads(request)
    prompts: list[str] = []
    calls: list[str] = []
    raised: list[Exception] = []

    def llm(prompt: object) -> Any:
        prompts.append(literal(prompt))
        if len(prompts) > max_steps + MOST_EXTRA_CALLS:
            busy = [line for line, turns in loops if turns >= MOST_EXTRA_CALLS]
            raise Stopped(_ENDLESS, busy[0]) if busy else Stopped("It never stops calling llm.")
        return replies[len(prompts) - 1] if len(prompts) <= len(replies) else TOO_MANY

    def watched(name: str) -> Any:
        def tool(text: object) -> Any:
            calls.append(f"{name}({literal(text)})")
            try:
                return TOOLS[name][0](text)
            except (KeyError, Outage) as error:
                raised.append(error)
                raise

        return tool

    tools = {name: watched(name) for name in TOOLS} | {"int": int}
    loops.clear()
    returns.clear()
    try:
        returned = function(llm, tools, question, max_steps)
    except Exception as error:
        if error not in raised:
            raise
        message = f"It did not catch the tool's {type(error).__name__}: {error}"
        raise Stopped(message).with_traceback(error.__traceback__) from None
    if fault := _shape_fault(returned):
        raise Stopped(fault, returns[-1] if returns else None)
    values = {"calls of llm": str(len(prompts)), "answer": literal(returned[0])}
    values |= {f"transcript[{n}]": literal(entry) for n, entry in enumerate(returned[1])}
    values |= {f"tool call {n}": call for n, call in enumerate(calls, 1)}
    return json.dumps(values | {f"prompt {n}": prompt for n, prompt in enumerate(prompts, 1)})


def _shape_fault(returned: object) -> str:
    if returned is None and not returns:
        return "It ended without returning (answer, transcript)."
    if not (isinstance(returned, tuple) and len(returned) == 2):
        return f"It returned {_described(returned)}, not the tuple (answer, transcript)."
    answer, transcript = returned
    if not (answer is None or isinstance(answer, str)):
        return f"The answer is {_described(answer)}, not a string or None."
    if not isinstance(transcript, list):
        return f"The transcript is {_described(transcript)}, not a list."
    for entry in transcript:
        if not isinstance(entry, str):
            return f"The transcript holds {_described(entry)}, which is not a string."
    return ""


def _described(value: object) -> str:
    text = literal(value)
    text = text if len(text) <= 80 else text[:80] + "…"
    return text if value is None else f"the {type(value).__name__} {text}"
