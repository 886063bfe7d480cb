"""Findings about how a reply was parsed."""

from __future__ import annotations

from collections.abc import Iterator

from react_core.agent import Agent, Format, Tools
from react_core.diagnostics.diagnosis import equivalent, shorten
from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.findings.transcript import per_step
from react_core.diagnostics.forgiving.faults import FAULTS
from react_core.diagnostics.forgiving.moves import trimmed
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.review import Note, review
from react_core.diagnostics.wrappers import strict_of
from react_core.memo import remembered_with_tools
from react_core.run import Run, Step

_EVIDENCE = 200
# By the kind of fault, or else by the code.
_ADVICE = {
    "call-as-content": "Start the server with this model's tool-call parser and chat template.",
    "invented-observation": "Turn on the stop sequence, and tell the model to wait for the result.",
    "action-ignored": "Ask for one action or one answer in each reply.",
    "text-dropped": "Use a format that can carry this text, or the forgiving reader.",
    "stray-text": "Show the model a plain example, or use the forgiving reader.",
    "repaired": "Correct the prompt too: a strict reader would not have read this as it was meant.",
}


@per_step
def parse_problems(agent: Agent, run: Run, number: int) -> Iterator[Finding]:
    format, step = agent.format, run.steps[number - 1]
    # A fix depends on the step only in a numbered format, or for the id of a leaked call.
    may_leak = format.chat and not step.observations
    label = number if may_leak or "{n}" in strict_of(format).thought_label else 1
    for note in _notes(step.reply, agent.toolbox.tools, format, label):
        spans = tuple(note.spans)
        whole = note.code == "malformed" or not spans
        evidence = step.reply if whole else step.reply[spans[0][0] : spans[-1][1]]
        superseded_by = None
        if note.kind == "missing-input" and format.chat:
            superseded_by = "bad-arguments"
        elif note.code == "malformed" and note.title == FAULTS["cut-off"].title:
            superseded_by = "cut-off"
        yield Finding(
            note.code,
            number,
            note.title,
            note.message,
            shorten(evidence, _EVIDENCE),
            _ADVICE.get(note.kind) or _ADVICE.get(note.code) or f"Use {format.usage}",
            spans,
            note.fix,
            superseded_by=superseded_by,
            # Which models' markup is known keeps growing, and saved expectations must still hold.
            optional=format.chat and note.kind in ("call-as-content", "cut-off", "bad-json"),
        )
    if len(step.written.text) != len(step.reply):
        yield from _cut_by_stop_sequence(agent, step, number)


@remembered_with_tools
def _notes(reply: str, tools: Tools, format: Format, number: int) -> list[Note]:
    return review(format, tools, reply, format.parse(reply, tools), number)


def _cut_by_stop_sequence(agent: Agent, step: Step, number: int) -> Iterator[Finding]:
    """A stop sequence is meant to cut off an invented Observation, but it can cut real text."""
    strict, tools, written = strict_of(agent.format), agent.toolbox.tools, step.written.text
    meant = understand(written, strict, tools).meant
    if meant and not equivalent(meant, understand(step.reply, strict, tools).meant, tools):
        start, end = trimmed(written, len(step.reply), len(written))
        yield Finding(
            "text-dropped",
            number,
            "The stop sequence cut the reply short",
            "The reply's own text has the stop sequence in it, so the loop never saw the rest.",
            shorten(written[start:end], _EVIDENCE),
            "Reword that line, or turn the stop sequence off.",
            ((start, end),),
        )
