"""Judging mutants by a suite of operators, with as few runs of TLC as will do.

One run holds many mutants, each as renamed copies of the changed definition and of those that use
it. TLC gets a mutant's cases in growing chunks, up to the first case with another result. It gets
the remaining cases only if the code does not disagree there.

A mutant needs a run of its own if it changes the cases, bears on an assumption, or reaches an
operator through an instance, the config or `TLCEvalDefinition`. So does one on which a shared run
hangs or runs out of memory.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from tlaconform.mutation.baseline import Baseline
from tlaconform.mutation.batches import Batch, Differences, Request
from tlaconform.mutation.copies import Copier
from tlaconform.mutation.individual import judge_individually
from tlaconform.mutation.mutants import Mutation
from tlaconform.mutation.results import Judgement
from tlaconform.mutation.threads import as_completed
from tlaconform.mutation.verdicts import OperatorJudge
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.tlc.link_pool import Variants

_BATCH_SIZE = 120
"""Mutants in one run: enough to make TLC's start cheap, and few enough for steady progress."""


def judge_operators(
    baseline: Baseline, mutations: Sequence[Mutation], jobs: int
) -> Iterator[tuple[Mutation, Judgement]]:
    batched = _BatchJudge(baseline)
    yield from batched.judge_or_queue(mutations)
    yield from batched.run_queue(Model(baseline.settings, Variants()), jobs)
    yield from judge_individually(baseline, batched.left_over, jobs)


class _BatchJudge:
    def __init__(self, baseline: Baseline) -> None:
        self.left_over: list[Mutation] = []
        """The mutants that only a run of their own can judge."""
        self._baseline = baseline
        self._copier = Copier(baseline)
        self._judge = OperatorJudge(baseline)
        self._queue: list[Request] = []
        inputs = baseline.model.cache_key, baseline.added_key
        self._entries = {
            name: CacheEntry(dict, baseline.model, "mutants", name, inputs)
            for name in baseline.compared
        }
        self._known: dict[str, dict[str, Differences]] = {
            name: entry.load() or {} for name, entry in self._entries.items()
        }
        """By operator and by the id of a mutant, the differences that TLC has found."""

    def judge_or_queue(self, mutations: Iterable[Mutation]) -> Iterator[tuple[Mutation, Judgement]]:
        """Judge the mutants of which enough is known, and queue the others."""
        for mutation in mutations:
            key, id_ = mutation.target.key, mutation.mutant.id
            names = self._copier.operators(key)
            known = {name: self._known[name][id_] for name in names if id_ in self._known[name]}
            changed = {name: each.cases for name, each in known.items()}
            complete = [name for name, each in known.items() if each.is_complete]
            if judgement := self._judge.disagreement(changed):
                yield mutation, judgement
            elif missing := [name for name in names if name not in complete]:
                has_stopped_early = len(complete) < len(known)
                self._queue.append(Request(mutation, missing, stops_early=not has_stopped_early))
            elif len(names) < len(self._baseline.affected(key)):
                self.left_over.append(mutation)
            else:
                yield mutation, self._judge.without_disagreement(changed)

    def run_queue(self, model: Model, jobs: int) -> Iterator[tuple[Mutation, Judgement]]:
        size = _BATCH_SIZE
        while self._queue:
            requests, self._queue = self._queue, []
            parts = [requests[at : at + size] for at in range(0, len(requests), size)]
            tasks = (Batch(self._baseline, model, self._copier, each).run for each in parts)
            for batch in as_completed(tasks, jobs):
                self._remember(batch)
                self._queue_unanswered(batch)
                if not batch.answers and not batch.failed:
                    # TLC failed before any mutant's turn: look for the cause in smaller batches.
                    size = min(size, max(1, len(batch.requests) // 4))
                yield from self.judge_or_queue(batch.answers)

    def _remember(self, batch: Batch) -> None:
        for mutation, answer in batch.answers.items():
            for name, differences in answer.items():
                self._known[name][mutation.mutant.id] = differences
        for name in {name for answer in batch.answers.values() for name in answer}:
            self._entries[name].store(self._known[name])

    def _queue_unanswered(self, batch: Batch) -> None:
        for request in batch.requests[len(batch.answers) :]:
            if request.mutation is batch.failed or len(batch.requests) == 1:
                self.left_over.append(request.mutation)
            else:
                self._queue.append(request)
