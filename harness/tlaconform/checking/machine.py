"""Comparing a driver with a state machine, one batch at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from operator import length_hint
from random import Random
from typing import Any

from tlaconform.checking import walks
from tlaconform.checking.batches import batches_of
from tlaconform.checking.findings import Findings, step_text
from tlaconform.checking.mismatch import INIT, Mismatch
from tlaconform.checking.paths import Detours, Tour
from tlaconform.checking.rules import Rules, untried_refusals
from tlaconform.checking.session import Rig, Session
from tlaconform.checking.tally import IDLE, MAKING, Channel, Finding, Part, Plan, beat
from tlaconform.drivers import tracebacks
from tlaconform.drivers.awaiting import Awaited, settled
from tlaconform.drivers.callables import stubs_in
from tlaconform.drivers.context import none_value
from tlaconform.drivers.driver import Driver, Maker
from tlaconform.drivers.moves import Binder, Move
from tlaconform.drivers.observer import Observer
from tlaconform.project.suite import Suite
from tlaconform.statespace.graph import Graph

_WALKS_PER_BATCH = 25


class MachineJob:
    def __init__(
        self,
        suite: Suite,
        driver: Driver,
        graph: Graph,
        files: Mapping[str, str],
        part: Part,
        channel: Channel,
        fixtures: Mapping[str, object],
    ) -> None:
        self._suite, self._driver, self._graph = suite, driver, graph
        self._files, self._part, self._channel = files, part, channel
        self._none = none_value(suite.none, graph)
        self._init = Maker(driver.factory, driver, graph, self._none, fixtures)
        self._restore = driver.restore and Maker(
            driver.restore, driver, graph, self._none, fixtures
        )
        self._states = batches_of(graph, part.shard)
        self._work: dict[str, Callable[[Findings], None]] = {}
        self.plan = Plan(
            unimplemented=stubs_in(driver.factory), tests_refusals=bool(driver.rejects)
        )
        if rig := self._bind():
            self._rig = rig
            self._detours = Detours(rig, Findings(rig, files, -1))
            self._describe()
            for name, kind, items in divide(graph, suite, part, self._states):
                self._work[name] = partial(self._cover if kind == "paths" else self._walk, items)
            self.plan.batches = list(self._work)

    def run(self, batch: int) -> None:
        self._work[self.plan.batches[batch]](Findings(self._rig, self._files, batch))

    def _bind(self) -> Rig | None:
        """Learn the methods and the variables from a first driver; None if none can be made."""
        failures: list[tuple[int, BaseException]] = []
        for state in self._graph.initial:
            instance = None
            beat(self._channel.pulse, state, MAKING)
            try:
                instance = settled(self._init.call(self._init.state(state)))
                inner = instance.__wrapped__ if isinstance(instance, Awaited) else instance
                shown = (
                    settled(instance.state())
                    if callable(getattr(inner, "state", None))
                    else _ABSENT
                )
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                failures = [*failures[:1], (state, error)]
            else:
                beat(self._channel.pulse, state, IDLE)
                return self._rig_for(inner, shown)
            finally:
                beat(self._channel.pulse, state, MAKING)
                with suppress(Exception):  # the sessions report it
                    settled(getattr(instance, "close", lambda: None)())
                beat(self._channel.pulse, state, IDLE)
        if failures:
            self._report_unmade(*failures[0])
        return None

    def _rig_for(self, instance: Any, shown: object) -> Rig:
        driver, graph = self._driver, self._graph
        if shown is _ABSENT:
            raise driver.error(
                f"{driver.name} has no method state()",
                "add one that returns the variables by name, and keep no attribute called state",
            )
        if not driver.rejects and getattr(instance, "__dict__", {}).get("rejects"):
            raise driver.error("rejects is set on the instance", "make it a class attribute")
        self.plan.methods = tuple(dir(instance))
        observer = Observer(driver, graph, shown, self._suite.ignore, self._none)
        rules = Rules(graph, Binder(graph, driver, instance, self._none, self._files))
        alike: dict[object, list[int]] = {}
        if observer.hidden or self._suite.ignore:
            for state in graph.initial:
                alike.setdefault(tuple(observer.looks[state]), []).append(state)
        twins = {state: group for group in alike.values() if len(group) > 1 for state in group}
        return Rig(graph, rules, observer, self._init, self._restore, self._channel, twins)

    def _report_unmade(self, state: int, error: BaseException) -> None:
        mismatch = Mismatch(
            kind="unimplemented" if isinstance(error, NotImplementedError) else "exception",
            action=INIT,
            function="__init__",
            exception=tracebacks.describe(error),
            traceback=tracebacks.cut(error),
            initial=self._graph.valuation(state),
            source=state,
        )
        self._channel.report(Finding(INIT, (state, MAKING), (0,), mismatch))

    def _describe(self) -> None:
        plan, graph, rules = self.plan, self._graph, self._rig.rules
        plan.hidden, plan.notices = self._rig.observer.hidden, [*self._rig.observer.notices]
        plan.without_method = rules.without_method
        plan.notices += rules.notices
        for call, move in zip(graph.calls, rules.own, strict=True):
            if move and move.method:
                plan.functions.setdefault(call.action.name, move.method)
        states = [state for batch in self._states for state in batch]
        if rules.refuses:
            calls = (move.call for state in states for move in rules.forbidden(state))
            plan.refusals = Counter(graph.calls[call].action.name for call in calls)
        if self._driver.rejects:
            plan.untried = untried_refusals(graph, rules)
        if self._part.shard[1] > 1:
            plan.limit_to(graph, states)

    def _moves(self, state: int) -> list[Move]:
        rules, part = self._rig.rules, self._part
        moves = [*rules.enabled(state), *rules.forbidden(state)]
        if part.only is None:
            return moves
        text = partial(step_text, self._graph, state)
        return [move for move in moves if part.selects(move.frame.name, partial(text, move))]

    def _cover(self, states: list[int], findings: Findings) -> None:
        for state in states if self._restore else ():
            self._restore_all(state, findings)
        if not self._restore or self._part.only:
            Tour(self._rig, findings, self._detours, self._moves).cover(states)

    def _restore_all(self, state: int, findings: Findings) -> None:
        rig, graph = self._rig, self._graph
        if graph.routes.depth[state] == 0 and not self._part.only:
            self._in_session(Session(rig, state), findings, lambda _: None)
        plain = self._part.only is None and rig.rules.is_plain(state)
        edges = iter(graph.edges(state) if plain else ())
        moves = [*rig.rules.forbidden(state)][::-1] if plain else self._moves(state)[::-1]
        compare = True
        while length_hint(edges) or moves:
            session = Session(rig, state, restored=True)
            try:
                if not session.start(compare=compare):
                    return
                if length_hint(edges):
                    session.restore_each(edges)
                else:
                    session.step(moves.pop())
            finally:
                findings.end(session)
            compare = False

    def _walk(self, numbers: list[int], findings: Findings) -> None:
        graph = self._graph
        for number in numbers:
            if number < len(graph.walks):
                state, edges = graph.walks[number]
                walk = partial(walks.repeat, edges=edges)
            else:
                random = Random(f"{self._suite.seed} {number}")
                state = random.choice(graph.initial)
                walk = partial(walks.wander, random=random, number=number)
            self._in_session(Session(self._rig, state), findings, walk)
            self._channel.tally.walks.append(number)

    def _in_session(
        self, session: Session, findings: Findings, act: Callable[[Session], None]
    ) -> None:
        try:
            if session.start():
                act(session)
        finally:
            findings.end(session)


_ABSENT = object()


def divide(
    graph: Graph, suite: Suite, part: Part, states: list[list[int]]
) -> list[tuple[str, str, list[int]]]:
    """The name, kind and states or walks of each batch."""
    count = len(graph.walks) + (walks.default_count(graph) if suite.walks is None else suite.walks)
    numbers = [] if part.only or not graph.initial else [*range(count)]
    numbers = numbers[part.shard[0] - 1 :: part.shard[1]]
    groups = [
        numbers[at : at + _WALKS_PER_BATCH] for at in range(0, len(numbers), _WALKS_PER_BATCH)
    ]
    return [
        (f"{kind}-{number}", kind, items)
        for kind, batches in (("paths", states), ("walks", groups))
        for number, items in enumerate(batches, 1)
    ]
