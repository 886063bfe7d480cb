"""Save and Share: the scenario as a file or a link, and its run in other forms."""

import base64
import hashlib
import posixpath
import re
from collections.abc import Callable
from functools import cache
from html import escape
from pathlib import Path
from string import Template
from typing import Literal, NotRequired, TypedDict

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from playground.engine.host import Visitor
from playground.engine.messages import as_json
from playground.engine.page_setup import loop_code
from playground.engine.run_view import run_view
from playground.engine.running import Draft, NotRun, run_draft
from react_core.errors import InputError
from react_core.scenario import export
from react_core.scenario.evaluation import Evaluation
from react_core.scenario.link import to_fragment
from react_core.scenario.load import load_data, parse_toml
from react_core.scenario.save import data_to_toml, file_stem, to_toml
from react_core.scenario.schema import Scenario

DRAFT_MARK = "# A draft with a mistake in it. Open it on the page to mend it.\n"
_OUT_OF_BOUNDS = ("less_than", "greater_than", "too_long", "string_too_long", "string_pattern")

_HERE = Path(__file__).parent
_ENTRY = "pages/handout.js"
_STYLES = ("base.css", "player/player.css", "player/detail.css", "pages.css")
_SCRIPTED = "The replies are a script, not a real model's."
_IMPORT = re.compile(r'(?:(?<= from ")|(?<=import\("))\.[^"]+')


class Download(TypedDict):
    name: str
    text: str
    # Why it is saved as a draft, and not as a scenario.
    mistake: NotRequired[str]


def save(visitor: Visitor, draft: Draft) -> Download:
    try:
        scenario = load_data(draft)
        return {"name": f"{file_stem(scenario)}.toml", "text": to_toml(scenario)}
    except InputError as error:
        return {
            "name": "draft.toml",
            "text": DRAFT_MARK + data_to_toml(draft),
            "mistake": str(error),
        }


def share(visitor: Visitor, draft: Draft) -> dict[str, str]:
    return {"fragment": to_fragment(load_data(draft))}


def export_run(
    visitor: Visitor, draft: Draft, suffix: Literal["html", "py", "txt", "md", "jsonl", "json"]
) -> Download:
    try:
        run = run_draft(visitor, draft)
    except NotRun as reason:
        raise InputError(f"There is no run to export yet. {reason}") from reason
    text = export.as_python(run.scenario) if suffix == "py" else WRITERS[f".{suffix}"](run)
    return {"name": f"{file_stem(run.scenario)}.{suffix}", "text": text}


def load_draft(text: str) -> Draft:
    """A draft opens with its mistake. Raises InputError if the page has no field for that."""
    data = parse_toml(text)
    try:
        Scenario.model_validate(data)
    except ValidationError as error:
        if all(map(_can_be_typed, error.errors())):
            return data
    return load_data(data, text).as_data()


def _can_be_typed(mistake: ErrorDetails) -> bool:
    kind, value = mistake["type"], mistake["input"]
    in_a_list = kind == "literal_error" and mistake["loc"][:2] == ("expect", "findings")
    fraction = kind == "int_type" and isinstance(value, float) and abs(value) < 1e300
    table_name = (kind, mistake["loc"]) == ("value_error", ("tables",)) and all(
        isinstance(table, str) for table in value.values()
    )
    return kind.startswith(_OUT_OF_BOUNDS) or in_a_list or fraction or table_name


def handout(run: Evaluation) -> str:
    """One HTML file with the player and a run in it, which works from disk with no network."""
    scenario, view = run.scenario, run_view(run)
    origin = "Replies replayed from a log." if view["logged"] else _SCRIPTED
    if scenario.recorded_from:
        origin = f"Replies recorded from {scenario.recorded_from}."
    return Template((_HERE / "handout.html").read_text("utf-8")).substitute(
        title=escape(scenario.title or "A ReAct run"),
        description=escape(f"{scenario.description} {origin}"),
        transcript=escape("\n".join(run.trace.transcript)),
        tools=escape(scenario.tools),
        data=_in_script({"view": view, "loop": loop_code()}),
        style="".join(map(_static, _STYLES)),
        imports=_in_script({"imports": _modules()}),
        entry=_ENTRY,
        # Derived from the text, so that the text cannot hold it and the file is the same each time.
        nonce=hashlib.sha256(scenario.model_dump_json().encode()).hexdigest()[:32],
    )


def _in_script(data: object) -> str:
    """JSON that cannot end the element that holds it."""
    return as_json(data).replace("<", "\\u003c")


def _static(name: str) -> str:
    return (_HERE.parent / "static" / name).read_text("utf-8")


@cache
def _modules() -> dict[str, str]:
    """The page's own modules as data: addresses, since a file on disk may import no others."""
    modules: dict[str, str] = {}

    def add(name: str) -> str:
        if name not in modules:
            modules[name] = ""  # a type in a comment may lead back here
            folder = posixpath.dirname(name)
            source = _IMPORT.sub(
                lambda m: add(posixpath.normpath(posixpath.join(folder, m[0]))), _static(name)
            )
            modules[name] = (
                f"data:text/javascript;base64,{base64.b64encode(source.encode()).decode()}"
            )
        return name

    add(_ENTRY)
    return modules


# Each kind of file that a run is exported as, by the page and by the command.
WRITERS: dict[str, Callable[[Evaluation], str]] = {
    ".html": handout,
    ".txt": lambda run: export.as_text(run.trace),
    ".md": lambda run: export.as_markdown(run.scenario, run.trace, run.findings),
    ".jsonl": lambda run: export.as_chat_line(run.trace) + "\n",
    ".json": lambda run: export.as_atif(run.scenario, run.trace),
}
