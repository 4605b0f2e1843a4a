"""The function or the constant for each operator of a spec."""

from __future__ import annotations

import keyword
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tlaconform.drivers.naming import (
    constant_name,
    function_names,
    function_spellings,
    hides_builtin,
)
from tlaconform.inference.inference import Inference
from tlaconform.inference.terms import Slot, Term
from tlaconform.inference.usage import Usage
from tlaconform.operators.cases import CasesModule, Subject
from tlaconform.stubs.annotations import Annotations
from tlaconform.stubs.docstrings import describe
from tlaconform.stubs.evidence import Evidence
from tlaconform.stubs.formulas import initial_predicate
from tlaconform.stubs.literals import is_writable, python_value
from tlaconform.stubs.shapes import Shape, Shapes
from tlaconform.stubs.signatures import AMBIGUOUS, Parameter, Signature
from tlaconform.stubs.stub import Stub, laid_out
from tlaconform.syntax import tree
from tlaconform.syntax.levels import CONSTANT, STATE
from tlaconform.syntax.names import Declared, Definition, dependencies
from tlaconform.traces.evaluation import Case
from tlaconform.values.model import FALSE, Fn, Value

_UNDEFINED = "TLC has no finite value to compare this with, so name it in the suite's `ignore`."
_ANY_MAPPING = Shape(entries=(Shape(frozenset(["str"])), Shape(frozenset(["Any"]))))


@dataclass(frozen=True)
class Constant:
    name: str
    text: str
    other_names: tuple[str, ...]
    subject: str
    value: Value
    shape: Shape

    def stub(self, types: Annotations) -> Stub:
        before = f"{self.name}: {types.of(self.shape, self.subject)} = "
        head = laid_out(python_value(self.value, self.shape, types).after(before))
        return Stub("constant", self.name, head, self.text, other_names=self.other_names)


