"""A teacher's own scenarios and pack, laid out alike for `publish` and for the worker."""

from __future__ import annotations

from pathlib import Path

from playground.engine import Host, ToolRunner
from react_core.scenario.load import load_file

SCENARIOS = "site/scenarios"
COURSE = "site/course"


def host_of(root: Path, tools: ToolRunner) -> Host:
    own = tuple(map(load_file, sorted((root / SCENARIOS).glob("*.toml"))))
    course = None
    if (root / COURSE).is_dir():
        from playground.teaching.lessons.pack import load_pack

        course = load_pack(root / COURSE)
    return Host(tools, opening=own[0] if own else None, examples=own, course=course)
