"""Looking for the fewest threads, calls and switches with which the code fails in the same way."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, permutations

from tlaconform.drivers.moves import Move
from tlaconform.driving.concurrent.scenarios import Scenario, scenario_of
from tlaconform.driving.concurrent.trials import Trial, Trials
from tlaconform.driving.strategies.schedule import Prelude
from tlaconform.scheduling.choosers import Chooser
from tlaconform.scheduling.exploration import varied_choosers

_SCHEDULES_PER_SCENARIO, _SCHEDULES_FOR_SWITCHES = 50, 300
_RUNS_WITHOUT_NEWS = 3
_SECONDS_FOR_CALLS, _SECONDS_FOR_SWITCHES = 8.0, 3.0

_Proposal = tuple[Prelude | None, Sequence[Sequence[Move]]]


class ScheduleShrinker:
    """A smaller scenario needs a schedule of its own, so each is searched for one that fails."""

    def __init__(self, trials: Trials, failed: Trial) -> None:
        self._trials, self._first, self._best = trials, failed, failed
        self._tried: set[object] = set()
        self._deadline = 0.0

    def shrink(self, *, keeps_calls: bool = False) -> Trial:
        """The smallest failing run that it finds, which may be the first."""
        latest = self._trials.context.deadline
        self._deadline = min(time.monotonic() + _SECONDS_FOR_CALLS, latest)
        self._drop_choices()
        while not keeps_calls and any(self._improves(*proposal) for proposal in self._proposals()):
            pass
        self._deadline = min(time.monotonic() + _SECONDS_FOR_SWITCHES, latest)
        self._drop_choices()
        if len(self._best.chooser.taken) > 1 or self._best.chooser.preemptions:
            choosers = varied_choosers(_SCHEDULES_FOR_SWITCHES, 0, self._best.chooser)
            found = self._search(self._best.scenario, choosers)
            self._best = min(self._best, found or self._best, key=_switches)
        return (self._best is not self._first and self._trials.confirmed(self._best)) or self._first

    def _proposals(self) -> Iterator[_Proposal]:
        trials, start = self._trials, self._best.scenario.start
        threads = [[*moves] for moves in self._best.scenario.threads]

        def replaced(changes: dict[int, list[Move]]) -> list[list[Move]]:
            return [changes.get(number, moves) for number, moves in enumerate(threads)]

        for number in range(len(threads)):
            yield start, replaced({number: []})
        for number, moves in enumerate(threads):
            for at in reversed(range(len(moves))):
                yield start, replaced({number: moves[:at] + moves[at + 1 :]})
        for number, moves in enumerate(threads):
            later = trials.start_after(start.state, start.is_restored, [*start.moves, moves[0]])
            yield later, replaced({number: moves[1:]})
        for one, other in permutations(range(len(threads)), 2):
            yield start, replaced({one: threads[one] + threads[other], other: []})
        for earlier in self._earlier_starts(start):
            yield earlier, threads

    def _earlier_starts(self, start: Prelude) -> Iterator[Prelude | None]:
        """The nearest states of all, the states on the way here, and the way with a gap in it."""
        trials, routes = self._trials, self._trials.context.graph.routes
        _, path = routes.path_to(state := start.candidates[0])
        for nearby in dict.fromkeys([*routes.order[:6], *(e.source for e in path[-6:]), state]):
            yield trials.start_near(nearby)
        for at in range(len(start.moves))[-8:]:
            moves = start.moves[:at] + start.moves[at + 1 :]
            yield trials.start_after(start.state, start.is_restored, moves)

    def _improves(self, start: Prelude | None, threads: Sequence[Sequence[Move]]) -> bool:
        busy = tuple(tuple(moves) for moves in threads if moves)
        if not (start and busy) or (start, busy) in self._tried:
            return False
        self._tried.add((start, busy))
        scenario = scenario_of(self._trials.context, start, busy)
        if scenario is None or scenario.size >= self._best.scenario.size:
            return False
        same = Chooser(self._best.chooser.taken)
        others = varied_choosers(_SCHEDULES_PER_SCENARIO, _RUNS_WITHOUT_NEWS, self._best.chooser)
        found = self._search(scenario, chain([same], others))
        if found:
            self._best = found
            self._drop_choices()
        return found is not None

    def _drop_choices(self) -> None:
        for at in reversed(range(len(self._best.chooser.taken))):
            taken = self._best.chooser.taken
            without = Chooser((*taken[:at], *taken[at + 1 :]))
            self._best = self._search(self._best.scenario, [without]) or self._best

    def _search(self, scenario: Scenario, choosers: Iterable[Chooser]) -> Trial | None:
        for chooser in choosers:
            if time.monotonic() > self._deadline:
                break
            trial = self._trials.run(scenario, chooser, self._first.patience)
            if trial and trial.failure == self._first.failure:
                return trial
        return None


def _switches(trial: Trial) -> tuple[int, int]:
    return trial.chooser.preemptions, len(trial.chooser.taken)
