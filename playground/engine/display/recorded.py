"""What a fork of an imported run needs from its author."""

from __future__ import annotations

from typing import Any

from react_core.scenario.schema import RecordedCall, Scenario
from react_core.trace import Trace


def missing_result(scenario: Scenario, trace: Trace) -> dict[str, Any] | None:
    """The first call that got no result from the log, with its `index` if it has an entry."""
    for number, step in enumerate(trace.steps, 1):
        for seen in step.observations:
            failure = seen.result and seen.result.failure
            if not (seen.call and failure and failure.kind in ("unrecorded", "unanswered")):
                continue
            made = (seen.call.tool, seen.call.input)
            empty = (
                index
                for index, entry in enumerate(scenario.recorded)
                if entry.observation is None and (entry.tool, entry.call.input) == made
            )
            keys = RecordedCall.keys_of(seen.call)
            return {"step": number, "entry": keys, "index": next(empty, None)}
    return None
