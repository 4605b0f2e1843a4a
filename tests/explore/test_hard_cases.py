"""The graph of each hard case is what its header says."""

import pytest

from explore_support import assert_same_as_checker, disabled, state_number, steps, transitions
from support import ROOT
from tlaconform.checking.behaviour import explore
from tlaconform.errors import TlaconformError
from tlaconform.explore.states import checkers_graph
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.traces.format import dump_trace, load_trace
from tlaconform.values.model import ModelValue

CASES = ROOT / "tests" / "data" / "hard-cases"


def explored(name):
    return explore(Model(Settings(spec=CASES / f"{name}.tla")))


@pytest.mark.parametrize(
    ("name", "states", "actions"),
    [
        ("ChooseOrder", 2, [("Abort",)]),
        ("Constrained", 2, [("Add",), ("Add",)]),
        ("GuardAbove", 3, [("Tick",), ("Tick",), ("Wrap",)]),
        ("OddValues", 4, [("Fill",), ("Fill",)]),
        ("ParallelEdges", 2, [("Clap",), ("Press", 1), ("Press", 2)]),
        ("StateBound", 4, [("Take", 4), ("Take", 4), ("Take", 9), ("Take", 9)]),
        ("TwoOutcomes", 3, [("Land",), ("Land",)]),
        ("Viewed", 2, [("Flip",), ("Flip",)]),
    ],
)
def test_states_and_transitions(name, states, actions):
    graph = explored(name)
    assert (graph.origin.extent, graph.origin.notices) == ("complete", ())
    assert len(graph.explored_states) == states
    assert sorted((action.name, *action.args) for _, action, _ in transitions(graph)) == actions


@pytest.mark.parametrize("name", sorted(each.stem for each in CASES.glob("*.tla")))
def test_the_link_gives_what_tlcs_own_checker_gives(name):
    model = Model(Settings(spec=CASES / f"{name}.tla"))
    try:
        graph = explore(model)
    except TlaconformError as error:
        with pytest.raises(TlaconformError) as caught:
            checkers_graph(model, True)
        assert (caught.value.message, caught.value.location) == (error.message, error.location)
    else:
        assert_same_as_checker(graph, model)


def test_the_step_out_of_a_constraint_is_kept_and_its_target_is_not_explored():
    graph = explored("Constrained")
    assert steps(graph, "5") == {"Add -> 10"}
    assert state_number(graph, "10") not in graph.explored_states
    assert disabled(graph, "5") == disabled(graph, "10") == set()


def test_an_undefined_argument_stops_nothing_and_is_not_offered():
    graph = explored("LazyArgument")
    assert (len(graph.explored_states), graph.transition_count) == (3, 2)
    assert steps(graph, "<<7>>, 1") == {"Take(7) -> <<>>, 7"}
    assert steps(graph, "<<>>, 7") == {"Take(?) -> <<>>, 0"}
    assert graph.has_disabled_calls and not any(map(graph.disabled_calls, graph.explored_states))


def test_odd_values_survive_saving_and_loading():
    graph = load_trace("saved", dump_trace(explored("OddValues")))
    assert set(graph.column(0)) == {ModelValue("Nobody"), "Nobody"}
    filled = dict(graph.column(1)[-1].items())
    assert [len(text) for text in filled["text"]] == [0, 10, 6, 9]
    assert (filled["range"], filled["empty"], filled["one"]) == ({-1, 0, 1}, (), ("z",))


def test_symmetry_is_set_aside_with_a_notice():
    graph = explored("Symmetric")
    assert (len(graph.explored_states), graph.transition_count) == (4, 4)
    assert "SYMMETRY is set aside" in graph.origin.notices[0]


def test_a_view_does_not_bend_a_step():
    assert steps(explored("Viewed"), "1, 1") == {"Flip -> 0, 2"}


def test_an_overflow_names_the_limit_and_the_line():
    with pytest.raises(TlaconformError, match="32-bit") as caught:
        explored("Overflow")
    assert (caught.value.location.file, caught.value.location.line) == (
        str(CASES / "Overflow.tla"),
        6,
    )


def test_an_initial_state_that_breaks_an_invariant_is_shown():
    with pytest.raises(TlaconformError, match="invariant HasFuel") as caught:
        explored("RollBack")
    assert caught.value.detail.splitlines() == ["state 1 of 1:", "  /\\ fuel = 0"]
