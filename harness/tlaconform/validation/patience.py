"""When a search is given up, so that another may be tried. It goes by moves, and so repeats."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from tlaconform.validation.order import Order
from tlaconform.validation.search import LogSearch

_MOVES_OF_A_SHORT_SEARCH, _MOVES_FOR_EACH_LINE = 2000, 10
_MOVES_WHEN_STUCK = 2500
_FEW_CHAINS = 10
"""With more, a move takes longer in proportion."""

Patience: TypeAlias = Callable[[LogSearch], bool]
"""Whether a search may go on."""


def always(search: LogSearch) -> bool:
    return True


def while_straight(order: Order) -> Patience:
    """For a short search, or one that seldom has to go back."""
    slowness = max(1.0, len(order.chains) / _FEW_CHAINS)
    return lambda search: (
        search.moves * slowness
        < _MOVES_OF_A_SHORT_SEARCH + _MOVES_FOR_EACH_LINE * search.frontier.deepest
    )


class UntilStuck:
    """Until many moves have explained no further line; with `at`, only after just so many lines."""

    def __init__(self, at: int | None = None) -> None:
        self._at = at
        self.deepest = 0
        self._search: LogSearch | None = None
        self._moves_then = 0

    def __call__(self, search: LogSearch) -> bool:
        if search is not self._search or search.frontier.deepest > self.deepest:
            self._search, self._moves_then = search, search.moves
            self.deepest = search.frontier.deepest
        is_stuck = search.moves - self._moves_then > _MOVES_WHEN_STUCK
        return not (is_stuck and self._at in (None, self.deepest))
