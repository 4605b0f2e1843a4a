"""One attempt to explain a run: a search for each of its parts, which take turns."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tlaconform.errors import TlaconformError
from tlaconform.validation.demands import Demands
from tlaconform.validation.limits import Limits
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.patience import Patience
from tlaconform.validation.reductions.reducer import Reducer
from tlaconform.validation.search import LogSearch
from tlaconform.validation.undecided import Undecided

_PARTS_OF_A_STATE = 25
"""So many parts of values take about as much memory as a state without any."""
_FEWEST_TO_FORGET = 20_000
_MOVES_IN_A_TURN = 200
"""A part gets so many, besides a few for each of its lines in its first turn."""


class Stopped(NamedTuple):
    """A search that has found no explanation."""

    search: LogSearch
    error: TlaconformError | None = None
    """Why there may be one all the same."""


class Attempt:
    """Its searches share TLC's memory, and the bound on it. See `LogSearch` for the arguments."""

    def __init__(
        self,
        rules: LogRules,
        initial: Sequence[int],
        demands: Demands | None,
        limits: Limits,
        *,
        is_fragile: bool,
    ) -> None:
        self._rules, self._initial, self._demands = rules, [*initial], demands
        self._limits, self._is_fragile = limits, is_fragile
        self._open: deque[LogSearch] = deque()
        self._undecided: Stopped | None = None
        self._size_to_forget_at = _FEWEST_TO_FORGET
        self._done = self._total = 0
        self.explained: list[LogSearch] = []

    def run(self, parts: Iterable[Reducer], total: int, may_go_on: Patience) -> Stopped | bool:
        """True if each part is `explained`; False if `may_go_on` has ended the attempt.

        One part that has no explanation decides the run, so no hard part may hold up the others.
        """
        self._total, parts = total, iter(parts)
        while (part := next(parts, None)) or self._open:
            if part:
                self._open.appendleft(self._new_search(part))
            search = self._open[0]
            limit = search.moves + _MOVES_IN_A_TURN + (2 * part.order.length if part else 0)
            try:
                has_ended = search.run(lambda at: at.moves < limit and may_go_on(at))  # noqa: B023
            except TlaconformError as error:
                if not (isinstance(error, Undecided) or error is search.error):
                    raise
                self._undecided = self._undecided or Stopped(search, search.error or error)
                if not self._limits.seconds_left:
                    break
                self._open.popleft()
                continue
            if not has_ended and not may_go_on(search):
                return False
            if not has_ended:
                self._open.rotate(-1)
            elif search.explanation is None:
                return Stopped(search)
            else:
                self.explained.append(self._open.popleft())
                self._done += search.order.length
        return self._undecided or True

    def _new_search(self, part: Reducer) -> LogSearch:
        rules, initial, limits = self._rules, self._initial, self._limits
        return LogSearch(
            rules, part, initial, self._demands, limits, self._check, is_fragile=self._is_fragile
        )

    def _check(self) -> None:
        limits, searches = self._limits, self._held()
        done = self._done + sum(search.frontier.deepest for search in searches)
        limits.report("lines explained", done, self._total)
        if self._size_of_space() > min(self._size_to_forget_at, limits.max_states):
            self._forget(searches)
        nodes = sum(search.frontier.size for search in searches)
        if max(nodes, self._size_of_space()) > limits.max_states:
            raise Undecided.at_max_states(limits.max_states)

    def _held(self) -> list[LogSearch]:
        """The searches whose states are still needed."""
        return [*self._open, *([self._undecided.search] if self._undecided else ())]

    def _size_of_space(self) -> int:
        space = self._rules.space
        return max(space.graph.state_count, space.link.values.part_count // _PARTS_OF_A_STATE)

    def _forget(self, searches: Sequence[LogSearch]) -> None:
        """Have TLC drop the states that no node holds, if those are the greater part."""
        held = (state for search in searches for state in search.frontier.states())
        kept = [*dict.fromkeys([*self._initial, *held])]
        if 2 * len(kept) < self._rules.space.graph.state_count:
            self._rules.forget(kept)
            self._initial = [*range(len(self._initial))]
            for search in searches:
                search.renumber(kept)
        self._size_to_forget_at = max(_FEWEST_TO_FORGET, 2 * self._size_of_space())
