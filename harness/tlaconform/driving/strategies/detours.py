"""Routes to all that the code reaches, for when the spec's shortest path will not do.

That path may hold a faulty step, or a result that the code does not choose, or it may leave open
which of several states the code is in.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from tlaconform.driving.context import DriverContext
from tlaconform.driving.foretold import ForetoldTour
from tlaconform.driving.session import log_steps
from tlaconform.driving.strategies.tour import Tour, TourPlanner, search_credit
from tlaconform.driving.strategies.worklist import MOST_POSITIONS, Route, Worklist
from tlaconform.worlds.events import OPEN, PlannedStep


class Detours:
    """The routes come from tours of the whole graph, which `run_all` is given.

    Those run at most once in a process, and do not depend on the batch that asks for them. If they
    `count`, they also make the calls that must be refused, and a batch need not repeat their steps.
    """

    has_held_back = False
    """The tours have left out a doubtful move."""
    drivers_made = 0

    def __init__(
        self,
        context: DriverContext,
        run_all: Callable[[Iterable[Tour | ForetoldTour]], None],
        *,
        is_cautious: bool,
        count: bool,
    ) -> None:
        self._count = count
        self._context, self._run_all, self._is_cautious = context, run_all, is_cautious

    def to(self, state: int) -> list[Route]:
        """A route that ends in this state for sure, or else a few that may."""
        routes = self._routes[state]
        return [route for route in routes if len(route.end) == 1] or routes[:MOST_POSITIONS]

    def take_over(self, worklist: Worklist, states: list[int]) -> None:
        """Move the foretold steps that have agreed on the tours from a worklist into the log."""
        if not self._count:
            return
        has_agreed, log = self._toured.navigator.has_agreed, self._context.channel.log
        for state in states:
            left = worklist.left((state,))
            done = [step for step in left if step[1] != OPEN and has_agreed(state, step[0])]
            log_steps(log, done)
            left[:] = [step for step in left if step not in done]

    @cached_property
    def _toured(self) -> Worklist:
        context = self._context
        made_before = context.world.drivers_made
        steps_of = self._steps_but_waits if self._count else context.rules.enabled_steps
        worklist = Worklist(context, steps_of, None, is_cautious=self._is_cautious)
        credit = search_credit(context.graph.edge_count)
        self._run_all(TourPlanner(context, worklist, credit).everywhere())
        self.has_held_back = worklist.navigator.has_held_back
        self.drivers_made = context.world.drivers_made - made_before
        return worklist

    @cached_property
    def _routes(self) -> dict[int, list[Route]]:
        routes = defaultdict(list)
        for route in self._toured.routes(lambda _: True):
            for state in route.end:
                routes[state].append(route)
        return routes

    def _steps_but_waits(self, state: int) -> list[PlannedStep]:
        """A call that must wait would end its driver."""
        rules = self._context.rules
        steps = rules.steps(state)
        return [step for step in steps if step[1] != OPEN or step[0] in rules.table(state)]
