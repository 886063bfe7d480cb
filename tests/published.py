"""Publish the static site, serve it as a plain file host does, and reach its Python."""

import json
import re
import subprocess
import sys
from pathlib import Path

from tests.driver import Server, missing

SUB_PATH = "class/agents"
# A text file, so that the app starts no Python of its own.
_ENGINE = """async ([app, sizes]) => {
  const { fullPython } = await import(`../${app}/transports/full-python.js`);
  window.python = fullPython(sizes, new URL("..", location), { keep: false });
}"""


def publish(root, *arguments, env=None):
    command = [sys.executable, "-m", "playground.cli", "publish", "--out", root / SUB_PATH]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, env=env)
    if "--runtime" in done.stderr:
        missing(done.stderr.partition(". ")[0])
    assert done.returncode == 0, done.stderr
    # Where there is Node.js, this is how a module that the browser lacks shows itself.
    assert "Node.js failed" not in done.stdout, done.stdout
    return root


class Site(Server):
    """`python -m http.server` on a folder that `publish` above has filled."""

    blank_path = "licences/README.txt"

    def __init__(self, root):
        super().__init__(cwd=root)
        self.folder = Path(root, SUB_PATH)
        self.url += f"{SUB_PATH}/"

    def command(self):
        return [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", str(self.port)]

    def engine(self, page):
        """A function that puts messages to the site's Python, all in one worker."""
        (app,) = self.folder.glob("app-*")
        sizes = json.loads(re.search(r"\{.*\}", (app / "site.js").read_text().split(";")[1])[0])
        page.goto(self.url + self.blank_path)
        page.evaluate(_ENGINE, [app.name, sizes["python"]])
        ask = """async (text) => {
          python.knowAsShipped(JSON.parse(text));
          return JSON.stringify(await python.request(JSON.parse(text)));
        }"""
        return lambda message: json.loads(page.evaluate(ask, json.dumps(message)))


def wrong_tools(ask, cases):
    """The id and the result of each case in tools.jsonl that is not what CPython gave."""
    wrong = {}
    for case in cases:
        function = {"name": case["tool"], "arguments": json.dumps(case["input"])}
        call = {"id": "1", "type": "function", "function": function}
        draft = {
            "question": "?",
            "format": "native",
            "tools": case["code"],
            "replies": [json.dumps({"role": "assistant", "tool_calls": [call]})],
            "policy": {"tool_error_text": "{type}: {error}"},
        }
        answer = ask({"kind": "run", "draft": draft})
        said = answer["view"]["steps"][0]["pieces"][-1]["text"] if "view" in answer else answer
        if said != f"Observation (1): {case['expected']}":
            wrong[case["id"]] = said
    return wrong
