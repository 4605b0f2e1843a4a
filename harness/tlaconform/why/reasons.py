"""The answer to "why", as data for the reports."""

from __future__ import annotations

from typing import NamedTuple

from tlaconform.errors import Location
from tlaconform.values.model import Value


class Reason(NamedTuple):
    """One part of the spec, on the way from an action or operator to the part that decides."""

    location: Location
    text: str
    """As the spec has it. It may have several lines, of which the first has lost its indent."""
    values: tuple[tuple[str, Value], ...] = ()
    """What TLC makes of its parts, by their text. For a use of a definition, of its parameters."""
    role: str = ""
    """What it does there, such as "is false"; empty for a part that only leads to the next."""
    definition: str = ""
    """The definition that the next reason is in, if this one applies it."""
    has_condition: bool = False
    """Its first value is that of the condition or the guard that has led to the next reason."""
    is_aside: bool = False
    """It is not on the way down, but settles the last condition on that way."""


class Why(NamedTuple):
    """The rule that a mismatch breaks."""

    reasons: tuple[Reason, ...] = ()
    """From the action down. The last one decides."""
    other_branches: int = 0
    """How many other ways through the action there are. These reasons are those of the nearest."""


UNKNOWN = Why()
"""The answer without TLC."""
