"""Write a pytest test that replays a log to the user's own agent. It fails until that is fixed."""

from collections.abc import Callable, Iterator, Sequence
from pprint import pformat

from react_core.errors import InputError
from react_core.formats import get_strict
from react_core.run import Finish
from react_core.scenario.drilled import sounds_like_error
from react_core.scenario.evaluation import Evaluation, evaluate
from react_core.scenario.schema import Scenario

_BAD_CALLS = ("unknown-tool", "malformed", "cut-off")
_BAD_ANSWERS = (
    "cut-off",
    "malformed",
    "failure-as-success",
    "unsupported-answer",
    "action-announced",
)
_REFUSED = ("call-unanswered", "duplicate-id", "result-unmatched")
_FATAL = (*_BAD_CALLS, *_REFUSED, "tool-error", "bad-arguments")
_LOOPS = ("repeated-action", "repeated-error")
_NEXT = "This is the next reply."
_TEST = '''\
"""Replays a log to the agent. Fill in `run_agent`; it needs no key, and runs no real tool."""


def run_agent(question, tools):
    """Run the agent, and return its answer. `tools` maps each name to a stub of the real tool."""
    raise NotImplementedError("call your agent here, with these tools in place of its own")


def test_the_fault_is_handled(scripted_model):
    model = scripted_model(LOG, then={then!r})
    answer = run_agent(LOG["question"], model.tools)
    assert model.requests, "the agent never asked the model"
    assert answer not in (None, ""), "the agent ends with no answer"
    assert not model.rejected, "the provider would refuse a request"
{checks}

LOG = {log}
'''


def as_test(runs: Sequence[Scenario], warn: Callable[[str], object]) -> str:
    """Of the first of a log's runs in which the agent left a fault unhandled."""
    if any((run.tools or run.builtins) and not run.recorded for run in runs):
        raise InputError("--test needs a log, or a scenario that was imported or recorded")
    faulty = ((run, checks) for run in runs if (checks := list(_checks(evaluate(run)))))
    run, checks = next(faulty, (runs[-1], []))
    if not checks:
        warn("the log has no fault of a kind that the test can check, so it may pass at once")
    lines = "".join(f"    assert {check}, {why!r}\n" for check, why in checks)
    then = get_strict(run.format).write(Finish(_NEXT), number=len(run.replies) + 1) or _NEXT
    log = pformat(run.as_data(), width=94, sort_dicts=False)
    return _TEST.format(checks=lines, then=then, log=log)


def _checks(result: Evaluation) -> Iterator[tuple[str, str]]:
    """Each assertion, and what its failure means."""
    steps, answer = result.trace.steps, result.trace.answer
    found = {(finding.code, finding.step) for finding in result.findings}
    codes = {code for code, _ in found}
    for number, step in enumerate(steps[:-1], 1):
        told = [seen.text for seen in step.observations if seen.status != "ok"]
        if any((code, number) in found for code in _BAD_CALLS):
            for text in [text for text in told if not sounds_like_error(text)][:1]:
                sent = f"[seen.text for seen in model.run.steps[{number - 1}].observations]"
                yield (
                    f"{text!r} not in {sent}",
                    f"the model is not told of its fault in step {number}",
                )
    at_the_end = {code for code, step in found if step == len(steps)}
    if answer is None and len(steps) > 2 and codes.intersection(_LOOPS):
        yield f"len(model.requests) < {len(steps)}", "the agent lets the model repeat itself"
    elif answer is None and at_the_end.intersection(_FATAL):
        yield f"len(model.requests) > {len(steps)}", "the agent does not go on after the fault"
    elif answer is not None and at_the_end.intersection(_BAD_ANSWERS):
        yield f"str(answer).strip() != {answer.strip()!r}", "the faulty reply is the answer"
    elif answer is None and codes.intersection(_REFUSED):
        yield "len(model.requests) > 1", "the agent does not go on after the fault"
