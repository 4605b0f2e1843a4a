"""Which definitions are steps. TLC has no part in that, so these tests do not run it."""

import pytest

from explore_support import model
from tlaconform.actions.machine import Machine
from tlaconform.errors import TlaconformError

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


def machine(folder, body, **settings):
    return Machine(model(folder, ACTIONS + body.replace("; ", "\n"), **settings))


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
        # A definition that only lists named actions is opened.
        (r"Sub == A \/ B; Next == Sub \/ Put(3)", "A B Put(i)"),
        (r"Sub == \E i \in {1} : Put(i); Next == Sub \/ A", "Put(i) A"),
        (r"Sub == x = 0 /\ LET k == 1 IN Put(k) \/ (y = 0 /\ B); Next == Sub \/ A", "Put(i) B A"),
        (r"Sub == (SetX \/ ClearX) /\ UNCHANGED y; Next == Sub \/ A", "SetX ClearX A"),
        (r"Keep == y' = y; Sub == (SetX \/ ClearX) /\ Keep; Next == Sub \/ A", "SetX ClearX A"),
        (r"Sub == SetX \/ ClearX; Next == (Sub /\ SetY) \/ A", "SetX ClearX A"),
        # So is one that would be the only action, if there are several in it.
        (r"Sub == x = 0 /\ LET k == 1 IN IF y = 0 THEN Put(k) ELSE A; Next == Sub", "Put(i) A"),
        (r"Sub == A \/ B; Above == x = 0 /\ Sub; Next == Above", "A B"),
        (r"Sub == (SetX /\ y' = y) \/ (x' = 3 /\ y' = 3); Next == Sub", "Sub SetX"),
        (
            r"Sub == (SetX \/ ClearX) /\ y' = 1; Next == Sub \/ UNCHANGED vars",
            "SetX ClearX UNCHANGED?",
        ),
        (r"Sub == IF x = 0 THEN A ELSE UNCHANGED vars; Next == Sub", "Sub"),
        (r"Sub == (\E m \in {1} : Send(m)) /\ x' = 1; Next == Sub", "Sub"),
        (r"Tell(m) == IF m THEN SetY ELSE ClearY; Go == x' = 1 /\ Tell(TRUE); Next == Go", "Go"),
        # Any other is an action, however it branches.
        (r"Sub == IF x = 0 THEN A ELSE B; Next == Sub \/ Put(3)", "Sub Put(i)"),
        (r"Sub == CASE x = 0 -> A [] OTHER -> B; Next == Sub \/ Put(3)", "Sub Put(i)"),
        (r"Sub == A \/ (x' = 3 /\ y' = 3); Next == Sub \/ B", "Sub B"),
        (r"Sub == A \/ UNCHANGED vars; Next == Sub \/ B", "Sub B"),
        (r"Sub == A \/ B; Above == x = 0 /\ Sub; Next == Above \/ Put(3)", "Above Put(i)"),
        (r"Lose == \E m \in {1} : Send(m) /\ UNCHANGED x; Next == Lose \/ A", "Lose A"),
        (
            r"Up == \E i \in {1} : Put(i); Down == \E i \in {0} : Put(i); Next == Up \/ Down",
            "Up Down",
        ),
        (
            r"In == (Send(1) \/ SetY) /\ x' = 1; Out == (Send(1) \/ SetY) /\ x' = 0; "
            r"Next == In \/ Out",
            "In Out",
        ),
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
        (r"Next == A \/ (SetX /\ SetY)", "A SetX_and_SetY"),
        (r"Next == SetX /\ SetY", "Next"),
        (r"Next == (x' = 1 /\ y' = y) \/ A \/ (SetX /\ SetY)", "Next_1 A SetX_and_SetY"),
        (r"Next == (SetX /\ Send(1)) \/ (SetX /\ Send(2))", "SetX_and_Send SetX_and_Send_2"),
        (r"SetXAndSetY == A; Next == SetXAndSetY \/ (SetX /\ SetY)", "SetXAndSetY SetX_and_SetY_2"),
        (
            r"Tell == SetY \/ ClearY; Next == (SetX /\ Tell) \/ (ClearX /\ Tell)",
            "SetX_and_Tell ClearX_and_Tell",
        ),
        (
            r"JointNext == (SetX /\ SetY) \/ (ClearX /\ ClearY); Next == JointNext \/ A",
            "SetX_and_SetY ClearX_and_ClearY A",
        ),
        (r"Flip == (SetX /\ SetY) \/ (ClearX /\ ClearY); Next == Flip \/ A", "Flip A"),
        (r"Keep == UNCHANGED y; Next == (SetX /\ Keep) \/ (ClearX /\ Keep)", "SetX ClearX"),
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


NESTED = r"Sub == A \/ B; Go == x' = 1 /\ SetY /\ y = 0; Next == Sub \/ Go"


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [((), "A B Go"), (("Sub",), "Sub Go"), (("SetY",), "A B SetY"), (("Next",), "Next")],
)
def test_the_user_may_name_actions(tmp_path, chosen, expected):
    found = machine(tmp_path, NESTED, actions=chosen)
    assert " ".join(name for name, each in found.actions.items() if each.is_step) == expected
    assert found.notices == []


def test_a_named_action_must_exist_and_be_a_step(tmp_path):
    with pytest.raises(TlaconformError, match=r"(?s)no such definition.*did you mean Sub"):
        machine(tmp_path, NESTED, actions=("Subs",))
    assert "Put is to be an action" in machine(tmp_path, NESTED, actions=("Put",)).notices[0]
