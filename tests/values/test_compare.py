import pytest
from hypothesis import given

from tlaconform.values.compare import Difference, differences, for_reading
from tlaconform.values.model import TRUE
from tlaconform.values.read import read_value
from value_strategies import values


@given(values, values)
def test_there_are_differences_exactly_when_values_differ(a, b):
    found = differences(a, b, "v")
    assert bool(found) == (a != b)
    assert all(difference.expected != difference.actual for difference in found)
    assert differences(a, a) == []


@pytest.mark.parametrize(
    ("expected", "actual", "places"),
    [
        ("[A |-> <<1, 2, 3>>]", "[A |-> <<1, 2, 4>>]", [("v.A[3]", "v.A[*]")]),
        ("(r1 :> [n |-> 1])", "(r1 :> [n |-> 2])", [("v[r1].n", "v[*].n")]),
        ('("my id" :> 1)', '("my id" :> 2)', [('v["my id"]', "v[*]")]),
        ("[a |-> 1]", "[b |-> 1]", [("v.a", "v.a"), ("v.b", "v.b")]),
        ("<<>>", "[b |-> 1]", [("v.b", "v.b")]),
        ("{[a |-> 1]}", "{[a |-> 2]}", [("v", "v")]),
        ("{1}", "<<1>>", [("v", "v")]),
        ("[a |-> 1]", "<<1>>", [("v", "v")]),
        ("<<1, 2, 3>>", "<<2, 3>>", [("v", "v")]),
    ],
)
def test_paths(expected, actual, places):
    found = differences(read_value(expected), read_value(actual), "v")
    assert [(difference.path, difference.pattern) for difference in found] == places


def test_long_sequences_of_different_lengths_differ_where_they_part():
    long = tuple(range(100))
    assert differences(long, long[:50] + long[51:], "v") == [Difference("v[51]", "v", 50, 51)]
    assert differences(long, long[:-1], "v") == [Difference("v[100]", "v", 99, None)]


def test_without_a_root_a_path_starts_at_the_field():
    found = differences(read_value("[a |-> <<TRUE>>]"), read_value("[a |-> <<1>>]"))
    assert found == [Difference("a[1]", "a[*]", TRUE, 1)]


def test_a_reader_gets_a_short_sequence_whole_and_a_long_one_by_its_places():
    short, long = (differences((0,) * length, (1,) * length, "v") for length in (3, 40))
    assert [each.path for each in short] == ["v[1]", "v[2]", "v[3]"]
    assert [each.path for each in for_reading(short)] == ["v"]
    assert for_reading(long) == long
