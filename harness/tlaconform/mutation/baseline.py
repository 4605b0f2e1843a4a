"""A suite without any mutant: it must agree, and it shows what can be noticed at all."""

from __future__ import annotations

import io
import math
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import cached_property
from typing import cast

from tlaconform.checking.check import Options, check_behaviour, check_suite
from tlaconform.checking.mismatch import MEANINGS, Mismatch
from tlaconform.checking.results import SuiteResult
from tlaconform.errors import TlaconformError
from tlaconform.explore.workarounds import Workarounds
from tlaconform.mutation.mutants import Place
from tlaconform.mutation.pool import Stop
from tlaconform.mutation.reach import Reach
from tlaconform.operators.cases import CasesModule, Subject
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.project.suite import Suite
from tlaconform.statespace.calls import call_text
from tlaconform.statespace.graph import Graph
from tlaconform.syntax import tree
from tlaconform.syntax.config import BEHAVIOUR_KEYWORDS, BOUND_KEYWORDS
from tlaconform.syntax.levels import CONSTANT
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.names import Binding
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.format import Behaviour

_SPARE_SECONDS, _SLOWDOWN = 20, 10
"""A mutant's run of TLC may take this many seconds, and this many times as long as the suite."""


class Baseline:
    def __init__(self, suite: Suite) -> None:
        assert suite.settings is not None
        self.suite = suite
        self.settings = suite.settings
        self.model = Model(suite.settings)
        self.reach = Reach(self.model)
        entry = CacheEntry(float, self.model, "seconds", self.model.cache_key)
        known = entry.load()
        settings = self.settings if known else replace(self.settings, cache=False)
        self.result = _passed(check_suite(replace(suite, settings=settings)))
        self.behaviour = cast("Behaviour", self.result.behaviour)
        seconds = known or self.result.seconds
        entry.store(seconds)
        self.time_limit = self.settings.timeout or _SPARE_SECONDS + math.ceil(_SLOWDOWN * seconds)

    def check(self, behaviour: Behaviour, stop: Stop | None = None) -> SuiteResult:
        """Compare the code up to the first mismatch, in a process that may hang or crash."""
        heed = stop.heed if stop else None
        return self._check(behaviour, Options(fail_fast=True, progress=heed))

    def check_known_calls(self, evaluation: Evaluation) -> SuiteResult:
        """The same for calls from which the code has returned before, which need no process."""
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            return self._check(evaluation, Options(jobs=0, fail_fast=True))

    def _check(self, behaviour: Behaviour, options: Options) -> SuiteResult:
        result = check_behaviour(self.suite, behaviour, options)
        if result.interrupted:
            raise KeyboardInterrupt
        return result

    @property
    def cost(self) -> int:
        """Roughly what a mutant costs. Those of operators share their runs, so they come first."""
        graph = self.behaviour
        if not isinstance(graph, Graph):
            return 0
        return graph.edge_count + sum(map(len, map(graph.disabled_calls, graph.explored_states)))

    @cached_property
    def lazy_functions(self) -> list[tuple[LoadedModule, tree.Expr]]:
        return [*Workarounds(self.model).lazy_functions()]

    @cached_property
    def coverage(self) -> CasesModule | None:
        """None for a state machine."""
        return CasesModule(self.model) if self.settings.cases else None

    @cached_property
    def compared(self) -> dict[str, Subject]:
        """The operators that the code is compared on, those with the fewest cases first."""
        counts = {each.name: each.checked for each in self.result.coverage if each.checked}
        subjects = self.coverage.subjects if self.coverage else []
        found = sorted((s for s in subjects if s.name in counts), key=lambda s: counts[s.name])
        return {each.name: each for each in found}

    @cached_property
    def tested(self) -> set[Place]:
        """The definitions that say what the code must do."""
        if self.coverage:
            return self.reach.own_places(each.definition for each in self.compared.values())
        return self.reach.own_places(self.reach.named(*BEHAVIOUR_KEYWORDS))

    @cached_property
    def reached(self) -> set[Place]:
        """The definitions that can have a bearing on the verdict."""
        reach = self.reach
        if self.coverage:
            return set().union(*self.depends.values())
        checked = reach.named("INVARIANT", *BOUND_KEYWORDS)
        return self.tested | reach.places([*checked, *self.model.replacing])

    @cached_property
    def depends(self) -> dict[str, set[Place]]:
        """For each compared operator, the definitions behind its results or its cases."""
        return {
            name: self.reach.places([each.definition, *case_sources(each)])
            for name, each in self.compared.items()
        }

    @cached_property
    def taken_for_granted(self) -> set[Place]:
        """The definitions behind the assumptions, and behind what `None` stands for."""
        none = filter(None, [self.model.scope.lookup(self.suite.none or "")])
        return self.reach.places([*self.reach.used_by(tree.Assume), *none])

    def affected(self, place: Place) -> list[str]:
        """The compared operators that depend on a definition."""
        return [name for name, places in self.depends.items() if place in places]

    @cached_property
    def uncompared(self) -> dict[Place, str]:
        """For a definition behind an operator that is not compared, why that is so."""
        gaps = {each.name: each.gap for each in self.result.coverage if each.gap}
        subjects = [s for s in self.coverage.subjects if s.name in gaps] if self.coverage else []
        found: dict[Place, str] = {}
        for subject in subjects:  # a definition comes before those that use it
            if self.model.levels.of_binding(subject.definition) != CONSTANT:
                continue
            for place in self.reach.places([subject.definition]):
                found.setdefault(place, f"{subject.name} is not compared: {gaps[subject.name]}")
        return found


def _passed(result: SuiteResult) -> SuiteResult:
    if result.interrupted:
        raise KeyboardInterrupt
    if result.verdict != "agree":
        found = [*map(described, result.mismatches), *map(str, result.errors)]
        raise TlaconformError(
            f"the suite {result.name} does not pass as it is, so it can judge no mutant",
            detail=found[0],
            fix="make `tlaconform check` agree first",
        )
    return result


def case_sources(subject: Subject) -> list[Binding]:
    """The definitions that give an operator's arguments."""
    return [*filter(None, [subject.cases]), *subject.named]


def described(mismatch: Mismatch) -> str:
    return f"{call_text(mismatch.action, mismatch.args, 40)}: {MEANINGS[mismatch.kind]}"
