"""Who runs next: as recorded, or at random.

A run passes *choice points*. At each, the first option is the usual one, such as to let the same
thread go on. A `Schedule` lists the points at which the run took another.

A point goes by its place in the code and by how often the run has been there. So it keeps its
number if a library does more or less work elsewhere, as when a cache is cold.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from random import Random
from typing import NamedTuple

from tlaconform.scheduling.accesses import Touch

Schedule = tuple[tuple[int, int], ...]
"""Pairs of a choice point and the option that is taken there."""
CLOCK = -1
"""The option to let time pass. A thread or a task goes by its own number."""
SPINS = 0
"""This is no point. Its option says for how many spins a preempted thread stays where it is."""
_BETWEEN_CALLBACKS, _FREE_CHOICE = 2, 4
"""The sites of the points that have no place in the code."""
_POINTS, _STRIDE = 2 * 499_999_993, 2 * 1_000_003
_RESHUFFLE = 0.5
"""How often a thread gets a new priority with its turn. Else its calls would always be in a row."""


def point_at(site: int, visit: int) -> int:
    """A choice point's number is above 0, has at most nine digits, and is odd if its site is."""
    return (site + visit * _STRIDE) % _POINTS + 2


class Decision(NamedTuple):
    """An option other than the usual one, at one point of a run."""

    point: int
    option: int
    is_preemption: bool
    time: tuple[int, int]
    """How many touches, and how many decisions that the run took, have come before."""


class Chooser:
    """Follows a schedule. Where that names no option that there is, it takes the usual one."""

    def __init__(self, schedule: Schedule = (), *, is_observing: bool = False) -> None:
        self._wanted, self.is_observing = dict(schedule), is_observing
        self.sees_libraries = any(point % 2 for point in self._wanted)
        """Switches may come inside libraries. The scheduler sets this if it costs little."""
        self.has_left_out_libraries = False
        self.spins, self._spins_outlasted = 0, 0
        self.point = 0
        """The last one that the run has passed."""
        self.visits: dict[int, int] = {}
        """How often it has come to each site."""
        self.decisions: list[Decision] = []
        """Those that it has taken."""

        # These are filled only if it `is_observing`, to tell which schedules are worth a try.
        self.touches: list[Touch] = []
        self.branches: list[Decision] = []
        """The decisions that it has not taken, and whose worth no touch can tell."""
        self.offers: dict[int, Sequence[int]] = {}
        """By point, the threads other than the chosen one that could go on at a free choice."""
        self.last_answers: dict[int, int] = {}
        """By the number of touches so far, the last point at which a loop waited for a server."""
        self.marks: list[Hashable] = []
        """What sets the run apart besides its races, such as the order in which calls end."""

    @property
    def taken(self) -> Schedule:
        """The schedule of the run so far."""
        return tuple(decision[:2] for decision in self.decisions)

    @property
    def preemptions(self) -> int:
        return sum(decision.is_preemption for decision in self.decisions)

    def is_wanted_at(self, site: int) -> bool:
        """Pass a point at which the code could go on, and say whether it is to be interrupted."""
        self.visits[site] = visit = self.visits.get(site, 0) + 1
        self.point = point = point_at(site, visit)
        return point in self._wanted

    def outlasts_spin(self, is_any_preempted: bool) -> bool:
        """Whether a thread that may be computing goes on. Else its length could hide a race."""
        if not is_any_preempted or self._spins_outlasted >= self._wanted.get(SPINS, 0):
            self.spins += 1
            return False
        if not self._spins_outlasted:
            self.decisions.append(Decision(SPINS, self._wanted[SPINS], False, self._time()))
        self._spins_outlasted += 1
        return True

    def preempt_thread(self, current: int, others: Sequence[int]) -> int:
        """Who goes on at such a point. If the wanted thread cannot, another may let it."""
        wanted = self._wanted[self.point]
        return self._decide(wanted if wanted in others else others[0], is_preemption=True)

    def next_thread(self, options: Sequence[int], *, is_always_tried: bool) -> int:
        """Pass a point at which no thread has the turn."""
        if len(options) == 1:
            self.point = 0
            return options[0]
        self.is_wanted_at(_FREE_CHOICE)
        option = self._pick_thread(options)
        if self.is_observing:
            self.offers[self.point] = [other for other in options if other != option]
            self._note_branches(options[1:] if is_always_tried else (), is_preemption=False)
        return option if option == options[0] else self._decide(option, is_preemption=False)

    def choose(self, options: Sequence[int]) -> int:
        """Pass a point at which one thing must happen to an event loop."""
        if len(options) == 1:
            return options[0]
        self.is_wanted_at(_FREE_CHOICE)
        self._note_branches(options[1:], is_preemption=False)
        self.marks.append(option := self._pick(options))
        return option if option == options[0] else self._decide(option, is_preemption=False)

    def interrupt_loop(self, options: Sequence[int], *, has_answer: bool = False) -> int | None:
        """Pass a point at which something may happen to an event loop; None if nothing does."""
        if not options:
            return None
        is_wanted = self.is_wanted_at(_BETWEEN_CALLBACKS)
        self._note_branches(options, is_preemption=True)
        if has_answer:
            self.last_answers[len(self.touches)] = self.point
        if not is_wanted or (option := self._pick_interruption(options)) is None:
            return None
        self.marks.append((self.point, option))
        return self._decide(option, is_preemption=True)

    def _pick(self, options: Sequence[int]) -> int:
        wanted = self._wanted.get(self.point, options[0])
        return wanted if wanted in options else options[0]

    def _pick_thread(self, options: Sequence[int]) -> int:
        return self._pick(options)

    def _pick_interruption(self, options: Sequence[int]) -> int | None:
        wanted = self._wanted[self.point]
        return wanted if wanted in options else None

    def _decide(self, option: int, *, is_preemption: bool) -> int:
        self.decisions.append(Decision(self.point, option, is_preemption, self._time()))
        return option

    def _note_branches(self, options: Sequence[int], *, is_preemption: bool) -> None:
        if self.is_observing:
            time = self._time()
            self.branches += (Decision(self.point, e, is_preemption, time) for e in options)

    def _time(self) -> tuple[int, int]:
        return len(self.touches), len(self.decisions)


class PriorityChooser(Chooser):
    """PCT, of Burckhardt and others (ASPLOS 2010), with the given points for changes of priority.

    Each thread has a random priority, and the highest goes on. At such a point, the thread that
    runs gets the lowest. What happens to an event loop is drawn evenly.
    """

    def __init__(self, random: Random, points: Collection[int], spins: int) -> None:
        super().__init__((*((point, 0) for point in points), (SPINS, spins)), is_observing=True)
        self._random, self._priorities = random, dict[int, float]()

    def preempt_thread(self, current: int, others: Sequence[int]) -> int:
        self._priorities[current] = -len(self.decisions) - 1
        return self._decide(max(others, key=self._priority), is_preemption=True)

    def _priority(self, thread: int) -> float:
        if thread not in self._priorities or thread == CLOCK:
            self._priorities[thread] = self._random.random()
        return self._priorities[thread]

    def _pick_thread(self, options: Sequence[int]) -> int:
        option = max(options, key=self._priority)
        if self._random.random() < _RESHUFFLE:
            del self._priorities[option]
        return option

    def _pick(self, options: Sequence[int]) -> int:
        return self._random.choice(options)

    def _pick_interruption(self, options: Sequence[int]) -> int | None:
        return self._random.choice(options)
