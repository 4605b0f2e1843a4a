"""Judging mutants by a suite of operators, with as few runs of TLC as will do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import cast

from tlaconform.mutation.alone import judge_alone
from tlaconform.mutation.baseline import Baseline
from tlaconform.mutation.copies import Copier
from tlaconform.mutation.mutants import Candidate
from tlaconform.mutation.pool import finished
from tlaconform.mutation.results import Outcome
from tlaconform.mutation.sharing import Job, Scan, SharedRun
from tlaconform.mutation.verdicts import OperatorJudge
from tlaconform.operators.cases import CasesModule
from tlaconform.project.cache import CacheEntry

_BATCH = 120
"""Mutants in one run: enough to make TLC's start cheap, and few enough for steady progress."""


def judge_operators(
    baseline: Baseline, candidates: Sequence[Candidate], jobs: int
) -> Iterator[tuple[Candidate, Outcome]]:
    sharer = _Sharer(baseline)
    yield from sharer.judged(candidates, jobs)
    yield from judge_alone(baseline, sharer.alone, jobs)


class _Sharer:
    def __init__(self, baseline: Baseline) -> None:
        self.alone: list[Candidate] = []
        """The mutants that only a run of their own can judge."""
        self._baseline = baseline
        self._copier = Copier(baseline)
        self._judge = OperatorJudge(baseline)
        self._known = _Scans(baseline)
        self._waiting: list[Job] = []

    def judged(
        self, candidates: Sequence[Candidate], jobs: int
    ) -> Iterator[tuple[Candidate, Outcome]]:
        yield from self._settle(candidates)
        size = _BATCH
        while self._waiting:
            waiting, self._waiting = self._waiting, []
            batches = (waiting[at : at + size] for at in range(0, len(waiting), size))
            runs = (SharedRun(self._baseline, self._copier, each).run for each in batches)
            stuck = 0
            for batch, answer in finished(runs, jobs):
                self._known.add(answer.scans)
                for job in batch:
                    if job.candidate in answer.scans:
                        continue
                    if job.candidate is answer.culprit or len(batch) == 1:
                        self.alone.append(job.candidate)
                    else:
                        self._waiting.append(job)
                if not answer.scans and not answer.culprit:
                    stuck = max(stuck, len(batch))
                yield from self._settle([*answer.scans])
            if stuck:  # TLC failed before any mutant's turn: look for the cause in smaller runs
                size = max(1, stuck // 4)

    def _settle(self, candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, Outcome]]:
        """Judge those of which enough is known, and queue the others."""
        for candidate in candidates:
            place = candidate.target.place
            names = self._copier.operators(place)
            scans = self._known.of(candidate, names)
            changed = {name: scan.cases for name, scan in scans.items()}
            if outcome := self._judge.disagreement(changed):
                yield candidate, outcome
            elif missing := [n for n in names if n not in scans or not scans[n].complete]:
                hasty = all(scan.complete for scan in scans.values())
                self._waiting.append(Job(candidate, missing, hasty))
            elif len(names) < len(self._baseline.affected(place)):
                self.alone.append(candidate)
            else:
                yield candidate, self._judge.without_disagreement(changed)


class _Scans:
    """The cache, with an entry for each operator. New cases for one leave the others in force."""

    def __init__(self, baseline: Baseline) -> None:
        coverage = cast("CasesModule", baseline.coverage)
        self._entries = {
            name: CacheEntry(dict, baseline.model, "mutants", coverage.inputs(subject))
            for name, subject in baseline.compared.items()
        }
        self._scans: dict[str, dict[str, Scan]] = {
            name: entry.load() or {} for name, entry in self._entries.items()
        }
        """By operator and by the mutant's id."""

    def of(self, candidate: Candidate, names: list[str]) -> dict[str, Scan]:
        found = {name: self._scans[name].get(candidate.mutant.id) for name in names}
        return {name: scan for name, scan in found.items() if scan}

    def add(self, found: dict[Candidate, dict[str, Scan]]) -> None:
        for candidate, scans in found.items():
            for name, scan in scans.items():
                self._scans[name][candidate.mutant.id] = scan
        for name in {name for scans in found.values() for name in scans}:
            self._entries[name].store(self._scans[name])
