"""What the sandbox and trusted mode both promise."""

import sys
from datetime import UTC, datetime

import pytest

from react_core import limits
from react_core.agent import Parameter, Tool
from react_core.messages import Call
from react_core.run import Failure
from react_core.tools.sandbox import Sandbox
from react_core.tools.source import SourceError
from react_core.tools.trusted import Trusted

SOURCE = '''
import random, time
count, hoard = 0, []

def add(amount: int = "1"):
    """Adds to the count.

    Returns the total."""
    global count
    count += int(amount)
    return count

def fail(message):
    add()
    raise ConnectionError(message)

def echo(text, *, times: "int" = 1):
    print(text)
    return text * times

def roll():
    return random.random()

def only(*, word):
    return word

def loop():
    print(add())
    while True:
        pass

def sleep():
    add()
    time.sleep(1000)

def bomb():
    add()
    while True:
        hoard.append("x" * 100_000 + str(len(hoard)))

def recurse():
    add()
    recurse()

def _helper(): pass
'''


@pytest.fixture(
    scope="module", params=[Sandbox, lambda source, now=None: Trusted(source, now, 1)], ids="ST"
)
def make(request):
    return request.param


@pytest.fixture(scope="module")
def toolbox(make):
    return make(SOURCE)


def texts(toolbox, *calls, state=None):
    for tool, given in calls:
        result, state = toolbox.call(state, Call(tool, given))
        yield result.text


def test_tools_are_described_in_source_order(toolbox):
    assert list(toolbox.tools)[:4] == ["add", "fail", "echo", "roll"]
    assert "_helper" not in toolbox.tools
    assert toolbox.tools["add"] == Tool(
        "add", "Adds to the count.\n\nReturns the total.", (Parameter("amount", False, "int"),)
    )
    assert toolbox.tools["echo"].parameters == (Parameter("text"), Parameter("times", False, "int"))


def test_forks_share_nothing(toolbox):
    _, one = toolbox.call(None, Call("add", "1"))
    assert list(texts(toolbox, ("add", "10"), ("add", "10"), state=one)) == ["11", "21"]
    assert list(texts(toolbox, ("add", "100"), state=one)) == ["101"]
    assert list(texts(toolbox, ("add", "10"), ("add", "5"), state=one)) == ["11", "16"]
    assert list(texts(toolbox, ("add", "7"))) == ["7"]


def test_a_tool_that_raises_keeps_what_it_changed(toolbox):
    result, state = toolbox.call(None, Call("fail", "down"))
    assert (result.text, result.failure) == ("down", Failure("exception", "ConnectionError", 15))
    assert toolbox.call(state, Call("add", "1"))[0].text == "2"


@pytest.mark.parametrize(
    ("tool", "limit"),
    [("loop", "time"), ("sleep", "time"), ("bomb", "memory"), ("recurse", "recursion")],
)
def test_a_limit_is_named_and_undoes_the_call(toolbox, tool, limit):
    if limit == "memory" and isinstance(toolbox, Trusted) and sys.platform != "linux":
        pytest.skip("trusted mode limits memory only on Linux")
    _, state = toolbox.call(None, Call("add", "40"))
    result, state = toolbox.call(state, Call(tool, ""))
    assert result.failure.kind == "limit"
    assert result.text.startswith(f"{limit} limit exceeded")
    assert tool != "loop" or result.printed == "41\n"
    assert limit != "time" or result.seconds >= 1
    assert toolbox.call(state, Call("add", str(len(tool))))[0].text == str(40 + len(tool))


def test_inputs_reach_their_parameters(toolbox):
    calls = [("echo", {"text": [None], "times": 2}), ("echo", ""), ("only", "a"), ("add", {})]
    assert list(texts(toolbox, *calls)) == ["[None, None]", "", "a", "1"]


@pytest.mark.parametrize(
    ("tool", "given", "message"),
    [
        ("roll", "6", "roll() takes 0 positional arguments but 1 was given"),
        ("echo", {}, "echo() missing 1 required positional argument: 'text'"),
        ("echo", {"text": "", "a b": 1}, "echo() got an unexpected keyword argument 'a b'"),
    ],
)
def test_wrong_arguments(toolbox, tool, given, message):
    result, state = toolbox.call(None, Call(tool, given))
    assert (result.text, result.failure, state) == (
        message,
        Failure("arguments", "TypeError"),
        None,
    )


def test_a_type_error_inside_the_tool_is_its_own(toolbox):
    result, _ = toolbox.call(None, Call("add", {"amount": None}))
    assert result.failure == Failure("exception", "TypeError", 10)


