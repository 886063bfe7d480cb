"""Split a chat into runs, one for each question, and each run into its replies."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace

from react_core.formats.native import NATIVE
from react_core.json_text import dump
from react_core.logs import labels, make
from react_core.logs.log import Log
from react_core.logs.logged import (
    CUT_SHORT,
    NEXT_QUESTION,
    TEXT_FORMATS,
    LoggedMessage,
    LoggedRun,
    Messages,
    check_run_count,
)
from react_core.logs.merging import Chat, merge_repeats, with_whole_replies
from react_core.logs.pairing import USUAL_FINISHES, add_steps, native_reply, unmatched
from react_core.run import Act, Finish, Mark
from react_core.scenario.schema import ToolSchema

_MOST_INSTRUCTIONS = 20
# How programs that parse calls out of a reply's text begin the message that has the result.
_RESULT_AS_TEXT = re.compile(
    r"\s*+(?:<(?:returncode|tool_(?:response|result|output)|function_results?|output|result)\b"
    r"|\[[^\n]{1,300}\] Result:|OBSERVATION:|EXECUTION RESULT|Exit code:|exitcode:|```tool_output"
    r"|\[?(?i:(?:tool|function|execution)[ _](?:result|output|response))\b[^\n]{0,60}:)"
)
_TOOL_ROLE = re.compile("tool|function|observation|ipython", re.IGNORECASE)
_MARKUP = re.compile("```|[<{(]")
_ENDS_IN_CALL = re.compile(r"(?:</(?:tool_call|function|function_calls)>|</\w++>\s*+</\w+_\w+>)$")


def runs_of(chats: Iterable[Chat]) -> list[LoggedRun]:
    return [run for chat in chats for run in _RunSplitter(chat).finish()]


def runs_in(chats: list[Chat], log: Log) -> list[LoggedRun]:
    """For an unknown program's chats. Each traceback goes to the chat printed beside it."""
    crashes = log.literals.crashes if chats else []
    # A program prints a traceback after the messages or, in its `except`, ahead of them.
    ahead = bool(crashes) and log.line_at(crashes[0][0]) < chats[0].line
    chats = merge_repeats(chats) if ahead else chats
    starts = [chat.line for chat in chats]
    for start, end, crash in crashes:
        place = bisect_right(starts, log.line_at(start)) - (not ahead)
        chats[min(place, len(chats) - 1)].crash = crash
        log.claim(start, end)
    return runs_of(replace(chat, is_anonymous=True) for chat in merge_repeats(chats))


