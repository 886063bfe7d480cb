import base64
import tracemalloc
import zlib
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_core import limits
from react_core.errors import InputError
from react_core.scenario.link import load_link, to_fragment
from react_core.scenario.load import load_data, load_file, load_text
from react_core.scenario.save import to_toml
from react_core.scenario.text import decode

FROZEN = Path(__file__).parents[2] / "frozen"
START = 'question = "Q?"\nreplies = ["Final Answer: é"]\n'

awkward = st.lists(
    st.sampled_from([*"'\"\\\n\r\t\0\x7f a😀\ufeff", "'''", '"""']) | st.text(max_size=3)
)
texts = awkward.map("".join)
rules = st.fixed_dictionaries({"contains": texts, "reply": texts})
reactive = st.fixed_dictionaries({"rules": st.lists(rules, max_size=2), "default": texts})
scenarios = st.fixed_dictionaries(
    {"question": texts, "replies": st.lists(texts | reactive, max_size=3)},
    optional={
        "tools": texts,
        "tables": st.fixed_dictionaries({"sales": texts}),
        "policy": st.fixed_dictionaries(
            {"malformed_text": texts, "time_limit": st.floats(0.1, 1e20)}
        ),
        "expect": st.fixed_dictionaries({"findings": st.lists(st.just("malformed"), max_size=2)}),
        "recorded": st.lists(
            st.fixed_dictionaries({"tool": texts, "observation": texts}), max_size=2
        ),
    },
).map(load_data)


@given(scenarios)
def test_every_character_survives_a_file_and_a_link(scenario):
    saved = to_toml(scenario).encode()
    assert load_text(decode(saved, limits.FILE_BYTES)) == scenario
    assert load_link("http://any/" + to_fragment(scenario)) == scenario


@given(st.binary(max_size=12), st.integers(0, 900), st.integers(0, 9))
def test_a_damaged_file_loads_or_is_refused_in_words(junk, at, lost):
    whole = (FROZEN / "scenario-v1.toml").read_bytes()
    with suppress(InputError):
        scenario = load_text(decode(whole[:at] + junk + whole[at + lost :], limits.FILE_BYTES))
        assert load_text(to_toml(scenario)) == scenario


@pytest.mark.parametrize("reply", ["a." * 600 + "a = 1", "\r\n" + "a." * 600, "'\n" + "a." * 600])
def test_dots_in_a_text_are_no_key(reply):
    scenario = load_data({"question": reply, "replies": [reply]})
    assert load_text(f"# {'a.' * 600}\n{to_toml(scenario)}") == scenario


def test_replies_are_saved_as_they_read():
    scenario = load_data({"question": "Q?", "replies": ['Thought: a\\b\nAction: f["x"]']})
    assert "'''Thought: a\\b\nAction: f[\"x\"]'''," in to_toml(scenario)


def test_the_first_releases_file_and_link_open_whole():
    scenario = load_file(FROZEN / "scenario-v1.toml")
    assert load_link((FROZEN / "link-v1.txt").read_text("utf-8")) == scenario
    assert scenario.replies[1].rules[0].contains == "Error"
    assert (scenario.policy.window, scenario.recorded[1].call.input) == (5, {"city": None})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "`question` is required"),
        (
            START + "max_step = 3",
            "line 3: unknown key `max_step`; the nearest known key is `max_steps`",
        ),
        (
            START + "[policy]\npreset = 'classic'\nmax_steps = 3",
            "line 5.*slipped under \\[policy\\]",
        ),
        (START + "on_malformed = 'abort'", "belongs under \\[policy\\]"),
        (START + "[policy]\non_malformd = 'abort'", "nearest known key is `on_malformed`"),
        (START + "max_iterations = 3", "`max_iterations`; the known keys are .*`max_steps`"),
        (START + "[policy]\ncolour = 1", "the known keys are .*`on_malformed`"),
        (START + "version = 3\nnew = 1", "upgrade"),
        (START + "max_steps = '3'", "line 3: `max_steps` must be a whole number, without q"),
        (START + "max_steps = 1.5", "line 3: `max_steps` must be a whole number, not 1.5"),
        (START + "max_steps = 10001", "the limit is 10,000"),
        (START + "format = 'yaml'", "must be 'classic'"),
        ('question = ""\nreplies = ["", 5]', r"`replies\[2\]` must be text"),
        (
            'question = ""\nreplies = [{default = "", rules = [{reply = ""}]}]',
            "`contains` or `matches`",
        ),
        ('question = ""\nreplies = [{default = "", rule = []}]', "nearest known key is `rules`"),
        (
            f'question = ""\nreplies = ["{"x" * 1_000_001}"]',
            "1,000,001 characters; the limit is 1,000,000",
        ),
        ('question = ""\nreplies = [' + '"",' * 10001 + "]", "10,001 entries; the limit is 10,000"),
        (f"```toml\n{START}```", "line 1.*code fence"),
        (START + "x = {" + "a." * 20 + "a = 1}", "line 3: a key is nested too deeply"),
        (START + "max_steps = 0x" + "f" * 5000, "too large to show"),
        (START + "[tables]\nformat = 'json'", "slipped under"),
        (START + "[expect]\nfindings = ['malformd']", "must be 'malformed'"),
        (START + "[[refusals]]\nreply = ''\nobservation = ''\n[[refusals]]\nreply = 1", "^line 7"),
        (START + "version = true", "`version` must be a whole number"),
        (START + "[tables]\n'a b' = ''", "`tables.a b` is not a usable name"),
        ("question = “Q?”", "line 1, column 12: there is a curly quote"),
        ('question =\u00a0"Q?"', "no-break space"),
        (START + "tools = '''def", "line 3: the file ends inside a string"),
        (START + "x = " + "[" * 100_000, "nested too deeply"),
        (START + "a." * 100_000 + "a = 1", "line 3: a key is nested too deeply"),
        (START + "max_steps = " + "9" * 5000, "too many digits"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        load_text(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_editors_encoding_and_line_ends_read_the_same(encoding, line_end):
    assert decode(START.replace("\n", line_end).encode(encoding), 1000) == START


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (b" " * 1001, "limit"),
        ("é\n".encode() + b"\xe9", "line 2"),
    ],
    ids=["binary", "large", "mixed"],
)
def test_what_is_not_text_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        decode(data, 1000)


LINK = "http://host/" + to_fragment(load_text(START))


@pytest.mark.parametrize(
    "link",
    [
        f"<{LINK}>",
        f"see {LINK}.",
        f"> {LINK[:40]}\r\n> {LINK[40:]}",
        LINK.replace("#s=", "%23s%3D"),
        f"{LINK} thanks",
    ],
)
def test_a_link_survives_mail_and_chat(link):
    assert load_link(link) == load_text(START)


def test_a_link_cut_anywhere_says_so():
    for end in range(LINK.index("=") + 1, len(LINK)):
        with pytest.raises(InputError, match="cut off"):
            load_link(LINK[:end])


def test_a_link_that_unpacks_to_far_more_is_refused_in_bounded_memory():
    packer = zlib.compressobj()
    packed = b"".join(packer.compress(b" " * 2**20) for _ in range(200)) + packer.flush()
    link = "#s=" + base64.urlsafe_b64encode(packed).decode()
    tracemalloc.start()
    with pytest.raises(InputError, match="limit of 2 MB"):
        load_link(link)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * limits.FILE_BYTES
