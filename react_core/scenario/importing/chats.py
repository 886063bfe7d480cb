"""Read OpenAI-style chat messages: one list, several, or JSON Lines."""

from __future__ import annotations

import re
from typing import Any

from react_core.formats.partial_json import dump
from react_core.formats.readers.native import NATIVE, is_message
from react_core.run import Finish
from react_core.scenario.importing import labels
from react_core.scenario.importing.logged import LoggedRun, Seen, Turn, check_room
from react_core.scenario.importing.messages import Chat, Message, find_chats
from react_core.scenario.importing.reading import TEXT_FORMATS

LABEL = "Chat messages, as JSON or JSON Lines"
NAME = "chat messages"
EXPECTED = 'a JSON list of messages, each with a "role", and at least one from the assistant'

_START = re.compile(r"""\s*+(?:```\w*+\s*+)?(?:\w++ ?= ?)?(?:\[\s*+)*+\{""")
_ROLE = re.compile(r"""["']role["']\s*+:\s*+["'](?:user|assistant)["']""")


def recognises(text: str) -> bool:
    return bool(_START.match(text) and _ROLE.search(text))


def read(lines: list[str]) -> list[LoggedRun]:
    return [run for chat in find_chats("\n".join(lines)) for run in _Conversation(chat).runs]


class _Conversation:
    """A chat is one run for each question in it."""

    def __init__(self, chat: Chat) -> None:
        self.runs: list[LoggedRun] = []
        self._instructions: list[str] = []
        self._instruction_lines: list[int] = []
        # The place of each call of the latest reply that has no result yet, by its id.
        self._waiting: dict[int, object] = {}
        for message in chat.messages:
            match str(message.data["role"]).strip().lower():
                case "system" | "developer":
                    self._instructions.append(_content(message.data))
                    self._instruction_lines += message.lines
                case "user":
                    self._user(message)
                case "assistant":
                    self._assistant(message)
                case "tool" | "function":
                    self._result(message)
                case role if self.runs and not self.runs[-1].notes:
                    self.runs[-1].notes.append(
                        f"A message with the role “{role[:40]}” is set aside."
                    )
        if self.runs:
            self.runs[0].lines += chat.frame_lines
            self.runs[-1].right_answer = chat.facts.get("gt_answer")
        for run in self.runs:
            run.settings["recorded_from"] = chat.facts.get("model", "")[:200]

    def _begin(self, message: Message) -> LoggedRun:
        run = LoggedRun(lines=[message.lines[0], *self._instruction_lines], formats=("native",))
        self._instruction_lines = []
        run.settings["instructions"] = "\n\n".join(self._instructions[-20:]) or "none"
        if self.runs:
            self.runs[-1].ending = "over"
            run.notes.append("The chat's earlier questions are runs of their own.")
        check_room(self.runs)
        self.runs.append(run)
        self._waiting = {}
        return run

    def _user(self, message: Message) -> None:
        text, run = _content(message.data), self.runs[-1] if self.runs else None
        if run and run.turns and not run.turns[-1].seen:
            labelled = labels.observation_in(text)
            reply = run.turns[-1].reply
            if labelled or not isinstance(NATIVE.read(reply, {}), Finish):
                format, text = labelled or ("native", text)
                run.turns[-1].seen = [Seen(text, lines=message.lines)]
                run.formats = (format or "classic",)
                return
        if run and not run.turns:
            # Of several messages before the first reply, the last is the question.
            self._instructions.append(run.question or "")
            self._instruction_lines = self.runs.pop().lines
        run = self._begin(message)
        run.lines += message.lines
        run.question = text
        if label := labels.QUESTION.match(text):
            run.label, run.question = label["label"], text[label.end() :]
            run.formats = (*TEXT_FORMATS, "native")

    def _assistant(self, message: Message) -> None:
        run = self.runs[-1] if self.runs else self._begin(message)
        data, lines = message.data, message.lines
        text, calls = _content(data), data.get("tool_calls")
        if not calls and data.get("function_call"):
            calls = [{"type": "function", "function": data["function_call"]}]
        if calls and run.turns and not run.turns[-1].seen:
            # Words in a message of their own, just before a call, were no answer.
            before = run.turns.pop()
            text, lines = f"{before.reply}\n{text}".strip(), before.lines + lines
        listed = calls if isinstance(calls, list) else []
        self._waiting = {n: c.get("id") for n, c in enumerate(listed) if isinstance(c, dict)}
        if calls:
            run.formats = ("native",)
            text = dump({"role": "assistant", "content": text or None, "tool_calls": calls}, 1)
        elif run.formats == ("native",) and is_message(text) and "tool_calls" not in text:
            text = NATIVE.spell_answer(text, 1)
        run.turns.append(Turn(text, [None] * len(listed), lines))

    def _result(self, message: Message) -> None:
        """Results may come in any order. One with no id answers the first call that waits."""
        wanted = message.data.get("tool_call_id")
        places = (n for n, id in self._waiting.items() if not wanted or not id or id == wanted)
        if (place := next(places, None)) is not None:
            del self._waiting[place]
            self.runs[-1].turns[-1].seen[place] = Seen(_content(message.data), lines=message.lines)


def _content(message: dict[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, list) and all(isinstance(p, dict) and "type" in p for p in content):
        # A part that is not text, such as an image, is named so that it is not lost unseen.
        parts = [part.get("text", f"[{part['type']}]") for part in content]
        return "".join(map(str, parts)) if parts or message["role"] != "tool" else "[]"
    if content is None:
        return str(message.get("refusal") or "")
    return content if isinstance(content, str) else dump(content)
