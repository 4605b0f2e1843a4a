"""Configs, proofs, Unicode, and models too large to explore in full."""

import pytest

from explore_support import HEADER, PLAIN, graph_of, model, state_number, steps, transitions
from tlaconform.checking.behaviour import explore
from tlaconform.errors import TlaconformError
from tlaconform.traces.format import dump_trace
from tlaconform.values.model import ModelValue

ENDLESS = r"""
    Up(i) == x' = x + i /\ y' = y
    Side == y < 2 /\ y' = y + 1 /\ x' = x
    Next == Side \/ \E i \in 1..3 : Up(i)
    Small == x < 10
"""


def test_every_keyword_of_a_config(tmp_path):
    body = r"""
        CONSTANTS N, P, Low
        LOCAL MCLow == -1
        LOCAL Next == x' \in {x + 1, x + 2} /\ y' = y + 1
        Short == x < N
        Gentle == x' = x + 1
        Seen == x
        LOCAL Above == x > Low
        Never == <>(x = 77)
        Wrong == FALSE
        Shown == [z |-> x]
        Swaps == Permutations(P)
    """
    config = """
        CONSTANTS N = 3 P = {a, b} Low <- MCLow
        INIT Init NEXT Next INVARIANTS Above CONSTRAINTS Short ACTION_CONSTRAINTS Gentle
        VIEW Seen SYMMETRY Swaps PROPERTIES Never ALIAS Shown POSTCONDITION Wrong
        CHECK_DEADLOCK TRUE _PERIODIC Wrong _RL_REWARD N _POSSIBLE Wrong
    """
    graph = graph_of(tmp_path, body, config)
    assert graph.constants == {"N": 3, "P": {ModelValue("a"), ModelValue("b")}, "Low": -1}
    assert (graph.origin.extent, len(graph.explored_states)) == ("complete", 3)
    assert steps(graph, "0, 0") == {"Next -> 1, 1", "Next -> 2, 1"}
    assert state_number(graph, "2, 1") not in graph.explored_states
    assert graph.has_disabled_calls and not any(map(graph.disabled_calls, graph.explored_states))
    set_aside = [notice.split()[0] for notice in graph.origin.notices]
    assert set_aside == ["SYMMETRY", "POSTCONDITION", "PROPERTY"]


def test_proofs_and_their_modules_stop_nothing(tmp_path):
    body = r"""
        EXTENDS TLAPS, FiniteSetTheorems, NaturalsInduction
        VARIABLE x
        Init == x = "none"
        THEOREM Start == Init => x \in {"first", "second"}
        <1>1. Cardinality({}) = 0 BY FS_EmptySet, SMT
        <1> QED BY PTL, <1>1 DEF Init
        LEMMA ASSUME NEW S PROVE S = S OBVIOUS
        USE Start
        Next == x' = CHOOSE word \in {"second", "first"} : TRUE
    """
    graph = graph_of(tmp_path, body, start="")
    assert steps(graph, '"none"') == {'Next -> "first"'}, "the theorem names it first"


def test_unicode_in_notation_comments_and_strings(tmp_path):
    body = """
        VARIABLE x  \\* ☃
        Init ≜ x = "é雪"
        Put(s) ≜ ∧ Len(x) ≠ 1
                 ∧ ∨ x' = s
                   ∨ x' = "ÿ"
        Next ≜ ∃ s ∈ {"→"} : Put(s)
    """
    graph = graph_of(tmp_path, body, start=HEADER)
    assert steps(graph, '"é雪"') == {'Put("→") [s="→"] -> "→"', 'Put("→") [s="→"] -> "ÿ"'}
    assert graph.transition_count == 2


def test_a_spec_may_print_use_registers_and_have_our_names(tmp_path):
    body = r"""
        ASSUME TLCSet(1, 0) /\ PrintT("two\nlines")
        Tc_Next == <<"Tc_e", x>>
        Count == /\ x < 2 /\ PrintT(ToString(Tc_Next)) /\ TLCSet(1, TLCGet(1) + 1)
                 /\ x' = Print("x", x + 1) /\ y' = TLCGet(1)
        Next == Count
    """
    graph = graph_of(tmp_path, body)
    assert steps(graph, "1, 1") == {"Count -> 2, 2"}, "the action is evaluated once a state"
    assert len(graph.explored_states) == 3


def test_a_random_argument_is_the_one_used_and_makes_a_sample(tmp_path):
    body = r"""
        Put(i) == x' = i /\ y' = y + 1
        Next == y < 5 /\ LET drawn == RandomElement(1..1000) IN Put(drawn)
    """
    graph = graph_of(tmp_path, body)
    assert graph.origin.extent == "sampled"
    assert "RandomElement" in graph.origin.notices[0]
    taken = [(action.args, graph.valuation(to)["x"]) for _, action, to in transitions(graph)]
    assert len(taken) == 5
    assert all(args == (x,) for args, x in taken)


