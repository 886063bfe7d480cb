"""Turn a list of messages into runs: one for each question, with each result beside its call."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TypeAlias

from react_core.agent import Tool
from react_core.errors import InputError
from react_core.formats.native import NATIVE
from react_core.json_text import dump
from react_core.logs import labels
from react_core.logs.literals import parse_literal
from react_core.logs.log import Log
from react_core.logs.logged import (
    CUT_SHORT,
    INTERRUPTED,
    NEXT_QUESTION,
    TEXT_FORMATS,
    Crash,
    LoggedMessage,
    LoggedRun,
    LoggedStep,
    check_run_count,
    mark,
    numbered,
    unknown_result,
)
from react_core.logs.providers import instructions_of, langchain, pydantic_ai, tools_of
from react_core.logs.providers.common import Item, as_dict, join_messages, text_of, tokens_in
from react_core.messages import Call, Message, write_reply
from react_core.run import Act, Finish, Mark
from react_core.scenario.schema import ToolSchema

_StepMessages: TypeAlias = list[LoggedMessage]
"""A reply, then the tools' results or the user message that answered it."""

_USUAL_FINISHES = ("", "stop", "tool_calls", "function_call")
_STRUCTURED_OUTPUT = (pydantic_ai.OUTPUT_ACCEPTED, langchain.OUTPUT_RETURNED)
# What a call and its result may have in common, the surest first.
_PAIRING_KEYS: tuple[tuple[Callable[[Call], str], Callable[[Message], str]], ...] = (
    (lambda call: call.id, lambda result: result.call_id),
    (lambda call: call.tool, lambda result: result.tool),
    (lambda call: "any", lambda result: "" if result.tool else "any"),
)
_OPEN = (CUT_SHORT, NEXT_QUESTION)
_UNKNOWN = "the log does not show each call's own result"
_MOST_COMPARED = 20
_MOST_INSTRUCTIONS = 20
_MOST_NOTES = 8
# How programs that parse calls out of a reply's text begin the message that has the result.
_RESULT_AS_TEXT = re.compile(
    r"\s*+(?:<(?:returncode|tool_(?:response|result|output)|function_results?|output|result)\b"
    r"|\[[^\n]{1,300}\] Result:|OBSERVATION:|EXECUTION RESULT|Exit code:|exitcode:|```tool_output"
    r"|\[?(?i:(?:tool|function|execution)[ _](?:result|output|response))\b[^\n]{0,60}:)"
)
_TOOL_ROLE = re.compile("tool|function|observation|ipython", re.IGNORECASE)
_MARKUP = re.compile("```|[<{(]")
_ENDS_IN_CALL = re.compile(r"(?:</(?:tool_call|function|function_calls)>|</\w++>\s*+</\w+_\w+>)$")
CALLS_AS_TEXT = (
    "this agent writes its calls as text, in a form that is not known here; import the log that "
    "the agent itself saves, or convert the calls to OpenAI's `tool_calls`"
)


