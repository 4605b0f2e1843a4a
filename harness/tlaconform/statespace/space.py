"""The interface behind which a spec answers questions about its states."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from tlaconform.statespace.calls import Action, Call, Valuation
from tlaconform.statespace.origin import Origin
from tlaconform.values.model import Value


class Edge(NamedTuple):
    """One result of one call. Edges that differ only in their choices are one transition."""

    number: int
    source: int
    call: int
    """The position of the call in the state space's `calls`."""
    target: int


class Expression(NamedTuple):
    """TLA+ text that TLC evaluates in the scope of the root module."""

    text: str
    params: tuple[str, ...] = ()
    """The names in the text that get their values with each question."""


class OutOfTime(Exception):
    """A state space that asks TLC cannot have the edges of a state by its deadline."""


class StateSpace(ABC):
    """The states of a spec and the steps between them. States go by their numbers.

    A `Graph` holds all its answers. A `LiveSpace` asks a running TLC for each, so it may be
    infinite, and its `calls` grow as it learns of more.
    """

    origin: Origin
    variables: tuple[str, ...]
    constants: dict[str, Value]
    actions: dict[str, Action]
    calls: list[Call]
    initial: list[int]

    @abstractmethod
    def values_of(self, state: int) -> tuple[Value, ...]:
        """The values of a state's variables, in the order of `variables`."""

    @abstractmethod
    def is_explored(self, state: int) -> bool:
        """Whether the state's edges are known. A constraint or a bound may end the search there."""

    @abstractmethod
    def edges_from(self, state: int) -> list[Edge]:
        """Every result of every call that the spec enables in a state."""

    @abstractmethod
    def disabled_calls(self, state: int) -> tuple[int, ...]:
        """The calls that `Next` offers in a state and that the spec disables there."""

    @abstractmethod
    def evaluate(
        self,
        expression: Expression,
        state: int,
        target: int | None = None,
        arguments: Sequence[Value] = (),
    ) -> Value:
        """The value of an expression in a state, or on the step from there to `target`."""

    def valuation(self, state: int) -> Valuation:
        """The values of a state's variables, by their names."""
        return dict(zip(self.variables, self.values_of(state), strict=True))
