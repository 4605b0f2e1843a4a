"""The way into this package: the operators' results on written cases, generated ones and states."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from tlaconform.drivers.functions import Signatures
from tlaconform.drivers.literals import Literals
from tlaconform.explore.failures import TlcError
from tlaconform.garbage import collector_paused
from tlaconform.generation.domains import Domains
from tlaconform.generation.extremes import DEFAULT_EXTREMES
from tlaconform.generation.generator import Generator
from tlaconform.generation.states import has_states, states_of, with_state
from tlaconform.operators.cases import CasesModule, Subject
from tlaconform.operators.decisions import is_measurable, undecided_parts
from tlaconform.operators.evaluate import evaluate_operators, unevaluated
from tlaconform.operators.instrumented import InstrumentedSpec
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.statespace.origin import Extent
from tlaconform.syntax.levels import CONSTANT, STATE
from tlaconform.traces.evaluation import Arguments, Case, Evaluation, Operator
from tlaconform.values.model import Value

OnProgress = Callable[[int, int], None]
"""Is told for how many operators cases have been generated, and of how many."""
_NONE_FOUND = "each case that was generated is outside its domains, or takes TLC too many steps"
_MOST_PAIRS = 50_000
"""With more pairs of a written case and a state than this, an operator gets a sample of them."""


def evaluate_all_cases(
    model: Model,
    signatures: Signatures | None = None,
    seconds: float | None = None,
    on_progress: OnProgress | None = None,
) -> Evaluation:
    """The results on every case that the settings call for, and what those leave undecided.

    `signatures` is None if there is no code. The search for cases ends after so many `seconds`.
    """
    all_cases = _AllCases(model, signatures, time.monotonic() + (seconds or math.inf), on_progress)
    settings = model.settings
    if seconds and settings.generates:
        return all_cases.evaluate()
    inputs = settings.generate, settings.domains, settings.sampling, signatures
    evaluation = CacheEntry(Evaluation, model, model.cache_key, inputs).get(all_cases.evaluate)
    evaluation.origin = replace(evaluation.origin, tool=model.tlc.description)
    return evaluation


def needs_signatures(model: Model) -> bool:
    """Whether the code has a bearing on which cases there are."""
    return model.settings.generates or has_states(model)


def candidates(model: Model) -> list[Operator]:
    """The operators, without cases, that the code may have functions for."""
    level = model.levels.of_binding
    subjects = CasesModule(model).subjects
    return [unevaluated(subject) for subject in subjects if level(subject.definition) <= STATE]


class _AllCases:
    """Adds to the written cases. Each step has a TLC of its own."""

    def __init__(
        self,
        model: Model,
        signatures: Signatures | None,
        deadline: float,
        on_progress: OnProgress | None,
    ) -> None:
        self._on_progress = on_progress or (lambda done, total: None)
        self._model, self._signatures, self._deadline = model, signatures, deadline
        self._notices: list[str] = []
        self._without_cases: list[str] = []
        """The operators that have a function, and for which the search has found nothing."""
        self._extent: Extent = "complete"

    @collector_paused()
    def evaluate(self) -> Evaluation:
        model = self._model
        module = CasesModule(model)
        module.require_all_cases_used()
        Domains(model)  # it refuses a bad entry, also in a run that generates nothing
        written, subjects = evaluate_operators(model), module.subjects
        operators = {operator.name: operator for operator in written.operators}
        states = self._states(on_states := [*filter(self._wants_states, subjects)])
        for subject in on_states if states else ():
            operators[subject.name] = self._on_states(operators.get(subject.name), subject, states)
        wanted = [e for e in subjects if e.name in operators and self._wants_cases(e, operators)]
        if wanted:
            none = self._signatures.none if self._signatures else None
            with Generator(model, wanted, written, none) as generator:
                for done, subject in enumerate(wanted):
                    self._on_progress(done, len(wanted))
                    share = (self._deadline - time.monotonic()) / (len(wanted) - done)
                    operator = operators[subject.name]
                    operators[subject.name] = self._generated(
                        generator, subject, operator, states, share
                    )
        has_more = any(operator.added for operator in operators.values())
        evaluation = evaluate_operators(model, [*operators.values()]) if has_more else written
        is_sample = written.origin.extent == "sampled" or any(
            e.generated for e in operators.values()
        )
        extent = "sampled" if is_sample else self._extent
        evaluation.operators = [
            replace(operator, error=_NONE_FOUND)
            if operator.name in self._without_cases
            else operator
            for operator in self._with_undecided(evaluation.operators, subjects)
        ]
        notices = (*evaluation.origin.notices, *self._notices)
        evaluation.origin = replace(evaluation.origin, extent=extent, notices=notices)
        return evaluation

    def _wants_states(self, subject: Subject) -> bool:
        """One without parameters needs no cases, and is compared once its function is written."""
        if self._model.levels.of_binding(subject.definition) != STATE:
            return False
        has_cases = bool(subject.cases) or self._model.settings.generates
        if self._signatures is None:
            return has_cases
        signature = self._signatures.functions.get(subject.name)
        if not (signature and signature.takes_state):
            return False
        return has_cases or not (subject.params or signature.is_stub)

    def _wants_cases(self, subject: Subject, operators: dict[str, Operator]) -> bool:
        if not (self._model.settings.generates and subject.params):
            return False
        is_constant = self._model.levels.of_binding(subject.definition) == CONSTANT
        has_function = self._signatures is None or subject.name in self._signatures.functions
        return has_function and (is_constant or operators[subject.name].reads_state)

    def _states(self, subjects: Sequence[Subject]) -> list[Value]:
        """The model's states as records, if any operator is to be compared on them."""
        if not subjects:
            return []
        names = ", ".join(subject.name for subject in subjects)
        if not has_states(self._model):
            if self._signatures is not None:
                self._notices.append(
                    f"no config names INIT and NEXT, so no state is known for {names}"
                )
            return []
        states, self._extent = states_of(self._model)
        return states

    def _on_states(
        self, written: Operator | None, subject: Subject, states: Sequence[Value]
    ) -> Operator:
        listed = [e.args for e in written.cases] if written else [] if subject.params else [()]
        if len(listed) * len(states) > _MOST_PAIRS:
            count = max(1, _MOST_PAIRS // len(listed))
            states = Random(self._model.settings.seed).sample(states, count)
            self._extent = "sampled"
        cases = tuple(Case((*args, state), None) for state in states for args in listed)
        return replace(with_state(subject), cases=cases)

    def _generated(
        self,
        generator: Generator,
        subject: Subject,
        operator: Operator,
        states: Sequence[Value],
        seconds: float,
    ) -> Operator:
        """The operator with generated cases, whose results are yet to be worked out."""
        signature = self._signatures.functions[subject.name] if self._signatures else None
        annotated = signature.params if signature else ()
        types = generator.types(subject, annotated, states if operator.reads_state else ())
        deadline = time.monotonic() + seconds
        outcomes, is_everything = generator.search(subject, types, seconds * 3 / 4)
        found, limit, large = [*outcomes], self._model.settings.generate, {}
        if not is_everything:
            literals = signature.literals if signature else Literals()
            count = max(limit // 3, limit - len(found)) if limit else DEFAULT_EXTREMES
            seconds = deadline - time.monotonic()
            large = generator.extremes(subject, types, found, literals, count, seconds)
            found = found[: limit - len(large)] if limit else found
        written = {case.args for case in operator.cases}
        new: list[Arguments] = [args for args in (*found, *large) if args not in written]
        if not (new or written) and signature:
            self._without_cases.append(subject.name)
        cases = (*operator.cases, *(Case(args, None) for args in new))
        return replace(
            operator,
            cases=cases,
            generated=frozenset(new),
            types=(*types,),
            large={args: large[args] for args in new if args in large},
            outcomes={args: outcomes[args] for args in new if args not in large},
            with_domain=generator.domains.positions(subject),
        )

    def _with_undecided(
        self, operators: list[Operator], subjects: Sequence[Subject]
    ) -> list[Operator]:
        defined = {
            operator.name: [case.args for case in operator.cases if case.result is not None]
            for operator in operators
            if operator.params
        }
        cases = [
            (subject, defined[subject.name]) for subject in subjects if defined.get(subject.name)
        ]
        unmeasured = [
            subject.name for subject, _ in cases if not is_measurable(self._model, subject)
        ]
        if unmeasured:
            names = ", ".join(unmeasured)
            self._notices.append(f"`!` keeps what the cases decide from being measured in {names}")
        spec = InstrumentedSpec(self._model, [subject for subject, _ in cases])
        try:
            found = undecided_parts(spec, cases)
        except TlcError as error:  # the results stand all the same
            self._notices.append(f"what the cases decide could not be measured: {error.message}")
            return operators
        measured = {
            operator.name
            for operator in operators
            if operator.cases and operator.name not in unmeasured
        }
        return [
            replace(e, undecided=found.get(e.name, ())) if e.name in measured else e
            for e in operators
        ]
