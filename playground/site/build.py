"""The files of the static site: its pages, and the archives that python-worker.js unpacks."""

import gzip
import hashlib
import io
import json
import re
import shutil
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from string import Template
from typing import TypeAlias
from zipfile import ZipFile

import react_core
from playground.engine import ToolRunner, Visitor, as_json, respond
from playground.engine.messages import HANDLERS
from playground.engine.running import run_draft
from playground.site.runtime import PYODIDE, PYTHON, WHEELS, cache_folder, last_words
from playground.site.worker.entry import COURSE, SCENARIOS, host_of
from react_core.scenario.save import to_toml
from react_core.scenario.schema import Scenario
from react_core.tools.sandbox import Sandbox

Files: TypeAlias = dict[str, bytes]
"""Contents by path, with forward slashes."""

PLAYGROUND = Path(__file__).parents[1]
_LIBRARY = f"lib/python{PYTHON}"
_PACKAGES = f"{_LIBRARY}/site-packages"
_INTERPRETER = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json")
_IN_A_BROWSER = ("__init__.py", "content/", "engine/", "teaching/", "site/__init__", "site/worker/")
# Pydantic's first version does not work in this Python.
_UNUSED = ("pydantic/v1/", "pydantic/mypy.py")
_READ_AS_TEXT = ("react_core/loop.py", "playground/teaching/grading/harness.py")
_PRECOMPILE = Path(__file__).with_name("precompile.mjs")
_ORDER = ("interpreter", "library", "engine")
_KEPT_SECONDS = 7 * 86_400
_COMPILING_SECONDS = 600
_SLOWER = "The Python was not compiled ahead, so it will start more slowly in a browser:"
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
    static = files_in(PLAYGROUND / "static")
    # These change without the Python: a site's own files, and the page's, for a handout.
    page = {f"{_PACKAGES}/playground/static/{path}": data for path, data in static.items()}
    archives = [*python_archives(runtime, say).items(), archive("content", content | page)]
    python = {f"python/{name}": packed for name, packed in archives}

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


def python_archives(runtime: Path, say: Callable[[str], None]) -> Files:
    """By file name, in the order in which the worker takes them. Made once for each version."""
    engine = _engine()
    pins = [package.sha256 for package in (PYODIDE, *WHEELS)]
    builder = [Path(__file__).read_bytes(), _PRECOMPILE.read_bytes()]
    version = digest(repr((pins, builder, sorted(engine.items()))).encode())
    cached = cache_folder() / "bundles" / f"{version}.zip"
    if cached.is_file():
        return dict(_members(cached))

    say("Packing Python for the browser")
    with tarfile.open(runtime / PYODIDE.file) as package:
        pyodide = {
            Path(member.name).name: file.read()
            for member in package
            if (file := package.extractfile(member))
        }
    library = _library(pyodide["python_stdlib.zip"], runtime)
    compiled = _compiled(pyodide, library | engine, say)
    for path, bytecode in compiled.items():
        if path.endswith(_READ_AS_TEXT):
            continue
        files = engine if path in engine else library
        del files[path]
        files[f"{path}c"] = bytecode
    parts = {name: pyodide[name] for name in _INTERPRETER}, library, engine
    packed = dict(map(archive, _ORDER, parts))
    if compiled:
        _keep(cached, packed)
    return packed


def archive(name: str, files: Mapping[str, bytes]) -> tuple[str, bytes]:
    """Compressed here, since a file host may not do it. Named .bin, so that none undoes it."""
    paths = sorted(files)
    index = json.dumps([[path, len(files[path])] for path in paths]).encode()
    packed = gzip.compress(b"".join([index, b"\n", *map(files.__getitem__, paths)]), mtime=0)
    return f"{name}-{digest(packed)}.bin", packed


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def files_in(folder: Path, prefix: str = "") -> Files:
    """Hidden files are left out: a pack's folder may hold .git or .env."""
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return {
        prefix + path.as_posix(): (folder / path).read_bytes()
        for path in paths
        if not any(part.startswith((".", "__pycache__")) for part in path.parts)
    }


def licences(runtime: Path) -> Files:
    found = files_in(PLAYGROUND / "site" / "licences")
    for wheel in WHEELS:
        for path, content in _members(runtime / wheel.file):
            name = Path(path).name
            if ".dist-info/" in path and "LICENSE" in name:
                found[f"{wheel.name}-{wheel.version}-{name.removesuffix('.txt')}.txt"] = content
            elif "/sboms/" in path:
                found[name] = content
    return found


def _engine() -> Files:
    ours = files_in(Path(react_core.__file__).parent, f"{_PACKAGES}/react_core/")
    # The browser has its own Python, and no use for the sandbox's.
    ours = {path: ours[path] for path in ours if path.endswith(".py") and "/testing/" not in path}
    for path, content in files_in(PLAYGROUND).items():
        if path.startswith(_IN_A_BROWSER):
            ours[f"{_PACKAGES}/playground/{path}"] = content
    return ours


def _library(standard: bytes, runtime: Path) -> Files:
    library = {f"{_LIBRARY}/{path}": content for path, content in _members(io.BytesIO(standard))}
    for wheel in WHEELS:
        for path, content in _members(runtime / wheel.file):
            if not (".dist-info/" in path or path.endswith(".pyi") or path.startswith(_UNUSED)):
                library[f"{_PACKAGES}/{path}"] = content
    return library


def _members(file: Path | io.BytesIO) -> Iterator[tuple[str, bytes]]:
    with ZipFile(file) as zipped:
        for member in zipped.infolist():
            if not member.is_dir():
                yield member.filename, zipped.read(member)


def _compiled(pyodide: Files, sources: Files, say: Callable[[str], None]) -> Files:
    """Bytecode for the modules that starting loads, by their source's path. None without Node.js.

    It has to come from the same Python, and Pyodide under Node.js is one.
    """
    if not (node := shutil.which("node")):
        say(f"{_SLOWER} Node.js is not on this machine.")
        return {}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for file, content in pyodide.items():
            (scratch / file).write_bytes(content)
        packages = {path: code for path, code in sources.items() if path.startswith(_PACKAGES)}
        _zip(scratch / "packages.zip", packages)
        try:
            command = [node, str(_PRECOMPILE), name]
            subprocess.run(command, capture_output=True, check=True, timeout=_COMPILING_SECONDS)
        except (OSError, subprocess.SubprocessError) as error:
            say(f"{_SLOWER} Node.js failed.\n{last_words(error)}")
            return {}
        return {path: code for path, code in _members(scratch / "compiled.zip") if path in sources}


def _keep(cached: Path, packed: Files) -> None:
    cached.parent.mkdir(parents=True, exist_ok=True)
    for old in cached.parent.glob("*.zip"):
        if time.time() - old.stat().st_mtime > _KEPT_SECONDS:
            old.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(dir=cached.parent) as scratch:
        _zip(Path(scratch, "bundle"), packed).replace(cached)


def _zip(target: Path, files: Files) -> Path:
    with ZipFile(target, "w") as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return target
