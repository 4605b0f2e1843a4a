"""On any graph, code that follows it never disagrees, and a fault that it can reach is found."""

from dataclasses import replace
from random import Random
from unittest.mock import patch

from hypothesis import assume, given, settings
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


def compare(graph, steps, *, hides, refuses, restores, plan, pick=min, faults=None, wild=None):
    class Driver:
        rejects = (KeyError,) if refuses else ()

        def __init__(self, state):
            self.now = state["shown"], state["hidden"]

        def go(self, way):
            key = self.now, way
            if key in (faults or {}):
                self.now = faults[key]
            elif key not in steps and wild and not refuses:
                self.now = wild  # nothing is asked of a call that the spec disables
            else:
                self.now = pick(steps[key])

        def state(self):
            return {"shown": self.now[0]} | ({} if hides else {"hidden": self.now[1]})

    if restores:
        Driver.restore = classmethod(lambda cls, state: cls(state))
    suite = Suite(name="any", settings=None, impl="Driver", code=Driver, walks=2)
    size = 4 if plan == "small batches" else 1000
    with patch.multiple(batches, _EDGES_PER_TOUR=size, _EDGES_PER_BATCH=size):
        budget = 600 if plan == "budget" else None
        return check_behaviour(replace(suite, budget=budget), graph, Options(jobs=0))


plans = st.sampled_from(["one batch", "small batches", "budget"])
flags = {"hides": st.booleans(), "refuses": st.booleans(), "restores": st.booleans(), "plan": plans}


modes = st.fixed_dictionaries(flags)


@settings(max_examples=300)
@given(machines(3), st.sets(states, max_size=3), st.booleans(), st.none() | states, modes)
def test_code_that_follows_the_graph_never_disagrees(machine, frontier, at_random, wild, mode):
    graph, _ = graph_of(*machine, frontier)
    pick = Random(0).choice if at_random else min
    result = compare(graph, machine[1], pick=pick, wild=wild, **mode)
    assert result.mismatches == []
    may_be_in_doubt = mode["hides"] and (frontier or not mode["refuses"])
    excused = ("nothing was compared", *["undecided"] * bool(may_be_in_doubt))
    assert all(error.message.startswith(excused) for error in result.errors)


@given(machines(1), st.booleans(), st.booleans(), plans)
def test_a_deterministic_graph_is_covered_whole(machine, refuses, restores, plan):
    graph, _ = graph_of(*machine)
    result = compare(graph, machine[1], hides=False, refuses=refuses, restores=restores, plan=plan)
    assert result.checked == result.transitions == graph.edge_count
    assert all(row.refusals == row.refusals_checked for row in result.coverage)


@given(machines(3), modes, st.data())
def test_a_fault_on_any_step_that_the_code_can_take_is_found(machine, mode, data):
    initial, steps = machine
    _, reached = graph_of(initial, {key: [min(results)] for key, results in steps.items()})
    if possible := [key for key in steps if key[0] in reached]:
        faulty = data.draw(st.sampled_from(possible))
        result = compare(graph_of(*machine)[0], steps, faults={faulty: (9, 9)}, **mode)
        if mode["hides"] and not mode["refuses"]:  # the step may be one that is doubtful
            assert result.mismatches or result.errors[0].message.startswith("undecided")
        else:
            assert result.mismatches


def can_show(initial, steps, faults, refuses):
    """Whether any history tells the faulty code from the spec, in a graph without choices."""
    pairs = [(state, state) for state in initial]
    for spec, code in pairs:
        for way in range(3):
            is_allowed, is_taken = (spec, way) in steps, (code, way) in steps
            if is_allowed != is_taken and (is_allowed or refuses):
                return True
            if is_allowed:
                after = steps[spec, way][0], faults.get((code, way), steps[code, way][0])
                if after[0][0] != after[1][0]:
                    return True
                pairs += [after] * (after not in pairs)
    return False


def plant_hidden_fault(machine, data):
    """One step that the code can take leads to a state that only looks like the right one."""
    initial, steps = machine
    _, reached = graph_of(initial, {key: [min(results)] for key, results in steps.items()})
    faults = [
        {key: wrong}
        for key, results in steps.items()
        for wrong in reached
        if key[0] in reached and wrong[0] == min(results)[0] and wrong not in results
    ]
    assume(faults)
    return data.draw(st.sampled_from(faults))


@settings(max_examples=300)
@given(machines(1), modes, st.data())
def test_a_hidden_fault_that_any_history_can_show_is_found(machine, mode, data):
    faults = plant_hidden_fault(machine, data)
    result = compare(graph_of(*machine)[0], machine[1], faults=faults, **mode | {"hides": True})
    assert bool(result.mismatches) == can_show(*machine, faults, mode["refuses"])
    assert result.mismatches or result.exhaustive or not result.transitions


@given(machines(3), modes, st.data())
def test_where_the_spec_leaves_choices_such_a_fault_is_never_agree_exhaustive(machine, mode, data):
    initial, steps = machine
    faults = plant_hidden_fault(machine, data)
    result = compare(graph_of(*machine)[0], steps, faults=faults, **mode | {"hides": True})
    taken = {key: [min(results)] for key, results in steps.items()}
    if can_show(initial, taken, faults, mode["refuses"]):
        assert result.mismatches or not result.exhaustive


@given(machines(3), modes, st.data())
def test_restore_never_makes_a_check_weaker(machine, mode, data):
    keys = st.sampled_from([*machine[1]])
    faults = data.draw(st.dictionaries(keys, states, min_size=1, max_size=3))
    without, with_it = (
        compare(graph_of(*machine)[0], machine[1], faults=faults, **mode | {"restores": restores})
        for restores in (False, True)
    )
    assert with_it.mismatches or not without.mismatches
    assert with_it.checked >= without.checked
