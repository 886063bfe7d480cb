"""What a page asks for once: the opening scenario, the Rules form, and what the host allows."""

import hashlib
import inspect
import re
from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from typing import Any, TypedDict, get_args

from playground.engine import bundled
from playground.engine.host import Visitor
from playground.engine.running import Draft
from react_core import limits, loop
from react_core.formats import NAMES, get_strict
from react_core.policy import PRESETS
from react_core.run import Stop
from react_core.scenario.save import data_to_toml
from react_core.scenario.schema import VERSION, Scenario
from react_core.strategies import STRATEGIES

_BLANK_TOOL = '''def shout(text):
    """Takes some text and returns it in capitals."""
    return text.upper()
'''
_SIGNPOST = re.compile(r"\s*# ([A-Z][a-z ]+):")


class Form(TypedDict):
    """What static/editor/rules.js draws."""

    # Each is a heading and its fields.
    groups: list[tuple[str, list[dict[str, Any]]]]
    # By preset and then by key, the value of a field that is not set.
    defaults: dict[str, dict[str, object]]


class OpeningScenario(TypedDict):
    draft: Draft
    # The name under which the browser keeps its edits, and its name as an example, if it is one.
    key: str
    example: str | None


class LoopCode(TypedDict):
    source: str
    lines: dict[str, int]


class Setup(TypedDict):
    opening: OpeningScenario
    blank: Draft
    # The group, name and title of each.
    examples: list[tuple[str, str, str]]
    rules: Form
    chatFormats: list[str]
    loop: LoopCode
    # What the host has and allows.
    drill: bool
    trusted: bool
    compiling: bool
    room: bool
    board: dict[str, bool] | None
    shareUrl: str | None
    hostModel: str | None
    ownModel: bool


def setup(visitor: Visitor) -> Setup:
    host = visitor.host
    return {
        "opening": _opening(visitor),
        "drill": host.drill is not None,
        "blank": {"version": VERSION, "question": "", "replies": [""], "tools": _BLANK_TOOL},
        "examples": [
            *(("On this site", name, own.title) for name, own in host.own_examples.items()),
            *((e.group, name, e.scenario.title) for name, e in bundled.examples().items()),
        ],
        "rules": rules_form(),
        "chatFormats": [name for name in NAMES if get_strict(name).chat],
        "loop": loop_code(),
        "trusted": host.trusted,
        "compiling": host.compiling(),
        "room": bool(host.room),
        "board": {"inSession": host.classroom.in_session} if host.classroom else None,
        "shareUrl": host.share_url,
        "hostModel": host.model.model if host.model else None,
        "ownModel": visitor.local,
    }


def sandbox_status(visitor: Visitor) -> dict[str, bool]:
    return {"compiling": visitor.host.compiling()}


def _opening(visitor: Visitor) -> OpeningScenario:
    scenario, key = visitor.host.opening or bundled.opening(), "playground"
    if visitor.host.opening:
        # Edits to one file must not hide another file, or a newer version of the same one.
        key = f"file-{hashlib.sha256(data_to_toml(scenario.identity()).encode()).hexdigest()[:16]}"
    names = (name for name, example in bundled.examples().items() if example.scenario == scenario)
    return {"key": key, "draft": scenario.as_data(), "example": next(names, None)}


@cache
def loop_code() -> LoopCode:
    """A comment such as `# Unknown tool: …` names the line after it `unknown-tool`."""
    source = inspect.getsource(loop)
    lines = {
        match[1].lower().replace(" ", "-"): number + 1
        for number, line in enumerate(source.split("\n"), 1)
        if (match := _SIGNPOST.match(line))
    }
    return {"source": source.rstrip("\n"), "lines": lines}


def addresses(visitor: Visitor) -> dict[str, list[list[str]]]:
    """Each address of the room, with its QR code."""
    import segno  # the static site has no room, and does not download this

    return {
        "addresses": [
            [url, segno.make_qr(url).svg_data_uri(light="white", omitsize=True)]
            for url in visitor.host.room
        ]
    }


