"""Load a learner's `run_react`, play a script against it, and record all that it did.

The same `play` drives the real function. For the learner's, this file's text is sent to wherever
tools run, so it imports only the standard library.
"""

import ast
import inspect
import json
import sys
from collections.abc import Iterator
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
    if not callable(function):
        raise _not_defined(tree)
    if fault := _signature_fault(function):
        line = max((node.lineno for node in _definitions(tree)), default=None)
        raise Stopped(f"{fault} Write: def {SIGNATURE}:", line)
    return function


def _definitions(tree: ast.AST) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    kinds = ast.FunctionDef, ast.AsyncFunctionDef
    return [node for node in ast.walk(tree) if isinstance(node, kinds) and node.name == "run_react"]


def _not_defined(tree: ast.Module) -> Stopped:
    from difflib import get_close_matches

    for outer in tree.body:
        if isinstance(outer, ast.FunctionDef | ast.ClassDef) and outer.name != "run_react":
            for inner in _definitions(outer):
                message = f"run_react is inside {outer.name}. Define it at the top level."
                return Stopped(message, inner.lineno)
    lines = {node.name: node.lineno for node in tree.body if isinstance(node, ast.FunctionDef)}
    for near in get_close_matches("run_react", lines.keys() - {"run_react"}, 1, 0.5):
        return Stopped(f"There is no run_react. Should {near} have that name?", lines[near])
    return Stopped(f"There is no function {SIGNATURE}.")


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
    """Call _on_turn in each `while` test, and _on_return in each `return` of run_react."""

    def hook(name: str, line: int, *arguments: ast.expr) -> ast.Call:
        return ast.Call(ast.Name(name, ast.Load()), [ast.Constant(line), *arguments], [])

    for node in ast.walk(tree):
        if isinstance(node, ast.While):
            node.test = ast.BoolOp(ast.And(), [hook("__on_turn__", node.lineno), node.test])
    for function in _definitions(tree):
        for node in _own_returns(function):
            node.value = hook("__on_return__", node.lineno, node.value or ast.Constant(None))


def _own_returns(function: ast.AST) -> Iterator[ast.Return]:
    for child in ast.iter_child_nodes(function):
        if isinstance(child, ast.Return):
            yield child
        elif not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield from _own_returns(child)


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
    returns.append(line)
    return value


def literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def play(function: Any, request: str) -> str:
    """JSON for a Script in, JSON for a ScriptOutcome out."""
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
                return TOOLS[name](text)
            except (KeyError, Outage) as error:
                raised.append(error)
                raise

        return tool

    tools = {"int": int, **{name: watched(name) for name in TOOLS}}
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
    answer, transcript = literal(returned[0]), [literal(entry) for entry in returned[1]]
    return json.dumps(
        {"answer": answer, "transcript": transcript, "prompts": prompts, "calls": calls}
    )


def _shape_fault(returned: object) -> str:
    if returned is None and not returns:
        return "It reached its end without returning (answer, transcript)."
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
