"""The files of the static site."""

import gzip
import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from string import Template

from playground.engine import ToolRunner, Visitor, as_json, respond
from playground.engine.messages import HANDLERS
from playground.engine.running import run_draft
from playground.site.bundle import PLAYGROUND, Files, archives, digest, files_in, licences
from playground.site.worker.entry import COURSE, SCENARIOS, host_of
from react_core.scenario.save import to_toml
from react_core.scenario.schema import Scenario
from react_core.tools.sandbox import Sandbox

PAGES = ("", "course/", "write-the-loop/", "compare/", "prompt/")
# For /course, some hosts turn to course/, and others look for course.html.
_PAGE_FILES = [
    *(f"{page}index.html" for page in PAGES),
    *(f"{page[:-1]}.html" for page in PAGES if page),
]
_STARTER = 'import { startSite } from "./transports/site.js";\n\nstartSite(%s);\n'
_SERVICE_WORKER = "transports/service-worker.js"
# These answers never change, so they are written out and need no Python.
_FIXED = [kind for kind in HANDLERS if kind.endswith("setup") or kind == "log-kinds"]
_INDENT_AND_COMMENT = re.compile(rb"^[ \t]*(?://.*|/\*(?s:.*?)\*/)?", re.MULTILINE)


def build_site(
    runtime: Path, scenarios: Sequence[Scenario], course: Path | None, say: Callable[[str], None]
) -> Files:
    """In an order that keeps a site working while it is written over: the pages come last."""
    content = own_files(scenarios, course)
    python = {f"python/{name}": packed for name, packed in archives(runtime, content, say).items()}

    static = files_in(PLAYGROUND / "static")
    app = {path: slimmed(path, source) for path, source in static.items()} | _answers(content)
    service_worker = app.pop(_SERVICE_WORKER)
    sizes = {path: len(packed) for path, packed in python.items()}
    app["site.js"] = (_STARTER % as_json({"python": sizes, "fixed": _FIXED})).encode()
    version = digest(repr(sorted(app.items())).encode())
    app = {f"app-{version}/{path}": data for path, data in app.items()}

    site = {"version": version, "pages": PAGES, "files": list(app), "python": list(python)}
    return {
        **python,
        **app,
        **{f"licences/{name}": text for name, text in licences(runtime).items()},
        ".nojekyll": b"",
        **{file: _page(file, f"app-{version}") for file in _PAGE_FILES},
        "service-worker.js": f"const SITE = {as_json(site)};\n".encode() + service_worker,
    }


def own_files(scenarios: Sequence[Scenario], course: Path | None) -> Files:
    pack = files_in(course, f"{COURSE}/") if course else {}
    content = {path: data for path, data in pack.items() if path.endswith(".toml")}
    for number, scenario in enumerate(scenarios):
        content[f"{SCENARIOS}/{number:04}.toml"] = to_toml(scenario).encode()
    return content


def slimmed(path: str, source: bytes) -> bytes:
    """Without indents and comment lines, since a file host may compress nothing."""
    may_have_long_string = any(line.count(b"`") % 2 for line in source.splitlines())
    if may_have_long_string or not path.endswith((".js", ".css")):
        return source
    return _INDENT_AND_COMMENT.sub(b"", source)


def _answers(content: Files) -> Files:
    with tempfile.TemporaryDirectory() as root:
        for path, data in content.items():
            Path(root, path).parent.mkdir(parents=True, exist_ok=True)
            Path(root, path).write_bytes(data)
        visitor = Visitor(host_of(Path(root), ToolRunner(Sandbox)), local=True)
        answers = {kind: respond({"kind": kind}, visitor) for kind in _FIXED}
    draft = answers["setup"]["opening"]["draft"]
    run = respond({"kind": "run", "draft": draft}, visitor)
    # A run that needs a package or the real time waits for the browser's Python.
    trace = run_draft(visitor, draft).trace if "view" in run else None
    is_fixed = trace and not trace.first_failure("sandbox") and ("now" in draft or not trace.clock)
    answers["setup"]["openingRun"] = run if is_fixed else None
    return {
        f"answers/{kind}.bin": gzip.compress(as_json(answer).encode(), mtime=0)
        for kind, answer in answers.items()
    }


def _page(file: str, app: str) -> bytes:
    template = Template(Path(__file__).with_name("index.html").read_text("utf-8"))
    return template.substitute(app="../" * file.count("/") + app).encode()
