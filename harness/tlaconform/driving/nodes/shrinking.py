"""Looking for a run of nodes that fails alike, with the fewest faults, switches and turns."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from random import Random

from tlaconform.drivers.nodes import NETWORK_FAULTS
from tlaconform.driving.nodes.leads import Leads
from tlaconform.driving.nodes.runs import NodeRunner, Trial
from tlaconform.driving.nodes.scheduled_run import Limits, Opening
from tlaconform.driving.nodes.schedules import Decision, Schedule
from tlaconform.driving.nodes.sites import Sites
from tlaconform.driving.nodes.weather import SECONDS_TO_OVERTAKE, Weather

_MOST_RUNS, _SECONDS, _SHARE_OF_A_BUDGET = 1000, 12.0, 0.1
_SECONDS_BESIDE_TLC = 3.0
"""Where TLC follows the code, it takes a while longer to judge the shrunk run."""
_SHIFTS = (0, 1, 2)
"""By how many turns the one switch may be later that takes the place of two."""
_SHORT_STALLS = (0.01, 3.0)
_FEW_FAULTS, _EARLY_TURNS, _SINGLE_MISHAPS = 3, 20, 50
_SWITCHES = ("switch", "thread", "together")
_GROUPS = (
    _SWITCHES,
    ("stall",),
    *((fault,) for fault in NETWORK_FAULTS),
    ("crash", "late crash"),
)
"""The kinds of decisions that are first left out all at once."""
_NEW_RUNS, _NEW_RUNS_WITH_A_NETWORK = 80, 25
"""How many random runs look for the same failure without some kind of fault."""


class RunShrinker:
    """A decision goes by a node's turns, so leaving one out may shift those after it."""

    def __init__(self, runner: NodeRunner, failed: Trial, sites: Sites, deadline: float) -> None:
        self._runner, self.best, self._symptom = runner, failed, failed.symptom
        seconds = _SECONDS_BESIDE_TLC if runner.judge.is_beside_tlc else _SECONDS
        if deadline < math.inf:
            seconds = max(seconds, _SHARE_OF_A_BUDGET * (deadline - time.monotonic()))
        self._deadline = min(deadline, time.monotonic() + seconds)
        self._runs, self._random = 0, Random(failed.schedule.seed)
        self._sites, self._tried = sites, set[Schedule]()

    def shrink(self) -> Trial:
        self._leave_out_decisions()
        while self._do_with_one_mishap() or self._do_without_faults():
            self._leave_out_decisions()
        return self.best

    def _leave_out_decisions(self) -> None:
        best = None
        while best is not self.best and not self._is_spent():
            best = self.best
            for unwanted, instead in self._changes():
                decisions = self.best.schedule.decisions
                if not set(unwanted).isdisjoint(decisions):
                    self._try(_replaced(decisions, unwanted, instead))

    def _changes(self) -> Iterator[tuple[Sequence[Decision], Sequence[Decision]]]:
        """Some decisions, and what may take their place. Each goes by the best run so far."""
        for kinds in _GROUPS:
            yield [each for each in self.best.schedule.decisions if each.kind in kinds], ()
        size = len(self.best.schedule.decisions)
        while size := size // 2:
            decisions = self.best.schedule.decisions
            for start in reversed(range(0, len(decisions), size)):
                yield decisions[start : start + size], ()
        for decision in self.best.schedule.decisions:
            yield from (([decision], [milder]) for milder in self._milder(decision))
        for pair in pairwise(e for e in self.best.schedule.decisions if e.kind == "switch"):
            turns = sorted({each.turn + shift for each in pair for shift in _SHIFTS})
            for node, turn in product(sorted({each.node for each in pair}), turns):
                yield pair, [Decision(node, turn, "switch")]
        if self.best.strategy.has_network:
            yield from self._earlier_faults()

    def _earlier_faults(self) -> Iterator[tuple[Sequence[Decision], Sequence[Decision]]]:
        """A fault may do by itself, or sooner, if it strikes another turn or another packet."""
        decisions = self.best.schedule.decisions
        faults = [each for each in decisions if each.kind not in _SWITCHES]
        for fault in reversed(faults) if len(faults) <= _FEW_FAULTS else ():
            turns = range(min(fault.turn + 3 * bool(faults[1:]), _EARLY_TURNS))
            yield from ((decisions, [fault._replace(turn=turn)]) for turn in turns)

    def _milder(self, decision: Decision) -> Iterator[Decision]:
        """A crash may only have kept its node out of the way, and so may a stall."""
        if decision.is_crash or decision.kind == "stall":
            yield Decision(*decision[:2], "switch")
        for seconds in _SHORT_STALLS if decision.kind == "stall" else ():
            yield from [decision._replace(seconds=seconds)] * (seconds < decision.seconds)
        if decision.kind in ("delay", "duplicate") and decision.seconds > SECONDS_TO_OVERTAKE:
            yield decision._replace(seconds=SECONDS_TO_OVERTAKE)
        if decision.is_crash:
            for seconds in self._runner.faults.stall_seconds, *_SHORT_STALLS:
                yield Decision(*decision[:2], "stall", seconds)
            yield Decision(*decision[:2], "crash")

    def _do_with_one_mishap(self) -> bool:
        """One packet that is very late, or comes twice, may do what it takes many others to do."""
        first, faults, random = self.best, self._runner.faults, self._random
        if first.schedule.counts.faults < 2:
            return False
        kept = tuple(each for each in first.schedule.decisions if each.is_crash)
        weather = Weather(faults, random, self._sites)
        flights = first.referee.flights
        choices = [(each, mishap) for each in flights for mishap in faults.mishaps_of(each)]
        for choice in random.sample(choices, min(len(choices), _SINGLE_MISHAPS)):
            if self.best is first:
                self._try((*kept, weather.befalling(*choice)))
        return self.best is not first

    def _do_without_faults(self) -> bool:
        """Search anew, in case another order needs fewer crashes or no stall."""
        first, faults, random = self.best, self._runner.faults, self._random
        crashes, _, stalls, _ = first.schedule.counts
        faults = faults._replace(network=frozenset(first.schedule.faults))
        choices = [faults._replace(most_crashes=crashes - 1)] * bool(crashes)
        choices += [faults._replace(most_crashes=crashes, stall_seconds=0)] * bool(stalls)
        if faults.network:
            choices.append(faults._replace(most_crashes=crashes, network=frozenset()))
        for fewer in choices:
            leads = Leads(random)
            leads.learn(first.strategy)
            for _ in range(_NEW_RUNS_WITH_A_NETWORK if first.strategy.has_network else _NEW_RUNS):
                if self.best is not first or self._is_spent():
                    break
                if schedule := leads.shorter_stall():
                    trial = self._runner.follow(schedule, self._limits, fewer, "a glance")
                else:
                    opening = leads.opening() or Opening(first.schedule.without_decisions)
                    trial = self._runner.vary(
                        opening, self._limits, random, self._sites, fewer, "a glance"
                    )
                leads.learn(trial.strategy)
                self._take(trial)
        return self.best is not first

    @property
    def _limits(self) -> Limits:
        turns, looks_ahead = (
            2 * self.best.strategy.length + 50,
            self.best.strategy.limits.looks_ahead,
        )
        is_as_before = looks_ahead or not self.best.strategy.has_network
        return Limits(turns, lambda: time.monotonic() > self._deadline, is_as_before)

    def _is_spent(self) -> bool:
        return self._runs >= _MOST_RUNS or time.monotonic() > self._deadline

    def _try(self, decisions: tuple[Decision, ...]) -> None:
        schedule = self.best.schedule._replace(decisions=decisions)
        if schedule not in self._tried and not self._is_spent():
            self._tried.add(schedule)
            self._take(self._runner.follow(schedule, self._limits, effort="a glance"))

    def _take(self, trial: Trial) -> None:
        self._runs += 1
        is_better = trial.symptom == self._symptom and _size(trial) < _size(self.best)
        self.best = trial if is_better else self.best


def _replaced(
    decisions: Sequence[Decision], unwanted: Sequence[Decision], instead: Sequence[Decision]
) -> tuple[Decision, ...]:
    at = next(at for at, each in enumerate(decisions) if each in unwanted)
    return *decisions[:at], *instead, *(each for each in decisions[at:] if each not in unwanted)


def _size(trial: Trial) -> tuple[object, ...]:
    waits = sum(each.seconds for each in trial.schedule.decisions)
    return trial.referee.is_unproved, *trial.schedule.counts, waits, trial.strategy.length
