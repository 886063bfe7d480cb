"""A live model's call, up to the network and back from it. The page makes it, and holds the key."""

from typing import Any

from playground.engine import Host
from react_core.agent import Ended, Request, Waiting
from react_core.models.exchange import AskWithoutStop, Exchange
from react_core.scenario.build import play
from react_core.scenario.load import load_data
from react_core.scenario.recorded import credit

# What the page writes in place of the key, in all that it passes on.
_HIDDEN_KEY = "[key]"


def next_call(
    host: Host,
    draft: dict[str, Any],
    address: str,
    model: str,
    has_key: bool,
    send_stop: bool,
    response: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """The `body` to send once the draft's script is used up, or what `response` to it means.

    A response is its `status`, `type`, `retry_after` and `text` so far, and whether it has `ended`.
    """
    scenario = load_data(draft)
    asked: list[Request] = []

    def wait(request: Request) -> Waiting:
        asked.append(request)
        return Waiting()

    play(scenario, host.agent(scenario, wait))
    if not asked:
        return {}
    exchange = Exchange(asked[0], address, model, _HIDDEN_KEY if has_key else "", send_stop)
    if response is None:
        return {"body": exchange.body, "credit": credit(scenario, model)}
    exchange.begin(response["status"], response["type"], response["retry_after"])
    arriving = exchange.feed(response["text"])
    if not (exchange.done or response["ended"]):
        return {"arriving": arriving}
    match exchange.finish(lost=response["lost"]):
        case AskWithoutStop():
            return {"withoutStop": True}
        case Ended(reason=reason):
            return {"problem": reason}
        case reply:
            return {"reply": reply.text, "warning": reply.note}
