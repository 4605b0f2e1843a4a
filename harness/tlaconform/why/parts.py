"""The parts of a formula, as a running TLC sees them. `Parts.java` is the other side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any, Literal, NamedTuple

from tlaconform.errors import Location
from tlaconform.explore.evaluator import Evaluator
from tlaconform.statespace.calls import Valuation
from tlaconform.statespace.space import Expression
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.source import Span
from tlaconform.values.model import TRUE, Value
from tlaconform.values.show import sort_key

# TLC's names for the built-in operators that have a structure.
AND, OR = ("$ConjList", "\\land"), ("$DisjList", "\\lor")
NOT, IMPLIES, IF, CASE, PAIR = "\\lnot", "=>", "$IfThenElse", "$Case", "$Pair"
EXISTS, FOR_ALL = "$BoundedExists", "$BoundedForall"
BOX_ACTION, ANGLE_ACTION, PRIME, UNCHANGED = "$SquareAct", "$AngleAct", "'", "UNCHANGED"
EXCEPT, RECORD, TUPLE = "$Except", "$RcdConstructor", "$Tuple"
FUNCTIONS = ("$FcnConstructor", "$NonRecursiveFcnSpec")
SELECTIONS = ("$FcnApply", "$RcdSelect")
CONNECTIVES = (*AND, *OR, IMPLIES, IF, CASE, EXISTS, FOR_ALL, BOX_ACTION, ANGLE_ACTION)
"""The operators in whose operands TLC looks for the values of a step."""

_MOST_QUESTIONS = 50_000
"""How often TLC may be asked about the parts of one formula."""
_MOST_ELEMENTS = 1000
"""To go through a larger set would use up too many of those questions."""

Bound = tuple[tuple[str, Value], ...]
"""The names that a quantifier binds, each with a value."""


class TooManyQuestions(Exception):
    """A formula has more branches than are worth going through."""


class State(NamedTuple):
    """The values of the variables, and of the primed ones. Either may lack some."""

    before: Valuation
    after: Valuation


class Description(NamedTuple):
    """What TLC tells of a part."""

    number: int
    place: Sequence[Any]
    """Its module, and the line and the column of its first and of its last character."""
    level: int
    kind: Literal["builtin", "definition", "argument", "variable", "literal", "other"]
    """An `argument` is a parameter, or a name for which an instance has put an expression."""
    name: str = ""
    """The operator that it applies, as it is written there."""
    groups: Sequence[tuple[Sequence[str], bool]] = ()
    """Its parameters, or for each bound the names and whether they are a tuple."""
    definition: str = ""
    """The name of the definition in effect."""
    definition_place: Sequence[Any] = ()


class Quotation(NamedTuple):
    """A stretch of one of the user's modules."""

    module: LoadedModule
    span: Span

    @property
    def location(self) -> Location:
        return self.module.as_written(self.module.source.locate(self.span.start))

    @property
    def text(self) -> str:
        """In the user's own notation, if that differs from what TLC was given."""
        source, written = self.module.source, self.module.written
        first, last = self.location, self.module.as_written(source.locate(self.span.end - 1))
        if not (written and first.column and last.column):
            return source[self.span]
        starts = written.line_starts
        return written.text[
            starts[first.line - 1] + first.column - 1 : starts[last.line - 1] + last.column
        ]


class Formula:
    """An expression that an evaluator was told, with values for its parameters."""

    def __init__(
        self, evaluator: Evaluator, expression: Expression, arguments: Sequence[Value] = ()
    ) -> None:
        self.evaluator, self._questions = evaluator, 0
        self.root = self.part(self.ask(f"body {evaluator.name_of(expression)}", [], arguments))

    def ask(self, word: str, numbers: list[int], *lists: Sequence[Value]) -> Any:
        self._questions += 1
        if self._questions > _MOST_QUESTIONS:
            raise TooManyQuestions
        with self.evaluator.explaining():
            return self.evaluator.link.ask_about_part(word, numbers, lists)

    def members(self, values: Sequence[Value], domain: Value | None) -> list[Value]:
        """Those of the values that are in a set. The evaluator must have been told `membership`."""
        if isinstance(domain, frozenset):
            return [value for value in values if value in domain]
        if domain is None or not values:
            return []
        cases = [(value, domain) for value in values]
        found = self.evaluator.results(membership(self.evaluator.staging.prefix), cases)
        return [value for value, is_in in zip(values, found, strict=True) if is_in is TRUE]

    def part(self, fields: Sequence[Any]) -> Part:
        return Part(self, Description(*fields))


