"""What earlier runs of nodes suggest for the next ones."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Hashable
from random import Random
from statistics import fmean

from tlaconform.driving.nodes.scheduled_run import Opening, ScheduledRun
from tlaconform.driving.nodes.schedules import Schedule

_SHARE_OF_SHORTER_STALLS, _SHARE_OF_NEW_STATES, _SHARE_OF_RARE_SITES = 0.35, 0.2, 0.3
_RECENT_RUNS, _PLENTY = 10, 0.15
"""With a network, runs are varied only while a smaller share of their states is new.

Until then a fresh run finds as much, and spends no time on repeating an earlier one.
"""


class Leads:
    """A run is varied where it has reached a new state of the spec, or code that few runs reach."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._by_state: dict[Hashable, Opening] = {}
        self._by_site: dict[Hashable, dict[Hashable, Opening]] = {}
        self._visits: Counter[Hashable] = Counter()
        """By site, how many runs have come there."""
        self._shorter_stalls: dict[Hashable, Schedule | None] = {}
        """None once it has been run."""
        self._yields: deque[float] = deque(maxlen=_RECENT_RUNS)
        """For each recent run with a network, the share of its states that were new."""

    def learn(self, run: ScheduledRun) -> None:
        openings = run.openings()
        if run.has_network:
            states = {opening.state for opening in openings}
            self._yields.append(len(states - self._by_state.keys()) / max(1, len(states)))
        self._visits.update({opening.site for opening in openings})
        for opening in openings:
            self._by_state.setdefault(opening.state, opening)
            self._by_site.setdefault(opening.site, {}).setdefault(opening.state, opening)
        for key, schedule in () if run.has_network else run.shorter_stalls.items():
            self._shorter_stalls.setdefault(key, schedule)

    def shorter_stall(self) -> Schedule | None:
        """At times, a run in which a stalled node goes on in a state that it has not yet met."""
        untried = [key for key, schedule in self._shorter_stalls.items() if schedule]
        if not untried or self._random.random() >= _SHARE_OF_SHORTER_STALLS:
            return None
        key = self._random.choice(untried)
        schedule, self._shorter_stalls[key] = self._shorter_stalls[key], None
        return schedule

    def opening(self) -> Opening | None:
        """At times, the start of an earlier run. States that were found late are preferred."""
        random, chance = self._random, self._random.random()
        if not self._by_state or chance >= _SHARE_OF_NEW_STATES + _SHARE_OF_RARE_SITES:
            return None
        if self._yields and fmean(self._yields) > _PLENTY:
            return None
        if chance < _SHARE_OF_NEW_STATES:
            openings = [*self._by_state.values()]
            return openings[int(len(openings) * math.sqrt(random.random()))]
        sites = [*self._by_site]
        (site,) = random.choices(sites, [self._visits[each] ** -2 for each in sites])
        return random.choice([*self._by_site[site].values()])
