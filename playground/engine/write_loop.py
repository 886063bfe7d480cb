"""Write `run_react` yourself, and have it graded."""

from dataclasses import asdict

from playground.engine.host import Visitor
from playground.engine.running import Answer
from playground.teaching.grading.grader import grade

STARTER = '''def run_react(llm, tools, question, max_steps):
    """Returns (answer, transcript)."""
    transcript = ["Question: " + question]
    for step in range(max_steps):
        # 1. Call llm, and append its reply.
        # 2. Return the answer, if there is one.
        # 3. Otherwise append an observation.
        pass
    return None, transcript
'''

# Text between backticks is shown as code.
_TASK = {
    "given": "`llm(prompt)` returns text. `tools` maps names to functions of one string. "
    'The transcript is a list that begins as `["Question: " + question]`. In each step:',
    "steps": [
        'Call `llm` with the transcript joined by `"\\n"`, and append its reply unchanged.',
        "If a line starts with `Final Answer:`, return the rest of the first such line, "
        "stripped, and the transcript.",
        "Otherwise find the first line of the form `Action: tool[input]`. The input runs from "
        "the first `[` to the last `]`, and may be empty. Append one of these:",
    ],
    "observations": [
        [
            "No such line",
            '"Observation: Invalid format. Use Action: tool[input] or Final Answer: ..."',
        ],
        ["No such tool", '"Observation: Unknown tool " + name'],
        ["The tool returns", '"Observation: " + str(result)'],
        ["The tool raises", '"Observation: Error: " + str(exc)'],
    ],
    "limit": "After `max_steps` calls of `llm` with no answer, return `(None, transcript)`.",
}


def setup(visitor: Visitor) -> Answer:
    return {"starter": STARTER, "task": _TASK}


def grade_solution(visitor: Visitor, source: str) -> Answer:
    # Never trusted, so that everybody gets the same verdict.
    return {"verdict": asdict(grade(source, visitor.host.tools.isolated))}
