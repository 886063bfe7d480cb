"""Calls with no label, and the healthy text that looks like them. Model-labelled."""

import json

KITE = ("search", "kite shops")
TAGGED = "<search>kite shops</search>"


def twice(action, given, indent=None):
    return json.dumps(json.dumps({"action": action, "action_input": given}, indent=indent))


BY_FAMILY = {
    "call-syntax": [
        ("classic", f"<think>Look.</think>\n{TAGGED}", KITE),
        ("xml", "Thought: go\n<search>\n<query>kite shops</query>\n</search>", KITE),
        ("xml", f"{TAGGED}\n<observation>two</observation>", KITE),
        ("native", TAGGED, KITE),
        ("numbered", "Action2: Search[kite shops]", KITE),
    ],
    "action-and-answer": [("xml", f"{TAGGED}\n<final_answer>Two.</final_answer>", None)],
    "truncated": [("xml", "<search>kite sh", None), ("json", twice(*KITE)[:-8], None)],
    "no-label": [("xml", f"I could write\n{TAGGED}\nbut I will not.", None)],
    "template-echo": [("xml", "<search>query</search>", None)],
    "bad-json": [
        ("json", f"```json\n{twice('Final Answer', 'Two.', indent=2)}\n```", "Two."),
        ("json", twice("search", {"query": "kite shops"}), KITE),
    ],
    "healthy": [
        ("action-input", f"Final Answer: In HTML:\n{TAGGED}", f"In HTML:\n{TAGGED}"),
        (
            "action-input",
            "Action: search\nAction Input: 'Twas brillig",
            ("search", "'Twas brillig"),
        ),
    ],
}
