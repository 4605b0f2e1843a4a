"""On any graph with results and internal steps, right code is not blamed and wrong code is."""

from random import Random

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tlaconform.checking.check import Options, check_behaviour
from tlaconform.project.suite import Suite
from tlaconform.statespace.calls import Action, Call, Frame
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.statespace.origin import Origin

STATES = [(shown, hidden) for shown in range(3) for hidden in range(2)]
states = st.sampled_from(STATES)
outcomes = st.lists(st.tuples(states, st.integers(0, 1)), min_size=1, max_size=2, unique=True)
machines = st.tuples(
    st.dictionaries(st.tuples(states, st.integers(0, 1)), outcomes, min_size=5),
    st.dictionaries(states, st.lists(states, min_size=1, max_size=2, unique=True), max_size=4),
)
modes = st.fixed_dictionaries(
    {
        "shows": st.sampled_from([0, 1, 2]),
        "refuses": st.booleans(),
        "budget": st.sampled_from([None, 600]),
    }
)


# Two internal steps end in a state that looks like one which a single step reaches.
OUT_AND_BACK = (
    {(state, way): [((0, 0), 0)] for state in [(0, 0), (1, 1)] for way in range(2)},
    {(0, 0): [(1, 1), (2, 0)], (2, 0): [(0, 0), (1, 0)]},
)


def graph_of(steps, drifts, frontier=()):
    """`Go(way)` gives a result, and `Drift` is internal."""
    origin = Origin("Any", "a test", returns={"Go": "result"})
    graph = Graph(origin, ("shown", "hidden"), has_disabled_calls=True)
    graph.actions |= {"Go": Action("Go", ("way",)), "Drift": Action("Drift")}
    builder, found = Builder(graph), [STATES[0]]

    def number(state):
        found.extend({state} - set(found))
        return builder.state(tuple(map(builder.value, state)))

    def go(way, *result):
        return builder.call(Call((Frame("Go", (way,)),), results=tuple(("Go", e) for e in result)))

    builder.start(number(STATES[0]))
    for state in (each for each in found if each not in frontier):
        ways = [(way, *each) for way in range(2) for each in steps.get((state, way), ())]
        edges = [(go(way, result), number(to)) for way, to, result in ways]
        edges += [
            (builder.call(Call((Frame("Drift"),))), number(to)) for to in drifts.get(state, ())
        ]
        disabled = [go(way) for way in range(2) if (state, way) not in steps]
        builder.expand(number(state), edges, disabled)
    return graph


def compare(machine, graph, *, shows, refuses, budget, seed=None, fault=None, limit=100):
    """Without a seed, the code drifts once after each call where it can, and never before."""
    (steps, drifts), random, faults_met = machine, Random(seed), []

    class Driver:
        rejects = (KeyError,) if refuses else ()
        returns = {"Go": "result"}  # noqa: RUF012
        internal = ("Drift",) if drifts else ()

        def __init__(self):
            self.now = STATES[0]
            self.drift(random.randrange(3) * (seed is not None))

        def drift(self, count):
            for _ in range(count):
                choices = drifts.get(self.now, [self.now])
                self.now = choices[0] if seed is None else random.choice(choices)

        def go(self, way):
            if seed is not None and (refuses or (self.now, way) not in steps):
                self.drift(random.randrange(3))
            key = self.now, way
            self.now, result = steps[key][0] if seed is None else random.choice(steps[key])
            self.drift(1 if seed is None else random.randrange(3))
            faults_met.extend([key] * (key == fault))
            return 9 if key == fault else result

        if shows:

            def state(self):
                return dict(zip(["shown", "hidden"][:shows], self.now, strict=False))

    suite = Suite(
        name="any", settings=None, impl="", code=Driver, walks=2, budget=budget, max_internal=limit
    )
    return check_behaviour(suite, graph, Options(jobs=0)), faults_met


@settings(max_examples=300)
@given(machines, modes, st.none() | st.integers(0, 9), st.sampled_from([1, 100]))
@example(OUT_AND_BACK, {"shows": 1, "refuses": False, "budget": None}, 0, 1)
def test_code_that_follows_the_graph_never_disagrees(machine, mode, seed, limit):
    result, _ = compare(machine, graph_of(*machine), seed=seed, limit=limit, **mode)
    assert result.mismatches == []
    excused = ("nothing was compared", *["undecided"] * (limit == 1 or not mode["refuses"]))
    assert all(error.message.startswith(excused) for error in result.errors)
    assert result.checked <= result.transitions


@given(machines, modes, st.sets(states, max_size=2))
def test_nor_does_it_where_it_hides_that_it_has_left_the_model(machine, mode, frontier):
    result, _ = compare(machine, graph_of(*machine, frontier), seed=0, **mode | {"shows": 0})
    assert result.mismatches == []


@settings(max_examples=200)
@given(machines, modes, st.data())
def test_a_wrong_result_on_any_call_that_the_code_can_get_to_is_found(machine, mode, data):
    steps, drifts = machine
    resting = [STATES[0]]
    for state in resting:
        targets = (steps[state, way][0][0] for way in range(2) if (state, way) in steps)
        resting += {drifts.get(each, [each])[0] for each in targets} - set(resting)
    if possible := [key for key in steps if key[0] in resting]:
        fault, sure = data.draw(st.sampled_from(possible)), mode | {"refuses": True}
        result, met = compare(machine, graph_of(*machine), fault=fault, **sure)
        assert bool(result.mismatches) == bool(met)
        assert met or (mode["shows"] < 2 and not result.exhaustive)
