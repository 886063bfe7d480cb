"""Where the built component is. The build runs this too, so it imports nothing of ours."""

from hashlib import sha256
from pathlib import Path

_HERE = Path(__file__).parent
SOURCES = (_HERE.parent / "guest.py", _HERE / "component.py", _HERE / "world.wit")


def component_file() -> Path:
    """Named after its sources, so that one built from older sources is never used."""
    digest = sha256("".join(path.read_text("utf-8") for path in SOURCES).encode())
    return _HERE / f"cpython-{digest.hexdigest()[:12]}.wasm"