@dataclass(slots=True)
class Chat:
    """The messages of one conversation, and what the log says beside them."""

    messages: list[LoggedMessage] = field(default_factory=list)
    tools: list[Tool] = field(default_factory=list)
    instructions: str = ""
    model: str = ""
    expected_answer: str | None = None
    crash: Crash | None = None
    notes: list[str] = field(default_factory=list)
    # Lines that belong to the chat, and to none of its messages.
    lines: list[int] = field(default_factory=list)
    # Whether a user message after a cut-off answer is the agent's refusal, and no new question.
    refuses_cut_off: bool = False
    # Whether its program is unknown, so that what may be a call in an unknown form is refused.
    is_anonymous: bool = False
    # These three are for `absorb`. False for messages that stand alone, such as one to a line.
    is_list: bool = True
    # Whether it is one of a thread's saved states, which are listed latest first.
    is_snapshot: bool = False
    # Whether its last messages were printed alone, so that the whole list may follow.
    was_continued: bool = False

    @classmethod
    def of_request(cls, request: Item) -> Chat:
        """With the tools, instructions and so on of a request, and none of its messages."""
        error = request.get("traceback") or request.get("exception") or request.get("error")
        return cls(
            tools=tools_of(request),
            instructions=instructions_of(request),
            model=model if isinstance(model := request.get("model"), str) else "",
            expected_answer=text_of(request.get("gt_answer")) or None,
            crash=labels.crash_in(error) if isinstance(error, str) else None,
        )

    def runs(self) -> list[LoggedRun]:
        schemas = [
            ToolSchema(
                name=tool.name,
                description=tool.description,
                parameters=dump(tool.schema) if tool.schema else None,
            )
            for tool in self.tools
        ]
        splitter = _RunSplitter(self)
        runs = splitter.runs
        if self.crash and len(runs) > 1 and not splitter.steps[-1]:
            runs[-2].marks.append(Mark(len(splitter.steps[-2]), "error", str(self.crash)))
        if runs:
            runs[0].lines += self.lines
            runs[-1].expected_answer, runs[-1].crash = self.expected_answer, self.crash
        for run, steps in zip(runs, splitter.steps, strict=True):
            _add_steps(run, steps)
            models = (reply.model for reply, *_ in steps)
            run.settings["recorded_from"] = next(filter(None, models), self.model)[:200]
            run.tools = schemas
            run.notes += self.notes
            placed = (replace(m, after=min(m.after, len(steps))) for m in run.marks)
            run.marks = sorted(placed, key=lambda each: each.after)
        return runs

    def absorb(self, later: Chat) -> bool:
        """Add a chat that continues this one, or that repeats it and then continues."""
        if self.crash:
            return False
        if continued := self._is_continued_by(later):
            self.messages += later.messages
        elif later.is_list:
            own, theirs = _with_whole_replies(self.messages), _with_whole_replies(later.messages)
            pairs = zip(own, theirs, strict=False)
            # A repeat that adds nothing is another run that went the same way.
            is_same_run = len(theirs) + self.was_continued > len(own) or later.is_snapshot
            if not is_same_run or any(_identity(one) != _identity(other) for one, other in pairs):
                return False
            # The first copy of a reply is kept, because only it has the finish reason.
            self.messages = own + theirs[len(own) :]
            self.lines += _lines(theirs[: len(own)])
        else:
            return False
        self.was_continued = continued
        self.tools = later.tools or self.tools
        self.instructions = later.instructions or self.instructions
        self.model = later.model or self.model
        self.expected_answer = later.expected_answer or self.expected_answer
        self.crash = later.crash
        self.lines += later.lines
        return True

    def resume(self, later: Chat) -> bool:
        """Add a request whose history was trimmed or summarised, but has this chat's last calls."""
        last = next((m for m in reversed(self.messages) if m.calls), LoggedMessage(""))
        for place, message in enumerate(later.messages[:-1]):
            if last.calls and last.calls[0].id and _identity(message) == _identity(last):
                at = len(self.messages) - self.messages[::-1].index(last)
                self.messages[at:] = later.messages[place + 1 :]
                said = "The history that was sent here is not the whole run so far."
                self.messages.insert(-1, mark("compaction", said, message.lines))
                return True
        return False

    def _is_continued_by(self, later: Chat) -> bool:
        if not self.is_list and not later.is_list:
            return True
        last = self.messages[-1]
        answered = last.role == "assistant" and not last.calls and not last.partial
        return not answered and all(message.role != "user" for message in later.messages)


def logged(messages: list[Message], lines: list[int], usage: object = None) -> list[LoggedMessage]:
    """The messages of one item of a log. Words that came beside a result start no new run."""
    has_result = any(message.role == "tool" for message in messages)
    made = [
        mark("message", message.text, lines[:1])
        if has_result and message.role == "user"
        else LoggedMessage.at(lines[:1] if place else lines, message)
        for place, message in enumerate(messages)
    ]
    if made and (tokens := tokens_in(usage)):
        made[-1] = replace(made[-1], tokens=tokens)
    return made


def runs_of(chats: Iterable[Chat]) -> list[LoggedRun]:
    return [run for chat in chats for run in chat.runs()]


def runs_in(chats: list[Chat], log: Log) -> list[LoggedRun]:
    """The runs of these chats. Each traceback in the log goes to the chat printed beside it."""
    crashes = log.literals.crashes if chats else []
    # A program prints a traceback after the messages or, in its `except`, ahead of them.
    ahead = bool(crashes) and log.line_at(crashes[0][0]) < chats[0].messages[0].lines[0]
    chats = merge_repeats(chats) if ahead else chats
    starts = [chat.messages[0].lines[0] for chat in chats]
    for start, end, crash in crashes:
        place = bisect_right(starts, log.line_at(start)) - (not ahead)
        chat = chats[min(place, len(chats) - 1)]
        chat.crash = crash
        chat.lines += log.lines_between(start, end)
    return runs_of(replace(chat, is_anonymous=True) for chat in merge_repeats(chats))


