import pytest

from react_core.tools import toolbox
from react_core.tools.cache import Cache


def State(request, parent=None):
    return toolbox.State(request, parent, now=0, timed=False)


def test_the_key_depends_on_the_whole_history():
    start = State("source")
    keys = [
        State("b", State("a", start)).key,
        State("a", State("b", start)).key,
        State("ab", start).key,
        State("b", State("a", State("other"))).key,
    ]
    assert len(set(keys)) == 4
    assert State("b", State("a", State("source"))).key == keys[0]


def test_the_least_recently_used_is_forgotten_first():
    cache = Cache(25_000, len)
    for key in (b"a", b"b", b"b"):
        cache.put(key, "x" * 10_000)
    cache.get(b"a")
    cache.put(b"c", "x" * 10_000)
    assert [cache.get(key) is not None for key in (b"a", b"b", b"c")] == [True, False, True]
    assert 20_000 <= cache.bytes <= 25_000


def test_a_failure_to_make_a_value_is_not_kept():
    cache = Cache(1_000, len)
    with pytest.raises(ZeroDivisionError):
        cache.get_or_make(b"a", lambda: 1 / 0)
    assert cache.get_or_make(b"a", lambda: "made") == "made"
    assert cache.get_or_make(b"a", lambda: "again") == "made"
