"""Rewriting `Next` so that each of its branches says which call it is.

A branch that succeeds stores its number and arguments in one of TLC's registers, and the wrapper
prints that with the next state. Every conjunct and quantifier stays where it was, so the same
states are reachable. TLC searches depth first, so the register is that of the branch at hand.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tlaconform.explore import cloning
from tlaconform.explore.cloning import Cloner, conjoined, copied
from tlaconform.explore.picks import CALL_REGISTER, Picker, stored
from tlaconform.explore.split import (
    Callee,
    Splitter,
    alternatives,
    bare,
    conjuncts,
    is_exists,
)
from tlaconform.explore.staging import Text, joined
from tlaconform.syntax import tree
from tlaconform.syntax.names import Binding, Local, Scope
from tlaconform.syntax.tree import Expr
from tlaconform.traces.graph import STUTTER, Action

_OPERATORS = ("Set", 2), ("Get", 1), ("Begin", 1)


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
        self.operators = [(f"{self.prefix}{name}", arity) for name, arity in _OPERATORS]
        """The wrapper defines these, and variants hand them down."""
        self.sites: list[Site] = []
        self.notices: list[str] = []

    def next_state(self, expr: Expr, scope: Scope, *, split: bool) -> Text:
        self.splitter.count_users(expr, scope)
        way, callee = _Way(scope), self.splitter.callee(bare(expr), scope)
        if callee and split and not self.splitter.is_recursive(callee):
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
        if callee := splitter.callee(expr, way.scope):
            return self._applied(expr, callee, way)
        if isinstance(expr, tree.Subscripted):
            return self._subscripted(expr, way)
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

    def _applied(self, expr: Expr, callee: Callee, way: _Way) -> Text:
        """A random argument is drawn once, so that the value printed is the value used."""
        args = callee.reference.parts[-1].args
        drawn = [
            arg
            for param, arg in zip(callee.definition.params, args, strict=True)
            if self.splitter.is_value(param, arg, way.scope)
            and self.splitter.model.random_operators(way.scope.uses(arg))
        ]
        draws = [piece for arg in drawn for piece in self.cloner.bind(arg)]
        if self.splitter.opens(callee):
            return ["(", *draws, *self._open(callee, way), ")"]
        inside, _ = self._entered(callee, way)
        site = self._site(inside, optional=self.splitter.idles(callee) and not way.updated)
        picker = Picker(self.splitter, self.cloner, site.picks)
        action = picker.call(callee, way.scope) if drawn else picker.rewrite(expr, way.scope)
        return ["(", *draws, *self._leaf(site, inside, action), ")"]

    def _subscripted(self, expr: tree.Subscripted, way: _Way) -> Text:
        action, subscript = self._branch(expr.action, way), copied(expr.subscript)
        if expr.kind == "angle":
            return ["<<", *action, ">>_", *subscript]
        site = self._inline_site(expr, way, idle=not way.updated)
        return ["(", *action, " \\/ ", *self._leaf(site, way, ["UNCHANGED ", *subscript]), ")"]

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
        for part, declared in zip(instances, callee.instance_params, strict=True):
            path += f"{part.name}!"
            way, bound = self._arguments(declared, part.args, way)
            names, slots = _extended(names, slots, bound)
        instance = path, names, slots
        way, params = self._arguments(callee.definition.params, last.args, way)
        names, slots = _extended(names, slots, params)
        definition, labels = callee.definition, [path + last.name]
        if callee.is_replaced and definition.name != last.name:
            labels.append(definition.name)
        actions = [self._action(each, names, definition.scope, definition.unit) for each in labels]
        frames = way.frames + tuple((action, slots) for action in actions)
        return replace(way, frames=frames, instance=instance), params

    def _arguments(
        self, params: Sequence[tree.Param], args: Sequence[Expr], way: _Way
    ) -> tuple[_Way, dict[str, Binding]]:
        """Give a slot to each argument that is a value."""
        bound: dict[str, Binding] = {}
        for param, arg in zip(params, args, strict=True):
            level = self.splitter.model.levels.of(arg, way.scope)
            reference = way.scope.resolve(arg)
            if reference and isinstance(reference.binding, _Slotted):
                bound[param.name] = reference.binding
            elif self.splitter.is_value(param, arg, way.scope):
                bound[param.name] = _Slotted(level, len(way.slots))
                # The action may never look at it, so printing it must not fail.
                tried, text = (
                    not isinstance(arg, tree.Number | tree.String),
                    self.cloner.argument(arg),
                )
                slot = attempted(self.prefix, text) if tried else text
                way = replace(way, slots=(*way.slots, (slot, tried)))
            else:
                bound[param.name] = Local(level)
        return way, bound

    def _unnamed(self, expr: Expr, way: _Way) -> Text:
        idle = not way.updated and not self.splitter.updates(conjuncts(expr), way.scope)
        site = self._inline_site(expr, way, idle=idle)
        if not idle and self.splitter.joins_choices(expr, way.scope):
            action = site.frames[-1][0]
            self.notices.append(
                f"{action.name} joins actions at line {action.line} in a way that cannot be split,"
                " so that is one action"
            )
        picker = Picker(self.splitter, self.cloner, site.picks)
        return self._leaf(site, way, picker.rewrite(expr, way.scope))

    def _inline_site(self, expr: Expr, way: _Way, *, idle: bool) -> Site:
        """The site of a branch that is written out in the definition that we are in."""
        owner, slots = way.frames[-1]
        here = self._action(owner.name, owner.params, way.scope, expr)
        if idle:
            stutter = replace(here, name=STUTTER, params=())
            return self._site(replace(way, frames=(*way.frames, (stutter, ()))), optional=True)
        way.unnamed.append(self._site(replace(way, frames=(*way.frames[:-1], (here, slots)))))
        return way.unnamed[-1]

    def _site(self, way: _Way, *, optional: bool = False) -> Site:
        tried = tuple(tried for _, tried in way.slots)
        self.sites.append(Site(list(way.frames), way.choices, tried, optional))
        return self.sites[-1]

    def _leaf(self, site: Site, way: _Way, action: Text) -> Text:
        call: list[Text] = [[str(len(self.sites) - 1)], *(text for text, _ in way.slots)]
        picks: list[Text] = [
            [f"{self.prefix}Get({CALL_REGISTER + 1 + index})"] for index in range(len(site.picks))
        ]
        offer = joined(", ", [*call, *way.guards]) if self.offers else []
        begin: Text = [f"{self.prefix}Begin(<<", *offer, ">>)"]
        return conjoined([begin, action, stored(self.prefix, CALL_REGISTER, call + picks)])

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


def _extended(
    names: tuple[str, ...], slots: tuple[int, ...], bound: dict[str, Binding]
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """An instance and a definition in it may give their parameters the same name."""
    for name, binding in bound.items():
        if isinstance(binding, _Slotted):
            names = (*names, f"{name}{len(names) + 1}" if name in names else name)
            slots = (*slots, binding.slot)
    return names, slots


def _numbered(action: Action, number: int) -> Action:
    return replace(action, name=f"{action.name}_{number}")
