"""Write a run as text, Markdown, lines of chat messages or ATIF, and a scenario as Python."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import starmap
from pprint import pformat
from typing import Any

from react_core.diagnostics.findings.finding import Finding
from react_core.diagnostics.wrappers import Sparse, is_forgiving
from react_core.json_text import dump
from react_core.limits import cut
from react_core.messages import Message, UnreadableCall, parse_reply
from react_core.models.chat import tool_schema
from react_core.policy import Policy
from react_core.run import Entry, Finish, Observation, Run, Step
from react_core.scenario.report import calls_data, task_report
from react_core.scenario.schema import Scenario
from react_core.strategies.roles import Prose
from react_core.terminal import printable
from react_core.trace import Part, Trace

MARGIN = 7
# The entries that follow the last run.
OUTCOME_NAMES = ("Result", "Answer", "Task")
RAISED = " was raised: "
# The rules that can end a run. The others only choose words, which the entries already have.
ENDING_RULES = (
    "on_malformed",
    "on_unknown_tool",
    "on_tool_error",
    "on_limit",
    "limit_answer",
    "last_call_text",
    "max_repeats",
    "answer_tools",
)

# Marks anywhere, what would start a list or an underline, and what GitHub would make a link.
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$@]|^[-+=]|(?<=\d)[.)](?= |$)|:(?=\S)|(?<=www)\.", re.I)


_PROGRAM = '''\
"""A ReAct Playground scenario. To run it, install react-playground, then run this file."""

from react_core import run_scenario

SCENARIO = {scenario}{tools}


def show(*texts):
    """A run's text must not drive the terminal, so control characters are spelled out."""
    controls = {{*range(32), *range(127, 160)}} - {{9, 10}}
    print(*(str(text).translate({{c: repr(chr(c))[1:-1] for c in controls}}) for text in texts))


if __name__ == "__main__":
    result = run_scenario(SCENARIO)
    for entry in result["transcript"]:
        show(entry)
    print()
    for finding in result["findings"]:
        show(f"Finding: {{finding['code']}}: {{finding['message']}}")
    if task := result["task"]:
        show("Task done:" if task["done"] else "Task not done:", task["why"])
    elif "not_judged" in result:
        show("Task not judged:", result["not_judged"])
    print("Stop:", result["stop"])
    show("Answer:", result["answer"])
