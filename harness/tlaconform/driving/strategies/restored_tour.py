"""Tours that begin with `restore`, in place of the steps that lead to their first state."""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

from tlaconform.drivers.moves import Move
from tlaconform.driving.context import DriverContext
from tlaconform.driving.foretold import ForetoldTour, PlanningAhead
from tlaconform.driving.loop import Strategy
from tlaconform.driving.rules import StepsOf
from tlaconform.driving.session import Session
from tlaconform.garbage import collector_paused
from tlaconform.worlds.events import Event, PlannedStep, Start

_FURTHER_STEPS = 8
_EDGES_WITH_FURTHER_STEPS = 20_000
"""In a larger graph only some tours take further steps, so that those add a bounded cost."""
_LEAST_SHARE = 0.05


def share_going_further(edge_count: int) -> float:
    """The share of the tours that go on after their last new move, in a graph of this size."""
    return max(_LEAST_SHARE, _EDGES_WITH_FURTHER_STEPS / max(1, edge_count))


class RestoredTours:
    """As many tours as it takes to make each move of some states once.

    A tour goes on for as long as it meets new moves. A step may leave damage that only a later step
    shows, so a `share` of the tours then take some further steps at random. What `restore` gives is
    compared once in each state that has moves.
    """

    def __init__(
        self, context: DriverContext, states: list[int], steps_of: StepsOf, share: float, seed: str
    ) -> None:
        self._context, self._share, self._random = context, share, Random(seed)
        with collector_paused():
            self.left = {state: steps for state in states if (steps := steps_of(state))}
        """The steps still to take from each state, the next one last."""
        self._ahead = PlanningAhead(context, self.left.get)

    def __iter__(self) -> Iterator[RestoredTour | ForetoldTour]:
        draw, share, ahead = self._random.random, self._share, self._ahead
        for state, unmade in self.left.items():
            start, again = Start(state, True), Start(state, True, False)
            while True:
                further = _FURTHER_STEPS if draw() < share else 0
                planned = ForetoldTour(start, [])
                is_foretold = ahead.is_of_use and ahead.extend(planned, state)
                if is_foretold and (not further or self._go_further(planned, further)):
                    yield planned
                    has_started = planned.stopped is None or ahead.take_in_stop(planned)
                else:
                    yield (tour := RestoredTour(self, start, further))
                    has_started = tour.has_started
                if not (has_started and unmade):
                    break
                start = again

    def further_step(self, state: int, last: Move) -> PlannedStep | None:
        """Half of the time it has the arguments of the last move, whose damage it would meet."""
        context, random = self._context, self._random
        if not context.graph.is_explored(state):
            return None
        steps = context.rules.enabled_steps(state)
        if random.random() < 0.5:
            first = last.args[:1]
            steps = [step for step in steps if step[0].args[:1] == first] or steps
        return steps[int(random.random() * len(steps))] if steps else None

    def _go_further(self, tour: ForetoldTour, most: int) -> bool:
        """Plan the further steps of a `RestoredTour`. False if the spec does not foretell one."""
        steps, further = tour.steps, 0
        while steps and further < most and (step := self.further_step(steps[-1][1], steps[-1][0])):
            if not self._ahead.extend_by(tour, step):
                return False
            further = further + 1 if steps[-1] is step else 0
        return True


class RestoredTour(Strategy[Session]):
    """A tour with a move that the spec does not foretell, so that it is planned as it goes.

    It ends where hidden variables leave the state open. Tours from an initial state go on there.
    """

    has_started = False

    def __init__(self, tours: RestoredTours, start: Start, most_further: int) -> None:
        self.start, self._tours, self._most_further = start, tours, most_further

    def events(self, session: Session) -> Iterator[Event]:
        self.has_started, further, made = True, 0, session.moves
        while len(session.candidates) == 1:
            state = session.candidates[0]
            if steps := self._tours.left.get(state):
                further = 0
                yield steps.pop()[0]
            elif further < self._most_further and made:
                if not (step := self._tours.further_step(state, made[-1])):
                    return
                further += 1
                yield step[0]
            else:
                return
