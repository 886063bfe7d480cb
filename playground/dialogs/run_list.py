"""The runs of an imported log, with their outcomes and findings, to filter and pick from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st

from playground.components import text
from playground.components.channel import choose
from playground.dialogs.downloads import download
from playground.engine.display import summary
from react_core.findings import find
from react_core.scenario.build import play
from react_core.scenario.export import as_chat_line
from react_core.scenario.importing import KINDS, Imported, ImportedRun
from react_core.scenario.report import unmet

# Each run is replayed to find its outcome, while the rest of a room waits its turn.
_MOST_RUNS = 2_000
_MOST_ROWS = 500
_MOST_SET_ASIDE = 200


@dataclass(frozen=True)
class Row:
    number: int
    run: ImportedRun
    outcome: str
    codes: tuple[str, ...]
    # None when the log gives no right answer to check against.
    right: bool | None

    @property
    def tags(self) -> list[str]:
        verdict = {True: ["right answer"], False: ["wrong answer"], None: []}[self.right]
        return [*verdict, *(self.codes or ["no findings"])]


@dataclass(frozen=True)
class Listing:
    imported: Imported
    rows: list[Row]


def list_runs(imported: Imported) -> Listing:
    if len(imported.runs) > _MOST_RUNS:
        rest = f"The log has {len(imported.runs):,} runs; the import command reads them all."
        imported = replace(imported, runs=imported.runs[:_MOST_RUNS], notes=[rest, *imported.notes])
    return Listing(imported, [_row(number, run) for number, run in enumerate(imported.runs, 1)])


def choose_run(listing: Listing) -> ImportedRun | None:
    imported = listing.imported
    found = f"{summary.count(len(listing.rows), 'run')}, read as: {KINDS[imported.kind]}."
    text.note("import-notes", "\n".join([found, *imported.notes]))
    if aside := imported.set_aside:
        with st.expander(f"Set aside, as no part of a run: {summary.count(len(aside), 'line')}"):
            lines = [f"{number}: {line[:200]}" for number, line in aside[:_MOST_SET_ASIDE]]
            more = ["…"] if len(aside) > len(lines) else []
            st.container(height=160).text("\n".join(lines + more))

    rows = _filtered(listing.rows) if len(listing.rows) > 1 else listing.rows
    shown = [
        [row.number, row.run.scenario.question[:200], row.outcome, ", ".join(row.tags)]
        for row in rows[:_MOST_ROWS]
    ]
    number = choose("runs", "import-runs", {"rows": shown, "matching": len(rows)})
    if len(listing.rows) > 1:
        _offer_training_file(rows)
    return next((row.run for row in rows if row.number == number), None)


def _row(number: int, run: ImportedRun) -> Row:
    trace = play(run.scenario)
    findings, expect = find(trace), run.scenario.expect
    right = None if expect.answer is None else not unmet(expect, trace, findings)
    codes = tuple(dict.fromkeys(finding.code for finding in findings))
    return Row(number, run, summary.headline(trace), codes, right)


def _filtered(rows: Sequence[Row]) -> list[Row]:
    counts = Counter(tag for row in rows for tag in row.tags)
    left, right = st.columns(2)
    words = left.text_input("Find in the title or question").lower()
    tags = right.multiselect(
        "Only runs with", sorted(counts), format_func=lambda tag: f"{tag} ({counts[tag]:,})"
    )
    return [
        row
        for row in rows
        if words in f"{row.run.scenario.title} {row.run.scenario.question}".lower()
        and set(tags) <= set(row.tags)
    ]


def _offer_training_file(rows: Sequence[Row]) -> None:
    def lines() -> str:
        return "".join(as_chat_line(play(row.run.scenario)) + "\n" for row in rows)

    download(f"Save {summary.count(len(rows), 'run')} as chat JSON Lines", "runs.jsonl", lines)
