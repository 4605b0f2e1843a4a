"""Finding a lost wake-up that the spec alone cannot hold against the code.

A call that still waits may be one that the code must refuse, as on a queue that was closed
meanwhile, or one that a worker's internal step would enable. And a call that only its own time-out
woke has ended all the same. The code itself tells: each is stuck if it does better when the same
calls come one at a time.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice

from tlaconform.drivers.moves import Move
from tlaconform.driving.concurrent.history import History, Operation, distinct_moves
from tlaconform.driving.concurrent.orders import FailedOrder, failed_orders, states_at_time_out
from tlaconform.driving.concurrent.scenarios import Scenario
from tlaconform.driving.context import DriverContext
from tlaconform.driving.session import run_session
from tlaconform.driving.strategies.repeat import Repeat
from tlaconform.driving.strategies.schedule import Prelude

_MOST_ORDERS = 24
_InTurn = Callable[[Prelude, tuple[Move, ...]], History | None]


class EndingCalls:
    """Tries waiting calls one at a time, and remembers what came of each try."""

    def __init__(self, context: DriverContext, history_of: _InTurn) -> None:
        """`history_of` makes calls one at a time, and gives the history of the last."""
        self._context, self._history_of = context, history_of
        self._is_prompt: dict[tuple[Prelude, tuple[Move, ...]], bool] = {}
        self._known: dict[tuple[Prelude, tuple[Move, ...]], bool] = {}

    def learn_from(self, scenario: Scenario, history: History) -> bool:
        """Tell the excerpt where the calls that wait in an agreeing run must end, if anywhere."""
        return self._learn_from_waits(scenario, history) or any(
            self._learn_from_time_out(scenario, history, call) for call in history.operations
        )

    def _learn_from_time_out(self, scenario: Scenario, history: History, late: Operation) -> bool:
        moves, excerpt = distinct_moves(scenario.threads), scenario.excerpt
        if not (states := states_at_time_out(excerpt, history, late)):
            return False
        orders = islice(failed_orders(excerpt, history.before_time_out(late)), _MOST_ORDERS)
        whole = [order.operations for order in orders if order.operations[-1].ended is None]
        sequences = [tuple(moves[operation.call] for operation in order) for order in whole]
        if whole and all(self._needs_no_time_out(scenario.start, calls) for calls in sequences):
            excerpt.must_end.update((state, late.call) for state in states)
            return True
        return False

    def _needs_no_time_out(self, prelude: Prelude, moves: tuple[Move, ...]) -> bool:
        """Whether the last of some calls that come one at a time ends without a long time-out."""
        if (prelude, moves) not in self._is_prompt:
            history = self._history_of(prelude, moves)
            last = history.operations[-1] if history else None
            is_prompt = last is not None and last.ended is not None and last.woken_late is None
            self._is_prompt[prelude, moves] = is_prompt
        return self._is_prompt[prelude, moves]

    def _learn_from_waits(self, scenario: Scenario, history: History) -> bool:
        moves, excerpt = distinct_moves(scenario.threads), scenario.excerpt
        suspects = [e for e in history.waiting if moves[e.call].refusals or excerpt.internal]
        suspects = [] if history.optional else suspects
        tried = islice(failed_orders(excerpt, history), _MOST_ORDERS) if suspects else ()
        orders = [order for order in tried if order.final and order.final.candidates]
        for suspect in suspects if orders else ():
            if all(self._ends_after(scenario, order, suspect) for order in orders):
                ends = (
                    state for order in orders if order.final for state in order.final.candidates
                )
                excerpt.must_end.update((state, suspect.call) for state in ends)
                return True
        return False

    def _ends_after(self, scenario: Scenario, order: FailedOrder, waiting: Operation) -> bool:
        moves = distinct_moves(scenario.threads)
        key = (
            scenario.start,
            tuple(moves[operation.call] for operation in (*order.operations, waiting)),
        )
        if key not in self._known:
            self._known[key] = self._last_ends(*key)
        return self._known[key]

    def _last_ends(self, prelude: Prelude, moves: tuple[Move, ...]) -> bool:
        run = prelude.run.then(*moves)
        session = run_session(self._context, Repeat(run))
        return len(session.moves) == len(run.moves) and session.stopped_at is None
