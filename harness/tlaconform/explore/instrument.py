"""Rewriting `Next` so that each of its branches says which call it is.

A branch that succeeds stores its number and arguments in one of TLC's registers, and the wrapper
prints that with the next state. Every conjunct and quantifier stays where it was, so the same
states are reachable. TLC searches depth first, so the register is that of the branch at hand.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from tlaconform.explore import cloning
from tlaconform.explore.action_rule import ActionRule
from tlaconform.explore.cloning import Cloner, conjoined, copied
from tlaconform.explore.picks import CALL_REGISTER, Picker, stored
from tlaconform.explore.sites import BranchNames, Link, Site, Unnamed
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
from tlaconform.syntax.names import Binding, Definition, Local, Scope
from tlaconform.syntax.tree import Expr
from tlaconform.traces.graph import STUTTER, Action

_OPERATORS = ("Set", 2), ("Get", 1), ("Begin", 1)


def attempted(prefix: str, expr: Text) -> Text:
    """What prints as `({} :> value)`, or as a formula where the expression has no value.

    TLC builds a function on this domain only to print it, and swallows any error as it does.
    """
    return [f"[{prefix}try \\in SUBSET {{}} |-> ", *expr, "]"]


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
    frames: tuple[Link, ...] = ()
    owner: int = 0
    """The position among the frames of the definition whose text the way is in."""
    choices: tuple[tuple[str, int], ...] = ()
    instance: tuple[str, tuple[str, ...], tuple[int, ...]] = ("", (), ())
    """The instances that we are in: their part of a name, their parameters and those slots."""
    updated: bool = False
    """A conjunct beside the choice changes a variable."""
    has_siblings: bool = False
    """The way has passed a choice among branches."""
    action: int | None = None
    """The position of the action among the frames, once the way has reached it."""
    entry: Site | None = None
    """Where that action is offered as a whole, if the chain goes on below it."""
    original: Callee | None = None
    """The action that the definition at hand replaces, and is yet to call through an instance."""
    unnamed: list[Unnamed] = field(default_factory=list)
    """The branches without a name in the definition at hand."""


class Instrumenter:
    def __init__(self, splitter: Splitter, cloner: Cloner, *, offers: bool) -> None:
        self.splitter = splitter
        self.rule = ActionRule(splitter)
        self.cloner = cloner
        self.offers = offers
        self.prefix = cloner.staging.prefix
        self.operators = [(f"{self.prefix}{name}", arity) for name, arity in _OPERATORS]
        """The wrapper defines these, and variants hand them down."""
        self.sites: list[Site] = []
        self.notices: list[str] = []
        self._names = BranchNames(splitter.model.spec)

    def next_state(self, expr: Expr, scope: Scope, *, split: bool) -> Text:
        self.splitter.count_users(expr, scope)
        way, callee = _Way(scope), self.splitter.callee(bare(expr), scope)
        if callee is None:
            way = replace(way, frames=((self._action("Next", (), scope, expr), ()),))
            if split:
                self.rule.open_only_action(expr, scope)
                return self._body(expr, way)
            return self._leaf(self._site(way), way, copied(expr))
        inside, params = self._entered(callee, way)
        if not (split and self.splitter.can_enter(callee)):
            return self._leaf(self._site(inside), inside, copied(expr))
        self.rule.open_only_action(callee.body, callee.scope)
        if self.rule.is_chosen(callee):
            inside = replace(inside, action=0)
        return self._open(callee, inside, params)

    def _body(self, expr: Expr, way: _Way) -> Text:
        """Rewrite the body of a definition, and name its branches that have no name."""
        way = replace(way, unnamed=[])
        text = self._branch(expr, way)
        self._names.number(way.unnamed)
        return text

    def _branch(self, expr: Expr, way: _Way) -> Text:
        expr, splitter = bare(expr), self.splitter
        if expr == tree.Apply("FALSE"):
            return copied(expr)
        if not splitter.is_action(expr, way.scope):
            return self._unnamed(expr, way)
        if callee := splitter.callee(expr, way.scope):
            if callee.is_substituted:
                return self._numbered(expr, way, lambda inside: self._applied(expr, callee, inside))
            return self._applied(expr, callee, way)
        if isinstance(expr, tree.Subscripted):
            return self._subscripted(expr, way)
        if branches := alternatives(expr):
            way = replace(way, has_siblings=True)
            return cloning.rebuilt_choice(expr, [self._branch(each, way) for each in branches])
        if isinstance(expr, tree.Quantifier) and is_exists(expr):
            return cloning.rebuilt_exists(expr, self._branch(expr.body, _chosen(expr, way)))
        if isinstance(expr, tree.Let):
            body, inside = expr.body, replace(way, scope=way.scope.let(expr.units))
            return self.cloner.let(expr, lambda: self._branch(body, inside))
        return self._conjunction(expr, way) if conjuncts(expr)[1:] else self._unnamed(expr, way)

    def _conjunction(self, expr: Expr, way: _Way) -> Text:
        items, rule = conjuncts(expr), self.rule
        focus = self.splitter.focus(items, way.scope)
        if way.action is None or way.original:
            lead = rule.lead(items, way.scope, way.original)
            if lead and lead is not focus and rule.has_named_action(lead, way.scope):
                rewrite = partial(self._beside, items, lead)
                return rewrite(way) if focus else self._numbered(expr, way, rewrite)
            if not lead and way.has_siblings and (parts := rule.joined(items, way.scope)):
                way = self._joined(expr, parts, way)
                if focus:
                    return self._entry(way, partial(self._beside, items, focus))
        return self._beside(items, focus, way) if focus else self._unnamed(expr, way)

    def _joined(self, expr: Expr, parts: list[Callee], way: _Way) -> _Way:
        """The way into a branch that takes several named actions together, which is one action."""
        owner, slots = way.frames[way.owner]
        name = self._names.joined(way.instance[0], expr, parts)
        frames = (*way.frames, (self._action(name, owner.params, way.scope, expr), slots))
        return replace(way, frames=frames, action=len(way.frames))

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
        inside, params = self._entered(callee, way)
        if way.action is None and not self.rule.is_opened(callee):
            # The author's name for a definition that the config replaces is the first of the two.
            is_definition = isinstance(callee.reference.binding, Definition)
            inside = replace(inside, action=len(way.frames if is_definition else inside.frames[1:]))
        goes_on = (
            inside.action is None or inside.original or self.splitter.branches_into_actions(callee)
        )
        if goes_on and self.splitter.can_enter(callee):
            text = self._entry(inside, lambda entered: self._open(callee, entered, params))
            return ["(", *draws, *text, ")"]
        site = self._site(inside, optional=self.splitter.idles(callee) and not way.updated)
        picker = Picker(self.splitter, self.cloner, site.picks)
        is_rewritten = drawn and self.splitter.can_enter(callee)
        action = picker.call(callee, way.scope) if is_rewritten else picker.rewrite(expr, way.scope)
        return ["(", *draws, *self._leaf(site, inside, action), ")"]

    def _entry(self, way: _Way, rewrite: Callable[[_Way], Text]) -> Text:
        """Offer an action as a whole before its branches are tried, if the way has just reached it.

        So it counts as disabled where a guard inside it keeps TLC from all of them. The guards
        round an original are bounds of the model, so there the offer waits for the original.
        """
        if way.action is None or way.entry or way.original:
            return rewrite(way)
        entry = self._site(way)
        offer = self._begin(way)
        text = rewrite(replace(way, entry=entry))
        return ["((", *offer, " /\\ FALSE) \\/ ", *text, ")"] if self.offers else text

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

    def _open(self, callee: Callee, way: _Way, params: dict[str, Binding]) -> Text:
        """Call a variant of the definition that the way has just entered."""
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
        definition, original = callee.definition, self.rule.original(callee)
        shown = original.definition if original else definition
        frames = [(self._action(path + last.name, names, shown.scope, shown.unit), slots)]
        if callee.is_substituted:  # that leads out of the instance
            instance, (names, slots) = ("", (), ()), _extended((), (), params)
        elif way.original and definition.unit is way.original.definition.unit:
            instance = way.instance  # the instance serves only to reach the original
        is_named = definition.name != (frames[0][0].name if callee.is_substituted else last.name)
        if callee.is_replaced and is_named and not callee.is_inline:
            frames.append(
                (self._action(definition.name, names, definition.scope, definition.unit), slots)
            )
        chain = (*way.frames, *frames)
        way = replace(way, frames=chain, owner=len(chain) - 1, instance=instance, original=original)
        return way, params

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
        if not idle and way.action is None and self.splitter.joins_choices(expr, way.scope):
            self.notices.append(
                f"{site.action.name} joins actions at line {site.action.line} in a way that cannot"
                " be split, so that is one action"
            )
        picker = Picker(self.splitter, self.cloner, site.picks)
        return self._leaf(site, way, picker.rewrite(expr, way.scope))

    def _inline_site(self, expr: Expr, way: _Way, *, idle: bool) -> Site:
        """The site of a branch that is written out in the definition that we are in."""
        here, slots = self._here(expr, way)
        if idle:
            stutter = replace(here, name=STUTTER, params=())
            return self._site(replace(way, frames=(*way.frames, (stutter, ()))), optional=True)
        site = self._site(replace(way, frames=(*way.frames, (here, slots))))
        way.unnamed.append(Unnamed([site], len(way.frames)))
        return site

    def _numbered(self, expr: Expr, way: _Way, rewrite: Callable[[_Way], Text]) -> Text:
        """Rewrite a branch that is named by an action in it, and that also counts as unnamed.

        Drivers know such a branch, and those after it, by their numbers.
        """
        first = len(self.sites)
        inside = replace(way, frames=(*way.frames, self._here(expr, way)), unnamed=[])
        text = rewrite(inside)
        self._names.number(inside.unnamed)
        way.unnamed.append(Unnamed(self.sites[first:], len(way.frames)))
        return text

    def _here(self, expr: Expr, way: _Way) -> Link:
        """A frame for a branch, under the name of the definition that it is written in."""
        owner, slots = way.frames[way.owner]
        return self._action(owner.name, owner.params, way.scope, expr), slots

    def _site(self, way: _Way, *, optional: bool = False) -> Site:
        tried = tuple(tried for _, tried in way.slots)
        below = 0 if way.action is None else len(way.frames) - 1 - way.action
        self.sites.append(Site(list(way.frames), way.choices, tried, optional, below, way.entry))
        return self.sites[-1]

    def _leaf(self, site: Site, way: _Way, action: Text) -> Text:
        picks: list[Text] = [
            [f"{self.prefix}Get({CALL_REGISTER + 1 + index})"] for index in range(len(site.picks))
        ]
        call = stored(self.prefix, CALL_REGISTER, self._call(way) + picks)
        return conjoined([self._begin(way), action, call])

    def _begin(self, way: _Way) -> Text:
        offer = joined(", ", [*self._call(way), *way.guards]) if self.offers else []
        return [f"{self.prefix}Begin(<<", *offer, ">>)"]

    def _call(self, way: _Way) -> list[Text]:
        """What the newest site prints: its number and its slots."""
        return [[str(len(self.sites) - 1)], *(text for text, _ in way.slots)]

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
