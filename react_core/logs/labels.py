"""Patterns that tell a question, a reply, an observation or a traceback in plain text."""

import re

from react_core.errors import InputError
from react_core.formats.xml_tags import unescape
from react_core.logs.logged import Crash

QUESTION = re.compile(
    r"[ \t]*+(?:#{1,6} )?(?:(?P<number>\d{1,12})[.):]? ++)?(?P<bold>\*\*)?(?P<label>Question|Claim)"
    r"(?(bold)(?::\*\*|\*\*:)|:) ?"
)
OBSERVATION = re.compile(
    r"[ \t]*+(?:Observation(?: ?(?P<numbered>\d{1,6})| \((?P<native>[^()\n]{1,100})\))?: ?"
    r"|\*\*Observation:?\*\*:? ?|(?P<self_ask>Intermediate answer: ?)|(?P<xml><observation>))"
)
# Loose about case and emphasis: a reply that the loop refused is still a reply.
REPLY = re.compile(
    r"[ \t*#_]*+(?:(?:(?P<thought>Thought)|Action)(?: ?(?P<number>\d{1,6}))?\**+ ?:"
    r"|(?:Final Answer|Follow ?up|So the final answer is|Are follow up questions needed here)\**+:"
    r"""|<(?:tool|final_answer|think|thinking)>|\{\s*+"(?:action|role|tool_calls)"\s*+:)""",
    re.IGNORECASE,
)
ANSWER = re.compile(
    r"^(?:Final Answer:|So the final answer is:|Action \d++: *+[Ff]inish\[.*\]\s*$)"
    r'|</final_answer>|"action"\s*+:\s*+"Final Answer"'
)
TRACEBACK = "Traceback (most recent call last)"
EXCEPTION = re.compile(r"^(?:\w++\.)*+([A-Z]\w*+)(?:: ?|$)", re.MULTILINE)
EXCEPTION_NAME = r"[A-Z]\w*?(?:Error|Exception|Exceeded|Behavior|ToolCall)"
# Where a traceback starts, as Python or IPython prints it, or else an exception's own line.
CRASH_START = (
    rf"^(?:\w++[ ]++)?{re.escape(TRACEBACK)}"
    rf"|^(?:\w++\.)*+{EXCEPTION_NAME}:[ ]"
)
_NEXT_IN_TRACEBACK = re.compile(rf"{EXCEPTION.pattern}|{re.escape(TRACEBACK)}", re.MULTILINE)


def unknown_form(line: int, what: str = "this agent writes its calls as text") -> InputError:
    return InputError(
        f"line {line + 1}: {what}, in a form that is not known here; import the log that the agent "
        "itself saves, or convert it to OpenAI's chat messages with `tool_calls`"
    )


def observation_in(text: str) -> tuple[str, str] | None:
    """The format that this text's label belongs to ("" if to several), and what follows it."""
    label = OBSERVATION.match(text)
    if not label:
        return None
    rest = text[label.end() :]
    if label["xml"]:
        rest = unescape(rest.removesuffix("</observation>"))
    return (label.lastgroup or "").replace("_", "-"), rest


def crash_at(text: str, start: int) -> tuple[Crash, int]:
    """The exception whose traceback or own line starts there, and where its first line ends."""
    first_line = text[start : (end := line_end(text, start))]
    found = _NEXT_IN_TRACEBACK.search(text, end if TRACEBACK in first_line else start)
    if not found or not found[1]:
        return Crash("Exception", "the log does not show the error"), end
    end = line_end(text, found.end())
    crash = Crash(found[1], text[found.end() : end], text[start : found.start()])
    # LangGraph adds a line to every exception.
    return crash, line_end(text, end + 1) if text.startswith("\nDuring task ", end) else end


def crash_in(text: str) -> Crash | None:
    """The last exception in this text."""
    if TRACEBACK not in text and not EXCEPTION.match(text):
        return Crash("Exception", text) if text else None
    return crash_at(text, max(text.rfind(TRACEBACK), 0))[0]


def line_end(text: str, at: int) -> int:
    return end if (end := text.find("\n", at)) >= 0 else len(text)
