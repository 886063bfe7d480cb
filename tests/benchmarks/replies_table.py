"""How each reader fares on a set of model-labelled replies, beside LangChain's own parsers.

Run with `python -m tests.benchmarks.replies_table [FILE.jsonl]`. With no file, it uses the cases
of tests/react_core/diagnostics/cases.py. Exits 1 if a target is missed.
"""

import sys
from collections import Counter
from pathlib import Path

from tests.conformance.oracle import PARSERS, langchain_reads
from tests.react_core.diagnostics.cases import CASES
from tests.react_core.diagnostics.judging import load_cases, one_step, outcome


def verdict(read, meant):
    if read == meant:
        return "right"
    return "refused" if read is None else "misread"


def verdicts(case):
    """Each reader's verdict. LangChain has a parser for only some formats."""
    found = {
        reader: verdict(outcome(one_step(case.reply, case.format, reader)[0]), case.meant)
        for reader in ("strict", "forgiving")
    }
    if case.format in PARSERS:
        found["LangChain"] = verdict(outcome(langchain_reads(case.format, case.reply)), case.meant)
    return found


def print_table(cases):
    readers = ("LangChain", "strict", "forgiving")
    rows = {}
    for case in cases:
        found = verdicts(case)
        groups = [case.family, "all", *["in LangChain's formats"] * ("LangChain" in found)]
        for group in groups:
            rows.setdefault(group, Counter()).update(found.items())
    print("Each cell is right / refused a plain meaning / misread.\n")
    print(f"{'family':24}" + "".join(f"{reader:>16}" for reader in readers))
    for group in sorted(rows, key=lambda group: group in ("all", "in LangChain's formats")):
        cells = [
            " / ".join(str(rows[group][reader, v]) for v in ("right", "refused", "misread"))
            for reader in readers
        ]
        print(f"{group:24}" + "".join(f"{cell:>16}" for cell in cells))


def main(arguments):
    cases = load_cases(Path(arguments[0])) if arguments else CASES
    print_table(cases)
    missed = Counter(name for case in cases for name in case.shortfalls())
    plain = [case for case in cases if case.meant is not None]
    refused = [case for case in plain if verdicts(case)["strict"] == "refused"]
    healthy = [case for case in cases if case.family == "healthy"]
    unrecovered = sum(verdicts(case)["forgiving"] != "right" for case in plain)
    targets = [
        ("forgiving: plain meanings recovered", len(plain), unrecovered, 0.95),
        ("forgiving: cases not misread", len(cases), missed["misread"], 1),
        ("strict: right, or with a finding", len(cases), missed["silent"], 1),
        (
            "strict: refusals with a true fix",
            len(refused),
            missed["no fix"] + missed["wrong fix"],
            0.9,
        ),
        ("healthy cases with no finding", len(healthy), missed["false alarm"], 1),
    ]
    print()
    for name, total, misses, share in targets:
        print(f"{name:40}{total - misses:4} of {total:<4} target {share:.0%}")
    return any(total - misses < share * total for _, total, misses, share in targets)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
