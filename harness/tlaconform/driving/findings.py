"""From a session's mismatch to a finding: grouped with its like, and with the shortest trace."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import chain

from tlaconform.drivers import tracebacks
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observer import Unreadable
from tlaconform.driving.background import are_awaited_later
from tlaconform.driving.context import ReplayContext
from tlaconform.driving.part import selector
from tlaconform.driving.session import Session
from tlaconform.driving.shrinking import Shrinker, run_again, shortest_moves, with_failed_move
from tlaconform.driving.trace import trace_of
from tlaconform.driving.work import Channel, Finding
from tlaconform.errors import TlaconformError
from tlaconform.judging.mismatch import Mismatch, trace_text
from tlaconform.statespace.calls import locate
from tlaconform.statespace.graph import Graph
from tlaconform.values.compare import Difference
from tlaconform.values.model import Opaque, function
from tlaconform.values.show import show

_SHRUNK_PER_GROUP = 2


def step_text(graph: Graph, state: int, move: Move) -> str:
    """What a selector is made from. It does not depend on how TLC numbered things."""
    return f"{move.step({}).text()} {show(function(graph.valuation(state)))}"


def incomparable(found: Sequence[Difference]) -> TlaconformError | None:
    """The error if two values differ only where TLC gives no more than a name, such as `Nat`."""
    if found and all(isinstance(each.expected, Opaque) for each in found):
        return TlaconformError(
            f"cannot compare {found[0].path}: TLC cannot list {show(found[0].expected or ())}",
            fix="make it finite in the model; or leave it out with --ignore",
        )
    return None


class Findings:
    """Opens and ends the sessions of one batch, and reports their mismatches to a channel.

    A `deadline` for shrinking says that the graph is only the part of the model that the code has
    reached. Its shortest paths may then be far from the shortest of the spec.
    """

    def __init__(
        self, context: ReplayContext, channel: Channel, batch: int, deadline: float = math.inf
    ) -> None:
        self.context, self._channel, self._batch = context, channel, batch
        self.log, self._deadline = channel.log, deadline
        self._best: dict[Hashable, tuple[int, ...]] = {}
        """For each group, the rank of its best example so far."""
        self._shrunk: Counter[Hashable] = Counter()
        self._resting: set[int] = set()

    @property
    def has_any(self) -> bool:
        return bool(self._best)

    def open(self, state: int, *, is_restored: bool = False) -> Session:
        """A session that is yet to start in a state."""
        return Session(self.context, self.log, state, is_restored=is_restored)

    def end(self, session: Session) -> None:
        """Close a session, and report its mismatch if it has one."""
        session.close()
        if session.judgements:
            self._log_internal_steps(session)
        if session.mismatch and not (session.failed_tasks and are_awaited_later(session)):
            self._report(session, session.mismatch)

    def _log_internal_steps(self, session: Session) -> None:
        """Log where the code rested, and the steps of one behaviour that explains all it did."""
        rules, log = self.context.rules, self.log
        for state in set(chain.from_iterable(session.positions)) - self._resting:
            self._resting.add(state)
            log.resting.append(state)
            log.due_refusals += [(state, move.call) for move in rules.forbidden(state)]
        _, (opening, *paths) = session.paths_to(session.candidates[0])
        for move, path in zip(session.moves, paths, strict=True):
            log.checked += rules.tested(move, path)
        log.internal += {e.number for e in chain(opening, *paths) if not rules.own[e.call]}

    def _report(self, session: Session, mismatch: Mismatch) -> None:
        group, move = self._group(session), session.failed_move
        place = mismatch.source, move.call if move else -1
        best = self._best.get(group)
        if best and best < (self.context.graph.routes.depth[mismatch.source], *place):
            self._log_failure(session, mismatch, place)
            self._channel.report(Finding(group, place))
            return
        shortest = self._on_shortest_path(session, mismatch)
        if shortest is None and session.has_unobserved_steps:
            # The step that shows a fault need not be the one that caused it.
            moves = with_failed_move(session, session.moves)
            careful = run_again(self.context, session.start_state, moves)
            if careful.mismatch:
                self._report(careful, careful.mismatch)
                return
        self._log_failure(session, mismatch, place)
        is_repeatable = shortest is not None and self._deadline == math.inf
        if session.failed_tasks and not session.is_restored:  # any step may have been the cause
            is_repeatable = False
        if session.is_restored and shortest is None:
            session = self._from_initial_state(session) or session
        example = shortest if shortest and is_repeatable else self._shrunken(shortest or session)
        self._report_example(example, group, place, is_repeatable)

    def _report_example(
        self, session: Session, group: Hashable, place: tuple[int, int], is_repeatable: bool
    ) -> None:
        mismatch = self._with_trace(session, is_repeatable)
        length = len(mismatch.trace) - bool(session.failed_move)
        rank = (length, mismatch.source, place[1], session.is_restored, self._batch)
        self._best[group] = min(rank, self._best.get(group, rank))
        example: Mismatch | TlaconformError = mismatch
        if error := self._obstacle(session):
            detail = f"after {trace_text(mismatch.trace)}"
            where = error.location or mismatch.location
            example = TlaconformError(error.message, location=where, detail=detail, fix=error.fix)
        self._channel.report(Finding(group, place, rank, example))

    def _log_failure(self, session: Session, mismatch: Mismatch, place: tuple[int, int]) -> None:
        move, log = session.failed_move, self.log
        if move is None or self._obstacle(session):
            return
        allowed, nearest = session.allowed_edges, session.nearest
        if self.context.rules.internal and nearest:
            allowed = [edge for edge in allowed if edge in nearest.path]
        edges = self.context.rules.tested(move, allowed)
        log.failed += edges
        if not session.allowed_edges:
            log.refusals.append(place)
            log.failed_refusals.append(place)
        targets = {edge.target for edge in session.allowed_edges if edge.number in edges}
        if mismatch.kind in ("state", "returned") and len(targets) == 1:
            log.checked += edges

    def _obstacle(self, session: Session) -> TlaconformError | None:
        """What kept the two sides from being compared, if anything did."""
        error = session.error
        if isinstance(error, Unreadable):
            return error
        if self.context.graph.sets_as_sequences and isinstance(error, TypeError | AttributeError):
            return TlaconformError(
                f"the code may have got a tuple for a set: {tracebacks.describe(error)}",
                location=tracebacks.origin(error),
                fix="give the spec with --spec, and TLC will tell sets from sequences;"
                " or give the suite a `spec`",
            )
        return incomparable(session.mismatch.differences) if session.mismatch else None

    def _group(self, session: Session) -> Hashable:
        """What the failures of one sort have in common; None for a session that has not failed."""
        if (mismatch := session.mismatch) is None:
            return None
        if error := self._obstacle(session):
            return "error", error.fix
        culprit = mismatch.action if session.failed_move else (mismatch.function, mismatch.restored)
        if mismatch.differences and mismatch.kind != "accepted":
            return mismatch.kind, culprit, mismatch.differences[0].pattern
        return mismatch.kind, culprit, type(session.error).__name__

    def _on_shortest_path(self, session: Session, mismatch: Mismatch) -> Session | None:
        """A session that fails alike at the end of the shortest path to the same state.

        With `restore`, that path is the last move alone.
        """
        if not session.is_restored:
            start, moves = shortest_moves(self.context, mismatch.source)
        elif session.failed_move or not session.moves:
            start, moves = mismatch.source, []
        else:
            start, moves = session.positions[-2][0], session.moves[-1:]
        is_same_path = (start, moves) == (session.start_state, session.moves)
        if is_same_path and not session.has_unobserved_steps:
            return session
        return self._failing_alike(session, start, moves, is_restored=session.is_restored)

    def _from_initial_state(self, session: Session) -> Session | None:
        """The same steps without `restore`, which shows that it is not `restore` that is wrong."""
        start, moves = shortest_moves(self.context, session.start_state)
        return self._failing_alike(session, start, moves + session.moves, is_restored=False)

    def _failing_alike(
        self, session: Session, start: int, moves: list[Move], *, is_restored: bool
    ) -> Session | None:
        moves = with_failed_move(session, moves)
        again = run_again(self.context, start, moves, is_restored=is_restored)
        return again if self._group(again) == self._group(session) else None

    def _shrunken(self, session: Session) -> Session:
        group = self._group(session)
        self._shrunk[group] += 1
        if self._shrunk[group] > _SHRUNK_PER_GROUP:
            return session
        return Shrinker(session, lambda each: self._group(each) == group, self._deadline).shrink()

    def _with_trace(self, session: Session, is_repeatable: bool) -> Mismatch:
        graph, mismatch, move = self.context.graph, session.mismatch, session.failed_move
        assert mismatch is not None
        start, steps = trace_of(session)
        if mismatch.is_after_trace and steps:
            mismatch = replace(mismatch, action=steps[-1].action, args=steps[-1].args)
        action = graph.actions.get(mismatch.action)
        text = step_text(graph, mismatch.source, move) if move and is_repeatable else ""
        return replace(
            mismatch,
            location=locate(action.module, action.line, self.context.files) if action else None,
            traceback="" if session.error is None else tracebacks.cut(session.error),
            initial=graph.valuation(start),
            trace=tuple(steps),
            steps_taken=len(session.moves) + bool(move),
            selector=text and selector(mismatch.action, text),
        )
