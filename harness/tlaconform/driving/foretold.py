"""Tours that are planned whole before their driver is made, since the spec foretells each move."""

from __future__ import annotations

from collections.abc import Callable

from tlaconform.driving.context import DriverContext
from tlaconform.driving.session import Session
from tlaconform.worlds.events import OPEN, ForetoldRun, PlannedStep

_MOST_STEPS_IN_VAIN = 100
"""If a driver stops further from the end of its plan, each of many faults might waste as much."""


class ForetoldTour(ForetoldRun):
    """A planner yields it in place of a strategy, and reads afterwards how far it got."""

    unlisted: tuple[int, ...] = ()
    """The positions of the steps that are from no list of those that are left."""
    stopped: Session | None = None
    """The driver's session, if it has done anything but what was foretold."""

    @property
    def steps_agreed(self) -> int:
        """Of a tour that has stopped. Negative if that was before the end of its approach."""
        assert self.stopped is not None
        return len(self.stopped.moves) - (self.length - len(self.steps))


class PlanningAhead:
    """Plans tours that take one step after another from some lists, until they come to none.

    `left` gives the steps still to take from a state, the next one last. A plan removes its steps,
    and those that the driver does not get to are put back.
    """

    def __init__(
        self, context: DriverContext, left: Callable[[int], list[PlannedStep] | None]
    ) -> None:
        self._left = left
        self.is_of_use = not (context.world.is_scheduled or context.rules.internal)
        """If not, each driver needs a strategy."""

    def extend(self, tour: ForetoldTour, state: int) -> bool:
        """Add steps to a tour that ends in a state. If one is not foretold, give the tour up."""
        left, steps = self._left, tour.steps
        while state != OPEN and (onward := left(state)):
            steps.append(step := onward.pop())
            state = step[1]
        if state == OPEN:
            self.give_up(tour)
        return state != OPEN

    def extend_by(self, tour: ForetoldTour, step: PlannedStep) -> bool:
        """The same after a step that is from no list."""
        tour.unlisted += (len(tour.steps),)
        tour.steps.append(step)
        return self.extend(tour, step[1])

    def give_up(self, tour: ForetoldTour, first: int = 0) -> None:
        """Put back the steps of a tour, from the one at some position on."""
        unlisted = set(tour.unlisted)
        for position in reversed(range(first, len(tour.steps))):
            if position not in unlisted:
                steps = self._left(tour.state_before(position))
                assert steps is not None
                steps.append(tour.steps[position])

    def take_in_stop(self, tour: ForetoldTour) -> bool:
        """Put back what a driver has left of its tour. False if it has not even started."""
        assert tour.stopped is not None
        tried = tour.steps_agreed + bool(tour.stopped.stopped_at)
        self.give_up(tour, tried)
        self.is_of_use = len(tour.steps) - tried <= _MOST_STEPS_IN_VAIN
        return tour.stopped.has_started
