"""What the fixture gives a test."""

import os
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from react_core.api import import_log
from react_core.errors import InputError
from react_core.json_text import dump
from react_core.logs.providers.common import Json
from react_core.messages import parse_reply
from react_core.run import Run
from react_core.scenario.build import build_script
from react_core.scenario.evaluation import Evaluation, evaluate
from react_core.scenario.export import as_text
from react_core.scenario.load import load_data, load_file
from react_core.scenario.report import finding_data
from react_core.scenario.save import to_toml
from react_core.scenario.schema import Earlier, Scenario
from react_core.terminal import command_line, printable
from react_core.testing.recording import messages_of, recorded
from react_core.testing.routes import Rejected, Route
from react_core.testing.standin import MockResponse, Response, StandIn, scripted_error
from react_core.testing.stubs import recorded_tools

Reply: TypeAlias = str | Mapping[str, Any]
Replies: TypeAlias = Sequence[Reply] | str | PathLike[str] | Mapping[str, Any]


class _Usage(BaseModel):
    """In OpenAI's words or in Anthropic's."""

    read: int = Field(validation_alias=AliasChoices("input_tokens", "prompt_tokens"))
    written: int = Field(validation_alias=AliasChoices("output_tokens", "completion_tokens"))


class _Sending(BaseModel):
    """The keys of an entry that say what the server does, and not what the model says."""

    status: Annotated[int, Field(ge=400, le=599)] | None = None
    code: str | None = None
    retry_after: Annotated[float, Field(ge=0)] | None = None
    delay: Annotated[float, Field(ge=0, le=3_600)] = 0
    drop: bool = False
    usage: _Usage | None = None


class _FixtureServer(StandIn):
    """For a later turn of a conversation, whose agent may start from the first turn."""

    earlier: Sequence[Earlier] = ()

    def answer(self, route: Route, request: Json) -> Response:
        earlier, self.earlier = self.earlier, ()
        asked = [message.text for message in messages_of(request) if message.role == "user"]
        if earlier and asked and earlier[0].text in asked[-1]:
            self.replies = [*(e.text for e in earlier if e.author == "model"), *self.replies]
        return super().answer(route, request)


class ScriptedModel:
    def __init__(
        self, replies: Replies, make_folder: Callable[[], Path], then: Reply | None = None
    ) -> None:
        runs = _scenarios(replies)
        self._script, self._make_folder = runs[0], make_folder
        script = [entry for run in runs for entry in build_script(run.replies)]
        self.server = _FixtureServer(
            script if isinstance(replies, str | PathLike | Mapping) else list(map(_entry, replies)),
            format=self._script.format,
            # Frameworks share one HTTP client, whose open connections fail in the next test's loop.
            keep_alive=False,
            then=None if then is None else _entry(then),
        )
        self.server.earlier = self._script.earlier
        self.base_url = self.server.url
        self.tools = recorded_tools(runs)

    @property
    def requests(self) -> list[dict[str, Any]]:
        return self.server.requests

    @property
    def rejected(self) -> list[str]:
        """The provider's words for each request that it would refuse."""
        return [e.error.message for e in self.server.exchanges if isinstance(e.error, Rejected)]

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
            *(f"Rejected: {why}" for why in self.rejected),
            result.scenario.description,
            f"Step through it: {command_line('serve', saved)}",
        ]
        return printable("\n".join(lines))

    def _evaluate(self) -> Evaluation:
        if scenario := recorded(list(self.server.exchanges), self._script):
            return evaluate(scenario)
        raise InputError(f"The agent got no reply from the scripted model at {self.base_url}.")


def scenarios_in(file: Path) -> list[Scenario]:
    """A scenario, or each run of a log."""
    if file.suffix.lower() == ".toml":
        return [load_file(file)]
    return list(map(load_data, import_log(file)))


def _scenarios(replies: Replies) -> list[Scenario]:
    if isinstance(replies, str | PathLike):
        try:
            return scenarios_in(Path(replies))
        except InputError as error:
            hint = ". Replies go in a list, even one alone" * (not os.path.exists(replies))  # noqa: PTH110
            raise InputError(f"{replies}: {error}{hint}") from None
    if not isinstance(replies, Mapping):
        return [load_data({"question": "", "format": "native", "replies": []})]
    if "replies" not in replies:
        raise TypeError("scripted_model takes a list of replies, a scenario, or a file's path")
    return [load_data(dict(replies))]


def _entry(given: Reply) -> MockResponse:
    keys = dict(given) if isinstance(given, Mapping) else {}
    try:
        how = _Sending(**{key: keys.pop(key) for key in _Sending.model_fields if key in keys})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{given!r} has a bad {problem['loc'][0]!r}: {problem['msg']}.") from None
    if how.status and not keys:
        return MockResponse(
            error=scripted_error(how.status, how.code, how.retry_after), delay=how.delay
        )
    if how.status or how.code or how.retry_after is not None:
        raise InputError(f'{given!r} is no error. An error has a "status", and no reply beside it.')
    written = _written(keys if isinstance(given, Mapping) else given)
    [reply] = build_script(load_data({"question": "", "replies": [written]}).replies)
    usage = (how.usage.read, how.usage.written) if how.usage else None
    return MockResponse(reply, None, how.delay, how.drop, usage)


def _written(reply: object) -> object:
    """A reply as a scenario file has it."""
    match reply:
        case {"tool": name, **rest} if "tool_calls" not in rest:
            given = rest.pop("arguments", {})
            function = {"name": name, "arguments": given if isinstance(given, str) else dump(given)}
            calls = [{"type": "function", "function": function}]
            return _message({"content": None, **rest, "tool_calls": calls}, reply)
        case {**message} if message.keys() & {"content", "tool_calls", "refusal"}:
            return _message(message, reply)
        case {**other} if not other.keys() & {"rules", "default"}:
            raise InputError(
                f"{reply!r} is no reply. A call is "
                '{"tool": NAME, "arguments": {...}}, and a message has "content" or "tool_calls".'
            )
    return reply


def _message(message: dict[Any, object], given: object) -> str:
    """Refuses what the stand-in would leave out, or would send as plain text."""
    parsed = parse_reply(text := dump({"role": "assistant", **message}))
    # An SDK's own dump of a message has further keys, all empty.
    if unknown := [key for key, value in parsed.other.items() if value and key != "refusal"]:
        known = "content, tool_calls, finish_reason, reasoning_content, extra_content, refusal"
        raise InputError(f"{given!r} has the unknown key {unknown[0]!r}. A message has: {known}.")
    if parsed.broken:
        raise InputError(
            f'{given!r} is no message. Its "content" is text, and its "tool_calls" a list of '
            '{"function": {"name": NAME, "arguments": ...}}. A broken one goes in a string.'
        )
    return text
