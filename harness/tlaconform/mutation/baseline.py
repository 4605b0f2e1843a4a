"""A suite without any mutant: it must agree, and it shows what can be noticed at all."""

from __future__ import annotations

import io
import math
import re
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import cached_property
from typing import cast

from tlaconform.checking.check import Options, check_behaviour, check_suite
from tlaconform.checking.results import SuiteResult
from tlaconform.errors import TlaconformError
from tlaconform.explore.states import explore_states
from tlaconform.explore.temporal import safety_uses
from tlaconform.judging.mismatch import MEANINGS, Mismatch
from tlaconform.mutation.dependencies import Dependencies
from tlaconform.mutation.mutants import DefinitionKey
from tlaconform.mutation.threads import Cancellation
from tlaconform.operators.cases import CasesModule, Subject
from tlaconform.operators.strings import new_strings
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.project.suite import Suite
from tlaconform.statespace.calls import call_text
from tlaconform.statespace.declarations import NEVER
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Expression
from tlaconform.syntax import tree
from tlaconform.syntax.config import BEHAVIOUR_KEYWORDS, BOUND_KEYWORDS
from tlaconform.syntax.levels import CONSTANT
from tlaconform.syntax.names import Binding, Definition
from tlaconform.traces.evaluation import Case, Evaluation
from tlaconform.traces.format import Behaviour, operators_in

_SPARE_SECONDS, _SLOWDOWN = 20, 10
"""A mutant's run of TLC may take this many seconds, and this many times as long as the suite."""
_WITHOUT_STRINGS = ("Naturals", "Integers", "FiniteSets")


