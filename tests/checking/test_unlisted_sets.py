"""With a budget, `Next` may choose from a set that TLC cannot list."""

import pickle
import random
import threading
from dataclasses import dataclass
from typing import ClassVar

import pytest

from support import module, write
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.statespace.origin import Origin

TICKETS = r"""
    EXTENDS Naturals
    VARIABLES issued, count
    Init == issued = {} /\ count = 0
    Keep(ticket) == issued' = issued \cup {ticket}
    Issue(n) == /\ n % 2 = 1 /\ \A t \in issued : t.id # n
                /\ Keep([id |-> n]) /\ count' = count + 1
    Clear == count > 2 /\ issued' = {} /\ count' = 0
    Next == Clear \/ \E n \in Nat : count < 5 /\ Issue(n)
    Small == {t \in issued : t.id > 500} = {}
"""
CLOCK = r"""
    EXTENDS Naturals
    VARIABLES now, seen
    Init == now = 0 /\ seen = 0
    Tick == \E d \in Nat : d > 0 /\ now' = now + d /\ UNCHANGED seen
    Look == seen' = now /\ UNCHANGED now
    Next == Tick \/ Look
"""


@pytest.fixture
def run(tmp_path, check):
    def run(body, impl, config="", budget=1.5, **options):
        write(tmp_path, {"S.tla": module("S", body), "S.cfg": f"INIT Init NEXT Next {config}"})
        return check(impl, tmp_path / "S.tla", budget=budget, **options)

    return run


def errors(suite):
    return " ".join(error["message"] for error in suite["errors"])


@dataclass(frozen=True)
class Ticket:
    id: int


class Tickets:
    def __init__(self):
        self.ids, self.count = [], 0

    def pick(self):
        return 1001 + 2 * (10 * random.randrange(10**6) + self.count)

    def issue(self):
        self.ids.append(self.pick())
        self.count += 1
        return self.ids[-1]

    def clear(self):
        self.ids, self.count = [], 0

    def state(self):
        return {"issued": set(map(Ticket, self.ids)), "count": self.count}


class Even(Tickets):
    def pick(self):
        return super().pick() + (self.count == 3)


class Negative(Tickets):
    def pick(self):
        return -7


class Returning(Tickets):
    returns: ClassVar = {"Issue": "n"}

    def state(self):
        return {"count": self.count}


class Repeating(Returning):
    def pick(self):
        return self.ids[0] if self.count == 2 else super().pick()


class Told(Tickets):
    rejects: ClassVar = {"Issue": ValueError}

    def issue(self, n):
        if n % 2 == 0 or n in self.ids or self.count >= 5:
            raise ValueError
        self.ids.append(n)
        self.count += 1


class Forgetful(Told):
    def issue(self, n):
        self.ids = [each for each in self.ids if each != n]
        super().issue(n)


@pytest.mark.parametrize("impl", [Tickets, Returning, Told])
def test_right_code_agrees_and_the_report_has_the_values_tried(run, impl):
    suite = run(TICKETS, impl)
    assert (suite["verdict"], suite["exhaustive"], suite["extent"]) == ("agree", False, "sampled")
    assert all(row["checked"] for row in suite["coverage"])
    assert any(line.startswith("n \\in Nat other than ") for line in suite["not_checked"])


@pytest.mark.parametrize("impl", [Even, Negative, Repeating, Forgetful])
def test_a_value_that_is_shown_or_given_is_held_against_the_code(run, impl):
    suite = run(TICKETS, impl, budget=60)
    assert (suite["verdict"], suite["mismatches"][0]["action"]) == ("disagree", "Issue")


def test_without_a_budget_the_error_asks_for_one(run):
    (error,) = run(TICKETS, Tickets, budget=None)["errors"]
    assert "budget" in error["fix"]


def test_a_number_that_tlc_cannot_hold_is_undecided(run):
    class Huge(Tickets):
        def pick(self):
            return 2**40 + 1

    suite = run(TICKETS, Huge)
    assert suite["verdict"] == "error" and "n \\in Nat" in errors(suite)


def test_an_invariant_that_a_shown_value_violates_is_never_passed(run):
    class Large(Tickets):
        def pick(self):
            return 777 + 2 * self.count

    suite = run(TICKETS, Large, "INVARIANT Small")
    assert suite["verdict"] == "disagree"


