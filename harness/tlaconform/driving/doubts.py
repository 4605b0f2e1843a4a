"""When a call that fits nothing in the spec is no evidence against the code.

That is so wherever the code may have been in a state, or taken a step, that the run does not know
of. The failure is then no mismatch, but neither does it agree: it is logged as undecided.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from tlaconform.drivers import tracebacks
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.observer import ReadingFailed
from tlaconform.driving.context import DriverContext
from tlaconform.driving.witnesses import FOR_WANT_OF_AN_EDGE
from tlaconform.driving.work import Cause, UndecidedFailure, WorkLog
from tlaconform.judging.gap import Gap, Reason
from tlaconform.judging.internal import Closure
from tlaconform.judging.judge import Candidates, Judgement
from tlaconform.judging.mismatch import INIT, differing, trace_text
from tlaconform.statespace.choices import Choice


class Doubts:
    """What one session has met so far that makes its later failures uncertain."""

    is_sure = True
    """False once the code may be in a state whose steps are unknown."""
    _is_past_bound = False
    """True once it may be in a state that only more internal steps than allowed lead to."""
    _doubtful_move: Move | None = None
    """The first move that the code's real state may not have enabled. After it, anything goes."""
    _untried: Choice | None = None
    """A choice from a set that TLC cannot list, for which a hidden variable may hold any value."""

    def __init__(self, context: DriverContext, log: WorkLog, moves: Sequence[Move]) -> None:
        """`moves` is the session's own list of the moves that have agreed."""
        self._context, self._log, self._moves = context, log, moves

    def note_internal_steps(self, judgement: Judgement) -> None:
        """Take in the internal steps of a start, or of a call, that has agreed."""
        observer = self._context.observer
        self._is_past_bound |= _is_cut(judgement) and not observer.shows_everything

    def note_choices(
        self, move: Move | None, judgement: Judgement, observation: Observation
    ) -> None:
        """Take in what the code may have chosen in a start, or in a call, that has agreed."""
        context = self._context
        if context.graph.unlisted and not (self._untried or context.observer.shows_everything):
            self._untried = context.witnesses.in_doubt(move, judgement, observation)

    def note_call(
        self, move: Move, before: Candidates, judgement: Judgement, observation: Observation
    ) -> None:
        """Take in a call, whether or not it has agreed."""
        rules, has_agreed = self._context.rules, judgement.kind is None
        self.is_sure = self.is_sure and all(map(self._context.graph.is_explored, before))
        is_refused = has_agreed and (observation.is_refusal or observation.is_waiting)
        if not (self._doubtful_move or is_refused) and rules.is_doubtful(before, move):
            self._doubtful_move = move
        if has_agreed and (rules.internal or not is_refused):
            self.note_choices(move, judgement, observation)
        if not (rules.internal and has_agreed):
            return
        self.note_internal_steps(judgement)
        is_early = judgement.allowed and not judgement.from_candidates(judgement.allowed)
        if is_early and not is_refused:
            rules.note_early_call(move, is_declined=not judgement.taken)
            if not judgement.taken:
                action = self._context.graph.calls[move.call].action.name
                self._log.gaps.append(Gap(Reason.IGNORED_CALL, action))

    def excuse(
        self, move: Move | None, before: Candidates, judgement: Judgement, observation: Observation
    ) -> bool:
        """Whether a call, or without one the start, may have failed for want of knowledge."""
        context = self._context
        may_be_internal = context.rules.internal and judgement.kind != "exception"
        closures = (judgement.before, judgement.after) if may_be_internal else ()
        if judgement.kind == "stuck" and observation.yields_to_another:
            return True
        if self._is_past_bound or (may_be_internal and _is_cut(judgement)):
            return self._log_undecided("bound", move, move, observation)
        if move and not self._knows_all_edges(move):
            return self._log_undecided("recorded", move, move, observation)
        if choice := self._untried or self._choice_in_doubt(move, judgement, observation):
            return self._log_undecided("unlisted", move, move, observation, choice)
        has_left = any(_leads_outside(context, closure, observation) for closure in closures)
        if has_left or (move and not self.is_sure):
            return self._log_undecided("unexplored", move, move, observation)
        if move and self._may_decline(move, before, judgement, observation):
            context.rules.note_early_call(move, is_declined=True)
            return self._log_undecided("internal", move, move, observation)
        return move is not None and self.excuse_after_doubtful_move(move, observation)

    def excuse_after_doubtful_move(self, move: Move | None, failure: Observation) -> bool:
        """Whether a doubtful move may be the cause of a failure. If so, that is logged."""
        culprit = self._doubtful_move
        return culprit is not None and self._log_undecided("hidden", culprit, move, failure)

    def _choice_in_doubt(
        self, move: Move | None, judgement: Judgement, observation: Observation
    ) -> Choice | None:
        """An internal step with another value may have disabled the call, or changed the state."""
        context, kind = self._context, judgement.kind
        may_lack_edges = kind in FOR_WANT_OF_AN_EDGE or (
            context.rules.internal and kind != "exception"
        )
        if context.graph.unlisted and may_lack_edges:
            return context.witnesses.in_doubt(move, judgement, observation)
        return None

    def _log_undecided(
        self,
        cause: Cause,
        culprit: Move | None,
        move: Move | None,
        failure: Observation,
        choice: Choice | None = None,
    ) -> bool:
        """Log a failure unless it is that of a stub, which is a fault in any state."""
        error = failure.error
        if isinstance(error, NotImplementedError):
            return False
        moves = [*self._moves, move] if move else self._moves
        may_be_refusal = culprit is move and error is not None and not failure.is_refusal
        self._log.undecided.append(
            UndecidedFailure(
                cause,
                culprit.frame.name if culprit else INIT,
                len(moves),
                trace_text([earlier.step({}) for earlier in moves]),
                "" if error is None else tracebacks.describe(error),
                type(error).__name__ if may_be_refusal and not failure.is_state_at_fault else "",
                None if error is None else tracebacks.origin(error),
                choice,
            )
        )
        return True

    def _knows_all_edges(self, move: Move) -> bool:
        """A recorded behaviour lacks the steps that the code may choose in place of its own."""
        graph = self._context.graph
        is_recorded = graph.walks and graph.origin.extent != "complete"
        return not (is_recorded and (self._context.rules.internal or move.leaves_arguments))

    def _may_decline(
        self, move: Move, before: Candidates, judgement: Judgement, observation: Observation
    ) -> bool:
        """Whether the move raised where only internal steps enable it: the code need take none."""
        rules = self._context.rules
        has_declined = (
            judgement.kind in ("exception", "stuck") and not observation.is_state_at_fault
        )
        if not (rules.internal and has_declined):
            return False
        return not all(
            rules.edges_of(state, move) or rules.forbids(state, move) for state in before
        )


