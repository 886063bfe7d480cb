"""For any healthy reply, each break changes one thing, and its Fix gives the reply back."""

from dataclasses import replace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from react_core import make_agent, start, step
from react_core.diagnostics.breaking import breakages
from react_core.diagnostics.convert import convert, written
from react_core.diagnostics.findings import find
from react_core.diagnostics.forgiving.understand import understand
from react_core.diagnostics.wrappers import get_format, strict_of
from react_core.messages import Call, Message, parse_reply, reply_key, write_reply
from react_core.run import Act, Finish
from react_core.tools.functions import Functions
from react_core.trace import Part, Trace
from tests.react_core.formats.strategies import NAMES


def temperature(city):
    if city == "1/0":
        raise KeyError(city)
    return "mild"


def ship(item: str, count: int, tags: list[str] | None = None):
    return "shipped"


def stock(shelf: str = ""):
    return "plenty"


FUNCTIONS = {"temperature": temperature, "ship": ship, "stock": stock}
TOOLS = dict(Functions(FUNCTIONS).tools)

WORDS = st.sampled_from(["Oslo", "Lima", "São", "it's", "4", "hinge", "北京"])
phrases = st.lists(WORDS, min_size=1, max_size=3).map(" ".join)
awkward = phrases | st.sampled_from(['a "b" c', "two\nlines", "back\\slash", "{x}: y"])
shipments = st.fixed_dictionaries(
    {"item": awkward, "count": st.integers(1, 99)}, optional={"tags": st.lists(WORDS, max_size=2)}
)
calls = st.one_of(
    st.builds(Call, st.just("temperature"), st.fixed_dictionaries({"city": awkward})),
    st.builds(Call, st.just("ship"), shipments),
    st.just(Call("stock", {})),
)


@st.composite
def messages(draw):
    made = draw(st.lists(calls, min_size=1, max_size=3, unique_by=lambda call: call.arguments))
    message = Message(
        "assistant",
        draw(st.just("") | phrases),
        tuple(replace(call, id=f"id{place}") for place, call in enumerate(made)),
        draw(st.sampled_from(["", "Hm."])),
        draw(st.sampled_from(["", "tool_calls"])),
    )
    return parse_reply(write_reply(message))


def menu(reply, format):
    found = breakages(reply, get_format(format), TOOLS, 1, lambda call: "1/0" in call.arguments)
    return {entry.label: entry for entry in found}


def fixes(broken, good, format):
    """The good reply comes next, as a model's second try, which has what a break removed."""
    agent = make_agent([broken, good], FUNCTIONS, format=format)
    run = step(agent, start(agent, "?"))
    run = run if run.stop else step(agent, run)
    found = find(Trace.ending_with(Part("", agent, run)))
    return [each.fix for each in found if each.step == 1 and each.fix is not None]


def changes(good, broken):
    found = {name for name in ("text", "reasoning") if getattr(good, name) != getattr(broken, name)}
    if len(good.calls) != len(broken.calls):
        return {*found, "calls"}
    for place, pair in enumerate(zip(good.calls, broken.calls, strict=True)):
        before, after = (call.decoded() for call in pair)
        names = [n for n in ("tool", "input", "id") if getattr(before, n) != getattr(after, n)]
        found |= {f"{name} {place}" for name in names}
    return found


def without_ids(reply):
    message = parse_reply(reply)
    return write_reply(replace(message, calls=tuple(replace(c, id="") for c in message.calls)))


# These replace the whole message, or move its calls into its text.
WHOLE = {"Send an empty reply", "Use another format", "Only think", "Call leaked into the text"}
# An id that these remove is made anew.
LOSE_AN_ID = {"Send two objects run together", "Use a repeated id", *WHOLE}
# The broken reply does not show what the good one was, so only the page can put it back.
NO_FIX = {"Make the tool raise", "Act and answer at once", "Copy the template"}
NO_FIX |= {"Send an empty reply", "Only think"}


@settings(max_examples=40, deadline=None, derandomize=True, phases=[Phase.generate])
@given(good=messages())
def test_each_native_break_changes_one_thing_and_its_fix_undoes_it(good):
    entries = menu(good.raw, "native")
    assert {"Call an unknown tool", "Invent the observation", "Send bad JSON"} <= entries.keys()
    for label, entry in entries.items():
        broken = parse_reply(entry.reply)
        tools = [call.tool for call in broken.calls]
        if label not in WHOLE:
            assert [c.id for c in good.calls[2:]] == [c.id for c in broken.calls if c.id == "id2"]
        if entry.finding in ("bad-arguments", "tool-error") and (
            tools != [call.tool for call in good.calls] or not good.calls[0].decoded().input
        ):
            continue  # the reply has nothing to break in this way, so a sample call stands in
        assert label in WHOLE or len(changes(good, broken)) == 1, label
        found = fixes(entry.reply, good.raw, "native")
        assert bool(found) == (label not in NO_FIX), label
        for fix in found:
            back, original = (without_ids(r) if label in LOSE_AN_ID else r for r in (fix, good.raw))
            if label == "Use another format":
                original = write_reply(replace(parse_reply(original), reasoning=""))
            assert reply_key(back) == reply_key(original), label


@pytest.mark.parametrize("name", [name for name in NAMES if name != "native"])
@settings(max_examples=10, deadline=None, derandomize=True)
@given(thought=phrases, text=phrases, answers=st.booleans())
def test_the_fix_of_a_text_break_gives_the_reply_back(name, thought, text, answers):
    format = get_format(name)
    decision = Finish(f"It is {text}") if answers else Act((Call("temperature", text),))
    good = written(format, decision, f"{thought}.", TOOLS, 1)
    undone = 0
    for label, entry in menu(good, name).items():
        meant = understand(entry.reply, strict_of(format), TOOLS).meant
        if answers and isinstance(meant, Act):
            continue  # a sample call stands in for the answer
        for fix in fixes(entry.reply, good, name):
            assert fix == good, label
            undone += 1
    assert undone


@pytest.mark.parametrize("name", [name for name in NAMES if name != "native"])
def test_a_call_rewritten_to_native_names_its_parameter(name):
    source = get_format(name)
    reply = written(source, Act((Call("temperature", "Oslo"),)), "Look.", TOOLS, 1)
    (call,) = parse_reply(convert(reply, source, get_format("native"), TOOLS, 1)).decoded_calls()
    assert (call.tool, call.input) == ("temperature", {"city": "Oslo"})
