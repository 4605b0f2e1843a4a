import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlaconform.values.read import read_value
from tlaconform.values.show import show, size, sort_key, to_plain
from value_strategies import values


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("{10, -1, 9}", "{-1, 9, 10}"),
        ('[b |-> a, a |-> "a"]', '[a |-> "a", b |-> a]'),
        ("(r2 :> TRUE @@ r1 :> << >>)", "(r1 :> <<>> @@ r2 :> TRUE)"),
        ("[IF |-> 1]", '("IF" :> 1)'),
        ("[WF_x |-> 1]", '("WF_x" :> 1)'),
    ],
)
def test_show(text, shown):
    assert show(read_value(text)) == shown


def test_a_limit_abbreviates_and_closes_the_brackets():
    assert show(read_value("[a |-> 100..900]"), 20) == "[a |-> {100, 101, ...}]"
    assert show("x" * 100, 10) == '"xxxxxxxxx...'


@given(values, st.integers(0, 40))
def test_a_limit_never_lengthens_or_cuts_silently(value, limit):
    short, whole = show(value, limit), show(value)
    assert short == whole or ("..." in short and len(whole) > max(limit, len(short)))
    assert len(short) <= limit + 25


@given(values, values)
def test_the_order_is_total(a, b):
    first, second = sort_key(a), sort_key(b)
    assert [first < second, a == b, second < first].count(True) == 1


def test_size_counts_every_part():
    assert size(read_value("[a |-> <<1, {2, 3}>>]")) == 7


def test_plain_data():
    value = read_value('[s |-> {2, 1}, t |-> <<TRUE, a, Nat>>, f |-> (a :> 1 @@ "a" :> 2)]')
    assert json.dumps(to_plain(value)) == json.dumps(
        {"f": {'"a"': 2, "a": 1}, "s": [1, 2], "t": [True, "a", "Nat"]}
    )