class _RunSplitter:
    def __init__(self, chat: Chat) -> None:
        self._chat, self._instructions = chat, dict.fromkeys(filter(None, [chat.instructions]))
        # Each run's steps. A step is a reply, then the results or the user message that it got.
        self._runs: list[tuple[LoggedRun, list[Messages]]] = []
        self._begin_run(("native",))
        # Whether the model was asked again after its last reply, with no new question.
        self._was_prompted, self._calls_as_text = False, 0
        self._by_call_id: dict[str, Messages] = {}
        for message in with_whole_replies(chat.messages):
            match message.role:
                case "system":
                    self._add_instructions(message.text)
                case "user":
                    self._user(message)
                case "assistant":
                    self._assistant(message)
                case "tool":
                    self._result(message)
                case "mark":
                    self._mark(Mark(0, message.mark or "message", message.text))
                case "end":
                    self._run.ending = (self._run.lines and message.end) or self._run.ending
                case role if chat.is_anonymous and _TOOL_ROLE.search(role[:40]):
                    said = f"a message has the role or type “{role[:40]}”"
                    raise labels.unknown_form(self._line(message), said)
                case role:
                    said = f"A message with the role or type “{role[:40]}” is set aside."
                    self._run.notes.append(said)

    def finish(self) -> list[LoggedRun]:
        chat, schemas = self._chat, []
        for tool in chat.tools:
            given = dump(tool.schema) if tool.schema else None
            schemas.append(
                ToolSchema(name=tool.name, description=tool.description, parameters=given)
            )
        self._run.expected_answer, self._run.crash = chat.expected_answer, chat.crash
        if chat.crash and self._run.is_follow_up and not self._steps:
            run, steps = self._runs[-2]
            run.marks.append(Mark(len(steps), "error", str(chat.crash)))
        for run, steps in self._runs:
            add_steps(run, steps)
            models = (reply.model for reply, *_ in steps)
            run.settings["recorded_from"] = next(filter(None, models), chat.model)[:200]
            run.tools, run.notes = schemas, run.notes + chat.notes
        return [run for run, _ in self._runs if run.lines]

    def _begin_run(self, formats: tuple[str, ...]) -> None:
        """The run has no lines until it has a question or a reply."""
        check_run_count(self._runs)
        self._run = LoggedRun(
            formats=formats, replies_are_whole=True, is_follow_up=bool(self._runs)
        )
        self._run.settings["instructions"] = "\n\n".join(self._instructions) or "none"
        self._steps: list[Messages] = []
        self._runs.append((self._run, self._steps))

    def _line(self, message: LoggedMessage) -> int:
        return message.lines[0] if message.lines else self._chat.line

    def _mark(self, mark: Mark) -> None:
        self._was_prompted = True
        self._run.marks.append(replace(mark, after=len(self._steps)))

    def _add_instructions(self, text: str) -> None:
        self._instructions[text] = None
        if len(self._instructions) > _MOST_INSTRUCTIONS:
            del self._instructions[next(iter(self._instructions))]
        # Some frameworks give the instructions after the question.
        if not self._steps:
            self._run.settings["instructions"] = "\n\n".join(self._instructions) or "none"

    def _user(self, message: LoggedMessage) -> None:
        run, text, step = self._run, message.text, self._steps[-1] if self._steps else []
        if len(step) == 1 and (feedback := self._as_feedback(step[0], message)):
            step.append(feedback)
            return
        if self._chat.is_anonymous and len(step) == 1 and not step[0].calls:
            # One such reply may be a call that leaked, about which the user then complains.
            self._calls_as_text += bool(_ENDS_IN_CALL.search(step[0].text.rstrip()[-200:]))
            is_result = _RESULT_AS_TEXT.match(text) and _MARKUP.search(step[0].text)
            if is_result or self._calls_as_text > 1:
                raise labels.unknown_form(self._line(step[0]))
        if step:
            run.ending = NEXT_QUESTION if run.ending == CUT_SHORT else run.ending
            self._begin_run(tuple(dict.fromkeys([*run.formats, "native"])))
            run = self._run
        elif run.is_follow_up:
            text = f"{run.question or ''}\n\n{text}"
        elif run.question is not None:
            # Of several messages before the first reply, the last is the question.
            self._add_instructions(run.question)
            run.label, run.formats = "Question", ("native",)
        run.lines.append(self._line(message))
        run.question = text
        if label := labels.QUESTION.match(text):
            run.label, run.question = label["label"], text[label.end() :]
            run.formats = (*TEXT_FORMATS, "native")

    def _as_feedback(self, reply: LoggedMessage, message: LoggedMessage) -> LoggedMessage | None:
        """A user message as the loop's observation or refusal. None if it is a new question."""
        if self._chat.refuses_cut_off and reply.cut_off:
            self._run.policy = {"on_cut_off": "observe", "cut_off_text": message.text[:2_000]}
            return replace(message, refused=True)
        labelled = None if reply.calls else labels.observation_in(message.text)
        decision = NATIVE.read(native_reply(reply), {})
        if not labelled and isinstance(decision, Act if reply.calls else Finish):
            return None
        format, text = labelled or ("native", message.text)
        self._run.formats = (format or "classic",)
        return replace(message, text=text)

    def _assistant(self, reply: LoggedMessage) -> None:
        run, steps, parts = self._run, self._steps, [reply]
        run.lines = run.lines or [self._line(reply)]
        if run.ending != CUT_SHORT:  # it did not end there after all
            self._mark(Mark(0, "error", run.ending.reason))
            run.ending = CUT_SHORT
        while steps and _is_preamble(steps[-1], reply, self._was_prompted):
            parts.append(steps.pop()[0])
        if len(parts) > 1:
            counts = zip(*(part.tokens for part in parts if part.tokens), strict=True)
            whole = make.joined(parts[::-1], "\n")
            reply = replace(whole, finish_reason=reply.finish_reason, tokens=(*map(sum, counts),))
        steps.append([reply])
        self._was_prompted = False
        self._by_call_id |= {call.id: steps[-1] for call in reply.calls if call.id}

    def _result(self, result: LoggedMessage) -> None:
        step = self._by_call_id.get(result.call_id)
        if not step and self._steps:
            # An id that no call has can only be meant for a call that has none.
            calls = self._steps[-1][0].calls
            step = self._steps[-1] if not result.call_id or (calls and not calls[0].id) else None
        step.append(result) if step else self._mark(unmatched(0, result))


def _is_preamble(step: Messages, following: LoggedMessage, was_prompted: bool) -> bool:
    """Whether it is only text, and no answer, since the model went on to a call or was told to."""
    reply, *responses = step
    if reply.calls or responses:
        return False
    is_text = (reply.text or reply.reasoning) and reply.finish_reason in USUAL_FINISHES
    return was_prompted or reply.finish_reason == "pause_turn" or bool(is_text and following.calls)
