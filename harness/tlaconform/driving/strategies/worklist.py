"""The moves that are still to be made in each position, which tours and budgeted walks share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from tlaconform.drivers.moves import Move
from tlaconform.driving.context import DriverContext
from tlaconform.driving.rules import StepsOf
from tlaconform.driving.strategies.navigator import Navigator, PlannedPath, Position
from tlaconform.garbage import collector_paused
from tlaconform.worlds.events import OPEN, PlannedStep

MOST_POSITIONS = 8
"""In how many different sets of candidates the moves of a state are made."""
_AWAY, _TO_WORK, _STAYS = range(3)
"""Where a move leads, the least urgent first."""


@dataclass(slots=True)
class Route:
    """How a new driver gets to a position."""

    state: int
    """The initial state that it is made for."""
    path: PlannedPath
    end: Position


class Worklist:
    """Has the steps that `steps_of` gives for some `states`, or for all states if that is None."""

    def __init__(
        self,
        context: DriverContext,
        steps_of: StepsOf,
        states: Collection[int] | None,
        *,
        is_cautious: bool,
    ) -> None:
        self._rules, self._steps_of, self._states = context.rules, steps_of, states
        self.navigator = Navigator(context, is_cautious=is_cautious)
        self.starts: dict[Position, int] = {}
        """For each position in which a driver has started, the state that it was made for."""
        self._left: dict[Position, list[PlannedStep]] = {}
        self._positions_of: Counter[int] = Counter()

    def left(self, position: Position) -> list[PlannedStep]:
        """The steps still to be taken in a position, the next one last. Remove one to take it."""
        steps = self._left.get(position)
        if steps is None:
            own = [state for state in position if self._states is None or state in self._states]
            if not own:
                return []
            if len(position) > 1:
                if all(self._positions_of[state] >= MOST_POSITIONS for state in own):
                    return []
                self._positions_of.update(own)
            steps = self._left[position] = self._new_steps(position)
        return steps

    def by_state(self) -> Callable[[int], list[PlannedStep] | None]:
        """The same as `left`, for the positions that have only one state."""
        if self._states is None:
            return lambda state: self.left((state,))
        with collector_paused():
            return {state: self.left((state,)) for state in self._states}.get

    def add(self, position: Position) -> None:
        """List the moves of a position, however many others have its states."""
        self._left.setdefault(position, self._new_steps(position))

    def routes(self, is_wanted: Callable[[Position], object]) -> Iterator[Route]:
        """The shortest known route to each wanted position that the code can reach."""
        for position, path_to in self.navigator.search(self.starts):
            if is_wanted(position):
                start, path = path_to(position)
                yield Route(self.starts[start], path, position)

    def _new_steps(self, position: Position) -> list[PlannedStep]:
        """Those that stay in the position are to be made first, so they are listed last."""
        rules, states = self._rules, self._states
        if len(position) == 1 and not rules.internal:
            steps = self._steps_of(position[0])
            if states is not None:
                steps.sort(key=lambda step: step[1] in states or step[1] == OPEN)
            return steps
        urgency: dict[Move, int] = {}
        for state in position:
            if states is not None and state not in states:
                continue
            table = rules.table(state)
            for move, _, _ in self._steps_of(state):
                if move in table:
                    target = table[move][0].target
                    is_ours = states is None or target in states
                    urgency[move] = _STAYS if target == state else _TO_WORK if is_ours else _AWAY
                elif all(rules.forbids(candidate, move) for candidate in position):
                    urgency[move] = _STAYS
        moves = sorted(urgency, key=urgency.__getitem__)
        may_make = self.navigator.may_make
        return [(m, OPEN, None) for m in moves if len(position) == 1 or may_make(position, m)]
