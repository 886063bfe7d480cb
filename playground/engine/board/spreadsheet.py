"""The class's progress as CSV: a row for each learner."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Mapping, Sequence

from playground.engine.classroom import LessonState, Report
from playground.teaching.lessons.pack import Lesson

# What begins with a letter, and is still read as a truth value or a date.
_A_VALUE = re.compile(
    r"(?i)true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d[\d\W]*"
)
# Where the semicolon is the list separator, a new cell starts after one, even inside quotes.
_A_FORMULA_INSIDE = re.compile(r'(?<=;)(?=[\s"]*[-+=@])')


def progress_csv(reports: Sequence[Report], lessons: Mapping[str, Lesson]) -> str:
    """There are three columns for each lesson that anybody has begun."""
    begun = [name for name in lessons if any(name in report.lessons for report in reports)]
    titles = [_as_text(lessons[name].text.title) for name in begun]
    parts = [f"{title}: {part}" for title in titles for part in ("done", "prediction", "hints")]
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(["name", "lessons done", *parts])
    for report in sorted(reports, key=lambda report: report.name.casefold()):
        done = sum(state.done for state in report.lessons.values())
        cells = [cell for name in begun for cell in _cells(report.lessons.get(name))]
        writer.writerow([_as_text(report.name), done, *cells])
    # Without the byte order mark, Excel reads the file in the machine's own code page.
    return "\ufeff" + file.getvalue()


def _cells(state: LessonState | None) -> tuple[object, ...]:
    if state is None:
        return "", "", ""
    return "yes" if state.done else "no", _as_text(state.vote or ""), state.hints


def _as_text(cell: str) -> str:
    """A spreadsheet takes `=…` for a formula and `1/2` for a date, but not after an apostrophe."""
    cell = _A_FORMULA_INSIDE.sub("'", cell)
    is_plain = not cell or (cell[0].isalpha() and not _A_VALUE.fullmatch(cell))
    return cell if is_plain else f"'{cell}"
