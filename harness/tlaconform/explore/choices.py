"""What the spec's text says of each name that `Next` chooses: where a step leaves its value.

If every step puts the value in something that the code shows, then trying all that it shows is as
good as trying the whole set. Where the text does not prove that, the answer is "nowhere".
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import IntEnum

from tlaconform.actions.machine import Machine
from tlaconform.actions.quantifiers import Quantifier
from tlaconform.actions.sites import Scoped, Site
from tlaconform.actions.split import alternatives, bare, conjuncts, is_exists
from tlaconform.actions.terms import Known
from tlaconform.actions.unfolding import Unfolder
from tlaconform.project.model import Model
from tlaconform.statespace.choices import RESULT, Choice
from tlaconform.statespace.declarations import RETURNS
from tlaconform.syntax import tree
from tlaconform.syntax.levels import ACTION
from tlaconform.syntax.names import Binding, Declared, Definition, Scope, dependencies
from tlaconform.syntax.tree import Expr

_Ways = frozenset[frozenset[str]]
_NOWHERE: _Ways = frozenset([frozenset()])
_JOINS = ("\\cup", "\\o", "@@")


class _Holding(IntEnum):
    """How an expression's value has the chosen one in it."""

    NOT = 0
    ITSELF = 1
    INSIDE = 2


def choices_of(machine: Machine) -> tuple[Choice, ...]:
    """Only a machine that `narrows` has sets that are not listed, and so needs the `holders`."""
    unfolder, entries = Unfolder(machine.model), {site.entry for site in machine.sites}
    sites = (site for site in machine.sites if site not in entries)
    return tuple(choice for site in sites for choice in _choices_at(site, machine, unfolder))


def _choices_at(site: Site, machine: Machine, unfolder: Unfolder) -> Iterator[Choice]:
    slots = dict(site.context.quantifiers)
    for quantifier in (*slots, *site.picking):
        constants = _constants_of(quantifier, machine.model)
        for at, name in enumerate(quantifier.bound.names):
            slot = slots[quantifier][at] if quantifier in slots else None
            arguments = frozenset(
                (action.name, own.index(slot)) for action, own in site.frames if slot in own
            )
            holders = _NOWHERE
            if machine.quantifiers.narrows and not quantifier.bound.is_tuple:
                holders = _holders(site, quantifier, slot, machine, unfolder)
            place = str(quantifier), quantifier.location, site.branch
            yield Choice(quantifier.number, name, *place, arguments, constants, holders)


def _constants_of(quantifier: Quantifier, model: Model) -> tuple[str, ...]:
    """The entries of the config that have a say in a set, the innermost first."""
    used = [*quantifier.scope.uses(quantifier.domain)]
    for binding in used:
        if isinstance(binding, Known) and binding.argument:
            used += binding.argument[1].uses(binding.argument[0])
    found = dependencies([*used, *dependencies(dependencies(used), model.in_effect)])
    names = (
        each.name if isinstance(each, Definition) else each.param.name
        for each in reversed(found)
        if isinstance(each, Declared | Definition)
    )
    entries = {entry.name for entry in model.config.constants}
    return tuple(dict.fromkeys(filter(entries.__contains__, names)))


def _holders(
    site: Site, quantifier: Quantifier, slot: int | None, machine: Machine, unfolder: Unfolder
) -> _Ways:
    context = site.context
    chosen = Known() if slot is None else context.slots[slot]
    step: list[Scoped] = [(quantifier.body, quantifier.scope.bind({quantifier.name: chosen}))]
    if slot is not None:
        step, membership = [*context.conjuncts], (tree.Apply(quantifier.name), quantifier.domain)
        tests = [each for each in context.tests if each[0] != tree.Apply("\\in", membership)]
        if not any(chosen in dependencies(scope.uses(expr)) for expr, scope in step + tests):
            return frozenset()
    follower = _Follower(unfolder, chosen)
    ways = follower.all_of(step)

    results = []
    for declared in map(machine.expressions.by_name.__getitem__, machine.expressions.of_site(site)):
        if declared.declaration.member == RETURNS:
            action = declared.declaration.action
            frame, own = next(each for each in site.frames if each[0].name == action)
            names: dict[str, Binding] = {quantifier.name: chosen}
            names |= {
                param: context.slots[at] for param, at in zip(frame.params, own, strict=False)
            }
            results.append((declared.tree, machine.model.scope.bind(names)))

    def is_returned(way: frozenset[str]) -> bool:
        return bool(results) and all(_Follower(unfolder, chosen, way).holding(*e) for e in results)

    return frozenset(way | {RESULT} if is_returned(way) else way for way in ways)


