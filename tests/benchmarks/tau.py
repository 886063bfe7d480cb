"""How often each finding fires on tau-bench's successful conversations, and on its failed ones.

Usage: python -m tests.benchmarks.tau FILE [--half 0|1] [--show]

FILE is one of tau-bench's `historical_trajectories`. `--half` keeps every other task, and `--show`
prints each finding that counts towards the last row.
"""

import argparse
import json
from pathlib import Path

from react_core.diagnostics.findings import find
from react_core.logs import import_bytes
from react_core.scenario.build import play

# These report what a tool did, and say nothing about the model.
NOT_COUNTED = {"tool-error", "context-bloat"}
ANY_OTHER = "any but tool-error and context-bloat"


def findings_of(conversation):
    """Through the importer, a turn at a time, as `import` and then `run` would go."""
    imported = import_bytes(json.dumps(conversation["traj"]).encode())
    return [found for run in imported.runs for found in find(play(run.scenario))]


def rates(conversations, findings):
    """For each code, the share of the successful conversations and of the failed that have it."""
    groups = ([], [])
    for conversation, found in zip(conversations, findings, strict=True):
        codes = {one.code for one in found}
        groups[conversation["reward"] < 1].append(
            codes | {ANY_OTHER} if codes - NOT_COUNTED else codes
        )
    seen = {code for group in groups for codes in group for code in codes}
    return {
        code: [sum(code in codes for codes in group) / len(group) for group in groups]
        for code in [*sorted(seen - {ANY_OTHER}), ANY_OTHER]
    }


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--half", type=int, choices=(0, 1))
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    conversations = json.loads(options.file.read_bytes())
    if options.half is not None:
        tasks = sorted({one["task_id"] for one in conversations})[options.half :: 2]
        conversations = [one for one in conversations if one["task_id"] in tasks]
    findings = [findings_of(one) for one in conversations]
    for one, found in zip(conversations, findings, strict=True) if options.show else ():
        for finding in found:
            if finding.code not in NOT_COUNTED:
                name = f"task {one['task_id']}, trial {one['trial']}, reward {one['reward']}"
                print(f"{name}: {finding.code}: {finding.message}")
    failed = sum(one["reward"] < 1 for one in conversations)
    print(f"{'':38}{len(conversations) - failed:4} successful{failed:5} failed")
    for code, (successful, unsuccessful) in rates(conversations, findings).items():
        print(f"{code:38}{successful:15.0%}{unsuccessful:12.0%}")


if __name__ == "__main__":
    main()
