"""`react-playground export`"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

import typer

from playground.cli.common import (
    UNUSABLE,
    ToolMegabytes,
    ToolSeconds,
    TrustedFlag,
    choose_tools,
    complain,
    give_up,
    printable,
    using,
    write_keeping_old,
)
from playground.engine.display.summary import count
from playground.engine.host import Host
from react_core.diagnostics.findings import find
from react_core.diagnostics.findings.finding import Finding
from react_core.errors import InputError
from react_core.scenario.build import play
from react_core.scenario.export import as_chat_line, as_markdown, as_python, as_text
from react_core.scenario.load import load_file
from react_core.scenario.report import unmet
from react_core.scenario.schema import Expect, Scenario
from react_core.trace import Trace


@dataclass
class Subject:
    """A scenario, which is run only if the kind of export asks for its trace."""

    scenario: Scenario
    host: Host

    @cached_property
    def trace(self) -> Trace:
        trace = play(self.scenario, self.host.agent(self.scenario))
        if failed := trace.first_failure("unavailable"):
            number, result = failed
            raise InputError(f"left out, because in step {number} {result.text}")
        return trace

    @cached_property
    def findings(self) -> Sequence[Finding]:
        return find(self.trace)

    @property
    def met_its_expect(self) -> bool:
        expect = self.scenario.expect
        return expect != Expect() and not unmet(expect, self.trace, self.findings)


def _handout(subject: Subject) -> str:
    from playground.engine.handout import handout

    return handout(subject.scenario, subject.trace, subject.findings)


# What each suffix of --out writes for one scenario.
WRITERS: dict[str, Callable[[Subject], str]] = {
    ".html": _handout,
    ".txt": lambda subject: as_text(subject.trace),
    ".md": lambda subject: as_markdown(subject.scenario, subject.trace, subject.findings),
    ".jsonl": lambda subject: as_chat_line(subject.trace) + "\n",
    ".py": lambda subject: as_python(subject.scenario),
}
_MANY = ".jsonl"


def export(
    files: Annotated[list[Path], typer.Argument(help="Scenario files.", readable=False)],
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE",
            help=f"Where to write. Its suffix picks the kind: {', '.join(WRITERS)}.",
            readable=False,
        ),
    ],
    only_expected: Annotated[
        bool,
        typer.Option("--only-expected", help=f"For {_MANY}: keep runs that met their [expect]."),
    ] = False,
    trusted: TrustedFlag = False,
    tool_seconds: ToolSeconds = None,
    tool_megabytes: ToolMegabytes = None,
) -> None:
    """Write a run as an offline page to step through, or in another form.

    Only .jsonl takes several files.
    """
    suffix = out.suffix.lower()
    if suffix not in WRITERS:
        give_up(f"--out must end in one of {', '.join(WRITERS)}, and {out.name} does not")
    if suffix != _MANY and (only_expected or len(files) > 1):
        what = "--only-expected needs" if only_expected else "several files need"
        give_up(f"{what} an --out that ends in {_MANY}")

    host = Host(choose_tools(trusted, tool_seconds, tool_megabytes))
    texts, left_out = [], 0
    for file in files:
        try:
            subject = Subject(load_file(file), host)
            if only_expected and not subject.met_its_expect:
                left_out += 1
            else:
                texts.append(WRITERS[suffix](subject))
        except InputError as error:
            complain(file, error)

    rest = f"; left out {left_out:,} with an unmet [expect], or with none" if left_out else ""
    if not texts:
        give_up(f"{out} was not written, as there is no run to put in it{rest}")
    with using(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        write_keeping_old(out, "".join(texts).encode(errors="backslashreplace"))
    typer.echo(printable(f"Wrote {count(len(texts), 'scenario')} to {out}{rest}"))
    raise typer.Exit(0 if len(texts) + left_out == len(files) else UNUSABLE)
