"""Build the agent that a scenario describes, and run it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TypeAlias

from react_core import limits
from react_core.agent import Agent, Model, Toolbox
from react_core.code_actions import PROGRAM, run_code
from react_core.diagnostics.wrappers import get_format, strict_of
from react_core.errors import InputError
from react_core.formats.code import CODE
from react_core.models.reactive import Branch, Patterns, Reactive
from react_core.models.scripted import Scripted, end_of_script
from react_core.policy import PRESETS, Policy
from react_core.run import Act
from react_core.scenario import goal, recorded
from react_core.scenario.schema import ReactiveReply, Rule, Scenario
from react_core.strategies import STRATEGIES
from react_core.strategies.series import Task
from react_core.tools.sandbox import Sandbox
from react_core.trace import Trace

OpenTools: TypeAlias = Callable[..., Toolbox]
"""Makes a toolbox of `source` and `now`. The host chooses it: a scenario cannot ask for trust."""


def play(scenario: Scenario, agent: Agent | None = None) -> Trace:
    """Run the scenario, with the agent that it describes unless one is given."""
    chosen = scenario.strategy
    task = Task(scenario.question, scenario.reader, **chosen.model_dump(exclude={"name"}))
    agent = agent or build_agent(scenario)
    trace = STRATEGIES[chosen.name].play(agent, task)
    verdict = goal.judge(scenario, agent.toolbox, trace)
    if verdict is None and scenario.recorded and scenario.expect.answer:
        # An imported file may have the log's right answer under [expect] alone.
        with_goal = goal.with_right_answer(scenario, scenario.expect.answer)
        verdict = goal.judge(with_goal, agent.toolbox, trace)
    return replace(trace, verdict=verdict)


def build_agent(
    scenario: Scenario,
    open_tools: OpenTools = Sandbox,
    then: Model = end_of_script,
    wikipedia: Toolbox | None = None,
    sandbox: OpenTools = Sandbox,
) -> Agent:
    """`then` is asked once the script is used up. SQL and the model's code run in `sandbox`.

    Raises SourceError for broken tool code, and InputError for a bad pattern or goal.
    """
    script = build_script(scenario.replies)
    if scenario.now:
        open_tools, sandbox = (partial(each, now=scenario.now) for each in (open_tools, sandbox))
    toolbox = opened = goal.open_with_check(scenario, open_tools)
    if scenario.builtins:
        # Imported here because few scenarios need SQLite or HTTP.
        from react_core.tools.builtin import with_builtins

        toolbox = with_builtins(toolbox, scenario.builtins, scenario.tables, wikipedia, sandbox)
    toolbox = recorded.with_recorded_tools(scenario, toolbox)
    if goal.has_check(scenario):
        toolbox = goal.WithoutCheck(toolbox)
    form = get_format(scenario.format, scenario.reader, scenario.thoughts)
    if isinstance(opened, Sandbox):
        decisions = (form.parse(each, toolbox.tools) for each in script if isinstance(each, str))
        opened.expect(call for each in decisions if isinstance(each, Act) for call in each.calls)
    instructions = "" if scenario.instructions == "none" else scenario.instructions
    if instructions == "auto":
        instructions = form.instructions(toolbox.tools)
    model = Scripted(script, recorded.after_script(scenario, then))
    policy = recorded.with_raised_step_limit(scenario, build_policy(scenario), then)
    earlier = recorded.earlier_runs(scenario, form, toolbox.tools)
    label, log = scenario.question_label, recorded.log_facts(scenario)
    agent = Agent(model, form, toolbox, policy, instructions, label, earlier=earlier, log=log)
    if strict_of(form) is CODE:
        opens = cache(lambda: sandbox(PROGRAM.read_text("utf-8")))
        agent = replace(agent, run_code=partial(run_code, opens))
    return replace(agent, approvals=scenario.approvals)


def build_script(replies: Sequence[str | ReactiveReply]) -> list[str | Reactive]:
    patterns = Patterns()
    seconds_by_call: dict[int, float] = {}

    def branch(rule: Rule, place: str) -> Branch:
        if rule.matches is None:
            return Branch(rule.when, rule.contains or "", rule.reply)
        try:
            return Branch(rule.when, patterns.compile(rule.matches), rule.reply)
        except ValueError as error:
            raise InputError(f"{place}: the pattern {error}") from error

    def reactive(entry: ReactiveReply, place: str) -> Reactive:
        branches = [branch(rule, f"{place}, rule {n}") for n, rule in enumerate(entry.rules, 1)]
        return Reactive(branches, entry.default, seconds_by_call)

    return [
        entry if isinstance(entry, str) else reactive(entry, f"reply {number}")
        for number, entry in enumerate(replies, 1)
    ]


def build_policy(scenario: Scenario) -> Policy:
    settings = scenario.policy.model_dump(exclude_none=True, exclude={"preset"})
    settings = {key: tuple(v) if isinstance(v, list) else v for key, v in settings.items()}
    if scenario.max_steps is not None:
        settings["max_steps"] = scenario.max_steps
    return replace(
        PRESETS[scenario.policy.preset],
        refusals={
            refusal.call + refusal.reply: refusal.observation for refusal in scenario.refusals
        },
        max_tool_seconds=limits.RUN_TOOL_SECONDS,
        max_transcript=limits.TRANSCRIPT_CHARACTERS,
        **settings,
    )
