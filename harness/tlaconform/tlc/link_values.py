"""The values that have crossed the link, under the numbers that its Java side gave them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from tlaconform.errors import TlaconformError
from tlaconform.tlc.recoding import Recoding
from tlaconform.values.model import FALSE, MAX_DEPTH, TRUE, Boolean, Fn, ModelValue, Opaque, Value
from tlaconform.values.read import read_value
from tlaconform.values.show import show

# The same tags as in Values.java.
_SET, _SEQUENCE, _FUNCTION, _INTEGER, _BOOLEAN, _STRING, _MODEL_VALUE = range(-1, -8, -1)


class LinkValues(list[Value]):
    """The value of each number. They come as rows like those of `values/table.py`."""

    def __init__(self, recoding: Recoding) -> None:
        self._recoding = recoding
        self.forget()

    def forget(self) -> None:
        self.clear()
        self.part_count = 0
        """How many parts the compound values have together, which is a measure of their memory."""
        self._depths: list[int] = []
        self._numbers: dict[Value, int] = {}
        self._indexed = 0
        """How many of the values are in `_numbers`, which only questions with values need."""

    def learn(self, rows: Iterable[Any]) -> None:
        for row in rows:
            tag = row[0] if type(row) is list else ""
            if tag == "a":
                depth = max(self._depths[row[1]], 1 + max(map(self._depths.__getitem__, row[4::3])))
                value: frozenset[Any] | tuple[Value, ...] = self._amended(row)
                self.part_count += len(value)
            elif tag and tag in "stf":
                depth = 1 + max(map(self._depths.__getitem__, row[1:]), default=0)
                value = self._compound(row)
                self.part_count += len(row)
            else:
                self._depths.append(0)
                self.append(self._atom(row))
                continue
            if depth > MAX_DEPTH:
                message = f"cannot read a TLA+ value: it is nested more than {MAX_DEPTH} deep"
                raise TlaconformError(message, fix="bound its depth in the model")
            self._depths.append(depth)
            self.append(value)

    def encode_lists(self, lists: Iterable[Sequence[Value]]) -> list[int]:
        """The numbers by which a question gives lists of values: each one's length, then those."""
        new = range(self._indexed, len(self))
        self._numbers.update(zip(self[self._indexed :], new, strict=True))
        self._indexed = len(self)
        words: list[int] = []
        for values in lists:
            words.append(len(values))
            self._encode(values, words, self._numbers)
        return words

    def spell_each(self, values: Sequence[Value]) -> list[int]:
        """Their count, and for each the length of its words and those. It goes by no numbers."""
        words = [len(values)]
        for value in values:
            spelled: list[int] = []
            self._encode([value], spelled, {})
            words += len(spelled), *spelled
        return words

    def _amended(self, row: list[Any]) -> Fn | tuple[Value, ...]:
        """`["a", LIKE, KEY, OLD, NEW, ...]` is a function with other items at a few keys.

        The key of a sequence is its index from 0.
        """
        like, changes = self[row[1]], [*zip(row[2::3], row[3::3], row[4::3], strict=True)]
        if isinstance(like, Fn):
            return Fn(like ^ {(self[key], self[item]) for key, *items in changes for item in items})
        assert isinstance(like, tuple)
        items = [*like]
        for index, _, new in changes:
            items[index] = self[new]
        return tuple(items)

    def _compound(self, row: list[Any]) -> frozenset[Any] | tuple[Value, ...]:
        parts = [*map(self.__getitem__, row[1:])]
        if row[0] == "t":
            return tuple(parts)
        if row[0] == "s":
            return frozenset(parts)
        return Fn([None, *zip(parts[::2], parts[1::2], strict=True)])

    def _atom(self, row: Any) -> Value:
        if type(row) is bool:
            return TRUE if row else FALSE
        if type(row) is int:
            return row
        if type(row) is str:
            return self._recoding.from_tlc(row)
        if row[0] == "m":
            return ModelValue(row[1])
        text = self._recoding.from_tlc(row[1])  # a formula that TLC did not work out
        try:
            return read_value(text)
        except TlaconformError:
            return Opaque(text)

    def _encode(self, values: Iterable[Value], words: list[int], known: dict[Value, int]) -> None:
        number_of = known.get
        for value in values:
            if (number := number_of(value)) is not None:
                words.append(number)
            elif isinstance(value, Fn):
                table = dict(value.items())
                words += _FUNCTION, 2 * len(table)
                self._encode([*table, *table.values()], words, known)
            elif isinstance(value, (tuple, frozenset)):
                words += _SEQUENCE if isinstance(value, tuple) else _SET, len(value)
                self._encode(value, words, known)
            else:
                words += self._new_atom(value)

    def _new_atom(self, value: Value) -> list[int]:
        if isinstance(value, Boolean):
            return [_BOOLEAN, int(bool(value))]
        if isinstance(value, int) and -(2**31) <= value < 2**31:
            return [_INTEGER, value]
        if isinstance(value, str):
            return [_STRING, len(value), *map(ord, self._recoding.to_tlc(value))]
        if isinstance(value, ModelValue):
            return [_MODEL_VALUE, len(value.name), *map(ord, value.name)]
        raise TlaconformError(
            f"TLC cannot be given the value {show(value, 60)}",
            fix="use finite values, and numbers from -2147483648 to 2147483647",
        )
