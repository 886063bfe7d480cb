"""Build the sandbox's WebAssembly component, whenever the package is built or installed."""

import runpy
import shutil
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ComponentHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        paths = runpy.run_path(str(Path(self.root, "react_core/tools/sandbox/paths.py")))
        target: Path = paths["component_file"]()
        build_data["artifacts"].append(target.relative_to(self.root).as_posix())
        if target.exists():
            return
        with tempfile.TemporaryDirectory() as scratch:
            for source in paths["SOURCES"]:
                shutil.copy(source, scratch)
            shutil.copytree(str(files("tzdata")), Path(scratch, "tzdata"))
            tool = [sys.executable, "-c", "import componentize_py; componentize_py.script()"]
            options = "-q -d world.wit -w sandbox componentize component -o built.wasm"
            subprocess.run([*tool, *options.split()], cwd=scratch, check=True)
            for old in target.parent.glob("*.wasm"):
                old.unlink()
            shutil.move(Path(scratch, "built.wasm"), target)
