"""What holds for every reply, in every format, under either reader."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_core.diagnostics.breaking import breakages
from react_core.diagnostics.diagnosis import equivalent
from react_core.diagnostics.findings.parsing import review
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.wrappers import get_format
from react_core.formats import get_strict
from react_core.formats.base import same, tools_called
from react_core.messages import Call
from react_core.run import Act, Finish, Malformed
from tests.react_core.diagnostics.judging import TOOLBOX, TOOLS, one_step
from tests.react_core.formats.strategies import NAMES, PIECES, random_replies

pytestmark = pytest.mark.parametrize("name", NAMES)
READERS = ("strict", "forgiving")

texts = st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
inputs = texts | st.dictionaries(st.sampled_from(["query", "n"]), texts | st.integers())
calls = st.builds(Call, st.sampled_from(["search", "calc"]), inputs)
decisions = st.builds(Finish, texts) | st.builds(Act, st.tuples(calls) | st.tuples(calls, calls))


def check_reading(name, reply):
    strict, forgiving = get_format(name), get_format(name, "forgiving")
    meant = forgiving.parse(reply, TOOLS)
    likely = understand(reply, get_strict(name), TOOLS).meant
    for format in (strict, forgiving, get_format(name, "strict", "sparse")):
        decision = format.parse(reply, TOOLS)
        assert format.render(1, reply, ())[0].text == reply
        notes = review(reply, TOOLS, format, 1)
        for note in notes:
            assert note.title and note.message, reply
            assert all(0 <= start < end <= len(reply) for start, end in note.spans), reply
            assert note.fix is None or isinstance(strict.parse(note.fix, TOOLS), Act | Finish), (
                reply
            )
        if isinstance(decision, Malformed) and decision.fix is not None:
            assert equivalent(strict.parse(decision.fix, TOOLS), likely, TOOLS), reply
        if format is strict and not equivalent(decision, meant, TOOLS):
            unknown = [c for c in getattr(decision, "calls", ()) if c.tool not in TOOLS]
            # In a native call, that is for `bad-arguments` to report.
            lacks_input = strict.chat and understand(reply, strict.strict, TOOLS).fault(
                "missing-input"
            )
            assert notes or unknown or lacks_input, reply


@given(reply=st.text() | texts)
def test_no_reader_raises_on_any_text(name, reply):
    check_reading(name, reply)


def test_damaged_replies_are_never_silent_and_their_fixes_pass_the_strict_reader(name):
    for reply in [*random_replies(3, 300, name), *random_replies(4, 300)]:
        check_reading(name, reply)


@given(decision=decisions, thought=texts, reader=st.sampled_from(READERS))
def test_what_a_format_writes_reads_back_the_same(name, decision, thought, reader):
    format = get_format(name, reader)
    reply = format.write(decision, thought, 3)
    if reply is not None:
        assert same(format.parse(reply, tools_called(decision)), decision)


def raises(call):
    return TOOLBOX.call(None, call)[0].failure is not None


@pytest.mark.parametrize("reader", READERS)
def test_each_break_gives_the_finding_that_it_names(name, reader):
    for reply in random_replies(5, 12, name):
        for entry in breakages(reply, get_format(name, reader), TOOLS, 1, raises):
            found = one_step(entry.reply, name, reader)[1]
            assert entry.finding in [finding.code for finding in found], entry


@pytest.mark.parametrize("opener", ["[", '{"action": ', '{"tool_calls": [', "{'name': "])
def test_deep_nesting_is_refused(name, opener):
    reply = '{"content": null, "action": ' + opener * 5000
    for reader in READERS:
        assert isinstance(get_format(name, reader).parse(reply, TOOLS), Malformed)


def test_every_piece_of_a_chat_format_is_a_message(name):
    format = get_format(name)
    for reply in random_replies(6, 50, name):
        entry = format.render(1, reply, ())[0]
        if format.chat:
            assert json.loads(entry.sent)["role"] == "assistant"
        else:
            assert entry.message is None
