"""Save and Share: the scenario as a file or a link, and its run in other forms."""

from __future__ import annotations

from typing import Literal

from playground.engine.drafts import save_draft
from playground.engine.handout import handout
from playground.engine.running import Answer, Draft, NotRun, run_draft
from playground.engine.visitor import Visitor
from react_core.errors import InputError
from react_core.scenario import export
from react_core.scenario.link import to_fragment
from react_core.scenario.load import load_data
from react_core.scenario.save import file_stem, to_toml


def save(visitor: Visitor, draft: Draft) -> Answer:
    try:
        scenario = load_data(draft)
        return {"name": f"{file_stem(scenario)}.toml", "text": to_toml(scenario)}
    except InputError as error:
        return {"name": "draft.toml", "text": save_draft(draft), "mistake": str(error)}


def share(visitor: Visitor, draft: Draft) -> Answer:
    return {"fragment": to_fragment(load_data(draft))}


def export_run(
    visitor: Visitor, draft: Draft, suffix: Literal["html", "py", "txt", "md", "jsonl"]
) -> Answer:
    try:
        played = run_draft(visitor, "bench", draft)
    except NotRun as reason:
        raise InputError(f"There is no run to export yet. {reason}") from reason
    scenario, trace, findings = played.scenario, played.trace, played.findings
    writers = {
        "html": lambda: handout(scenario, trace, findings),
        "py": lambda: export.as_python(scenario),
        "txt": lambda: export.as_text(trace),
        "md": lambda: export.as_markdown(scenario, trace, findings),
        "jsonl": lambda: export.as_chat_line(trace) + "\n",
    }
    return {"name": f"{file_stem(scenario)}.{suffix}", "text": writers[suffix]()}
