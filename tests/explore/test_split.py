"""Which definitions are steps. TLC has no part in that, so these tests do not run it."""

import pytest

from explore_support import model
from tlaconform.explore.formula import Machine

ACTIONS = r"""
A == x' = 1 /\ y' = y
B == x' = 2 /\ y' = y
SetX == x' = 1
ClearX == x' = 0
SetY == y' = 1
ClearY == y' = 0
Put(i) == x' = i /\ y' = y
Send(m) == y' = m
"""


def machine(folder, body):
    return Machine(model(folder, ACTIONS + body.replace("; ", "\n")))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"Next == A \/ B", "A B"),
        (r"Next == A", "A"),
        (r"Next == x' = 1 /\ y' = 1", "Next"),
        (r"Next == \E i \in {1} : x' = i /\ y' = i", "Next"),
        (r"Next == x = 0 /\ (A \/ B) /\ y = 0", "A B"),
        (r"Next == y' = 1 /\ (SetX \/ ClearX)", "SetX ClearX"),
        (r"Next == (SetX /\ y' = 1) \/ (SetY /\ UNCHANGED x)", "SetX SetY"),
        (r"Next == SetY /\ (SetX \/ ClearX)", "SetX ClearX"),
        (r"Next == IF x = 0 THEN A ELSE B", "A B"),
        (r"Next == CASE x = 0 -> A [] x = 1 -> B [] OTHER -> Put(3)", "A B Put(i)"),
        (r"Next == IF x = 0 THEN A ELSE FALSE", "A"),
        (r"Next == LET L(j) == Put(j) /\ x = 0 IN L(1) \/ B", "L(j) B"),
        (r"Next == here:: (A \/ there:: B)", "A B"),
        (r"Next == [A]_vars \/ <<B>>_vars", "A UNCHANGED? B"),
        # A definition that chooses among named actions is opened.
        (r"Sub == A \/ B; Next == Sub", "A B"),
        (r"Sub == \E i \in {1} : Put(i); Next == Sub \/ A", "Put(i) A"),
        (r"Sub == x = 0 /\ LET k == 1 IN IF y = 0 THEN Put(k) ELSE A; Next == Sub", "Put(i) A"),
        (r"Sub == A \/ B; Above == x = 0 /\ Sub; Next == Above", "A B"),
        (r"Sub == (\E m \in {1} : Send(m)) /\ x' = 1; Next == Sub", "Send(m)"),
        (r"Sub == (SetX /\ y' = y) \/ (x' = 3 /\ y' = 3); Next == Sub", "Sub SetX"),
        (
            r"In == (Send(1) \/ SetY) /\ x' = 1; Out == (Send(1) \/ SetY) /\ x' = 0; "
            r"Next == In \/ Out",
            "Send(m) SetY",
        ),
        # One that does not is the step.
        (r"Alias == A; Next == Alias \/ B", "Alias B"),
        (r"Guarded == x = 0 /\ A; Next == Guarded \/ B", "Guarded B"),
        (r"Coin == y' = y /\ (x' = 1 \/ x' = 2); Next == Coin", "Coin"),
        (r"Ready == x = 0; Go == (Ready \/ y = 1) /\ x' = 1 /\ y' = y; Next == Go", "Go"),
        (r"Both == SetX /\ SetY; Next == Both \/ A", "Both A"),
        (r"Reply == \E m \in {1} : x' = m /\ Send(m); Next == Reply", "Reply"),
        (
            r"Ask == UNCHANGED x /\ \E m \in {1} : Send(m); Tell == x' = 1 /\ Send(2); "
            r"Next == Ask \/ Tell",
            "Ask Tell",
        ),
        (r"RECURSIVE R(_); R(n) == IF n = 0 THEN A ELSE R(n - 1); Next == R(2)", "R(n)"),
        # Branches with no name.
        (r"Next == A \/ (SetX /\ SetY)", "Next A"),
        (r"Next == (x' = 1 /\ y' = y) \/ A \/ (SetX /\ SetY)", "Next_1 A Next_2"),
        (
            r"Sub(k) == A \/ vars' = <<k, 0>> \/ vars' = <<0, k>>; Next == Sub(1)",
            "A Sub_1(k) Sub_2(k)",
        ),
        (r"Next == A \/ UNCHANGED vars \/ (x = 1 /\ UNCHANGED <<x, y>>)", "A UNCHANGED?"),
        (r"Next == (SetX \/ UNCHANGED x) /\ y' = 1", "Next SetX"),
        (
            r"Idle == UNCHANGED vars; Read == x = 1 /\ UNCHANGED vars; Next == Idle \/ Read",
            "Idle? Read",
        ),
        # Operators and actions are not passed, and values are.
        (r"Some(Op(_), n) == \E k \in {n} : Op(k); Next == Some(Put, 1) \/ A", "Some(n) A"),
        (r"When(c, act) == c /\ act; Next == When(x = 0, A) \/ B", "When(c) B"),
        (r"Up(old, new) == new = old + 1; Next == Up(x, x') /\ UNCHANGED y", "Up(old, new)"),
    ],
)
def test_steps(tmp_path, body, expected):
    found = machine(tmp_path, body)
    names = [
        each.name + (f"({', '.join(each.params)})" if each.params else "") + "?" * each.optional
        for each in found.actions.values()
        if each.is_step
    ]
    assert " ".join(names) == expected
    assert found.notices == []


@pytest.mark.parametrize(
    "body", [r"Next == (SetX \/ ClearX) /\ (SetY \/ ClearY)", r"Next == x = 0 => (A \/ B)"]
)
def test_what_cannot_be_split_is_one_action_with_a_notice(tmp_path, body):
    found = machine(tmp_path, body)
    assert list(found.actions) == ["Next"]
    assert "cannot be split" in found.notices[0]


def test_an_action_knows_its_line_and_its_choices(tmp_path):
    found = machine(tmp_path, r"Take(p) == \E m \in {1} : Put(m); Next == \E q \in {1} : Take(q)")
    put = found.actions["Put"]
    assert (put.module, put.choices) == ("S", ("q", "m"))
    assert (tmp_path / "S.tla").read_text().splitlines()[put.line - 1].startswith("Put(i) ==")
    assert not found.actions["Take"].is_step
