"""A few values to try for each set that TLC cannot list, so that the code can be called at all.

They are only proposals, made from the form of the set. TLC keeps those that are in it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from itertools import chain, islice, product
from typing import Any

from tlaconform.actions.quantifiers import Quantifier
from tlaconform.actions.split import bare
from tlaconform.actions.terms import Known
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.names import Binding, Declared, Definition, Scope, Substituted, dependencies
from tlaconform.values.model import FALSE, TRUE, Value, function
from tlaconform.values.show import sort_key

_MOST_OF_A_KIND = 5
_MOST_COMBINED = 12
_DEEPEST = 12
"""A definition of a set may use itself."""


class Samples:
    """Proposes members of one quantifier's set."""

    def __init__(
        self, quantifier: Quantifier, model: Model, constants: Mapping[str, Value]
    ) -> None:
        self._quantifier, self._model, self._constants = quantifier, model, constants
        written = _numbers_in(quantifier, model, constants)[-_MOST_OF_A_KIND:]
        self._written = [each + step for each in written for step in (0, 1)]

    def near(self, known: Collection[Value]) -> list[Value]:
        """Small members, some of the `known` values, and the next numbers and a string after them.

        So a call gets a key that is there and one that is new, and a number above all earlier ones.
        """
        by_kind: dict[type, list[Any]] = {}
        for value in sorted(known, key=sort_key):
            by_kind.setdefault(type(value), []).append(value)
        some = {kind: each[:2] + each[2 - _MOST_OF_A_KIND :] for kind, each in by_kind.items()}
        above = [number + step for number in some.get(int, ())[-1:] for step in (1, 2, 3)]
        fresh = (f"s{number}" for number in range(len(known) + 1))
        texts = [next(each for each in fresh if each not in known), "", "a", *some.get(str, ())]
        numbers = [*above[:1], 0, 1, 2, *above, *some.get(int, ()), *self._written, -1]
        members = _Members(self._model, self._constants, numbers, texts)
        return [
            *members.of(self._quantifier.domain, self._quantifier.scope),
            *chain(*some.values()),
        ]


class _Members:
    """Builds values of a set's form from some numbers and strings."""

    def __init__(
        self, model: Model, constants: Mapping[str, Value], numbers: list[int], texts: list[str]
    ) -> None:
        self._model, self._constants = model, constants
        self._numbers: list[Value] = [*dict.fromkeys(numbers)]
        self._texts: list[Value] = [*dict.fromkeys(texts)]

    def of(self, expr: tree.Expr, scope: Scope, depth: int = 0) -> list[Value]:
        def inner(part: tree.Expr) -> list[Value]:
            return self.of(part, scope, depth + 1)

        if depth > _DEEPEST:
            return []
        match bare(expr):
            case tree.SetFilter(tree.Bound(_, tree.Expr() as whole)):
                return inner(whole)
            case tree.SetOf(items) if written := self._values_of(items, scope):
                return written
            case tree.RecordSet(fields):
                rows = _combined([inner(field.value) for field in fields])
                names = [field.name for field in fields]
                return [function(dict(zip(names, row, strict=True))) for row in rows]
            case tree.FunctionSet(domain, codomain):
                keys = inner(domain)
                rows = _combined([inner(codomain)] * len(keys))
                return [function(dict(zip(keys, row, strict=True))) for row in rows]
            case tree.Apply("\\X" | "\\times", factors):
                return [*_combined([*map(inner, factors)])]
            case tree.Apply("Seq" | "SUBSET" as name, (items,)):
                few = inner(items)[:_MOST_OF_A_KIND]
                rows = [(), *zip(few), *_combined([few[:2]] * 2), tuple(few)]
                return [*rows] if name == "Seq" else [*map(frozenset, rows)]
            case tree.Apply("\\cup" | "\\union" | "\\cap" | "\\intersect", operands):
                return [*chain(*map(inner, operands))]
            case tree.Apply("\\", (whole, _)):
                return inner(whole)
            case tree.Apply("..", ends):
                match self._values_of(ends, scope):
                    case [int(low), int(high)] if high - low < _MOST_COMBINED:
                        return [*range(low, high + 1)]
                return self._numbers
            case tree.Apply("Nat"):
                return [each for each in self._numbers if isinstance(each, int) and each >= 0]
            case tree.Apply("Int"):
                return self._numbers
            case tree.Apply("STRING"):
                return self._texts
            case tree.Apply("BOOLEAN"):
                return [FALSE, TRUE]
        reference = scope.resolve(bare(expr))
        return self._named(reference and reference.binding, depth + 1)

    def _named(self, binding: Binding | None, depth: int) -> list[Value]:
        if type(listed := _constant(binding, self._constants)) is frozenset:
            return sorted(listed, key=sort_key)
        match binding and self._model.in_effect(binding):
            case Definition(unit, scope):
                return self.of(unit.body, scope, depth)
            case Substituted(value, scope) | Known(argument=(value, scope)):
                return self.of(value, scope, depth)
        return [*self._numbers, *self._texts]

    def _values_of(self, exprs: Iterable[tree.Expr], scope: Scope) -> list[Value]:
        """The values of those that are literals or constants."""
        found = (
            expr.value
            if isinstance(expr, tree.Number | tree.String)
            else _constant(getattr(scope.resolve(expr), "binding", None), self._constants)
            for expr in exprs
        )
        return [value for value in found if value is not None]


def _combined(factors: list[list[Value]]) -> list[tuple[Value, ...]]:
    """Some rows of a product, in which the first members of every factor occur."""
    if not all(factors):
        return []
    longest = min(max(map(len, factors), default=0), _MOST_COMBINED)
    across = (tuple(each[at % len(each)] for each in factors) for at in range(longest))
    return [*across, *islice(product(*(each[:2] for each in factors)), _MOST_COMBINED)]


def _constant(binding: Binding | None, constants: Mapping[str, Value]) -> Value | None:
    if isinstance(binding, Declared):
        return constants.get(binding.param.name)
    return constants.get(binding.name) if isinstance(binding, Definition) else None


def _numbers_in(quantifier: Quantifier, model: Model, constants: Mapping[str, Value]) -> list[int]:
    """The numbers that its set and its body name, since a guard may ask for more than one."""
    texts: list[tree.Node] = [quantifier.domain, quantifier.body]
    used = dependencies(each for text in texts for each in quantifier.scope.uses(text))
    found = {_constant(binding, constants) for binding in used}
    own = (each for each in map(model.in_effect, used) if isinstance(each, Definition))
    texts += (each.unit for each in own if not each.module.standard)
    nodes = chain.from_iterable(map(tree.walk, texts))
    found.update(node.value for node in nodes if isinstance(node, tree.Number))
    return sorted(each for each in found if isinstance(each, int))
