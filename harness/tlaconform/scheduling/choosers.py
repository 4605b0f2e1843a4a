"""Who runs next: as recorded, at random, or in each way with few switches.

A run passes numbered *choice points*. At each, the first option is the usual one, such as to let
the same thread go on. A `Schedule` lists the points at which the run took another.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from random import Random
from typing import NamedTuple

Schedule = tuple[tuple[int, int], ...]
"""Pairs of a choice point and the option that is taken there."""
CLOCK = -1
"""The option to let time pass. A thread or a task goes by its own number."""


class Branch(NamedTuple):
    """An option that a run did not take."""

    point: int
    option: int
    is_preemption: bool


class Chooser:
    """Follows a schedule. Where that names no option that there is, it takes the usual one."""

    def __init__(self, schedule: Schedule = (), *, lists_branches: bool = False) -> None:
        self._wanted, self._lists_branches = dict(schedule), lists_branches
        self.point = 0
        self.taken: list[tuple[int, int]] = []
        """The schedule of the run so far."""
        self.preemptions = 0
        self.branches: list[Branch] = []

    def may_preempt(self) -> bool:
        """Pass a point at which the code could go on. Only if this is true, call `preempt`."""
        self.point += 1
        return self._lists_branches or self.point in self._wanted

    def preempt(self, options: Sequence[int]) -> int | None:
        """One of the things that could happen instead, or None to let the code go on."""
        option = self._pick(options, is_preemption=True) if options else None
        self.preemptions += option is not None
        return self._noted(option)

    def choose(self, options: Sequence[int]) -> int:
        """Pass a point at which one of the options must be taken."""
        if len(options) == 1:
            return options[0]
        self.point += 1
        option = self._noted(self._pick(options[1:], is_preemption=False))
        return options[0] if option is None else option

    def _pick(self, others: Sequence[int], *, is_preemption: bool) -> int | None:
        if self._lists_branches:
            self.branches += (Branch(self.point, option, is_preemption) for option in others)
        wanted = self._wanted.get(self.point)
        return wanted if wanted in others else None

    def _noted(self, option: int | None) -> int | None:
        if option is not None:
            self.taken.append((self.point, option))
        return option


class RandomChooser(Chooser):
    """Preempts at each point with a given probability, and takes any option where it must."""

    def __init__(self, random: Random, probability: float) -> None:
        super().__init__()
        self._random, self._probability = random.random, probability

    def may_preempt(self) -> bool:
        self.point += 1
        return self._random() < self._probability

    def _pick(self, others: Sequence[int], *, is_preemption: bool) -> int | None:
        position = int(self._random() * (len(others) + (not is_preemption)))
        return others[position] if position < len(others) else None


def systematic_choosers(most_preemptions: int) -> Iterator[Chooser]:
    """A chooser for each schedule, those with the fewest preemptions first.

    Each must have been used for a run before the next is asked for.
    """
    pending: list[tuple[int, int, Schedule]] = [(0, 0, ())]
    while pending:
        preemptions, length, schedule = heapq.heappop(pending)
        yield (chooser := Chooser(schedule, lists_branches=True))
        last = schedule[-1][0] if schedule else 0
        for point, option, is_preemption in chooser.branches:
            if point > last and (cost := preemptions + is_preemption) <= most_preemptions:
                heapq.heappush(pending, (cost, length + 1, (*schedule, (point, option))))


def random_choosers(random: Random) -> Iterator[Chooser]:
    """Endless choosers for one set of calls, which each aim at a few preemptions in a run."""
    points = 0
    while True:
        preemptions = random.choice((0.5, 1, 1, 2, 2, 3, 5))
        yield (chooser := RandomChooser(random, min(0.5, preemptions / points) if points else 0))
        points = max(1, chooser.point)


def varied_choosers(most_preemptions: int, count: int, random: Random) -> Iterator[Chooser]:
    """Each schedule with so many preemptions, or if those are too many, some and random ones."""
    systematic = systematic_choosers(most_preemptions)
    yield from islice(systematic, count // 2)
    if following := next(systematic, None):
        yield from islice(chain([following], random_choosers(random)), count // 2)
