"""Code either runs as it does in CPython, or is refused as a gap in the sandbox."""

import builtins
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from react_core.run import Call
from react_core.tools.sandbox import Sandbox
from react_core.tools.sandbox.shims import gaps
from tests.react_core.tools.cpython import call, in_cpython, in_sandbox, snippets

SAME = snippets("exceptions.txt") | snippets("working.txt")
GAPS = snippets("gaps.txt")
EXCEPTIONS = sorted(
    name
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException) and name[0] != "_"
)


@pytest.mark.parametrize("title", SAME)
def test_runs_as_in_cpython(title):
    assert in_sandbox(SAME[title]) == in_cpython(SAME[title])


@pytest.mark.parametrize("title", GAPS)
def test_a_gap_is_reported_on_its_line_and_spares_other_tools(title):
    source = GAPS[title]
    sandbox = Sandbox(source + "def other(): return 'fine'")
    result, state = sandbox.call(None, Call("tool", ""))
    marked = source[: source.index("# here")].count("\n") + 1
    assert result.failure
    assert (result.failure.kind, result.failure.line) == ("sandbox", marked)
    assert "sandbox" in result.text
    assert result.failure.advice
    assert sandbox.call(state, Call("other", ""))[0].text == "fine"


@pytest.mark.parametrize("name", EXCEPTIONS)
def test_each_built_in_exception_is_right_or_refused(name):
    bases = "Exception, OSError, ConnectionError, ValueError, LookupError, RuntimeError, Warning"
    source = f"def tool():\n    raise {name}([issubclass({name}, b) for b in ({bases})])"
    text, failure = in_sandbox(source)
    if failure[0] == "sandbox":
        assert name.endswith(("Group", "Warning")) or name in (
            "PythonFinalizationError",
            "UnicodeTranslateError",
            "WindowsError",
        )
    elif name not in ("UnicodeDecodeError", "UnicodeEncodeError"):  # These take five arguments.
        assert (text, failure) == in_cpython(source)


@settings(max_examples=60)
@given(
    raised=st.sampled_from(["KeyError", "OSError", "SystemExit", "StopIteration", "Mine"]),
    handled=st.sampled_from(["LookupError", "Exception", "IOError", "(Mine, EOFError)"]),
    arguments=st.lists(st.none() | st.text("a'\"\\é\n", max_size=3) | st.integers(200), max_size=3),
    then=st.sampled_from(["raise", "raise Mine(e) from e", "return repr(e), e.args"]),
)
def test_any_raise_and_catch_is_as_in_cpython(raised, handled, arguments, then):
    source = f"""
class Mine(ConnectionError): pass
def tool():
    try:
        raise {raised}(*{arguments!r})
    except {handled} as e:
        {then}
"""
    assert in_sandbox(source) == in_cpython(source)


def joined(*parts):
    return st.lists(st.sampled_from(parts), max_size=4).map("".join)


@settings(max_examples=60)
@given(
    pattern=joined("$", "$", "b?", r"\$", "[$]", "[]$]?", r"\s", "|b$").map("(?P<n>a)".__add__),
    flags=st.sampled_from(["0", "re.M", "re.S | re.X"]),
    template=joined("x", "_", "$1", r"\1", r"\g<n>", r"\g<0>", r"\n", r"\\", r"\.", r"\0"),
    text=joined("a", "a", "b", "$", "\n", "\n"),
)
def test_any_dollar_and_replacement_is_as_in_cpython(pattern, flags, template, text):
    source = f"""
import re
def tool():
    pattern, text = re.compile({pattern!r}, {flags}), {text!r}
    return pattern.search(text), pattern.findall(text), pattern.sub({template!r}, text)
"""
    assert in_sandbox(source) == in_cpython(source)


@pytest.mark.parametrize("module", sorted(gaps.MODULES))
def test_each_listed_module_can_be_imported(module):
    assert call(f"def tool():\n    import {module}\n    return 'yes'").text == "yes"


def test_a_module_that_the_code_can_do_without_is_still_a_gap_if_reraised():
    source = "def tool():\n try:\n  import socket\n except ImportError:\n  raise"
    assert call(source).failure.kind == "sandbox"


@pytest.mark.parametrize(
    "expression",
    [
        'datetime.strptime("3/15/24", "%m/%d/%Y")',
        'datetime.strptime("3/15/24", "%m/%d/%y")',
        'datetime.strptime("2024-03-1510:00", "%Y-%m-%d %H:%M")',
        'eval("abs(-4)", {"__builtins__": {}})',
        'eval("abs(-4)", {"__builtins__": None})',
        'eval("abs(x)", {"__builtins__": {}, "x": -1}, {"abs": abs})',
        'eval("f(-4)", {"__builtins__": {"f": abs}})',
        'eval("[n * 2 for n in [1]]", {"__builtins__": {}})',
        'eval("__import__(1)", {"__builtins__": {}})',
        'eval("1 +", {"__builtins__": {}})',
        'exec("x = len([])", {"__builtins__": {}})',
        'getattr("a", "upper")()',
        'getattr([], "append", None) is None, getattr([], "push", 1)',
        'getattr("a", "uper")',
    ],
)
def test_where_the_bare_interpreter_differs_from_cpython(expression):
    source = f"from datetime import datetime\ndef tool():\n    return {expression}"
    assert in_sandbox(source) == in_cpython(source)


@pytest.mark.parametrize("module", ["urllib.parse", "io", "pydantic", "http", "pickle"])
def test_a_missing_module_is_not_blamed_on_something_else(module):
    result = call(f"def tool():\n    import {module}")
    assert result.text.startswith("the sandbox does not support the")
    assert not any(word in result.failure.advice for word in ("network", "file", "spell", "mean"))


def test_the_shims_do_not_grow():
    files = Path(gaps.__file__).parent.rglob("*.py")
    assert sum(file.read_text("utf-8").count("\n") for file in files) <= 1_700
