"""A live state space for a driver, in which a set that TLC cannot list has a few *witnesses*.

Each state has witnesses of its own, so its edges do not multiply with all that a long run shows.
When the code shows a value that was not among them, the state gets further edges.
"""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Iterable
from functools import cache

from tlaconform.actions.machine import Machine
from tlaconform.explore.choices import choices_of
from tlaconform.explore.evaluator import Evaluator
from tlaconform.explore.failures import TlcError
from tlaconform.explore.live import LiveSpace
from tlaconform.explore.samples import Samples
from tlaconform.statespace.space import Edge, OutOfTime
from tlaconform.tlc.focus import NO_FOCUS, Focus
from tlaconform.tlc.link import Steps
from tlaconform.values.model import Value
from tlaconform.values.parts import all_parts, fits_tlc
from tlaconform.values.show import sort_key

_SECONDS_FOR_A_STEP = 40e-6
"""About what it takes to make an edge and a move of one step of TLC's answer."""


class WitnessedSpace(LiveSpace):
    """For a machine that `narrows`. A state may lack some of its edges: see `graph.unlisted`."""

    def __init__(self, machine: Machine, evaluator: Evaluator, most_initial: int) -> None:
        super().__init__(machine, evaluator, most_initial)
        self.graph.choices = choices_of(machine)
        self._samples = cache(
            lambda number: Samples(machine.quantifiers[number], machine.model, self.constants)
        )
        self._shown: Collection[Value] | None = ()
        """The further witnesses of the next question; None if it is to have only small ones."""
        self._takes_samples = True
        self._told: list[Value] | None = None
        """The witnesses that TLC has."""
        self._deadline = math.inf

    def end_by(self, deadline: float) -> None:
        """Have a question raise `OutOfTime` at this time of the monotonic clock, at the latest."""
        self._deadline = deadline
        self.link.end_by(deadline)

    def edges_from(self, state: int) -> list[Edge]:
        """Witnesses near a state's numbers let them double with each step, until they overflow.

        That is our doing and no fault of the spec, so a walk ends where even small ones overflow.
        """
        for self._shown in (), None:
            try:
                return super().edges_from(state)
            except TlcError as error:
                if not (self.link.unlisted and error.failure.kind == "overflow"):
                    raise
        self._admitted.discard(state)
        return []

    def try_values(self, state: int, shown: Collection[Value]) -> None:
        """Give a state the edges that it has with these witnesses too. TLC must take them all."""
        self.edges_from(state)
        self._amend(state, shown)

    def try_only(self, state: int, shown: Collection[Value]) -> None:
        """The same, but no samples are added to these witnesses."""
        self._shown, self._takes_samples = shown, False
        try:
            if self.graph.is_explored(state):
                self._amend(state, shown)
            else:
                super().edges_from(state)
        finally:
            self._takes_samples = True

    def _amend(self, state: int, shown: Collection[Value]) -> None:
        if self.graph.is_explored(state) and self.link.unlisted:
            self._shown = shown
            steps = self.ask_steps(state)
            self._rename_false_stutters(steps)
            pairs = zip(self.labels.taken_calls(steps.labels), steps.targets, strict=True)
            is_left_out = self.labels.is_left_out or (lambda _: False)
            self.graph.amend(
                state, [pair for pair in pairs if not is_left_out(self.calls[pair[0]])]
            )

    def ask_steps(
        self, state: int, labels: Iterable[int] | None = None, focus: Focus = NO_FOCUS
    ) -> Steps:
        """A set turns out to be unlisted as TLC gets there, so then it is asked again."""
        unlisted = self.graph.unlisted
        while time.monotonic() < self._deadline:
            unlisted |= self.link.unlisted
            try:
                if unlisted and (witnesses := self._witnesses(state)) != self._told:
                    self.set_witnesses(witnesses)
                    self._told = witnesses
                steps = super().ask_steps(state, labels, focus)
            except TlcError as error:
                if error.failure.kind == "timeout" and time.monotonic() >= self._deadline:
                    break
                raise
            if time.monotonic() + _SECONDS_FOR_A_STEP * len(steps.labels) > self._deadline:
                break
            if self.link.unlisted <= unlisted:
                return steps
        raise OutOfTime

    def _witnesses(self, state: int) -> list[Value]:
        if not self._takes_samples:
            return sorted(self._shown or (), key=sort_key)
        pools: list[Collection[Value]] = [()]
        if self._shown is not None:
            pools = [all_parts(self.values_of(state)), *filter(None, [self._shown])]
        samples = map(self._samples, self.graph.unlisted)
        found = {value for each in samples for pool in pools for value in each.near(pool)}
        return sorted(filter(fits_tlc, found.union(self._shown or ())), key=sort_key)
