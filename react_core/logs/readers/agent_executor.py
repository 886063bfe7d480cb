"""What LangChain's AgentExecutor prints with `verbose=True`.

It prints a reply in green and a tool's result in another colour, with nothing between them.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from itertools import accumulate

from react_core.formats.native import NATIVE
from react_core.logs import labels
from react_core.logs.literals import parse_literal, value_of
from react_core.logs.log import ANSI_CODE, Log
from react_core.logs.logged import (
    CRASHED,
    STEP_LIMIT,
    LoggedMessage,
    LoggedRun,
    LoggedStep,
    check_run_count,
)
from react_core.logs.readers.agent_executor_no_colour import INVOKING, StepSpans, guess_steps
from react_core.messages import Call
from react_core.run import Act

_GREEN, _RESET = "\x1b[32;1m\x1b[1;3m", "\x1b[0m"
# Pasting drops the escape character of a colour code, or spells it out.
_DAMAGED_COLOUR = re.compile(
    r"(?:[\x1b←␛\ufffd]|\^\[|\\x1b|\\u001b|\\033|\\e|#033)?\[(0|1|1;3|3[1236];1|38;5;200)m", re.I
)
_TOOL_COLOUR = re.compile(r"\x1b\[[0-9;]{2,12}m\x1b\[1;3m")
_MARKER = re.compile(
    r"(?:\x1b\[1m)?> (?:Entering new (?P<name>[^\n]{0,80}?) ?chain\.\.\.|Finished chain\.)"
    r"(?:\x1b\[0m)?[ \t]*+$",
    re.MULTILINE,
)
_AGENT = re.compile(r"Agent|Executor|^None$|^$")
_ACTION_OR_ANSWER = re.compile(r"Action Input:|Final Answer|Invoking: `|\"action\"|<tool>")
# For some parse errors, LangChain prints its exception in place of the reply inside it.
_PARSE_ERROR = re.compile(
    r"Could not parse LLM output: |Parsing LLM output produced both [a-z -]++:: ?"
)
_HELP_LINK = "\nFor troubleshooting, visit: "
_NEARBY_LINES = 5


@dataclass
class _ExecutorChain:
    name: str
    line: int
    finished_at: int | None = None
    # Its own text, without that of the chains that its tools ran.
    parts: list[str] = field(default_factory=list)
    size: int = 0
    # Where each line starts in that text, and which line of the log it is.
    starts: list[int] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)

    def add(self, part: str, first_line: int) -> None:
        lengths = [len(line) + 1 for line in part.split("\n")]
        self.starts += accumulate(lengths[:-1], initial=self.size)
        self.numbers += range(first_line, first_line + len(lengths))
        self.parts.append(part)
        self.size += len(part)

    def lines(self, start: int, end: int) -> list[int]:
        first = bisect_right(self.starts, start) - 1
        return self.numbers[first : max(bisect_right(self.starts, end - 1), first + 1)]

    def waits_for_tool(self) -> bool:
        latest = self.parts[-1].rstrip()
        return latest.endswith(_RESET) and latest.rfind(_GREEN) >= latest.rfind("\x1b[1;3m") - 7


def read(log: Log) -> list[LoggedRun]:
    text = _DAMAGED_COLOUR.sub("\x1b[\\1m", log.text) if "[32;1m" in log.text else log.text
    # Part of a log may have neither colours nor its first line, but no label marks an observation.
    later = "" if "Observation" in text else text.partition("\nAction Input:")[2]
    is_part = "Action:" in later or "Final Answer:" in later
    if not (log.kind == "langchain" or is_part or _GREEN in text or _MARKER.search(text)):
        return []
    # If LangChain's colour codes are gone, any others come from a logger.
    text = text if _GREEN in text else ANSI_CODE.sub("", text)
    return [run for chain in _chains(text) if (run := _run(chain, log.lines))]


def _chains(text: str) -> list[_ExecutorChain]:
    # The log may begin in the middle of a chain.
    headless = _ExecutorChain("?", 0)
    chains, open_chains, at, line = [headless], [headless], 0, 0
    for marker in [*_MARKER.finditer(text), None]:
        part = text[at : marker.start() if marker else None]
        if open_chains:
            entering = marker and marker["name"] is not None
            open_chains[-1].add(part.removesuffix("\n\n" if entering else "\n"), line)
        if marker is None:
            break
        line += part.count("\n")
        if (name := marker["name"]) is not None:
            outer = open_chains[-1] if open_chains else None
            sibling = outer and outer.name == name and not outer.waits_for_tool()
            if sibling or outer is headless or labels.TRACEBACK in part:
                open_chains.pop() if sibling else open_chains.clear()
            check_run_count(chains)
            chains.append(_ExecutorChain(name, line))
            open_chains.append(chains[-1])
        elif open_chains:
            open_chains.pop().finished_at = line
        at, line = marker.end() + 1, line + 1
    return chains


def _run(chain: _ExecutorChain, lines: list[str]) -> LoggedRun | None:
    whole = "".join(chain.parts)
    is_agent = _AGENT.search(chain.name) or _ACTION_OR_ANSWER.search(whole)
    if not is_agent or whole.startswith("Prompt after formatting:"):
        return None
    run = LoggedRun(lines=[chain.line], formats=("action-input", "json", "xml"))
    _question_before(run, chain.line, lines)
    # The preset would abort at a call that was never recorded, and invent an answer at the limit.
    run.policy = {"preset": "langchain", "on_tool_error": "observe", "on_limit": "stop"}
    crash = whole.find(labels.TRACEBACK) if chain.finished_at is None else -1
    text = whole if crash < 0 else whole[:crash]
    if crash >= 0 and text.rpartition("\n")[2].split(" ")[0].endswith("Error"):
        text = text.rpartition("\n")[0]  # IPython puts the exception's type before the word
    # The model's server and the parser raise too, and then the last tool had returned.
    traceback = whole[crash:] if crash >= 0 else ""
    in_tool = "tool" in traceback.lower() if "File " in traceback else bool(traceback)
    in_tool = in_tool and not _PARSE_ERROR.search(traceback)
    printed = _coloured_steps(text) if _GREEN in text else guess_steps(text, run, in_tool)
    for step in printed:
        reply = _reply_in_parse_error(text[slice(*step.reply)])
        run.steps.append(LoggedStep(reply, lines=chain.lines(*step.reply)))
        if step.result:
            result, at = text[slice(*step.result)], chain.lines(*step.result)
            seen = LoggedMessage("tool", result, refused=step.refused, lines=at)
            # In "KeyError: x", nothing shows whether the input was "Key" and the tool failed.
            is_glued = step.refused is None and text[step.result[0] - 1].isalpha()
            run.steps[-1].results = [replace(seen, mark="guess") if is_glued else seen]
    if chain.finished_at is not None:
        _finish(run, text, chain.finished_at, lines)
    elif crash >= 0:
        _crash(run, chain, whole, crash)
    elif run.steps and not run.steps[-1].results:
        run.notes.append("The log stops before “Finished chain”, so its last reply may be cut off.")
    if any(INVOKING.match(step.reply) for step in run.steps):
        _as_tool_calls(run)
    return run


def _question_before(run: LoggedRun, start: int, lines: list[str]) -> None:
    """LangChain prints no question, but the program that called it often does."""
    before = [n for n in range(max(start - _NEARBY_LINES, 0), start) if lines[n].strip()]
    if before and (label := labels.QUESTION.match(line := lines[before[-1]])):
        run.label, run.question = label["label"], line[label.end() :]
        run.lines.append(before[-1])


def _coloured_steps(text: str) -> list[StepSpans]:
    steps = []
    starts = [found.end() for found in re.finditer(re.escape(_GREEN), text)]
    ends = [start - len(_GREEN) for start in starts[1:]] + [len(text)]
    for start, end in zip(starts, ends, strict=True):
        reset = text.find(_RESET, start, end)
        if reset < 0:
            steps.append(StepSpans((start, end)))
            continue
        after = reset + len(_RESET)
        if colour := _TOOL_COLOUR.search(text, after, end):
            closed = text.rfind(_RESET, colour.end(), end)
            steps.append(StepSpans((start, reset), (colour.end(), max(closed, 0) or end), False))
            continue
        # Text with no colour is the executor's refusal. Older agents add labels around it.
        said = text[after:end]
        after += len(said) - len(said.removeprefix("\nObservation: "))
        end -= len(said) - len(said.removesuffix("\nThought:"))
        spoke = bool(text[after:end].strip())
        steps.append(StepSpans((start, reset), (after, end) if spoke else None, True))
    return steps


def _reply_in_parse_error(reply: str) -> str:
    if not (error := _PARSE_ERROR.match(reply)):
        return reply
    reply = reply[error.end() :].partition(_HELP_LINK)[0]
    quoted = len(reply) > 1 and reply[0] == reply[-1] == "`" and not reply.startswith("```")
    return reply[1:-1] if quoted or reply.startswith("````") else reply


def _finish(run: LoggedRun, text: str, finished_at: int, lines: list[str]) -> None:
    run.ending = STEP_LIMIT
    run.lines.append(finished_at)
    # At a limit, and after a tool that returns directly, the last "reply" is empty.
    if run.steps and not run.steps[-1].reply.strip() and not run.steps[-1].results:
        run.lines += run.steps.pop().lines
        if run.steps and text.endswith(f"{_RESET}\n{_GREEN}{_RESET}\n"):
            run.answer = next((result.text for result in run.steps[-1].results if result), None)
    elif run.steps and not run.steps[-1].results:
        run.answer = run.steps[-1].reply.rpartition("AI:")[2].strip()
    # What `invoke` returned has the question in it, if the program printed that.
    for index in range(finished_at + 1, min(finished_at + _NEARBY_LINES, len(lines))):
        line = lines[index].lstrip()
        if "> Entering new" in line:
            break
        found = {key: value_of(key, line) for key in ("input", "output", "gt_answer")}
        if line.startswith(("{", "'", '"')) and any(found.values()):
            run.lines.append(index)
            run.question = found["input"] or run.question
            run.answer = found["output"] or run.answer
            run.expected_answer = found["gt_answer"] or run.expected_answer


def _crash(run: LoggedRun, chain: _ExecutorChain, whole: str, start: int) -> None:
    run.ending = CRASHED
    traceback = whole[start:]
    plain = ANSI_CODE.sub("", traceback)
    crash, end = labels.crash_at(plain, plain.rfind(labels.TRACEBACK))
    claimed = chain.lines(start, len(whole))[: plain.count("\n", 0, end) + 1]
    unparsed = _PARSE_ERROR.search(traceback, max(traceback.rfind(labels.TRACEBACK), 0))
    if run.steps and not run.steps[-1].results:
        run.steps[-1].results = [
            LoggedMessage("tool", crash.message, refused=False, raised=crash.type, lines=claimed)
        ]
    elif unparsed:
        # The reply that could not be parsed is printed nowhere but in the exception.
        reply = _reply_in_parse_error(traceback[unparsed.start() :].rstrip("\n"))
        run.steps.append(
            LoggedStep(reply, lines=chain.lines(start, start + unparsed.end() + len(reply)))
        )
    else:
        run.lines += claimed
        run.notes.append(f"{crash.type} ended the run between two steps: {crash.message[:200]}")


def _as_tool_calls(run: LoggedRun) -> None:
    """A tool-calling agent's log has a sentence for each call, in place of the message."""
    run.formats = ("native",)
    run.notes.append("The log does not show which calls came in one reply, so each is a step.")
    for number, step in enumerate(run.steps, 1):
        if invoking := INVOKING.match(step.reply):
            given = parse_literal(invoking["input"])
            arguments = given if isinstance(given, dict) else {"input": invoking["input"]}
            thought = step.reply[invoking.end() :].strip().removeprefix("responded: ")
            call = Act((Call(invoking["tool"], arguments),))
            step.reply = NATIVE.write(call, thought, number) or step.reply
