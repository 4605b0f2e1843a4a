"""An instrumented TLC, with all else that making cases and shrinking them take."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from random import Random
from typing import Any, NamedTuple, Self

from tlaconform.drivers.context import none_value
from tlaconform.drivers.literals import Literals
from tlaconform.errors import TlaconformError
from tlaconform.explore.failures import TlcError
from tlaconform.generation.argument_types import ArgumentTypes
from tlaconform.generation.domains import Domains
from tlaconform.generation.draws import Draws
from tlaconform.generation.extremes import DEFAULT_EXTREMES, Extremes
from tlaconform.generation.search import Found, Search
from tlaconform.generation.subvalues import forget_parts
from tlaconform.generation.words import words_of
from tlaconform.inference.inference import Inference, remainders
from tlaconform.operators.cases import Subject
from tlaconform.operators.instrumented import InstrumentedSpec, SetFormula, reporting
from tlaconform.operators.points import definitions_behind
from tlaconform.operators.strings import listing
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.levels import CONSTANT
from tlaconform.syntax.meaning import strings_in
from tlaconform.syntax.names import free_names
from tlaconform.traces.evaluation import Arguments, Evaluation
from tlaconform.values.model import Value
from tlaconform.values.types import OneOf, ValueType

_log = logging.getLogger(__name__)


class Order(NamedTuple):
    """An operator that is to get cases, with the types of its arguments."""

    name: str
    types: Sequence[ValueType]
    literals: Literals


class Generated(NamedTuple):
    """The cases of one operator, as its `Operator` will have them."""

    outcomes: dict[Arguments, int]
    large: dict[Arguments, int]


class Generator:
    """Use it in a `with` block, at whose end TLC lets go of the spec.

    `known` has the values of the spec's constants, and `none` is the suite's key of that name.
    """

    def __init__(
        self, model: Model, subjects: Sequence[Subject], known: Evaluation, none: str | None
    ) -> None:
        self.model, self.known, self.none = model, known, none
        self.subjects = {subject.name: subject for subject in subjects}
        self._none = none_value(none, known)
        if self._none is None and none in {s for e in model.modules for s in strings_in(e.tree)}:
            self._none = none
        plain = (operator for operator in known.operators if operator.cases and not operator.params)
        self._values = {e.name: v for e in plain if (v := e.cases[0].result) is not None}
        self._values |= known.constants
        self._words = {e.name: words_of(model, e, self._values, self._none) for e in subjects}
        self._sets = {e: reporting(e) for e in _constant_sets(model, subjects)}
        self.domains = Domains(model)
        # The order in which TLC first reads strings is the order in which it goes through a set.
        names = sorted({name for words in self._words.values() for name in words.names})
        expressions = [listing(names), *self._sets.values(), *self.domains.expressions]
        self.spec = InstrumentedSpec(model, subjects, expressions)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(forget_parts)
            stack.enter_context(self.spec).start_afresh()  # each search starts from here
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._stack.__exit__(*exception)

    def types(
        self, subject: Subject, annotated: Sequence[ValueType] = (), states: Sequence[Value] = ()
    ) -> list[ValueType]:
        """A domain prevails over an annotation, and that over what the spec suggests."""
        given = self.domains.types(subject, self.spec)
        found = self._argument_types.of(subject, annotated)
        own = [given.get(position, type_) for position, type_ in enumerate(found)]
        return [*own, OneOf((*states,))] if states else own

    def cases(self, order: Order, seconds: float = math.inf) -> Generated:
        """Those that the spec calls for, and those beyond it."""
        subject, deadline = self.subjects[order.name], time.monotonic() + seconds
        outcomes, is_everything = self.search(subject, order.types, seconds * 3 / 4)
        if is_everything:
            return Generated(outcomes, {})
        found, limit = [*outcomes], self.model.settings.generate
        count = max(limit // 3, limit - len(found)) if limit else DEFAULT_EXTREMES
        seconds = deadline - time.monotonic()
        large = self._extremes(subject, order.types, found, order.literals, count, seconds)
        if limit:
            outcomes = {args: outcomes[args] for args in found[: limit - len(large)]}
        return Generated(outcomes, large)

    def search(
        self, subject: Subject, types: Sequence[ValueType], seconds: float = math.inf
    ) -> Found:
        """The cases that the spec calls for. Each operator has TLC's whole time-out to itself."""
        started = time.monotonic()
        self.spec.start_afresh()
        select = self.domains.selector(subject, self.spec.evaluator)
        search = Search(self.spec, subject, types, self.draws(subject), select)
        with _blaming(subject):
            found = search.cases(self.model.settings.generate, started + seconds)
        spent, count = time.monotonic() - started, len(found.outcomes)
        _log.debug("%s: %d cases of %d in %.1f s", subject.name, count, search.runs, spent)
        return found

    def _extremes(
        self,
        subject: Subject,
        types: Sequence[ValueType],
        found: Sequence[Arguments],
        literals: Literals,
        count: int,
        seconds: float,
    ) -> dict[Arguments, int]:
        """Up to so many cases beyond those that the search has `found`, with their dimensions."""
        started = time.monotonic()
        select = self.domains.selector(subject, self.spec.evaluator)
        extremes = Extremes(self.spec, subject, types, self.draws(subject), select)
        with _blaming(subject):
            cases = extremes.cases(found, literals, count, started + seconds)
        spent = time.monotonic() - started
        _log.debug("%s: %d extreme cases in %.1f s", subject.name, len(cases), spent)
        return cases

    def draws(self, subject: Subject) -> Draws:
        """Each operator has random numbers of its own, so no other has a bearing on its cases."""
        random = Random(f"{self.model.settings.seed} {subject.name}")
        return Draws(random, self._words[subject.name])

    @cached_property
    def _argument_types(self) -> ArgumentTypes:
        sets: dict[tree.Expr, Value] = {tree.Apply(n): value for n, value in self._values.items()}
        for expr, expression in self._sets.items():
            value = self.spec.reported(expression)
            if not isinstance(value, SetFormula | None):
                sets[expr] = value
        inference = Inference(self.model, self.known.constants, sets)
        return ArgumentTypes(inference, self._values, self._none)


@contextmanager
def _blaming(subject: Subject) -> Iterator[None]:
    try:
        yield
    except TlcError as error:
        raise TlaconformError(
            f"on a generated case of {subject.name}, {error.message}",
            location=subject.definition.module.locate(subject.definition.unit),
            fix="keep its arguments small with `domains`; or raise --timeout",
        ) from None


def _constant_sets(model: Model, subjects: Sequence[Subject]) -> Iterator[tree.Expr]:
    """The sets such as `1..N` and `{"a", "b"}` in the operators that the wrapper can evaluate."""
    visible = model.scope.spaces.exports(model.spec.root.name, model.scope)
    for definition in definitions_behind(model, (subject.definition for subject in subjects)):
        for node in tree.walk(definition.unit):
            if isinstance(node, tree.Apply) and node.name == "%" and node.args:
                node = remainders(node.args[1])
            is_interval = isinstance(node, tree.Apply) and node.name == ".." and node.args
            if isinstance(node, tree.Expr) and (is_interval or isinstance(node, tree.SetOf)):
                bindings = {name: definition.scope.lookup(name) for name in free_names(node)}
                is_closed = all(b and b is visible.get(name) for name, b in bindings.items())
                is_closed = is_closed and tree.At not in map(type, tree.walk(node))
                if is_closed and model.levels.of(node, definition.scope) == CONSTANT:
                    yield node
