"""Three runs of a drilled LangGraph agent, as My work keeps them."""

import json
from base64 import b64decode
from pathlib import Path

BUNDLE = (Path(__file__).parents[3] / "frozen" / "drill-v1.json").read_bytes()
FILES = {name: b64decode(data) for name, data in json.loads(BUNDLE)["files"].items()}


def write_folder(folder, files=FILES):
    folder.mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return folder
