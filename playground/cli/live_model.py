"""What `run` adds for a live model: its options, its failures, and recording its replies."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

import typer

from playground.cli.common import complain, give_up, using, write_keeping_old
from react_core.agent import Ended, Request
from react_core.models.live import STOPPED, Live
from react_core.run import Reply
from react_core.scenario.record import with_new_replies
from react_core.scenario.save import to_toml
from react_core.scenario.schema import Scenario
from react_core.trace import Trace


class LiveModel:
    def __init__(self, base_url: str, name: str, record: Path | None) -> None:
        self._live = Live(base_url, name, os.environ.get("OPENAI_API_KEY"))
        self._name, self._record = name, record
        self._failed = self._warned = False

    def __call__(self, request: Request) -> Reply | Ended:
        try:
            reply = self._live(request)
        except KeyboardInterrupt:
            # Like the page's Stop button, Ctrl-C keeps the steps so far.
            self._live.cancel()
            reply = Ended("aborted", STOPPED)
        self._failed = isinstance(reply, Ended)
        if isinstance(reply, Reply) and reply.note and not self._warned:
            self._warned = True
            typer.echo(reply.note, err=True)
        return reply

    def conclude(self, file: Path, scenario: Scenario, trace: Trace) -> bool:
        """Report a failure and save the recording. False if the model failed."""
        failed, self._failed = self._failed, False
        if failed:
            complain(file, trace.reason)
        if self._record and not trace.steps:
            complain(self._record, "not written, because the model gave no reply")
        elif self._record:
            with using(self._record):
                text = to_toml(with_new_replies(scenario, trace, self._name))
                write_keeping_old(self._record, text.encode())
        return not failed


def choose_live_model(
    base_url: str | None, model: str | None, record: Path | None, files: Sequence[Path]
) -> LiveModel | None:
    """Mistakes in the options are caught here, before a call has cost anything."""
    if base_url is None and model is None and record is None:
        return None
    if base_url is None or model is None:
        give_up("a live model needs both --base-url and --model")
    if record:
        if len(files) > 1:
            give_up("--record saves one scenario, so give one file to run")
        check_record(record, files[0])
    return LiveModel(base_url, model, record)


def check_record(record: Path, scenario_file: Path) -> None:
    with using(record):
        if record.is_dir() or not record.parent.is_dir():
            give_up(f"{record}: --record needs a file in a folder that exists")
        if record.exists() and scenario_file.exists() and record.samefile(scenario_file):
            give_up(f"{record}: --record would overwrite this scenario's script")
