"""A small ReAct loop. The names in `__all__` are public; every other name is private."""

from react_core.agent import Agent
from react_core.api import findings_of, import_log, make_agent, run_react, run_scenario, start
from react_core.loop import step, stream
from react_core.run import Run
from react_core.saving import resume_run, save_run

__all__ = [
    "Agent",
    "Run",
    "findings_of",
    "import_log",
    "make_agent",
    "resume_run",
    "run_react",
    "run_scenario",
    "save_run",
    "start",
    "step",
    "stream",
]
