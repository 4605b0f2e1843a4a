"""How the steps that a file records relate to those of a spec."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TypeVar

from tlaconform.explore.live import LiveSpace
from tlaconform.judging.judge import Rules
from tlaconform.statespace.calls import STUTTER, Call, Frame
from tlaconform.statespace.space import Edge
from tlaconform.values.loose import Loose
from tlaconform.values.matching import Matcher

STUTTERING = Call((Frame(STUTTER),), optional=True)
"""The step that every spec allows, whether or not `Next` does."""

_Recorded = TypeVar("_Recorded")
_NOT_IN_NEXT = -1


class RecordedRules(Rules[_Recorded], ABC):
    """The rules for a log or a trace. Every recorded step did happen, so none is refused.

    The state of an observation is a mapping from some variables to their values as JSON holds them.
    """

    def __init__(self, space: LiveSpace) -> None:
        self.space = space
        self.matcher = Matcher()

    @abstractmethod
    def may_be(self, recorded: _Recorded, call: Call) -> bool:
        """Whether a recorded step can be this call."""

    def edges_of(self, state: int, recorded: _Recorded) -> list[Edge]:
        edges = [*self.edges_to_try(state, recorded), self.stutter(state)]
        return [edge for edge in edges if self.may_be(recorded, self.call_of(edge))]

    def edges_to_try(self, state: int, recorded: _Recorded) -> list[Edge]:
        """Some edges of `Next`, among which are all that the recorded step can be."""
        return self.space.edges_from(state)

    def forbids(self, state: int, recorded: _Recorded) -> bool:
        return True

    def fitting(self, shown: Mapping[str, Loose], states: Sequence[int]) -> list[int]:
        valuation = self.space.valuation
        return [state for state in states if self.matcher.all_fit(shown, valuation(state))]

    def stutter(self, state: int) -> Edge:
        return Edge(_NOT_IN_NEXT, state, _NOT_IN_NEXT, state)

    def call_of(self, edge: Edge) -> Call:
        return STUTTERING if edge.call == _NOT_IN_NEXT else self.space.calls[edge.call]
