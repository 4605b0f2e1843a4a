"""With `invariants_only`, what nodes show is judged by the config's invariants and properties."""

import time

import pytest

import tlaconform
from nodes_support import ADDRESS, Counting, having, udp, verdicts
from support import module, write

SPEC = r"""
    EXTENDS Naturals, Sequences
    CONSTANTS a, b, Nil
    VARIABLES log, peer, hidden
    vars == <<log, peer, hidden>>
    Init == log = [n \in {a, b} |-> <<>>] /\ peer = [n \in {a, b} |-> Nil] /\ hidden = 0
    Next == hidden' = hidden + 1 /\ UNCHANGED <<log, peer>>

    IsCopy == Len(log[b]) <= Len(log[a]) /\ log[b] = SubSeq(log[a], 1, Len(log[b]))
    KnowsPeer == peer[b] \in {Nil, a}
    NeedsHidden == hidden = 7
    HasNoValue == log[a][9] = 1
    IsShort == Len(log[a]) <= 2
    Grows == [][\A n \in {a, b} : Len(log'[n]) >= Len(log[n])]_vars
    InPairs == [][Len(log'[a]) \in {Len(log[a]), Len(log[a]) + 2}]_vars
    OnHidden == [][FALSE]_hidden
    Live == <>(log[b] # <<>>)
"""


@pytest.fixture
def judge(check, tmp_path):
    def check_by_invariants(driver, entries, **options):
        config = f"CONSTANTS a = a b = b Nil = Nil\nINIT Init\nNEXT Next\n{entries}\n"
        write(tmp_path, {"Copy.tla": module("Copy", SPEC), "Copy.cfg": config})
        return check(driver, tmp_path / "Copy.tla", invariants_only=True, none="Nil", **options)

    return check_by_invariants


class Copies:
    """Node a adds two entries at a time, which no step of the spec does, and b copies its log."""

    nodes = "{a, b}"
    log, peer = b"", None

    def node(self, id: str):
        sock = udp(ADDRESS[id])
        for entries in (b"12", b"34", b"56") if id == "a" else ():
            self.log += entries
            sock.sendto(self.log, ADDRESS["b"])
            sock.sendto(self.log, ADDRESS["b"])
            time.sleep(1)
        while True:
            self.take(sock.recv(9))
            self.peer = "a"

    def take(self, log):
        self.log = max(self.log, log)

    def node_state(self, id: str):
        return {f"log[{id}]": [*self.log], f"peer[{id}]": self.peer}


def test_code_that_takes_no_step_of_the_spec_agrees_and_the_verdict_says_so(judge):
    suite = judge(Copies, "INVARIANTS IsCopy KnowsPeer NeedsHidden\nPROPERTIES Grows InPairs Live")
    assert verdicts(suite) == [] and not suite["exhaustive"]
    assert suite["judged"] == ["IsCopy", "KnowsPeer", "Grows", "InPairs"]
    assert "invariant NeedsHidden: it needs all of hidden" in suite["not_checked"]
    assert any("no step was compared" in line for line in suite["not_checked"])
    assert any("liveness is not checked" in notice for notice in suite["notices"])


def test_a_violated_invariant_is_a_mismatch(judge):
    def take(self, log):
        self.log += log[-2:]

    (mismatch,) = judge(having(Copies, take=take), "INVARIANT IsCopy")["mismatches"]
    assert (mismatch["kind"], mismatch["invariant"]) == ("invariant", "IsCopy")
    assert mismatch["file"].endswith("Copy.tla") and not mismatch["run"]["faults"]


def test_a_violated_action_property_is_a_mismatch(judge):
    def take(self, log):
        self.log = log

    suite = judge(having(Copies, take=take), "INVARIANT IsCopy\nPROPERTY Grows", schedules=400)
    (mismatch,) = suite["mismatches"]
    assert mismatch["invariant"] == "Grows" and len(mismatch["run"]["faults"]) == 1


def test_a_node_that_is_down_still_counts(judge):
    suite = judge(having(Copies, crashes={"b"}), "INVARIANT IsCopy", schedules=40)
    assert verdicts(suite) == [] and suite["crashes"]
    suite = judge(having(Copies, crashes={"b"}), "PROPERTY Grows", schedules=200)
    assert verdicts(suite) == ["invariant"]


def test_nothing_is_demanded_beyond_the_constraint(judge):
    assert verdicts(judge(Copies, "INVARIANT IsShort")) == ["invariant"]
    assert verdicts(judge(Copies, "INVARIANT IsShort\nCONSTRAINT IsShort", schedules=8)) == []


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ("", "the config has no INVARIANT and no action PROPERTY"),
        ("PROPERTY Live", "the config has no INVARIANT and no action PROPERTY"),
        ("INVARIANT NeedsHidden\nPROPERTY OnHidden", "nothing was judged"),
        ("INVARIANT HasNoValue", "undecided: on what the nodes show"),
    ],
)
def test_with_nothing_to_judge_it_is_an_error(judge, entries, words):
    suite = judge(Copies, entries, schedules=8)
    assert suite["verdict"] == "error" and words in suite["errors"][0]["message"]


def test_a_variable_that_is_shown_only_in_part_is_not_guessed(judge):
    def node_state(self, id):
        return {"log[b]": [*self.log]} if id == "b" else {}

    (error,) = judge(having(Copies, node_state=node_state), "INVARIANT IsCopy")["errors"]
    assert error["detail"] == "invariant IsCopy: it needs all of log"


def test_it_judges_what_is_outside_the_nodes_too(check, tmp_path):
    text = r"""
        EXTENDS Naturals
        VARIABLES count, phase
        Init == count = 0 /\ phase = [w \in {"a", "b"} |-> "new"]
        Next == UNCHANGED <<count, phase>>
        AllCount == (\A w \in DOMAIN phase : phase[w] = "done") => count = 2
    """
    config = "INIT Init\nNEXT Next\nINVARIANT AllCount\n"
    spec = write(tmp_path, {"Sum.tla": module("Sum", text), "Sum.cfg": config}) / "Sum.tla"
    assert verdicts(check(Counting, spec, invariants_only=True)) == []
    racy = having(Counting, add=Counting.add_racily)
    assert verdicts(check(racy, spec, invariants_only=True, schedules=200)) == ["invariant"]


def test_a_driver_without_nodes_is_refused(specs):
    class Calls:
        def state(self):
            return {}

    (suite,) = tlaconform.check(specs["Count"], impl=Calls, invariants_only=True)["suites"]
    assert "this driver has no `nodes`" in suite["errors"][0]["message"]
