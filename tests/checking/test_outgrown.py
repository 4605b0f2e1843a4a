"""Code that chooses a value beyond the config's bounds has outgrown the model: no mismatch."""

from typing import ClassVar

import pytest

from support import module, write

ROUNDS = r"""
    EXTENDS Integers
    CONSTANT Max, Names
    ASSUME "nobody" \notin Names
    VARIABLES round, leader
    Round == Nat
    UpToMax == 0..Max
    UpToSix == 0..6
    Init == round = 0 /\ leader = "ann"
    Start == \E r \in Round : r # round /\ r % 3 = 0 /\ round' = r /\ UNCHANGED leader
    Elect == \E name \in Names \ {leader} : leader' = name /\ UNCHANGED round
    Next == Start \/ Elect
"""


@pytest.fixture
def run(tmp_path, check):
    def run(impl, bound="Round <- UpToMax", **options):
        config = f'INIT Init NEXT Next CONSTANTS Max = 6 Names = {{"ann", "bob"}} {bound}'
        write(tmp_path, {"S.tla": module("S", ROUNDS), "S.cfg": config})
        return check(impl, tmp_path / "S.tla", **options)

    return run


class Rounds:
    round, leader = 0, "ann"
    after_six, after_bob = 9, "ann"

    def start(self):
        self.round = self.after_six if self.round == 6 else self.round + 3

    def elect(self):
        self.leader = self.after_bob if self.leader == "bob" else "bob"

    def state(self):
        return {"round": self.round, "leader": self.leader}


def variant(**attributes):
    return type("Variant", (Rounds,), attributes)


@pytest.mark.parametrize(
    ("impl", "options", "constant"),
    [
        (Rounds, {}, "Max"),
        (Rounds, {"budget": 60}, "Max"),
        (Rounds, {"bound": "Round <- UpToSix"}, "Round"),
        (Rounds, {"bound": "Round = {0, 3, 6}"}, "Round"),
        (variant(after_six=0, after_bob="cy"), {}, "Names"),
    ],
)
def test_the_error_names_the_constant(run, impl, options, constant):
    suite = run(impl, **options)
    assert (suite["verdict"], suite["mismatches"]) == ("error", [])
    (error,) = suite["errors"]
    assert error["message"] == f"the code has outgrown the model: {constant} is too small"


@pytest.mark.parametrize(
    "fault", [{"after_six": 10}, {"after_six": -3}, {"after_six": 0, "after_bob": "nobody"}]
)
def test_a_value_that_no_larger_model_allows_is_a_mismatch(run, fault):
    suite = run(variant(**fault))
    assert (suite["verdict"], suite["errors"]) == ("disagree", [])


def test_a_step_that_is_also_wrong_otherwise_is_a_mismatch(run):
    class Deposing(Rounds):
        def start(self):
            super().start()
            self.leader = "ann" if self.round > 6 else self.leader

    assert run(Deposing)["verdict"] == "disagree"


@pytest.mark.parametrize("options", [{}, {"budget": 60}])
def test_outgrowth_does_not_conceal_a_fault_of_the_same_action(run, options):
    class Stuck(Rounds):
        def start(self):
            if (self.round, self.leader) != (6, "bob"):
                super().start()

    suite = run(Stuck, **options)
    assert suite["verdict"] == "disagree" and "outgrown" in suite["errors"][0]["message"]


def test_code_that_is_told_the_bound_must_keep_to_it(run):
    class OffByOne(Rounds):
        def __init__(self, constants):
            self.constants = constants

        def start(self):
            self.round = 0 if self.round > self.constants["Max"] else self.round + 3

    class ToldAnother(Rounds):
        def __init__(self, constants):
            self.leader = min(constants["Names"])

    assert (run(OffByOne)["verdict"], run(ToldAnother)["verdict"]) == ("disagree", "error")


def test_a_result_beyond_an_exhausted_set_is_outgrowth_and_a_used_one_is_not(tmp_path, check):
    body = r"""
        EXTENDS Naturals
        CONSTANT Max
        VARIABLE used
        Init == used = {}
        Take(n) == used' = used \cup {n}
        Next == \E n \in (1..Max) \ used : Take(n)
    """

    class Counter:
        returns: ClassVar = {"Take": "n"}
        last, wraps_at = 0, 100

        def take(self):
            self.last = self.last % self.wraps_at + 1 + (self.last == 1)
            return self.last

    write(tmp_path, {"S.tla": module("S", body), "S.cfg": "INIT Init NEXT Next CONSTANT Max = 3"})
    (error,) = check(Counter, tmp_path / "S.tla")["errors"]
    assert "Max is too small" in error["message"]
    Counter.wraps_at = 3
    assert check(Counter, tmp_path / "S.tla")["verdict"] == "disagree"
