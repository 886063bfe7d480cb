"""What the Prompt page asks for."""

from playground.engine.rules import FORMAT_LABELS, THOUGHT_LABELS, choice, field

PROMPT_FORM = {
    "groups": [
        [
            "",
            [
                field("goal", "Goal", "paragraph", "An outcome, not an activity.", rows=2),
                field(
                    "stop_condition",
                    "Stop when",
                    "paragraph",
                    "Required: what must be true before the agent answers.",
                    rows=2,
                ),
                field("constraints", "Constraints", "lines", "Optional. One on each line.", rows=2),
                field("max_calls", "Most tool calls", "number", min=1),
                choice("format", "Format of replies", FORMAT_LABELS),
                choice("thoughts", "Thoughts", THOUGHT_LABELS),
            ],
        ]
    ],
    "defaults": {"classic": {}},
    "starter": {
        "goal": "Answer the user's question correctly.",
        "stop_condition": "a tool's result has confirmed the answer",
    },
}