def merge_repeats(chats: Iterable[Chat]) -> list[Chat]:
    """A stream of states, of updates or of requests shows one run many times over."""
    kept: list[Chat] = []
    for chat in chats:
        if not (kept and kept[-1].absorb(chat)):
            check_run_count(kept)
            kept.append(chat)
    return kept


class _RunSplitter:
    """Starts a run at each question, and groups its messages by step."""

    def __init__(self, chat: Chat) -> None:
        self.runs: list[LoggedRun] = []
        # For each run.
        self.steps: list[list[_StepMessages]] = []
        self._instructions = dict.fromkeys(filter(None, [chat.instructions]))
        self._refuses_cut_off = chat.refuses_cut_off
        # Whether the model was asked again after its last reply, with no new question.
        self._was_prompted = False
        self._is_anonymous, self._calls_as_text = chat.is_anonymous, 0
        # These three wait for the next run to begin.
        self._marks: list[Mark] = []
        self._lines: list[int] = []
        self._notes: list[str] = []
        self._by_call_id: dict[str, _StepMessages] = {}
        for message in _with_whole_replies(chat.messages):
            match message.role:
                case "system":
                    self._add_instructions(message.text)
                    self._lines += message.lines
                case "user":
                    self._user(message)
                case "assistant":
                    self._assistant(message)
                case "tool":
                    self._result(message)
                case "mark":
                    self._mark(Mark(0, message.mark or "message", message.text))
                    self._lines += message.lines
                case "end":
                    if self.runs and message.end:
                        self.runs[-1].ending = message.end
                    self._lines += message.lines
                case role if chat.is_anonymous and _TOOL_ROLE.search(role[:40]):
                    raise InputError(
                        f"line {message.lines[0] + 1}: a message has the role or type "
                        f"“{role[:40]}”, which is not known here; convert the log to OpenAI's "
                        "chat messages"
                    )
                case role:
                    self._note(f"A message with the role or type “{role[:40]}” is set aside.")
        if self.runs:
            self.runs[-1].lines += self._lines

    @property
    def _last_step(self) -> _StepMessages:
        """Empty if the current run has no reply yet."""
        return self.steps[-1][-1] if self.steps and self.steps[-1] else []

    def _note(self, note: str) -> None:
        _add_note(self.runs[-1].notes if self.runs else self._notes, note)

    def _mark(self, mark: Mark) -> None:
        self._was_prompted = True
        if self.runs:
            self.runs[-1].marks.append(replace(mark, after=len(self.steps[-1])))
        else:
            self._marks.append(mark)

    def _add_instructions(self, text: str) -> None:
        self._instructions[text] = None
        if len(self._instructions) > _MOST_INSTRUCTIONS:
            del self._instructions[next(iter(self._instructions))]
        # Some frameworks give the instructions after the question.
        if self.runs and not self._last_step:
            self.runs[-1].settings["instructions"] = "\n\n".join(self._instructions)

    def _begin_run(self, line: int) -> LoggedRun:
        run = LoggedRun([line, *self._lines], formats=("native",), replies_are_whole=True)
        run.notes, self._notes, self._lines = self._notes, [], []
        run.marks, self._marks = self._marks, []
        run.settings["instructions"] = "\n\n".join(self._instructions) or "none"
        if self.runs:
            before = self.runs[-1]
            before.ending = NEXT_QUESTION if before.ending == CUT_SHORT else before.ending
            run.is_follow_up = True
            run.formats = tuple(dict.fromkeys([*before.formats, "native"]))
        check_run_count(self.runs)
        self.runs.append(run)
        self.steps.append([])
        return run

    def _user(self, message: LoggedMessage) -> None:
        text, step = message.text, self._last_step
        if len(step) == 1 and (feedback := self._as_feedback(step[0], message)):
            step.append(feedback)
            return
        if self._is_anonymous and len(step) == 1 and not step[0].calls:
            # One such reply may be a call that leaked, about which the user then complains.
            self._calls_as_text += bool(_ENDS_IN_CALL.search(step[0].text.rstrip()[-200:]))
            if self._calls_as_text > 1 or (
                _RESULT_AS_TEXT.match(text) and _MARKUP.search(step[0].text)
            ):
                raise InputError(f"line {step[0].lines[0] + 1}: {CALLS_AS_TEXT}")
        if step or not self.runs:
            run = self._begin_run(message.lines[0])
        elif (run := self.runs[-1]).is_follow_up:
            text = f"{run.question or ''}\n\n{text}"
        else:
            # Of several messages before the first reply, the last is the question.
            self._add_instructions(run.question or "")
            run.label, run.formats = "Question", ("native",)
        run.lines += message.lines
        run.question = text
        if label := labels.QUESTION.match(text):
            run.label, run.question = label["label"], text[label.end() :]
            run.formats = (*TEXT_FORMATS, "native")

    def _as_feedback(self, reply: Message, message: LoggedMessage) -> LoggedMessage | None:
        """A user message as the loop's observation or refusal. None if it is a new question."""
        run = self.runs[-1]
        if self._refuses_cut_off and reply.cut_off:
            run.policy = {"on_cut_off": "observe", "cut_off_text": message.text[:2_000]}
            return replace(message, refused=True)
        labelled = None if reply.calls else labels.observation_in(message.text)
        decision = NATIVE.read(_native_reply(reply), {})
        if not labelled and isinstance(decision, Act if reply.calls else Finish):
            return None
        format, text = labelled or ("native", message.text)
        run.formats = (format or "classic",)
        return replace(message, text=text)

    def _assistant(self, reply: LoggedMessage) -> None:
        if not self.runs:
            self._begin_run(reply.lines[0])
        run, steps, parts = self.runs[-1], self.steps[-1], [reply]
        if run.ending != CUT_SHORT:  # it did not end there after all
            self._mark(Mark(0, "error", run.ending.reason))
            run.ending = CUT_SHORT
        while steps and _is_preamble(steps[-1], reply, self._was_prompted):
            parts.append(steps.pop()[0])
        self._was_prompted = False
        counts = zip(*(part.tokens for part in parts if part.tokens), strict=True)
        whole = join_parts(parts[::-1])
        if len(parts) > 1:
            whole = replace(whole, finish_reason=reply.finish_reason, tokens=(*map(sum, counts),))
        steps.append([whole])
        self._by_call_id |= {call.id: steps[-1] for call in reply.calls if call.id}

    def _result(self, result: LoggedMessage) -> None:
        step = self._by_call_id.get(result.call_id)
        if not step and (last := self._last_step):
            # An id that no call has can only be meant for a call that has none.
            calls = last[0].calls
            if not result.call_id or (calls and not calls[0].id):
                step = last
        if step:
            step.append(result)
        else:
            self._mark(_unmatched(0, result))
            self._lines += result.lines


