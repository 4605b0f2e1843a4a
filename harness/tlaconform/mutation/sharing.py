"""One run of TLC that compares many mutants' operators with the spec's, case by case."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import resources
from typing import NamedTuple, cast

import jinja2

from tlaconform.actions.cloning import attempted
from tlaconform.actions.staging import Staging
from tlaconform.explore.staged_run import run_staged
from tlaconform.explore.workarounds import Workarounds
from tlaconform.explore.wrapper import Lines, outcome_of
from tlaconform.mutation.baseline import Baseline
from tlaconform.mutation.copies import Copier
from tlaconform.mutation.mutants import Candidate
from tlaconform.mutation.pool import Stop
from tlaconform.syntax.names import Definition
from tlaconform.traces.evaluation import Case
from tlaconform.values.model import Value, is_finite


class Job(NamedTuple):
    candidate: Candidate
    operators: list[str]
    hasty: bool
    """Stop at the first case that has another result, which nearly always settles it."""


class Scan(NamedTuple):
    """The cases of one operator that a mutant prints otherwise, with the mutant's results."""

    cases: tuple[Case, ...]
    complete: bool


@dataclass
class Answer:
    scans: dict[Candidate, dict[str, Scan]] = field(default_factory=dict)
    """Of the mutants whose turn came to its end."""
    culprit: Candidate | None = None
    """The mutant in whose turn TLC failed."""


@cache
def template_text() -> str:
    return resources.files(__package__).joinpath("shared.tla.j2").read_text(encoding="utf-8")


class SharedRun:
    def __init__(self, baseline: Baseline, copier: Copier, jobs: Sequence[Job]) -> None:
        self.jobs = jobs
        self._baseline = baseline
        self._staging = staging = Staging(baseline.model.spec)
        staging.evaluate_eagerly(Workarounds(baseline.model).lazy_functions())  # for the copies too
        self._lines = Lines(staging)
        self._answer = Answer()
        self._scans: dict[str, Scan] = {}
        self._cases: list[Case] = []
        self._job = jobs[0]
        self._text = self._wrapper(copier)

    def run(self, stop: Stop) -> tuple[Sequence[Job], Answer]:
        run_staged(
            self._baseline.model,
            self._staging,
            self._text,
            lambda lines: not stop.is_set() and self._feed(lines),
            timeout=self._baseline.time_limit,
        )
        return self.jobs, self._answer

    def _wrapper(self, copier: Copier) -> str:
        staging, compared = self._staging, self._baseline.compared
        prefix, case = staging.prefix, f"{staging.prefix}c"
        used = dict.fromkeys(name for job in self.jobs for name in job.operators)
        operators = {
            name: {"number": number, "text": compared[name].wrapped(prefix)["cases"]}
            for number, name in enumerate(used)
        }
        mutants = []
        for job in self.jobs:
            renamed = copier.copy(job.candidate, job.operators, staging)
            probes = []
            for name in job.operators:
                subject, original = compared[name], compared[name].definition
                copy = Definition(replace(original.unit, name=renamed[original]), original.scope)
                old = subject.applied_to(case, prefix)
                new = replace(subject, definition=copy).applied_to(case, prefix)
                probes.append({"number": operators[name]["number"], "old": old, "new": new})
            mutants.append({"probes": probes, "hasty": str(job.hasty).upper()})
        template: jinja2.Template = jinja2.Template(
            template_text(), trim_blocks=True, undefined=jinja2.StrictUndefined
        )
        return template.render(
            p=prefix,
            module=staging.wrapper,
            root=staging.spec.root.name,
            attempt="".join(map(str, attempted(prefix, [f"{prefix}x"]))),
            operators=operators,
            mutants=mutants,
        )

    def _feed(self, lines: list[str]) -> bool:
        for line in lines:
            kind = line[self._lines.kind_at]
            first, *rest = map(self._lines.value, self._lines.fields(line))
            if kind == "m":
                self._job, self._scans = self.jobs[cast("int", first)], {}
                self._answer.culprit = self._job.candidate
            elif kind == "r":
                result = outcome_of(rest[0])
                args = cast("tuple[Value, ...]", first)
                self._cases.append(Case(args, result if is_finite(result) else None))
            elif kind == "o":
                self._end_scan(complete=True)
            else:
                if self._cases:
                    self._end_scan(complete=False)
                self._answer.scans[self._job.candidate] = self._scans
                self._answer.culprit = None
        return True

    def _end_scan(self, *, complete: bool) -> None:
        name = self._job.operators[len(self._scans)]
        self._scans[name], self._cases = Scan(tuple(self._cases), complete), []
