"""Which mutants a definition has, and what they are called. No TLC."""

import pytest

from support import module
from tlaconform.mutation.mutants import Target
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.parser import parse_module
from tlaconform.syntax.scanner import words
from tlaconform.syntax.source import Source


def mutations(body, *, subtracts=True, at=0):
    source = Source("M.tla", module("M", body))
    loaded = LoadedModule(parse_module(source), source)
    return Target(loaded, loaded.tree.units[at], subtracts, False).mutations


def shown(body, **keys):
    return [(c.mutant.kind, c.mutant.before, c.mutant.after) for c in mutations(body, **keys)]


@pytest.mark.parametrize(
    ("body", "kind", "changes"),
    [
        (r"a /\ b", "drop a conjunct", [("a", ""), ("b", "")]),
        (r"a \/ b", "drop a disjunct", [("a", ""), ("b", "")]),
        ("a < b", "flip a comparison", [("a < b", "a <= b"), ("a < b", "a >= b")]),
        ("a /= b", "flip a comparison", [("a # b", "a = b")]),
        (r"a \subseteq b", "flip a comparison", [(r"a \subseteq b", r"b \subseteq a")]),
        ("5", "shift a number", [("5", "6"), ("5", "4")]),
        ("0", "shift a number", [("0", "1"), ("0", "0 - 1")]),
        ("TRUE", "flip a boolean", [("TRUE", "FALSE")]),
        (r"a \union b", "swap an operator", [(r"a \cup b", r"a \cap b")]),
        ("IF c THEN a ELSE b", "swap a branch", [("IF c THEN a ELSE b", "IF c THEN b ELSE a")]),
        (
            "CASE p -> a [] q -> b [] OTHER -> c",
            "swap a branch",
            [
                ("CASE p -> a [] q -> b", "CASE p -> b [] q -> a"),
                ("CASE q -> b [] OTHER -> c", "CASE q -> c [] OTHER -> b"),
            ],
        ),
        ("{a, b}", "remove a set element", [("a", ""), ("b", "")]),
        (
            "[f EXCEPT !.a = x, ![k] = @]",
            "remove an EXCEPT clause",
            [("!.a = x", ""), ("![k] = @", "")],
        ),
        (r"x' = y /\ UNCHANGED y", "lose an update", [("x' = y", "x' = x")]),
    ],
)
def test_each_kind_of_change(body, kind, changes):
    assert shown(f"Op == {body}") == [(kind, *change) for change in changes]


def test_zero_is_lowered_only_where_minus_is_defined():
    assert shown("Op == 0", subtracts=False) == [("shift a number", "0", "1")]


def test_a_test_of_a_primed_variable_is_no_update():
    assert ("flip a comparison", "x' = a", "x' # a") in shown("Op == y' = (x' = a)")


def test_changes_that_change_nothing_or_the_same_make_no_more_mutants():
    assert shown("Op == IF c THEN a ELSE a") == []
    assert shown("Op == x' = x") == []
    assert len(shown("Op == {a, a}")) == 1


def test_a_mutant_is_placed_at_what_it_changes():
    body = "Op ==\n    /\\ a\n    /\\ f[7]"
    places = {(c.mutant.before, *str(c.mutant.location).split(":")) for c in mutations(body)}
    assert places == {
        ("a", "M.tla", "3", "8"),
        ("f[7]", "M.tla", "4", "8"),
        ("7", "M.tla", "4", "10"),
    }


def test_ids_survive_layout_but_not_a_change_of_meaning():
    def ids(body, at=0):
        return {each.mutant.id for each in mutations(body, at=at)}

    original = ids(r"Op(n) == n > 1 /\ n # 5")
    assert len(original) == 9
    assert original == ids("Other == 1\nOp(k) ==\n  /\\ (k > 1) \\* why\n  /\\ k /= 5", at=1)
    assert not original & ids(r"Op(n) == n > 1 /\ n # 7")


def test_a_mutants_text_differs_only_in_its_definition_and_keeps_the_order_of_words():
    body = 'A == {"x", "y"}  B == /\\ a\n                      /\\ "y" = "x"'
    for mutation in mutations(body):
        source = mutation.source()
        _, changed, other = (tree := parse_module(source)).units
        assert changed == mutation.unit
        assert other == mutation.target.module.tree.units[1]
        assert [word for word in words(source, tree.span) if word in "xy"][:2] == ["x", "y"]
