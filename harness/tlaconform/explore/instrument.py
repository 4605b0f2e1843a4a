"""Rewriting `Next` so that each of its branches says which call it is.

A branch that succeeds stores its number and arguments in one of TLC's registers, and the wrapper
prints that with the next state. Every conjunct and quantifier stays where it was, so the same
states are reachable. TLC searches depth first, so the register is that of the branch at hand.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from tlaconform.explore import cloning
from tlaconform.explore.cloning import Cloner, conjoined, copied
from tlaconform.explore.split import (
    Callee,
    Splitter,
    alternatives,
    bare,
    conjuncts,
    is_exists,
    is_unchanged,
)
from tlaconform.explore.staging import Text, joined
from tlaconform.syntax import tree
from tlaconform.syntax.levels import ACTION
from tlaconform.syntax.names import Binding, Local, Scope
from tlaconform.syntax.tree import Expr
from tlaconform.traces.graph import Action

CALL_REGISTER = 900
"""Far above those that specs use. The registers after it hold the choices inside an action."""
STUTTER = "UNCHANGED"


def attempted(prefix: str, expr: Text) -> Text:
    """What prints as `({} :> value)`, or as a formula where the expression has no value.

    TLC builds a function on this domain only to print it, and swallows any error as it does.
    """
    return [f"[{prefix}try \\in SUBSET {{}} |-> ", *expr, "]"]


@dataclass
class Site:
    """One branch of `Next`. It prints its number, its slots, and then its picks or its guards."""

    frames: list[tuple[Action, tuple[int, ...]]]
    """Each definition on the way, with the slots of its arguments."""
    choices: tuple[tuple[str, int], ...]
    attempted: tuple[bool, ...]
    """For each slot, whether it may lack a value."""
    optional: bool
    picks: list[str] = field(default_factory=list)
    """The names that the action itself chooses, each printed as `<<value>>` or `<<>>`."""


@dataclass(eq=False)
class _Slotted(Local):
    """A name whose value is printed already."""

    slot: int = 0


@dataclass(frozen=True)
class _Way:
    """What is known on the way from `Next` down to a branch."""

    scope: Scope
    slots: tuple[tuple[Text, bool], ...] = ()
    guards: tuple[Text, ...] = ()
    """Guards that stand after the choice. A call under a false one is not offered."""
    frames: tuple[tuple[Action, tuple[int, ...]], ...] = ()
    choices: tuple[tuple[str, int], ...] = ()
    instance: tuple[str, tuple[str, ...], tuple[int, ...]] = ("", (), ())
    """The instances that we are in: their part of a name, their parameters and those slots."""
    updated: bool = False
    """A conjunct beside the choice changes a variable."""
    unnamed: list[Site] = field(default_factory=list)


class Instrumenter:
    def __init__(self, splitter: Splitter, cloner: Cloner, *, offers: bool) -> None:
        self.splitter = splitter
        self.cloner = cloner
        self.offers = offers
        self.prefix = cloner.staging.prefix
        self.operators = [(f"{self.prefix}Set", 2), (f"{self.prefix}Get", 1)]
        self.operators += [(f"{self.prefix}Offer", 1)] if offers else []
        """The wrapper defines these, and variants hand them down."""
        self.sites: list[Site] = []
        self.notices: list[str] = []

    def next_state(self, expr: Expr, scope: Scope, *, split: bool) -> Text:
        self.splitter.count_users(expr, scope)
        way, callee = _Way(scope), self.splitter.callee(bare(expr), scope)
        if callee and split and not callee.definition.recursive:
            return self._open(callee, way)
        if callee:
            way = self._entered(callee, way)[0]
        else:
            way = replace(way, frames=((self._action("Next", (), scope, expr), ()),))
        if split:
            return self._body(expr, way)
        return self._leaf(self._site(way), way, copied(expr))

    def _body(self, expr: Expr, way: _Way) -> Text:
        """Rewrite an opened definition, and number its branches that have no name."""
        way = replace(way, unnamed=[])
        text = self._branch(expr, way)
        if len(way.unnamed) > 1:
            for number, site in enumerate(way.unnamed, 1):
                action, slots = site.frames[-1]
                site.frames[-1:] = [way.frames[-1], (_numbered(action, number), slots)]
        return text

    def _branch(self, expr: Expr, way: _Way) -> Text:
        expr, splitter = bare(expr), self.splitter
        if expr == tree.Apply("FALSE"):
            return copied(expr)
        if not splitter.is_action(expr, way.scope):
            return self._unnamed(expr, way)
        if callee := splitter.named_action(expr, way.scope):
            return (
                self._open(callee, way)
                if splitter.opens(callee)
                else self._named(expr, callee, way)
            )
        if branches := alternatives(expr):
            return cloning.rebuilt_choice(expr, [self._branch(each, way) for each in branches])
        if isinstance(expr, tree.Quantifier) and is_exists(expr):
            return cloning.rebuilt_exists(expr, self._branch(expr.body, _chosen(expr, way)))
        if isinstance(expr, tree.Let):
            body, inside = expr.body, replace(way, scope=way.scope.let(expr.units))
            return self.cloner.let(expr, lambda: self._branch(body, inside))
        items = conjuncts(expr)
        focus = splitter.focus(items, way.scope) if len(items) > 1 else None
        return self._unnamed(expr, way) if focus is None else self._beside(items, focus, way)

    def _beside(self, items: list[Expr], focus: Expr, way: _Way) -> Text:
        position = next(index for index, each in enumerate(items) if each is focus)
        before, after = items[:position], items[position + 1 :]
        way = replace(
            way, updated=way.updated or bool(self.splitter.updates(before + after, way.scope))
        )
        guards = [copied(each) for each in after if not self.splitter.is_action(each, way.scope)]
        if guards and self.offers:
            name = self.cloner.staging.fresh()
            inner = self._branch(focus, replace(way, guards=(*way.guards, [name])))
            guard = attempted(self.prefix, conjoined(guards))
            inner = [f"(LET {name} == ", *guard, " IN ", *inner, ")"]
        else:
            inner = self._branch(focus, way)
        return conjoined([*map(copied, before), inner, *map(copied, after)])

    def _open(self, callee: Callee, way: _Way) -> Text:
        way, params = self._entered(callee, way)
        passed = [*(text for text, _ in way.slots), *way.guards]
        names = [self.cloner.staging.fresh() for _ in passed]
        inside = replace(
            way,
            scope=callee.definition.scope.bind(params),
            slots=tuple(([name], slot[1]) for name, slot in zip(names, way.slots, strict=False)),
            guards=tuple([name] for name in names[len(way.slots) :]),
        )
        body = self._body(callee.body, inside)
        extras = list(zip(names, passed, strict=True))
        return self.cloner.call(callee, way.scope, body, extras, self.operators)

    def _entered(self, callee: Callee, way: _Way) -> tuple[_Way, dict[str, Binding]]:
        """The way with the callee's frame and arguments, and what its parameters stand for."""
        *instances, last = callee.reference.parts
        path, names, slots = way.instance
        for part in instances:
            path += f"{part.name}!"
            for arg in part.args:
                way, slot = self._slot(arg, way)
                names, slots = (*names, f"instance{len(names) + 1}"), (*slots, slot)
        instance = path, names, slots
        params: dict[str, Binding] = {}
        for param, arg in zip(callee.definition.params, last.args, strict=True):
            level = self.splitter.model.levels.of(arg, way.scope)
            params[param.name] = Local(level)
            if not param.arity and level < ACTION:
                way, slot = self._slot(arg, way)
                params[param.name] = _Slotted(level, slot)
                names, slots = (*names, param.name), (*slots, slot)
        definition, labels = callee.definition, [path + last.name]
        if callee.is_replaced and definition.name != last.name:
            labels.append(definition.name)
        actions = [self._action(each, names, definition.scope, definition.unit) for each in labels]
        frames = way.frames + tuple((action, slots) for action in actions)
        return replace(way, frames=frames, instance=instance), params

    def _slot(self, arg: Expr, way: _Way) -> tuple[_Way, int]:
        reference = way.scope.resolve(arg)
        if reference and isinstance(reference.binding, _Slotted):
            return way, reference.binding.slot
        if isinstance(arg, tree.Number | tree.String):
            slot = copied(arg), False
        else:  # the action may never look at it, so printing it must not fail
            slot = attempted(self.prefix, copied(arg)), True
        return replace(way, slots=(*way.slots, slot)), len(way.slots)

    def _named(self, expr: Expr, callee: Callee, way: _Way) -> Text:
        inside, _ = self._entered(callee, way)
        body = bare(callee.body)
        idle = is_unchanged(body) or (
            callee.definition.name == "Terminating"
            and not self.splitter.updates(conjuncts(body), callee.scope)
        )
        site = self._site(inside, optional=idle and not way.updated)
        return self._leaf(site, inside, self._picking(expr, way.scope, site.picks))

    def _unnamed(self, expr: Expr, way: _Way) -> Text:
        owner, slots = way.frames[-1]
        here = self._action(owner.name, owner.params, way.scope, expr)
        if not way.updated and not self.splitter.updates(conjuncts(expr), way.scope):
            idle = replace(here, name=STUTTER, params=())
            site = self._site(replace(way, frames=(*way.frames, (idle, ()))), optional=True)
        else:
            site = self._site(replace(way, frames=(*way.frames[:-1], (here, slots))))
            way.unnamed.append(site)
            if self.splitter.joins_choices(expr, way.scope):
                self.notices.append(
                    f"{owner.name} joins actions at line {here.line} in a way that cannot be split,"
                    " so that is one action"
                )
        return self._leaf(site, way, self._picking(expr, way.scope, site.picks))

    def _site(self, way: _Way, *, optional: bool = False) -> Site:
        tried = tuple(tried for _, tried in way.slots)
        self.sites.append(Site(list(way.frames), way.choices, tried, optional))
        return self.sites[-1]

    def _leaf(self, site: Site, way: _Way, action: Text) -> Text:
        call: list[Text] = [[str(len(self.sites) - 1)], *(text for text, _ in way.slots)]
        picks: list[Text] = [
            [f"{self.prefix}Get({CALL_REGISTER + 1 + index})"] for index in range(len(site.picks))
        ]
        parts = [action, self._set(CALL_REGISTER, call + picks)]
        if self.offers and not site.optional:
            parts.insert(0, [f"{self.prefix}Offer(<<", *joined(", ", [*call, *way.guards]), ">>)"])
        return conjoined(parts)

    def _picking(self, expr: Expr, scope: Scope, picks: list[str]) -> Text:
        """Rewrite an action so that each `\\E` in it stores its pick, in a register of its own."""
        expr = bare(expr)
        if not self.splitter.has_choices(expr, scope):
            return copied(expr)
        if callee := self.splitter.named_action(expr, scope):
            body = self._picking(callee.body, callee.scope, picks)
            return self.cloner.call(callee, scope, body, (), self.operators[:1])
        if isinstance(expr, tree.Let):
            inner, inside = expr.body, scope.let(expr.units)
            return self.cloner.let(expr, lambda: self._picking(inner, inside, picks))
        if isinstance(expr, tree.Quantifier):
            stores = []
            for name in (name for bound in expr.bounds for name in bound.names):
                picks.append(name)
                stores.append(self._set(CALL_REGISTER + len(picks), [[name]]))
            body = self._picking(expr.body, scope.bind_bounds(expr.bounds), picks)
            return cloning.rebuilt_exists(expr, conjoined([body, *stores]))
        if not alternatives(expr):
            return conjoined([self._picking(each, scope, picks) for each in conjuncts(expr)])
        start, branches = len(picks), []
        for each in alternatives(expr):
            first = len(picks)
            branches.append((self._picking(each, scope, picks), range(first, len(picks))))
        texts = []
        for text, own in branches:  # what another branch picked earlier is still in its register
            others = [index for index in range(start, len(picks)) if index not in own]
            texts.append(conjoined([text, *(self._set(CALL_REGISTER + 1 + i, []) for i in others)]))
        return cloning.rebuilt_choice(expr, texts)

    def _set(self, register: int, items: list[Text]) -> Text:
        return [f"{self.prefix}Set({register}, <<", *joined(", ", items), ">>)"]

    def _action(self, name: str, params: tuple[str, ...], scope: Scope, node: tree.Node) -> Action:
        module = scope.module
        return Action(name, params, module.name, module.source.line_of(node.span.start))


def _chosen(expr: tree.Quantifier, way: _Way) -> _Way:
    names = [name for bound in expr.bounds for name in bound.names]
    slots = dict(zip(names, range(len(way.slots), len(way.slots) + len(names)), strict=True))
    return replace(
        way,
        scope=way.scope.bind({name: _Slotted(slot=slot) for name, slot in slots.items()}),
        slots=way.slots + tuple(([name], False) for name in names),
        choices=way.choices + tuple(slots.items()),
    )


def _numbered(action: Action, number: int) -> Action:
    return replace(action, name=f"{action.name}_{number}")
