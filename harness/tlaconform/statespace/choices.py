"""The names that `Next` chooses with `\\E`, of which a graph may lack some values."""

from __future__ import annotations

from typing import NamedTuple

from tlaconform.errors import Location
from tlaconform.statespace.calls import Call
from tlaconform.values.model import Value

RESULT = "the result"
"""Stands among the variables for what `returns` gives. No variable has this name."""


class Choice(NamedTuple):
    """One name that one branch of `Next` chooses from a set."""

    quantifier: int
    """The number by which the link says that it cannot list the set."""
    name: str
    text: str
    """Such as `b \\in Ballot`."""
    location: Location
    branch: Call
    arguments: frozenset[tuple[str, int]]
    """Each definition in the branch's chain that has the value for an argument, and where."""
    constants: tuple[str, ...]
    """Those by which the config decides the set."""
    holders: frozenset[frozenset[str]]
    """For each way through the branch, the variables whose next values have the value in them.

    There is no way if the branch does not use the name.
    """

    def value_in(self, call: Call) -> Value | None:
        """What a call has chosen, if it is one of this branch."""
        return dict(call.choices).get(self.name) if call.names == self.branch.names else None
