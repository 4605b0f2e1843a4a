import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlaconform.errors import TlaconformError
from tlaconform.values.model import FALSE, MAX_DEPTH, TRUE, ModelValue, Opaque, function
from tlaconform.values.read import Reader, read_value
from tlaconform.values.show import show
from value_strategies import values


@given(st.lists(values, max_size=3))
def test_what_is_shown_reads_back(some):
    reader = Reader()
    assert [reader.read(show(value)) for value in some] == some


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("<< >>", ()),
        ("-2..0", frozenset([-2, -1, 0])),
        ("3..1", frozenset()),
        ("BOOLEAN", frozenset([TRUE, FALSE])),
        ("[ 2pc |-> 1,\n  my id |-> 2 ]\r\n", function({"2pc": 1, "my id": 2})),
        ('( 2 :> "b" @@\n  1 :> "a" )', ("a", "b")),
        ("(-1 :> 1a)", function({-1: ModelValue("1a")})),
        (r'<<"c:\\new", "a\"]>>", "\t">>', ("c:\\new", 'a"]>>', "\t")),
    ],
)
def test_literals(text, value):
    assert read_value(text) == value


@pytest.mark.parametrize(
    ("formula", "listed"),
    [
        ("SUBSET 1..2", "{{}, {1}, {2}, {1, 2}}"),
        ("SUBSET (1..1)", "{{}, {1}}"),
        ("[1..2 -> {a}]", "{<<a, a>>}"),
        ("[{} -> Nat]", "{<<>>}"),
        ("[b: 1..2, a: {x}]", "{[a |-> x, b |-> 1], [a |-> x, b |-> 2]}"),
        (r"(SUBSET {1} \X {2} \X 3..3)", "{<<{}, 2, 3>>, <<{1}, 2, 3>>}"),
        (r"(({1} \X {2}) \X {3})", "{<<<<1, 2>>, 3>>}"),
        (r"1..2 \cup {5}", "{1, 2, 5}"),
        (r"1..3 \cap 3..4", "{3}"),
        (r"1..3 \ {2}", "{1, 3}"),
        ("UNION({{1}, 2..3})", "1..3"),
    ],
)
def test_finite_formulas_are_written_out(formula, listed):
    assert read_value(formula) == read_value(listed)


@pytest.mark.parametrize(
    "text",
    [
        "Nat",
        "Seq({1})",
        "Seq(Nat)",
        "SUBSET Seq(1..2)",
        "SUBSET 1..40",
        "1..2000000000",
        "[1..30 -> 1..30]",
        "[b: Nat, a: [Nat -> STRING]]",
        r"(Nat \ {0} \X Int)",
        r"{x \in Nat : <expression line 3, col 1 to line 3, col 5 of module M> }",
        r"{x, y \in (Nat \X Nat) : <expression line 3> }",
        r"[<<x, y>> \in (Nat \X Nat) |-> <expression line 3>]",
        r"[x \in {1}, y \in Nat |-> <expression line 3>]",
    ],
)
def test_what_has_no_finite_form_is_opaque(text):
    value, after = read_value(f"<<{text}, 7>>")
    assert isinstance(value, Opaque)
    assert after == 7
    assert read_value(show(value)) == value


def test_equal_parts_are_one_object():
    reader = Reader()
    first, second = reader.read("<<[a |-> 1..2], 1>>"), reader.read("<<[a |-> {2, 1}], TRUE>>")
    assert first[0] is second[0]
    assert first != second


@pytest.mark.parametrize(
    "text",
    [
        *("", "<<1", "<<1,>>", "{1 2}", "1 2", '"open', "[a |-> 1, a |-> 2]", "[a |-> 1, 2]", "[]"),
        *("(1 :> 2 @@ 3)", "1.5", "a..b", "-a", r"{x \in Nat}", "[a: {1}, a: {1}]", "9" * 5000),
        *("<<" * 5000 + ">>" * 5000, "SUBSET " * 5000 + "Nat"),
    ],
    ids=lambda text: text[:20],
)
def test_malformed_text_is_an_error(text):
    reader = Reader()
    with pytest.raises(TlaconformError, match="cannot read a TLA"):
        reader.read(text)
    assert reader.read("<<1>>") == (1,)


PIECES = r'<< >> [ ] { } ( ) , a 1 "s" |-> :> @@ .. -> : \X \in \cup SUBSET UNION Seq <expression>'


@given(st.lists(st.sampled_from(PIECES.split()), max_size=8).map(" ".join))
def test_any_text_is_a_value_or_a_clear_error(text):
    value = ()
    with contextlib.suppress(TlaconformError):
        value = read_value(text)
    assert read_value(show(value)) == value


def test_the_deepest_value_allowed_can_be_shown():
    text = "(" * (MAX_DEPTH - 1) + "0" + " :> 1)" * (MAX_DEPTH - 1)
    assert show(read_value(text)).count("(") >= MAX_DEPTH - 1
