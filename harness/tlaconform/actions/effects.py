"""What each branch of `Next`, and each conjunct of an invariant, touches of the state."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from tlaconform.actions.accesses import Access, AccessReader, TooLarge, Use, bound_names
from tlaconform.actions.assignments import ActionReader, pick_term
from tlaconform.actions.machine import Machine
from tlaconform.actions.sites import Scoped, Site
from tlaconform.actions.split import memberships
from tlaconform.actions.step_expressions import StepExpression
from tlaconform.actions.terms import Chosen, Known, Term
from tlaconform.actions.unfolding import Place, Unfolder
from tlaconform.project.model import name_as_expression
from tlaconform.statespace.declarations import RETURNS
from tlaconform.syntax import tree
from tlaconform.syntax.config import BEHAVIOUR_KEYWORDS, CHECK_KEYWORDS
from tlaconform.syntax.names import Local, Scope
from tlaconform.values.model import Value

Told = list[tuple[tuple[Value, ...], Term]]
"""The terms that a value tells, each with the keys that lead to its part of that value."""


class Effect(NamedTuple):
    """What the text says of the steps at one site."""

    accesses: tuple[Access, ...]
    slots: list[Told]
    choices: dict[str, Told]
    """Those whose name means one thing there."""


class Conjunct(NamedTuple):
    """A part of an invariant or a property, which must hold for all values of its `terms`."""

    terms: tuple[Term, ...]
    places: tuple[Place, ...]


class Effects:
    def __init__(self, machine: Machine) -> None:
        self.machine, self._model = machine, machine.model
        self._unfolder = Unfolder(machine.model)
        self.of_site = cache(self._of_site)
        self._everything = [Place(variable) for variable in self._model.variables]

    def conjuncts(self, keyword: str, name: str) -> list[Conjunct]:
        """Those of a name in the config. A property is one conjunct."""
        expr, scope = name_as_expression(name), self._model.scope
        try:
            if keyword == "INVARIANT":
                return [*self._conjuncts(expr, scope, ())]
            (reader := AccessReader(self._unfolder)).read_whole(expr, scope, "")
            return [_conjunct((), reader)]
        except (TooLarge, RecursionError):
            return [Conjunct((), tuple(self._everything))]

    @cached_property
    def _depends_on_the_state_alone(self) -> bool:
        model, declared = self._model, self.machine.expressions.by_name.values()
        names = (
            n for word in (*BEHAVIOUR_KEYWORDS, *CHECK_KEYWORDS) for n in model.config.names(word)
        )
        used = [binding for each in declared for binding in model.scope.uses(each.tree)]
        return model.variables_in([*filter(None, map(model.binding_of, names)), *used]) is not None

    def _of_site(self, site: Site) -> Effect:
        reader = AccessReader(self._unfolder)
        picks = {
            name: pick_term(each.body, name)
            for each in site.picking
            for name in each.bound.names
            if site.picks.count(name) == 1 and name not in dict(site.choices)
        }
        steps = ActionReader(self._unfolder, reader, picks.values())
        try:
            slots = [self._told_by(slot) for slot in site.context.slots]
        except RecursionError:
            slots = [[((), Chosen(at))] for at in range(len(site.context.slots))]
        choices = {name: slots[at] for name, at in site.choices if name not in site.picks}
        try:
            if not self._depends_on_the_state_alone:
                raise TooLarge
            steps.action(site.context.conjuncts)
            reader.read_all(site.context.tests, "")
            self._read_declarations(site, reader, picks)
        except (TooLarge, RecursionError):
            for place in self._everything:
                reader.note(Use.WRITE, place)
                reader.note(Use.TEST, place)
        choices |= {name: [((), term)] for name, term in picks.items() if steps.met.count(term) < 2}
        return Effect(tuple(reader.accesses), slots, choices)

    def _told_by(self, slot: Known) -> Told:
        inside = self._unfolder.terms_inside(*slot.argument) if slot.argument else ()
        return [*(((), term) for term in [slot.term] if term), *inside]

    def _read_declarations(self, site: Site, reader: AccessReader, picks: dict[str, Term]) -> None:
        expressions = self.machine.expressions
        for declared in map(expressions.by_name.__getitem__, expressions.of_site(site)):
            scope = self._scope_of(declared, site, picks)
            if declared.declaration.member == RETURNS:
                reader.shown(declared.tree, scope)
            else:
                reader.read(declared.tree, scope)

    def _scope_of(self, declared: StepExpression, site: Site, picks: dict[str, Term]) -> Scope:
        """Its names have values, not texts, and all that those depend on has been read."""
        name = declared.declaration.action
        action, slots = next(frame for frame in site.frames[::-1] if frame[0].name == name)
        named = {name: at for name, at in site.choices if name not in site.picks}
        terms: dict[str, Term | None] = {**picks}
        for param, at in (*named.items(), *zip(action.params, slots, strict=True)):
            slot = site.context.slots[at]
            terms[param] = (slot.argument and self._unfolder.term(*slot.argument)) or slot.term
        return self._model.scope.bind(
            {each: Known(term=terms.get(each)) for each in declared.names}
        )

    def _conjuncts(
        self, expr: tree.Expr, scope: Scope, terms: tuple[Term, ...], tests: Sequence[Scoped] = ()
    ) -> Iterator[Conjunct]:
        """`tests` say that the names round the expression are in their sets."""
        unfolder = self._unfolder
        expr, scope = unfolder.unfolded(expr, scope)
        if isinstance(expr, tree.Junction) and expr.op == "/\\":
            for item in expr.items:
                yield from self._conjuncts(item, scope, terms, tests)
            return
        if isinstance(expr, tree.Quantifier) and expr.kind == "\\A":
            new = {name: Chosen(object()) for name in bound_names(expr)}
            bound: dict[str, Local] = {name: Known(term=term) for name, term in new.items()}
            scope = scope.bind(bound)
            tests = [*tests, *((test, scope) for test in memberships(expr))]
            yield from self._conjuncts(expr.body, scope, (*terms, *new.values()), tests)
            return
        reader = AccessReader(unfolder)
        reader.read_all(tests, "")
        if found := self._holds_at_each_key(expr, scope):
            place, rest = found
            reader.note(Use.TEST, place.at(key := Chosen(object())))
            reader.read_all(rest, "")
            terms = (*terms, key)
        else:
            reader.read(expr, scope)
        yield _conjunct(terms, reader)

    def _holds_at_each_key(
        self, expr: tree.Expr, scope: Scope
    ) -> tuple[Place, list[Scoped]] | None:
        """For `f \\in [S -> T]` and `f \\subseteq S`, the place of `f` and all the other text."""
        unfolder = self._unfolder
        operands = unfolder.operands(expr, scope, "\\in")
        if not (
            operands and isinstance(unfolder.unfolded(operands[1], scope)[0], tree.FunctionSet)
        ):
            operands = unfolder.operands(expr, scope, "\\subseteq")
        found = unfolder.place(operands[0], scope) if operands else None
        return found and (found[0], [*found[1], (operands[1], scope)])


def _conjunct(terms: tuple[Term, ...], reader: AccessReader) -> Conjunct:
    return Conjunct(terms, tuple(access.place for access in reader.accesses))
