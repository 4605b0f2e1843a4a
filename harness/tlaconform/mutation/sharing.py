"""One run of TLC that compares many mutants' operators with the spec's, case by case."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

from tlaconform.actions.staging import Staging
from tlaconform.explore.evaluator import Evaluator
from tlaconform.explore.failures import TlcError
from tlaconform.mutation.baseline import Baseline
from tlaconform.mutation.copies import Copier
from tlaconform.mutation.mutants import Candidate
from tlaconform.mutation.pool import Stop
from tlaconform.statespace.space import Expression
from tlaconform.syntax.names import Definition
from tlaconform.traces.evaluation import Case, Evaluation
from tlaconform.values.model import is_finite

_FIRST_CHUNK = 16


class Job(NamedTuple):
    candidate: Candidate
    operators: list[str]
    hasty: bool
    """Stop at the first case that has another result, which nearly always settles it."""


class Scan(NamedTuple):
    """The cases of one operator on which a mutant differs, with the mutant's results."""

    cases: tuple[Case, ...]
    complete: bool


@dataclass
class Answer:
    scans: dict[Candidate, dict[str, Scan]] = field(default_factory=dict)
    """Of the mutants whose turn came to its end."""
    culprit: Candidate | None = None
    """The mutant in whose turn TLC failed."""


class SharedRun:
    def __init__(self, baseline: Baseline, copier: Copier, jobs: Sequence[Job]) -> None:
        self.jobs = jobs
        operators = cast("Evaluation", baseline.behaviour).operators
        self._cases = {each.name: each.cases for each in operators}
        staging = Staging(baseline.model.spec)
        staging.evaluate_eagerly(baseline.lazy_functions)  # for the copies too
        self._copies: dict[tuple[Candidate, str], Expression] = {}
        for candidate, names, _ in jobs:
            renamed = copier.copy(candidate, names, staging)
            for name in names:
                subject = baseline.compared[name]
                original = subject.definition
                copy = Definition(replace(original.unit, name=renamed[original]), original.scope)
                application = replace(subject, definition=copy).application(staging.prefix)
                self._copies[candidate, name] = application
        self._listings = [*dict.fromkeys(baseline.compared[n].listing for _, n in self._copies)]
        expressions = [*self._listings, *self._copies.values()]
        self._evaluator = Evaluator(
            baseline.model, expressions, staging=staging, timeout=baseline.time_limit
        )

    def run(self, stop: Stop) -> tuple[Sequence[Job], Answer]:
        answer = Answer()
        with suppress(TlcError), self._evaluator as evaluator:
            for listing in self._listings:  # so that the link knows every argument
                evaluator.results(listing, [()])
            for job in self.jobs:
                stop.heed()
                evaluator.link.renew_timeout()
                answer.culprit = job.candidate
                answer.scans[job.candidate] = self._scans(job)
            answer.culprit = None
        return self.jobs, answer

    def _scans(self, job: Job) -> dict[str, Scan]:
        scans: dict[str, Scan] = {}
        for name in job.operators:
            changed = []
            for old, new in self._differences(job.candidate, name):
                changed.append(new)
                if job.hasty and None not in (old.result, new.result):
                    return scans | {name: Scan(tuple(changed), complete=False)}
            scans[name] = Scan(tuple(changed), complete=True)
        return scans

    def _differences(self, candidate: Candidate, name: str) -> Iterator[tuple[Case, Case]]:
        """The cases with another result, in the spec and in the mutant. TLC gets ever more."""
        cases, size = self._cases[name], _FIRST_CHUNK
        while cases:
            chunk, cases, size = cases[:size], cases[size:], 2 * size
            arguments = (each.args for each in chunk)
            results = self._evaluator.results(self._copies[candidate, name], arguments)
            for old, result in zip(chunk, results, strict=True):
                if result != old.result and (is_finite(result) or old.result is not None):
                    yield old, Case(old.args, result if is_finite(result) else None)
