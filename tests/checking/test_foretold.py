"""A run that the spec foretells checks and finds just what its moves do when `judge` sees each."""

import random
from itertools import product

import pytest

from tlaconform.checking.check import Options, check_behaviour
from tlaconform.driving.foretold import PlanningAhead
from tlaconform.driving.rules import MoveRules
from tlaconform.project.suite import Suite
from tlaconform.statespace.calls import Action, Call, Frame
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.statespace.origin import Origin
from tlaconform.worlds.world import World

KEYS = range(4)
FAULTS = ["state", "look-alike", "raises", "refuses", "result", "state()", "close", "changes"]


class Refused(Exception):
    pass


class RandomSpec:
    """`Go(k)` leads on, stays, has two results or is disabled. It returns the state it leaves."""

    def __init__(self, chance, size, *, has_results):
        self.targets = {}
        for state, key in product(range(size), KEYS):
            count = chance.choice([0, 1, 1, 1, 1, 1, 1, 2]) if key else 1
            later = [state, *range(2 * state + 1, min(2 * state + 5, size))]
            self.targets[state, key] = [*{*chance.choices(later[not key :] or later, k=count)}]
        origin = Origin("Any", "a test", returns={"Go": "x"} if has_results else {})
        self.graph = graph = Graph(origin, ("x",), has_disabled_calls=True)
        graph.actions["Go"], builder = Action("Go", ("k",)), Builder(graph)
        for state in range(size):
            builder.state((builder.value(state),))
        builder.start(0)
        for state in range(size):
            results = (("Go", state),) if has_results else ()
            calls = [Call((Frame("Go", (key,)),)) for key in KEYS]
            edges = [
                (builder.call(calls[key]._replace(results=results)), target)
                for key in KEYS
                for target in self.targets[state, key]
            ]
            disabled = [builder.call(calls[key]) for key in KEYS if not self.targets[state, key]]
            builder.expand(state, edges, disabled)


def driver_for(spec, faults, *, restores):
    """`faults` has what goes wrong for some pairs of a state and a key."""

    class Driver:
        rejects, returns = Refused, dict(spec.graph.origin.returns)
        x, damage = 0, None

        def go(self, k):
            before, targets = self.x, spec.targets[self.x, k]
            fault = self.damage = faults.get((before, k))
            if fault == "raises":
                raise KeyError
            if fault in ("refuses", "changes") or (not targets and fault != "state"):
                self.x += 1000 * (fault == "changes")
                raise Refused
            self.x = -1 if fault == "state" else targets[0]
            return before + (fault == "result") if self.returns else None

        def state(self):
            if self.damage == "state()":
                raise OSError
            return {"x": float(self.x) if self.damage == "look-alike" else self.x}

        def close(self):
            if "close" in faults.values() and self.x % 7 == 6:
                raise ValueError

    def restore(cls, state):
        (driver := cls()).x = state["x"]
        return driver

    return type("Driver", (Driver,), {"restore": classmethod(restore)} if restores else {})


def outcome(spec, driver):
    suite = Suite(name="any", settings=None, impl="", code=driver, walks=0)
    result = check_behaviour(suite, spec.graph, Options(jobs=0))
    (row,) = result.coverage
    kinds = {(mismatch.kind, mismatch.function) for mismatch in result.mismatches}
    errors = {error.message for error in result.errors}
    return row.checked, row.failed, row.refusals_checked, result.failed_edges, kinds, errors


@pytest.mark.parametrize("restores", [True, False], ids=["restore", "paths"])
@pytest.mark.parametrize("fault", [None, *FAULTS])
def test_the_same_is_checked_and_found_as_by_the_full_judgement(monkeypatch, fault, restores):
    chance, runs, run_foretold = random.Random(f"{fault} {restores}"), [], World._run_foretold
    has_results = fault == "result" or chance.random() < 0.3
    spec = RandomSpec(chance, 400, has_results=has_results)
    places = chance.sample([pair for pair in spec.targets if pair[0] > 20], 100)
    driver = driver_for(spec, dict.fromkeys(places, fault), restores=restores)

    def counted(world, run):
        runs.append(run)
        return run_foretold(world, run)

    monkeypatch.setattr(World, "_run_foretold", counted)
    quick = outcome(spec, driver)
    assert len(runs) > 20 and any(run.stopped for run in runs) == bool(fault)
    assert bool(quick[-2] or quick[-1]) == bool(fault)
    monkeypatch.setattr(PlanningAhead, "extend", lambda ahead, tour, _: ahead.give_up(tour))
    monkeypatch.setattr(MoveRules, "is_as_foretold", lambda *_: False)
    assert outcome(spec, driver) == quick
