"""A new reply format is one file and one entry."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import react_core
from react_core.formats import NAMES

ROOT = Path(react_core.__file__).parents[1]
READER = """
import re
from react_core.formats.base import StrictFormat
from react_core.run import Act, Finish, Malformed
from react_core.messages import Call

class Arrow(StrictFormat):
    name = "arrow"
    sample = "CALL tool <- input"
    usage = "CALL tool <- input or DONE answer"
    how_to_act = "To use a tool, write CALL tool <- input"
    how_to_finish = "To finish, write DONE answer"

    def read(self, reply, tools):
        if call := re.search(r"^CALL (\\w+) <- (.*)$", reply, re.M):
            return Act((Call(call[1], call[2]),))
        done = re.search(r"^DONE (.*)$", reply, re.M)
        return Finish(done[1]) if done else Malformed("missing-action")

    def spell_call(self, tool, text, number):
        return f"CALL {tool} <- {text}"

    def spell_answer(self, answer, number):
        return f"DONE {answer}"

ARROW = Arrow()
"""
VISIT = """
import json
from playground.engine import Host, ToolRunner, Visitor, respond
from react_core.tools.sandbox import Sandbox

visitor = Visitor(Host(tools=ToolRunner(Sandbox)))
ask = lambda kind, **details: respond({"kind": kind, **details}, visitor)
setup = ask("setup")
draft = {**setup["blank"], "replies": ["Thought: Go.\\nAction: shout[hi]", "Final Answer: HI"]}
unconverted = ask("run", draft={**draft, "format": "arrow"})
replies = ask("convert", draft=draft, name="arrow")["replies"]
draft = {**draft, "format": "arrow", "replies": replies}
print(json.dumps({
    "rules": json.dumps(setup["rules"]),
    "unconverted": unconverted["view"]["steps"][0]["findings"][0],
    "replies": replies,
    "run": ask("run", draft=draft),
    "breaks": ask("breakages", draft=draft, text=replies[0], number=1)["entries"],
    "back": ask("convert", draft=draft, name="classic")["replies"],
}))
"""


def test_one_file_and_one_entry_reach_every_part_of_the_page(tmp_path):
    formats = shutil.copytree(ROOT / "react_core", tmp_path / "react_core") / "formats"
    (formats / "arrow.py").write_text(READER, "utf-8")
    registry = (formats / "__init__.py").read_text("utf-8")
    entry = 'FORMATS = {\n    "arrow": "arrow.ARROW",'
    (formats / "__init__.py").write_text(registry.replace("FORMATS = {", entry), "utf-8")

    env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    visit = [sys.executable, "-c", VISIT]
    seen = json.loads(subprocess.check_output(visit, cwd=tmp_path, env=env))

    assert "arrow: CALL tool <- input" in seen["rules"]
    assert seen["unconverted"]["fix"] == "Thought: Go.\nCALL shout <- hi"
    assert seen["replies"] == ["Thought: Go.\nCALL shout <- hi", "DONE HI"]
    view = seen["run"]["view"]
    assert view["outcome"]["headline"] == "Answers HI at step 2"
    assert not any("findings" in step for step in view["steps"])
    assert "write DONE answer" in view["parts"][0]["instructions"]
    assert "CALL shout <- " in seen["run"]["starter"]
    assert {"unknown-tool", "malformed"} <= {code for _, code, _ in seen["breaks"]}
    assert seen["back"] == ["Thought: Go.\nAction: shout[hi]", "Final Answer: HI"]


def test_nothing_asks_for_a_format_by_its_name():
    """A format has traits. The scanner's `style`, the syntax that it found, is no format."""
    names = "|".join(NAMES)
    by_name = re.compile(rf"""(?:[=!]==?| in) [(\[{{]?["'](?:{names})["']""")
    tests = []
    for path in (p for top in ("react_core", "playground") for p in (ROOT / top).rglob("*.*")):
        if path.suffix not in (".py", ".js") or not by_name.search(text := path.read_text("utf-8")):
            continue
        nodes = ast.walk(ast.parse(text)) if path.suffix == ".py" else ()
        found = [ast.unparse(node) for node in nodes if isinstance(node, ast.Compare)]
        lines = found if path.suffix == ".py" else text.splitlines()
        tests += [(path.name, line) for line in lines if by_name.search(line)]
    assert [test for test in tests if not re.search(r"\bstyle\b|preset|strategy", test[1])] == []
