"""Judging mutants one by one: the suite is run with the mutant in place of the spec."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import cast

from tlaconform.checking.behaviour import explore
from tlaconform.errors import TlaconformError, ToolError
from tlaconform.explore.failures import TlcError
from tlaconform.mutation import graphs
from tlaconform.mutation.baseline import Baseline
from tlaconform.mutation.mutants import Candidate
from tlaconform.mutation.pool import Stop, Task, finished
from tlaconform.mutation.results import Outcome
from tlaconform.mutation.verdicts import OperatorJudge, caught_by_code, code_failed
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.format import Behaviour

_GROWTH, _SPARE_STATES = 3, 1000
"""The search of a mutant ends at this many times the spec's states, and this many more."""
_LARGE, _FIRST_LOOK = 20_000, 20
"""A model with this many calls is first tried on one in so many of its states."""

_DETAIL_SHOWN = 200


def judge_alone(
    baseline: Baseline, candidates: Sequence[Candidate], jobs: int
) -> Iterator[tuple[Candidate, Outcome]]:
    spec, limit = baseline.behaviour, baseline.settings.max_states
    if isinstance(spec, Graph):
        if baseline.cost > _LARGE:
            few = len(spec.explored_states) // _FIRST_LOOK + 1
            left = []
            for candidate, outcome in _Round(baseline, few, final=False).judged(candidates, jobs):
                if outcome.status == "survived":
                    left.append(candidate)
                else:
                    yield candidate, outcome
            candidates = left
        if not baseline.settings.simulate:
            limit = limit or _GROWTH * len(spec.explored_states) + _SPARE_STATES
    yield from _Round(baseline, limit, final=True).judged(candidates, jobs)


class _Round:
    def __init__(self, baseline: Baseline, max_states: int | None, *, final: bool) -> None:
        self._baseline, self._max_states, self._final = baseline, max_states, final
        spec = baseline.behaviour
        self._refusals = isinstance(spec, Graph) and spec.has_disabled_calls

    def judged(
        self, candidates: Sequence[Candidate], jobs: int
    ) -> Iterator[tuple[Candidate, Outcome]]:
        return finished(map(self._task, candidates), jobs)

    def _task(self, candidate: Candidate) -> Task[tuple[Candidate, Outcome]]:
        """What TLC alone decides is noted. What the code decides is asked again in each run."""
        baseline, suite = self._baseline, self._baseline.suite.name
        limits = self._max_states, baseline.time_limit, self._refusals
        key = baseline.model.cache_key, suite, candidate.mutant.id, limits
        entry = CacheEntry(Outcome, baseline.model, key)
        if known := entry.load():
            return lambda _: (candidate, known)
        settings = replace(
            baseline.settings,
            modules=(*baseline.settings.modules, candidate.source()),
            max_states=self._max_states,
            timeout=baseline.time_limit,
        )
        try:
            model = Model(settings)
        except TlaconformError as error:
            broken = Outcome("invalid", f"it does not parse: {error.message}", suite)
            return lambda _: (candidate, broken)

        def run(stop: Stop) -> tuple[Candidate, Outcome]:
            found = self._explored(model, stop)
            if isinstance(found, Evaluation):
                return candidate, OperatorJudge(baseline).whole(candidate, found, stop)
            if isinstance(found, Graph):
                return candidate, self._compared(found, stop)
            entry.store(found)
            return candidate, found

        return run

    def _explored(self, model: Model, stop: Stop) -> Behaviour | Outcome:
        """The mutant's behaviour, unless TLC settles the matter without the code."""
        spec, suite = self._baseline.behaviour, self._baseline.suite.name
        try:
            found = explore(model, refusals=self._refusals, on_growth=stop.heed)
        except TlaconformError as error:
            return _failed(error, suite)
        if isinstance(found, Graph) and graphs.is_identical(found, cast("Graph", spec)):
            return Outcome("survived", graphs.SAME)
        return found

    def _compared(self, graph: Graph, stop: Stop) -> Outcome:
        baseline, spec = self._baseline, cast("Graph", self._baseline.behaviour)
        if not graph.initial:
            return Outcome("invalid", "it has no initial state", baseline.suite.name)
        result = baseline.check(graph, stop)
        if caught := caught_by_code(result):
            return caught
        if not self._final:
            return Outcome("survived")
        if failed := code_failed(result):
            return failed
        if graph.origin.extent == "bounded" and spec.origin.extent == "complete":
            reason = (
                f"the model grows, and the code agrees on its first {self._max_states:,} states"
            )
        else:
            reason = graphs.why_unnoticed(
                spec, graph, result.hidden, ignores=bool(baseline.suite.ignore)
            )
        return Outcome("survived", reason)


def _failed(error: TlaconformError, suite: str) -> Outcome:
    """A failure that is not the mutant's doing, such as a full disk, ends the whole run."""
    kind = error.failure.kind if isinstance(error, TlcError) else None
    if kind in ("timeout", "memory"):
        return Outcome("timeout", error.message, suite)
    if kind in ("disk", "crash") or isinstance(error, ToolError):
        raise error
    if kind == "invariant":
        return Outcome("caught", error.message.replace("the spec", "it", 1), suite, "invariant")
    said = takewhile(lambda line: not line.startswith("state "), error.detail.splitlines())
    detail = " ".join(" ".join(said).split())[:_DETAIL_SHOWN]
    return Outcome("invalid", ": ".join(filter(None, [error.message, detail])), suite)
