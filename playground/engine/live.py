"""Start, follow and stop a run that a live model continues."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from playground.engine.host import LiveProgress, ModelServer, Visitor
from playground.engine.running import Draft
from react_core.errors import InputError
from react_core.scenario.load import load_data

RunId = Annotated[str, Field(min_length=16, max_length=64)]


def start(visitor: Visitor, run: RunId, draft: Draft, server: ModelServer | None = None) -> None:
    """With no `server`, the host's own model."""
    host = visitor.host
    if server and not visitor.local:
        raise InputError("A visitor cannot choose the model's address.")
    if host.live is None or (server := server or host.model) is None:
        raise InputError("This playground has no live model.")
    host.live.start(run, load_data(draft), server, host, visitor.may_call)


def poll(visitor: Visitor, run: RunId) -> LiveProgress:
    if visitor.host.live is None or (found := visitor.host.live.poll(run)) is None:
        raise InputError("The server restarted, which ended it.")
    progress, evaluation = found
    if evaluation:
        visitor.keep_if_unrepeatable(evaluation)
    return progress


def stop(visitor: Visitor, run: RunId, at_once: bool = True) -> None:
    """Unless `at_once`, the reply that is being written, and paid for, is still collected."""
    if visitor.host.live:
        visitor.host.live.stop(run, at_once)
