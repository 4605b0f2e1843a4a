"""Putting the virtual clock of nodes behind PostgreSQL's `now()`.

A query's `now()` becomes the value of a setting of its session, which is set right before each use.
So a statement that is prepared once still follows the clock.
"""

from __future__ import annotations

import re
from datetime import UTC, datetime
from functools import lru_cache

_TRANSACTION, _STATEMENT = "tlaconform.transaction_time", "tlaconform.statement_time"
_READING = "(SELECT coalesce(nullif(current_setting('{}', true), '')::timestamptz, now()) AS now)"
_READINGS = {
    _READING.format(_TRANSACTION): "now()",
    _READING.format(_STATEMENT): "clock_timestamp()",
}
_QUERY = re.compile(r"[\s(]*(select|insert|update|delete|merge|with|values)\b", re.IGNORECASE)
_PRESENT = re.compile(
    r"""'[^']*'|"[^"]*"|--[^\n]*|\$(?P<tag>[a-z_]*)\$.*?\$(?P=tag)\$|(?<![\w.])(?:"""
    r"(?P<transaction>now\(\)|transaction_timestamp\(\)|current_timestamp\b(?!\s*\())"
    r"|(?P<statement>(?:clock|statement)_timestamp\(\)))",
    re.IGNORECASE | re.DOTALL,
)
"""A reading of the clock; or a string, a name or a comment, which must stay as it is."""
DATED_COLUMNS = (
    "SELECT coalesce(string_agg(DISTINCT attname || CASE WHEN pg_get_expr(adbin, adrelid) ~ '[+]'"
    " THEN '+' ELSE '' END, ' '), '') FROM pg_attrdef JOIN pg_attribute"
    " ON attrelid = adrelid AND attnum = adnum"
    " WHERE pg_get_expr(adbin, adrelid) ~* 'now[(]|_timestamp'"
)
"""The columns whose default is the server's own time, with a `+` if something is added to that."""


@lru_cache(1000)
def on_the_virtual_clock(statement: str) -> str:
    """A definition stays as it is, since it outlives the run."""

    def reading(found: re.Match[str]) -> str:
        if found["transaction"]:
            return _READING.format(_TRANSACTION)
        return _READING.format(_STATEMENT) if found["statement"] else found[0]

    return _PRESENT.sub(reading, statement) if _QUERY.match(statement) else statement


def as_written(statement: str, *, without_readings: bool = False) -> str:
    for reading, original in _READINGS.items():
        statement = statement.replace(reading, "" if without_readings else original)
    return statement


def setting_of(transaction_time: float, statement_time: float) -> str:
    times = {_TRANSACTION: transaction_time, _STATEMENT: statement_time}
    return ";".join(f"SET {name} = '{datetime.fromtimestamp(t, UTC)}'" for name, t in times.items())


def goes_by_a_default(statement: str, dated_columns: str) -> bool:
    """Whether a statement may take a row for old because the server has dated it by its own clock.

    That is so if it reckons with such a column, or compares a deadline that the server has set.
    """
    conditions = re.split(
        r"(?i)\b(?:and|or|where|set|order|returning|from|when|then)\b|,", statement
    )
    for column in dated_columns.split():
        name = re.compile(rf"\b{re.escape(column.rstrip('+'))}\b", re.IGNORECASE)
        for condition in filter(name.search, conditions):
            if re.search("[<>]", condition) and re.search("[+-]", condition + column):
                return True
    return False