class Part:
    """An expression of the spec, in which each name stands for what it does at that place."""

    def __init__(self, formula: Formula, description: Description) -> None:
        self._formula, self.description = formula, description
        self.kind, self.name = description.kind, description.name
        self.builtin = self.name if self.kind == "builtin" else ""
        self.names = [name for names, _ in description.groups for name in names]
        """The parameters of the definition that it applies, or the names that it binds."""
        self._operands: dict[tuple[Value, ...], list[Part | None]] = {}

    @cached_property
    def quotation(self) -> Quotation | None:
        """None for a part that the user has not written."""
        return self._quoted(self.description.place)

    @cached_property
    def definition(self) -> Quotation | None:
        """The definition of the user's that it applies."""
        return (
            self._quoted(self.description.definition_place) if self.kind == "definition" else None
        )

    @property
    def text(self) -> str:
        if self.quotation:
            return self.quotation.text
        return self._formula.evaluator.wrapper_text(*self.description.place)

    @cached_property
    def inside(self) -> Part | None:
        """The body of the definition that it applies, or the argument that it is a name for."""
        if self.kind != "argument" and not (
            self.definition or self.description.definition == "LAMBDA"
        ):
            return None
        return self._opened()

    @property
    def inside_variant(self) -> Part | None:
        """The body of the definition that it applies, if that is our variant of a property."""
        is_ours = self.kind == "definition" and self._formula.evaluator.staging.prefix in self.name
        return self._opened() if is_ours and not self.definition else None

    @property
    def unfolded(self) -> Part:
        """What it stands for, if it is a mere name; or else itself."""
        is_name = self.kind == "argument" or not self.names
        return self.inside.unfolded if is_name and self.inside else self

    def operands(self, bound: Sequence[Value] = ()) -> list[Part]:
        """Its operands, in which the names that it binds, or else `@`, have the given values.

        An arm `OTHER` of a `CASE` has only one.
        """
        found = self._all_operands(tuple(bound))
        return [*filter(None, found[: len(found) - self._bounds])]

    @property
    def domains(self) -> list[Part]:
        """The sets over which the names that it binds range."""
        found = self._all_operands(())
        return [*filter(None, found[len(found) - self._bounds :])]

    def value(self, state: State) -> Value | None:
        """None if it has no value, as where it reads a variable that has none yet."""
        variables = self._formula.evaluator.model.variables
        lists: list[list[Value]] = []
        for valuation in state:
            lists += [[*map(variables.index, valuation)], [*valuation.values()]]
        number = self._formula.ask("value", [self.description.number], *lists)
        return None if number < 0 else self._formula.evaluator.link.values[number]

    def bindings(self, state: State, likely: Sequence[Value] = ()) -> Iterator[Bound]:
        """Each way to give the names that it binds values from their sets.

        Of a set that is infinite or large, those are only the `likely` values that are in it.
        """
        choices: list[list[Bound]] = []
        for (names, is_tuple), part in zip(self.description.groups, self.domains, strict=True):
            domain: Any = part.value(state)
            if type(domain) is frozenset and not (likely and len(domain) > _MOST_ELEMENTS):
                elements: list[Any] = sorted(domain, key=sort_key)
            else:
                elements = self._formula.members(likely, domain)
            if is_tuple:
                choices.append([tuple(zip(names, each, strict=True)) for each in elements])
            else:
                choices += [[((name, each),) for each in elements] for name in names]
        return (sum(each, ()) for each in product(*choices))

    def _opened(self) -> Part:
        return self._formula.part(self._formula.ask("opened", [self.description.number]))

    @property
    def _bounds(self) -> int:
        return len(self.description.groups) if self.builtin else 0

    def _all_operands(self, bound: tuple[Value, ...]) -> list[Part | None]:
        if bound not in self._operands:
            found = self._formula.ask("operands", [self.description.number], bound)
            self._operands[bound] = [each and self._formula.part(each) for each in found]
        return self._operands[bound]

    def _quoted(self, place: Sequence[Any]) -> Quotation | None:
        staging = self._formula.evaluator.staging
        module, first_line, first_column, last_line, last_column = place
        first = staging.offset(module, first_line, first_column)
        last = staging.offset(module, last_line, last_column)
        if first is None or last is None:
            return None
        loaded = staging.spec.modules[module]
        if any(each.module.name == module for each in self._formula.evaluator.model.algorithms):
            loaded = replace(loaded, written=None)  # the text that TLC read is not in the file
        return Quotation(loaded, Span(first, last + 1))


def membership(prefix: str) -> Expression:
    return Expression(
        f"{prefix}Element \\in {prefix}Domain", (f"{prefix}Element", f"{prefix}Domain")
    )


def values_of(bound: Bound) -> list[Value]:
    return [value for _, value in bound]
