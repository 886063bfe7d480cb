"""docs/commands.md is generated from the program. Run this file to write it again."""

import inspect
from pathlib import Path

import typer.main

from playground.cli.main import app

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
OPENING = """# Commands

`react-playground` alone is `react-playground serve`. Every command exits 2 for a file that it
cannot use, and says why on standard error. `react-playground --version` prints the version.

A file is written whole or not at all. One that is already there and differs is kept beside it, as
`NAME.old`, `NAME.old1` and so on. This page is generated from the program.
"""


def reference():
    sections = [OPENING]
    group = typer.main.get_command(app)
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        rows = []
        for parameter in command.params:
            if parameter.param_type_name == "argument":
                written = parameter.name.upper() + ("..." if parameter.nargs == -1 else "")
            elif parameter.is_flag:
                written = parameter.opts[0]
            else:
                written = f"{parameter.opts[0]} {parameter.metavar or 'N'}"
            note = "Required." if parameter.required else ""
            if parameter.default not in (None, False):
                note = f"Default: `{parameter.default}`."
            rows.append(f"| `{written}` | {f'{parameter.help} {note}'.strip()} |\n")
        summary = inspect.cleandoc(command.help)
        sections.append(f"## {name}\n\n{summary}\n\n| Argument | Is |\n|---|---|\n{''.join(rows)}")
    return "\n".join(sections)


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), f"run: python {__file__}"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
