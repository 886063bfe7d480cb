"""Get Pyodide and the wheels that the engine needs in it, once, and check them."""

from __future__ import annotations

import hashlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from react_core.errors import InputError

PYTHON = "3.14"
_PLATFORM = "pyemscripten_2026_0_wasm32"
_CLIENT_SECONDS = 900
_LOCAL_COPY = (
    "Or copy the folder that `publish` names as its runtime from another machine, "
    "and give it with --runtime."
)


@dataclass(frozen=True)
class Package:
    file: str
    sha256: str

    @property
    def name(self) -> str:
        return self.file.split("-")[0]

    @property
    def version(self) -> str:
        return self.file.removesuffix(".tgz").split("-")[1]


PYODIDE = Package(
    "pyodide-314.0.8.tgz", "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
)
WHEELS = (
    Package(
        "annotated_types-0.8.0-py3-none-any.whl",
        "f072f4d804ea359e4eaf198b1af7a8b0943881a87f31bb764f8bf219bb9419e0",
    ),
    Package(
        "markdown_it_py-4.4.0-py3-none-any.whl",
        "54aabf22be5c222fb6267aa11bed4c616658c7cee1ba0dc9bd87a1e3258395ad",
    ),
    Package(
        "mdurl-0.1.2-py3-none-any.whl",
        "84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8",
    ),
    Package(
        "pydantic-2.14.4-py3-none-any.whl",
        "653a2ad9f6d8858529c77c72717d0ea991d6c6837fe683246b2f4b2bbfc3fadc",
    ),
    Package(
        "pydantic_core-2.50.5-cp314-cp314-pyemscripten_2026_0_wasm32.whl",
        "b2910ec0fa5aeb9bef70156f2b79f4783978fdcfaa7b2f1b5d1814458d2e79a1",
    ),
    Package(
        "typing_extensions-4.16.0-py3-none-any.whl",
        "481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8",
    ),
    Package(
        "typing_inspection-0.4.5-py3-none-any.whl",
        "bc210535442b39e1bf2805e0c7a17dfd6a4ace760c84c7f7d16245d23a6b1c39",
    ),
    Package(
        "tzdata-2026.6-py2.py3-none-any.whl",
        "0a10eec6e13ef16b627fabed9a5f2ba61a62b1c67f327305f4e7e412a70b4aec",
    ),
)


def cache_folder() -> Path:
    return user_cache_path("react-playground", appauthor=False)


def get_runtime(say: Callable[[str], None], local: Path | None = None) -> Path:
    """A folder that has every package, with the right hash. Raises InputError."""
    if local:
        for package in (PYODIDE, *WHEELS):
            if not (local / package.file).is_file():
                raise InputError(
                    f"{local} has no {package.file}, so it is not this version's runtime."
                )
            _check(local, package, "Copy it again.")
        return local
    folder = cache_folder() / "runtime"
    folder.mkdir(parents=True, exist_ok=True)
    if not _intact(folder, PYODIDE):
        say(f"Getting Pyodide {PYODIDE.version} with npm (6 MB)")
        _download(folder, [PYODIDE], "npm", [_npm(), "pack", f"pyodide@{PYODIDE.version}"])
    if wheels := [wheel for wheel in WHEELS if not _intact(folder, wheel)]:
        say(f"Getting {', '.join(wheel.name for wheel in wheels)} with pip")
        command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:"]
        command += ["--python-version", PYTHON, "--platform", _PLATFORM]
        _download(folder, wheels, "pip", [*command, *(f"{w.name}=={w.version}" for w in wheels)])
    return folder


def last_words(error: OSError | subprocess.SubprocessError) -> str:
    said = (getattr(error, "stderr", b"") or b"").decode(errors="replace").strip()
    return said[-600:] or str(error)


def _npm() -> str:
    if npm := shutil.which("npm"):
        return npm
    raise InputError(
        "Python for the browser comes as an npm package, and npm is not on this machine. "
        f"Install Node.js, which includes it, and run this again. {_LOCAL_COPY} "
        "Or let GitHub build the site: see docs/publish.md."
    )


def _download(folder: Path, packages: Sequence[Package], client: str, command: list[str]) -> None:
    """Only a whole file with the right hash enters the cache."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        try:
            subprocess.run(
                command, cwd=scratch, capture_output=True, check=True, timeout=_CLIENT_SECONDS
            )
        except (OSError, subprocess.SubprocessError) as error:
            raise InputError(
                f"{client} could not get the browser's Python. Check the network, and {client}'s "
                f"proxy and registry settings. {_LOCAL_COPY}\n{last_words(error)}"
            ) from None
        for package in packages:
            _check(Path(scratch), package, f"Check which registry {client} uses. {_LOCAL_COPY}")
            Path(scratch, package.file).replace(folder / package.file)


def _intact(folder: Path, package: Package) -> bool:
    path = folder / package.file
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == package.sha256


def _check(folder: Path, package: Package, advice: str) -> None:
    if not _intact(folder, package):
        raise InputError(
            f"{package.file} does not have its pinned hash, so it was not used. {advice}"
        )
