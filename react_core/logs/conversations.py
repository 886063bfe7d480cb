"""The runs of one conversation: each with the turns before it, or all joined into one."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from react_core import limits
from react_core.logs.logged import LoggedRun
from react_core.run import Author
from react_core.scenario.schema import MOST_FOLLOW_UPS, Earlier

# Without these limits, the files of a conversation would grow as the square of its length.
_MOST_TURNS = 50
_MOST_CHARACTERS = 200_000


def add_earlier_turns(runs: list[LoggedRun]) -> None:
    """Give each run the turns before it."""
    kept: deque[tuple[list[Earlier], int]] = deque()
    size = forgotten = 0
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        if not run.is_follow_up:
            kept, size, forgotten = deque(), 0, 0
        run.earlier = [entry for entries, _ in kept for entry in entries]
        if forgotten:
            run.notes.append("The conversation is long, so its first turns are left out here.")
        if following and following.is_follow_up:
            entries = list(_entries(run))
            kept.append((entries, sum([len(entry.text) for entry in entries])))
            size += kept[-1][1]
            while len(kept) > _MOST_TURNS or size > _MOST_CHARACTERS:
                size, forgotten = size - kept.popleft()[1], forgotten + 1


def join_conversations(runs: list[LoggedRun]) -> list[LoggedRun]:
    """One run for each conversation, or for each stretch of one that is too long to replay."""
    wholes: list[LoggedRun] = []
    size = shown = 0
    for run in runs:
        own = sum([len(entry.text) for entry in _entries(run)])
        whole = wholes[-1] if wholes and run.is_follow_up else None
        if whole and run.steps and _has_room(whole, run, size + own, shown + size + own):
            whole.follow_ups[len(whole.steps)] = run.question or ""
            new = [note for note in dict.fromkeys(run.notes) if note not in whole.notes[:100]]
            whole.notes += [f"Turn {len(whole.follow_ups) + 1}: {note}" for note in new]
            whole.marks += [replace(m, after=m.after + len(whole.steps)) for m in run.marks]
            whole.steps += run.steps
            whole.lines += run.lines
            whole.formats = run.formats if whole.is_chat else whole.formats
            whole.ending, whole.crash = run.ending, run.crash
            whole.expected_answer = run.expected_answer
        else:
            wholes.append(replace(run, steps=list(run.steps)))
            size = shown = sum([len(entry.text) for entry in run.earlier])
        size += own
        # Each turn's transcript has all the turns before it.
        shown += size
    return wholes


def _has_room(whole: LoggedRun, run: LoggedRun, size: int, shown: int) -> bool:
    return (
        whole.ending.how in ("cut-off", "interrupted")
        and len(whole.follow_ups) < MOST_FOLLOW_UPS
        and len(whole.steps) + len(run.steps) < limits.STEPS
        and size < limits.SCENARIO_BYTES / 2
        and shown < limits.TRANSCRIPT_CHARACTERS / 2
    )


def _entries(run: LoggedRun) -> Iterator[Earlier]:
    if run.question is not None:
        yield Earlier(author="you", text=run.question)
    for step in run.steps:
        yield Earlier(author="model", text=step.reply)
        for result in step.results:
            author: Author = "tool" if result else "loop"
            text = result.text if result else "[The log has no result for this call.]"
            yield Earlier(author=author, text=text, failed=bool(result and result.is_error))