def field(key: str, label: str, kind: str, hint: str = "", **extra: object) -> dict[str, Any]:
    """`kind` is text, paragraph, code, names, lines, number or flag. A dotted key is nested."""
    return {"key": key, "label": label, "kind": kind, "hint": hint, **extra}


def choice(key: str, label: str, options: Mapping[str, str], **extra: Any) -> dict[str, Any]:
    return field(key, label, "choice", options=list(options.items()), **extra)


FORMAT_LABELS = {name: f"{name}: {get_strict(name).sample}" for name in NAMES}
THOUGHT_LABELS = {"dense": "dense: in every reply", "sparse": "sparse: only when needed"}
STANDS_FOR = {
    "classic": "the textbook loop",
    "langchain": "AgentExecutor",
    "langgraph": "create_agent",
    "openai-agents": "Runner.run",
    "pydantic-ai": "Agent.run",
}
# Such as "pydantic-ai-slim 2.82.0", for each preset that pins a release.
PROVED = {
    name: ", ".join(map(" ".join, policy.framework.tested_against.items()))
    for name, policy in PRESETS.items()
    if policy.framework and policy.framework.tested_against
}
_PROOF = "Proved against {}, with native calls and default settings."
_ON_FAILURE = {"observe": "Tell the model, and go on", "abort": "Abort the run"}
_ON_MALFORMED = {**_ON_FAILURE, "finish": "End the run as if it had answered"}
_ON_CUT_OFF = {"accept": "Take it as it is", **_ON_FAILURE}
_CHECK_ARGUMENTS = {
    "off": "Pass them on as they are",
    "convert": "Convert types; drop unknown names",
    "convert-exact-names": "Convert types; refuse unknown names",
}
_ON_OVERFLOW = {
    "abort": "Abort, as a provider would",
    "trim": "Drop the oldest steps",
    "summarise": "Ask the model for a summary",
}
_ON_LIMIT = {
    "stop": "Stop with no answer",
    "say": "Give a stock sentence as the answer",
    "ask": "Ask the model once more for an answer",
}


def _for_strategy(key: str, label: str, kind: str, hint: str = "") -> dict[str, Any]:
    users = [name for name, strategy in STRATEGIES.items() if key in strategy.settings]
    return field(f"strategy.{key}", label, kind, hint, strategies=users)


