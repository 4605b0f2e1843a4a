"""Only the loop performs an event on a driver, and a new way to pick events is one strategy."""

import ast

from support import ROOT
from tlaconform.drivers.driver import DriverClass
from tlaconform.driving.binding import bind
from tlaconform.driving.findings import FailureFinder
from tlaconform.driving.loop import Strategy
from tlaconform.driving.work import Channel
from tlaconform.project.suite import Suite
from tlaconform.statespace.calls import Action, Call, Frame
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.statespace.origin import Origin
from tlaconform.worlds.events import Start

PACKAGE = ROOT / "harness" / "tlaconform"


def files_that_use(attribute):
    return {
        file.relative_to(PACKAGE).as_posix()
        for file in PACKAGE.rglob("*.py")
        if f".{attribute}" in (text := file.read_text(encoding="utf-8"))
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Attribute) and node.attr == attribute
    }


def test_only_the_loop_has_the_world_perform_an_event():
    assert files_that_use("perform") == {"driving/loop.py"}


def test_only_a_world_calls_a_method_of_the_driver():
    callers = files_that_use("call_on")
    assert callers and all(file.startswith("worlds/") for file in callers), callers


class Backwards(Strategy):
    """Always picks the last of the moves that can come next."""

    start = Start(0)

    def events(self, session):
        for _ in range(10):
            yield from session.next_moves()[-1:]


class Counter:
    closed = 0

    def __init__(self):
        self.n = 0

    def add(self, k):
        self.n = (self.n + k) % 8 if self.n + k != 6 else 7

    def state(self):
        return {"n": self.n}

    def close(self):
        Counter.closed += 1


def counter_graph():
    graph = Graph(Origin("Counter", "a test"), ("n",))
    graph.actions["Add"] = Action("Add", ("k",))
    builder = Builder(graph)
    states = [builder.state((builder.value(n),)) for n in range(8)]
    calls = {k: builder.call(Call((Frame("Add", (k,)),))) for k in (1, 2)}
    builder.start(states[0])
    for n in range(8):
        builder.expand(states[n], [(calls[k], states[(n + k) % 8]) for k in calls], [])
    return graph


def test_a_new_strategy_gets_its_failures_judged_shortened_and_reported():
    suite, channel = Suite(name="counter", settings=None, impl="counter"), Channel()
    context = bind(suite, DriverClass(Counter, "counter"), counter_graph(), {}, channel, {}, [])
    FailureFinder(context, channel, 0).run_all([Backwards()])
    (finding,) = channel.log.findings
    assert [step.text() for step in finding.example.trace] == ["Add(2)"] * 3
    assert (finding.example.kind, finding.example.actual) == ("state", {"n": 7})
    assert Counter.closed == context.world.drivers_made
