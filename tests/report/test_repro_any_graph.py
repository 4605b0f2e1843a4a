"""On random graphs with choices and hidden state: the faulty code fails, and no right code does."""

import runpy
import sys
from random import Random
from types import ModuleType

import pytest

from tlaconform.checking.check import Options, check_behaviour
from tlaconform.project.suite import Suite
from tlaconform.report.repro.files import write_repros
from tlaconform.statespace.calls import Action, Call, Frame
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.statespace.origin import Origin

STATES = [(shown, hidden) for shown in range(3) for hidden in range(2)]
SEEDS = 100


class World:
    def __init__(self, seed):
        self.random = random = Random(seed)
        calls = [(state, way) for state in STATES for way in range(2)]
        self.steps = {c: random.sample(STATES, random.choice([1, 1, 2, 6])) for c in calls}
        self.steps = {call: to for call, to in self.steps.items() if random.random() < 0.75}
        self.initial = random.sample(STATES, random.randint(1, 4))
        self.hides, self.reads, self.refuses, self.restores = (
            random.random() < 0.6 for _ in "1234"
        )
        self.faulty, self.wrong = random.choice(calls), random.choice([*STATES, KeyError, OSError])
        self.pick = min

    def graph(self):
        graph = Graph(Origin("Any", "a test"), ("shown", "hidden"), has_disabled_calls=True)
        graph.actions["Go"] = Action("Go", ("way",))
        builder = Builder(graph)
        calls = [builder.call(Call((Frame("Go", (way,)),))) for way in range(2)]

        def number(state):
            return builder.state(tuple(map(builder.value, state)))

        for state in self.initial:
            builder.start(number(state))
        for state in (found := [*self.initial]):
            edges = [(way, to) for way in range(2) for to in self.steps.get((state, way), ())]
            disabled = [calls[way] for way in range(2) if (state, way) not in self.steps]
            builder.expand(number(state), [(calls[w], number(to)) for w, to in edges], disabled)
            found += sorted({to for _, to in edges} - {*found})
        return graph

    def driver(world):
        class Driver:
            rejects = (KeyError,) if world.refuses else ()

            def __init__(self, state, told=world.reads or not world.hides):
                alike = [each for each in world.initial if each[0] == state["shown"]]
                self.now = (state["shown"], state["hidden"]) if told else world.pick(alike)

            def go(self, way):
                if (self.now, way) != world.faulty:
                    self.now = world.pick(world.steps[self.now, way])
                elif world.wrong in STATES:
                    self.now = world.wrong
                else:
                    raise world.wrong

            def state(self):
                return {"shown": self.now[0]} | ({} if world.hides else {"hidden": self.now[1]})

        if world.restores:
            Driver.restore = classmethod(lambda cls, state: cls(state, told=True))
        return Driver


def fails(test):
    try:
        test()
    except pytest.skip.Exception:
        return False
    except (pytest.fail.Exception, Exception):
        return True
    return False


def test_only_the_faulty_code_fails(tmp_path, monkeypatch):
    monkeypatch.setattr("tlaconform.report.repro.files.ATTEMPTS", 10)  # most picks here are fixed
    monkeypatch.setitem(sys.modules, "any_graph", module := ModuleType("any_graph"))
    suite = Suite(name="any", settings=None, impl="any_graph:Driver", root=tmp_path, walks=3)
    kinds = set()
    for seed in range(SEEDS):
        world = World(seed)
        module.Driver, faulty = world.driver(), world.faulty
        result = check_behaviour(suite, world.graph(), Options(jobs=0))
        kinds |= {each.kind for each in result.mismatches}
        for file in write_repros(tmp_path / str(seed), [result]):
            test = runpy.run_path(str(file))["test_go"]
            world.faulty, world.pick = faulty, min
            assert fails(test), file
            world.faulty = None
            for pick in min, max, world.random.choice:
                world.pick = pick
                assert not fails(test), file
    assert kinds >= {"state", "exception", "refused", "accepted"}
