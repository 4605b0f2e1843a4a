"""Taking a temporal formula apart into the predicates that it demands of states and steps.

Negations are moved down to the predicates, so `~<>P` is read as `[]~P`. The parts keep the
definitions, `LET`s and quantifiers that lead to them, since those bind their names.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from tlaconform.actions.split import Callee, Splitter, bare
from tlaconform.project.model import Model, name_as_expression
from tlaconform.syntax import tree
from tlaconform.syntax.levels import ACTION, CONSTANT, STATE, TEMPORAL
from tlaconform.syntax.names import Binding, Scope
from tlaconform.syntax.tree import Expr


@dataclass(frozen=True)
class Predicate:
    """A formula about one state, or about one step if its level is `ACTION`."""

    expr: Expr
    scope: Scope
    is_negated: bool
    level: int
    is_primed: bool = False


@dataclass(frozen=True)
class SetAside:
    """A formula of which no part is checked. Unless it is liveness, it may forbid some step."""

    expr: Expr
    is_liveness: bool


@dataclass(frozen=True)
class Conjunction:
    parts: tuple[Formula, ...]


@dataclass(frozen=True)
class Always:
    part: Formula


@dataclass(frozen=True)
class Unless:
    """A disjunction of predicates and one temporal formula."""

    excuses: tuple[Predicate, ...]
    part: Formula


@dataclass(frozen=True, eq=False)
class Conditional:
    """Like `Unless`, but an excuse is about one state and the part about later ones: `P => []Q`.

    So no single state or step shows that it is violated.
    """

    excuses: tuple[Predicate, ...]
    part: Formula
    expr: Expr
    is_always: bool
    """Whether any state may bring the part into force, and not only the first."""


@dataclass(frozen=True)
class ForAll:
    bounds: tuple[tree.Bound, ...]
    scope: Scope
    part: Formula


@dataclass(frozen=True)
class InLet:
    let: tree.Let
    part: Formula


@dataclass(frozen=True)
class InCall:
    """The body of a definition."""

    callee: Callee
    caller: Scope
    part: Formula


@dataclass(frozen=True)
class Argument:
    """The temporal formula that a call gives for a parameter, in the caller's scope."""

    callee: Callee
    part: Formula


_Enclosing = Always | Unless | Conditional | ForAll | InLet | InCall | Argument
Formula = Predicate | SetAside | Conjunction | _Enclosing
NOTHING = Conjunction(())


@lru_cache(maxsize=1)  # several stages of one run ask
def formulas_of(model: Model) -> Sequence[tuple[str, str, Formula]]:
    """The keyword, the name and the formula of each `PROPERTY`, and of the `SPECIFICATION`.

    The latter comes without its initial predicate and its `[][Next]_vars`.
    """
    formulas = []
    for keyword in ("SPECIFICATION", "PROPERTY"):
        place = _Place(model.scope, is_machine=keyword == "SPECIFICATION")
        for name in dict.fromkeys(model.config.names(keyword)):
            formulas.append((keyword, name, _Reader(model).read(name_as_expression(name), place)))
    return tuple(formulas)


def walk(formula: Formula) -> Iterator[Formula]:
    """A formula and all its parts, in the order of the text."""
    yield formula
    if isinstance(formula, Conjunction):
        for part in formula.parts:
            yield from walk(part)
    elif not isinstance(formula, Predicate | SetAside):
        yield from walk(formula.part)


def is_liveness(formula: Formula) -> bool:
    """Whether no finite run can violate it."""
    return not any(
        isinstance(part, Predicate) or (isinstance(part, SetAside) and not part.is_liveness)
        for part in walk(formula)
    )


def bare_action(formula: Formula) -> Predicate | None:
    """A predicate on steps that stands under no `[]`, which TLA+ does not allow."""
    parts = [*walk(formula)]
    under = {id(inner) for part in parts if isinstance(part, Always) for inner in walk(part)}
    predicates = (part for part in parts if isinstance(part, Predicate) and id(part) not in under)
    return next((part for part in predicates if part.level == ACTION), None)


def safety_uses(model: Model) -> Iterator[Binding]:
    """What the checked parts of the model's formulas refer to directly."""
    for _, _, formula in formulas_of(model):
        for part in walk(formula):
            yield from uses_of(part)


def uses_of(part: Formula) -> Iterator[Binding]:
    """What one part refers to directly, without the parts below it."""
    match part:
        case Predicate(expr, scope):
            yield from scope.uses(expr)
        case Unless(excuses) | Conditional(excuses):
            yield from (used for excuse in excuses for used in excuse.scope.uses(excuse.expr))
        case ForAll(bounds, scope):
            yield from (used for bound in bounds for used in scope.uses(bound))
        case InCall(callee, caller):
            args = (arg for name in callee.reference.parts for arg in name.args)
            yield from (used for arg in args for used in caller.uses(arg))


def apart(predicate: Predicate) -> tuple[Expr, Expr | None]:
    """The `A` and the `v` of `[A]_v`; or any other predicate, and None."""
    expr = bare(predicate.expr)
    return (expr.action, expr.subscript) if isinstance(expr, tree.Subscripted) else (expr, None)


@dataclass(frozen=True)
class _Place:
    scope: Scope
    is_negated: bool = False
    is_always: bool = False
    """Whether the formula must hold from every state on, and not only from the first."""
    is_machine: bool = False
    """Whether `Machine` looks here for the initial predicate and the next-state action."""

    @property
    def negated(self) -> _Place:
        return replace(self.below, is_negated=not self.is_negated)

    @property
    def below(self) -> _Place:
        return replace(self, is_machine=False)


