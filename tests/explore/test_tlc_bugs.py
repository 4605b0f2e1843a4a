"""Specs that meet a known bug of TLC get the right result, or a notice."""

from dataclasses import replace

import pytest

from explore_support import HEADER, graph_of, model, state_text, steps
from tlaconform.explore.workarounds import Workarounds
from tlaconform.tlc import bugs
from tlaconform.tlc.locate import find_tlc

ONE = HEADER + "VARIABLE x\n"
PASSED_ON = r"""
    Even(v) == v \in 1..4 /\ v % 2 = 0
    Through(v) == LET same == v IN Even(same)
"""


def test_a_variable_that_is_passed_on_before_it_has_a_value(tmp_path):
    body = (
        PASSED_ON
        + r"""    Init == Through(x)
    Next == x = 2 /\ Through(x')"""
    )
    graph = graph_of(tmp_path, body, start=ONE)
    assert {state_text(graph, each) for each in graph.initial} == {"2", "4"}
    assert steps(graph, "2") == {"Through(2) -> 2", "Through(4) -> 4"}


@pytest.mark.parametrize(
    ("init", "step", "is_slowed"),
    [
        ("x = 0", "Through(x')", True),
        ("Through(x)", "x' = 0", True),
        ("x = 0", r"x' = 2 /\ Through(x)", False),
        ("x = 0", r"x' = 2 /\ Through(x') = TRUE", False),
    ],
)
def test_only_such_a_spec_does_without_tlcs_memory_of_arguments(tmp_path, init, step, is_slowed):
    found = model(tmp_path, f"{PASSED_ON}    Init == {init}\n    Next == {step}", start=ONE)
    found.tlc = replace(found.tlc, version="2.19")
    assert bool(Workarounds(found).java_options) == is_slowed
    found.tlc = replace(found.tlc, version="2026.04.29.135030")
    assert not Workarounds(found).java_options


def test_a_function_keeps_its_except(tmp_path):
    rows = r"""
        EXTENDS Naturals, Sequences
        CONSTANT N
        Mark(row, at) == [row EXCEPT ![at] = 7]
        Second == Tail(Mark([i \in 1..N |-> 0], 2))[1]
    """
    body = r"""
        R == INSTANCE Rows WITH N <- 3
        Blank == [i \in 1..3 |-> 0]
        Grid(v) == [[r \in 1..2 |-> [c \in 1..3 |-> v]] EXCEPT ![1][2] = 7]
        zeros[i \in 1..3] == 0
        Init == x = <<>>
        Next == /\ x = <<>>
                /\ \E n \in {0} : \/ /\ [Blank EXCEPT ![1] = n] # <<>> /\ /\ n = 0
                                                                          /\ TRUE
                                     /\ x' = <<R!Second,
                                               Tail(Grid(n)[1])[1],
                                               SubSeq([zeros EXCEPT ![2] = 7], 2, 2)[1],
                                               [[i \in Nat |-> i] EXCEPT ![1] = 7][1],
                                               [[i \in 0..1 |-> 7 \div i] EXCEPT ![1] = @][1]>>
    """
    graph = graph_of(tmp_path, body, start=ONE, others={"Rows": rows})
    assert steps(graph, "<<>>") == {"Next [n=0] -> <<7, 7, 7, 7, 7>>"}
    assert graph.origin.notices == ()


def test_one_except_does_not_damage_another(tmp_path):
    body = r"""
        Keys == [{1} -> {1, 2}]
        Init == /\ x = [[k \in Keys |-> 0] EXCEPT ![<<1>>] = <<1>> :> 5]
                /\ y = [x EXCEPT ![<<2>>] = 9]
        Next == UNCHANGED <<x, y>>
    """
    graph = graph_of(tmp_path, body, start=HEADER + "VARIABLES x, y\n")
    first = "<<1>> :> (<<1>> :> 5)"
    assert state_text(graph, 0) == f"({first} @@ <<2>> :> 0), ({first} @@ <<2>> :> 9)"


def test_the_way_round_does_not_change_what_choose_picks(tmp_path):
    """TLC's own module has the word `out`, so it must be read after the spec's modules."""
    body = r"""
        Init == x = Pick([[i \in {1} |-> 0] EXCEPT ![1] = 1])
        Next == x' = x
    """
    others = {
        "Near": "EXTENDS Far",
        "Far": r'Pick(f) == CHOOSE zebra \in {"zebra", "out"} : f[1] = 1',
    }
    graph = graph_of(tmp_path, body, start="EXTENDS Near\nVARIABLE x\n", others=others)
    assert state_text(graph, 0) == '"zebra"'


def test_a_bug_with_no_way_round_gets_a_notice(tmp_path):
    sieve = r"""
        EXTENDS Sequences
        VARIABLES last, rest
        Sift == last' = 1 /\ rest' = SelectSeq(rest, LAMBDA each : each # last')
    """
    body = r"""
        I == INSTANCE Sieve WITH last <- x, rest <- y
        Init == x = 0 /\ y = <<1>>
        Next == I!Sift \/ (~ENABLED I!Sift /\ UNCHANGED <<x, y>>)
    """
    start, others = "VARIABLES x, y\n", {"Sieve": sieve}
    found = model(tmp_path, body, start=start, others=others)
    found.tlc = replace(found.tlc, version="2.19")
    assert "bug 725" in Workarounds(found).notices[0]
    found = model(tmp_path, body.replace("~ENABLED I!Sift", "x = 2"), start=start, others=others)
    assert Workarounds(found).notices == []


@pytest.mark.parametrize(
    ("version", "issues"),
    [("2.19", 5), ("development", 5), ("2025.06.01.000000", 2), ("2026.04.29.135030", 0)],
)
def test_the_date_of_a_jar_tells_its_bugs(version, issues):
    tlc = replace(find_tlc(), version=version)
    assert sum(each.is_in(tlc) for each in bugs.BUGS) == issues
