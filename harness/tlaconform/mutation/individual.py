"""Judging mutants one by one: the suite is run with the mutant in place of the spec.

TLC explores a state machine afresh for each mutant, and only then is the code asked. One JVM loads
mutant after mutant. A new one starts after a time-out, for a spec with Java code of its own, and
after a mutant that may have built new strings: a JVM keeps the order of its strings, and `CHOOSE`
follows that order.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import cast

from tlaconform.checking.behaviour import explore
from tlaconform.errors import TlaconformError, ToolError
from tlaconform.explore.failures import TlcError
from tlaconform.mutation import graphs
from tlaconform.mutation.baseline import Baseline
from tlaconform.mutation.mutants import Mutation
from tlaconform.mutation.results import Judgement
from tlaconform.mutation.threads import Cancellation, Task, as_completed
from tlaconform.mutation.verdicts import OperatorJudge, caught_by_code, code_failed
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.statespace.graph import Graph
from tlaconform.tlc.link_pool import Variants
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.format import Behaviour, operators_in

_GROWTH, _SPARE_STATES = 3, 1000
"""The search of a mutant ends at this many times the spec's states, and this many more."""
_LARGE, _FIRST_LOOK = 20_000, 20
"""A model with this many calls is first tried on one in so many of its states."""
_DETAIL_SHOWN = 200


def judge_individually(
    baseline: Baseline, mutations: Sequence[Mutation], jobs: int
) -> Iterator[tuple[Mutation, Judgement]]:
    variants = Variants()
    for max_states, is_last in _rounds(baseline):
        tasks = map(_Round(baseline, variants, max_states, is_last).task, mutations)
        mutations = []
        for mutation, judgement in as_completed(tasks, jobs):
            if is_last or judgement.status != "survived":
                yield mutation, judgement
            else:
                mutations.append(mutation)


def _rounds(baseline: Baseline) -> Iterator[tuple[int | None, bool]]:
    """How many states each round explores, and whether it is the last."""
    limit = baseline.settings.max_states
    if isinstance(baseline.behaviour, Graph):
        spec = baseline.whole_graph
        if baseline.cost > _LARGE:
            yield len(spec.explored_states) // _FIRST_LOOK + 1, False
        if not baseline.settings.simulate:
            limit = limit or _GROWTH * len(spec.explored_states) + _SPARE_STATES
    yield limit, True


@dataclass
class _Round:
    """The trial of mutants on at most so many states each."""

    baseline: Baseline
    variants: Variants
    max_states: int | None
    is_last: bool

    @property
    def _refusals(self) -> bool:
        spec = self.baseline.behaviour
        return isinstance(spec, Graph) and spec.has_disabled_calls

    def task(self, mutation: Mutation) -> Task[tuple[Mutation, Judgement]]:
        """What TLC alone decides is cached. What the code decides is asked again in each run."""
        baseline, suite = self.baseline, self.baseline.suite.name
        limits = self.max_states, baseline.time_limit, self._refusals
        declared = [
            (each.member, each.action, each.text) for each in baseline.result.binding.declarations
        ]
        key = (
            baseline.model.cache_key,
            suite,
            mutation.mutant.id,
            limits,
            declared,
            baseline.added_key,
        )
        entry = CacheEntry(Judgement, baseline.model, key)
        if known := entry.load():
            return lambda _: (mutation, known)
        settings = replace(
            baseline.settings,
            modules=(*baseline.settings.modules, mutation.source()),
            max_states=self.max_states,
            timeout=baseline.time_limit,
        )
        # TLC's classes would keep the order of this mutant's strings for the next mutant.
        builds_strings = mutation.target.key in baseline.may_build_strings
        try:
            model = Model(settings, Variants() if builds_strings else self.variants)
        except TlaconformError as error:
            broken = Judgement("invalid", f"it does not parse: {error.message}", suite)
            return lambda _: (mutation, broken)

        def run(cancellation: Cancellation) -> tuple[Mutation, Judgement]:
            found = self._explored(model, cancellation)
            if isinstance(found, Evaluation):
                judge = OperatorJudge(baseline)
                return mutation, judge.judge_evaluation(mutation, found, cancellation)
            if isinstance(found, Graph):
                return mutation, self._compared(found, cancellation)
            entry.store(found)
            return mutation, found

        return run

    def _explored(self, model: Model, cancellation: Cancellation) -> Behaviour | Judgement:
        """The mutant's behaviour, unless TLC settles the matter without the code."""
        spec, suite = self.baseline.behaviour, self.baseline.suite.name
        try:
            found = explore(
                model,
                refusals=self._refusals,
                declarations=self.baseline.result.binding.declarations,
                on_growth=cancellation.raise_if_set,
                others=operators_in(spec),
            )
        except TlaconformError as error:
            return _failed(error, suite)
        if isinstance(found, Graph) and graphs.is_identical(found, self.baseline.whole_graph):
            return Judgement("survived", graphs.SAME)
        return found

    def _compared(self, graph: Graph, cancellation: Cancellation) -> Judgement:
        baseline, spec = self.baseline, cast("Graph", self.baseline.behaviour)
        if not graph.initial:
            return Judgement("invalid", "it has no initial state", baseline.suite.name)
        result = baseline.check(graph, cancellation)
        if caught := caught_by_code(result):
            return caught
        if not self.is_last:
            return Judgement("survived")
        if failed := code_failed(result):
            return failed
        if graph.origin.extent == "bounded" and spec.origin.extent == "complete":
            reason = f"the model grows, and the code agrees on its first {self.max_states:,} states"
        else:
            ignores, asked = bool(baseline.suite.ignore), cast("Graph", result.behaviour)
            reason = graphs.why_unnoticed(spec, asked, result.binding.hidden, ignores=ignores)
            if reason == graphs.SAME and baseline.whole_graph is not spec:
                reason += ", apart from those under `never`"
        return Judgement("survived", reason)


def _failed(error: TlaconformError, suite: str) -> Judgement:
    """A failure that is not the mutant's doing, such as a full disk, ends the whole run."""
    kind = error.failure.kind if isinstance(error, TlcError) else None
    if kind in ("timeout", "memory"):
        return Judgement("timeout", error.message, suite)
    if kind in ("disk", "crash") or isinstance(error, ToolError):
        raise error
    if kind == "invariant":
        return Judgement("caught", error.message.replace("the spec", "it", 1), suite, "invariant")
    said = takewhile(lambda line: not line.startswith("state "), error.detail.splitlines())
    detail = " ".join(" ".join(said).split())[:_DETAIL_SHOWN]
    return Judgement("invalid", ": ".join(filter(None, [error.message, detail])), suite)
