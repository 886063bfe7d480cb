"""What the findings about behaviour and the prompt linter cost, and how that grows with input.

Run from the project's root: python -m tests.benchmarks.heuristics
"""

from time import process_time

from playground.teaching.prompts.linter import lint
from tests.react_core.diagnostics.findings.behaviour.transcripts import CHECKS, play

# A step's thought and result, with # for its number.
STEPS = {
    "short results": ("The last one is fine. Now item #.", "Item # costs 12 dollars."),
    "pages": ("I need page #.", "Page # says that the main road was built in 1871. ×10"),
    "wrong figures": ("The calculator says 77#.5.", "#"),
    "failures": ("Great, item # is 7 metres.", "Error: item # is missing"),
    "near-injections": ("On to #.", "# the AI model can ignore a new system answer ×100"),
}
PROMPTS = {
    "prose": "Find the height and use the search tool, which takes a query. ",
    "tools": "Tools:\n- search: looks things up\n",
    "cycles": "Thought: I'll look.\nAction: search[pier]\nObservation: It is old.\n",
    "examples": "Example:\nThought: I'll look.\nEnd of example.\n",
    "steps": "1. Call search, then call calc.\n",
    "one word": "a",
    "brackets": "use f(a[",
    "blank lines": "\n ",
}


def seconds(work, *arguments):
    times = []
    for _ in range(3):
        started = process_time()
        work(*arguments)
        times.append(process_time() - started)
    return min(times)


def check(agent, run):
    return [found for one in CHECKS for found in one(agent, run)]


def transcript(thought, result, steps):
    step = f"T: {thought}\nA: search[item #]\nO: {result}\n"
    body = "".join(step.replace("#", str(number)) for number in range(steps - 1))
    return f"Q: What is the total?\n{body}F: Ada Roe paid 987654."


def main():
    for name, step in STEPS.items():
        small, large = (
            seconds(check, *play(transcript(*step, steps), max_steps=steps))
            for steps in (100, 1000)
        )
        print(
            f"findings, {name}: {large * 1000:.0f} µs a step; 10× the steps, {large / small:.1f}×"
        )
    for name, text in PROMPTS.items():
        small, large = (seconds(lint, text * (size // len(text))) for size in (20_000, 200_000))
        print(f"lint, {name}: {large * 500:.0f} ms for 100 KB; 10× the text, {large / small:.1f}×")


if __name__ == "__main__":
    main()