def test_results_messages_and_printing_are_cut(toolbox):
    result, _ = toolbox.call(None, Call("echo", {"text": "é" * 20_000, "times": 500}))
    assert result.text == limits.cut("é" * 10_000_000, limits.OBSERVATION_CHARACTERS)
    assert result.printed == limits.cut("é" * 20_000 + "\n", 10_000)
    result, _ = toolbox.call(None, Call("fail", "x" * 100_001))
    assert result.text == limits.cut("x" * 100_001, limits.OBSERVATION_CHARACTERS)


def test_awkward_characters(toolbox):
    calls = [("echo", "a\0\ud800\r\n😀"), ("echo", {"text": "\udfff"}), ("echo", {"\ud800": 1})]
    first, second, third = texts(toolbox, *calls)
    assert (first, second) == ("a\0\ufffd\r\n😀", "\ufffd")
    assert third.encode().startswith(b"echo() got an unexpected keyword")


def test_code_copied_from_a_web_page_runs(make):
    source = (
        '\ufeffdef\xa0tool():  # it\'s\n\xa0\xa0 \xa0return\u200b \'a\xa0\' + """\'\n\xa0"""\xa0'
    )
    assert list(texts(make(source), ("tool", ""))) == ["a\xa0'\n\xa0"]


def test_a_decorator_is_no_tool(make):
    source = """
def cleaned(function):
    return lambda text: function(text.strip())
def times(n):
    return lambda function: lambda text: function(text) * n
@times(2)
@cleaned
def shout(text):
    return text.upper()"""
    toolbox = make(source)
    assert (list(toolbox.tools), *texts(toolbox, ("shout", " a "))) == (["shout"], "AA")


def test_the_clock_can_be_pinned(make):
    source = """
from datetime import date, datetime
from zoneinfo import ZoneInfo
import time
def wait():
    end = time.time() + 0.01
    while time.time() < end: pass
def tool():
    days = (date(2027, 12, 25) - date.today()).days
    return f"{days} {datetime.now()} {datetime.now(ZoneInfo('Asia/Tokyo')):%H}\""""
    toolbox = make(source, datetime(2027, 12, 20, 9, 30, tzinfo=UTC))
    assert list(texts(toolbox, ("tool", ""), ("wait", ""))) == ["5 2027-12-20 09:30:00 18", "None"]


def test_ids_secrets_and_logging_are_the_same_everywhere(make):
    source = """
import logging, secrets, sys, uuid
sys.stdout.reconfigure(encoding="utf-8")
logging.basicConfig(level=logging.INFO)
def tool():
    logging.info("asked")
    return f"{uuid.uuid4()} {secrets.token_hex(2)} {secrets.randbelow(1000)}\""""
    result, _ = make(source).call(None, Call("tool", ""))
    assert result.text.startswith("24e7ed1a-917f-468d-8e53-66f8dd7622a8 ")
    assert result.text == Sandbox(source + "\n").call(None, Call("tool", ""))[0].text
    assert result.printed == "INFO:root:asked\n"


def test_random_numbers_are_the_same_each_time(make, toolbox):
    rolls = list(texts(toolbox, ("roll", ""), ("recurse", ""), ("roll", "")))
    again = list(texts(make(SOURCE + "# edited"), ("roll", ""), ("roll", " ")))
    assert rolls[::2] == again
    assert again[0] != again[1]


@pytest.mark.parametrize(
    ("source", "message", "line"),
    [
        ("x = 1\ndef f(:", "SyntaxError: invalid syntax", 2),
        ("x = 1\nreturn x", "SyntaxError: 'return' outside function", 2),
        ("def f():\npass", "IndentationError", 2),
        ("x = 1\r\ny = '\0'", "invalid character U+0000", 2),
        ("\n\n# \ud800", "invalid character U+D800", 3),
        ("def _f():\n    return {}['a']\nx = _f()", "KeyError: 'a'", 2),
        ("\nraise ConnectionError(1)", "ConnectionError: 1", 2),
        ("import sys\nsys.exit()", "SystemExit", 2),
        ("from math import sqr", "ImportError: cannot import name 'sqr'", 1),
        ("def _f():\n    _f()\n_f()", "recursion limit", 2),
        ("x = " + "-" * 50_000 + "1", "nested too deeply", None),
        ("#" * 100_001, "100,000 characters", None),
    ],
    ids=range(12),
)
def test_source_that_cannot_be_defined(make, source, message, line):
    with pytest.raises(SourceError) as raised:
        make(source)
    assert message in raised.value.message
    assert raised.value.line == line
