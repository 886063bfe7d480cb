"""Solutions to grade: right ones from right.txt, and wrong ones made by editing the plainest."""

import re
from pathlib import Path


def sections(name):
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    _, *parts = re.split(r"^### (.*)\n", text, flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


RIGHT = sections("right.txt")
PLAIN = RIGHT["plain"]
NEEDS_A_PACKAGE = f"import psutil\n{PLAIN}"


def edited(*changes, source=PLAIN):
    """Takes old and new text by turns."""
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source, old
        source = source.replace(old, new)
    return source


def line_of(text, source):
    return source[: source.index(text)].count("\n") + 1


LOOP = "for _ in range(max_steps):"
APPEND = "        transcript.append(reply)\n"
OBSERVE = '        transcript.append("Observation: " + seen)\n'
START = '    transcript = ["Question: " + question]\n'

# The one rule that each breaks, and the edits.
WRONG = {
    "returns only the answer": ("pair", ".strip(), transcript", ".strip()"),
    "returns a string": ("pair", ".strip(), transcript", '.strip(), "".join(transcript)'),
    "returns them swapped": ("pair", "answer[1].strip(), transcript", "transcript, answer[1]"),
    "no label on the question": ("question", '"Question: " + question', "question"),
    "answer not stripped": ("answer", "answer[1].strip()", "answer[1]"),
    "answer cut at a colon": ("answer", "answer[1].strip()", 'answer[0].split(":")[1].strip()'),
    "answer only on line one": ("answer", '(.*)$", reply, re.M)', '(.*)$", reply)'),
    "reply stripped": ("reply", "append(reply)", "append(reply.strip())"),
    "last reply lost": ("reply", APPEND, "", OBSERVE, APPEND + OBSERVE),
    "empty answer missed": ("empty-answer", "if answer:", "if answer and answer[1].strip():"),
    "answer runs on": ("one-line", '(.*)$", reply, re.M)', '(.*)$", reply, re.M | re.S)'),
    "answer from the next line": ("one-line", "Answer:(.*)", r"Answer:\s*(.*)"),
    "answer anywhere": ("answer-label", "^Final", "Final"),
    "tool called twice": (
        "action",
        "try:\n",
        "try:\n                tools[action[1]](action[2])\n",
    ),
    "letters only in a name": ("action", r"(\w+)", "([a-z]+)"),
    "input to the first bracket": ("input", r"(.*)\]\s*$", r"(.*?)\]"),
    "input stripped": ("input", "(action[2])", "(action[2].strip())"),
    "input never empty": ("input", r"\[(.*)", r"\[(.+)"),
    "no label on observations": ("result", "str(tools", '"> " + str(tools'),
    "no str": ("any-result", "str(tools[action[1]](action[2]))", "tools[action[1]](action[2])"),
    "falsy result lost": ("any-result", "(action[2]))", '(action[2]) or "")'),
    "result cut": ("any-result", "(action[2]))", "(action[2]))[:2000]"),
    "wrong words for invalid": ("invalid", " or Final Answer: ...", ""),
    "gives up on invalid": ("invalid", 'seen = "Invalid', 'break\n            "'),
    "colon after unknown tool": ("unknown-tool", "Unknown tool ", "Unknown tool: "),
    "repr of the error": ("tool-error", "str(error)", "repr(error)"),
    "catches too little": ("tool-error", "except Exception", "except ValueError"),
    "action anywhere": ("action-line", '"^Action', '"Action'),
    "action beats answer": ("answer-first", "if answer:", 'if answer and "Action:" not in reply:'),
    "only the question is sent": ("prompt", r'"\n".join(transcript)', "transcript[0]"),
    "the list is sent": ("prompt", r'"\n".join(transcript)', "transcript"),
    "joined by spaces": ("prompt", r'"\n".join', '" ".join'),
    "one step too many": ("limit", "range(max_steps)", "range(max_steps + 1)"),
    "one step too few": ("limit", "range(max_steps)", "range(1, max_steps)"),
    "always ten steps": ("limit", "range(max_steps)", "range(10)"),
    "at most ten steps": ("limit", "range(max_steps)", "range(min(max_steps, 10))"),
    "no limit": ("limit", LOOP, "while True:"),
    "nothing returned at the limit": ("limit", "    return None, transcript\n", ""),
    "words at the limit": ("limit", "return None,", 'return "Stopped",'),
    "failures are free": (
        "every-step",
        *(LOOP, "while max_steps > 0:"),
        *(OBSERVE, OBSERVE + "        max_steps -= bool(action)\n"),
    ),
    "reads the whole transcript": (
        "latest-reply",
        *('(.*)$", reply, re.M)', r'(.*)$", "\n".join(transcript), re.M)'),
    ),
    "forgets old steps": ("any-script", "join(transcript)", "join(transcript[-8:])"),
    "one step only": ("next-step", "    return None, t", "        return None, t"),
    "tools used up": ("next-step", "tools[action[1]]", "tools.pop(action[1])"),
    "reads three lines": ("answer", '(.*)$", reply,', r'(.*)$", "\n".join(reply.split("\n")[:3]),'),
    "empty error replaced": ("any-script", "str(error)", '(str(error) or "unknown")'),
    "zero means ten": ("limit", "range(max_steps)", "range(max_steps or 10)"),
    "global transcript": (
        "fresh-start",
        *("import re\n", "import re\ntranscript = []\n"),
        *(START, '    transcript.append("Question: " + question)\n'),
    ),
    "global step count": (
        "fresh-start",
        *("max_steps):\n" + START, "max_steps, used=[]):\n" + START),
        *(LOOP, "while len(used) < max_steps:\n        used.append(1)"),
    ),
}
