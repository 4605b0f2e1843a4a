"""Finding a lost wake-up where the spec disables the call that still waits.

Such a call may be one that the code must refuse, as on a queue that was closed meanwhile, or one
that a worker's internal step would enable. The spec cannot say that it must end. The code can: it
is stuck if it does end when the same calls come one at a time.
"""

from __future__ import annotations

from itertools import islice

from tlaconform.drivers.moves import Move
from tlaconform.driving.concurrent.history import History, Operation, distinct_moves
from tlaconform.driving.concurrent.orders import FailedOrder, failed_orders
from tlaconform.driving.concurrent.scenarios import Scenario
from tlaconform.driving.context import DriverContext
from tlaconform.driving.session import run_session
from tlaconform.driving.strategies.repeat import Repeat
from tlaconform.driving.strategies.schedule import Prelude

_MOST_ORDERS = 24


class EndingCalls:
    """Tries waiting calls one at a time, and remembers what came of each try."""

    def __init__(self, context: DriverContext) -> None:
        self._context = context
        self._known: dict[tuple[Prelude, tuple[Move, ...]], bool] = {}

    def learn_from(self, scenario: Scenario, history: History) -> bool:
        """Tell the excerpt where the calls that wait in an agreeing run must end, if anywhere."""
        moves, excerpt = distinct_moves(scenario.threads), scenario.excerpt
        suspects = [e for e in history.waiting if moves[e.call].refusals or excerpt.internal]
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
