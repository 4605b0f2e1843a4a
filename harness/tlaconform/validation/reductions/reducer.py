"""What one search may leave out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from tlaconform.explore.selected import Selection
from tlaconform.statespace.calls import Valuation
from tlaconform.validation.lines import Line
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.order import Order, Position
from tlaconform.validation.precedence import Precedence
from tlaconform.validation.reductions.commuting import Commuting
from tlaconform.validation.reductions.dead_ends import DeadEnds
from tlaconform.validation.reductions.footprints import Footprint, joined
from tlaconform.validation.reductions.independence import Independence
from tlaconform.values.model import Fn, function


class Reducer:
    """Leaves out nothing. It is the plain search, which gives the longest order there is."""

    dead_ends: DeadEnds | None = None

    def __init__(self, order: Order) -> None:
        self.order = order
        self._precedence = Precedence(order)
        self.always_named: frozenset[str] = frozenset()
        """The actions that a line without one is not taken for, if the state fits it as it is."""

    @property
    def has_left_out_steps(self) -> bool:
        """Whether the spec may explain a longer order than the search has found."""
        return False

    def ready(self, position: Position) -> Sequence[int]:
        """The chains whose heads are to be tried, the likeliest first."""
        return self._precedence.likeliest_first(position, self._to_try(position))

    def _to_try(self, position: Position) -> Sequence[int]:
        return self.order.ready(position)

    def ready_lines(self, position: Position) -> list[Line]:
        return [self.order.head(position, chain) for chain in self.ready(position)]

    def likely_lines(self, position: Position) -> Iterator[Line]:
        """The rest of the lines, if the likeliest always goes next."""
        while ready := self.ready(position):
            line, position = self.order.advance(position, ready[0])
            yield line

    def only_reads(self, line: Line) -> bool:
        return False

    def internal_selection(
        self, rules: LogRules, position: Position, unshown: Line | None
    ) -> Selection | None:
        """The internal steps that may help the next lines, or lead to what a line shows."""
        return rules.any_internal if rules.internal else None


class SoundReducer(Reducer):
    """Leaves out what the spec's text proves to make no difference to the verdict."""

    def __init__(self, order: Order, independence: Independence) -> None:
        super().__init__(order)
        self._independence, self._commuting = independence, Commuting(order, independence)
        self.dead_ends = DeadEnds(order.lines, independence)
        self._within = cache(self._selection_within)
        self._shown_reach = cache(independence.reach_of_state)
        self._has_narrowed = False

    @property
    def has_left_out_steps(self) -> bool:
        return self._has_narrowed or self._commuting.has_left_out_lines or bool(self.dead_ends)

    def followed(self, state: Valuation) -> Valuation:
        """The variables that the lines and their internal steps touch, with only those keys."""
        found = {}
        for name, value in state.items():
            keys, key = self._first_keys.get(name, set()), self._independence.key
            if isinstance(value, Fn) and keys and None not in keys:
                found[name] = function({k: item for k, item in value.items() if key(k) in keys})
            elif keys:
                found[name] = value
        return found

    @cached_property
    def _first_keys(self) -> dict[str, set[int | None]]:
        whole = joined({*map(self._commuting.reach_of, self.order.lines)})
        keys: dict[str, set[int | None]] = {}
        for cell in whole.reads | whole.writes:
            keys.setdefault(cell.variable, set()).add(cell.keys[0] if cell.keys else None)
        return keys

    def _to_try(self, position: Position) -> Sequence[int]:
        return self._commuting.ready(position)

    def only_reads(self, line: Line) -> bool:
        return not self._independence.of_line(line).writes

    def internal_selection(
        self, rules: LogRules, position: Position, unshown: Line | None
    ) -> Selection | None:
        if rules.internal is None:
            return None
        reach = self._shown_reach(unshown) if unshown else self._commuting.reach(position)
        return self._within(rules, reach)

    def _selection_within(self, rules: LogRules, reach: Footprint) -> Selection | None:
        independence = self._independence
        if independence.reaches_all(reach):
            return rules.any_internal
        self._has_narrowed = True
        if not independence.reaches_any(reach):
            return None
        return rules.internal_among(
            lambda call: independence.conflict(independence.of_call(call), reach)
        )
