import json

import pytest

from playground.engine import Host, ToolRunner, Visitor, respond
from react_core.tools.sandbox import Sandbox


@pytest.fixture
def visiting():
    """Gives a function that sends one visitor's messages to a host with these settings."""

    def visiting(local=False, may_call=lambda: True, **settings):
        host = Host(**{"tools": ToolRunner(Sandbox), **settings})
        visitor = Visitor(host, local, may_call)

        def ask(kind, **details):
            # Through JSON both ways, as every host sends it.
            message = json.loads(json.dumps({"kind": kind, **details}))
            return json.loads(json.dumps(respond(message, visitor), allow_nan=False))

        return ask

    return visiting


@pytest.fixture
def ask(visiting):
    return visiting()
