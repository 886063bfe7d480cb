"""Turn a chat into one logged run for each question in it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from react_core import limits
from react_core.formats.native import NATIVE, a_line_for_each_call, is_message
from react_core.formats.partial_json import dump
from react_core.logs import labels
from react_core.logs.chats.chat import Chat, Entry, joined_entries
from react_core.logs.chats.frameworks.langchain import OUTPUT_RETURNED
from react_core.logs.chats.frameworks.pydantic_ai import OUTPUT_ACCEPTED
from react_core.logs.chats.pairing import pair
from react_core.logs.logged import LoggedRun, Seen, Turn, check_room, named
from react_core.logs.providers.message import Message
from react_core.logs.reading import TEXT_FORMATS
from react_core.run import Act, Finish
from react_core.scenario.schema import ToolSchema

# These say nothing that the reply does not.
_USUAL_FINISHES = ("", "stop", "tool_calls", "function_call")
_TYPED_ANSWERS = (OUTPUT_ACCEPTED, OUTPUT_RETURNED)
_QUOTE = 60
_MOST_NOTES = 8


@dataclass(slots=True)
class _Exchange:
    reply: Entry
    results: list[Entry] = field(default_factory=list)
    # What a user's message said in answer to a reply that was no answer.
    told: Seen | None = None

    @property
    def is_aside(self) -> bool:
        """Words in a message of their own, just before a call, were no answer."""
        reply = self.reply.message
        said = (reply.text or reply.reasoning) and reply.finish_reason in _USUAL_FINISHES
        return bool(said) and not (reply.calls or self.results or self.told)


@dataclass(slots=True)
class _Question:
    run: LoggedRun
    exchanges: list[_Exchange] = field(default_factory=list)


def runs_of(chat: Chat) -> list[LoggedRun]:
    questions = _Questions(chat).found
    schemas = [
        ToolSchema(
            name=t.name, description=t.description, parameters=dump(t.schema) if t.schema else None
        )
        for t in chat.tools
    ]
    for question in questions:
        run = question.run
        run.crash = chat.crash if question is questions[-1] else None
        _add_turns(run, question.exchanges)
        models = (exchange.reply.message.model for exchange in question.exchanges)
        run.settings["recorded_from"] = next(filter(None, models), chat.model)[:200]
        run.tools = schemas
        run.notes += chat.notes
    runs = [question.run for question in questions]
    if runs:
        runs[0].lines += chat.lines
        runs[-1].right_answer = chat.right_answer
    return runs


class _Questions:
    def __init__(self, chat: Chat) -> None:
        self.found: list[_Question] = []
        self._instructions = dict.fromkeys(filter(None, [chat.instructions]))
        self._refuses_cut_off = chat.refuses_cut_off
        self._lines: list[int] = []
        self._notes: list[str] = []
        self._by_call_id: dict[str, _Exchange] = {}
        for entry in chat.replies_joined():
            match entry.message.role:
                case "system":
                    self._instruct(entry.message.text)
                    self._lines += entry.lines
                case "user":
                    self._user(entry)
                case "assistant":
                    self._assistant(entry)
                case "tool":
                    self._result(entry)
                case role:
                    self._note(f"A message with the role or type “{role[:40]}” is set aside.")
        if self.found:
            self.found[-1].run.lines += self._lines

    @property
    def _latest(self) -> _Exchange | None:
        return self.found[-1].exchanges[-1] if self.found and self.found[-1].exchanges else None

    def _note(self, note: str) -> None:
        _add_note(self.found[-1].run.notes if self.found else self._notes, note)

    def _instruct(self, text: str) -> None:
        self._instructions[text] = None
        if len(self._instructions) > 20:
            del self._instructions[next(iter(self._instructions))]
        # Some frameworks give the instructions after the question.
        if self.found and not self._latest:
            self.found[-1].run.settings["instructions"] = "\n\n".join(self._instructions)

    def _begin(self, entry: Entry) -> LoggedRun:
        run = LoggedRun(
            lines=[entry.lines[0], *self._lines], formats=("native",), notes=self._notes
        )
        self._lines, self._notes = [], []
        run.settings["instructions"] = "\n\n".join(self._instructions) or "none"
        run.whole_replies = True
        if self.found:
            before = self.found[-1].run
            before.ending, run.follows = "over", True
            run.formats = tuple(dict.fromkeys([*before.formats, "native"]))
        check_room(self.found)
        self.found.append(_Question(run))
        return run

    def _user(self, entry: Entry) -> None:
        text, latest = entry.message.text, self._latest
        if latest and not (latest.results or latest.told):
            reply = latest.reply.message
            if self._refuses_cut_off and reply.finish_reason == "length":
                latest.told = Seen(text, refused=True, lines=entry.lines)
                self.found[-1].run.policy = {"on_cut_off": "observe", "cut_off_text": text[:2_000]}
                return
            labelled = None if reply.calls else labels.observation_in(text)
            decision = NATIVE.read(_as_reply(reply), {})
            if labelled or not isinstance(decision, Act if reply.calls else Finish):
                format, text = labelled or ("native", text)
                latest.told = Seen(text, lines=entry.lines)
                self.found[-1].run.formats = (format or "classic",)
                return
        if self.found and not latest:
            run = self.found[-1].run
            if run.follows:
                text = f"{(run.question or '')[-limits.TEXT_CHARACTERS :]}\n\n{text}"
            else:
                # Of several messages before the first reply, the last is the question.
                self._instruct(run.question or "")
                run.label, run.formats = "Question", ("native",)
        else:
            run = self._begin(entry)
        run.lines += entry.lines
        run.question = text
        if label := labels.QUESTION.match(text):
            run.label, run.question = label["label"], text[label.end() :]
            run.formats = (*TEXT_FORMATS, "native")

    def _assistant(self, entry: Entry) -> None:
        if not self.found:
            self._begin(entry)
        exchanges, parts = self.found[-1].exchanges, [entry]
        while entry.message.calls and exchanges and exchanges[-1].is_aside:
            parts.append(exchanges.pop().reply)
        exchanges.append(_Exchange(joined_entries(parts[::-1])))
        self._by_call_id |= {call.id: exchanges[-1] for call in entry.message.calls if call.id}

    def _result(self, entry: Entry) -> None:
        exchange = self._by_call_id.get(entry.message.call_id)
        if not exchange and (latest := self._latest):
            # An id that no call has can only be meant for a call that has none.
            calls = latest.reply.message.calls
            if not entry.message.call_id or (calls and not calls[0].id):
                exchange = latest
        if exchange:
            exchange.results.append(entry)
        else:
            self._note(_stray(entry.message))


def _add_turns(run: LoggedRun, exchanges: list[_Exchange]) -> None:
    if any(exchange.reply.message.calls for exchange in exchanges):
        run.formats = ("native",)
    steps: dict[str, list[int]] = {}
    for number, exchange in enumerate(exchanges, 1):
        reply, lines = exchange.reply
        results, strays, guessed = pair(reply.calls, exchange.results)
        seen = [r and Seen(r.message.text, failed=r.message.failed, lines=r.lines) for r in results]
        crashed = run.crash and number == len(exchanges)
        ids = [call.id for call in reply.calls if call.id]
        remarks = {
            "two calls share an id": len(set(ids)) < len(ids),
            "the log does not show which call a result answers, so that is a guess": guessed,
            "a call has no result": None in seen and not (exchange.told or crashed),
        }
        if len(seen) == 1 and seen[0] and seen[0].text.startswith(_TYPED_ANSWERS):
            remarks["the arguments of the output tool are shown as the answer"] = True
            lines = lines + [line for each in seen if each for line in each.lines]
            reply, seen = replace(reply, text=reply.calls[0].arguments, calls=()), []
        text = _as_reply(reply) if run.is_chat else reply.text
        if text == reply.text and (reply.reasoning or reply.finish_reason not in _USUAL_FINISHES):
            remarks["a text format has no place for the reasoning or the finish reason"] = True
        told = exchange.told
        run.turns.append(Turn(text, [told] if told else list(seen), lines, paired=not told))
        for remark in filter(remarks.get, remarks):
            steps.setdefault(remark, []).append(number)
        for stray in strays:
            _add_note(run.notes, _stray(stray.message))
    run.notes += [f"In {named('step', numbers)}, {remark}." for remark, numbers in steps.items()]


def _as_reply(reply: Message) -> str:
    """As the `native` format holds it: plain text, unless there is more to say."""
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        | ({"extra_content": c.extra_content} if c.extra_content else {})
        for c in reply.calls
    ]
    more: dict[str, Any] = {
        "tool_calls": calls,
        "reasoning_content": reply.reasoning,
        "extra_content": reply.extra_content,
        "finish_reason": "" if reply.finish_reason in _USUAL_FINISHES else reply.finish_reason,
    }
    if more := {key: value for key, value in more.items() if value}:
        message = {"role": "assistant", "content": reply.text or None, **more}
        return a_line_for_each_call(message) if calls else dump(message)
    return _plain(reply.text)


def _plain(text: str) -> str:
    """An answer in JSON must not read as a message. Our own export keeps a broken call as text."""
    return NATIVE.spell_answer(text, 1) if is_message(text) and "tool_calls" not in text else text


def _stray(result: Message) -> str:
    name = (result.call_id or result.tool)[:_QUOTE]
    whose = f" for {name}" if name else ""
    return f"The result “{result.text[:_QUOTE]}”{whose} answers no call, and is set aside."


def _add_note(notes: list[str], note: str) -> None:
    note = note if len(notes) < _MOST_NOTES else "More messages than these are set aside."
    notes += [] if note in notes else [note]
