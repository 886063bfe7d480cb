"""What the fixture gives a test."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from react_core.errors import InputError
from react_core.json_text import dump
from react_core.messages import parse_reply
from react_core.run import Run
from react_core.scenario.build import build_script
from react_core.scenario.evaluation import Evaluation, evaluate
from react_core.scenario.export import as_text
from react_core.scenario.load import load_data, load_file
from react_core.scenario.report import finding_data
from react_core.scenario.save import to_toml
from react_core.scenario.schema import Scenario
from react_core.terminal import command_line, printable
from react_core.testing.recording import recorded
from react_core.testing.standin import StandIn

Replies: TypeAlias = Sequence[str | Mapping[str, Any]] | str | PathLike[str]
_MESSAGE_KEYS = (
    "role",
    "content",
    "tool_calls",
    "finish_reason",
    "reasoning_content",
    "extra_content",
)


class ScriptedModel:
    def __init__(self, replies: Replies, make_folder: Callable[[], Path]) -> None:
        self._script, self._make_folder = _scenario(replies), make_folder
        script = build_script(self._script.replies)
        # Frameworks share one HTTP client, whose open connections fail in the next test's loop.
        self.server = StandIn(script, format=self._script.format, keep_alive=False)
        self.base_url = self.server.url

    @property
    def requests(self) -> list[dict[str, Any]]:
        return self.server.requests

    @property
    def run(self) -> Run:
        return self._evaluate().trace.parts[-1].run

    @property
    def findings(self) -> list[dict[str, Any]]:
        return [finding_data(found) for found in self._evaluate().findings]

    def explain(self) -> str:
        """For a failed test's report: the transcript, its findings, and how to open it."""
        try:
            result = self._evaluate()
            saved = self._make_folder() / "run.toml"
            saved.write_text(to_toml(result.scenario), encoding="utf-8")
        except (InputError, OSError) as error:
            return str(error)
        lines = [
            as_text(result.trace),
            *(f"{found.code}: {found.message} {found.advice}" for found in result.findings),
            result.scenario.description,
            f"Step through it: {command_line('serve', saved)}",
        ]
        return printable("\n".join(lines))

    def _evaluate(self) -> Evaluation:
        if scenario := recorded(list(self.server.exchanges), self._script):
            return evaluate(scenario)
        raise InputError(f"The agent got no reply from the scripted model at {self.base_url}.")


def _scenario(replies: Replies) -> Scenario:
    if isinstance(replies, str | PathLike):
        try:
            return load_file(Path(replies))
        except InputError as error:
            hint = ". Replies go in a list, even one alone" * (Path(replies).suffix != ".toml")
            raise InputError(f"{replies}: {error}{hint}") from None
    if isinstance(replies, Mapping):
        raise TypeError("scripted_model takes a list of replies, or a scenario file's path")
    return load_data({"question": "", "format": "native", "replies": list(map(_entry, replies))})


def _entry(reply: object) -> object:
    """A reply as a scenario file has it."""
    match reply:
        case {"tool": name, **rest} if "tool_calls" not in rest:
            given = rest.pop("arguments", {})
            function = {"name": name, "arguments": given if isinstance(given, str) else dump(given)}
            calls = [{"type": "function", "function": function}]
            return _message({"content": None, **rest, "tool_calls": calls}, reply)
        case {**message} if "content" in message or "tool_calls" in message:
            return _message(message, reply)
        case {**other} if not other.keys() & {"rules", "default"}:
            raise InputError(
                f"{reply!r} is no reply. A call is "
                '{"tool": NAME, "arguments": {...}}, and a message has "content" or "tool_calls".'
            )
    return reply


def _message(message: dict[Any, object], given: object) -> str:
    """Refuses what the stand-in would leave out, or would send as plain text."""
    # An SDK's own dump of a message has further keys, all empty.
    if unknown := [key for key in message if key not in _MESSAGE_KEYS and message[key]]:
        known = ", ".join(_MESSAGE_KEYS)
        raise InputError(f"{given!r} has the unknown key {unknown[0]!r}. A message has: {known}.")
    text = dump({"role": "assistant", **message})
    if parse_reply(text).broken:
        raise InputError(
            f'{given!r} is no message. Its "content" is text, and its "tool_calls" a list of '
            '{"function": {"name": NAME, "arguments": ...}}. A broken one goes in a string.'
        )
    return text
