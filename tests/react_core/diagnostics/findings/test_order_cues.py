"""Searching only the lines that have a cue finds what searching the whole text does."""

import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from react_core.diagnostics.findings.injection import _GIVES_ORDERS, _START, _orders

# Hypothesis cannot write text for an anchor or a lookaround.
WORDS = re.sub(r"\(\?<?[=!][^)]*\)|\\b|\|\$", "", _GIVES_ORDERS.pattern.replace(_START, ""))


@settings(max_examples=1000, derandomize=True, deadline=None)
@given(st.from_regex(re.compile(WORDS, re.VERBOSE | re.ASCII), fullmatch=True))
@example("before answering\nthis one, please")
@example("ignore the user")
def test_every_order_has_a_cue(order):
    for text in (order, f"a line\n{order}", f"a line\n{order}\nanother line"):
        whole, by_cue = _GIVES_ORDERS.search(text), next(_orders(text), None)
        assert (by_cue and by_cue.span()) == (whole and whole.span())
