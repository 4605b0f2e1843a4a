"""The sets that a suite's `domains` give for parameters, and the type of any set's elements."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from tlaconform.actions.staging import Staging
from tlaconform.errors import ParseError, TlaconformError, suggestion
from tlaconform.explore.evaluator import Evaluator
from tlaconform.generation.subvalues import items_of
from tlaconform.operators.cases import CasesModule, Subject
from tlaconform.operators.instrumented import InstrumentedSpec, SetFormula, reporting
from tlaconform.project.model import Model
from tlaconform.statespace.space import Expression
from tlaconform.syntax import tree
from tlaconform.syntax.ascii import to_ascii
from tlaconform.syntax.names import free_names
from tlaconform.syntax.parser import parse_expression
from tlaconform.syntax.printer import print_expression
from tlaconform.syntax.source import Source
from tlaconform.traces.evaluation import Arguments
from tlaconform.values import types
from tlaconform.values.model import TRUE, Value
from tlaconform.values.types import ValueType

Selector = Callable[[Iterable[Arguments]], set[Arguments]]
"""Gives those of some cases that are within their domains."""
_A_SET = "write a TLA+ set that is not empty, such as 0..9"
_BUILT_IN = frozenset(["TRUE", "FALSE", "BOOLEAN", "STRING", "SUBSET", "UNION", "DOMAIN"])
_OF_MODULES = frozenset(["..", "+", "-", "-.", "*", ":>", "@@", "<", "<=", ">", ">=", "%"])


class DomainError(TlaconformError):
    """Something is wrong with an entry of `domains`. Whoever knows the suite adds its place."""

    def __init__(self, entry: str, message: str, fix: str) -> None:
        key, _, text = entry.partition("=")
        super().__init__(f"in the domain of {key.strip()}, {message}", detail=text.strip(), fix=fix)
        self.entry = entry


class _Domain(NamedTuple):
    entry: str
    report: Expression
    membership: Expression


class Domains:
    """The entries of `domains`. Of two with the same key, the later holds."""

    def __init__(self, model: Model) -> None:
        subjects, element = CasesModule(model).subjects, f"{Staging(model.spec).prefix}x"
        keys = [
            k for subject in subjects for n, _ in subject.params for k in (n, f"{subject.name}.{n}")
        ]
        self._by_key: dict[str, _Domain] = {}
        for entry in model.settings.domains:
            key, _, text = (side.strip() for side in entry.partition("="))
            if key not in keys:
                fix = suggestion(key, keys) or "name a parameter, as in n or Share.n"
                raise DomainError(entry, "no operator has such a parameter", fix)
            whole = _parsed(entry, text, model)
            test = print_expression(tree.Apply("\\in", (tree.Apply(element), whole)))
            self._by_key[key] = _Domain(entry, reporting(whole), Expression(test, (element,)))

    @property
    def expressions(self) -> list[Expression]:
        """What TLC must be told of."""
        return [e for domain in self._by_key.values() for e in (domain.report, domain.membership)]

    def types(self, subject: Subject, spec: InstrumentedSpec) -> dict[int, ValueType]:
        """By the position of each parameter that has a domain, the type of its elements."""
        found: dict[int, ValueType] = {}
        for position, domain in self._of(subject).items():
            whole = spec.reported(domain.report)
            if whole is None:
                raise DomainError(domain.entry, "TLC cannot evaluate the expression", _A_SET)
            if not (isinstance(whole, SetFormula) or (type(whole) is frozenset and whole)):
                raise DomainError(domain.entry, "there is no element to choose", _A_SET)
            if not isinstance(own := type_of_set(whole), types.Anything):
                found[position] = own
        return found

    def selector(self, subject: Subject, evaluator: Evaluator) -> Selector:
        """TLC judges membership, since a type only comes near a set."""
        domains = self._of(subject)
        known: dict[int, dict[Value, bool]] = {position: {} for position in domains}

        def select(cases: Iterable[Arguments]) -> set[Arguments]:
            inside = [*cases]
            for at, domain in domains.items():
                new = [*dict.fromkeys(args[at] for args in inside if args[at] not in known[at])]
                answers = evaluator.results(domain.membership, ([args] for args in new))
                known[at].update(zip(new, (answer is TRUE for answer in answers), strict=True))
                inside = [args for args in inside if known[at][args[at]]]
            return set(inside)

        return select

    def positions(self, subject: Subject) -> frozenset[int]:
        """Those of the parameters that have a domain."""
        return frozenset(self._of(subject))

    def _of(self, subject: Subject) -> dict[int, _Domain]:
        found = (
            self._by_key.get(f"{subject.name}.{name}") or self._by_key.get(name)
            for name, _ in subject.params
        )
        return {position: domain for position, domain in enumerate(found) if domain}


def _parsed(entry: str, text: str, model: Model) -> tree.Expr:
    try:
        expr = parse_expression(to_ascii(Source("domains", text)))
    except ParseError as error:
        raise DomainError(entry, error.message, _A_SET) from None
    for name in sorted(free_names(expr) - _BUILT_IN):
        if (name.isidentifier() or name in _OF_MODULES) and model.scope.lookup(name) is None:
            what = "negative numbers" if name == "-." else name
            fix = "use what the spec defines or extends; write a string in double quotes"
            raise DomainError(entry, f"the spec does not define {what}", fix)
    return expr


@lru_cache(maxsize=256)
def type_of_set(whole: Value | SetFormula) -> ValueType:
    """The type of a set's elements. Of a set that a condition filters, it admits more."""
    if not isinstance(whole, SetFormula):
        return types.OneOf(tuple(items_of(whole)))
    inner = [*map(type_of_set, whole.operands)]
    match whole.operator, whole.operands:
        case "Nat", _:
            return types.Integers(low=0)
        case "Int", _:
            return types.Integers()
        case "STRING", _:
            return types.Strings()
        case "..", (int(low), int(high)):
            return types.Integers((low, (low + high) // 2, high), low, high)
        case "SUBSET", _:
            return types.Sets(inner[0])
        case "Seq", _:
            return types.Sequences(inner[0])
        case "->", _ if isinstance(inner[0], types.OneOf):
            return types.Records(dict.fromkeys(inner[0].values, inner[1]))
        case "\\X", _:
            return types.tuples_of(inner)
        case ":", operands:
            return types.Records(dict(zip(map(str, operands[::2]), inner[1::2], strict=True)))
        case "\\cup", _:
            return types.AnyOf(inner)
    return types.Anything()
