"""One HTML file with the player and a run in it, which works from disk with no network."""

import base64
import hashlib
import posixpath
import re
from functools import cache
from html import escape
from pathlib import Path
from string import Template

from playground.engine.messages import as_json
from playground.engine.page_setup import loop_code
from playground.engine.run_view import run_view
from react_core.scenario.evaluation import Evaluation

_HERE = Path(__file__).parent
_ENTRY = "pages/handout.js"
_STYLES = ("base.css", "player/player.css", "pages.css")
_SCRIPTED = "The replies are a script, not a real model's."
_IMPORT = re.compile(r'(?<= from ")\.[^"]+')


def handout(run: Evaluation) -> str:
    scenario = run.scenario
    origin = "Replies replayed from a log." if scenario.recorded else _SCRIPTED
    if scenario.recorded_from:
        origin = f"Replies recorded from {scenario.recorded_from}."
    return Template((_HERE / "handout.html").read_text("utf-8")).substitute(
        title=escape(scenario.title or "A ReAct run"),
        description=escape(f"{scenario.description} {origin}"),
        transcript=escape("\n".join(run.trace.transcript)),
        tools=escape(scenario.tools),
        data=_in_script({"view": run_view(run), "loop": loop_code()}),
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
