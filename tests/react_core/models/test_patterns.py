import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_core.models.reactive import Patterns, weigh


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"\d{4}-\d{2}-\d{2}", "on 2024-01-31"),
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "123e4567-e89b-12d3-a456-426614174000"),
        (r"(?is)\bcalc\b.{0,99999}!", "CALC\n!"),
        (r"(?P<word>\w+) (?P=word)", "so so"),
        (r"(?<!no )(?:tool|[]()[])+?(?=s)", "tools"),
        (r"\(?R\)\[:", "R)[:"),
        (r'{"a": \p{Lu}}', '{"a": É}'),
    ],
)
def test_ordinary_patterns_work(pattern, text):
    assert Patterns().compile(pattern).search(text)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("a{4000000000}", "repeats written out"),
        ("((a{999}){999}){999}", "repeats written out"),
        ("(a{999})(?i){999}", "repeats written out"),
        ("(a{999}[)]\\)){999}", "repeats written out"),
        ("(" * 19 + "a" + ")+" * 19, "repeats written out"),
        ("(" * 200 + ")" * 200, "nests groups"),
        ("a" * 2000, "longer than"),
        ("(?x)a{9 9 9 9 9 9 9 9}", "cannot use"),
        ("(a{999})(?#){999}", "cannot use"),
        ("(a{999}[[:alpha:](]){999}", "cannot use"),
        ("(?R)", "cannot use"),
        ("(?V1)a", "cannot use"),
        ("[a", "not a valid"),
        ("a)", "not a valid"),
        ("(?au)a", "not a valid"),
    ],
)
def test_costly_and_broken_patterns_are_refused(pattern, cause):
    with pytest.raises(ValueError, match=cause):
        Patterns().compile(pattern)


def test_a_script_has_one_allowance_and_a_repeated_pattern_is_charged_once():
    patterns = Patterns()
    for _ in range(100):
        patterns.compile("a{4000}")
    with pytest.raises(ValueError, match="in all"):
        for number in range(100):
            patterns.compile(f"{number}{{4000}}")


ATOMS = st.sampled_from(
    ["a", "[ab]", "[](]", r"\)", "(?i)", "|", "{e<=1}", "{", "(", ")", "[", "\\"]
)
REPEATS = st.sampled_from(["", "+", "*", "?", "+?", "{9}", "{40,}", "{,40}", "{7,9}+"])
PATTERNS = st.recursive(
    ATOMS,
    lambda inner: st.builds(
        lambda shape, parts, repeat: shape.format("".join(parts)) + repeat,
        st.sampled_from(["{}", "({})", "(?:{})", "(?={})", "(?>{})"]),
        st.lists(inner, max_size=3),
        REPEATS,
    ),
)


@given(PATTERNS)
def test_the_weight_bounds_the_memory_of_the_compiled_pattern(pattern):
    with suppress(ValueError):
        assert sys.getsizeof(Patterns().compile(pattern)) < 2_000 + 1_000 * weigh(pattern)
