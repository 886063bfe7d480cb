"""Save a run part-way as JSON, and resume it by passing its replies through the loop again."""

import json
from dataclasses import replace
from typing import Any, TypeAlias

from react_core.agent import Agent, Request, Toolbox, Tools
from react_core.loop import step
from react_core.messages import Call
from react_core.run import Failure, Reply, Result, Run
from react_core.stopping import start

VERSION = 1
_Results: TypeAlias = list[tuple[Call, Result]]


def save_run(run: Run) -> str:
    """The replies and the tools' results. Never the sandbox's state, which cannot be checked."""
    steps = [
        {
            "reply": taken.raw_reply.text,
            "seconds": taken.raw_reply.seconds,
            "calls": [
                {
                    "tool": seen.call.tool,
                    "input": seen.call.input if seen.converted is None else seen.converted,
                    "result": _saved(seen.result),
                }
                for seen in taken.tool_calls
                if seen.call and seen.result
            ],
        }
        for taken in run.steps
    ]
    saved = {"version": VERSION, "question": run.question, "steps": steps}
    if run.approvals_used or run.stop == "waiting":
        decisions = [decision for taken in run.steps for decision in taken.approvals]
        saved |= {"approvals": decisions, "waiting": run.stop == "waiting"}
    return json.dumps(saved, indent=1)


def _saved(result: Result) -> dict[str, Any]:
    """Each key is spelled out, because this is a stored format and the classes are not."""
    failure = result.failure and {
        "kind": result.failure.kind,
        "type": result.failure.type,
        "line": result.failure.line,
        "advice": result.failure.advice,
    }
    timing = {"seconds": result.seconds, "recorded": result.recorded}
    text = {"text": result.text, **({"literal": True} if result.literal else {})}
    return {**text, "failure": failure, "printed": result.printed, **timing}


def resume_run(agent: Agent, saved: str) -> Run:
    """Rebuild a saved run, ready for its next step. The agent's model is not called.

    A call that was waiting is decided by the agent's `approvals`, if they now reach that far.
    """
    question, steps, decisions, waiting = _read(saved)
    agent = replace(agent, approvals=[*decisions, *agent.approvals[len(decisions) :]])
    run = start(agent, question)

    def model(request: Request) -> Reply:
        return steps[request.index][0]

    for number, (_, results) in enumerate(steps, 1):
        if run.stop:
            raise ValueError(
                f"this agent stops before step {number} of the saved run: {run.reason}"
            )
        toolbox = _Replay(agent.toolbox, results, number, waiting and number == len(steps))
        run = step(replace(agent, model=model, toolbox=toolbox), run)
        if sum(seen.result is not None for seen in run.steps[-1].tool_calls) < len(results):
            raise ValueError(f"this agent does not make the calls of saved step {number}")
    return run


class _Replay:
    """Gives one step's saved results. Only tools that pass state along are really run again."""

    concurrent = False

    def __init__(self, real: Toolbox, saved: _Results, number: int, unfinished: bool) -> None:
        self.tools: Tools = real.tools
        self._real, self._saved, self._number = real, iter(saved), number
        self._unfinished = unfinished

    def call(self, state: object, call: Call) -> tuple[Result, object]:
        saved_call, result = next(self._saved, (None, Result("")))
        if saved_call is None and self._unfinished:
            return self._real.call(state, call)
        if saved_call is None or saved_call.key != call.key:
            raise ValueError(
                f"this agent makes another call at step {self._number} of the saved run"
            )
        return result, state if self._real.concurrent else self._real.call(state, call)[1]


def _read(saved: str) -> tuple[str, list[tuple[Reply, _Results]], list[str], bool]:
    try:
        data = json.loads(saved)
        if data["version"] > VERSION:
            raise ValueError(f"its version is {data['version']}; upgrade react-playground")
        question = str(data["question"])
        steps = [
            (Reply(str(taken["reply"]), float(taken["seconds"])), list(map(_call, taken["calls"])))
            for taken in data["steps"]
        ]
        decisions = list(map(str, data.get("approvals", ())))
        return question, steps, decisions, bool(data.get("waiting"))
    except KeyError as error:
        raise ValueError(f"the saved run cannot be read: it has no {error}") from error
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"the saved run cannot be read: {error}") from error


def _call(saved: dict[str, Any]) -> tuple[Call, Result]:
    result, failed = saved["result"], saved["result"]["failure"]
    failure = failed and Failure(failed["kind"], failed["type"], failed["line"], failed["advice"])
    rest = result["printed"], result["seconds"], result["recorded"]
    made = Result(str(result["text"]), failure, *rest, literal="literal" in result)
    return Call(saved["tool"], saved["input"]), made
