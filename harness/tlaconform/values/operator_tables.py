"""An operator as a value, which a case can give for a parameter that is an operator.

`[table |-> << <<"a", 1, FALSE>> >>, otherwise |-> TRUE]` is the operator of two parameters that is
FALSE for "a" and 1, and TRUE for all other arguments. The first row that fits gives the result.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tlaconform.values.model import Fn, Value
from tlaconform.values.types import Records, Sequences, ValueType, tuples_of

ROWS, OTHERWISE = "table", "otherwise"


class OperatorTable(NamedTuple):
    """Each row has the arguments, and then the result."""

    rows: tuple[tuple[Value, ...], ...]
    otherwise: Value

    def takes(self, arity: int) -> bool:
        return all(len(row) == arity + 1 for row in self.rows)


def table_in(value: Value) -> OperatorTable | None:
    """The operator that a value stands for, if it stands for one."""
    fields = dict(value.items()) if isinstance(value, Fn) else {}
    if fields.keys() != {ROWS, OTHERWISE} or not isinstance(given := fields[ROWS], tuple):
        return None
    rows = tuple(row for row in given if isinstance(row, tuple) and row)
    return OperatorTable(rows, fields[OTHERWISE]) if rows == given else None


def table_type(arguments: Sequence[ValueType], result: ValueType) -> Records:
    return Records({ROWS: Sequences(tuples_of([*arguments, result])), OTHERWISE: result})
