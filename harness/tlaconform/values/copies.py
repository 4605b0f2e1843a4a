"""Recognising a state by saved copies of the objects that have stood for its values before."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from tlaconform.values.shapes import Shape, Unlike, compile_shapes, copy_of

READS_BEFORE_COPY = 4
"""A copy costs about as much as it saves in so many reads, and many a large value has fewer."""
_MOST_PARTS = 1_000_000
"""Roughly how many objects all copies may hold together; then they are dropped."""
_MOST_STATES = 100_000
_NO_COPY = object()


class Copies:
    """For each value of each variable, the comparable of an object that was read as that value.

    The code shows a dict with `size` items, or an object of the `record` class. `keys` has those of
    the compared variables, each with whether all of it may be looked at. `values_of` gives the
    numbers of their values in a state, and `size_of` of how many parts a value is made.
    """

    def __init__(
        self,
        keys: Mapping[Hashable, bool],
        size: int,
        record: type | None,
        values_of: Callable[[int], Sequence[int]],
        size_of: Callable[[int], int],
    ) -> None:
        self._shapes = {key: Shape() if is_whole else None for key, is_whole in keys.items()}
        self._size, self._record, self._values_of = size, record, values_of
        self._comparables: Callable[[Any], tuple[Any, ...]] = _without_shapes
        self._size_of, self._parts = size_of, 0
        self.forget()

    @property
    def has_all_shapes(self) -> bool:
        """If not, no state is ever recognised, and `learn` reads the other variables each time."""
        return all(self._shapes.values())

    def recognise(self, shown: object, state: int) -> bool:
        """True proves that what the code shows stands for the state. False says nothing."""
        try:
            copies = self._by_state.get(state) or self._of(state)
            return copies is not None and self._comparables(shown) == copies
        except Exception:
            return False

    def recognise_among(self, shown: object, states: Sequence[int]) -> int | None:
        """The first of the states of which that is proven."""
        if comparables := self._known_comparables(shown):
            for state in states:
                if comparables == (self._by_state.get(state) or self._of(state)):
                    return state
        return None

    def learn(self, shown: dict[Any, object], state: int, fits: Callable[[int], bool]) -> bool:
        """Whether `shown` stands for the state. Of each variable without a copy, `fits` is asked.

        That gets the variable's position.
        """
        if (comparables := self._known_comparables(shown)) is None:
            comparables = self._widen(shown)
        numbers, learnt = self._values_of(state), {}
        for at, shape in enumerate(self._shapes.values()):
            if comparables and shape:
                if comparables[at] == self._saved[at].get(numbers[at], _NO_COPY):
                    continue
                reads = self._reads[at][numbers[at]] = self._reads[at].get(numbers[at], 0) + 1
                if reads >= READS_BEFORE_COPY:
                    learnt[at] = copy_of(comparables[at])
            if not fits(at):
                return False
        # A thread of the code may have changed an object while it was read.
        if learnt and (comparables := self._known_comparables(shown)):
            if self._parts > _MOST_PARTS:
                self.forget()
            self._by_state.pop(state, None)
            for at, copy in learnt.items():
                if comparables[at] == copy:
                    self._saved[at][numbers[at]] = copy
                    self._parts += self._size_of(numbers[at])
        return True

    def forget(self) -> None:
        self._saved: list[dict[int, object]] = [{} for _ in self._shapes]
        """For each variable, the copies by the numbers of their values."""
        self._reads: list[dict[int, int]] = [{} for _ in self._shapes]
        """Likewise, how often each value has been read."""
        self._by_state: dict[int, tuple[Any, ...]] = {}
        self._parts = 0

    def _of(self, state: int) -> tuple[Any, ...] | None:
        """The copies of a state's values; None unless it has them all."""
        if len(self._by_state) > _MOST_STATES:
            self._by_state.clear()
        try:
            copies = tuple(map(dict.__getitem__, self._saved, self._values_of(state)))
        except KeyError:
            return None
        self._by_state[state] = copies
        return copies

    def _known_comparables(self, shown: object) -> tuple[Any, ...] | None:
        try:
            return self._comparables(shown)
        except Exception:
            return None

    def _widen(self, shown: dict[Any, object]) -> tuple[Any, ...] | None:
        """The comparables by wider shapes. A variable that none can describe loses its shape."""
        for key, shape in self._shapes.items():
            try:
                if shape:
                    shape.widen(shown[key])
            except Exception:  # an unusual class, a cycle, a missing attribute
                self._shapes[key] = None
        self.forget()  # a wider shape may give other comparables
        self._comparables = compile_shapes(self._shapes, self._size, self._record)
        if (known := self._known_comparables(shown)) is None:  # as for a list inside a set
            for key, shape in self._shapes.items():
                try:
                    compile_shapes({key: shape}, self._size)(shown)
                except Exception:
                    self._shapes[key] = None
            self._comparables = compile_shapes(self._shapes, self._size, self._record)
        return known


def _without_shapes(shown: object) -> tuple[Any, ...]:
    raise Unlike
