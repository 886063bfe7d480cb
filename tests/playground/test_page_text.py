"""What the page does to text by itself, with no browser."""

import json
import shutil
import subprocess
from pathlib import Path

import playground
from tests.driver import missing


def results(file, name, calls):
    module = (Path(playground.__file__).parent / "static" / file).as_uri()
    script = f"""
        import {{ {name} }} from {json.dumps(module)};
        console.log(JSON.stringify({json.dumps(calls)}.map((given) => {name}(...given))));
    """
    node = shutil.which("node") or missing("node is not installed")
    return json.loads(subprocess.check_output([node, "--input-type=module", "-e", script]))


def test_enter_indents_as_python_goes_on():
    indents = {
        "def f(x):": 4,
        "def f(x):  # why": 4,
        "def f(\n        x):": 4,
        "def f(x):\n    returned = x": 4,
        "def f(x):\n    return x": 0,
        "def f(x):\n    return '('  # (": 0,
        "def f(x):\n    if x:\n        raise ValueError": 4,
        "def f(x):\n    return [\n        x,": 8,
        "def f(x):\n    return [\n        x,\n    ]": 0,
        "def f(x):\n    return x + \\": 4,
        'def f(x):\n    """It will\n    return x': 4,
        'def f(x):\n    """It will\n    return x"""': 4,
        'def f(x):\n    return """a\nb"""': 0,
        "def f(x):\n    # return x:": 4,
    }
    found = results("editor/textbox.js", "indentAfter", [[code] for code in indents])
    assert dict(zip(indents, map(len, found), strict=True)) == indents


def test_a_shortened_text_says_so_and_ends_with_a_whole_word():
    texts = {
        "Ten, whole": "Ten, whole",
        "Amounts to integer": "Amounts…",
        "a " + "b" * 20: "a bbbbbbb…",
        "🙂" * 10: "🙂" * 10,
        "🙂" * 11: "🙂" * 9 + "…",
    }
    assert results("dom.js", "shorten", [[text, 10] for text in texts]) == list(texts.values())
