"""The bundled examples. A folder is a group, and the numbers in the names set the order."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from react_core.scenario.load import load_file
from react_core.scenario.schema import Scenario

FOLDER = Path(__file__).parents[1] / "content" / "examples"


@dataclass(frozen=True)
class BundledExample:
    group: str
    path: Path
    scenario: Scenario


@cache
def examples() -> dict[str, BundledExample]:
    """Every example by its name."""
    return {
        _unnumbered(path.stem): BundledExample(
            _unnumbered(path.parent.name).replace("-", " ").capitalize(), path, load_file(path)
        )
        for path in sorted(FOLDER.glob("*/*.toml"))
    }


def opening() -> Scenario:
    """The example that the page opens on."""
    return next(iter(examples().values())).scenario


def _unnumbered(name: str) -> str:
    return name.partition("-")[2]
