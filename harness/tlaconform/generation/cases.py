"""The way into this package: the operators' results on written cases, generated ones and states."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from random import Random

from tlaconform.drivers.functions import Signatures
from tlaconform.drivers.literals import Literals
from tlaconform.explore.failures import TlcError
from tlaconform.garbage import collector_paused
from tlaconform.generation.domains import Domains
from tlaconform.generation.generator import Generated, Generator, Order
from tlaconform.generation.sharing import shared_out
from tlaconform.generation.states import has_states, states_of, with_state
from tlaconform.operators.cases import CasesModule, Subject
from tlaconform.operators.decisions import is_measurable, undecided_parts
from tlaconform.operators.evaluate import evaluate_operators, unevaluated
from tlaconform.operators.instrumented import InstrumentedSpec
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.statespace.origin import Extent
from tlaconform.syntax.levels import CONSTANT, STATE
from tlaconform.traces.evaluation import Case, Evaluation, Operator
from tlaconform.values.model import Value

OnProgress = Callable[[int, int], None]
"""Is told for how many operators cases have been generated, and of how many."""
_NONE_FOUND = "each case that was generated is outside its domains, or takes TLC too many steps"
_MOST_PAIRS = 50_000
"""With more pairs of a written case and a state than this, an operator gets a sample of them."""


@collector_paused()
def evaluate_all_cases(
    model: Model,
    signatures: Signatures | None = None,
    seconds: float | None = None,
    on_progress: OnProgress | None = None,
    only: str | None = None,
) -> Evaluation:
    """The results on every case that the settings call for, and what those leave undecided.

    `signatures` is None if there is no code. The search for cases ends after so many `seconds`.
    With `only`, cases are generated for that operator alone, and are those of a run of all.
    """
    settings, deadline = model.settings, time.monotonic() + (seconds or math.inf)
    only = only if settings.generates else None
    all_cases = _AllCases(model, signatures, deadline, on_progress, only)
    if seconds and settings.generates:
        return all_cases.evaluate()
    inputs = settings.generate, settings.domains, settings.sampling, signatures, only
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
    """Adds to the written cases."""

    def __init__(
        self,
        model: Model,
        signatures: Signatures | None,
        deadline: float,
        on_progress: OnProgress | None,
        only: str | None,
    ) -> None:
        self._on_progress = on_progress or (lambda done, total: None)
        self._model, self._signatures, self._deadline = model, signatures, deadline
        self._only = only
        self._left_out: set[str] = set()
        self._notices: list[str] = []
        self._without_cases: list[str] = []
        """The operators that have a function, and for which the search has found nothing."""
        self._extent: Extent = "complete"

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
        with ExitStack() as stack:
            spec = None
            if wanted:
                listed = [name for name, operator in operators.items() if operator.cases]
                measured = [e for e in subjects if e in wanted or (e.params and e.name in listed)]
                none = self._signatures.none if self._signatures else None
                generator = stack.enter_context(Generator(model, measured, written, none))
                operators |= {
                    e.name: e for e in self._generated(generator, wanted, operators, states)
                }
                spec = generator.spec
            has_more = any(operator.added for operator in operators.values())
            evaluation = evaluate_operators(model, [*operators.values()]) if has_more else written
            results = [
                replace(e, is_left_out=e.name in self._left_out) for e in evaluation.operators
            ]
            results = self._with_undecided(results, subjects, spec)
        is_sample = written.origin.extent == "sampled" or any(
            e.generated for e in operators.values()
        )
        extent = "sampled" if is_sample else self._extent
        evaluation.operators = [
            replace(operator, error=_NONE_FOUND)
            if operator.name in self._without_cases
            else operator
            for operator in results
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
        wanted: Sequence[Subject],
        operators: Mapping[str, Operator],
        states: Sequence[Value],
    ) -> Iterator[Operator]:
        """The operators with generated cases, whose results are yet to be worked out.

        Operators share their types, so those of all are worked out even if one is searched.
        """
        orders = [
            self._order(generator, subject, states if operators[subject.name].reads_state else ())
            for subject in wanted
        ]
        # What `RandomElement` gives depends on all that TLC has evaluated before.
        varies = CasesModule(self._model).varies_with(subject.definition for subject in wanted)
        if self._only and not varies:
            self._left_out = {order.name for order in orders} - {self._only}
            orders = [order for order in orders if order.name == self._only]
        if self._deadline == math.inf and not varies:
            found = shared_out(generator, orders, lambda done: self._on_progress(done, len(orders)))
        else:
            found = [*self._one_by_one(generator, orders)]
        for order, generated in zip(orders, found, strict=True):
            positions = generator.domains.positions(generator.subjects[order.name])
            operator = replace(operators[order.name], types=(*order.types,), with_domain=positions)
            yield self._with_cases(operator, generated)

    def _order(self, generator: Generator, subject: Subject, states: Sequence[Value]) -> Order:
        if self._signatures is None:
            return Order(subject.name, generator.types(subject, (), states), Literals())
        signature = self._signatures.functions[subject.name]
        types = generator.types(subject, signature.params, states)
        return Order(subject.name, types, signature.literals)

    def _one_by_one(self, generator: Generator, orders: Sequence[Order]) -> Iterator[Generated]:
        """Each has an equal share of the time that is left."""
        for done, order in enumerate(orders):
            self._on_progress(done, len(orders))
            yield generator.cases(order, (self._deadline - time.monotonic()) / (len(orders) - done))

    def _with_cases(self, operator: Operator, generated: Generated) -> Operator:
        written = {case.args for case in operator.cases}
        outcomes, large = (
            {args: number for args, number in own.items() if args not in written}
            if written
            else own
            for own in generated
        )
        if not (outcomes or large or written) and self._signatures:
            self._without_cases.append(operator.name)
        cases = (*operator.cases, *(Case(args, None) for args in (*outcomes, *large)))
        new = frozenset(outcomes).union(large)
        return replace(operator, cases=cases, generated=new, large=large, outcomes=outcomes)

    def _with_undecided(
        self, operators: list[Operator], subjects: Sequence[Subject], spec: InstrumentedSpec | None
    ) -> list[Operator]:
        """`spec` is the one that the search has used, if there was one."""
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
        spec = spec or InstrumentedSpec(self._model, [subject for subject, _ in cases])
        try:
            found = undecided_parts(spec, cases, [e for e in subjects if e.name in self._left_out])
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
