"""What reading and diagnosing a reply costs at 100,000 characters, against 10,000.

Run with `python -m tests.benchmarks.reading [FORMAT...]`. Exits 1 if any shape costs over 15 times
as much. The diagnosis does all that the forgiving reader does, so this covers both readers.
"""

import gc
import sys
from time import process_time

from react_core.diagnostics.findings.parsing import review
from react_core.diagnostics.wrappers import get_format
from tests.react_core.diagnostics.judging import TOOLS

TARGET = 15
# A start, a part that is repeated to fill the reply, and an end.
SHAPES = {
    "prose": ("", "some words ", ""),
    "spaces after a label": ("Action", " ", "x"),
    "blank lines after a label": ("Action:", "\n", "x"),
    "labels with no input": ("", "Action: search\n", ""),
    "labels in one line": ("", "Action: ", ""),
    "calls in one line": ("", "So. Action: search[a] ", ""),
    "unbalanced calls in sentences": ("", "So. Action: search[[a]\n", ""),
    "many calls": ("", "Action: search[a]\n", ""),
    "many inputs": ("", 'Action: search\nAction Input: "a\n', ""),
    "many answers": ("", "Final Answer: a\n", ""),
    "labels inside an answer": ("Final Answer: see:\n", "Action: a b\n", ""),
    "an imagined trace": ("", "Action: calc[1]\nObservation: 1\n", "Final Answer: 1"),
    "many thoughts": ("", "Thought: a\n", "Action: calc(1)"),
    "opening brackets": ("Action: calc", "[", ""),
    "closing brackets": ("Action: calc[", "] ", "x"),
    "a long name": ("Action: ", "a-", "\nAction Input: 1"),
    "a long input": ("Action: calc('", "1+", "1')"),
    "backticks": ("Thought: ", "`", ":\nAction: calc(1)"),
    "fences": ("Action: calc\nAction Input: ", "```a\n", ""),
    "asterisks": ("", "*", "Action: calc[1]"),
    "think blocks": ("", "<think>a</think>\n", "Action: calc(1)"),
    "unclosed think blocks": ("", "<think>", ""),
    "unclosed tags": ("", "<tool>", ""),
    "unclosed inputs": ("", "<tool>calc</tool><tool_input>", ""),
    "many elements": ("", "<tool>calc</tool><tool_input>1</tool_input>", ""),
    "tools as tags": ("", "<search>a\n", ""),
    "arguments as tags": ("<search>", "<query>a</query>", "</search>"),
    "objects in strings": ("", '"{\\"action\\": 1\n', ""),
    "end tokens": ("Final Answer: a", "</s>", ""),
    "call tokens": ("", "<function=calc>", ""),
    "nested lists": ('{"action": "calc", "action_input": ', "[", ""),
    "nested objects": ("", '{"action": ', ""),
    "nested messages": ("", '{"tool_calls": [', ""),
    "many objects": ("", '{"action": "calc", "action_input": "1"}\n', ""),
    "many near-miss objects": ("", "{'action': 'calc', 'action_input': '1',}\n", ""),
    "objects in a thought": ("", 'a {"b": "c ', "\nAction: calc(1)"),
    "an error early in a list": ('{"action": "calc", "a": [', "1, ", "x {"),
    "spaces in a cut-off object": ('{"action": "calc",', " ", '"b'),
    "quotes in a string": ('{"action": "calc", "action_input": "', 'a"', ""),
    "backslashes": ('{"action": "calc", "action_input": "', "\\", ""),
    "digits": ('{"action": "calc", "action_input": ', "1", "}"),
    "many native calls": ('{"tool_calls": [', '{"function": {"name": "Calc"}}, ', "1]}"),
}


def seconds(reply, format, rounds):
    gc.collect()
    started = process_time()
    for _ in range(rounds):
        review.__wrapped__(reply, TOOLS, format, 1)  # without its cache
    return (process_time() - started) / rounds


def compare(short, long, format, turns):
    """The ratio, and the long reply's cost. Turn about, so that other load hits both alike."""
    tries = [(seconds(short, format, 10), seconds(long, format, 1)) for _ in range(turns)]
    best_short, best_long = map(min, zip(*tries, strict=True))
    return best_long / best_short, best_long


def main(names):
    print(f"{'shape':32}{'worst ratio':>12}  {'under':14}{'slowest at 100,000':>18}")
    worst = 0.0
    for shape, (start, part, end) in SHAPES.items():
        short, long = (start + part * (size // len(part)) + end for size in (10_000, 100_000))
        measured = [(*compare(short, long, get_format(name), 1), name) for name in names]
        # The largest of several noisy ratios is mostly noise, so that format is measured afresh.
        under = max(measured)[2]
        ratio, _ = compare(short, long, get_format(under), 5)
        slowest = max(cost for _, cost, _ in measured)
        print(f"{shape:32}{ratio:11.1f}×  {under:14}{slowest * 1000:15.0f} ms", flush=True)
        worst = max(worst, ratio)
    print(f"\nThe worst is {worst:.1f}×; the target is at most {TARGET}×.")
    return worst > TARGET


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or ["classic", "action-input", "json", "xml", "native"]))