def _is_preamble(step: _StepMessages, following: Message, was_prompted: bool) -> bool:
    """Whether it is only text, and no answer, since the model went on to a call or was told to."""
    reply, *responses = step
    if reply.calls or responses:
        return False
    is_text = (reply.text or reply.reasoning) and reply.finish_reason in _USUAL_FINISHES
    return was_prompted or reply.finish_reason == "pause_turn" or bool(is_text and following.calls)


def _is_unfinished(reply: Message, run: LoggedRun) -> bool:
    """Whether a run's last reply was only the start of one, and so is no answer."""
    return not reply.calls and (reply.finish_reason == "pause_turn" or run.ending == INTERRUPTED)


def _add_steps(run: LoggedRun, steps: list[_StepMessages]) -> None:
    if steps and _is_unfinished(last := steps[-1][0], run):
        steps.pop()
        said = f"The model had not finished this reply: {last.text or last.reasoning}"
        run.marks.append(Mark(len(steps), "message", said))
        run.lines += last.lines
    if any(reply.calls for reply, *_ in steps):
        run.formats = ("native",)
    remarked: dict[str, list[int]] = {}
    for number, (reply, *responses) in enumerate(steps, 1):
        feedback = next((each for each in responses if each.role == "user"), None)
        results, unmatched = _pair(reply.calls, [r for r in responses if r.role == "tool"])
        if number == len(steps) and run.ending.how != "refused" and run.ending not in _OPEN:
            # The log says how the run ended, and no model was to be sent these.
            results = [result or unknown_result("", [], []) for result in results]
        unknown = any(result and result.mark for result in results)
        crashed = run.crash and number == len(steps)
        ids = [call.id for call in reply.calls if call.id]
        remarks = {
            "two calls share an id": len(set(ids)) < len(ids),
            _UNKNOWN: unknown,
            "a call has no result": None in results and not (feedback or crashed),
        }
        if len(results) == 1 and (only := results[0]) and only.text.startswith(_STRUCTURED_OUTPUT):
            remarks["the arguments of the output tool are shown as the answer"] = True
            answer, results = reply.calls[0].arguments, []
            reply = replace(reply, text=answer, calls=(), lines=reply.lines + only.lines)
        text = _native_reply(reply) if run.is_chat else reply.text
        if text == reply.text and (reply.reasoning or reply.finish_reason not in _USUAL_FINISHES):
            remarks["a text format has no place for the reasoning or the finish reason"] = True
        results = [feedback] if feedback else results
        run.steps.append(LoggedStep(text, results, reply.lines, not feedback, reply.tokens))
        for remark in filter(remarks.get, remarks):
            remarked.setdefault(remark, []).append(number)
        run.marks += [Mark(number, "unknown", f"{_UNKNOWN.capitalize()}.")] if unknown else []
        run.marks += [_unmatched(number, result) for result in unmatched]
        run.lines += _lines(unmatched)
    if strays := sum([each.kind == "unmatched-result" for each in run.marks]):
        run.notes.append(f"Results that answer no call: {strays:,}.")
    run.notes += [f"In {numbered('step', at)}, {remark}." for remark, at in remarked.items()]


