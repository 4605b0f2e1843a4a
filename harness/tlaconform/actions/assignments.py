"""Which parts of the variables an action writes, and what their next values are made of."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import reduce
from typing import NamedTuple

from tlaconform.actions.accesses import AccessReader, Use, bound_names
from tlaconform.actions.sites import Scoped
from tlaconform.actions.split import alternatives, conditions, is_exists, memberships
from tlaconform.actions.terms import Chosen, Known, Term, Written
from tlaconform.actions.unfolding import Place, Unfolder
from tlaconform.syntax import tree
from tlaconform.syntax.levels import ACTION
from tlaconform.syntax.names import Local, Scope
from tlaconform.syntax.tree import Expr


class _Assigned(NamedTuple):
    """The variables that an action gives their next values."""

    surely: frozenset[str] = frozenset()
    perhaps: frozenset[str] = frozenset()
    changed: frozenset[str] = frozenset()
    """Those of `perhaps` that it does not just keep."""


def pick_term(body: Expr, name: str) -> Term:
    """The term of a name that an `\\E` with this body picks."""
    return Chosen((id(body), name))


class ActionReader:
    """Tells the `reader` what it finds. `picks` are the terms whose values a call holds."""

    def __init__(self, unfolder: Unfolder, reader: AccessReader, picks: Collection[Term]) -> None:
        self._unfolder, self._reader, self._picks = unfolder, reader, picks
        self.met: list[Term] = []
        """The picks, once for each time that their quantifier is met."""

    def action(self, conjuncts: Iterable[Scoped]) -> None:
        """Read the conjuncts of a step."""
        assigned = self._all(self._step(*each) for each in conjuncts)
        for variable in set(self._unfolder.model.variables) - assigned.surely:
            self._reader.note(Use.WRITE, Place(variable))
            self._reader.note(Use.TEST, Place(variable))

    def _step(self, expr: Expr, scope: Scope) -> _Assigned:
        self._reader.count(expr)
        unfolder = self._unfolder
        expr, scope = unfolder.unfolded(expr, scope)
        if isinstance(expr, tree.Junction) and expr.op == "/\\":
            return self._all(self._step(item, scope) for item in expr.items)
        if branches := alternatives(expr):
            self._reader.read_all(((test, scope) for test in conditions(expr)), "")
            return reduce(_either, (self._step(branch, scope) for branch in branches))
        if isinstance(expr, tree.Quantifier) and is_exists(expr):
            scope = scope.bind({name: self._picked(expr, name) for name in bound_names(expr)})
            self._reader.read_all(((test, scope) for test in memberships(expr)), "")
            return self._step(expr.body, scope)
        if expr == tree.Apply("FALSE"):
            return _Assigned(frozenset(unfolder.model.variables))
        if operands := unfolder.operands(expr, scope, "UNCHANGED"):
            kept = frozenset(self._kept(operands[0], scope))
            return _Assigned(kept, kept)
        if operands := unfolder.operands(expr, scope, "="):
            for left, right in operands, operands[::-1]:
                if variable := unfolder.primed_variable(left, scope):
                    own = frozenset([variable])
                    if unfolder.variable(right, scope) == variable:
                        return _Assigned(own, own)
                    self._update(Place(variable), right, scope)
                    return _Assigned(own, own, own)
        self._reader.read(expr, scope)
        return _Assigned()

    def _picked(self, expr: tree.Quantifier, name: str) -> Local:
        term = pick_term(expr.body, name)
        if term not in self._picks:
            return Local()
        self.met.append(term)
        return Known(term=term if self.met.count(term) == 1 else None)

    def _all(self, parts: Iterable[_Assigned]) -> _Assigned:
        """A second equation for a variable gives it no value, and tests the first."""
        whole = _Assigned()
        for part in parts:
            for variable in (whole.changed & part.perhaps) | (whole.perhaps & part.changed):
                self._reader.note(Use.TEST, Place(variable))
            whole = _Assigned(*map(frozenset.union, whole, part))
        return whole

    def _kept(self, expr: Expr, scope: Scope) -> Iterator[str]:
        expr, scope = self._unfolder.unfolded(expr, scope)
        if variable := self._unfolder.variable(expr, scope):
            yield variable
        elif isinstance(expr, tree.TupleOf):
            for item in expr.items:
                yield from self._kept(item, scope)
        else:
            self._reader.read_whole(expr, scope, "")

    def _update(self, place: Place, expr: Expr, scope: Scope) -> None:
        """Read the next value of a place. Any `@` in the expression is the value that it had."""
        self._reader.count(expr)
        unfolder = self._unfolder
        if not _has_at(expr):
            expr, scope = unfolder.unfolded(expr, scope)
        if self._is_old_value(place, expr, scope):
            return
        if isinstance(expr, tree.If | tree.Case):
            self._feed(place, conditions(expr), scope)
            for branch in alternatives(expr):
                self._update(place, branch, scope)
        elif isinstance(expr, tree.Except):
            self._update(place, expr.base, scope)
            for update in expr.updates:
                self._feed(place, [arg for key in update.path for arg in key.args], scope)
                keys = (
                    Written(key.name) if key.name else unfolder.key(key.args, scope)
                    for key in update.path
                )
                self._update(place.at(*keys), update.value, scope)
        elif not self._update_at_keys(place, expr, scope):
            self._reader.note(Use.WRITE, place)
            operands = unfolder.operands(expr, scope, "\\o", "Append")
            if operands and self._is_old_value(place, operands[0], scope):
                self._reader.note(Use.EXTEND, place, place.variable)
                expr = operands[1]
            self._feed(place, [expr], scope)

    def _update_at_keys(self, place: Place, expr: Expr, scope: Scope) -> bool:
        """Read a value that adds some keys or elements to the old one, or removes them."""
        unfolder = self._unfolder
        if isinstance(expr, tree.FunctionOf):
            return self._without_keys(place, expr, scope)
        sides = [unfolder.operands(expr, scope, "\\cup", "@@", "\\")]
        sides.append(unfolder.operands(expr, scope, "\\cup", "@@")[::-1])
        for old, change in filter(None, sides):
            inner, inside = (change, scope) if _has_at(change) else unfolder.unfolded(change, scope)
            keys = unfolder.operands(inner, inside, ":>")[:1]
            keys = inner.items if isinstance(inner, tree.SetOf) else keys
            if keys and self._is_old_value(place, old, scope):
                self._write_keys(place, keys, inside)
                self._feed(place, [change], scope)
                return True
        return False

    def _without_keys(self, place: Place, expr: tree.FunctionOf, scope: Scope) -> bool:
        """Read `[x \\in DOMAIN f \\ {k} |-> f[x]]`, which is how a key is deleted."""
        unfolder, (bound, *others) = self._unfolder, expr.bounds
        body, name = expr.body, tree.Apply(bound.names[0])
        if others or bound.names[1:] or bound.is_tuple or not bound.domain:
            return False
        if not (isinstance(body, tree.Index) and body.args == (name,)):
            return False
        domain, removed = unfolder.operands(bound.domain, scope, "\\") or (name, name)
        functions = [*unfolder.operands(domain, scope, "DOMAIN"), body.function]
        inner = scope.bind_bounds(expr.bounds)
        are_old = all(self._is_old_value(place, each, inner) for each in functions)
        if not (isinstance(removed, tree.SetOf) and len(functions) == 2 and are_old):
            return False
        self._write_keys(place, removed.items, scope)
        self._feed(place, [removed], scope)
        return True

    def _write_keys(self, place: Place, keys: Iterable[Expr], scope: Scope) -> None:
        """In `f @@ (k :> v)` the old value at the key has a say too."""
        for key in keys:
            part = place.at(self._unfolder.term(key, scope))
            self._reader.note(Use.WRITE, part)
            self._reader.note(Use.FEED, part, place.variable)

    def _feed(self, place: Place, exprs: Iterable[Expr], scope: Scope) -> None:
        for expr in exprs:
            self._reader.read(expr, scope, place.variable)
            if _has_at(expr):
                self._reader.note(Use.FEED, place, place.variable)

    def _is_old_value(self, place: Place, expr: Expr, scope: Scope) -> bool:
        if isinstance(expr, tree.At):
            return True
        found = self._unfolder.place(expr, scope)
        is_same = found is not None and found[0] == place and None not in place.keys
        return is_same and self._unfolder.model.levels.of(expr, scope) < ACTION


def _either(one: _Assigned, other: _Assigned) -> _Assigned:
    perhaps, changed = one.perhaps | other.perhaps, one.changed | other.changed
    return _Assigned(one.surely & other.surely, perhaps, changed)


def _has_at(node: tree.Node) -> bool:
    """Whether it has an `@` that belongs to an `EXCEPT` round it."""
    if isinstance(node, tree.Update):
        return any(map(_has_at, node.path))
    return isinstance(node, tree.At) or any(map(_has_at, tree.children(node)))