class _Follower:
    """Follows the value that is bound as `chosen`. The `holders` have it after the step."""

    def __init__(
        self, unfolder: Unfolder, chosen: Binding, holders: frozenset[str] = frozenset()
    ) -> None:
        self._unfolder, self._chosen, self._holders = unfolder, chosen, holders

    def all_of(self, actions: list[Scoped]) -> _Ways:
        """For each way through a conjunction, the variables that get the value."""
        ways = _NOWHERE
        for action in actions:
            ways = frozenset(one | other for other in self._ways(*action) for one in ways)
        return ways

    def holding(self, expr: Expr, scope: Scope) -> _Holding:
        expr = bare(expr)
        if inner := self._unfolder.inside(expr, scope):
            return self.holding(*inner)
        if isinstance(expr, tree.If | tree.Case):
            return min(self.holding(each, scope) for each in alternatives(expr))
        if isinstance(expr, tree.Apply) and scope.lookup(expr.name) is self._chosen:
            return _Holding.ITSELF
        if self._unfolder.primed_variable(expr, scope) in self._holders:
            return _Holding.ITSELF  # it may be inside, of which less would follow
        merged, items = _operands(expr, scope, self._unfolder)
        is_inside = any(self.holding(each, scope) for each in items) or any(
            self.holding(each, scope) is _Holding.INSIDE for each in merged
        )
        return _Holding.INSIDE if is_inside else _Holding.NOT

    def _ways(self, expr: Expr, scope: Scope) -> _Ways:
        expr = bare(expr)
        if self._unfolder.model.levels.of(expr, scope) < ACTION:
            return _NOWHERE
        if inner := self._unfolder.inside(expr, scope):
            return self._ways(*inner)
        if len(items := conjuncts(expr)) > 1:
            return self.all_of([(each, scope) for each in items])
        if branches := alternatives(expr):
            return frozenset(way for each in branches for way in self._ways(each, scope))
        if isinstance(expr, tree.Quantifier) and is_exists(expr):
            return self._ways(expr.body, scope.bind_bounds(expr.bounds))
        if isinstance(expr, tree.Apply) and expr.name == "=":
            variable = self._unfolder.primed_variable(expr.args[0], scope)
            if variable and self.holding(expr.args[1], scope):
                return frozenset([frozenset([variable])])
        return _NOWHERE


def _operands(expr: Expr, scope: Scope, unfolder: Unfolder) -> tuple[list[Expr], list[Expr]]:
    """Those operands whose parts become parts of the value, and those that become parts whole."""
    if isinstance(expr, tree.SetOf | tree.TupleOf):
        return [], [*expr.items]
    if isinstance(expr, tree.RecordOf):
        return [], [field.value for field in expr.fields]
    if isinstance(expr, tree.Except):
        keys = (arg for update in expr.updates for key in update.path for arg in key.args)
        return [], [*keys, *(update.value for update in expr.updates)]
    if isinstance(expr, tree.Apply) and unfolder.operands(expr, scope, expr.name):
        if expr.name == "Append":
            return [*expr.args[:1]], [*expr.args[1:]]
        return [*expr.args] * (expr.name in _JOINS), [*expr.args] * (expr.name == ":>")
    return [], []
