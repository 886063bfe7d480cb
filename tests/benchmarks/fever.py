"""Import the ReAct paper's 500 FEVER runs, replay them, and compare with what was recorded.

Usage: python tests/benchmarks/fever.py FEVER.ipynb (or a file of its printed output)
"""

import ast
import json
import re
import sys
from collections import Counter
from pathlib import Path

from react_core.diagnostics.findings import find
from react_core.logs import import_bytes
from react_core.scenario.build import play
from react_core.scenario.load import load_text
from react_core.scenario.save import to_toml

ABOUT_BEHAVIOUR = {
    "observation-ignored",
    "no-thought",
    "unsupported-answer",
    "failure-as-success",
    "gave-up-early",
    "instruction-in-observation",
    "context-bloat",
    "no-answer",
}


def printed_runs(path):
    """Each run's steps and summary, read with none of the importer's code."""
    text = path.read_text("utf-8")
    if path.suffix == ".ipynb":
        outputs = [out for cell in json.loads(text)["cells"] for out in cell.get("outputs", [])]
        text = "".join(line for out in outputs for line in out.get("text", []))
    step = re.compile(r"^(Thought \d+: .*?)\n(Observation \d+: [^\n]*)", re.M | re.S)
    return [
        (step.findall(block), ast.literal_eval(re.search(r"^\{'steps'.*", block, re.M)[0]))
        for block in text.split("-----------\n")
        if "gt_answer" in block
    ]


def measure(path):
    counts = Counter()
    imported = import_bytes(path.read_bytes())
    for run, (steps, summary) in zip(imported.runs, printed_runs(path), strict=True):
        scenario = load_text(to_toml(run.scenario))
        trace = play(scenario)
        codes = {finding.code for finding in find(trace)}
        recorded = [text for step in steps for text in step if "Episode finished" not in text]
        same = trace.transcript[1:] == recorded and trace.answer == (summary["answer"] or None)
        calls = [(reply.split("\nAction")[-1][3:], seen.partition(":")[2]) for reply, seen in steps]
        repeats = len(set(calls)) < len(calls)
        right = trace.answer == scenario.expect.answer == summary["gt_answer"]
        counts.update(
            runs=1,
            same_steps_and_answer=int(same),
            step_limit_with_no_answer=int((trace.stop, trace.answer) == ("step-limit", None)),
            right=int(right),
            repeat_a_call=int(repeats),
            repeats_found=int(repeats and "repeated-action" in codes),
            right_with_another_finding=int(right and bool(codes & ABOUT_BEHAVIOUR)),
        )
    return {**counts, "lines_set_aside": len(imported.set_aside)}


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    result = measure(Path(sys.argv[1]))
    for name, number in result.items():
        print(f"{name.replace('_', ' '):28}{number:6,}")
    print(f"{'accuracy':28}{result['right'] / result['runs']:6.1%}")
