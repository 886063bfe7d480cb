"""Run one reply through the loop, and judge the outcome against what the model meant."""

import json
from dataclasses import dataclass

from react_core.agent import Agent
from react_core.diagnostics.findings import checks
from react_core.diagnostics.wrappers import get_format
from react_core.loop import step
from react_core.messages import Call
from react_core.models.scripted import FunctionModel
from react_core.policy import Policy
from react_core.run import Act, Finish, Malformed
from react_core.stopping import start
from react_core.tools.functions import Functions


def search(query):
    """Takes a few words and returns what is known about them."""
    return f"Results for {query}"


def calc(expression):
    """Takes an arithmetic expression and returns its value."""
    if "/0" in expression:
        raise ZeroDivisionError("division by zero")
    return "56"


MODULES = ("parsing", "tool_failures", "bad_arguments", "native")
CHECKS = [check for check in checks() if check.__module__.endswith(MODULES)]
TOOLBOX = Functions({"search": search, "calc": calc})
TOOLS = dict(TOOLBOX.tools)


def act(tool, given):
    return Act((Call(tool, given),))


def one_step(reply, format, reader="strict", thoughts="dense", **policy):
    """The decision, and the findings about the reading and the call."""
    format = get_format(format, reader, thoughts)
    agent = Agent(FunctionModel(lambda prompt: reply), format, TOOLBOX, Policy(**policy))
    run = step(agent, start(agent, "?"))
    return run.steps[0].decision, [found for check in CHECKS for found in check(agent, run)]


def outcome(decision):
    """What a decision comes to, with a lone named argument as its value. None for a refusal."""
    if isinstance(decision, Finish):
        return decision.answer.strip()
    if not isinstance(decision, Act):
        return None
    call = decision.calls[0]
    given = call.input
    if isinstance(given, dict) and call.tool in TOOLS:
        name = TOOLS[call.tool].parameters[0].name
        given = given[name] if list(given) == [name] else given
    return (call.tool, given.strip() if isinstance(given, str) else given)


@dataclass(frozen=True)
class Case:
    """`meant` is an answer, a (tool, input) pair, or None where a reader should refuse."""

    family: str
    format: str
    reply: str
    meant: object

    def shortfalls(self):
        """The names of the targets that this case misses."""
        strict, findings = one_step(self.reply, self.format)
        forgiving, repairs = one_step(self.reply, self.format, "forgiving")
        read, recovered = outcome(strict), outcome(forgiving)
        fix = strict.fix if isinstance(strict, Malformed) else None
        fixed = outcome(one_step(fix, self.format)[0]) if fix else None
        checks = {
            "not recovered": recovered is None and self.meant is not None,
            "misread": recovered not in (None, self.meant),
            "silent": (read is None or read != self.meant) and not findings,
            "no fix": read is None and self.meant is not None and fix is None,
            "wrong fix": fix is not None and fixed != self.meant,
            "false alarm": self.family == "healthy" and bool(findings or repairs),
            "unreported repair": recovered not in (None, read)
            and "repaired" not in [finding.code for finding in repairs],
        }
        return [name for name, missed in checks.items() if missed]


def load_cases(path):
    cases = []
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        meant = row["meant"] and row["meant"].get("answer", None)
        if row["meant"] and row["meant"]["kind"] == "act":
            meant = (row["meant"]["tool"], row["meant"]["input"])
        cases.append(Case(row["family"], row["format"], row["reply"], meant))
    return cases
