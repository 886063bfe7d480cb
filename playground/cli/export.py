"""`react-playground export`"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from playground.cli import options
from playground.cli.common import (
    UNUSABLE,
    argument,
    complain,
    flag,
    option,
    say,
    using,
    write_keeping_old,
)
from playground.engine.host import Host
from playground.engine.saving import WRITERS
from playground.engine.summary import count
from react_core.errors import InputError
from react_core.scenario.evaluation import Evaluation, evaluate
from react_core.scenario.export import as_python
from react_core.scenario.load import load_file
from react_core.scenario.schema import Expect, Scenario
from react_core.testing.regression import as_test
from react_core.testing.scripted_model import scenarios_in

_SUFFIXES = (*WRITERS, ".py")
_KINDS = ", ".join(_SUFFIXES)
_MANY = ".jsonl"


def export(
    files: Annotated[list[Path], argument("Scenario files.")],
    out: Annotated[Path, option("FILE", f"Where to write. Its suffix picks the kind: {_KINDS}.")],
    only_expected: Annotated[
        bool, flag("--only-expected", f"For {_MANY}: keep runs that met their [expect].")
    ] = False,
    test: Annotated[
        bool, flag("--test", "For .py: write a test of your own agent from this log.")
    ] = False,
    trusted: options.TrustedFlag = False,
    tool_seconds: options.ToolSeconds = None,
    tool_megabytes: options.ToolMegabytes = None,
) -> None:
    """Write a run as an offline page to step through, or in another form.

    Only .jsonl takes several files.
    """
    suffix = out.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(f"--out must end in one of {_KINDS}, and {out.name} does not")
    if suffix != _MANY and (only_expected or len(files) > 1):
        what = "--only-expected needs" if only_expected else "several files need"
        raise InputError(f"{what} an --out that ends in {_MANY}")

    if test and suffix != ".py":
        raise InputError("--test needs an --out that ends in .py")

    host = Host(options.choose_tools(trusted, tool_seconds, tool_megabytes))
    texts, left_out = [], 0
    for file in files:
        try:
            if test:
                texts.append(as_test(scenarios_in(file), partial(complain, file)))
                continue
            scenario = load_file(file)
            if suffix == ".py":
                texts.append(as_python(scenario))
                continue
            unchecked = only_expected and scenario.expect == Expect()
            result = None if unchecked else _evaluate(scenario, host)
            if result is None or (only_expected and result.unmet()):
                left_out += 1
            else:
                texts.append(WRITERS[suffix](result))
        except InputError as error:
            complain(file, error)

    rest = f"; left out {left_out:,} with an unmet [expect], or with none" if left_out else ""
    if not texts:
        raise InputError(f"{out} was not written, as there is no run to put in it{rest}")
    with using(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        write_keeping_old(out, "".join(texts).encode(errors="backslashreplace"))
    say(f"Wrote {count(len(texts), 'scenario')} to {out}{rest}")
    raise typer.Exit(0 if len(texts) + left_out == len(files) else UNUSABLE)


def _evaluate(scenario: Scenario, host: Host) -> Evaluation:
    result = evaluate(scenario, host.agent(scenario))
    if failed := result.trace.first_failure("unavailable"):
        number, failure = failed
        raise InputError(f"left out, because in step {number} {failure.text}")
    return result
