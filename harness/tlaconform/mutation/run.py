"""A whole mutation run: each suite in turn judges the mutants that are not yet caught.

The suites of operators go first, and then the state machines from the smallest up, so that the
costly suites get the fewest mutants.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tlaconform.errors import TlaconformError
from tlaconform.mutation.baseline import Baseline
from tlaconform.mutation.individual import judge_individually
from tlaconform.mutation.marks import Marks
from tlaconform.mutation.mutants import Mutation
from tlaconform.mutation.operators import judge_operators
from tlaconform.mutation.results import Judgement, MutationResult
from tlaconform.mutation.selection import Selection
from tlaconform.mutation.threads import Task, as_completed
from tlaconform.project.suite import Suite


class Progress(NamedTuple):
    """How many of its mutants a suite has judged."""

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
    baselines = _baselines(suites, jobs, progress)
    selection = Selection(baselines)
    mutations, left_out = selection.chosen(only)
    if not mutations:
        raise TlaconformError(
            "there is nothing to mutate",
            detail="\n".join(f"left out ({why}): {', '.join(n)}" for why, n in left_out.items()),
            fix="choose a suite that has a spec and compares its steps or its operators,"
            " or name a module or a definition with --only",
        )
    names = tuple(each.suite.name for each in baselines)
    result = MutationResult(suites=names, left_out=left_out, marks_file=str(marks_file))
    found: dict[Mutation, list[Judgement]] = {each: [] for each in mutations}
    try:
        for baseline in sorted(baselines, key=lambda each: each.cost):
            _try_suite(baseline, found, jobs, progress)
    except KeyboardInterrupt:
        result.interrupted = True
    for mutation, judgements in found.items():
        judgement = _combined(mutation, judgements, baselines)
        result.judgements[mutation.mutant] = marks.applied(mutation.mutant, judgement)
    targets = selection.targets.values()
    result.bad_marks = [*marks.bad(targets, result.judgements, all_suites=all_suites)]
    result.seconds = time.monotonic() - started
    return result


def _baselines(
    suites: Sequence[Suite], jobs: int, progress: Callable[[Progress], None]
) -> list[Baseline]:
    def task(suite: Suite) -> Task[Baseline]:
        progress(Progress(suite.name))
        return partial(Baseline, suite)

    with_spec = [each for each in suites if each.settings and each.lists_its_model]
    baselines = as_completed(map(task, with_spec), jobs)
    names = [each.name for each in with_spec]
    return sorted(baselines, key=lambda each: names.index(each.suite.name))


def _try_suite(
    baseline: Baseline,
    found: dict[Mutation, list[Judgement]],
    jobs: int,
    progress: Callable[[Progress], None],
) -> None:
    waiting = [
        mutation
        for mutation, judgements in found.items()
        if mutation.target.key in baseline.reached
        and all(each.status != "caught" for each in judgements)
    ]
    if not waiting:
        return
    name = baseline.suite.name
    progress(Progress(name, 0, len(waiting)))
    judge = judge_operators if baseline.cases_module else judge_individually
    for done, (mutation, judgement) in enumerate(judge(baseline, waiting, jobs), 1):
        found[mutation].append(judgement)
        progress(Progress(name, done, len(waiting)))


def _combined(
    mutation: Mutation, judgements: list[Judgement], baselines: list[Baseline]
) -> Judgement:
    """A mutant survives only if every suite that reaches it passes."""
    key = mutation.target.key
    by_status = {each.status: each for each in reversed(judgements)}
    if "caught" in by_status:
        return by_status["caught"]
    if len(judgements) < sum(key in each.reached for each in baselines):
        return Judgement("untried")
    if unjudged := by_status.get("timeout") or by_status.get("invalid"):
        return unjudged
    reasons = [each.reason for each in judgements]
    reasons += [each.uncompared[key] for each in baselines if key in each.uncompared]
    unreached = f"no suite reaches {mutation.mutant.definition}"
    return Judgement("survived", "; ".join(dict.fromkeys(reasons)) or unreached)
