import gzip
import http.client
import re

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from playground.engine.display.loop_code import loop_code
from playground.engine.display.rules import rules_form
from playground.server.allowance import Allowance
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
    for path in (theirs, "/app/static/app.js"):
        response, packed = get(server, path, Accept_Encoding="gzip")
        assert gzip.decompress(packed) == get(server, path)[1]
        again, body = get(server, path, If_None_Match=response.getheader("etag"))
        assert (again.status, body) == (304, b"")
    assert response.getheader("cache-control") == "no-cache"
    assert get(server, "/app/static/none.js")[0].status == 404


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


def test_the_rules_tab_has_every_policy_setting():
    keys = {rule["key"] for _, rules in rules_form()["groups"] for rule in rules}
    assert keys >= {f"policy.{name}" for name in PolicyTable.model_fields}


def test_the_loop_has_a_line_for_each_thing_that_the_player_marks():
    marked = "prompt reply parse tool observation malformed unknown-tool tool-error stop"
    assert set(loop_code()["lines"]) == set(marked.split())
