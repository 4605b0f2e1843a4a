"""The search for a run of nodes that disagrees with the spec: what it tries, and when it ends."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Mapping
from itertools import chain, count
from random import Random
from typing import NamedTuple

from tlaconform.driving.context import GRACE
from tlaconform.driving.nodes.leads import Leads
from tlaconform.driving.nodes.mismatches import mismatch_of, undecided
from tlaconform.driving.nodes.runs import NodeRunner, Trial
from tlaconform.driving.nodes.scheduled_run import Limits, Opening
from tlaconform.driving.nodes.schedules import Schedule
from tlaconform.driving.nodes.shrinking import RunShrinker
from tlaconform.driving.nodes.sites import Sites
from tlaconform.driving.work import Channel, Finding
from tlaconform.judging.gap import Gap, Reason

_TURNS, _TURNS_OF_A_LONG_RUN = 300, 3000
_LONG_RUN, _RUN_THAT_LOOKS_AHEAD = 10, 3
"""Every so many-th run is long, or lets time go on where the spec has come to an end."""
_MOST_TURNS_OF_A_REPETITION = 100_000


class Allowance(NamedTuple):
    """When a search ends."""

    runs: float = math.inf
    seconds: float = math.inf
    least_runs: int = 1
    """So many are made even if they take up to three times those seconds."""
    runs_without_news: float = math.inf
    """It ends after so many runs in a row that take no new transition of the spec."""
    is_budget: bool = False
    """The seconds also cut a run short."""


class RunSearch:
    """One batch of runs. It ends at its first failure, which it shrinks and reports."""

    def __init__(
        self, runner: NodeRunner, channel: Channel, files: Mapping[str, str], batch: int, seed: str
    ) -> None:
        self._runner, self._channel, self._files = runner, channel, files
        self._batch, self._random = batch, Random(f"{seed} {batch}")
        self._sites = Sites()
        self._edges: set[int] = set()
        self._leads = Leads(self._random)
        self._runs = self._last_news = 0
        self._deadline = math.inf

    def run(self, allowance: Allowance, first: Schedule | None = None) -> None:
        """A `first` schedule is followed as it is. An edit of the code shifts it, so more come."""
        started = time.monotonic()
        self._deadline = started + (allowance.seconds if allowance.is_budget else math.inf)
        children = self._runner.world.children
        children.are_quiet = self._batch > 0  # what one run prints is enough
        for trial in self._trials(first):
            children.are_quiet = True
            if self._runner.graph.is_cut_off:
                return
            self._log(trial)
            if trial.symptom or trial.referee.refusal:
                self._report(trial, is_shrunk=first is not None and self._runs == 1)
                return
            seconds = allowance.seconds * (3 if self._runs < allowance.least_runs else 1)
            is_dry = self._runs - self._last_news >= allowance.runs_without_news
            if self._runs >= allowance.runs or is_dry or time.monotonic() - started > seconds:
                return

    def _trials(self, first: Schedule | None) -> Iterator[Trial]:
        runner, random = self._runner, self._random
        if first:
            yield runner.follow(first, Limits(_MOST_TURNS_OF_A_REPETITION, self._is_late))
        for number in count(self._batch):
            turns = _TURNS if number % _LONG_RUN < _LONG_RUN - 1 else _TURNS_OF_A_LONG_RUN
            limits = Limits(turns, self._is_late, number % _RUN_THAT_LOOKS_AHEAD == 0)
            if schedule := self._leads.shorter_stall():
                yield runner.follow(schedule, limits)
            else:
                opening = self._leads.opening() or Opening(runner.new_schedule(random))
                yield runner.vary(opening, limits, random, self._sites)

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline or self._runner.graph.is_cut_off

    def _log(self, trial: Trial) -> None:
        """The steps of the behaviour that explains a run count as checked."""
        referee, log = trial.referee, self._channel.log
        self._runs += 1
        hops = referee.explanation.hops if referee.explanation else ()
        if new := {edge.number for edge in chain(*hops)} - self._edges:
            self._edges |= new
            self._last_news = self._runs
            log.checked += new
            log.gaps += self._several_steps(trial)
            log.shown += self._runner.facts.variables
        self._leads.learn(trial.strategy)
        log.schedules.append(trial.strategy.start.state)
        log.crashes += [str(node) for node in referee.killed]
        log.changing_runs += [referee.changes] * bool(referee.changes and any(hops))

    def _several_steps(self, trial: Trial) -> Iterator[Gap]:
        """An event that only a detour explains may be one transaction, or may be a fault."""
        referee, graph = trial.referee, self._runner.graph
        assert referee.explanation is not None
        facts, earlier = referee.facts, referee.sights
        for before, after, hop in zip(
            earlier, earlier[1:], referee.explanation.hops[1:], strict=False
        ):
            kept = before.shown & after.shown
            changed = len(after.shown - before.shown)
            is_detour = any(
                facts.misfits(kept, edge.target)
                or facts.misfits(after.shown, edge.target)
                + facts.misfits(before.shown, edge.target)
                > changed
                for edge in hop
            )
            if is_detour and len(before.shown) == len(after.shown):
                names = dict.fromkeys(graph.calls[edge.call].action.name for edge in hop)
                yield Gap(Reason.SEVERAL_STEPS, " then ".join(names))

    def _report(self, trial: Trial, *, is_shrunk: bool) -> None:
        runner, place = self._runner, (self._batch, -1)
        if not trial.symptom:
            self._channel.report(Finding("undecided", place, (0,), undecided(runner, trial)))
            return
        if not is_shrunk:
            trial = RunShrinker(runner, trial, self._deadline + GRACE).shrink()
        mismatch = mismatch_of(runner, trial, self._files, self._runs)
        rank = (*trial.schedule.counts, trial.strategy.length, self._batch)
        self._channel.report(Finding(trial.symptom, (0, -1), rank, mismatch))
