"""`react-playground lint`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from playground.cli.common import FAILED_CHECK, argument, flag, say, using
from playground.teaching.prompts import linter
from react_core import limits
from react_core.errors import InputError
from react_core.scenario.text import read_file


def lint(
    file: Annotated[Path, argument("A prompt, as a text file.")],
    as_json: Annotated[bool, flag("--json", "Print the findings as JSON.")] = False,
) -> None:
    """Check a ReAct prompt, and print the place and a remedy for each fault.

    Exits 0 when it has no findings, 1 when it has some, 2 when the file could not be used.
    """
    with using(file):
        text = read_file(file, limits.FILE_BYTES)
        if not text.strip():
            raise InputError("expected a prompt, but the file is empty")
    findings = linter.lint(text)
    if as_json:
        typer.echo(json.dumps({"findings": [asdict(found) for found in findings]}))
    else:
        for found in findings:
            place = f"{file}:{found.line}:{found.column}"
            evidence = " ".join(found.evidence.split())
            report = f"{place}: {found.code}: {found.message}\n  > {evidence}\n  {found.remedy}"
            say(report)
        if not findings:
            say(f"{file}: no findings")
    raise typer.Exit(FAILED_CHECK if findings else 0)
