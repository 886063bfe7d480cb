"""Compile the modules that a visit loads. `publish` runs this in Pyodide under Node.js."""

import importlib.util
import json
import marshal
import sys
from types import SimpleNamespace
from zipfile import ZipFile

from playground.site.worker import entry

# Flags that say "do not compare this with its source", and a hash that is then not read.
_HEADER = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)
# The rest is compiled in the browser when it is first used, since source is the smaller download.
_FIRST_MESSAGES = ("link", "course", "course-setup")


def write_bytecode(target: str) -> None:
    nothing = SimpleNamespace(
        begin=lambda *_: "", set_alarm=str, end=float, clean=str, set_clock=str, read_clock=bool
    )
    respond = entry.start(nothing)
    for kind in _FIRST_MESSAGES:
        respond(json.dumps({"kind": kind}))

    major, minor = sys.version_info[:2]
    specs = {
        spec.name: spec
        for module in list(sys.modules.values())
        if (spec := getattr(module, "__spec__", None)) and (spec.origin or "").endswith(".py")
    }
    with ZipFile(target, "w") as compiled:
        for spec in specs.values():
            path = spec.origin.replace(f"python{major}{minor}.zip", f"python{major}.{minor}")
            # Docstrings are a fifth of the download. Ours stay, since some describe tools.
            level = 0 if spec.name.startswith(("playground", "react_core")) else 2
            source = spec.loader.get_data(spec.origin)
            code = compile(source, path, "exec", dont_inherit=True, optimize=level)
            compiled.writestr(path.lstrip("/"), _HEADER + marshal.dumps(code))
