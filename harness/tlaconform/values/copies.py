"""Recognising a state by saved copies of the objects that have stood for its values before."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from tlaconform.values.shapes import Shape, compile_shapes, copy_of

_MOST_PARTS = 1_000_000
"""Roughly how many objects all copies may hold together; then they are dropped."""
_MOST_STATES = 100_000
_NO_COPY = object()


class Copies(dict[int, tuple[Any, ...]]):
    """For each state, the saved comparables of its variables' values.

    So `comparables(shown) == copies[state]` proves that what the code shows stands for the state.
    If that is false or raises, it says nothing, and `learn` decides.
    """

    def __init__(
        self,
        keys: Mapping[Hashable, bool],
        size: int,
        values_of: Callable[[int], Sequence[int]],
    ) -> None:
        """The code shows a dict with `size` items. `keys` has those of the compared variables, each
        with whether all of it may be looked at. `values_of` gives the numbers of their values.
        """
        self._shapes = {key: Shape() if is_whole else None for key, is_whole in keys.items()}
        self._size, self._values_of = size, values_of
        self._saved: list[dict[int, object]] = [{} for _ in keys]
        self._parts = 0
        self.comparables: Callable[[Any], tuple[Any, ...]] = self._before_any_shape

    def __missing__(self, state: int) -> tuple[Any, ...]:
        if len(self) > _MOST_STATES:
            self.clear()
        # A variable without a copy raises `KeyError`.
        copies = self[state] = tuple(map(dict.__getitem__, self._saved, self._values_of(state)))
        return copies

    def learn(
        self, shown: dict[Any, object], state: int, read: Callable[[int], int | None]
    ) -> bool:
        """Whether `shown` stands for the state, for which `read` is asked about each unknown value.

        It gets the position of a variable. If the object stands for the state's value of that, it
        gives the value's size, and else None.
        """
        comparables, numbers = self._comparables_of(shown), self._values_of(state)
        learnt = {}
        for at, shape in enumerate(self._shapes.values()):
            if (
                comparables
                and shape
                and comparables[at] == self._saved[at].get(numbers[at], _NO_COPY)
            ):
                continue
            copy = copy_of(comparables[at]) if comparables and shape else _NO_COPY
            if (size := read(at)) is None:
                return False
            if copy is not _NO_COPY:
                learnt[at], self._parts = copy, self._parts + size
        # A thread of the code may have changed an object while it was read.
        if learnt and (comparables := self._known_comparables(shown)):
            if self._parts > _MOST_PARTS:
                self.forget()
            self.pop(state, None)
            for at, copy in learnt.items():
                if comparables[at] == copy:
                    self._saved[at][numbers[at]] = copy
        return True

    def forget(self) -> None:
        self.clear()
        self._saved, self._parts = [{} for _ in self._saved], 0

    def _comparables_of(self, shown: dict[Any, object]) -> tuple[Any, ...] | None:
        """With wider shapes, if need be. A variable that none can describe is always read."""
        if (known := self._known_comparables(shown)) is not None:
            return known
        for key, shape in self._shapes.items():
            try:
                if shape:
                    shape.widen(shown[key])
            except Exception:  # an unusual class, a cycle, a missing attribute
                self._shapes[key] = None
        self.forget()  # a wider shape may give other comparables
        self.comparables = compile_shapes(self._shapes, self._size)
        if (known := self._known_comparables(shown)) is None:  # as for a list inside a set
            for key, shape in self._shapes.items():
                try:
                    compile_shapes({key: shape}, self._size)(shown)
                except Exception:
                    self._shapes[key] = None
            self.comparables = compile_shapes(self._shapes, self._size)
        return known

    def _known_comparables(self, shown: dict[Any, object]) -> tuple[Any, ...] | None:
        try:
            return self.comparables(shown)
        except Exception:
            return None

    def _before_any_shape(self, shown: object) -> tuple[Any, ...]:
        raise LookupError
