"""Bring an interpreter to any state: one that is there already, or a dump and a short replay.

A dump grows with every call, so taking one each time would make a long run quadratic.
"""

from __future__ import annotations

import threading
from contextlib import closing, suppress
from dataclasses import replace

from react_core import limits
from react_core.run import Result
from react_core.tools import outcomes
from react_core.tools.history import Cache, State, changes_state
from react_core.tools.outcomes import Unavailable
from react_core.tools.sandbox import pool
from react_core.tools.sandbox.interpreter import Interpreter

# The range of the work that going back may have to repeat, unless the cache has forgotten a dump.
_REPLAY_SECONDS = (0.01, 0.05)

_dumps: Cache[bytes] = Cache(64 * 2**20, len)
_parked: dict[bytes, Interpreter] = {}
_parking = threading.Lock()


def reach(state: State) -> Result:
    """Do the last thing in a state's history. Raises Unavailable, or SourceError."""
    interpreter, missed = _nearest(state)
    was_parked = interpreter.unsaved_seconds > 0
    try:
        return _reach_from(interpreter, missed, state)
    except Unavailable:
        if not was_parked:
            raise
    # It may have died while it waited, and a sandboxed call is safe to repeat.
    return reach(state)


def reach_together(states: list[State]) -> list[Result] | None:
    """Make a chain of calls in one trip. None if they must be made one at a time."""
    interpreter, missed = _nearest(states[0])
    with closing(interpreter), suppress(Unavailable):
        if missed and not missed[0].parent and _advance(interpreter, missed.pop(0)).failure:
            return None
        results = interpreter.call_together([state.request for state in (*missed, *states)])
        if results and all(map(changes_state, results)) and (dump := interpreter.dump()):
            _dumps.put(states[-1].key, dump)
            return results[len(missed) :]
    return None


def _reach_from(interpreter: Interpreter, missed: list[State], state: State) -> Result:
    try:
        for earlier in missed:
            if not changes_state(result := _advance(interpreter, earlier)):
                raise Unavailable(f"the tools' state could not be restored: {result.text}")
        result = _advance(interpreter, state)
        if changes_state(result):
            if state.parent and not _worth_saving(interpreter):
                _park(state, interpreter)
                return result
            if dump := interpreter.dump():
                _dumps.put(state.key, dump)
                if not state.parent:  # the first call is about to come
                    _park(state, interpreter)
                    return result
            else:
                too_large = outcomes.out_of_memory(limits.CALL_MEGABYTES)
                result = replace(result, text=too_large.text, failure=too_large.failure)
    except BaseException:
        interpreter.close()
        raise
    interpreter.close()
    return result


def _worth_saving(interpreter: Interpreter) -> bool:
    """A dump that is slow to restore, as a long source's is, is taken less often."""
    least, most = _REPLAY_SECONDS
    return interpreter.unsaved_seconds >= min(max(10 * interpreter.restore_seconds, least), most)


def _advance(interpreter: Interpreter, state: State) -> Result:
    return interpreter.call(state.request) if state.parent else interpreter.define(state.request)


def _nearest(state: State) -> tuple[Interpreter, list[State]]:
    """An interpreter in the latest earlier state that we have, and the states in between."""
    missed: list[State] = []
    for earlier in state.parent.back_to_start() if state.parent else ():
        with _parking:
            waiting = _parked.pop(earlier.key, None)
        if waiting:
            return waiting, missed[::-1]
        if dump := _dumps.get(earlier.key):
            return Interpreter(dump), missed[::-1]
        missed.append(earlier)
    return Interpreter(), missed[::-1]


def _park(state: State, interpreter: Interpreter) -> None:
    """Keep an interpreter for the run's next call, in place of the one that waited longest."""
    with _parking:
        displaced = _parked.pop(state.key, None)
        if len(_parked) >= pool.PARKED:
            displaced = _parked.pop(next(iter(_parked)))
        _parked[state.key] = interpreter
    if displaced:
        displaced.close()
