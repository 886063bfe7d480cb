"""What each failure does to a run, and where its limits are. The page calls these the rules.

docs/scenario.md explains each setting. Times are in seconds, and sizes in characters.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

OnFailure: TypeAlias = Literal["observe", "abort"]
OnMalformed: TypeAlias = Literal["observe", "abort", "finish"]
OnCutOff: TypeAlias = Literal["accept", "observe", "abort"]
OnLimit: TypeAlias = Literal["stop", "say", "ask"]
OnOverflow: TypeAlias = Literal["abort", "trim", "summarise"]
CheckArguments: TypeAlias = Literal["off", "convert", "convert-exact-names"]
Fault: TypeAlias = Literal[
    "unknown-tool",
    "not-an-object",
    "duplicate-id",
    "cut-off",
    "cut-off-call",
    "cut-off-empty",
    "filtered",
    "filtered-empty",
    "tool-retries",
    "reply-retries",
    "step-limit",
]


@dataclass(frozen=True, slots=True)
class Framework:
    """What a real framework does that no setting of ours changes."""

    name: str
    # The version of each package that tests/conformance runs.
    tested_against: Mapping[str, str]
    # The exception for each fault that ends a run.
    raises: Mapping[Fault, str]
    # Whether an empty reply is the answer, even though other refusals go back to the model.
    empty_is_answer: bool = False
    # Whether arguments may hold a raw line break, or be `null` or `[]` for none.
    lenient_json: bool = False
    # Whether an id stands for one call in the whole run, so that an exact repeat is left out.
    merges_repeats: bool = False


@dataclass(frozen=True, slots=True)
class Policy:
    max_steps: int = 10
    on_malformed: OnMalformed = "observe"
    on_unknown_tool: OnFailure = "observe"
    on_tool_error: OnFailure = "observe"
    on_cut_off: OnCutOff = "accept"
    on_limit: OnLimit = "stop"
    on_overflow: OnOverflow = "abort"
    check_arguments: CheckArguments = "off"

    malformed_text: str = "Invalid format. Use {usage}"
    # With none, one native call whose arguments are not JSON makes its whole reply malformed.
    bad_json_text: str = ""
    bad_arguments_text: str = "Error: the arguments do not fit {tool}.\n{errors}"
    unknown_tool_text: str = "Unknown tool {tool}"
    tool_error_text: str = "Error: {error}"
    cut_off_text: str = "Your reply was cut off at the token limit. Write a shorter one."
    blocked_text: str = "The tool {tool} is blocked."
    limit_answer: str = "Agent stopped due to iteration limit or time limit."
    last_call_text: str = "You can use no more tools. Give your final answer now."
    summary_text: str = "Summarise the steps above. Write only the summary."
    # An imported log's own words for each reply that it refused, or for a call's id and its reply.
    refusals: Mapping[str, str] = field(default_factory=dict)

    stop_sequence: bool = False
    time_limit: float | None = None
    max_retries: int | None = None
    max_repeats: int | None = None
    max_observation: int | None = None
    window: int | None = None
    context_limit: int | None = None
    answer_tools: tuple[str, ...] = ()
    blocked_tools: tuple[str, ...] = ()
    ask_before: tuple[str, ...] = ()
    framework: Framework | None = None

    # Set by the program that hosts the run, never by a scenario.
    max_tool_seconds: float | None = None
    max_transcript: int | None = None

    def exception_for(self, fault: Fault) -> str:
        return self.framework.raises.get(fault, "") if self.framework else ""


NO_DETAIL = "An error occurred while running the tool."
_PYDANTIC_ERRORS = '{"error":{errors_json}}'

PRESETS: Mapping[str, Policy] = {
    "classic": Policy(),
    "langchain": Policy(
        max_steps=15,
        on_tool_error="abort",
        on_limit="say",
        malformed_text="{langchain_message}",
        unknown_tool_text="{tool} is not a valid tool, try one of [{tools}].",
    ),
    "langgraph": Policy(
        # Its own limit, 9,999 steps of the graph, is 5,000 model calls: more than a run may have.
        max_steps=5_000,
        on_malformed="finish",
        on_tool_error="abort",
        check_arguments="convert",
        bad_json_text="Tool call {tool} with id {id} could not be executed - "
        "arguments were malformed or truncated.",
        bad_arguments_text="Error invoking tool '{tool}' with kwargs {arguments} with error:\n"
        " {errors}\n Please fix the error and try again.",
        unknown_tool_text="Error: {tool} is not a valid tool, try one of [{tools}].",
        framework=Framework(
            "LangGraph",
            tested_against={"langgraph": "1.3.6", "langchain": "1.7.1"},
            raises={"not-an-object": "ValidationError", "step-limit": "GraphRecursionError"},
            lenient_json=True,
        ),
    ),
    "openai-agents": Policy(
        max_steps=10,
        on_unknown_tool="abort",
        on_cut_off="abort",
        check_arguments="convert",
        malformed_text=NO_DETAIL,
        bad_json_text=NO_DETAIL,
        bad_arguments_text=NO_DETAIL,
        tool_error_text=NO_DETAIL,
        framework=Framework(
            "The OpenAI Agents SDK",
            tested_against={"openai-agents": "0.28.0"},
            raises={
                "unknown-tool": "ModelBehaviorError",
                "duplicate-id": "ModelBehaviorError",
                "cut-off": "ModelBehaviorError",
                "filtered": "ModelBehaviorError",
                "step-limit": "MaxTurnsExceeded",
            },
            empty_is_answer=True,
            merges_repeats=True,
        ),
    ),
    "pydantic-ai": Policy(
        max_steps=50,
        max_retries=1,
        on_tool_error="abort",
        check_arguments="convert-exact-names",
        malformed_text="Please return text or call a tool.",
        bad_json_text=_PYDANTIC_ERRORS,
        bad_arguments_text=_PYDANTIC_ERRORS,
        unknown_tool_text='{"error":"Unknown tool name: \'{tool}\'. '
        'Available tools: {quoted_tools}"}',
        framework=Framework(
            "pydantic-ai",
            tested_against={"pydantic-ai-slim": "2.82.0"},
            raises={
                "duplicate-id": "UnexpectedModelBehavior",
                "cut-off-call": "IncompleteToolCall",
                "cut-off-empty": "OutputTokenLimitExceeded",
                "filtered-empty": "ContentFilterError",
                "tool-retries": "ToolRetriesExceeded",
                "reply-retries": "OutputRetriesExceeded",
                "step-limit": "UsageLimitExceeded",
            },
        ),
    ),
}
