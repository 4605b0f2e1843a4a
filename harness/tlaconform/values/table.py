"""A table that stores each distinct value once, for traces on disk.

A row is a JSON integer, string or boolean, or a list that starts with a tag:

    ["m", NAME]   a model value        ["s", ROW, ...]        a set
    ["o", TEXT]   an opaque value      ["t", ROW, ...]        a sequence
                                       ["f", KEY, ROW, ...]   any other function

where ROW and KEY are the indices of earlier rows. The file that holds a table gives its version.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tlaconform.values.model import (
    FALSE,
    MAX_DEPTH,
    TRUE,
    Boolean,
    Fn,
    ModelValue,
    Opaque,
    Value,
    function,
)
from tlaconform.values.show import sort_key


class Table:
    """Numbers values as they are added. The same adds give the same `rows` in any process."""

    def __init__(self) -> None:
        self.rows: list[Any] = []
        self._index: dict[Value, int] = {}

    def add(self, value: Value) -> int:
        """The index of the value's row, which is added after its parts if it is new."""
        index = self._index.get(value)
        if index is None:
            row = self._row(value)
            index = self._index[value] = len(self.rows)
            self.rows.append(row)
        return index

    def _row(self, value: Value) -> object:
        if isinstance(value, Fn):
            items = dict(value.items())
            row: list[object] = ["f"]
            for index, key in self._add_unordered(items):
                row += index, self.add(items[key])
            return row
        if isinstance(value, frozenset):
            return ["s", *(index for index, _ in self._add_unordered(value))]
        if isinstance(value, tuple):
            return ["t", *map(self.add, value)]
        if isinstance(value, ModelValue):
            return ["m", value.name]
        if isinstance(value, Opaque):
            return ["o", value.text]
        return bool(value) if isinstance(value, Boolean) else value

    def _add_unordered(self, values: Iterable[Value]) -> list[tuple[int, Value]]:
        """The values with their indices, by index. Only new ones need the costly `sort_key`."""
        for value in sorted([value for value in values if value not in self._index], key=sort_key):
            self.add(value)
        return sorted([(self._index[value], value) for value in values])


def load_table(rows: object) -> list[Value]:
    """The value of each row. Raises `ValueError` unless the rows are such as `Table` writes."""
    if not isinstance(rows, list):
        raise ValueError("the table of values is not a list")
    values: list[Value] = []
    depths: list[int] = []
    for row in rows:
        depth = 0
        try:
            if type(row) is int or type(row) is str:
                value: Value = row
            elif type(row) is bool:
                value = TRUE if row else FALSE
            elif type(row) is not list or not row:
                raise ValueError("is not an integer, a string, a boolean or a tagged list")
            elif row[0] in ("m", "o"):
                value = _named(row)
            else:
                indices = row[1:]
                value = _compound(row[0], _parts(indices, values))
                depth = 1 + max(map(depths.__getitem__, indices), default=0)
                if depth > MAX_DEPTH:
                    raise ValueError(f"is nested more than {MAX_DEPTH} deep")
        except ValueError as error:
            raise ValueError(f"value {len(values)} {error}") from None
        values.append(value)
        depths.append(depth)
    return values


def _named(row: list[Any]) -> Value:
    if len(row) != 2 or type(row[1]) is not str or not row[1]:
        raise ValueError("needs one string after its tag")
    return ModelValue(row[1]) if row[0] == "m" else Opaque(row[1])


def _parts(indices: list[Any], values: list[Value]) -> list[Value]:
    known = len(values)
    parts = [values[index] for index in indices if type(index) is int and 0 <= index < known]
    if len(parts) != len(indices):
        raise ValueError("refers to something that is not an earlier value")
    return parts


def _compound(tag: object, parts: list[Value]) -> Value:
    if tag == "t":
        return tuple(parts)
    if tag == "s":
        elements = frozenset(parts)
        if len(elements) != len(parts):
            raise ValueError("repeats an element")
        return elements
    if tag == "f":
        items = dict(zip(parts[::2], parts[1::2], strict=False))
        if 2 * len(items) != len(parts):
            raise ValueError("needs one value for each key")
        return function(items)
    raise ValueError("has an unknown tag")
