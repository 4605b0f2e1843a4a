from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlaconform.errors import TlaconformError
from tlaconform.values.from_python import PythonReader
from tlaconform.values.ignore import parse_ignores
from tlaconform.values.read import read_value
from tlaconform.values.to_python import converter
from value_strategies import python_values


@pytest.mark.parametrize(
    ("paths", "value", "masked"),
    [
        (["v.a"], "[a |-> 1, b |-> 2]", "[b |-> 2]"),
        (["v[*].log"], "{[n |-> 1, log |-> 1], [n |-> 1, log |-> 2]}", "{[n |-> 1]}"),
        (["v[*].log"], "<<[n |-> 1, log |-> 1], 5>>", "<<[n |-> 1], 5>>"),
        (["v[1]"], "<<7, 8>>", "(2 :> 8)"),
        (['v["k]"]', "v[r1]"], '("k]" :> 1 @@ r1 :> 2 @@ r2 :> 3)', "(r2 :> 3)"),
        (["v[<<1, [a |-> 2]>>]"], "(<<1, [a |-> 2]>> :> 1)", "<<>>"),
        (["v[*].a", "v[1].b"], "<<[a |-> 1, b |-> 2], [a |-> 1, b |-> 2]>>", "<<<<>>, [b |-> 2]>>"),
    ],
)
def test_mask(paths, value, masked):
    ignore = parse_ignores(paths)["v"]
    assert not ignore.whole
    assert ignore.mask(read_value(value)) == read_value(masked)
    assert ignore.unused([read_value(value)]) == []


def test_a_bare_name_ignores_the_whole_variable():
    ignores = parse_ignores(["a", "a.x", "b.x"])
    assert {name: ignore.whole for name, ignore in ignores.items()} == {"a": True, "b": False}


def test_paths_that_match_nothing_are_found():
    ignore = parse_ignores(["v[*].log", "v[*].lgo", "v[3]"])["v"]
    assert ignore.unused([(), read_value("<<[log |-> 1]>>")]) == ["v[*].lgo", "v[3]"]


@pytest.mark.parametrize("path", ["", ".a", "v.", "v[", "v[]", "v[1", "v[1]x", "v a", "v['k']"])
def test_bad_syntax_is_an_error(path):
    with pytest.raises(TlaconformError, match="cannot ignore"):
        parse_ignores([path])


@given(python_values, st.lists(st.sampled_from([".a", "[*]", "[2]", "[r1]"]), max_size=2))
def test_lifting_leaves_out_what_masking_does(value, steps):
    ignore = parse_ignores(["v" + "".join(steps)])["v"]
    assert PythonReader([value], ignore=ignore).matches(converter()(value), ignore.mask(value))


@dataclass
class Message:
    n: int
    sent_at: float


@pytest.mark.parametrize("samples_are_masked", [False, True])
def test_ignored_parts_may_be_anything_or_absent_and_the_rest_is_compared(samples_are_masked):
    ignore = parse_ignores(["v[*].sentAt"])["v"]
    value = read_value("<<[n |-> 1, sentAt |-> 3]>>")
    expected = ignore.mask(value)
    reader = PythonReader([expected if samples_are_masked else value], ignore=ignore)
    assert reader.matches([Message(1, 0.5)], expected)
    assert reader.matches([{"n": 1}], expected)
    assert not reader.matches([Message(2, 0.5)], expected)
    assert not reader.matches([], expected)