def test_a_random_constraint_makes_a_sample(tmp_path):
    body = "Next == x < 3 /\\ x' = x + 1 /\\ y' = y\nLucky == RandomElement(1..9) > 1"
    assert graph_of(tmp_path, body, PLAIN + "CONSTRAINT Lucky").origin.extent == "sampled"


def test_a_simulation_is_a_seeded_sample_with_all_calls_of_each_state(tmp_path):
    first, again, other = (
        graph_of(tmp_path, ENDLESS, simulate=4, depth=6, seed=seed, cache=False)
        for seed in (1, 1, 2)
    )
    assert dump_trace(first) == dump_trace(again) != dump_trace(other)
    assert first.origin.extent == "sampled"
    assert 6 <= len(first.explored_states) <= 4 * 6
    assert all(0 <= first.routes.depth[state] < 6 for state in first.explored_states)
    for state in first.explored_states:
        assert len(first.edges_from(state)) + len(first.disabled_calls(state)) == 4


def test_a_simulation_goes_on_after_a_deadlock_and_keeps_what_a_second_visit_finds(tmp_path):
    graph = graph_of(tmp_path, r"Next == y = 0 /\ y' = 1 /\ x' = RandomElement(1..3)", simulate=40)
    assert steps(graph, "0, 0") == {f"Next -> {x}, 1" for x in (1, 2, 3)}
    assert len(graph.explored_states) == 4


def test_a_simulation_checks_invariants(tmp_path):
    with pytest.raises(TlaconformError, match="violates its invariant Small"):
        graph_of(tmp_path, ENDLESS, "INIT Init NEXT Next INVARIANT Small", simulate=1)


def test_a_bound_ends_an_infinite_model_with_whole_states(tmp_path):
    counts = []
    bounded = model(tmp_path, ENDLESS, max_states=10)
    graph = explore(
        bounded, refusals=False, on_growth=lambda each: counts.append(len(each.explored_states))
    )
    assert (graph.origin.extent, len(graph.explored_states)) == ("bounded", 10)
    assert not graph.has_disabled_calls
    assert all(len(graph.edges_from(state)) >= 3 for state in graph.explored_states)
    assert counts and max(counts) <= 10


def test_a_bound_that_is_not_passed_leaves_the_search_complete(tmp_path):
    graph = graph_of(tmp_path, r"Next == x' = (x + 1) % 3 /\ y' = y", max_states=3)
    assert (graph.origin.extent, graph.transition_count) == ("complete", 3)


def test_a_spec_that_stops_tlc_is_not_complete(tmp_path):
    graph = graph_of(tmp_path, r"""Next == x' = x + 1 /\ y' = y /\ TLCSet("exit", x > 5)""")
    assert graph.origin.extent == "bounded"
    assert "ends the search early" in graph.origin.notices[0]


def test_an_infinite_model_ends_at_the_time_out(tmp_path):
    with pytest.raises(TlaconformError, match=r"(?s)did not finish.*--max-states"):
        graph_of(tmp_path, ENDLESS, timeout=1)


def test_a_simulation_checks_assumptions(tmp_path):
    with pytest.raises(TlaconformError, match="assumption is false"):
        graph_of(tmp_path, "ASSUME 1 > 2\nNext == UNCHANGED vars", simulate=5)


@pytest.mark.parametrize("guard", ["TRUE", 'TLCGet("distinct") > 0'], ids=["link", "checker"])
def test_strings_survive_more_states_than_tlc_keeps_in_memory(tmp_path, guard):
    body = f"""
        VARIABLES n, city
        Init == n \\in 1..18000 /\\ city = "Zürich"
        Next == {guard} /\\ UNCHANGED <<n, city>>
    """
    graph = graph_of(tmp_path, body, start=HEADER)
    assert (graph.state_count, set(graph.column(1))) == (18000, {"Zürich"})


@pytest.mark.parametrize("guard", ["TRUE", 'TLCGet("distinct") > 0'], ids=["link", "checker"])
def test_a_key_may_be_long(tmp_path, guard):
    key = "ab12" * 100
    body = f'VARIABLE x\nInit == x = [k \\in {{"{key}"}} |-> 1]\nNext == {guard} /\\ x\' = x'
    assert dict(graph_of(tmp_path, body, start=HEADER).valuation(0)["x"].items()) == {key: 1}
