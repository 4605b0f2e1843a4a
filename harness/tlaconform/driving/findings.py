"""From a session's mismatch to a finding: grouped with its like, and with the shortest trace."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from tlaconform.drivers import tracebacks
from tlaconform.drivers.failures import Unreadable
from tlaconform.drivers.moves import Move
from tlaconform.driving.context import DriverContext
from tlaconform.driving.foretold import ForetoldTour
from tlaconform.driving.loop import Strategy, drive_foretold
from tlaconform.driving.lost_tasks import are_awaited_later
from tlaconform.driving.outgrowth import Outgrowth
from tlaconform.driving.part import selector
from tlaconform.driving.session import Failure, Session, log_steps, run_session
from tlaconform.driving.shrinking import Shrinker, run_again, with_fewest_crashes
from tlaconform.driving.trace import trace_of
from tlaconform.driving.work import Channel, Finding
from tlaconform.errors import TlaconformError
from tlaconform.judging.mismatch import CRASH, Mismatch, trace_text
from tlaconform.statespace.calls import locate
from tlaconform.statespace.graph import Graph
from tlaconform.values.compare import Difference
from tlaconform.values.model import Opaque, function
from tlaconform.values.show import show
from tlaconform.worlds.events import ForetoldRun, Run, Start

_SHRUNK_PER_GROUP = 2
"""Shrinking takes many drivers, and a report shows only one example of each group."""


def step_text(graph: Graph, state: int, move: Move) -> str:
    """What a selector is made from. It does not depend on how TLC numbered things."""
    return f"{move.step({}).text()} {show(function(graph.valuation(state)))}"


def incomparable(found: Sequence[Difference]) -> TlaconformError | None:
    """The error if two values differ only where TLC gives no more than a name, such as `Nat`."""
    if found and all(isinstance(difference.expected, Opaque) for difference in found):
        return TlaconformError(
            f"cannot compare {found[0].path}: TLC cannot list {show(found[0].expected or ())}",
            fix="make it finite in the model; or leave it out with --ignore",
        )
    return None


class _Rank(NamedTuple):
    """The least is the best example of a group. All after the length only break ties."""

    crashes: int
    length: int
    source: int
    call: int
    is_restored: bool
    batch: int


class FailureFinder:
    """Runs the strategies of one batch, and reports each failure to a channel as a `Finding`.

    Under a budget the graph `is_partial`: it is only the part of the model that the code has
    reached. Its shortest paths may then be far from the shortest of the spec.
    """

    def __init__(
        self, context: DriverContext, channel: Channel, batch: int, *, is_partial: bool = False
    ) -> None:
        self.context, self._channel, self._batch = context, channel, batch
        self.log, self._is_partial = channel.log, is_partial
        self._best: dict[Hashable, _Rank] = {}
        """For each group, the rank of its best example so far."""
        self._shrunk: Counter[Hashable] = Counter()
        self._resting: set[int] = set()
        self._outgrowth = Outgrowth(context)
        self.has_certain = False
        """Whether there is a failure that no larger model could explain."""

    @property
    def has_any(self) -> bool:
        return bool(self._best)

    def run_all(self, strategies: Iterable[Strategy[Session] | ForetoldTour]) -> None:
        """Give each strategy a new driver. The next is asked for once the last is reported."""
        context, world, log = self.context, self.context.world, self.log

        def new_session(run: ForetoldRun) -> Session:
            return Session(context, log, run.start)

        for strategy in strategies:
            if not isinstance(strategy, ForetoldTour):
                self.take_in(run_session(context, strategy, log))
            elif session := drive_foretold(world, strategy, new_session):
                strategy.stopped = session
                self.take_in(session)
            else:
                log_steps(log, strategy.steps)

    def take_in(self, ended: Session) -> None:
        """Report the failure of a session, if it has one."""
        if ended.judgements:
            self._log_internal_steps(ended)
        if failure := ended.failure:
            tasks = failure.failed_tasks
            if not (tasks and (are_awaited_later(ended, tasks) or self.context.is_late)):
                self._report(ended, failure)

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
        log.internal += {e.number for e in chain(opening, *paths) if not rules.move_of_call[e.call]}

    def _report(self, session: Session, failure: Failure) -> None:
        """Report a failure, with a short trace if it may be the best example of its group.

        Usually the spec's shortest path to the failing step fails alike, and that is the trace.
        Only if the fault depends on history is the session's own path shrunk.
        """
        is_known = len(session.deaths) < 2 and self._group(session) in self._best
        if failure.mismatch.follows_crash and not is_known:
            session = with_fewest_crashes(session)
            failure = session.failure or failure
        source, group = failure.mismatch.source, self._group(session)
        place = source, failure.move.call if failure.move else -1
        best, depth = self._best.get(group), self.context.graph.routes.depth[source]
        if best and best[:4] < (len(session.deaths), depth, *place):
            self._log_failure(failure, place)
            self._channel.report(Finding(group, place))
            return
        shortest = self._on_shortest_path(session, failure)
        if shortest is None and session.has_unobserved_steps and not session.deaths:
            # The step that shows a fault need not be the one that caused it.
            careful = run_again(session, session.agreed_run)
            if careful.failure:
                self._report(careful, careful.failure)
                return
        self._log_failure(failure, place)
        is_restored = session.start.is_restored
        needs_no_history = shortest is not None and not self._is_partial
        if failure.failed_tasks and not is_restored:  # any step may have been the cause
            needs_no_history = False
        if is_restored and shortest is None:
            session = self._from_initial_state(session) or session
        example = shortest if shortest and needs_no_history else self._shrunken(shortest or session)
        self._report_example(example, group, place, needs_no_history)

    def _report_example(
        self, session: Session, group: Hashable, place: tuple[int, int], needs_no_history: bool
    ) -> None:
        failure = session.failure
        assert failure is not None
        mismatch = self._with_trace(session, failure, needs_no_history)
        length = len(mismatch.trace) - bool(failure.move)
        crashes = len(session.deaths)
        rank = _Rank(crashes, length, mismatch.source, place[1], mismatch.restored, self._batch)
        self._best[group] = min(rank, self._best.get(group, rank))
        self.has_certain |= not mismatch.excesses
        example: Mismatch | TlaconformError = mismatch
        if error := self._obstacle(failure):
            detail = f"after {trace_text(mismatch.trace)}"
            where = error.location or mismatch.location
            example = TlaconformError(error.message, location=where, detail=detail, fix=error.fix)
        self._channel.report(Finding(group, place, rank, example))

    def _log_failure(self, failure: Failure, place: tuple[int, int]) -> None:
        """Mark the edges that the move should have taken as failed.

        They count as checked too if they have one target, since the code was compared with that.
        """
        move, log = failure.move, self.log
        if move is None or self._obstacle(failure):
            return
        if failure.mismatch.follows_crash and not move.is_crash:  # the step itself may be right
            return
        allowed = failure.allowed_edges
        if self.context.rules.internal:
            allowed = [edge for edge in allowed if edge in failure.nearest.path]
        edges = self.context.rules.tested(move, allowed)
        log.failed += edges
        if not failure.allowed_edges:
            log.refusals.append(place)
            log.failed_refusals.append(place)
        targets = {edge.target for edge in failure.allowed_edges if edge.number in edges}
        if failure.mismatch.kind in ("state", "returned") and len(targets) == 1:
            log.checked += edges

    def _obstacle(self, failure: Failure) -> TlaconformError | None:
        """What kept the two sides from being compared, if anything did."""
        error = failure.error
        if isinstance(error, Unreadable):
            return error
        if self.context.graph.sets_as_sequences and isinstance(error, TypeError | AttributeError):
            return TlaconformError(
                f"the code may have got a tuple for a set: {tracebacks.describe(error)}",
                location=tracebacks.origin(error),
                fix="give the spec with --spec, and TLC will tell sets from sequences;"
                " or give the suite a `spec`",
            )
        return incomparable(failure.mismatch.differences)

    def _group(self, session: Session) -> Hashable:
        """What the failures of one sort have in common; None for a session that has not failed."""
        if (failure := session.failure) is None:
            return None
        if error := self._obstacle(failure):
            return "error", error.fix
        mismatch = failure.mismatch
        culprit = mismatch.action if failure.move else (mismatch.function, mismatch.restored)
        if mismatch.follows_crash:  # one fault may spoil any later call, in any place
            places = (death.place[:2] for death in session.deaths)
            return CRASH, next(places, ()), mismatch.kind == "exception"
        if self._outgrowth.excesses(session):
            return mismatch.kind, culprit, "beyond", *(e.pattern for e in mismatch.differences)
        if mismatch.differences and mismatch.kind != "accepted":
            return mismatch.kind, culprit, mismatch.differences[0].pattern
        return mismatch.kind, culprit, type(failure.error).__name__

    def _on_shortest_path(self, session: Session, failure: Failure) -> Session | None:
        """A session that fails alike at the end of the shortest path to the same state.

        With `restore`, that path is the last move alone.
        """
        source = failure.mismatch.source
        if not session.start.is_restored:
            run = self.context.shortest_run(source)
        elif failure.move or not session.moves:
            run = Run(Start(source, is_restored=True), [])
        else:
            run = Run(Start(session.positions[-2][0], is_restored=True), session.moves[-1:])
        if run == session.agreed_run and not session.has_unobserved_steps:
            return session
        return self._failing_alike(session, run)

    def _from_initial_state(self, session: Session) -> Session | None:
        """The same steps without `restore`, which shows that it is not `restore` that is wrong."""
        run = self.context.shortest_run(session.start.state).then(*session.moves)
        return self._failing_alike(session, run)

    def _failing_alike(self, session: Session, run: Run) -> Session | None:
        again = run_again(session, run)
        return again if self._group(again) == self._group(session) else None

    def _shrunken(self, session: Session) -> Session:
        group = self._group(session)
        self._shrunk[group] += 1
        if self._shrunk[group] > _SHRUNK_PER_GROUP:
            return session
        # A budget is better spent on other faults than on what is likely to be none.
        is_hasty = self._is_partial and bool(self._outgrowth.excesses(session))
        return Shrinker(
            session, lambda other: self._group(other) == group, is_hasty=is_hasty
        ).shrink()

    def _with_trace(self, session: Session, failure: Failure, needs_no_history: bool) -> Mismatch:
        graph, mismatch, move = self.context.graph, failure.mismatch, failure.move
        start, steps = trace_of(session)
        if mismatch.is_after_trace and steps:
            mismatch = replace(mismatch, action=steps[-1].action, args=steps[-1].args)
        action = graph.actions.get(mismatch.action)
        text = step_text(graph, mismatch.source, move) if move and needs_no_history else ""
        return replace(
            mismatch,
            location=locate(action.module, action.line, self.context.files) if action else None,
            traceback="" if failure.error is None else tracebacks.cut(failure.error),
            initial=graph.valuation(start),
            trace=tuple(steps),
            excesses=self._outgrowth.excesses(session),
            steps_taken=len(session.moves) + bool(move),
            selector=text and selector(mismatch.action, text),
        )
