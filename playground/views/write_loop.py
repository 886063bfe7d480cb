"""Write `run_react` yourself, and have it graded."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from playground.components.channel import Message, exchange
from react_core.grading.grader import grade
from react_core.tools.sandbox import Sandbox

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


class GradeMessage(Message):
    # None until Grade is first pressed.
    source: str | None


# Not a fragment: it sends nothing until Grade is pressed, so it would not reconnect as one.
def page() -> None:
    exchange("writeloop", "writeloop", GradeMessage, _setup, _respond)


def _setup() -> dict[str, Any]:
    return {"starter": STARTER, "task": _TASK}


def _respond(message: GradeMessage) -> dict[str, Any]:
    if message.source is None:
        return {}
    # In the sandbox even under `serve --trusted`, so that everybody gets the same verdict.
    return {"verdict": asdict(grade(message.source, Sandbox))}
