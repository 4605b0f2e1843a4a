"""Which schedules of some calls are worth a run.

Each run shows its races. A schedule is proposed for the reversal of each, unless some run has had
that already, so equivalent schedules are skipped. Accesses inside C are not seen, and independent
races are not combined. Random schedules make up for both, as far as chance goes.
"""

from __future__ import annotations

import heapq
import math
from collections import Counter
from collections.abc import Iterator
from itertools import count
from random import Random
from typing import NamedTuple

from tlaconform.scheduling.accesses import Level
from tlaconform.scheduling.choosers import (
    SPINS,
    Chooser,
    Decision,
    PriorityChooser,
    Schedule,
    point_at,
)
from tlaconform.scheduling.races import ANY_THREAD, Race, races_in

_CHANGES_OF_PRIORITY = (0, 1, 1, 1, 2, 2, 2, 3, 4)
_SHARE_OF_RACING_POINTS, _SHARE_WITH_LIBRARIES = 0.7, 0.1
_SHARE_OF_PROPOSALS = 0.75
_COST_OF_LIBRARIES = 2
_EFFECT, _MEMORY, _ORDER, _LOCK = range(4)
"""Among proposals of the same cost, the order of their kinds."""


class _Proposal(NamedTuple):
    cost: int
    """Its decisions, with more for one in a library or at a site that was proposed before."""
    kind: int
    number: int
    schedule: Schedule
    reversal: int | None = None
    sees_libraries: bool = False


