"""The manual's table of drilled frameworks. Run this module to write it from real processes."""

import json
import os
import re
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import pytest

from react_core.scenario.build import play
from react_core.scenario.drilled import SERVER_FAULTS
from react_core.scenario.load import load_data
from react_core.testing.drill import Drill
from react_core.testing.isolation import AgentEnvironment
from tests.conformance import divider
from tests.driver import missing
from tests.react_core.testing.drill.in_process import in_process

PAGE = Path(__file__).parents[2] / "docs" / "stand-in.md"
TABLE = re.compile(r"(?<=<!-- frameworks -->\n).*?(?=<!-- /frameworks -->)", re.S)


def calling(name="divide", **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return json.dumps({"role": "assistant", "tool_calls": [{"function": function}]})


HEALTHY = [calling(a=12, b=4), "Twelve divided by four is three."]
OWN_SCRIPTS = {
    "The tool raises": [calling(a=12, b=0)],
    "`unknown-tool`, twice": [calling("divide_v2", a=12, b=4)] * 2,
    "`wrong-type`, twice": [calling(a=[12], b=4)] * 2,
}


def drill_of(package):
    scenario = load_data({"question": divider.QUESTION, "format": "native", "replies": HEALTHY})
    command = [sys.executable, divider.__file__, package]
    drill = Drill(scenario, command, AgentEnvironment(os.environ), 300)
    rows = {f"`{row.drilled.fault}`": row for row in drill.rows(skip=pytest.fail)}
    good = drill.run(HEALTHY)
    for name, faulty in OWN_SCRIPTS.items():
        rows[name] = drill.row("unknown-tool", [*faulty, *HEALTHY], 0, good)
    return rows


def cell(drilled):
    calls = f" after {drilled.model_calls} calls" * (drilled.fault == "endless-loop")
    told = " ".join((drilled.told or "").split()).replace("`", "'").replace("|", "/")
    went_on = "answers" if drilled.fault == "healthy" else "retries"
    return {
        "raised": f"raises `{drilled.output.partition(':')[0]}`{calls}",
        "silent": f'**ends silently** with `"{drilled.output}"`',
        "rejected": "**is rejected**",
        "never-stopped": f"**is still going**{calls}",
        "continued": f"says `{told[:20].strip()}{'…' * (len(told) > 20)}`" if told else went_on,
    }[drilled.outcome]


def column(rows):
    return {name: cell(row.drilled) for name, row in rows.items()}


@pytest.mark.filterwarnings("ignore:This run is about to make")
@pytest.mark.parametrize("package", divider.AGENTS)
def test_the_manual_says_what_each_framework_does(package):
    if not all(map(find_spec, ("pydantic_ai", "agents", "langchain", "langchain_openai"))):
        missing("the frameworks are not installed")
    with in_process(divider.AGENTS[package]):
        rows = drill_of(package)
    heading, _, *lines = TABLE.search(PAGE.read_text("utf-8"))[0].splitlines()
    place = heading[2:-2].split(" | ").index(f"{package} {version(package)}")
    cells = [line[2:-2].split(" | ") for line in lines]
    assert {line[0]: line[place] for line in cells} == column(rows)
    for name, row in rows.items():
        trace = play(row.scenario)
        unanswered = row.drilled.fault in (*SERVER_FAULTS, "endless-loop") or bool(
            row.drilled.rejection
        )
        assert len(trace.steps) == row.drilled.model_calls - unanswered, name
        told = [seen.text for step in trace.steps for seen in step.observations if seen.appended]
        assert (row.drilled.told or "") in "\n".join(told), name
        assert (trace.stop == "answered") == (row.drilled.exit_code == 0), name


if __name__ == "__main__":
    columns = {f"{name} {version(name)}": column(drill_of(name)) for name in divider.AGENTS}
    faults = next(iter(columns.values()))
    lines = [[fault, *(cells[fault] for cells in columns.values())] for fault in faults]
    table = "".join(f"| {' | '.join(line)} |\n" for line in [["", *columns], ["---"] * 4, *lines])
    PAGE.write_text(TABLE.sub(lambda _: table, PAGE.read_text("utf-8")), "utf-8")
