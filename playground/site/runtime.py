"""Get Pyodide and the wheels that the engine needs in it, once, and check them."""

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


# As sha256sum writes and checks them, with Pyodide first.
_PINS = Path(__file__).with_suffix(".sha256").read_text("utf-8").splitlines()
PYODIDE, *WHEELS = (Package(file, sha256) for sha256, file in map(str.split, _PINS))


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