class OperatorStubs:
    """The functions and constants for a spec's operators. Without `values`, all are functions."""

    def __init__(
        self, evidence: Evidence, inference: Inference, shapes: Shapes, *, values: bool
    ) -> None:
        self._evidence, self._inference, self._shapes = evidence, inference, shapes
        self._model = model = evidence.model
        everything = CasesModule(model).subjects
        init = initial_predicate(model)
        subjects = [e for e in everything if e.definition is not init and self._has_a_value(e)]
        subjects = [e for e in subjects if e.cases or not model.is_in_library(e.definition.module)]
        passed = self._passed(subjects)
        declared = self._declared([subject.definition for subject in subjects] + [*passed])
        self._functions = function_names(subject.name for subject in everything)
        others = [definition.name for definition in passed] + [
            constant.param.name for constant in declared
        ]
        self._functions = function_names([*self._functions, *others]) | self._functions
        self._capitals = Counter(map(constant_name, self._functions.values()))
        self.constants = [self._given(constant) for constant in declared]
        found: dict[str, Signature] = {}
        # What the cases show of a value also goes for the operators that have none.
        for subject in sorted(subjects, key=lambda subject: not self._cases(subject)):
            cases = self._cases(subject)
            value = cases[0].result if cases and not subject.params else None
            if values and value is not None and is_writable(value):
                self.constants.append(self._constant(subject.definition, value))
            else:
                found[subject.name] = self._signature(subject)
        self.functions = [found[subject.name] for subject in subjects if subject.name in found]
        for definition, (user, position) in passed.items():
            if definition.name not in found:
                self.functions.append(self._argument(definition, found[user].params[position]))

    def _has_a_value(self, subject: Subject) -> bool:
        """Whether it stands for code. An action gets a method, and `vars` or a formula nothing."""
        definition = subject.definition
        level = self._model.levels.of_binding(definition)
        return level < STATE or (level == STATE and not _lists_variables(definition))

    def _passed(self, subjects: list[Subject]) -> dict[Definition, tuple[str, int]]:
        """The definitions that cases name as arguments, with an operator that takes each."""
        return {
            definition: (subject.name, position)
            for subject in subjects
            for position, (_, arity) in enumerate(subject.params)
            for definition in subject.named
            if arity == len(definition.params)
            if any(c.args[position] == definition.name for c in self._cases(subject))
        }

    def _cases(self, subject: Subject) -> list[Case]:
        return self._evidence.cases.get(subject.name, [])

    def _declared(self, definitions: list[Definition]) -> list[Declared]:
        """The constants of the config that the functions will need."""
        used, known = set(dependencies(definitions)), self._evidence.constants
        return [
            binding
            for name, binding in self._model.scope.names.items()
            if isinstance(binding, Declared) and binding in used
            if name in known and is_writable(known[name])
        ]

    def _given(self, constant: Declared) -> Constant:
        name = constant.param.name
        text = f"The value that the config gives to the constant {name}."
        return self._valued(name, text, self._evidence.constants[name], constant)

    def _constant(self, definition: Definition, value: Value) -> Constant:
        text = describe(definition.module, definition.unit)
        return self._valued(definition.name, text, value, definition)

    def _valued(
        self, subject: str, text: str, value: Value, binding: Declared | Definition
    ) -> Constant:
        function = self._functions[subject]
        name = constant_name(function)
        is_anothers = name != subject and name in self._functions
        if self._capitals[name] > 1 or name in AMBIGUOUS or is_anothers:
            name = self._function_name(subject)
        shape = self._shapes.of([value], [self._inference.of(binding)])
        return Constant(name, text, (subject, function), subject, value, shape)

    def _function_name(self, operator: str) -> str:
        """The spec's own spelling where the usual one would hide a builtin, or else `max_`."""
        usual = self._functions[operator]
        is_usable = operator.isidentifier() and not keyword.iskeyword(operator)
        if not hides_builtin(usual):
            return operator if usual in AMBIGUOUS and is_usable else usual
        if is_usable and not hides_builtin(operator):
            return operator
        return usual if f"{usual}_" in self._functions.values() else f"{usual}_"

    def _other_names(self, operator: str, *, is_constant: bool) -> tuple[str, ...]:
        function = self._functions[operator]
        capitals = constant_name(function)
        spellings = tuple(function_spellings(operator, function))
        has_capitals = is_constant and self._capitals[capitals] == 1
        return (*spellings, capitals) if has_capitals else spellings

    def _signature(self, subject: Subject) -> Signature:
        definition, cases = subject.definition, self._cases(subject)
        terms, result = self._terms(subject)
        plain = {
            at: self._argument_shape(cases, at, terms[at])
            for at, (_, arity) in enumerate(subject.params)
            if not arity
        }
        params = [
            self._operator(name, arity, terms[at][0]) if arity else Parameter(name, plain[at])
            for at, (name, arity) in enumerate(subject.params)
        ]
        results = {c.result for c in cases if c.result is not None and is_writable(c.result)}
        level = self._model.levels.of_binding(definition)
        is_undefined = not params and self._evidence.cases.get(subject.name) == []
        summary = _UNDEFINED if is_undefined and level == CONSTANT else ""
        return Signature(
            self._function_name(subject.name),
            describe(definition.module, definition.unit, summary),
            self._other_names(subject.name, is_constant=not params),
            tuple(params),
            result=self._shapes.of(results, [result]),
            subject=subject.name,
            reads_state=level == STATE,
        )

    def _argument_shape(self, cases: list[Case], position: int, terms: list[Term]) -> Shape:
        """The malformed records that a type test rejects must not spoil the record's type."""
        values = {case.args[position] for case in cases}
        accepted = {case.args[position] for case in cases if case.result is not FALSE}
        records = (value for value in values - accepted if isinstance(value, Fn))
        has_fields = Usage(terms).own.fields
        malformed = set(filter(terms[0].clashes_with, records)) if has_fields else set()
        shape = self._shapes.of(values - malformed, terms)
        return replace(shape, is_guess=False) | _ANY_MAPPING if malformed else shape

    def _terms(self, subject: Subject) -> tuple[list[list[Term]], Term]:
        """The terms of each parameter, and the term of the result."""
        definition, count = subject.definition, len(subject.params)
        own = self._inference.of(definition)
        if not count:
            return [], own
        if isinstance(definition.unit, tree.FunctionDef):
            keys = self._inference.parameters(definition, own, count)
            return [[key] for key in keys], own.part(Slot.VALUE)

        def parameter(position: int) -> Iterator[Term]:
            yield (term := own.part(Slot.ARGUMENTS).part(position))
            if term.is_blank and not self._cases(subject):  # only its callers can tell
                uses = self._inference.uses[definition]
                yield from (use.part(Slot.ARGUMENTS).part(position) for use in uses)

        return [[*parameter(at + 1)] for at in range(count)], own.part(Slot.RESULT)

    def _operator(self, name: str, arity: int, term: Term) -> Parameter:
        arguments = (term.part(Slot.ARGUMENTS).part(at + 1) for at in range(arity))
        takes = tuple(self._shapes.of((), [argument]) for argument in arguments)
        return Parameter(name, self._shapes.of((), [term.part(Slot.RESULT)]), takes)

    def _argument(self, definition: Definition, parameter: Parameter) -> Signature:
        """A definition of the cases module, which the code gets for that parameter."""
        names = (param.name for param in definition.params)
        result = self._inference.of(definition).part(Slot.RESULT)
        return Signature(
            self._function_name(definition.name),
            describe(definition.module, definition.unit, "The cases pass this as an argument."),
            self._other_names(definition.name, is_constant=False),
            tuple(map(Parameter, names, parameter.takes)),
            result=self._shapes.of((), [result]) if parameter.shape == Shape() else parameter.shape,
            subject=definition.name,
        )


def _lists_variables(definition: Definition, around: tuple[Definition, ...] = ()) -> bool:
    """Whether it only gathers variables in a tuple, as `vars == <<x, others>>` does."""

    def is_listing(part: tree.Expr) -> bool:
        match part:
            case tree.TupleOf(items):
                return all(is_listing(item) or is_variable(item) for item in items)
            case tree.Apply("\\o", args):
                return all(map(is_listing, args))
            case tree.Apply(name, ()):
                inner = definition.scope.lookup(name)
                if isinstance(inner, Definition) and inner not in around:
                    return _lists_variables(inner, (*around, definition))
        return False

    def is_variable(part: tree.Expr) -> bool:
        binding = definition.scope.lookup(part.name) if isinstance(part, tree.Apply) else None
        return isinstance(binding, Declared) and binding.is_variable

    return not definition.params and is_listing(definition.unit.body)
