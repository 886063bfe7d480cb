import time

import pytest

from playground.engine.host import ModelServer
from tests.standin import Fails, Says, Stalls, StandIn

RUN = "r" * 16
DRAFT = {"question": "Q?", "replies": [], "tools": "def echo(text):\n    return text\n"}
ACTION, ANSWER = "Action: echo[1]", "Final Answer: 1"


@pytest.fixture(autouse=True)
def fresh_server(monkeypatch):
    monkeypatch.setattr("playground.engine.live._runs", {})


def hosting(stand_in):
    return {"model": ModelServer(stand_in.url, "house", "sk-secret")}


def ended(ask):
    deadline = time.monotonic() + 60
    while not (state := ask("live-poll", run=RUN))["done"]:
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return state


def test_a_run_is_paid_for_once_and_collected_by_the_page_that_comes_back(visiting):
    with StandIn(ACTION, ANSWER) as stand_in:
        host = hosting(stand_in)
        for _ in range(2):
            assert visiting(**host)("live-start", run=RUN, draft=DRAFT) == {}
        first, again = ended(visiting(**host)), ended(visiting(**host))
        assert len(stand_in.requests) == 2
    assert first == again
    assert (first["replies"], first["credit"], first["problem"]) == ([ACTION, ANSWER], "house", "")
    assert "sk-secret" not in str(first)


@pytest.mark.parametrize(
    ("reply", "at_once", "kept"), [(Says(ACTION, delay=0.2), False, [ACTION]), (Stalls(), True, [])]
)
def test_stopping_collects_the_reply_on_its_way_unless_it_is_at_once(
    visiting, reply, at_once, kept
):
    with StandIn(reply, ANSWER) as stand_in:
        ask = visiting(**hosting(stand_in))
        ask("live-start", run=RUN, draft=DRAFT)
        assert stand_in.asked.wait(30)
        ask("live-stop", run=RUN, at_once=at_once)
        state = ended(ask)
        assert len(stand_in.requests) == 1
    assert state["replies"] == kept
    assert "stopped" in state["problem"]


@pytest.mark.parametrize(("allowed", "said"), [(2, "429"), (1, "live calls a minute")])
def test_a_failure_or_the_hosts_limit_keeps_the_replies_so_far(visiting, allowed, said):
    with StandIn(ACTION, Fails(429)) as stand_in:
        ask = visiting(may_call=lambda: len(stand_in.requests) < allowed, **hosting(stand_in))
        ask("live-start", run=RUN, draft=DRAFT)
        state = ended(ask)
    assert state["replies"] == [ACTION]
    assert said in state["problem"]


def test_a_closed_tab_stops_the_spending(visiting, monkeypatch):
    monkeypatch.setattr("playground.engine.live._ABANDONED_SECONDS", -1)
    with StandIn(ANSWER) as stand_in:
        ask = visiting(**hosting(stand_in))
        ask("live-start", run=RUN, draft=DRAFT)
        assert "went quiet" in ended(ask)["problem"]
        assert stand_in.requests == []


def test_only_a_visitor_at_this_machine_names_the_server(visiting):
    with StandIn(ANSWER) as stand_in:
        message = {"run": RUN, "draft": DRAFT, "server": {"base_url": stand_in.url, "model": "m"}}
        assert "cannot choose" in visiting()("live-start", **message)["error"]
        assert stand_in.requests == []
        ask = visiting(local=True)
        ask("live-start", **message)
        assert ended(ask)["replies"] == [ANSWER]


def test_no_model_and_a_restarted_server_are_each_said(visiting):
    ask = visiting()
    assert "no live model" in ask("live-start", run=RUN, draft=DRAFT)["error"]
    assert "restarted" in ask("live-poll", run=RUN)["error"]