def test_a_violation_on_values_that_the_code_does_not_choose_is_the_specs_alone(run):
    suite = run(TICKETS, Tickets, "INVARIANT Small")
    assert not suite["mismatches"] and "violates its invariant Small" in errors(suite)


class Clock:
    now = seen = 0

    def tick(self):
        self.now += random.randint(50, 5000)

    def look(self):
        self.seen = self.now

    def state(self):
        return {"now": self.now, "seen": self.seen}


def test_a_difference_between_two_states_is_tried_too(run):
    assert run(CLOCK, Clock)["verdict"] == "agree"


def test_a_mismatch_is_undecided_where_the_value_is_never_shown(run):
    suite = run(CLOCK.replace("now + d", "now + 1 + d \\div 7"), Clock)
    assert (suite["verdict"], suite["mismatches"]) == ("error", [])
    assert "undecided" in errors(suite) and "d \\in Nat" in errors(suite)


def test_a_hidden_variable_may_hold_a_value_that_was_not_tried(run):
    class Hiding(Clock):
        def state(self):
            return {"seen": self.seen}

    suite = run(CLOCK, Hiding)
    assert (suite["verdict"], suite["mismatches"]) == ("error", [])


def test_another_action_is_still_held_against_the_code(run):
    class Late(Clock):
        def look(self):
            self.seen = self.now - 1

    assert run(CLOCK, Late, budget=60)["mismatches"][0]["action"] == "Look"


def test_an_internal_step_with_such_a_value_is_not_blamed(run):
    class Running(Clock):
        internal = ("Tick",)

        def look(self):
            self.seen = self.now = self.now + 1000

    body = CLOCK.replace("d > 0", "d > 0 /\\ now = seen").replace("now + d", "now + d \\div 7")
    assert not run(body, Running)["mismatches"]


def test_an_action_that_no_tried_value_enables_does_not_pass(run):
    suite = run(CLOCK.replace("d > 0", "d * d = 1369"), Clock)
    assert suite["verdict"] == "error" and "Tick was never compared" in errors(suite)


def test_values_that_double_the_state_do_not_end_the_run_in_an_overflow(run):
    class Given(Clock):
        def tick(self, d):
            self.now = 4 * self.now + d

    assert run(CLOCK.replace("now + d", "4 * now + d"), Given)["verdict"] == "agree"


@pytest.mark.parametrize(
    "whole",
    [
        "STRING",
        "Seq(Keys)",
        "SUBSET Nat",
        "[id : Nat, key : Keys]",
        "[Keys -> Int]",
        "Nat \\X STRING",
        "5000..2000000000",
    ],
)
def test_a_method_is_called_with_members_of_each_kind_of_set(run, whole):
    body = rf"""
        EXTENDS Integers, Sequences
        CONSTANT Keys
        VARIABLE kept
        Init == kept = <<>>
        Put(v) == kept' = <<v>>
        Next == \E v \in {whole} : Put(v)
    """

    class KeepsTheFirst:
        kept = ()

        def put(self, v):
            self.kept = self.kept or (v,)

        def state(self):
            return {"kept": self.kept}

    suite = run(body, KeepsTheFirst, "CONSTANT Keys = {a, b}", budget=60)
    assert len(suite["mismatches"][0]["trace"]) == 2


def test_concurrent_calls_that_choose_such_values_are_not_blamed(run):
    assert not run(TICKETS, Locked, budget=3, concurrent=2)["mismatches"]


class Locked(Tickets):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()

    def issue(self):
        with self.lock:
            super().issue()

    def clear(self):
        with self.lock:
            super().clear()


def test_a_copy_of_a_graph_gets_the_edges_that_a_state_has_gained():
    graph = Graph(Origin("S", ""), ("x",))
    builder = Builder(graph)
    builder.new_states([(builder.value(number),) for number in range(3)])
    builder.expand(0, [(0, 1)])
    copy = graph.copy()
    graph.amend(0, [(0, 1), (1, 2)])
    builder.expand(1, [(0, 2)])
    graph.amend(0, [(2, 0)])
    builder.expand(2, [(0, 0)])
    copy.extend(pickle.loads(pickle.dumps(graph.part_since(copy.size))))
    for each in graph, copy:
        assert [[*each.successors(state)] for state in range(3)] == [[1, 2, 0], [2], [0]]
        assert [*map(each.edge, range(5))] == sorted(each.all_edges())
