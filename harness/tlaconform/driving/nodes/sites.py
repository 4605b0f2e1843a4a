"""Where a random run of nodes has its faults and its chosen switches.

A fault at a fixed rate would nearly always come early in a run, or in a poll. So a run draws the
*sites* for its faults beforehand, from the places in the code that earlier runs have come to.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable
from copy import copy
from random import Random
from typing import Literal

from tlaconform.scheduling.accesses import Access
from tlaconform.scheduling.nodes import Status

Activity = Literal["has just shown a change", "has lately written", "idle"]
_WEIGHTS: dict[Activity, float] = {
    "has just shown a change": 4,
    "has lately written": 1,
    "idle": 0.15,
}
_LEAST_WEIGHT_OF_A_WRITE = 0.6
_SHARE_OF_AIMED_FAULTS, _CHANCE_AT_THE_SITE = 0.8, 0.6
_RATES = (0.02, 0.05, 0.1)
"""For a fault that is not aimed."""
_SHORTEST_SPAN, _LONGEST_SPAN = 0.002, 60.0
_SPANS_OF_A_FAULT = (0.5, 1, 1, 2, 2, 4)


class Sites:
    """What the runs of one search have seen and tried."""

    def __init__(self) -> None:
        self._weights: dict[Hashable, float] = {}
        self._hits: Counter[tuple[str, Hashable]] = Counter()
        self._spans: Counter[int] = Counter()
        """How often the code has gone by a length of time, by the nearest power of two."""

    def checkpoint(self) -> Callable[[], None]:
        """What puts all this back to how it is now."""
        saved = {name: copy(value) for name, value in vars(self).items()}
        return lambda: vars(self).update({name: copy(value) for name, value in saved.items()})

    def note_span(self, seconds: float) -> None:
        if _SHORTEST_SPAN <= seconds <= _LONGEST_SPAN:
            self._spans[round(math.log2(seconds))] += 1

    def some_seconds(self, random: Random) -> float:
        """A fault matters if it lasts about as long as one of the code's timers, or a few."""
        spans = self._spans or {0: 1}
        (power,) = random.choices([*spans], [*map(math.sqrt, spans.values())])
        return round(2.0**power * random.choice(_SPANS_OF_A_FAULT) * random.uniform(0.7, 1.4), 4)

    def note(self, site: Hashable, status: Status, activity: Activity) -> float:
        """How promising the site is at which a node stands."""
        writes = any(each.effect.access is Access.WRITE for each in status.pending)
        weight = max(_WEIGHTS[activity], _LEAST_WEIGHT_OF_A_WRITE * writes)
        self._weights[site] = max(weight, self._weights.get(site, 0))
        return weight

    def draw(self, fault: str, random: Random) -> Hashable:
        """One that has seldom been drawn for this kind of fault; or None, for any."""
        if not self._weights or random.random() > _SHARE_OF_AIMED_FAULTS:
            return None
        weights = [w / (1 + self._hits[fault, site]) for site, w in self._weights.items()]
        (site,) = random.choices([*self._weights], weights)
        self._hits[fault, site] += 1
        return site


class Aims:
    """The faults that one run has yet to have."""

    def __init__(self, sites: Sites, counts: dict[str, int], random: Random) -> None:
        self._random, self._rate = random, random.choice(_RATES)
        self._left = {
            fault: [sites.draw(fault, random) for _ in range(count)]
            for fault, count in counts.items()
        }
        self._due: Hashable = None

    def is_due(self, fault: str, site: Hashable, weight: float, share: float = 1) -> bool:
        """Whether one is to come where a node stands. It is left until it is `taken`."""
        if not self._left[fault]:
            return False
        self._due = site if site in self._left[fault] else None
        chance = self._rate * weight if self._due is None else _CHANCE_AT_THE_SITE
        return self._due in self._left[fault] and self._random.random() < share * chance

    def taken(self, fault: str) -> None:
        self._left[fault].remove(self._due)
