"""`react-playground publish`"""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from playground.cli import options
from playground.cli.common import (
    argument,
    option,
    say,
    stopped_like_ctrl_c,
    using,
    write_keeping_old,
)
from playground.cli.teaching import exit_code_of
from playground.site.build import build_site, digest
from playground.site.runtime import get_runtime
from react_core.errors import InputError
from react_core.scenario.load import load_file

# The hash of each file that was written, so that a later `publish` can tell which were edited.
_MANIFEST = ".published.json"


def publish(
    out: Annotated[Path, option("DIR", "The folder for the site.")],
    files: Annotated[
        list[Path] | None, argument("Scenarios to add to the examples. The first opens.")
    ] = None,
    course: options.Course = None,
    runtime: Annotated[
        Path | None, option("DIR", "A local copy of the browser's Python, to fetch nothing.")
    ] = None,
) -> None:
    """Write the playground as a static site, which runs Python in the visitor's browser.

    The first time, npm and pip fetch that Python.
    """
    scenarios = []
    for file in files or ():
        with using(file):
            scenario = load_file(file)
        scenarios.append(scenario.model_copy(update={"title": scenario.title or file.stem}))
    if course and (code := exit_code_of(course)):
        say("Nothing was published, because the pack has faults.", err=True)
        raise typer.Exit(code)
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: --out needs a folder, and this is a file")
    try:
        runtime = get_runtime(say, runtime)
        site = build_site(runtime, scenarios, course, say)
    except OSError as error:
        raise InputError(str(error)) from error
    with using(out), stopped_like_ctrl_c():
        _write_site(out, site)
    megabytes = sum(map(len, site.values())) / 1e6
    say(f"Wrote the site to {out} ({megabytes:.1f} MB). Its runtime is from {runtime}")
    say(f'To try it: python -m http.server --directory "{out}"')


def _write_site(out: Path, site: Mapping[str, bytes]) -> None:
    """In place, so that the folder's other files, such as .git or CNAME, are left alone."""
    manifest, earlier = None, {}
    with suppress(FileNotFoundError, ValueError, TypeError):
        manifest = (out / _MANIFEST).read_bytes()
        earlier = dict(json.loads(manifest))
    unedited = {
        name: content
        for name, written in earlier.items()
        if (path := out / name).resolve().is_relative_to(out.resolve())
        and path.is_file()
        and digest(content := path.read_bytes()) in str(written).split()
    }
    hashes = {name: digest(content) for name, content in site.items()}
    # First list both the old files and the new, so that a later run knows what this one left.
    old = {name: digest(content) for name, content in unedited.items()}
    both = json.dumps(old | {name: f"{hashes[name]} {old.get(name, '')}" for name in site}).encode()
    out.mkdir(parents=True, exist_ok=True)
    write_keeping_old(out / _MANIFEST, both, manifest)
    unneeded = []
    try:
        for name, content in site.items():
            if name.startswith(("app-", "python/")) and not (out / name).exists():
                unneeded.append(name)
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            write_keeping_old(out / name, content, unedited.get(name))
            if name == "index.html":
                unneeded = []  # A page now refers to them.
    except OSError:
        _remove(out, unneeded)
        raise
    _remove(out, sorted(unedited.keys() - site.keys()))
    write_keeping_old(out / _MANIFEST, json.dumps(hashes).encode(), both)


def _remove(out: Path, names: list[str]) -> None:
    for name in names:
        (out / name).unlink(missing_ok=True)
        for folder in Path(name).parents[:-1]:
            with suppress(OSError):  # It has other files.
                (out / folder).rmdir()
