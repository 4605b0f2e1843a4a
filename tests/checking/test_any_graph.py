"""On any graph, code that follows it never disagrees, and a fault that it can reach is found."""

from dataclasses import replace
from random import Random
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from tlaconform.checking import batches
from tlaconform.checking.check import Options, check_behaviour
from tlaconform.project.suite import Suite
from tlaconform.statespace.calls import Action, Call, Frame
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.statespace.origin import Origin

STATES = [(shown, hidden) for shown in range(3) for hidden in range(3)]
states = st.sampled_from(STATES)


def machines(most_results):
    results = st.lists(states, min_size=1, max_size=most_results, unique=True)
    steps = st.dictionaries(st.tuples(states, st.integers(0, 2)), results, min_size=8)
    return st.tuples(st.lists(states, min_size=1, max_size=3, unique=True), steps)


def graph_of(initial, steps, frontier=()):
    graph = Graph(Origin("Any", "a test"), ("shown", "hidden"), has_disabled_calls=True)
    graph.actions["Go"] = Action("Go", ("way",))
    builder = Builder(graph)

    def number(state):
        return builder.state(tuple(map(builder.value, state)))

    calls = [builder.call(Call((Frame("Go", (way,)),))) for way in range(3)]
    found = list(initial)
    for state in initial:
        builder.start(number(state))
    for state in (each for each in found if each not in frontier):
        edges = [(way, to) for way in range(3) for to in steps.get((state, way), ())]
        disabled = [calls[way] for way in range(3) if (state, way) not in steps]
        builder.expand(number(state), [(calls[way], number(to)) for way, to in edges], disabled)
        found += [to for to in dict.fromkeys(to for _, to in edges) if to not in found]
    return graph, found


def compare(graph, steps, *, hides, refuses, restores, plan, pick=min, faulty=None):
    class Driver:
        rejects = (KeyError,) if refuses else ()

        def __init__(self, state):
            self.now = state["shown"], state["hidden"]

        def go(self, way):
            self.now = (9, 9) if (self.now, way) == faulty else pick(steps[self.now, way])

        def state(self):
            return {"shown": self.now[0]} | ({} if hides else {"hidden": self.now[1]})

    if restores:
        Driver.restore = classmethod(lambda cls, state: cls(state))
    suite = Suite(name="any", settings=None, impl="Driver", code=Driver, walks=2)
    with patch.object(batches, "_EDGES_PER_TOUR", 4 if plan == "small batches" else 1000):
        budget = 600 if plan == "budget" else None
        return check_behaviour(replace(suite, budget=budget), graph, Options(jobs=0))


plans = st.sampled_from(["one batch", "small batches", "budget"])
flags = {"hides": st.booleans(), "refuses": st.booleans(), "restores": st.booleans(), "plan": plans}


@given(machines(3), st.sets(states, max_size=3), st.booleans(), st.fixed_dictionaries(flags))
def test_code_that_follows_the_graph_never_disagrees(machine, frontier, at_random, mode):
    graph, _ = graph_of(*machine, frontier)
    pick = Random(0).choice if at_random else min
    result = compare(graph, machine[1], pick=pick, **mode)
    assert result.mismatches == []
    undecided = mode["hides"] and not mode["refuses"]
    assert undecided or all("nothing was compared" in error.message for error in result.errors)


@given(machines(1), st.booleans(), st.booleans(), plans)
def test_a_deterministic_graph_is_covered_whole(machine, refuses, restores, plan):
    graph, _ = graph_of(*machine)
    result = compare(graph, machine[1], hides=False, refuses=refuses, restores=restores, plan=plan)
    assert result.checked == result.transitions == graph.edge_count
    assert all(row.refusals == row.refusals_checked for row in result.coverage)


@given(machines(3), st.fixed_dictionaries(flags), st.data())
def test_a_fault_on_any_step_that_the_code_can_take_is_found(machine, mode, data):
    initial, steps = machine
    _, reached = graph_of(initial, {key: [min(results)] for key, results in steps.items()})
    if possible := [key for key in steps if key[0] in reached]:
        faulty = data.draw(st.sampled_from(possible))
        assert compare(graph_of(*machine)[0], steps, faulty=faulty, **mode).mismatches