'''
_ATIF_ENDINGS: dict[str | None, str] = {
    "answered": "submitted",
    "step-limit": "limit",
    "time-limit": "limit",
    "aborted": "crashed",
}
_TOOLS = '\n\n# This is text and not code, so that it runs in the sandbox.\nSCENARIO["tools"] = '


def as_text(trace: Trace) -> str:
    """The margin names each entry's author, so that the importer reads it back exactly."""
    blocks = [*map(_text_entries, trace.parts), _outcome(trace)]
    return "\n".join(filter(None, ("".join(starmap(_with_margin, block)) for block in blocks)))


def _outcome(trace: Trace) -> Iterator[tuple[str, str]]:
    """What no single run's End says: an answer from code or from several runs, and the verdict."""
    by_code = any(seen.final for step in trace.steps[-1:] for seen in step.observations)
    if by_code or len(trace.parts) > 1 or trace.reason != trace.parts[0].run.reason:
        yield "Result", _ending(trace)
        yield "Answer", "(none)" if trace.answer is None else trace.answer
    if verdict := trace.verdict:
        yield "Task", f"{verdict.label.removeprefix('Task ')}. {verdict.why}"


def _ending(ended: Run | Trace) -> str:
    return f"{ended.stop or 'waiting for a reply'}. {ended.reason}".rstrip(" .")


def _with_margin(name: str, text: str) -> str:
    lines = printable(text.replace("\r\n", "\n").replace("\r", "\n")).split("\n")
    return name.ljust(MARGIN) + ("\n" + " " * MARGIN).join(lines) + "\n"


def _text_entries(part: Part) -> Iterator[tuple[str, str]]:
    run = part.run
    if part.label:
        yield "Run", part.label
    *preface, question = run.opening
    yield from (("Before", entry.text) for entry in preface)
    yield "You", question.text
    for step in run.steps:
        yield from ((entry.author.capitalize(), entry.text) for entry in step.entries)
        fatal = (seen for seen in step.observations if seen.fatal and seen.status != "waiting")
        yield from (("Unseen", _failure(seen)) for seen in fatal)
    yield "End", _ending(run)
    yield "Rules", dump(_rules(part))


def _failure(seen: Observation) -> str:
    if seen.result and seen.result.failure:
        return f"{seen.result.failure.type}{RAISED}{seen.result.text}"
    return seen.text


def _rules(part: Part) -> dict[str, Any]:
    format, policy, usual = part.agent.format, part.agent.policy, Policy()
    # A planner or a checker writes prose, in no format that a scenario could name.
    rules: dict[str, Any] = {} if isinstance(format, Prose) else {"format": format.name}
    if is_forgiving(format):
        rules["reader"] = "forgiving"
    if isinstance(format, Sparse):
        rules["thoughts"] = "sparse"
    rules["max_steps"] = policy.max_steps
    changed = [key for key in ENDING_RULES if getattr(policy, key) != getattr(usual, key)]
    return rules | {key: getattr(policy, key) for key in changed}


def as_markdown(scenario: Scenario, trace: Trace, findings: Sequence[Finding]) -> str:
    """No text of the run can become markup."""
    blocks = filter(None, _markdown_blocks(scenario, trace, findings))
    return printable("\n\n".join(blocks).replace("\r\n", "\n")) + "\n"


def _markdown_blocks(
    scenario: Scenario, trace: Trace, findings: Sequence[Finding]
) -> Iterator[str]:
    by_step: dict[int | None, list[Finding]] = {}
    for finding in findings:
        by_step.setdefault(finding.step, []).append(finding)

    yield f"# {_inline(scenario.title) or 'A ReAct run'}"
    yield _inline(scenario.description)
    if scenario.recorded_from:
        yield f"Replies recorded from {_inline(scenario.recorded_from)}."
    for part in trace.parts:
        if part.label:
            yield f"## {_inline(part.label)}"
        yield from map(_markdown_entry, part.run.new_opening)
        for number, step in enumerate(part.run.steps, part.run.earlier_calls + 1):
            yield f"{'###' if part.label else '##'} Step {number}"
            yield _markdown_entry(step.entries[0])
            if made := calls_of_code(step):
                yield f"**Calls**\n\n{_fenced(made)}"
            yield from map(_markdown_entry, step.entries[1:])
            yield from map(_markdown_finding, by_step.get(number, []))

    yield "## Outcome"
    if verdict := trace.verdict:
        yield f"**{verdict.label}.** {_inline(verdict.why)}"
    yield f"Stop: `{trace.stop}`. {_inline(trace.reason)}".rstrip() if trace.stop else "Not over."
    yield "No answer." if trace.answer is None else f"Answer:\n\n{_fenced(trace.answer)}"
    yield from map(_markdown_finding, by_step.get(None, []))


def calls_of_code(step: Step) -> str:
    """A line for each call that the reply's code made. The model reads none of them."""
    made = [(s.call, s.text) for seen in step.observations for s in seen.calls if s.call]
    return "\n".join(f"{cut(call.spelled_out, 400)} → {cut(text, 400)}" for call, text in made)


def _markdown_entry(entry: Entry) -> str:
    return f"**{entry.author.capitalize()}**\n\n{_fenced(entry.text)}"


def _markdown_finding(finding: Finding) -> str:
    words = _inline(f"{finding.message} {finding.advice}")
    said = f"> **Finding** `{finding.code}`: {_inline(finding.title)}\n>\n> {words}"
    return said if finding.fix is None else f"{said}\n\nCorrected:\n\n{_fenced(finding.fix)}"


def _fenced(text: str) -> str:
    """Only a run of backticks as long as the fence can close it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def as_chat_line(trace: Trace) -> str:
    """The shape for chat fine-tuning: a line of JSON for each run, with no final newline."""
    task = task_report(trace) if trace.verdict else {}
    return "\n".join(json.dumps(_chat(part) | task) for part in trace.parts)


def _chat(part: Part) -> dict[str, Any]:
    agent = part.agent
    system = [{"role": "system", "content": agent.instructions}] if agent.instructions else []
    chat: dict[str, Any] = {"messages": [*system, *map(_message, part.run.entries)]}
    if agent.format.chat and agent.toolbox.tools:
        chat["tools"] = [tool_schema(tool) for tool in agent.toolbox.tools.values()]
    return chat


def _message(entry: Entry) -> Any:
    if entry.message:
        return entry.message.to_openai()
    # Training learns from the assistant's turns alone, so no observation may be one.
    return {"role": "assistant" if entry.author == "model" else "user", "content": entry.text}


def as_atif(scenario: Scenario, trace: Trace) -> str:
    """Harbor's Agent Trajectory Interchange Format. What it has no place for is under `extra`."""
    agent = trace.parts[-1].agent
    steps = [{"source": "system", "message": agent.instructions}] if agent.instructions else []
    marks: dict[int, list[dict[str, Any]]] = {}
    for mark in agent.log.marks:
        step = {"source": "system", "message": mark.text, "extra": {"mark": mark.kind}}
        marks.setdefault(mark.after, []).append(step)
    for part in trace.parts:
        steps += [{"source": "user", "message": part.run.question}, *marks.pop(0, [])]
        for number, each in enumerate(part.run.steps, part.run.earlier_calls + 1):
            steps += [_atif_step(part, number, each), *marks.pop(number, [])]
    tools = [tool_schema(tool) for tool in agent.toolbox.tools.values() if not tool.guessed]
    extra = task_report(trace)
    last = trace.steps[-1] if trace.steps else None
    if not last or last.observations or not isinstance(last.decision, Finish):
        how = agent.log.ending or _ATIF_ENDINGS.get(trace.stop, "cut-off")
        ending = {"how": how, "stop": trace.stop, "reason": trace.reason, "answer": trace.answer}
        extra["ending"] = ending
    trajectory = {
        "schema_version": "ATIF-v1.7",
        "agent": {
            "name": "react-playground",
            "version": str(scenario.version),
            "model_name": scenario.recorded_from or None,
            "tool_definitions": tools or None,
        },
        "steps": [{"step_id": number, **step} for number, step in enumerate(steps, 1)],
        "extra": extra,
    }
    return json.dumps(trajectory, indent=2) + "\n"


def _atif_step(part: Part, number: int, step: Step) -> dict[str, Any]:
    message = parse_reply(step.reply) if part.agent.format.chat else Message("", step.reply)
    decision = None if step.observations else step.decision
    text = decision.answer if isinstance(decision, Finish) else message.text
    made: dict[str, Any] = {"source": "agent", "message": text}
    calls, results = [], []
    for place, seen in enumerate(step.observations, 1):
        result: dict[str, Any] = {"content": seen.text}
        if call := seen.call:
            id = result["source_call_id"] = call.id or f"call_{number}_{place}"
            given = {"input": call.input} if isinstance(call.input, str) else dict(call.input)
            arguments = json.loads(dump(given), parse_constant=str)
            calls.append({"tool_call_id": id, "function_name": call.tool, "arguments": arguments})
            if isinstance(call, UnreadableCall):
                calls[-1] |= {"arguments": {}, "extra": {"raw_arguments": call.input}}
        failure = seen.result and seen.result.failure
        if seen.status != "skipped" and not (failure and failure.kind == "unanswered"):
            inner = {"calls": calls_data(seen.calls)} if seen.calls else {}
            results.append({**result, "extra": {"is_error": seen.status != "ok", **inner}})
    tokens = part.agent.log.tokens.get(number)
    optional = {
        "reasoning_content": message.reasoning,
        "tool_calls": calls,
        "observation": results and {"results": results},
        "metrics": tokens and {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]},
        "extra": message.finish_reason and {"finish_reason": message.finish_reason},
    }
    return made | {key: value for key, value in optional.items() if value}


def as_python(scenario: Scenario) -> str:
    """A program that needs only the public names of `react_core`."""
    data = scenario.as_data()
    tools = _TOOLS + _python_source(data.pop("tools")) if scenario.tools else ""
    written = pformat(data, width=96, sort_dicts=False)[1:-1].replace("\n", "\n   ")
    return _PROGRAM.format(tools=tools, scenario=f"{{\n    {written},\n}}")


def _python_source(source: str) -> str:
    """Line for line as it was typed, and in single quotes, since docstrings have double ones."""
    shown = "".join(c if c in "\n'" else repr(c)[1:-1] for c in source)
    return "'''\\\n" + re.sub(r"'(?=''|'?\Z)", r"\\'", shown) + "'''"
