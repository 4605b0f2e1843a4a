"""Which calls are run next, and on which schedule.

First each small scenario gets a few of its most promising schedules. Then three things take turns:
the small scenarios that are left, those that have further schedules to offer, and random ones.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache
from random import Random

from tlaconform.driving.concurrent.generation import ScenarioSource
from tlaconform.driving.concurrent.scenarios import Scenario
from tlaconform.scheduling.choosers import Chooser
from tlaconform.scheduling.exploration import Exploration

Runs = Iterator[tuple[Scenario, Chooser] | None]
"""None stands for a scenario that could not be made."""

_FIRST_VISIT, _LATER_VISIT, _RANDOM_VISIT = 6, 16, 12
"""How many schedules a scenario gets in a row."""
_MOST_REMEMBERED = 1000


class Agenda:
    """Each chooser that it gives must have had its run before the next is asked for."""

    def __init__(self, source: ScenarioSource, random: Random) -> None:
        self._source = source
        self._unfinished: deque[tuple[Scenario, Exploration]] = deque()
        self._exploration_of = lru_cache(_MOST_REMEMBERED)(lambda *calls: Exploration(random))
        self.runs_without_news = 0
        """How many of the last runs were each equivalent to an earlier one."""
        self.has_tried_each_sort = False
        """Each way in which two actions can meet has had its first schedules."""

    def runs(self, is_half_spent: Callable[[], bool]) -> Runs:
        small = self._source.small_scenarios()
        while True:
            if scenario := next(small, None):
                yield from self._visit(scenario, self._exploration(scenario), _FIRST_VISIT)
            self.has_tried_each_sort = self._source.has_offered_all_outlines
            if self.has_tried_each_sort or is_half_spent():
                if self._unfinished:
                    yield from self._visit(*self._unfinished.popleft(), _LATER_VISIT)
                yield from self._visit_at_random(self._source.random_scenario())

    def _exploration(self, scenario: Scenario) -> Exploration:
        return self._exploration_of(scenario.start, scenario.threads)

    def _visit(self, scenario: Scenario, exploration: Exploration, count: int) -> Runs:
        for _ in range(count):
            if count == _FIRST_VISIT and exploration.is_costly:
                break
            if (chooser := exploration.proposed_chooser()) is None:
                return
            yield scenario, chooser
            self._note_news(exploration)
        self._unfinished.append((scenario, exploration))

    def _visit_at_random(self, scenario: Scenario | None) -> Runs:
        """Random schedules take turns with the reversals of the races that those show."""
        if scenario is None:
            yield None
            return
        exploration = self._exploration(scenario)
        for number in range(_RANDOM_VISIT):
            chooser = exploration.proposed_chooser() if number % 2 else None
            yield scenario, chooser or exploration.random_chooser()
            self._note_news(exploration)

    def _note_news(self, exploration: Exploration) -> None:
        self.runs_without_news = self.runs_without_news + 1 if exploration.runs_without_news else 0
