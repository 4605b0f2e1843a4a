"""Finding a way for the code from where it is to where there is something left to check."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Container, Generator, Iterable, Iterator
from dataclasses import dataclass, field

from tlaconform.drivers.moves import Move
from tlaconform.driving.context import DriverContext
from tlaconform.driving.foretold import ForetoldTour
from tlaconform.driving.session import Session
from tlaconform.judging.judge import Candidates
from tlaconform.statespace.space import Edge
from tlaconform.worlds.events import AgreedMoves, Event, PlannedStep

Position = Candidates
"""The candidates of a session, in ascending order."""


@dataclass(slots=True)
class PlannedPath:
    """Planned moves, and the states that the code should be in after each."""

    moves: list[Move] = field(default_factory=list)
    positions: list[Position] = field(default_factory=list)
    agreed: int = 0
    """How many of the first moves are known to have one result each, and to have agreed."""
    is_proven: bool = False
    """That holds for all of them, and a new driver that made them has shown the last state."""


PathMaker = Callable[[Position], tuple[Position, PlannedPath]]
"""Gives the start and the path that lead to a position which a search has found."""


def position_of(candidates: Candidates) -> Position:
    return candidates if len(candidates) == 1 else tuple(sorted(candidates))


class Navigator:
    """Plans paths by what the code has done so far, and gives the events that follow them.

    A move with one allowed result is expected to have it, until it has failed. Any other move is
    expected to do what it did last time.

    After a doubtful move no failure counts, so a run first does all it can with a navigator that
    `is_cautious` and makes none. If that one `has_held_back`, another goes over the graph again.
    """

    def __init__(self, context: DriverContext, *, is_cautious: bool) -> None:
        self._graph, self._rules = context.graph, context.rules
        self.is_cautious, self.has_held_back = is_cautious, False
        self._outcomes: dict[Position, dict[Move, Position | None]] = {}
        """Where the moves led that the spec does not foretell; None for one that failed."""
        self._agreed: dict[Move, set[int]] = defaultdict(set)
        """For each move, the states where it has one allowed result, and has had it."""

    def may_make(self, candidates: Candidates, move: Move) -> bool:
        """Whether the move is one to make where the code has these candidates."""
        if not self._rules.can_judge(candidates, move):
            return False
        if self.is_cautious and self._rules.is_doubtful(candidates, move):
            self.has_held_back = True
            return False
        return True

    def has_agreed(self, state: int, move: Move) -> bool:
        """Whether the move has one allowed outcome in the state, has had it, and never another."""
        return state in self._agreed[move] and move not in self._outcomes.get((state,), ())

    def note_move(self, session: Session, before: Position) -> None:
        """Remember where the session's latest move has led, which has agreed."""
        move = session.moves[-1]
        if session.was_foretold:
            self._agreed[move].add(before[0])
        else:
            self._outcomes.setdefault(before, {})[move] = position_of(session.candidates)

    def note_end(self, session: Session) -> None:
        """Remember the move that has stopped a session, so that no later path has it."""
        if session.stopped_at:
            before, move = session.stopped_at
            self._outcomes.setdefault(position_of(before), {})[move] = None

    def foretell(
        self, path: PlannedPath, start: int
    ) -> tuple[AgreedMoves | None, PlannedStep | None] | None:
        """What `follow` gives a new driver, if that is foretold: agreed moves, and a last step."""
        moves, positions = path.moves, path.positions
        if path.is_proven:
            return AgreedMoves(moves, positions), None
        if not moves or self._end_of_agreed(path, 0, (start,)) < len(moves) - 1:
            return None
        (before, *others) = positions[-2] if moves[1:] else (start,)
        last = self._rules.foretold(before).get(moves[-1])
        if others or last is None or (last[1],) != positions[-1]:
            return None
        return AgreedMoves(moves[:-1], positions[:-1]) if moves[1:] else None, last

    def note_tour(self, tour: ForetoldTour, path: PlannedPath) -> None:
        """Remember what a tour has shown that began with what `foretell` gave for a path."""
        agreed, state, steps = self._agreed, tour.state_before(0), tour.steps
        if tour.stopped:
            self.note_end(tour.stopped)
            steps = steps[: max(0, tour.steps_agreed)]
        for move, target, _ in steps:
            agreed[move].add(state)
            state = target
        path.is_proven = path.is_proven or bool(steps)

    def follow(
        self, session: Session, path: PlannedPath, deadline: float | None = None
    ) -> Generator[Event, None, bool]:
        """The events that take a driver along a path. The result says whether it got to the end.

        Moves that have agreed before are not compared again. The last of the path is, unless a new
        driver takes it that does just what an earlier one did.
        """
        moves, positions, done = path.moves, path.positions, 0
        is_new_driver = not session.moves and len(session.candidates) == 1
        if is_new_driver and path.is_proven and not deadline:
            yield AgreedMoves(moves, positions)
            return True
        while done < len(moves):
            if deadline and time.monotonic() > deadline:
                return False
            before = position_of(session.candidates)
            end = self._end_of_agreed(path, done, before)
            if deadline:
                end = min(end, done + 1)
            if end > done:
                yield AgreedMoves(moves[done:end], positions[done:end])
                done = end
                continue
            if not self.may_make(before, moves[done]):
                return False
            yield moves[done]
            self.note_move(session, before)
            if not set(positions[done]).issubset(session.candidates):
                return False
            done += 1
        if is_new_driver and path.agreed == len(moves) - 1:
            path.is_proven = session.positions[-2][0] in self._agreed[moves[-1]]
        return True

    def along(self, edges: Iterable[Edge]) -> PlannedPath | None:
        """The path along some edges of the spec; None if the code is known to leave it."""
        if self._rules.internal:  # only the code can tell where a move ends
            return None
        path = PlannedPath()
        for edge in edges:
            move, after = self._rules.move_of_call[edge.call], (edge.target,)
            assert move is not None
            known = self._outcomes.get((edge.source,))
            if known and edge.target not in (known.get(move, after) or ()):
                return None
            path.moves.append(move)
            path.positions.append(after)
        return path

    def search(
        self, starts: Iterable[Position], avoided: Container[Position] = ()
    ) -> Iterator[tuple[Position, PathMaker]]:
        """Each position that can be reached from the starts, the nearest first."""
        arrivals: dict[Position, tuple[Position, Move] | None] = dict.fromkeys(starts)

        def path_to(position: Position) -> tuple[Position, PlannedPath]:
            moves, positions = [], []
            while arrival := arrivals[position]:
                positions.append(position)
                position, move = arrival
                moves.append(move)
            return position, PlannedPath(moves[::-1], positions[::-1])

        queue = [*arrivals]
        yield from ((position, path_to) for position in arrivals.copy())
        for position in queue:
            for move, after in self._onward(position):
                if after not in arrivals and after not in avoided:
                    arrivals[after] = position, move
                    queue.append(after)
                    yield after, path_to

    def _end_of_agreed(self, path: PlannedPath, start: int, candidates: Candidates) -> int:
        """Where the moves end that need no comparison, for code that has got this far."""
        if len(candidates) > 1:
            return start
        end = path.agreed if start == 0 else start
        before = path.positions[end - 1] if end > start else candidates
        while end < len(path.moves) - 1 and before[0] in self._agreed[path.moves[end]]:
            before, end = path.positions[end], end + 1
        if start == 0:
            path.agreed = end
        return end

    def _onward(self, position: Position) -> list[tuple[Move, Position]]:
        known = self._outcomes.get(position, {})
        onward = [(move, after) for move, after in known.items() if after]
        if len(position) == 1 and self._graph.is_explored(position[0]):
            foretold = self._rules.sole_results(position[0])
            onward += [(move, (target,)) for move, target in foretold if move not in known]
        return onward
