"""An `\\E` in a guard is a choice when something names it, and only then."""

import pytest

from explore_support import (
    assert_same_as_checker,
    assert_same_as_plain_tlc,
    disabled,
    model,
    steps,
)
from tlaconform.actions.machine import Machine
from tlaconform.checking.behaviour import explore

PLACES = r"""
    Go(n) == x = 0 /\ x' = n /\ y' = y
    Has(k) == \E q \in 1..3 : q > k
    Plain == (\E q \in 1..2, other \in 1..2 : q >= other) /\ Go(1)
    Defined == Go(2) /\ Has(IF x = 0 THEN 1 ELSE Head(<<>>)) /\ Has(0)
    InLet == LET ok == \E w \in {0} : \E q \in 4..5 : q > 4 + w IN ok /\ x = 0 /\ x' = 3 /\ y' = 0
    Either == (y = 0 \/ Has(2)) /\ Go(4)
    Branches == (IF y = 0 THEN Has(2) ELSE TRUE) /\ (y = 1 => \E r \in {7} : TRUE) /\ Go(5)
    Denied == ~Has(3) /\ (\A k \in {1} : Has(k)) /\ (IF Has(1) THEN TRUE ELSE FALSE) /\ Go(6)
              /\ Has(y')
    Picked == x = 0 /\ (\E q \in {7} : x' = q) /\ Has(0) /\ y' = y
    Given(q) == Has(0) /\ Go(q)
    Next == Plain \/ Defined \/ InLet \/ Either \/ Branches \/ Denied \/ Picked \/ Given(8)
"""


def test_a_named_witness_is_a_choice_wherever_the_action_needs_it(tmp_path):
    named = model(tmp_path, PLACES, choices=("q", "r"))
    graph = explore(named)
    assert steps(graph, "0, 0") == {
        "Plain [q=1] -> 1, 0",
        "Plain [q=2] -> 1, 0",
        "Defined [q=2] -> 2, 0",
        "Defined [q=3] -> 2, 0",
        "InLet [q=5] -> 3, 0",
        "Either -> 4, 0",
        "Either [q=3] -> 4, 0",
        "Branches [q=3] -> 5, 0",
        "Denied -> 6, 0",
        "Picked [q=7] -> 7, 0",
        "Given(8) -> 8, 0",
    }
    assert not graph.origin.notices
    assert_same_as_checker(graph, named)
    assert_same_as_plain_tlc(graph, tmp_path)


def test_guards_beside_the_branches_of_an_action_have_choices_too(tmp_path):
    body = r"""
        Up(n) == \E d \in {n} : x' = x + d
        Stay == x' = x
        Move(k) == /\ x = 0 /\ \E p \in 1..2 : p > y
                   /\ Up(k + 1) \/ Stay
                   /\ y' = 1
                   /\ \E Q \in {{1}, {1, 2}, {3}} : 1 \in Q
        Next == \E k \in {1} : Move(k)
    """
    named = model(tmp_path, body, actions=("Move",), choices=("Up.p", "Move.q"))
    graph = explore(named)
    assert steps(graph, "0, 1") == {
        "Move(1) > Up(2) [k=1] [d=2] [p=2] [Q={1}] -> 2, 1",
        "Move(1) > Up(2) [k=1] [d=2] [p=2] [Q={1, 2}] -> 2, 1",
        "Move(1) > Stay [k=1] [Q={1}] -> 0, 1",
        "Move(1) > Stay [k=1] [Q={1, 2}] -> 0, 1",
    }
    assert disabled(graph, "2, 1") == {"Move(1) [k=1]"}
    assert_same_as_checker(graph, named)
    assert_same_as_plain_tlc(graph, tmp_path)


def test_a_guard_may_be_in_an_instance_or_be_given_by_the_config(tmp_path):
    others = {"Rules": r"CONSTANT S   Any == \E q \in S : TRUE"}
    body = r"""
        CONSTANT Ok(_)
        R(s) == INSTANCE Rules WITH S <- s
        MCOk(n) == \E r \in {n} : TRUE
        Next == x = 0 /\ R({1})!Any /\ Ok(2) /\ x' = 1 /\ y' = y
    """
    config = "CONSTANT Ok <- MCOk INIT Init NEXT Next"
    graph = explore(model(tmp_path, body, config, others=others, choices=("q", "r")))
    assert steps(graph, "0, 0") == {"Next [q=1] [r=2] -> 1, 0"}


@pytest.mark.parametrize("entry", ["nothing", "Denied.q", "Given.q", "Picked.q", "Plain.r"])
def test_a_name_that_no_guard_answers_to_changes_nothing(tmp_path, entry):
    plain = model(tmp_path, PLACES)
    named, usual = Machine(plain, named_choices=[entry]), Machine(plain)
    assert (named.next, named.actions) == (usual.next, usual.actions)


def test_only_the_named_quantifiers_are_picking(tmp_path):
    machine = Machine(model(tmp_path, PLACES), narrows=True, named_choices=["Plain.q"])
    found = [(site.picks, [*map(str, site.picking)]) for site in machine.sites if site.picks]
    assert found == [(["q"], [r"q \in 1 .. 2"]), (["q"], [r"q \in {7}"])]


def test_an_option_that_names_no_choice_gets_a_notice(tmp_path):
    (notice,) = Machine(model(tmp_path, PLACES, choices=("Plain.z",))).notices
    assert notice.startswith("Plain.z is to be a choice")