class Baseline:
    """A suite that has been checked as it is, with what each mutant is compared against."""

    def __init__(self, suite: Suite, cancellation: Cancellation) -> None:
        # A mutant is judged on a whole graph, of which concurrent calls would show nothing more.
        suite = replace(suite, budget=None, concurrent=None)
        assert suite.settings is not None
        self.suite = suite
        self.settings = suite.settings
        self.model = Model(suite.settings)
        entry = CacheEntry(float, self.model, "seconds", self.model.cache_key)
        known = entry.load()
        settings = self.settings if known else replace(self.settings, cache=False)
        options = Options(progress=cancellation.raise_if_set)
        self.result = _passed(check_suite(replace(suite, settings=settings), options))
        self.behaviour = cast("Behaviour", self.result.behaviour)
        """It lacks the steps under `never`."""
        self.settings = self.settings.with_steps_of(self.result.suite.settings or self.settings)
        if self.settings != suite.settings:
            self.model = Model(self.settings)
        self.dependencies = Dependencies(self.model)
        seconds = known or self.result.seconds
        entry.store(seconds)
        self.time_limit = self.settings.timeout or _SPARE_SECONDS + math.ceil(_SLOWDOWN * seconds)
        if isinstance(self.behaviour, Evaluation):
            operators = [operator.without_large_cases() for operator in self.behaviour.operators]
            self.behaviour = replace(self.behaviour, operators=operators)
        self.cases_module = CasesModule(self.model) if self.settings.cases else None
        self.subjects = self.cases_module.subjects if self.cases_module else []
        """The spec's operators, if this is a suite of operators."""

    def check(self, behaviour: Behaviour, cancellation: Cancellation) -> SuiteResult:
        """Compare the code up to the first mismatch, in a process that may hang or crash."""
        return self._check(behaviour, Options(fail_fast=True, progress=cancellation.raise_if_set))

    def check_known_calls(self, evaluation: Evaluation) -> SuiteResult:
        """The same for calls from which the code has returned before, which need no process."""
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            return self._check(evaluation, Options(jobs=0, fail_fast=True))

    def _check(self, behaviour: Behaviour, options: Options) -> SuiteResult:
        result = check_behaviour(self.suite, behaviour, options)
        if result.interrupted:
            raise KeyboardInterrupt
        return result

    @cached_property
    def whole_graph(self) -> Graph:
        """The graph with the steps under `never` too, as TLC gives that of a mutant."""
        graph, declarations = cast("Graph", self.behaviour), self.result.binding.declarations
        if all(declaration.member != NEVER for declaration in declarations):
            return graph
        refusals = graph.has_disabled_calls
        return explore_states(self.model, refusals=refusals, declarations=declarations)

    @property
    def cost(self) -> int:
        """Roughly what a mutant costs. Those of operators share their runs, so they come first."""
        graph = self.behaviour
        if not isinstance(graph, Graph):
            return 0
        return graph.edge_count + sum(map(len, map(graph.disabled_calls, graph.explored_states)))

    @cached_property
    def cases(self) -> dict[str, tuple[Case, ...]]:
        """The cases of each operator, with the spec's results."""
        return {each.name: each.cases for each in cast("Evaluation", self.behaviour).operators}

    @cached_property
    def added_key(self) -> object:
        """All that the generated cases and the states depend on; None if there are none."""
        operators, settings = operators_in(self.behaviour), self.settings
        if not any(each.added for each in operators):
            return None
        types = [
            (each.name, len(each.cases), each.types if not each.reads_state else each.types[:-1])
            for each in operators
        ]
        return self.model.cache_key, settings.generate, settings.domains, settings.sampling, types

    @cached_property
    def new_strings(self) -> list[Expression]:
        return new_strings(operators_in(self.behaviour))

    @cached_property
    def compared(self) -> dict[str, Subject]:
        """The operators that the code is compared on, those with the fewest cases first."""
        counts = {each.name: each.checked for each in self.result.coverage if each.checked}
        found = [each for each in self.subjects if each.name in counts]
        return {each.name: each for each in sorted(found, key=lambda each: counts[each.name])}

    @cached_property
    def tested(self) -> set[DefinitionKey]:
        """The definitions that say what the code must do."""
        operators = [each.definition for each in self.compared.values()]
        roots = operators if self.cases_module else self.dependencies.named(*BEHAVIOUR_KEYWORDS)
        words = (
            w for each in self.result.binding.declarations for w in re.findall(r"\w+", each.text)
        )
        declared = filter(None, map(self.model.scope.lookup, words))
        return self.dependencies.behind([*roots, *declared], constants=False)

    @cached_property
    def reached(self) -> set[DefinitionKey]:
        """The definitions that can have a bearing on the verdict."""
        if self.cases_module:
            return set().union(*self.depends.values())
        checked = [*self.dependencies.named("INVARIANT", *BOUND_KEYWORDS), *safety_uses(self.model)]
        return self.tested | self.dependencies.behind([*checked, *self.model.replacing])

    @cached_property
    def depends(self) -> dict[str, set[DefinitionKey]]:
        """For each compared operator, the definitions behind its results or its cases."""
        return {
            name: self.dependencies.behind([each.definition, *case_sources(each)])
            for name, each in self.compared.items()
        }

    @cached_property
    def assumed(self) -> set[DefinitionKey]:
        """The definitions behind the assumptions, and behind what `None` stands for."""
        none = filter(None, [self.model.scope.lookup(self.suite.none or "")])
        return self.dependencies.behind([*self.dependencies.used_by(tree.Assume), *none])

    @cached_property
    def may_build_strings(self) -> set[DefinitionKey]:
        """The definitions that may bear on which strings TLC builds as it loads the spec.

        It then evaluates the assumptions, and the constant definitions without parameters.
        """
        dependencies, level = self.dependencies, self.model.levels.of_binding
        found = set(self.assumed)
        for each in dependencies.all_definitions():
            is_evaluated = not each.params and level(each) == CONSTANT
            if is_evaluated and any(map(_may_give_new_string, dependencies.closure([each]))):
                found |= dependencies.behind([each])
        return found

    def affected(self, key: DefinitionKey) -> list[str]:
        """The compared operators that depend on a definition."""
        return [name for name, keys in self.depends.items() if key in keys]

    @cached_property
    def uncompared(self) -> dict[DefinitionKey, str]:
        """For a definition behind an operator that is not compared, why that is so."""
        gaps = self.result.not_compared
        found: dict[DefinitionKey, str] = {}
        for each in self.subjects:  # a definition comes before those that use it
            if each.name in gaps and self.model.levels.of_binding(each.definition) == CONSTANT:
                for key in self.dependencies.behind([each.definition]):
                    found.setdefault(key, f"{each.name} is not compared: {gaps[each.name]}")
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


def _may_give_new_string(binding: Binding) -> bool:
    module = binding.module if isinstance(binding, Definition) else None
    return bool(module and module.standard and module.name not in _WITHOUT_STRINGS)


def case_sources(subject: Subject) -> list[Binding]:
    """The definitions that give an operator's arguments."""
    return [*filter(None, [subject.cases]), *subject.named]


def described(mismatch: Mismatch) -> str:
    return f"{call_text(mismatch.action, mismatch.args, 40)}: {MEANINGS[mismatch.kind]}"
