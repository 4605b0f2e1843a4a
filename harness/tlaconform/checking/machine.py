"""Comparing a driver with a state machine, one batch at a time."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from tlaconform.checking import restoring
from tlaconform.checking.batches import divide
from tlaconform.checking.budget import BudgetRun
from tlaconform.checking.context import ReplayContext
from tlaconform.checking.findings import Findings, step_text
from tlaconform.checking.rules import untried_refusals
from tlaconform.checking.tour import SEARCH_CREDIT, Detours, Tour
from tlaconform.checking.walks import Walker, walk_count
from tlaconform.checking.work import Channel, Part, Plan
from tlaconform.drivers.moves import Move
from tlaconform.project.suite import Suite

_SECONDS_TO_SHRINK = 10.0


class MachineJob:
    """The batches of one suite, of which a process runs any."""

    def __init__(self, context: ReplayContext, suite: Suite, part: Part, plan: Plan) -> None:
        self._context, self._suite, self._part, self.plan = context, suite, part, plan
        self._graph, self._channel = context.graph, context.channel
        self._restores = context.implementation.can_restore
        self._batches = []
        if not suite.budget:
            self._batches = divide(context.graph, suite, part, restores=self._restores)
        plan.batches = [batch.name for batch in self._batches]
        # What lies on the way is not part of a run that is about one action or step.
        on_the_way = Channel() if part.only else context.channel
        self._detours = Detours(Findings(context, on_the_way, -1))
        self._channel.log.drivers.append(("binding", context.implementation.drivers_made))
        self.describe()

    def describe(self) -> Plan:
        """Put in the plan how the code is bound to the graph as it is now."""
        plan, graph, context = self.plan, self._graph, self._context
        rules = context.rules
        rules.update()
        plan.hidden, plan.methods = context.observer.hidden, context.methods
        plan.notices = [*context.observer.notices, *context.binder.notices]
        plan.without_method = context.binder.without_method
        for call, move in zip(graph.calls, rules.own, strict=True):
            if move and move.method:
                plan.functions.setdefault(call.action.name, move.method)
        own_states = [state for batch in self._batches for state in batch.states]
        states = graph.explored_states if self._suite.budget else own_states
        if rules.tests_refusals:
            calls = (move.call for state in states for move in rules.forbidden(state))
            plan.refusals = Counter(graph.calls[call].action.name for call in calls)
        if plan.tests_refusals:
            plan.untried = untried_refusals(graph, rules)
        if self._part.shard[1] > 1 and not self._suite.budget:
            plan.limit_to(graph, own_states)
        return plan

    def run(self, number: int, early_states: int = 0) -> None:
        """Run a batch. So many of the explored states were checked while TLC was exploring."""
        batch, findings = self._batches[number], Findings(self._context, self._channel, number)
        with self._counting_drivers(batch.name):
            if batch.walks:
                Walker(findings, self._suite.seed).walk(batch.walks)
            if self._restores:
                self._restore(findings, batch.states, early_states)
            if batch.states and (not self._restores or self._part.only):
                self._tour(findings, batch.states)

    def run_for(self, number: int, seconds: float) -> None:
        """Spend a budget. Each worker, and each shard, has a number and so takes other walks."""
        deadline = time.monotonic() + seconds
        findings = Findings(self._context, self._channel, number, deadline + _SECONDS_TO_SHRINK)
        seed = f"{self._suite.seed} {self._part.shard} {number}"
        with self._counting_drivers(f"budget-{number}"):
            if BudgetRun(findings, self._all_moves, seed, deadline).run() and number == 0:
                walks = range(walk_count(self._graph, self._suite.walks))
                Walker(findings, self._suite.seed, deadline).walk(walks)

    @contextmanager
    def _counting_drivers(self, name: str) -> Iterator[None]:
        code, detours = self._context.implementation, self._detours
        before = code.drivers_made - detours.drivers_made
        try:
            yield
        finally:
            made = code.drivers_made - detours.drivers_made - before
            self._channel.log.drivers += [(name, made), ("detours", detours.drivers_made)]

    def _restore(self, findings: Findings, states: list[int], early_states: int) -> None:
        graph = self._graph
        done = set(graph.explored_states[:early_states])
        for state in states:
            if self._part.only:
                restoring.check_moves(findings, state, self._moves(state))
                continue
            if graph.routes.depth[state] == 0:
                restoring.check_start(findings, state)
            if state not in done:
                restoring.check_state(findings, state)

    def _tour(self, findings: Findings, states: list[int]) -> None:
        tours = sum(bool(batch.states) for batch in self._batches)
        if tours == 1 and not str(self._part):
            Tour(findings, self._all_moves, None, SEARCH_CREDIT).cover_all()
        else:
            tour = Tour(findings, self._moves, set(states), SEARCH_CREDIT / tours)
            tour.cover(states, self._detours)

    def _all_moves(self, state: int) -> list[Move]:
        rules = self._context.rules
        return [*rules.enabled(state), *rules.forbidden(state)]

    def _moves(self, state: int) -> list[Move]:
        """The moves of a state that this run is to check."""
        moves, part = self._all_moves(state), self._part
        if part.only is None:
            return moves
        text = partial(step_text, self._graph, state)
        return [move for move in moves if part.selects(move.frame.name, partial(text, move))]
