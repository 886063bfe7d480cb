"""Save and Share: the scenario as a file or a link, and its run in other forms."""

from collections.abc import Callable
from typing import Literal, NotRequired, TypedDict

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from playground.engine.handout import handout
from playground.engine.host import Visitor
from playground.engine.running import Draft, NotRun, run_draft
from react_core.errors import InputError
from react_core.scenario import export
from react_core.scenario.evaluation import Evaluation
from react_core.scenario.link import to_fragment
from react_core.scenario.load import load_data, parse_toml
from react_core.scenario.save import data_to_toml, file_stem, to_toml
from react_core.scenario.schema import Scenario

# Each kind of file that a run is exported as, by the page and by the command.
WRITERS: dict[str, Callable[[Evaluation], str]] = {
    ".html": handout,
    ".txt": lambda run: export.as_text(run.trace),
    ".md": lambda run: export.as_markdown(run.scenario, run.trace, run.findings),
    ".jsonl": lambda run: export.as_chat_line(run.trace) + "\n",
}
DRAFT_MARK = "# A draft with a mistake in it. Open it on the page to mend it.\n"
_OUT_OF_BOUNDS = ("less_than", "greater_than", "too_long", "string_too_long", "string_pattern")


class Download(TypedDict):
    name: str
    text: str
    # Why it is saved as a draft, and not as a scenario.
    mistake: NotRequired[str]


class Link(TypedDict):
    fragment: str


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


def share(visitor: Visitor, draft: Draft) -> Link:
    return {"fragment": to_fragment(load_data(draft))}


def export_run(
    visitor: Visitor, draft: Draft, suffix: Literal["html", "py", "txt", "md", "jsonl"]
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