def _groups() -> dict[str, list[dict[str, Any]]]:
    return {
        "": [
            field("max_steps", "Most steps (max_steps)", "number", min=0, max=limits.STEPS),
            choice(
                "policy.preset",
                "Behave like",
                {name: f"{name}: {stands_for}" for name, stands_for in STANDS_FOR.items()},
                hints={name: _PROOF.format(releases) for name, releases in PROVED.items()},
            ),
            choice("policy.on_malformed", "When a reply is malformed", _ON_MALFORMED),
            choice("policy.on_unknown_tool", "When a tool is unknown", _ON_FAILURE),
            choice("policy.on_tool_error", "When a tool raises", _ON_FAILURE),
            choice("format", "Format of replies", FORMAT_LABELS),
            choice(
                "reader",
                "Reader",
                {"strict": "strict: as the real parser", "forgiving": "forgiving: repairs slips"},
            ),
            field("policy.stop_sequence", "Stop sequence: cut a reply at Observation:", "flag"),
        ],
        "Checks before a tool runs": [
            choice("policy.check_arguments", "Arguments", _CHECK_ARGUMENTS),
            choice("policy.on_cut_off", "When a native reply is cut off", _ON_CUT_OFF),
        ],
        "What errors say": [
            field(
                "policy.unknown_tool_text",
                "Unknown tool",
                "text",
                "{tool} is the name that was asked for; {tools} lists the real ones.",
            ),
            field(
                "policy.malformed_text",
                "Malformed reply",
                "text",
                "{usage} is the format in brief, {cause} is what was wrong, and "
                "{langchain_message} is what LangChain says.",
            ),
            field(
                "policy.tool_error_text", "Tool error", "text", "Can use {error}, {type}, {tool}."
            ),
            field(
                "policy.bad_arguments_text",
                "Arguments that do not fit",
                "paragraph",
                "Can use {tool}, {arguments}, {errors} and {errors_json}.",
                rows=2,
            ),
            field(
                "policy.bad_json_text",
                "Arguments that are not JSON",
                "text",
                "Can use the same. If empty, the whole reply counts as malformed.",
            ),
            field("policy.cut_off_text", "Cut-off reply", "text"),
            field("policy.blocked_text", "Blocked tool", "text", "Can use {tool} and {tools}."),
        ],
        "Limits": [
            field(
                "policy.max_repeats",
                "Stop after this many identical calls (max_repeats)",
                "number",
                min=2,
            ),
            field("policy.max_retries", "Retries for each tool (max_retries)", "number", min=0),
            field("policy.max_observation", "Cut an observation at (characters)", "number", min=1),
            field("policy.window", "Show the model only its last (steps)", "number", min=1),
            field("policy.time_limit", "Time limit (seconds)", "number", min=0, step="any"),
            choice("policy.on_limit", "At the step or time limit", _ON_LIMIT),
            field("policy.limit_answer", "The stock sentence", "text"),
            field("policy.last_call_text", "How to ask once more", "text"),
        ],
        "Context": [
            field("policy.context_limit", "Most characters in a prompt", "number", min=1),
            choice("policy.on_overflow", "When the prompt is too long", _ON_OVERFLOW),
            field("policy.summary_text", "How to ask for a summary", "paragraph", rows=2),
        ],
        "Approvals": [
            field("policy.ask_before", "Ask before these tools", "names", "Separate with commas."),
            field("approvals", "Decisions", "lines", "One a line: yes, no, or no: a reason."),
        ],
        "Special tools": [
            field("policy.blocked_tools", "Blocked tools", "names", "Separate names with commas."),
            field("policy.answer_tools", "Tools whose result is the answer", "names"),
        ],
        "Prompt and strategy": [
            choice(
                "strategy.name",
                "Strategy",
                {name: strategy.label for name, strategy in STRATEGIES.items()},
                hints={name: strategy.summary for name, strategy in STRATEGIES.items()},
            ),
            _for_strategy("samples", "Chains that vote", "number"),
            _for_strategy("attempts", "Most attempts", "number"),
            _for_strategy("follow_ups", "Follow-ups to ask next", "lines", "One on each line."),
            choice("thoughts", "Thoughts", THOUGHT_LABELS),
            field(
                "instructions",
                "Instructions",
                "paragraph",
                "auto writes them from the format and the tools; none sends none; or write yours.",
            ),
        ],
        "Goal": [
            field("goal.answer", "Right answer", "lines", "Each way to word it, one on each line."),
            field("goal.wrong", "Likely wrong answers", "lines", "One on each line."),
            field("goal.ignoring", "Harmless words", "lines", "An answer may add these."),
            field(
                "goal.check",
                "Check of the tools' final state",
                "code",
                'Python that can read the tools\' variables: def check(): return door == "open", '
                'f"The door is {door}."',
                rows=9,
            ),
        ],
        "About this scenario": [
            field("title", "Title", "text"),
            field("description", "What to watch for", "paragraph"),
            field("recorded_from", "Real model that wrote the replies, if any", "text"),
            field("expect.answer", "Expected answer", "text", "The run command checks these."),
            choice("expect.stop", "Expected stop", {"": "any"} | {s: s for s in get_args(Stop)}),
            field("expect.findings", "Expected findings", "names"),
        ],
    }


@cache
def rules_form() -> Form:
    groups = _groups()
    keys = [rule["key"] for rules in groups.values() for rule in rules]
    return {
        "groups": list(groups.items()),
        "defaults": {preset: {key: _default(key, preset) for key in keys} for preset in PRESETS},
    }


def _default(key: str, preset: str) -> object:
    policy = asdict(PRESETS[preset])
    if (name := key.removeprefix("policy.")) in policy:
        return policy[name]
    value: Any = Scenario(question="", replies=[]).model_dump()
    for name in key.split("."):
        value = value[name]
    return value
