"""Turn what a stand-in served, and what came back, into a scenario that replays it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from react_core.formats import get_strict
from react_core.logs.providers.message import Message
from react_core.logs.providers.openai_chat import reading, writing
from react_core.logs.providers.outgoing import Json, Outgoing
from react_core.logs.requests import from_messages
from react_core.run import Finish
from react_core.scenario.build import play
from react_core.scenario.schema import Scenario
from react_core.testing.standin.conversation import Exchange, messages_of, response_to

# pydantic-ai asks for a typed answer as a call of this tool, and sends back no result.
_OUTPUT_TOOL = "final_result"
_BY_CALL = "The agent took its answer from its last call, and sent the model no result for that."


def recorded(
    exchanges: Sequence[Exchange], script: Scenario, stderr: str = "", answer: str | None = None
) -> Scenario | None:
    """None if no reply was served. A traceback in `stderr` shows how the agent crashed.

    `answer` is what the agent made of the last reply, where it is known to have finished well.
    """
    if not (exchanges and exchanges[0].reply):
        return None
    last = exchanges[-1].reply
    if last and len(last.calls) == 1 and not stderr:
        [call] = last.calls
        if answer is not None or call.name.startswith(_OUTPUT_TOOL):
            result = Message("tool", answer or call.arguments, call_id=call.id)
            scenario = _scenario_of(exchanges, script, "", result)
            policy = scenario.policy.model_copy(update={"answer_tools": [call.name]})
            scenario = scenario.model_copy(update={"policy": policy, "description": _BY_CALL})
            # Not if an earlier call of that tool would end the replay, or this one is broken.
            if (trace := play(scenario)).stop == "answered" and len(trace.steps) == len(exchanges):
                return scenario
    return _scenario_of(exchanges, script, stderr)


def _scenario_of(
    exchanges: Sequence[Exchange], script: Scenario, stderr: str, *unsent: Message
) -> Scenario:
    first = exchanges[0].request
    has_calls = any(exchange.reply and exchange.reply.calls for exchange in exchanges)
    format = "native" if has_calls else script.format
    messages = messages_of(first)
    for exchange, following in zip(exchanges, [*exchanges[1:], None], strict=True):
        if exchange.reply is None:
            break
        [reply] = reading.read(writing.message(exchange.reply)) or []
        finish_reason = exchange.reply.finish_reason if get_strict(format).chat else ""
        messages.append(replace(reply, finish_reason=finish_reason))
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


def _as_logged(
    response: list[Message], reply: Outgoing, request: Json, format: str
) -> Iterator[Message]:
    """So that the importer need not guess whether words are a new question."""
    is_whole = not (reply.calls or reply.finish_reason == "length")
    if is_whole and isinstance(get_strict(format).read(reply.content, {}), Finish):
        # With nothing new in it, the request is the same question asked again.
        yield from response or messages_of(request)[-1:]
    elif get_strict(format).chat:
        # A system message in mid-run is about the reply, and is no part of the instructions.
        yield from (replace(m, role="user") if m.role == "system" else m for m in response)
    elif response:
        text = "\n".join(message.text for message in response)
        yield Message("user", f"Observation: {text}")