class Exploration:
    """Gives choosers for one set of calls. Each must have had its run before the next is made."""

    def __init__(self, random: Random, like: Chooser | None = None) -> None:
        """Its schedules need no more than the run that they are to be `like`, if one is given."""
        self._random = random
        self._most_preemptions = max(1, like.preemptions) if like else math.inf
        self._most_decisions = len(like.decisions) + 1 if like else math.inf
        self._may_see_libraries = like is None or like.sees_libraries
        self._pending = [_Proposal(0, _ORDER, 0, ())]
        self._numbers = count(1)
        self._proposed: set[Schedule] = set()
        self._outcomes: set[int] = set()
        """The ways in which races have gone, or are about to be sent."""
        self._signatures: set[int] = set()
        self._proposals_at = Counter[int]()
        self._racing_points: dict[int, None] = {}
        self._visits: dict[int, int] = {}
        self._last: Chooser | None = None
        self._runs_without_news = self._spins = 0
        self._has_left_out_libraries = False

    @property
    def runs_without_news(self) -> int:
        """How many of the last runs were each equivalent to an earlier one."""
        self._learn()
        return self._runs_without_news

    @property
    def is_costly(self) -> bool:
        """Whether the next proposal has switches inside libraries, which earlier ones left out."""
        self._learn()
        return any(proposal.sees_libraries for proposal in self._pending[:1])

    def proposed_chooser(self) -> Chooser | None:
        """The most promising of the schedules that should differ from all so far, if any."""
        self._learn()
        while self._pending:
            proposal = heapq.heappop(self._pending)
            if proposal.reversal is None or proposal.reversal not in self._outcomes:
                self._outcomes.add(proposal.reversal or 0)
                self._last = Chooser((*proposal.schedule, (SPINS, self._spins)), is_observing=True)
                self._last.sees_libraries |= proposal.sees_libraries
                return self._last
        return None

    def random_chooser(self) -> Chooser:
        self._learn()
        changes = self._random.choice(_CHANGES_OF_PRIORITY) if self._visits else 0
        is_deep = self._may_see_libraries and self._random.random() < _SHARE_WITH_LIBRARIES
        points = [self._random_point(is_deep) for _ in range(changes)]
        self._last = PriorityChooser(self._random, points, self._spins)
        self._last.sees_libraries |= is_deep
        return self._last

    def _random_point(self, is_deep: bool) -> int:
        """A site is drawn first, so that a long loop does not crowd out the rest."""
        random, may_be_odd = self._random, is_deep or not self._has_left_out_libraries
        racing = [point for point in self._racing_points if may_be_odd or point % 2 == 0]
        if racing and random.random() < _SHARE_OF_RACING_POINTS:
            return random.choice(racing)
        sites = [site for site in self._visits if may_be_odd or site % 2 == 0]
        site = random.choice(sites or [*self._visits])
        return point_at(site, random.randint(1, self._visits[site]))

    def _learn(self) -> None:
        run, self._last = self._last, None
        if run is None:
            return
        races = races_in(run.touches)
        signature = hash((races.signature, *run.marks))
        is_new = signature not in self._signatures
        self._runs_without_news = 0 if is_new else self._runs_without_news + 1
        self._signatures.add(signature)
        self._visits |= run.visits
        self._spins = max(self._spins, run.spins)
        if run.has_left_out_libraries and not self._has_left_out_libraries:
            self._has_left_out_libraries = True
            if self._may_see_libraries:
                deep = _Proposal(_COST_OF_LIBRARIES, _LOCK, 0, (), sees_libraries=True)
                heapq.heappush(self._pending, deep)
        self._outcomes.update(race.outcome for race in races.found)
        for race in races.found:
            is_in_scope = run.sees_libraries or race.step.level is not Level.LIBRARY
            if is_in_scope and race.step.point and race.reversal not in self._outcomes:
                self._propose_reversal(run, race)
        self._propose_branches(run, is_new)

    def _propose_branches(self, run: Chooser, is_new: bool) -> None:
        """A task is best overtaken at its last answer before an effect. Most others are alike."""
        before_effects = {point for at, point in run.last_answers.items() if at < len(run.touches)}
        for branch in reversed(run.branches) if before_effects else run.branches:
            is_likely = branch.point in before_effects or not before_effects
            if branch.is_preemption and is_likely:
                self._racing_points[branch.point] = None
            if is_new and branch.time[1] == len(run.decisions):
                kind = _ORDER if branch.is_preemption else _MEMORY
                if branch.point in before_effects:
                    kind = _EFFECT
                self._propose(run, branch, kind, branch.is_preemption and not is_likely)

    def _propose_reversal(self, run: Chooser, race: Race) -> None:
        step, option = race.step, race.rival
        offers = run.offers.get(step.point)
        if offers is None:
            self._racing_points[step.point] = None
        elif option not in offers:
            if step.level is not Level.OUTSIDE and option != ANY_THREAD:
                return
            option = offers[0]
        earlier = [e for e in run.decisions if e.time[0] <= race.position and e.point != step.point]
        decision = Decision(step.point, option, offers is None, (race.position, len(earlier)))
        kind = _LOCK if race.is_for_lock else _EFFECT if step.level is Level.OUTSIDE else _MEMORY
        is_unlikely = step.level is Level.LIBRARY and not race.is_for_lock
        extra = is_unlikely + self._proposals_at[step.site].bit_length() // 2
        if self._propose(run, decision, kind, extra, race.reversal):
            self._proposals_at[step.site] += 1

    def _propose(
        self,
        run: Chooser,
        last: Decision,
        kind: int,
        extra_cost: int = 0,
        reversal: int | None = None,
    ) -> bool:
        """Add the schedule that follows a run up to a decision, and say whether that is new."""
        decisions = [*run.decisions[: last.time[1]], last]
        schedule = tuple(decision[:2] for decision in decisions)
        preemptions = sum(decision.is_preemption for decision in decisions)
        is_too_long = preemptions > self._most_preemptions or len(schedule) > self._most_decisions
        if is_too_long or schedule in self._proposed:
            return False
        self._proposed.add(schedule)
        cost, number = len(decisions) + extra_cost, next(self._numbers)
        is_deep = run.sees_libraries and self._has_left_out_libraries
        cost += is_deep * _COST_OF_LIBRARIES
        heapq.heappush(self._pending, _Proposal(cost, kind, number, schedule, reversal, is_deep))
        return True


def varied_choosers(most: int, patience: int, like: Chooser | None = None) -> Iterator[Chooser]:
    """The proposed schedules, and then random ones until `patience` in a row bring nothing new."""
    exploration = Exploration(Random(0), like)
    for number in range(most):
        if number < most * _SHARE_OF_PROPOSALS and (chooser := exploration.proposed_chooser()):
            yield chooser
        elif exploration.runs_without_news < patience:
            yield exploration.random_chooser()
        else:
            return
