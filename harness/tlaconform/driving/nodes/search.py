"""The search for a run of nodes that disagrees with the spec: what it tries, and when it ends."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from functools import partial
from itertools import count
from random import Random
from typing import NamedTuple

from tlaconform.driving.context import GRACE
from tlaconform.driving.nodes.leads import Leads
from tlaconform.driving.nodes.mismatches import mismatch_of
from tlaconform.driving.nodes.runs import NodeRunner, Trial
from tlaconform.driving.nodes.scheduled_run import Limits, Opening
from tlaconform.driving.nodes.schedules import USUAL_TURNS, Schedule
from tlaconform.driving.nodes.shrinking import RunShrinker
from tlaconform.driving.nodes.sites import Sites
from tlaconform.driving.work import Channel, Finding
from tlaconform.judging.gap import Gap, Reason
from tlaconform.scheduling.network.packets import name_of

_TURNS_OF_A_LONG_RUN = 3000
_LONG_RUN, _RUN_THAT_LOOKS_AHEAD = 10, 3
"""Every so many-th run is long, or lets time go on where the spec has come to an end."""
_SHORTENING_BESIDE_TLC = 3
"""There a step is dear, and a long run may be beyond proof. So most runs are shorter."""
_OVERRUN, _OVERRUN_WITH_A_NETWORK = 3, 2.25
"""By what factor. Runs on a real server are slow, and long ones on a network have much in them."""
_SECONDS_FOR_A_SHORTER_RUN, _FEWEST_TURNS = 20.0, 30
_MOST_UNDECIDED = 3
"""A search goes on after so many undecided runs less one, since the next may be surely wrong."""


class Allowance(NamedTuple):
    """When a search ends."""

    runs: float = math.inf
    seconds: float = math.inf
    least_runs: int = 1
    """So many are made even if they take somewhat longer than those seconds."""
    runs_without_news: float = math.inf
    """It ends after so many runs in a row that take no new transition of the spec."""
    is_budget: bool = False
    """The seconds also cut a run short."""


class RunSearch:
    """One batch of runs. It ends at its first failure, which it shrinks and reports."""

    def __init__(self, runner: NodeRunner, channel: Channel, batch: int, seed: str) -> None:
        self._runner, self._channel = runner, channel
        self._batch, self._random = batch, Random(f"{seed} {batch}")
        self._sites = Sites()
        self._transitions: set[object] = set()
        self._leads = Leads(self._random)
        self._runs = self._last_news = self._undecided = 0
        self._deadline = self._seconds_of_a_run = math.inf
        self._most_turns = _TURNS_OF_A_LONG_RUN

    def run(self, allowance: Allowance, first: Schedule | None = None) -> None:
        """A `first` schedule is followed as it is. An edit of the code shifts it, so more come."""
        started = time.monotonic()
        self._deadline = started + (allowance.seconds if allowance.is_budget else math.inf)
        if self._runner.judge.is_beside_tlc:  # there one event may take seconds to explain
            self._seconds_of_a_run = allowance.seconds * _OVERRUN_WITH_A_NETWORK
        children = self._runner.world.children
        children.are_quiet = self._batch > 0  # what one run prints is enough
        for trial in self._trials(first):
            children.are_quiet = True
            if self._runner.graph.is_cut_off:
                return
            self._log(trial)
            if trial.referee.is_suspect and trial.referee.is_unproved and first is None:
                trial = self._shortest_suspect(trial)
            if self._has_failed(trial, is_shrunk=first is not None and self._runs == 1):
                return
            overrun = _OVERRUN_WITH_A_NETWORK if trial.strategy.has_network else _OVERRUN
            seconds = allowance.seconds * (overrun if self._runs < allowance.least_runs else 1)
            is_dry = self._runs - self._last_news >= allowance.runs_without_news
            if is_dry or self._runs >= allowance.runs or time.monotonic() - started > seconds:
                return

    def _trials(self, first: Schedule | None) -> Iterator[Trial]:
        runner, random = self._runner, self._random
        if first:
            yield runner.follow(
                first, Limits(first.turns_of_a_repetition, partial(self._is_late, math.inf))
            )
        for number in count(self._batch):
            is_long = number % _LONG_RUN == _LONG_RUN - 1
            turns = _TURNS_OF_A_LONG_RUN if is_long else USUAL_TURNS
            if runner.judge.is_beside_tlc and number % _RUN_THAT_LOOKS_AHEAD < 2:
                turns //= _SHORTENING_BESIDE_TLC
            turns = min(turns, self._most_turns)
            is_late = partial(self._is_late, time.monotonic() + self._seconds_of_a_run)
            limits = Limits(turns, is_late, number % _RUN_THAT_LOOKS_AHEAD == 0)
            if not (number or self._runs):  # what it prints is shown, so it has no faults
                yield runner.follow(runner.new_schedule(random), limits)
            elif schedule := self._leads.shorter_stall():
                yield runner.follow(schedule, limits)
            else:
                opening = self._leads.opening() or Opening(runner.new_schedule(random))
                yield runner.vary(opening, limits, random, self._sites)

    def _is_late(self, end_of_run: float) -> bool:
        return time.monotonic() > min(end_of_run, self._deadline) or self._runner.graph.is_cut_off

    def _log(self, trial: Trial) -> None:
        log, known = self._channel.log, len(self._transitions)
        self._runs += 1
        self._runner.judge.log(trial, log, self._transitions)
        if len(self._transitions) > known:
            self._last_news = self._runs
        log.shown += self._runner.facts.variables
        flights, faults = trial.referee.flights, self._runner.faults
        log.possible_faults += {
            mishap for flight in flights for mishap in faults.mishaps_of(flight)
        }
        log.possible_faults += ["partition"] if flights else []
        self._leads.learn(trial.strategy)
        log.schedules.append(trial.strategy.start.state)
        log.crashes += [str(node) for node in trial.referee.killed]
        refused = trial.referee.scene.network.refused.values()
        log.gaps += (Gap(Reason.NO_LISTENER, name_of(port.address)) for port in refused)

    def _shortest_suspect(self, suspect: Trial) -> Trial:
        """A long run may be beyond proof. So for a while, look for a shorter one that fails."""
        patience = min(self._deadline, time.monotonic() + _SECONDS_FOR_A_SHORTER_RUN)
        trials = self._trials(None)
        while suspect.referee.is_unproved and suspect.strategy.length > _FEWEST_TURNS:
            if time.monotonic() > patience:
                break
            self._most_turns = max(_FEWEST_TURNS, 2 * suspect.strategy.length // 3)
            trial = next(trials)
            is_shorter = trial.strategy.length < suspect.strategy.length
            if trial.symptom and (is_shorter or not trial.referee.is_unproved):
                suspect = trial
        self._most_turns = _TURNS_OF_A_LONG_RUN
        return suspect

    def _has_failed(self, trial: Trial, *, is_shrunk: bool) -> bool:
        """Report a run that has failed, and say whether that ends the search."""
        runner, first = self._runner, trial
        if trial.symptom and not is_shrunk:
            trial = RunShrinker(runner, first, self._sites, self._deadline + GRACE).shrink()
        if trial.referee.is_suspect:
            trial = self._decided(trial)
        if not (trial.symptom or trial.referee.is_undecided) and first.symptom:
            trial = self._decided(first)  # only the shrunk run has turned out to be right
        if trial.symptom:
            example = mismatch_of(runner, trial, self._runs)
            rank = (*trial.schedule.counts, trial.strategy.length, self._batch)
            self._channel.report(Finding(trial.symptom, (0, -1), rank, example))
            return True
        if trial.referee.is_undecided:
            error = runner.judge.undecided(trial)
            self._channel.report(Finding("undecided", (self._batch, -1), (0,), error))
            self._undecided += 1
            return self._undecided >= _MOST_UNDECIDED
        return False

    def _decided(self, trial: Trial) -> Trial:
        limits = trial.strategy.limits._replace(turns=trial.strategy.length, is_late=bool)
        return self._runner.follow(trial.schedule, limits, effort="the utmost")