def _pair(
    calls: Sequence[Call], results: list[LoggedMessage]
) -> tuple[list[LoggedMessage | None], list[LoggedMessage]]:
    """Each call's result, and the results that answer no call.

    Results may come in any order. Those that nothing tells apart answer their calls in turn.
    """
    paired: list[LoggedMessage | None] = [None] * len(calls)
    unmatched: list[LoggedMessage] = []
    for call_key, result_key in _PAIRING_KEYS:
        waiting, offered = defaultdict(list), defaultdict(list)
        for place, call in enumerate(calls):
            if paired[place] is None:
                waiting[call_key(call)].append(place)
        for result in results:
            offered[result_key(result)].append(result)
        results = []
        for key, group in offered.items():
            places = waiting.get(key) if key else None
            if not places:
                results += group
                continue
            if len(group) < len(places):
                if named := _named_by(calls, places, group):
                    places = named
                else:
                    texts = [result.text for result in group]
                    group = [unknown_result("", texts, _lines(group))] * len(places)
            for place, result in zip(places, group, strict=False):
                paired[place] = result
            unmatched += group[len(places) :]
    return paired, unmatched + results


def _named_by(calls: Sequence[Call], places: list[int], results: Sequence[Message]) -> list[int]:
    """For each result, the one call whose arguments it repeats. Empty if any is in doubt."""
    values = {
        place: [text_of(v).lower() for v in as_dict(parse_literal(calls[place].arguments)).values()]
        for place in (places if len(places) <= _MOST_COMPARED else ())
    }
    chosen = []
    for result in results:
        text = result.text[:2_000].lower()
        named = [at for at, own in values.items() if own and all(value in text for value in own)]
        if len(named) != 1 or named[0] in chosen:
            return []
        chosen += named
    return chosen


def _native_reply(reply: Message) -> str:
    finish_reason = "" if reply.finish_reason in _USUAL_FINISHES else reply.finish_reason
    is_only_text = not (reply.calls or reply.reasoning or reply.extra_content or finish_reason)
    # Our own export keeps a message with a broken call as text, which must read as that message.
    if is_only_text and "tool_calls" in reply.text:
        return reply.text
    return write_reply(replace(reply, finish_reason=finish_reason))


def _with_whole_replies(messages: list[LoggedMessage]) -> list[LoggedMessage]:
    """Some APIs give a reply as several items, which are joined here."""
    whole: list[LoggedMessage] = []
    for partial, group in groupby(messages, lambda message: message.partial):
        parts = list(group)
        whole += [join_parts(parts)] if partial else parts
    return whole


def join_parts(parts: list[LoggedMessage]) -> LoggedMessage:
    if len(parts) == 1:
        return parts[0]
    tokens = next((part.tokens for part in reversed(parts) if part.tokens), ())
    return LoggedMessage.at(_lines(parts), join_messages(parts, "\n"), tokens=tokens)


def _lines(messages: list[LoggedMessage]) -> list[int]:
    return [line for message in messages for line in message.lines]


def _identity(message: Message) -> object:
    """What stays the same each time that a program prints a message."""
    return message.role, message.text, message.call_id, [(c.tool, c.id) for c in message.calls]


def _unmatched(after: int, result: Message) -> Mark:
    name = result.call_id or result.tool
    return Mark(after, "unmatched-result", f"{name}: {result.text}" if name else result.text)


def _add_note(notes: list[str], note: str) -> None:
    note = note if len(notes) < _MOST_NOTES else "More messages than these are set aside."
    notes += [] if note in notes else [note]
