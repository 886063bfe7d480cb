"""Cut a logged run down to what a scenario may hold, and say what was cut."""

from __future__ import annotations

from react_core import limits
from react_core.logs.logged import LoggedRun
from react_core.scenario.save import data_to_toml
from react_core.scenario.schema import Scenario

# Leaves room for the mark that says so.
_LONGEST_TEXT = limits.TEXT_CHARACTERS - 100
_SHORTEST_RESULT = 200
# An escape or an emoji takes up to this many bytes of a file.
_MOST_BYTES_A_CHARACTER = 6
_BYTES_AN_ENTRY = 150


def fit_limits(run: LoggedRun) -> None:
    if len(run.turns) > limits.STEPS:
        run.notes.append(f"Of {len(run.turns):,} steps, only the first {limits.STEPS:,} are kept.")
        _keep_steps(run, limits.STEPS)

    def fit(text: str) -> str:
        if len(text) <= limits.TEXT_CHARACTERS:
            return text
        note = f"Text of over {limits.TEXT_CHARACTERS:,} characters is cut."
        run.notes += [] if note in run.notes else [note]
        return limits.cut(text, _LONGEST_TEXT)

    run.question = run.question and fit(run.question)
    run.follow_ups = {step: fit(question) for step, question in run.follow_ups.items()}
    if "instructions" in run.settings:
        run.settings["instructions"] = fit(run.settings["instructions"])
    for turn in run.turns:
        turn.reply = fit(turn.reply)
        for seen in filter(None, turn.seen):
            seen.text = fit(seen.text)


def share_that_fits(scenario: Scenario) -> float:
    """How much of the scenario a file can hold: 1 or more for all of it."""
    texts = [scenario.question, scenario.instructions, *scenario.strategy.follow_ups]
    texts += [str(reply) for reply in scenario.replies]
    texts += [entry.text for entry in scenario.earlier]
    texts += [
        (c.observation or "") + c.tool + c.input + (c.arguments or "") for c in scenario.recorded
    ]
    texts += [refusal.reply + refusal.observation for refusal in scenario.refusals]
    texts += [tool.description + (tool.parameters or "") for tool in scenario.tool_schemas]
    most = _MOST_BYTES_A_CHARACTER * sum(map(len, texts)) + _BYTES_AN_ENTRY * len(texts)
    if most < limits.FILE_BYTES:
        return 1
    return limits.FILE_BYTES / len(data_to_toml(scenario.as_data()).encode())


def shrink(run: LoggedRun, share: float) -> bool:
    """Cut the longest results, or else the last steps, or else all that is not the run's own."""
    results = [seen for turn in run.turns for seen in turn.seen if seen]
    lengths = sorted([len(seen.text) for seen in results], reverse=True)
    total = sum(lengths) + sum([2 * len(turn.reply) for turn in run.turns])
    # A little more than is needed, so that one pass is enough and there is room for edits.
    excess, cap, longest = total * (1 - 0.95 * share), 0, 0
    for count, length in enumerate([*lengths, 0]):
        if count and longest - count * length >= excess:
            cap = int((longest - excess) / count)
            break
        longest += length
    if cap >= _SHORTEST_RESULT:
        what = f"results of over {cap:,} characters are cut"
        for seen in results:
            seen.text = limits.cut(seen.text, cap)
    elif len(run.turns) > 1:
        _keep_steps(run, max(int(len(run.turns) * 0.95 * share), 1))
        what = f"only the first {len(run.turns):,} steps are kept"
    elif run.earlier or run.tools:
        run.earlier, run.tools = [], []
        what = "the earlier turns and the tools' schemas are left out"
    else:
        return False
    run.notes.append(f"To fit a scenario's {limits.FILE_BYTES / 1e6:g} MB, {what}.")
    return True


def _keep_steps(run: LoggedRun, steps: int) -> None:
    del run.turns[steps:]
    run.follow_ups = {step: text for step, text in run.follow_ups.items() if step < steps}
    run.ending, run.answer, run.crash = "over", None, None
