"""Turn a stand-in's requests and replies into a scenario that replays the agent's run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from react_core.errors import InputError
from react_core.formats import get_strict
from react_core.logs import labels, make
from react_core.logs.conversations import add_earlier_turns, join_conversations
from react_core.logs.logged import End, LoggedMessage
from react_core.logs.merging import Chat
from react_core.logs.providers import history_of, read_item
from react_core.logs.providers.common import Json, dicts_in
from react_core.logs.replay import to_scenario
from react_core.logs.splitting import runs_of
from react_core.messages import Call, Message, parse_reply
from react_core.run import Finish
from react_core.scenario.build import play
from react_core.scenario.schema import MarkTable, Scenario
from react_core.testing.routes import HttpError, Route

# pydantic-ai asks for a typed answer as a call of this tool, and sends back no result.
_OUTPUT_TOOL = "final_result"
_NO_RESULT = "The agent took its answer from its last call, and sent the model no result for that."
_NO_REQUEST = End("interrupted", "The agent sent no further request.")
_STOPPED = "The model made the same call once more, and the agent stopped there."
# smolagents puts this ahead of an error.
_CALL_ID = re.compile(r"\A\s*Call id: \S+\n")
# A text agent may end its prompt with this, after the observation.
_PROMPTING = re.compile(r"\nThought(?: \d+)?:\Z")
_CODE = re.compile(r"(?:<code>|```py(?:thon)?\n)\s*(.*?)(?:</code>|```|\Z)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class ModelCall:
    request: Json
    # When it came, by the monotonic clock.
    time: float
    route: Route
    # The reply as the script has it, and as it was sent. None if it was refused or dropped.
    written: str = ""
    reply: Message | None = None
    error: HttpError | None = None


def code_in(reply: str) -> str:
    """The Python of an agent whose actions are code, or ""."""
    found = _CODE.search(reply)
    return found[1] if found else ""


def messages_of(request: Json) -> list[Message]:
    return [message for item in dicts_in(history_of(request)) for message in read_item(item) or ()]


def response_to(exchange: ModelCall, request: Json) -> list[Message]:
    """The messages that the agent added after a reply, found in its next request.

    Agents rewrite, drop and trim replies, so the requests are compared before the reply is sought.
    """
    if exchange.reply is None:
        return []
    before, after = _without_prompt(exchange.request), _without_prompt(request)
    replies = [place for place, message in enumerate(after) if message.role == "assistant"]
    if request.get("previous_response_id") or request.get("conversation"):
        new = after
    elif _comparable(after[: len(before)]) == _comparable(before):
        new = after[len(before) :]
    elif after and (not replies or _comparable(after[:-1]) == _comparable(before[:-1])):
        return _in_one_prompt(before[-1].text, exchange.reply.text.strip(), after[-1])
    else:
        new = after[max(replies, default=0) :]
    return [_unlabelled(message) for message in new if message.role != "assistant"]


def _without_prompt(request: Json) -> list[Message]:
    """The system prompt may change at each step, as it does when it tells the time."""
    messages = messages_of(request)
    first = next((n for n, message in enumerate(messages) if message.role != "system"), 0)
    return messages[first:]


def _comparable(messages: list[Message]) -> list[tuple[str, str, str]]:
    return [(message.role, message.text, message.call_id) for message in messages]


def _in_one_prompt(before: str, reply: str, after: Message) -> list[Message]:
    """A text agent sends its whole transcript as one message, which grows."""
    grown = after.text.removeprefix(before.rstrip())
    if reply and reply in grown:
        split = grown.rpartition if grown == after.text else grown.partition
        grown = split(reply)[2]
    text = _PROMPTING.sub("", grown.strip()).strip()
    return [_unlabelled(Message(after.role, text))] if text else []


def _unlabelled(message: Message) -> Message:
    text = _CALL_ID.sub("", message.text)
    labelled = message.role == "user" and labels.observation_in(text)
    return replace(message, text=labelled[1].lstrip("\n") if labelled else text)


def recorded(
    exchanges: Sequence[ModelCall], script: Scenario, stderr: str = "", answer: str | None = None
) -> Scenario | None:
    """None if no reply was served. A traceback in `stderr` shows how the agent crashed.

    `answer` is what the agent made of the last reply, where it is known to have finished well.
    """
    if not any(exchange.reply for exchange in exchanges):
        return None
    # Of requests that got no reply, only a last one has results that no later request has.
    kept = [exchange for exchange in exchanges if exchange.reply or exchange is exchanges[-1]]
    # Requests show what code printed and not the calls that it made, so it cannot be run again.
    if get_strict(script.format).runs_code or _acts_in_code(kept, script):
        script = script.model_copy(update={"format": "native"})
        kept = [_as_python_call(each, number, answer) for number, each in enumerate(kept, 1)]
    # An agent that breaks off a loop leaves no call unanswered, since it sends no further request.
    broke_off = len(kept) > 2 and not stderr and _asked_for(kept[-1]) == _asked_for(kept[-2]) != []
    if broke_off:
        kept[-1] = replace(kept[-1], reply=None)
    scenario = _replayed(kept, script, stderr, answer)
    replies = accumulate(exchange.reply is not None for exchange in exchanges)
    marks = [
        MarkTable(after=int(after), kind="error", text=text[:2_000])
        for after, exchange in zip(replies, exchanges, strict=True)
        if (text := _trouble(exchange, scenario.format))
    ]
    if broke_off:
        marks.append(MarkTable(after=len(scenario.replies), kind="message", text=_STOPPED))
    return scenario.model_copy(update={"marks": [*scenario.marks, *marks]})


def _trouble(exchange: ModelCall, format: str) -> str:
    """What the server did that the transcript cannot show."""
    if exchange.error:
        return f"The server answered {exchange.error.status}: {exchange.error.message}"
    if exchange.reply is None:
        return "The connection dropped during the next reply."
    if refusal := parse_reply(exchange.written).other.get("refusal"):
        return f"The model declined: {refusal}"
    is_hidden = exchange.reply.cut_off and not get_strict(format).chat
    return "The token limit cut that reply off." if is_hidden else ""


def _replayed(
    exchanges: Sequence[ModelCall], script: Scenario, stderr: str, answer: str | None
) -> Scenario:
    last = exchanges[-1].reply
    if last and len(last.calls) == 1 and not stderr:
        [call] = last.calls
        if answer is not None or call.tool.startswith(_OUTPUT_TOOL):
            result = Message("tool", answer or call.arguments, call_id=call.id)
            scenario = _scenario_of(exchanges, script, "", result)
            policy = scenario.policy.model_copy(update={"answer_tools": [call.tool]})
            scenario = scenario.model_copy(update={"policy": policy, "description": _NO_RESULT})
            # Not if an earlier call of that tool would end the replay, or this one is broken.
            if (trace := play(scenario)).stop == "answered" and len(trace.steps) == len(exchanges):
                return scenario
    if last and len({call.id for call in last.calls}) < len(last.calls) and not stderr:
        # An agent that stops at a duplicate id sends no request, so it leaves no call unanswered.
        return _scenario_of(exchanges, script, "", make.end(_NO_REQUEST))
    return _scenario_of(exchanges, script, stderr)


def _asked_for(exchange: ModelCall) -> list[tuple[str, str]]:
    return [(call.tool, call.arguments) for call in exchange.reply.calls] if exchange.reply else []


def _scenario_of(
    exchanges: Sequence[ModelCall], script: Scenario, stderr: str, *unsent: Message
) -> Scenario:
    first = exchanges[0].request
    has_calls = any(exchange.reply and exchange.reply.calls for exchange in exchanges)
    format = "native" if has_calls else script.format
    messages = messages_of(first)
    for exchange, following in zip(exchanges, [*exchanges[1:], None], strict=True):
        if exchange.reply is None:
            break
        finish_reason = exchange.reply.finish_reason if get_strict(format).chat else ""
        messages.append(replace(exchange.reply, finish_reason=finish_reason))
        if following:
            response = response_to(exchange, following.request)
            messages += _as_logged(response, exchange.reply, following.request, format)
    messages += unsent
    # An agent may offer other tools as it goes, and only the first request need have any.
    offered = [e.request["tools"] for e in exchanges if isinstance(e.request.get("tools"), list)]
    tools = {str(tool): tool for listed in offered for tool in listed}
    described = {key: first.get(key) for key in ("system", "instructions", "functions")}
    scenario = from_messages(messages, {**described, "tools": [*tools.values()]}, stderr, format)
    # The replies are the script's, whichever model the agent asked for.
    return scenario.model_copy(update={"recorded_from": script.recorded_from})


def _acts_in_code(exchanges: Sequence[ModelCall], script: Scenario) -> bool:
    """An answer may show some code too, so a block alone is no sign of it."""
    replies = [*map(str, script.replies), *(each.written for each in exchanges)]
    finishes = any("final_answer(" in code_in(reply) for reply in replies)
    return finishes and not any(each.request.get("tools") for each in exchanges)


def _as_python_call(exchange: ModelCall, number: int, answer: str | None) -> ModelCall:
    """A code action as the call that it is, since in `native` its text would be an answer."""
    reply, code = exchange.reply, code_in(exchange.reply.text if exchange.reply else "")
    if not (reply and code) or reply.calls:
        return exchange
    call, text = Call("python", {"code": code}, f"call_{number}_1"), _CODE.sub("", reply.text)
    if "final_answer(" in code and not reply.cut_off:
        call, text = Call("final_answer", {"answer": answer or code}, call.id), reply.text
    return replace(exchange, reply=replace(reply, text=text, calls=(call,)))


def from_messages(
    messages: list[Message], request: Json, stderr: str = "", format: str | None = None
) -> Scenario:
    """The whole conversation. Only the tools, instructions and model are taken from `request`."""
    chat = Chat.of_request(request)
    offered = {tool.name for tool in chat.tools}
    unknown = {c.id for m in messages for c in m.calls if offered and c.tool not in offered} - {""}
    # Whatever a call of a tool that was not offered got, it came from the loop.
    chat.messages = [
        LoggedMessage.of(message, refused=message.call_id in unknown or None)
        for message in messages
    ]
    chat.crash = labels.crash_in(stderr) if labels.TRACEBACK in stderr else None
    chat.refuses_cut_off = True
    runs = runs_of([chat])
    add_earlier_turns(runs)
    is_chat = format is not None and get_strict(format).chat
    for run in reversed(join_conversations(runs)):
        if is_chat:
            # A result for a broken call does not show that the agent repaired the call.
            run.settings |= {"format": format, "reader": "strict", "thoughts": "dense"}
        if scenario := to_scenario(run, "an agent's requests", None if is_chat else format):
            return scenario
    raise InputError("the request holds no reply of the model's")


def _as_logged(
    response: list[Message], reply: Message, request: Json, format: str
) -> Iterator[Message]:
    """Label the agent's response, so that the importer can tell a result from a new question."""
    is_whole = not (reply.calls or reply.cut_off)
    if is_whole and isinstance(get_strict(format).read(reply.text, {}), Finish):
        # With nothing new in it, the request is the same question asked again.
        yield from response or messages_of(request)[-1:]
    elif get_strict(format).chat:
        if reply.calls and response and not any(m.calls for m in messages_of(request)):
            # smolagents sends calls and their results back as text.
            text = "\n".join(message.text for message in response)
            response = [Message("tool", text, call_id=reply.calls[0].id)]
        # A system message in mid-run is about the reply, and is no part of the instructions.
        yield from (replace(m, role="user") if m.role == "system" else m for m in response)
    elif response:
        text = "\n".join(message.text for message in response)
        yield Message("user", f"Observation: {text}")
