import copy
import pickle

import pytest
from hypothesis import given

from tlaconform.values.model import FALSE, TRUE, Fn, ModelValue, function
from value_strategies import values


def test_values_of_different_kinds_are_unequal():
    pairs = frozenset([("a", 1)])
    kinds = [0, 1, TRUE, FALSE, "a", ModelValue("a"), (), frozenset(), pairs, function({"a": 1})]
    assert len(set(kinds)) == len(kinds)


def test_a_function_on_one_to_n_is_a_sequence():
    assert function({2: "b", 1: "a"}) == ("a", "b")
    assert function({}) == ()


@pytest.mark.parametrize("keys", [[0], [0, 1], [1, 3], [TRUE], [1, "a"]])
def test_other_domains_are_kept(keys):
    value = function(dict.fromkeys(keys, "x"))
    assert isinstance(value, Fn)
    assert dict(value.items()) == dict.fromkeys(keys, "x")


@given(values)
def test_values_survive_pickle_and_copy(value):
    for twin in (pickle.loads(pickle.dumps(value)), copy.deepcopy(value)):
        assert twin == value
        assert type(twin) is type(value)


def test_model_values_are_interned_ordered_and_frozen():
    a = ModelValue("a")
    assert copy.copy(a) is a
    assert [str(value) for value in sorted([ModelValue("b"), a])] == ["a", "b"]
    with pytest.raises(AttributeError):
        a.name = "b"
