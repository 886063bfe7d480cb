"""A whole trace for the player. Each entry is sent once; a prompt is a range over the steps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from playground.engine.display import summary
from playground.engine.display.presets import unmatched_names
from playground.engine.display.steps import finding_view, piece_view, step_view
from react_core.cost import CHARACTERS_PER_TOKEN, prompt_sizes
from react_core.diagnostics.findings.finding import Finding
from react_core.models.chat import tool_schemas
from react_core.scenario.schema import Scenario
from react_core.trace import Trace


def trace_view(scenario: Scenario, trace: Trace, findings: Sequence[Finding]) -> dict[str, Any]:
    by_step: dict[int | None, list[Finding]] = defaultdict(list)
    # A strategy may have a format of its own, which no setting changes.
    can_switch = any(part.agent.format.name == scenario.format for part in trace.parts)
    for finding in findings:
        by_step[finding.step].append(finding if can_switch else replace(finding, format=None))

    parts: list[dict[str, Any]] = []
    steps: list[dict[str, Any]] = []
    for index, part in enumerate(trace.parts):
        parts.append(
            {
                "label": part.label,
                "instructions": part.agent.instructions,
                "chat": part.agent.format.chat,
                "tools": list(part.agent.toolbox.tools),
                "schemas": tool_schemas(part.agent),
                "guessed": [t.name for t in part.agent.toolbox.tools.values() if t.guessed],
                "opening": [piece_view(entry) for entry in part.run.opening],
                "first": len(steps),
            }
        )
        numbered = enumerate(part.run.steps, len(steps) + 1)
        views = [step_view(step, by_step[number]) for number, step in numbered]
        if part is trace.parts[-1] and (trace.stop is None or not views):
            # A prompt that has no reply, so that there is always something to show.
            views.append({"pieces": [], "tone": "none"})
        for view, size in zip(views, prompt_sizes(part.agent, part.run), strict=False):
            view.update(part=index, size=[size.characters, size.unlimited, size.steps_hidden])
        steps += views
    failed = trace.verdict and trace.verdict.done is False
    if failed and len(parts) == 1 and "answer" in steps[-1]:
        steps[-1].update(badge="task not done", tone="bad")

    return {
        "parts": parts,
        "steps": steps,
        "findings": [finding_view(finding) for finding in by_step[None]],
        "waiting": trace.stop is None,
        "charactersPerToken": CHARACTERS_PER_TOKEN,
        "outcome": {
            "headline": summary.headline(trace),
            "detail": summary.detail(trace, findings),
            "tone": summary.tone(trace, findings),
            "stop": trace.stop,
            "used": _steps_used(trace),
        },
        "task": _task_view(trace),
        "ruleWarnings": unmatched_names(trace),
    }


def _task_view(trace: Trace) -> dict[str, Any] | None:
    if (verdict := trace.verdict) is None:
        return None
    return {
        "status": verdict.status,
        "headline": summary.task_headline(trace, verdict),
        "why": verdict.why,
        "tone": summary.task_tone(verdict),
    }


def _steps_used(trace: Trace) -> str:
    if len(trace.parts) > 1:
        return f"{summary.count(len(trace.steps), 'model call')} in {len(trace.parts)} runs"
    allowed = summary.count(trace.parts[0].agent.policy.max_steps, "step")
    return f"{len(trace.steps):,} of {allowed} used"
