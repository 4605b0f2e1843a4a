"""The question whether what nodes have shown keeps the config's invariants, and its answer."""

from __future__ import annotations

from typing import NamedTuple

from tlaconform.errors import TlaconformError
from tlaconform.statespace.calls import Valuation


class ShownStep(NamedTuple):
    """Each has only the variables that are shown whole."""

    before: Valuation
    """Those that are known for the moment right before the last change."""
    after: Valuation


class Ruling(NamedTuple):
    """By default, all is well."""

    violated: str = ""
    """The name of the first invariant or property that is false."""
    is_of_step: bool = False
    is_outside: bool = False
    """The state is beyond the config's constraints, so nothing is demanded of it."""
    error: TlaconformError | None = None
    """Why TLC cannot tell."""
