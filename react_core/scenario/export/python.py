"""A scenario as a Python program that needs only the public names of `react_core`."""

from __future__ import annotations

import re
from typing import Any

from react_core.scenario.schema import Scenario

_PROGRAM = '''\
"""A ReAct Playground scenario. To run it, install react-playground, then run this file."""

from react_core import run_scenario

{tools}SCENARIO = {scenario}

if __name__ == "__main__":
    result = run_scenario(SCENARIO)
    for entry in result["transcript"]:
        print(entry)
    print()
    for finding in result["findings"]:
        print(f"Finding: {{finding['code']}}: {{finding['message']}}")
    if task := result["task"]:
        print("Task done:" if task["done"] else "Task not done:", task["why"])
    elif "not_judged" in result:
        print("Task not judged:", result["not_judged"])
    print("Stop:", result["stop"])
    print("Answer:", result["answer"])
'''
_TOOLS = "# This is text and not code, so that it runs in the sandbox.\nTOOLS = {}\n\n"
_INDENT = "    "
_WIDTH = 80


def as_python(scenario: Scenario) -> str:
    entries = [
        f"{_INDENT}{_quoted(key)}: {'TOOLS' if key == 'tools' else _value(value, _INDENT)},\n"
        for key, value in scenario.as_data().items()
    ]
    tools = _TOOLS.format(_block(scenario.tools)) if scenario.tools else ""
    return _PROGRAM.format(tools=tools, scenario="{\n" + "".join(entries) + "}")


def _value(value: Any, indent: str) -> str:
    inner = indent + _INDENT
    if isinstance(value, str):
        lines = re.findall(r"[^\n]*\n|[^\n]+", value)
        if len(lines) < 2:
            return _quoted(value)
        return "(\n" + "".join(f"{inner}{_quoted(line)}\n" for line in lines) + f"{indent})"
    if isinstance(value, dict):
        items, ends = [f"{_quoted(k)}: {_value(v, inner)}" for k, v in value.items()], "{}"
    elif isinstance(value, list):
        items, ends = [_value(item, inner) for item in value], "[]"
    else:
        return repr(value)
    line = ", ".join(items)
    if len(inner + line) > _WIDTH or "\n" in line:
        line = "\n" + "".join(f"{inner}{item},\n" for item in items) + indent
    return ends[0] + line + ends[1]


def _quoted(text: str) -> str:
    written = repr(text)
    return written if '"' in text or "'" in text else f'"{written[1:-1]}"'


def _block(source: str) -> str:
    """Line for line as it was typed, and in single quotes, since docstrings have double ones."""
    shown = "".join(c if c in "\n'" else repr(c)[1:-1] for c in source)
    return "'''\\\n" + re.sub(r"'(?=''|'?\Z)", r"\\'", shown) + "'''"
