"""Comparing a driver with a state machine, one batch at a time."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from random import Random

from tlaconform.checking.batches import Batch, batches_of, divide
from tlaconform.checking.plan import Plan
from tlaconform.driving.context import DriverContext
from tlaconform.driving.findings import FailureFinder, step_text
from tlaconform.driving.foretold import ForetoldTour
from tlaconform.driving.loop import Strategy
from tlaconform.driving.part import Part
from tlaconform.driving.rules import StepsOf, untried_refusals
from tlaconform.driving.session import Session
from tlaconform.driving.strategies.budget import Budget
from tlaconform.driving.strategies.crashes import CrashSearch
from tlaconform.driving.strategies.detours import Detours
from tlaconform.driving.strategies.probe import probes
from tlaconform.driving.strategies.probe_plan import OUT_OF_TIME, ProbePlan
from tlaconform.driving.strategies.repeat import Repeat
from tlaconform.driving.strategies.restored_tour import RestoredTours, share_going_further
from tlaconform.driving.strategies.tour import TourPlanner, search_credit
from tlaconform.driving.strategies.walk import walk_count, walks
from tlaconform.driving.strategies.worklist import Worklist
from tlaconform.driving.work import Channel
from tlaconform.judging.gap import OLDER_THREADS, Gap, Reason
from tlaconform.project.suite import Suite
from tlaconform.worlds.events import PlannedStep, Run, Start

_MOST_EDGES_ALWAYS_TOURED = 2000


class MachineJob:
    """The batches of one suite, of which a process runs any."""

    def __init__(self, context: DriverContext, suite: Suite, part: Part, plan: Plan) -> None:
        self._context, self._suite, self._part, self.plan = context, suite, part, plan
        self._graph, self._channel = context.graph, context.channel
        self._has_internal = has_internal = context.rules.internal is not None
        # The code need not be able to stand in a state that internal steps only pass through.
        self._restores = plan.binding.restores = context.world.can_restore and not has_internal
        self._hides = bool(context.observer.hidden or suite.ignore)
        self._batches = [] if suite.budget else self._divide()
        self._touring_batches = sum(bool(batch.toured) for batch in self._batches)
        plan.batches = [batch.name for batch in self._batches]
        # What lies on the way is not part of a run that is about one action or step.
        on_the_way = Channel() if part.only else context.channel
        self._detours = {
            is_cautious: Detours(
                context,
                FailureFinder(context, on_the_way, -1).run_all,
                is_cautious=is_cautious,
                count=not part.only,
            )
            for is_cautious in (True, False)
        }
        self._channel.log.drivers.append(("binding", context.world.drivers_made))
        self.fill_plan()

    def fill_plan(self) -> Plan:
        """Put in the plan how the code is bound to the graph as it is now."""
        plan, graph, context = self.plan, self._graph, self._context
        rules = context.rules
        rules.update()
        plan.binding.hidden, plan.binding.methods = context.observer.hidden, context.methods
        plan.notices = context.observer.notices
        plan.gaps = []
        if not self._suite.concurrent:
            if context.runs_processes:
                plan.gaps.append(Gap(Reason.INSIDE_LABELS))
            plan.gaps += (Gap(Reason.CANCELLING, name) for name in sorted(context.binder.cancels))
        if not self._suite.budget:
            plan.gaps += (Gap(Reason.NEVER_KILLED, name) for name in context.never_killed())
        plan.binding.is_scheduled = context.world.is_scheduled
        plan.binding.may_crash = context.world.may_crash
        plan.binding.clients = context.binder.clients
        plan.binding.blocking = frozenset(
            move.method for move in rules.move_of_call if move and move.blocks
        )
        plan.without_method = context.binder.without_method
        declared = context.declared
        plan.binding.declarations = declared.entries
        if self._has_internal:
            plan.internal = frozenset(
                n for n, e in enumerate(graph.calls) if declared.is_internal(e)
            )
        for call, move in zip(graph.calls, rules.move_of_call, strict=True):
            if move and move.method:
                plan.binding.functions.setdefault(call.action.name, move.method)
        own_states = [
            state for batch in self._batches if not batch.has_crashes for state in batch.states
        ]
        states = graph.explored_states if self._suite.budget else own_states
        if rules.tests_refusals and not self._has_internal:
            calls = (move.call for state in states for move in rules.forbidden(state))
            plan.refusals = Counter(graph.calls[call].action.name for call in calls)
        if plan.binding.tests_refusals:
            causes = untried_refusals(graph, rules, declared.is_uncalled)
            untried = (name for name in graph.actions if name in causes)
            plan.gaps += (Gap(Reason.UNTRIED_REFUSALS, n, cause=causes[n]) for n in untried)
        if self._part.shard[1] > 1 and not self._suite.budget:
            plan.limit_to(graph, own_states)
        return plan

    def run(self, number: int) -> None:
        """Run a batch."""
        self._context.rules.start_batch()
        with self._reporting_totals(self._batches[number].name):
            FailureFinder(self._context, self._channel, number).run_all(self._strategies(number))

    def run_for(self, number: int, seconds: float) -> None:
        """Spend a budget. Each worker, and each shard, has a number and so takes other walks."""
        deadline = time.monotonic() + seconds
        self._context.start_budget(seconds)
        finder = FailureFinder(self._context, self._channel, number, is_partial=True)
        with self._reporting_totals(f"budget-{number}"):
            may_crash = self._context.world.may_crash
            end = deadline - seconds / 2 if may_crash else deadline
            finder.run_all(self._strategies_until(end, number, lambda: finder.has_certain))
            if may_crash and not finder.has_any:
                finder.run_all(self._crashes_until(deadline, number))

    def _strategies(self, number: int) -> Iterator[Strategy[Session] | ForetoldTour]:
        """All the ways in which a batch drives the code. Each strategy gets a driver of its own.

        A batch has either states, whose moves are all to be made, or the numbers of some walks.
        """
        context, batch = self._context, self._batches[number]
        if batch.has_crashes:
            search = CrashSearch(context, str(self._suite.seed))
            yield from search.in_states(batch.states, self._steps_of)
            yield from search.on_walks(batch.walks)
            yield from () if self._part.only else search.in_new_calls()
            return
        if self._restores:
            yield from self._restored_tours(batch)
        if batch.toured:
            yield from self._tours(batch.toured)
        if batch.states and self._hides and not self._part.only:
            yield from probes(context, self._probe_plan, batch.states)
        yield from walks(context, batch.walks, self._suite.seed)

    def _strategies_until(
        self, deadline: float, number: int, has_failures: Callable[[], bool]
    ) -> Iterator[Strategy[Session]]:
        """The same for a budget. If time is left, the first worker adds walks and probes."""
        context, log = self._context, self._channel.log
        seed, is_done = f"{self._suite.seed} {self._part.shard} {number}", True
        for is_cautious in True, False:
            budget = Budget(context, seed, deadline, is_cautious=is_cautious)
            yield from budget.walks(has_failures)
            is_done &= budget.is_done
            if has_failures() or not budget.has_held_back:
                break
        is_done &= not self._graph.is_cut_off
        log.finished.append(is_done)
        if number > 0:
            return
        if is_done:
            numbers = range(walk_count(self._graph, self._suite.walks))
            yield from walks(context, numbers, self._suite.seed, deadline)
        if is_done and self._hides:
            yield from probes(context, self._probe_plan, self._graph.explored_states, deadline)
        elif self._hides:
            log.gaps.append(Gap(Reason.UNPROBED, OUT_OF_TIME))

    def _crashes_until(self, deadline: float, number: int) -> Iterator[Strategy[Session]]:
        """The crashes of a budget. The states come in a random order that favours short paths."""
        context, seed = self._context, f"{self._suite.seed} {self._part.shard} {number}"
        random, depth = Random(seed), self._graph.routes.depth
        states = sorted(self._graph.explored_states, key=lambda e: random.uniform(0, depth[e] + 1))
        search = CrashSearch(context, seed, deadline)
        yield from search.on_walks([0])
        yield from search.in_new_calls()
        yield from search.in_states(states, context.rules.steps)
        yield from search.on_walks([1, 2, 3])
        yield from search.in_new_calls()
        if time.monotonic() > deadline:
            self._channel.log.gaps.append(Gap(Reason.OTHER_CRASHES))

    def _restored_tours(self, batch: Batch) -> Iterator[Strategy[Session] | ForetoldTour]:
        graph = self._graph
        if not self._part.only:  # compare what `__init__` gives, too
            initial = (state for state in batch.states if graph.routes.depth[state] == 0)
            yield from (Repeat(Run(Start(state))) for state in initial)
        share = 0 if self._touring_batches else share_going_further(graph.edge_count)
        seed = f"{self._suite.seed} {batch.name}"
        yield from RestoredTours(self._context, batch.states, self._steps_of, share, seed)

    def _tours(self, states: list[int]) -> Iterator[Strategy[Session] | ForetoldTour]:
        """Doubtful moves get tours of their own, after all else: no failure counts after one."""
        is_whole = self._touring_batches == 1 and self._part.is_everything
        is_whole |= self._has_internal and not self._part.only  # a shard counts only its own part
        wanted = None if is_whole else set(states)
        credit = search_credit(self._graph.edge_count) / self._touring_batches
        for is_cautious in True, False:
            worklist = Worklist(self._context, self._steps_of, wanted, is_cautious=is_cautious)
            planner = TourPlanner(self._context, worklist, credit)
            if is_whole:
                yield from planner.everywhere()
            else:
                yield from planner.through(states, self._detours[is_cautious])
            if not worklist.navigator.has_held_back:
                return

    @cached_property
    def _probe_plan(self) -> ProbePlan:
        self._channel.heartbeat.rest()
        return ProbePlan(self._context)

    def _divide(self) -> list[Batch]:
        """The batches, each with the states that it tours from an initial state.

        A driver with `restore` takes such tours too where they cost little, and where hidden
        variables cut its restored tours short. They are longer, so only the first batches get one.
        """
        graph, part, restores = self._graph, self._part, self._restores
        batches = divide(
            graph,
            self._suite,
            part,
            restores=restores,
            has_internal=self._has_internal,
            has_crashes=self._context.world.may_crash,
        )
        if not restores:
            return [e if e.has_crashes else e._replace(toured=e.states) for e in batches]
        if self._hides or part.only or graph.edge_count <= _MOST_EDGES_ALWAYS_TOURED:
            for number, states in enumerate(batches_of(graph, part.shard, restores=False)):
                batches[number] = batches[number]._replace(toured=states)
        return batches

    @contextmanager
    def _reporting_totals(self, name: str) -> Iterator[None]:
        """Log how many drivers a batch makes, and which methods' results it does not compare."""

        def made_outside_detours() -> int:
            on_detours = sum(detours.drivers_made for detours in self._detours.values())
            return self._context.world.drivers_made - on_detours

        before, counts = made_outside_detours(), self._channel.log.drivers
        try:
            yield
        finally:
            counts.append((name, made_outside_detours() - before))
            uncompared = self._context.results.uncompared
            self._channel.log.gaps += (Gap(Reason.UNCOMPARED_RESULT, name) for name in uncompared)
            uncompared.clear()
            if self._context.world.has_unscheduled_threads:
                self._channel.log.gaps.append(OLDER_THREADS)
            counts += [(f"detours {key}", e.drivers_made) for key, e in self._detours.items()]

    @cached_property
    def _steps_of(self) -> StepsOf:
        """Gives the steps of a state that this run is to check."""
        part, all_steps = self._part, self._context.rules.steps

        def selected(state: int) -> list[PlannedStep]:
            text, steps = partial(step_text, self._graph, state), all_steps(state)
            return [s for s in steps if part.selects(s[0].frame.name, partial(text, s[0]))]

        return all_steps if part.only is None else selected
