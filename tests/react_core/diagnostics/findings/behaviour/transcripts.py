"""Short transcripts, played through the loop in any format.

A line is `Q:` a question, `T:` a thought, `A:` an action, `O:` its result, `E:` its exception,
`R:` a reply as it stands, `F:` the answer, `I:` the instructions, or `P:` settings of the policy.
A second question starts another turn, and a blank line ends a run. `«one|other»` marks where a
faulty run and its healthy twin differ, `¶` is a line break in a text, and `text×N` repeats a
result. We wrote and labelled these runs: they are model-labelled.
"""

import json
import re
from dataclasses import replace
from pathlib import Path

from react_core.agent import Agent, Parameter, Tool
from react_core.diagnostics.findings import checks
from react_core.diagnostics.wrappers import get_format
from react_core.messages import Call
from react_core.models.scripted import Scripted
from react_core.policy import Policy
from react_core.run import Act, Entry, Failure, Finish, Result
from react_core.stopping import start
from react_core.trace import finish

RUNS = Path(__file__).parent / "runs"
_CHOICE = re.compile(r"«(.*?)\|(.*?)»", re.DOTALL)

NOT_BEHAVIOUR = ("parsing", "tool_failures", "bad_arguments", "native")
CHECKS = [check for check in checks() if not check.__module__.endswith(NOT_BEHAVIOUR)]


class Results:
    """A toolbox that gives its results in order, whatever is asked."""

    concurrent = False

    def __init__(self, names, results):
        self.tools = {name: Tool(name, "", (Parameter("text"),)) for name in names}
        self.results = results

    def call(self, state, call):
        return self.results[state or 0], (state or 0) + 1


def read(name):
    return (RUNS / f"{name}.txt").read_text(encoding="utf-8").strip().split("\n\n")


def faulty(transcript):
    return _CHOICE.sub(r"\1", transcript)


def twin(transcript):
    return _CHOICE.sub(r"\2", transcript)


def play(transcript, format="classic", thoughts="dense", tools=("help",), preface="", **rules):
    form = get_format(format, thoughts=thoughts)
    opening = [Entry("you", preface)] if preface else []
    turns = ()
    earlier, _, last = transcript.rpartition("\nQ: ")
    instructions = "".join(re.findall("^I: (.*)", transcript, re.MULTILINE))
    if "Q: " in earlier:
        agent, run = play(earlier, format, thoughts, tools, preface, **rules)
        transcript, tools = f"Q: {last}", agent.toolbox.tools
        turns = (*agent.earlier, replace(run, opening=run.opening[-1:]))
    question, thought, replies, results, names = "", "", [], [], list(tools)
    for line in filter(None, transcript.split("\n")):
        kind, text = line[0], line[3:].replace("¶", "\n")
        if kind == "Q":
            question = text
        elif kind == "P":
            rules |= json.loads(text)
        elif kind == "T":
            thought = text
        elif kind in "OE":
            text, _, times = text.partition("×")
            failure = Failure("exception", "RuntimeError") if kind == "E" else None
            results.append(Result(text * int(times or 1), failure, seconds=0.1))
        elif kind == "R":
            replies.append(text)
        elif kind != "I":
            decision = Finish(text)
            if kind == "A":
                tool, _, given = text[:-1].partition("[")
                names.append(tool)
                decision = Act((Call(tool, {"text": given} if form.chat else given),))
            replies.append(form.write(decision, thought, len(replies) + 1))
            thought = ""
    assert None not in replies, f"{format} cannot write this run"
    agent = Agent(
        Scripted(replies),
        form,
        Results(names, results),
        Policy(**rules),
        instructions,
        earlier=turns,
    )
    return agent, finish(agent, start(agent, question, preface=opening))


def findings(transcript, *args, **kwargs):
    agent, run = play(transcript, *args, **kwargs)
    return [found for check in CHECKS for found in check(agent, run)]


def codes(transcript, *args, **kwargs):
    return {found.code for found in findings(transcript, *args, **kwargs)}