def _is_cut(judgement: Judgement) -> bool:
    """Whether a bound ended one of the searches for a call's internal steps."""
    return bool(judgement.before.cut or judgement.after.cut)


def _leads_outside(context: DriverContext, closure: Closure, observation: Observation) -> bool:
    """Whether the code's internal steps may have gone through a state whose steps are unknown.

    A step like resending can be repeated until it leaves any model, and would excuse every fault.
    So it does not count if the code shows something that is nearer to a state inside the model.
    """
    graph, observer = context.graph, context.observer
    outside = [state for state in closure.arrivals if not graph.is_explored(state)]
    if not outside:
        return False
    try:
        shown = observer.valuation(observer.read(observation.state, [*closure.arrivals]))
    except ReadingFailed:
        return False

    def distance(state: int) -> int:
        return len(differing(observer.valuation(observer.visible[state]), shown))

    nearest = min(map(distance, closure.arrivals.keys() - outside), default=math.inf)
    if any(distance(state) <= nearest for state in outside):
        return True
    paths = [{edge.call for edge in closure.path_to(state)[1]} for state in outside]
    edges = map(graph.edge, graph.edges_making(set[int]().union(*paths)))
    repeatable = {edge.call for edge in edges if edge.call in graph.enabled_calls(edge.target)}
    return any(map(repeatable.isdisjoint, paths))
