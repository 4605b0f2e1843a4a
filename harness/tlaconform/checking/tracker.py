"""Keeping track of the states of the spec that fit all that the code has shown.

The code may show only a part of its state, and a call may have several results. So at any time
there is a set of *candidates*: the states that the code may be in. It disagrees with the spec when
a call leaves none.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from tlaconform.checking.mismatch import Kind
from tlaconform.drivers.observation import Observation
from tlaconform.statespace.space import Edge

Candidates = tuple[int, ...]
_Asked = TypeVar("_Asked")
_Asked_contra = TypeVar("_Asked_contra", contravariant=True)


class Rules(Protocol[_Asked_contra]):
    """How calls and observations of one kind, such as a driver's, relate to a state space."""

    def edges_of(self, state: int, call: _Asked_contra, /) -> Sequence[Edge]:
        """The edges that the call may take from a state; none if the spec disables it there."""

    def forbids(self, state: int, call: _Asked_contra, /) -> bool:
        """Whether the code must refuse the call in a state where the spec disables it."""

    def fitting(self, shown: Any, states: Sequence[int], /) -> Sequence[int]:
        """Those of the states that fit the `state` of an observation."""


class Judgement(NamedTuple):
    """What the spec makes of one observation."""

    candidates: Candidates
    """The states that the code may be in now; none if it disagrees."""
    kind: Kind | None
    """How it disagrees, if it does."""
    allowed: Sequence[Edge]
    """The edges that the call might have taken."""
    taken: Sequence[Edge]
    """Those of them that fit the observation."""
    is_forbidden: bool
    """Every earlier candidate demands that the code refuse the call."""


def judge(
    rules: Rules[_Asked], candidates: Candidates, call: _Asked, observation: Observation
) -> Judgement:
    """The candidates after a call. Each candidate before it gives those of this table:

    | The call | In the candidate, the spec | Candidates, if they fit | Kind, if none is left |
    |---|---|---|---|
    | returned | enables it | the targets of its edges | `state` |
    | returned | disables it, and demands no refusal | the candidate itself | `accepted` |
    | returned | forbids it | none | `accepted` |
    | was refused | disables or forbids it | the candidate itself | `changed` |
    | was refused | enables it | none | `refused` |
    | raised another error | does either | none | `exception` |

    Where the candidates fall under several rows, the first of those rows gives the kind.
    """
    allowed: list[Edge] = []
    disabling = []
    for state in candidates:
        if edges := rules.edges_of(state, call):
            allowed += edges
        else:
            disabling.append(state)
    indifferent = [state for state in disabling if not rules.forbids(state, call)]
    is_forbidden = not allowed and not indifferent

    kind: Kind
    if observation.error is None:
        moving, staying, kind = allowed, indifferent, "state" if allowed else "accepted"
    elif observation.is_refusal:
        moving, staying, kind = [], disabling, "changed" if disabling else "refused"
    else:
        return Judgement((), "exception", allowed, (), is_forbidden)

    possible = [*dict.fromkeys([*(edge.target for edge in moving), *staying])]
    fitting = dict.fromkeys(rules.fitting(observation.state, possible) if possible else ())
    taken = [edge for edge in moving if edge.target in fitting]
    return Judgement(tuple(fitting), None if fitting else kind, allowed, taken, is_forbidden)


class Tracker(Generic[_Asked]):
    """The states of the spec that fit all observations so far."""

    __slots__ = ("_rules", "candidates")

    def __init__(self, rules: Rules[_Asked], candidates: Iterable[int]) -> None:
        self._rules = rules
        self.candidates: Candidates = tuple(candidates)

    def observe(self, call: _Asked, observation: Observation) -> Judgement:
        """Take in what a call showed. After a disagreement, the candidates stay as they were."""
        judgement = judge(self._rules, self.candidates, call, observation)
        self.candidates = judgement.candidates or self.candidates
        return judgement
