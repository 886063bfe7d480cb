import asyncio
import base64
import gzip
import http.client
import json
import re
from dataclasses import replace

import pytest
from starlette.responses import FileResponse
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from playground.engine.page_setup import loop_code, rules_form
from playground.server import session, visitors
from playground.server.session import Batch, Session
from playground.server.start import Delivery
from playground.server.visitors import Allowance
from react_core.scenario.schema import PolicyTable
from tests.driver import Server


@pytest.fixture(scope="module")
def server():
    with Server("--trusted") as server:
        yield server


def get(server, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.request("GET", path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    response = connection.getresponse()
    return response, response.read()


def test_scripts_are_compressed_and_not_sent_twice(server):
    theirs = re.search(r'src="\.(/static/js/[^"]+)"', get(server, "/")[1].decode())[1]
    for path in (theirs, "/_stcore/bidi-components/react-playground.page/app.js"):
        response, packed = get(server, path, Accept_Encoding="gzip")
        assert gzip.decompress(packed) == get(server, path)[1]
        again, body = get(server, path, If_None_Match=response.getheader("etag"))
        assert (again.status, body) == (304, b"")
    assert response.getheader("cache-control") == "no-cache"
    assert get(server, "/_stcore/bidi-components/none/none.js")[0].status == 404


def test_a_browser_that_leaves_midway_spoils_the_script_for_nobody(tmp_path):
    (script := tmp_path / "big.js").write_text("// more\n" * 50_000)
    delivery, sent = Delivery(FileResponse(script)), []
    scope = {"type": "http", "method": "GET", "path": "/static/big.js"}

    async def leave():
        await asyncio.sleep(0)
        return {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)

    asyncio.run(delivery(scope | {"headers": [(b"accept-encoding", b"gzip")]}, leave, send))
    assert gzip.decompress(sent[-1]["body"]) == script.read_bytes()


def test_only_the_pages_own_origin_may_connect(server):
    stream = f"ws://127.0.0.1:{server.port}/_stcore/stream"
    with connect(stream, origin=server.url.rstrip("/"), proxy=None):
        pass
    with pytest.raises(InvalidStatus):
        connect(stream, origin="http://localhost:1", proxy=None)


def test_trusted_mode_answers_to_no_other_name(server):
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec_WebSocket_Version": "13"}
    upgrade["Sec_WebSocket_Key"] = "MDEyMzQ1Njc4OWFiY2RlZg=="
    for name, status in [("localhost", 101), ("room.test", 403)]:
        response, _ = get(server, "/_stcore/stream", Host=name, Origin=f"http://{name}", **upgrade)
        assert response.status == status


def test_each_visitor_has_an_allowance_of_their_own_that_renews():
    now = 0
    allowance = Allowance(lambda: now)
    assert [allowance.spend("a", 2) for _ in range(3)] == [True, True, False]
    assert allowance.spend("b", 2)
    now = 60
    assert allowance.spend("a", 2)


@pytest.mark.parametrize(
    ("first", "other"),
    [
        ({"X-Real-IP": "10.0.0.1"}, {"X-Real-IP": "10.0.0.2"}),
        ({"X-Forwarded-For": "made up, 10.0.0.1"}, {"X-Forwarded-For": "made up, 10.0.0.2"}),
        ({}, None),
    ],
)
def test_a_reload_behind_a_proxy_keeps_the_allowance(first, other, monkeypatch):
    monkeypatch.setattr(visitors, "_allowance", Allowance())
    monkeypatch.setattr(visitors, "_host", replace(visitors._host, proxied=True, calls_a_minute=1))
    assert [visitors.arrival(first, None).may_call() for _ in range(2)] == [True, False]
    if other:
        assert visitors.arrival(other, None).may_call()


def test_a_message_that_is_sent_again_is_acted_on_once(monkeypatch):
    heard = []
    monkeypatch.setattr(session, "respond", lambda message, _: heard.append(message) or message)
    page = Session(visitors.arrival({}, None))
    token = json.loads(page.answer(None))["token"]

    def send(number, names, token=token):
        batch = Batch(number=number, token=token, messages={name: {"n": name} for name in names})
        return json.loads(page.answer(batch)).get("answers")

    assert send(1, "a") == send(1, "a") == {"a": {"n": "a"}}
    assert list(send(2, "ab")) == ["a", "b"]
    assert send(1, "c") is None
    assert send(3, "d", token="of an earlier server") is None
    assert heard == [{"n": "a"}, {"n": "b"}]


@pytest.mark.parametrize("text", ['{"number": 1, "token": "a guess", "messages": {}}', "{", "[]"])
def test_the_shortcut_answers_only_an_admitted_page(server, text):
    with connect(f"ws://127.0.0.1:{server.port}/engine", proxy=None) as socket:
        socket.send(text)
        with pytest.raises(ConnectionClosed):
            socket.recv(timeout=30)
    assert "Traceback" not in server.output()


def test_the_rules_tab_has_every_policy_setting():
    keys = {rule["key"] for _, rules in rules_form()["groups"] for rule in rules}
    assert keys >= {f"policy.{name}" for name in PolicyTable.model_fields}


def test_the_loop_has_a_line_for_each_thing_that_the_player_marks():
    marked = "prompt reply parse tool observation malformed unknown-tool tool-error stop"
    assert set(loop_code()["lines"]) == set(marked.split())


def answers_in_a_browser(**messages):
    page = Session(visitors.arrival({}, None))
    token = json.loads(page.answer(None))["token"]
    sent = page.answer(Batch(number=1, token=token, messages=messages))
    return json.loads(sent, parse_constant=pytest.fail)["answers"]


def test_an_infinity_in_a_tools_schema_reaches_the_page_as_json():
    schema = '{"properties": {"most": {"type": "number", "default": Infinity}}}'
    tools = [{"name": "search", "parameters": schema}]
    draft = {"question": "?", "format": "native", "replies": ["No."], "tool_schemas": tools}
    [part] = answers_in_a_browser(run={"kind": "run", "draft": draft})["run"]["view"]["parts"]
    assert (
        part["schemas"][0]["function"]["parameters"]["properties"]["most"]["default"] == "Infinity"
    )


def test_a_date_in_a_file_reaches_the_page_as_text():
    file = b'question = "?"\nreplies = []\n[expect]\nfindings = [2026-01-02]'
    data = base64.b64encode(file).decode()
    answers = answers_in_a_browser(
        upload={"kind": "upload", "file": "f", "size": len(file), "offset": 0, "data": data},
        open={"kind": "open", "file": "f", "name": "dated.toml"},
    )
    assert answers["open"]["draft"]["expect"] == {"findings": ["2026-01-02"]}


def test_an_answer_that_is_too_large_spoils_no_other(monkeypatch):
    monkeypatch.setattr(session, "_MOST_BYTES", 20_000)
    small, large = ({"question": "?" * size, "replies": []} for size in (1, 30_000))
    answers = answers_in_a_browser(
        run={"kind": "run", "draft": large}, save={"kind": "save", "draft": small}
    )
    assert "too large" in answers["run"]["error"]
    assert 'question = "?"' in answers["save"]["text"]
