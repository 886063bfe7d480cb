"""Our own plain-text export, whose margin says who wrote each entry."""

import re
from collections.abc import Iterator

from react_core import limits
from react_core.errors import InputError
from react_core.formats import get_strict
from react_core.json_text import parse_literal
from react_core.logs import labels
from react_core.logs.log import Log
from react_core.logs.logged import (
    STEP_LIMIT,
    TEXT_FORMATS,
    LoggedMessage,
    LoggedRun,
    LoggedStep,
    check_run_count,
)
from react_core.policy import Policy
from react_core.scenario.export import ENDING_RULES, MARGIN, OUTCOME_NAMES, RAISED
from react_core.scenario.load import load_data

_PARSER_KEYS = ("format", "reader", "thoughts")
_NAMES = ("Run", "Before", "You", "Model", "Tool", "Loop", "Unseen", "End", "Rules", *OUTCOME_NAMES)
_FIRST_ENTRY = re.compile(r"^You {4}\S", re.MULTILINE)
_LABEL = re.compile(r"([^:\n]{0,2000}): ?")


def read(log: Log) -> list[LoggedRun]:
    if log.kind != "export" and not ("\nModel  " in log.text and _FIRST_ENTRY.search(log.text)):
        return []
    runs: list[LoggedRun] = []
    ended = True
    for name, text, claimed in _entries(log.lines):
        log.claimed.update(claimed if name != "Run" else ())
        if runs and name in OUTCOME_NAMES:
            continue
        if ended or (name == "You" and runs[-1].steps):
            check_run_count(runs)
            runs.append(LoggedRun(lines=claimed[:1]))
        run, ended = runs[-1], name == "Rules"
        if name == "Model":
            run.steps.append(LoggedStep(text))
        elif name == "You":
            label = _LABEL.match(text)
            run.label, run.question = (label[1], text[label.end() :]) if label else ("", text)
        elif name == "Run":
            run.notes.append(f"It is “{text[:100]}”, one of a strategy's several runs.")
        elif name == "Before":
            ahead = run.settings.get("instructions", "")[-limits.TEXT_CHARACTERS :]
            run.settings["instructions"] = f"{ahead}\n{text}" if ahead else text
        elif name == "End":
            run.ending = STEP_LIMIT
            stop, _, reason = text.partition(". ")
            is_logged = reason.startswith(("The log ends", "The user", "The agent submitted"))
            if stop in ("aborted", "answered") and is_logged and run.steps:
                after = min(len(run.steps), limits.STEPS)
                run.settings["ending"] = {"after": after, "stop": stop, "reason": reason[:2_000]}
        elif name == "Rules":
            _read_rules(run, text, claimed[0])
        elif run.steps and (result := _result(name, text)):
            run.steps[-1].results.append(result)
            run.steps[-1].paired = text.startswith("Observation (")
    return runs


def _entries(lines: list[str]) -> Iterator[tuple[str, str, list[int]]]:
    name, gap = "", 0
    texts: list[str] = []
    claimed: list[int] = []
    for index, line in enumerate([*lines, "."]):
        margin = line[:MARGIN].rstrip()
        if not line:
            # An editor may have trimmed the margin off an entry's blank lines.
            gap += 1
            continue
        if not margin:
            texts += [""] * gap + [line[MARGIN:]]
            claimed.append(index)
        else:
            if name:
                yield name, "\n".join(texts), claimed
            name, texts, claimed = margin if margin in _NAMES else "", [line[MARGIN:]], [index]
        gap = 0


def _result(name: str, text: str) -> LoggedMessage | None:
    if name == "Unseen":
        kind, raised, message = text.partition(RAISED)
        if raised and kind.isidentifier():
            return LoggedMessage("tool", message, refused=False, raised=kind)
        return LoggedMessage("tool", text, refused=True)
    labelled = labels.observation_in(text)
    return labelled and LoggedMessage("tool", labelled[1], refused=name == "Loop")


def _read_rules(run: LoggedRun, text: str, index: int) -> None:
    """Only known keys are taken, so that a log cannot add tool code to its scenario."""
    rules = parse_literal(text)
    try:
        if not isinstance(rules, dict):
            raise InputError("expected a JSON object")
        settings = {key: rules[key] for key in (*_PARSER_KEYS, "max_steps") if key in rules}
        policy = {key: rules[key] for key in ENDING_RULES if key in rules}
        checked = load_data({"question": "", "replies": [], **settings, "policy": policy})
    except InputError as error:
        run.notes.append(f"The rules on line {index + 1} are left out: {error}.")
        return
    if get_strict(checked.format).runs_code:
        raise InputError(f"line {index + 1}: a run in `code` has to run again; open its scenario")
    run.policy = policy
    if "format" in rules:
        run.settings |= {key: getattr(checked, key) for key in _PARSER_KEYS}
    else:
        run.formats = (*TEXT_FORMATS, "native")
    # The last call that `ask` allows is the one step that may come after the limit.
    steps = min(len(run.steps), limits.STEPS) - (policy.get("on_limit") == "ask")
    run.settings["max_steps"] = max(checked.max_steps or Policy().max_steps, steps)
