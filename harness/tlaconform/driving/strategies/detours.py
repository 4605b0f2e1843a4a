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
from tlaconform.driving.strategies.tour import SEARCH_CREDIT, Tour, TourPlanner
from tlaconform.driving.strategies.worklist import MOST_POSITIONS, Route, Worklist


class Detours:
    """The routes come from tours of the whole graph, which `run_all` is given.

    Those run at most once in a process, and do not depend on the batch that asks for them.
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
    ) -> None:
        self._context, self._run_all, self._is_cautious = context, run_all, is_cautious

    def to(self, state: int) -> list[Route]:
        """A route that ends in this state for sure, or else a few that may."""
        routes = self._routes[state]
        return [route for route in routes if len(route.end) == 1] or routes[:MOST_POSITIONS]

    @cached_property
    def _routes(self) -> dict[int, list[Route]]:
        context = self._context
        made_before = context.world.drivers_made
        worklist = Worklist(
            context, context.rules.enabled_steps, None, is_cautious=self._is_cautious
        )
        self._run_all(TourPlanner(context, worklist, SEARCH_CREDIT).everywhere())
        self.has_held_back = worklist.navigator.has_held_back
        self.drivers_made = context.world.drivers_made - made_before
        routes = defaultdict(list)
        for route in worklist.routes(lambda _: True):
            for state in route.end:
                routes[state].append(route)
        return routes
