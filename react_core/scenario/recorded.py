"""The parts of a scenario that come from a real run: a log's tools, turns and ending, and a
live model's replies.
"""

import json
from dataclasses import replace

from react_core import limits
from react_core.agent import Ended, Format, Model, Request, Tool, Toolbox, Tools, Waiting
from react_core.messages import parse_reply
from react_core.models.scripted import end_of_script
from react_core.policy import Policy
from react_core.run import (
    Act,
    Failure,
    Finish,
    LogFacts,
    Malformed,
    Mark,
    Observation,
    Reply,
    Result,
    Run,
    Status,
    Step,
)
from react_core.scenario.schema import Earlier, RecordedCall, Scenario
from react_core.tools.recorded import RecordedTools, reads_as_error, tool_from_schema
from react_core.trace import Trace

_NO_ANSWER = "The log ends here with no answer."
_ERROR_PREFIX = Policy().tool_error_text.removesuffix("{error}")


def with_recorded_tools(scenario: Scenario, real: Toolbox) -> Toolbox:
    if not (scenario.recorded or scenario.tool_schemas):
        return real
    declared = [
        tool_from_schema(tool.name, tool.description, json.loads(tool.parameters))
        if tool.parameters
        else Tool(tool.name, tool.description, guessed=True)
        for tool in scenario.tool_schemas
    ]
    return RecordedTools(((r.call, _result(r)) for r in scenario.recorded), real, declared)


def _result(recorded: RecordedCall) -> Result | None:
    if recorded.observation is None:
        return None
    text, error = limits.cut(recorded.observation, limits.OBSERVATION_CHARACTERS), recorded.error
    if error is None and recorded.status == "auto" and text.startswith(_ERROR_PREFIX):
        # The loop puts the same word back in front, unless the rules are changed.
        text, error = text.removeprefix(_ERROR_PREFIX), "Error"
    if error is not None:
        return Result(text, Failure("exception", error), recorded=True)
    failed = reads_as_error(text) if recorded.status == "auto" else recorded.status == "error"
    return _as_logged(text, failed)


def _as_logged(text: str, failed: bool) -> Result:
    return Result(
        text, Failure("exception", "Error", verbatim=True) if failed else None, recorded=True
    )


def after_script(scenario: Scenario, then: Model) -> Model:
    """End as the log did, unless someone has added replies or a model to continue."""
    ending = scenario.ending
    if then is not end_of_script or not ending or ending.after != len(scenario.replies):
        return then
    if ending.stop == "step-limit" and not scenario.strategy.follow_ups:
        return then  # max_steps ends it, unless someone has raised that

    def end_as_logged(request: Request) -> Reply | Waiting | Ended:
        return Ended(ending.stop, ending.reason or _NO_ANSWER, ending.answer)

    return end_as_logged


def log_facts(scenario: Scenario) -> LogFacts:
    steps, ending = len(scenario.replies), scenario.ending
    counts = enumerate(scenario.tokens[:steps], 1)
    return LogFacts(
        tuple(Mark(m.after, m.kind, m.text) for m in scenario.marks if m.after <= steps),
        {number: (count[0], count[1]) for number, count in counts if len(count) == 2},
        ending.how if ending and ending.after == steps else None,
        (ending and ending.reason) or _NO_ANSWER,
    )


def with_raised_step_limit(scenario: Scenario, policy: Policy, then: Model) -> Policy:
    """Raise a log's step limit when a model or a person adds replies."""
    ending = scenario.ending
    if not ending or ending.after != policy.max_steps:
        return policy
    if ending.stop != "step-limit":
        # The longest log that fits has no step to spare for its ending.
        return replace(policy, max_steps=ending.after + (ending.after == limits.STEPS))
    if then is end_of_script and len(scenario.replies) <= ending.after:
        return policy
    return replace(policy, max_steps=min(ending.after + Policy().max_steps, limits.STEPS))


def earlier_runs(scenario: Scenario, form: Format, tools: Tools) -> tuple[Run, ...]:
    """Nothing is called: each reply is read, and given the results that the file has for it."""
    turns: list[tuple[str | None, list[list[Earlier]]]] = []
    for entry in scenario.earlier:
        if entry.author == "you" or not turns:
            turns.append((entry.text if entry.author == "you" else None, []))
        steps = turns[-1][1]
        if entry.author == "model":
            steps.append([entry])
        elif entry.author != "you" and steps:
            steps[-1].append(entry)
    runs = []
    for question, steps in turns:
        asked = () if question is None else (form.question(scenario.question_label, question),)
        made = tuple([_step(n, entries, form, tools) for n, entries in enumerate(steps, 1)])
        run, last = Run(question or "", asked, made), made[-1].decision if made else None
        runs.append(
            run.stopped("answered", answer=last.answer)
            if isinstance(last, Finish)
            else run.stopped("step-limit")
        )
    return tuple(runs)


def _step(number: int, entries: list[Earlier], form: Format, tools: Tools) -> Step:
    reply, *results = entries
    decision = form.parse(reply.text, tools)
    observations = []
    # A native reply's calls each had a result, even those whose arguments were broken.
    calls = decision.calls if isinstance(decision, Act) else ()
    if form.chat and isinstance(decision, Malformed):
        calls = parse_reply(reply.text).decoded_calls()
    if calls:
        for call, entry in zip(calls, results, strict=False):
            result = _as_logged(entry.text, entry.failed) if entry.author == "tool" else None
            status: Status = "skipped" if not result else "tool-error" if entry.failed else "ok"
            observations.append(Observation(entry.text, status, call, result))
    elif results and not isinstance(decision, Finish):
        observations.append(Observation("\n".join([entry.text for entry in results]), "malformed"))
    rendered = form.render(number, reply.text, observations)
    return Step(Reply(reply.text), reply.text, decision, tuple(observations), rendered)


def with_new_replies(scenario: Scenario, trace: Trace, model: str = "") -> Scenario:
    """Add the replies that came after the script. `model` names the real model that gave them."""
    new = [step.raw_reply.text for step in trace.steps[len(scenario.replies) : limits.STEPS]]
    if not new:
        return scenario
    source = credit(scenario, model) if model else scenario.recorded_from
    update = {"replies": [*scenario.replies, *new], "recorded_from": source}
    return scenario.model_copy(update=update)


def credit(scenario: Scenario, model: str) -> str:
    """The scenario's `recorded_from` once this model has added to its script."""
    source, kept = scenario.recorded_from, len(scenario.replies)
    if not kept:
        return model
    if source.partition(", from reply ")[0] == model:
        return source
    # Replies that someone wrote, or another model, must not pass for this model's.
    return f"{model}, from reply {kept + 1}"
