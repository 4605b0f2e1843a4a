"""A whole mutation run: each suite in turn judges the mutants that are not yet caught."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from tlaconform.errors import TlaconformError
from tlaconform.mutation.alone import judge_alone
from tlaconform.mutation.baseline import Baseline
from tlaconform.mutation.marks import Marks
from tlaconform.mutation.mutants import Candidate
from tlaconform.mutation.operators import judge_operators
from tlaconform.mutation.results import MutationResult, Outcome
from tlaconform.mutation.selection import Selection
from tlaconform.project.suite import Suite


class Progress(NamedTuple):
    suite: str
    done: int = 0
    total: int = 0
    """The mutants that this suite has to judge; 0 while it runs without any."""


def mutate(
    suites: Sequence[Suite],
    marks_file: Path,
    *,
    only: Sequence[str] = (),
    all_suites: bool = False,
    jobs: int = 1,
    progress: Callable[[Progress], None] = lambda _: None,
) -> MutationResult:
    """`all_suites` says that the project has no others. After Ctrl-C the result is partial."""
    started = time.monotonic()
    marks = Marks(marks_file)
    baselines = []
    for suite in suites:
        if suite.settings:  # a recorded trace has no spec to change
            progress(Progress(suite.name))
            baselines.append(Baseline(suite))
    selection = Selection(baselines)
    candidates, left_out = selection.chosen(only)
    if not candidates:
        raise TlaconformError(
            "there is nothing to mutate",
            detail="\n".join(f"left out ({why}): {', '.join(n)}" for why, n in left_out.items()),
            fix="choose a suite that has a spec, or name a module or a definition with --only",
        )
    names = tuple(each.suite.name for each in baselines)
    result = MutationResult(suites=names, left_out=left_out, marks_file=str(marks_file))
    found: dict[Candidate, list[Outcome]] = {each: [] for each in candidates}
    try:
        for baseline in sorted(baselines, key=lambda each: each.cost):
            _try_suite(baseline, found, jobs, progress)
    except KeyboardInterrupt:
        result.interrupted = True
    for candidate, outcomes in found.items():
        outcome = _combined(candidate, outcomes, baselines)
        result.outcomes[candidate.mutant] = marks.applied(candidate.mutant, outcome)
    targets = selection.targets.values()
    result.bad_marks = [*marks.bad(targets, result.outcomes, all_suites=all_suites)]
    result.seconds = time.monotonic() - started
    return result


def _try_suite(
    baseline: Baseline,
    found: dict[Candidate, list[Outcome]],
    jobs: int,
    progress: Callable[[Progress], None],
) -> None:
    waiting = [
        candidate
        for candidate, outcomes in found.items()
        if candidate.target.place in baseline.reached
        and all(each.status != "caught" for each in outcomes)
    ]
    if not waiting:
        return
    name = baseline.suite.name
    progress(Progress(name, 0, len(waiting)))
    judge = judge_operators if baseline.coverage else judge_alone
    for done, (candidate, outcome) in enumerate(judge(baseline, waiting, jobs), 1):
        found[candidate].append(outcome)
        progress(Progress(name, done, len(waiting)))


def _combined(candidate: Candidate, outcomes: list[Outcome], baselines: list[Baseline]) -> Outcome:
    """A mutant survives only if every suite that reaches it passes."""
    place = candidate.target.place
    by_status = {each.status: each for each in reversed(outcomes)}
    if "caught" in by_status:
        return by_status["caught"]
    if len(outcomes) < sum(place in each.reached for each in baselines):
        return Outcome("untried")
    if apart := by_status.get("timeout") or by_status.get("invalid"):
        return apart
    reasons = [each.reason for each in outcomes]
    reasons += [each.uncompared[place] for each in baselines if place in each.uncompared]
    unreached = f"no suite reaches {candidate.mutant.definition}"
    return Outcome("survived", "; ".join(dict.fromkeys(reasons)) or unreached)
