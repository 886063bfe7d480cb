"""What the tests of importing share."""

from importlib import import_module

from react_core.diagnostics.findings import find
from react_core.logs import import_runs
from react_core.scenario.build import play
from react_core.scenario.load import load_text
from react_core.scenario.save import to_toml

CLASSIC = """\
Question: What is the capital of France?
Thought: I should look it up.
Action: search[France]
Observation: France is a country.
Its capital is Paris.
Thought: That says it.
Final Answer: Paris
"""

# Written for these tests, in the layout of the ReAct paper's notebooks.
PAPER = """\
17 Claim: The Seine is in Spain.
Thought 1: I should search the Seine.
Action 1: Search[Seine]
Observation 1: The Seine is a river in France, open 09:00 to 17:00.

Thought 2: It is in France.
Action 2: Finish[REFUTES]
Observation 2: Episode finished, reward = 1


{'steps': 2, 'answer': 'REFUTES', 'gt_answer': 'REFUTES', 'question_idx': 17, 'em': 1}

1 1 1.0 4.08
-----------

23 Claim: Oslo is warm.
Thought 1: I should look up warm.
Action 1: Lookup[warm]
Observation 1: No more results.


Thought 2: I cannot tell.
Action 2:\x20

Finish[NOT ENOUGH INFO]
Observation 2: Invalid action: Finish[NOT ENOUGH INFO]

{'steps': 3, 'answer': '', 'gt_answer': "NOT ENOUGH INFO", 'question_idx': 23, 'em': 0}

1 2 0.5 4.11
-----------
"""


def replay(run):
    """Through the saved file, as a user would."""
    return play(load_text(to_toml(run.scenario)))


def only_run(text, kind="auto"):
    (run,) = import_runs(text, kind).runs
    return run


def calls(trace):
    """The tool, input and observation of each call. A refused reply has neither tool nor input."""
    return [
        (seen.call.tool, seen.call.input, seen.text) if seen.call else (None, None, seen.text)
        for step in trace.steps
        for seen in step.observations
    ]


def codes(trace):
    return {finding.code for finding in find(trace)}


def essence(imported):
    """The scenarios, without the title, which may name a line."""
    return [run.scenario.model_dump(exclude={"title"}) for run in imported.runs]


def found(trace):
    return {(finding.code, finding.step) for finding in find(trace)}


def statuses(trace):
    return [[seen.status for seen in step.observations] for step in trace.steps]


def oracle(name):
    """Import a real framework or SDK, or a module that needs one."""
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        from tests.driver import missing

        missing(f"{error.name} is not installed; it is in the dependency group `oracles`")
