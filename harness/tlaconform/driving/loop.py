"""The one loop that drives the user's code.

A `Strategy` picks an event, the `World` performs it, and a `Referee` holds what the code then shows
against the spec. Nothing else performs an event, so a new way to pick them is only a new strategy.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Protocol, Self, TypeVar

from tlaconform.drivers.observation import Observation
from tlaconform.judging.judge import Candidates
from tlaconform.worlds.events import Event, ForetoldRun, Start
from tlaconform.worlds.world import AS_FORETOLD, World


class Referee(Protocol):
    """Follows one driver through the spec. For calls that come one at a time, it is a `Session`."""

    candidates: Candidates
    """The states of the spec that the code may be in."""

    def judge(self, event: Event, observation: Observation, /) -> bool:
        """Take in what an event showed, and say whether the driver can go on."""

    def judge_close(self, failure: Observation, /) -> None:
        """Take in that closing the driver has failed."""


_Referee = TypeVar("_Referee", bound=Referee)
_Referee_contra = TypeVar("_Referee_contra", bound=Referee, contravariant=True)


class Strategy(Protocol[_Referee_contra]):
    """Picks the events of one driver, from its start to its end.

    - Pick only moves that the spec has a verdict on, or correct code may be blamed.
      `Session.next_moves` lists some, and `MoveRules` knows the rest.
    - Come to an end. Nothing else limits the number of events.
    - Seed all chance, and keep nothing from one batch to the next, so that a check repeats.
    - Call the heartbeat's `rest` before planning for long, or that counts as code that hangs.
    """

    start: Start
    outlasts_waits: bool = False
    """Go on after a process has waited. Code may then keep a queue that the spec does not have."""

    def events(self, referee: _Referee_contra, /) -> Iterable[Event]:
        """The events after the start. The next is asked for only if the last one has agreed."""

    def learn(self, referee: _Referee_contra, /) -> None:
        """Take in how the driver has ended, for the sake of the drivers after it."""
        return


def drive(world: World, strategy: Strategy[_Referee], referee: _Referee) -> None:
    """Make a driver, perform the strategy's events until one disagrees, and close the driver."""
    try:
        _perform(world, chain([strategy.start], strategy.events(referee)), referee)
    finally:
        _close(world, referee)
    strategy.learn(referee)


def drive_foretold(
    world: World, run: ForetoldRun, new_referee: Callable[[ForetoldRun], _Referee]
) -> _Referee | None:
    """The same for a run that the spec foretells. It gets a referee only if it goes otherwise."""
    referee = None
    try:
        if (observation := world.perform(run, ())) is not AS_FORETOLD:
            (referee := new_referee(run)).judge(run, observation)
    finally:
        end = run.steps[-1][1] if run.steps else run.state_before(0)
        failure = world.close(referee.candidates[0] if referee else end)
    if failure:
        if referee is None:
            (referee := new_referee(run)).judge(run, Observation(moves_made=run.length))
        referee.judge_close(failure)
    return referee


def _perform(world: World, events: Iterable[Event], referee: Referee) -> None:
    for event in events:
        observation = world.perform(event, referee.candidates)
        if not referee.judge(event, observation):
            return


def _close(world: World, referee: Referee) -> None:
    if failure := world.close(referee.candidates[0]):
        referee.judge_close(failure)


class Stepper(Referee):
    """The loop for a caller that picks and judges each event itself. It closes the driver on exit.

    A repro test's lines do that, and so does binding, which has nothing to judge by yet.
    """

    close_failure: Observation | None = None

    def __init__(self, world: World, state: int = 0) -> None:
        """An error about code that hangs names the `state`."""
        self._world, self.candidates = world, (state,)
        self._observation = Observation()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        _close(self._world, self)

    def step(self, event: Event) -> Observation:
        _perform(self._world, [event], self)
        return self._observation

    def judge(self, event: Event, observation: Observation) -> bool:
        self._observation = observation
        return True

    def judge_close(self, failure: Observation) -> None:
        self.close_failure = failure