class _Reader:
    def __init__(self, model: Model) -> None:
        self._model, self._splitter = model, Splitter(model)
        self._arguments: dict[Binding | None, tuple[Callee, Expr, Scope]] = {}
        """For a parameter of a definition that is being read, the call and its argument."""
        self._open: list[tree.Unit] = []
        """The recursive definitions that are being read."""

    def read(self, expr: Expr, place: _Place) -> Formula:
        expr = bare(expr)
        level = self._model.levels.of(expr, place.scope)
        is_true = expr == tree.Apply("FALSE" if place.is_negated else "TRUE")
        if is_true or (level <= STATE and place.is_machine):
            return NOTHING
        if level < TEMPORAL:
            return Predicate(expr, place.scope, place.is_negated, level)
        formula = self._temporal(expr, place)
        if is_liveness(formula):
            return SetAside(expr, True)
        parts = [part for part in walk(formula) if isinstance(part, Predicate | SetAside)]
        is_checked = any(isinstance(part, Predicate) for part in parts)
        return formula if is_checked else SetAside(expr, False)

    def _temporal(self, expr: Expr, place: _Place) -> Formula:
        is_negated = place.is_negated
        match expr:
            case tree.Junction(op, items) if (op == "/\\") != is_negated:
                return Conjunction(tuple(self.read(item, place) for item in items))
            case tree.Junction(_, items):
                return _either(expr, [self.read(item, place.below) for item in items], place)
            case tree.Apply("~", (operand,)):
                return self.read(operand, place.negated)
            case tree.Apply("=>", (left, right)):
                parts = self.read(left, place.negated), self.read(right, place.below)
                return Conjunction(parts) if is_negated else _either(expr, parts, place)
            case tree.Apply("[]" | "<>" as name, (operand,)):
                is_box = isinstance(box := bare(operand), tree.Subscripted) and box.kind == "box"
                if (name == "<>") != is_negated or (place.is_machine and is_box):
                    return NOTHING
                return Always(self.read(operand, replace(place.below, is_always=True)))
            case tree.Apply("~>") | tree.Subscripted("WF" | "SF"):
                return NOTHING
            case tree.If(condition, then, otherwise):
                return self._cases(expr, [tree.Arm(condition, then)], otherwise, place.below)
            case tree.Case(arms, other):
                return self._cases(expr, arms, other, place.below)
            case tree.Quantifier(kind, bounds, body):
                part = self.read(body, replace(place.below, scope=place.scope.bind_bounds(bounds)))
                varies = any(self._model.levels.of(bound, place.scope) for bound in bounds)
                if kind == ("\\E" if is_negated else "\\A") and not (varies and _has_always(part)):
                    return ForAll(bounds, place.scope, part)
                return SetAside(expr, is_liveness(part))
            case tree.Let(units, body):
                return InLet(expr, self.read(body, replace(place, scope=place.scope.let(units))))
            case tree.Apply(name, ()) if place.scope.lookup(name) in self._arguments:
                callee, argument, caller = self._arguments[place.scope.lookup(name)]
                return Argument(callee, self.read(argument, replace(place.below, scope=caller)))
        called = self._splitter.callee(expr, place.scope)
        return self._call(expr, called, place) if called else SetAside(expr, False)

    def _cases(
        self, expr: Expr, arms: Sequence[tree.Arm], other: Expr | None, place: _Place
    ) -> Formula:
        """As in TLC, the first arm whose guard is true decides."""
        if not arms:
            return self.read(other, place) if other else NOTHING
        guard, is_true = arms[0].guard, _Place(place.scope)
        first = self.read(guard, is_true.negated), self.read(arms[0].value, place)
        rest = self.read(guard, is_true), self._cases(expr, arms[1:], other, place)
        return Conjunction((_either(expr, first, place), _either(expr, rest, place)))

    def _call(self, expr: Expr, callee: Callee, place: _Place) -> Formula:
        unit = callee.definition.unit
        if any(unit is opened for opened in self._open):
            return NOTHING
        for param, arg in zip(
            callee.definition.params, callee.reference.parts[-1].args, strict=True
        ):
            self._arguments[callee.scope.lookup(param.name)] = callee, arg, place.scope
        if not self._splitter.is_recursive(callee):
            body = self.read(callee.body, replace(place, scope=callee.scope))
            return InCall(callee, place.scope, body)
        self._open.append(unit)
        body = self.read(callee.body, replace(place.below, scope=callee.scope))
        self._open.pop()
        return SetAside(expr, is_liveness(body))


def _has_always(formula: Formula) -> bool:
    return any(isinstance(part, Always) for part in walk(formula))


def _is_conditional(part: Formula) -> bool:
    return isinstance(part, Conditional) or (isinstance(part, Predicate) and part.is_primed)


def _either(expr: Expr, parts: Sequence[Formula], place: _Place) -> Formula:
    """A disjunction. It is set aside if it leaves a choice between temporal formulas."""
    if any(map(is_liveness, parts)):
        return NOTHING
    predicates = [part for part in parts if isinstance(part, Predicate)]
    temporal = [part for part in parts if not isinstance(part, Predicate)]
    part = temporal[0] if temporal else predicates.pop()
    varying = [excuse for excuse in predicates if excuse.level > CONSTANT]
    if len(temporal) > 1:
        return SetAside(expr, False)
    if varying and _has_always(part):
        kept = replace(varying[0], is_negated=not varying[0].is_negated)
        if not (place.is_always and len(varying) == 1 and part == Always(kept)):
            if any(map(_is_conditional, walk(part))):
                return SetAside(expr, False)
            return Conditional(tuple(predicates), part, expr, place.is_always)
        # `[](P => []P)` says that no step makes P false.
        part = Always(replace(kept, level=ACTION, is_primed=True))
    return Unless(tuple(predicates), part)
