"""The way from `Next` down to a branch: the definitions on it, and the values to print."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from tlaconform.actions.action_rule import ActionRule
from tlaconform.actions.cloning import Cloner, attempted
from tlaconform.actions.quantifiers import Quantifier
from tlaconform.actions.sites import Context, Site, SlottedFrame, UnnamedBranch
from tlaconform.actions.split import Callee, Splitter, memberships
from tlaconform.actions.staging import Text
from tlaconform.actions.terms import Chosen, Known
from tlaconform.statespace.calls import Action
from tlaconform.syntax import tree
from tlaconform.syntax.levels import CONSTANT, Levels
from tlaconform.syntax.names import Binding, Scope
from tlaconform.syntax.tree import Expr


@dataclass(eq=False)
class _Slotted(Known):
    """A name whose value has a slot already."""

    slot: int = 0


@dataclass(frozen=True)
class Way:
    """The path through the spec's text from `Next` to the expression that is being rewritten."""

    scope: Scope
    slots: tuple[tuple[Text, bool], ...] = ()
    """The text of each value to report, and whether evaluating it may fail."""
    guards: tuple[Text, ...] = ()
    """Guards that stand after the choice. A call under a false one is not offered."""
    frames: tuple[SlottedFrame, ...] = ()
    owner: int = 0
    """The position among the frames of the definition whose text the way is in."""
    choices: tuple[tuple[str, int], ...] = ()
    varies: bool = False
    """Some slot takes its values from the state, as in `\\E m \\in network`."""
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
    unnamed: list[UnnamedBranch] = field(default_factory=list)
    """The branches without a name in the definition at hand."""
    context: Context = field(default_factory=Context)

    def beside(self, conjuncts: Iterable[Expr]) -> Way:
        """The way with more conjuncts of its step, which are in its scope."""
        known = (*self.context.conjuncts, *((each, self.scope) for each in conjuncts))
        return replace(self, context=self.context._replace(conjuncts=known))

    def testing(self, tests: Iterable[Expr]) -> Way:
        """The same for expressions that give no variable its value."""
        known = (*self.context.tests, *((each, self.scope) for each in tests))
        return replace(self, context=self.context._replace(tests=known))


class CallFollower:
    """Extends a way into the definition that it calls."""

    def __init__(self, splitter: Splitter, rule: ActionRule, cloner: Cloner) -> None:
        self.splitter, self.rule, self.cloner = splitter, rule, cloner

    def enter(self, callee: Callee, way: Way) -> tuple[Way, dict[str, Binding]]:
        """The way with the callee's frame and arguments, and what its parameters stand for."""
        *instances, last = callee.reference.parts
        path, names, slots = way.instance
        for part, declared in zip(instances, callee.instance_params, strict=True):
            path += f"{part.name}!"
            # The instance may prime its arguments, and then their keys have other values.
            both = [tree.Apply("UNCHANGED", (arg,)) for arg in part.args]
            way, bound = self._arguments(declared, part.args, way.testing(both))
            names, slots = _extended(names, slots, bound)
        instance = path, names, slots
        way, params = self._arguments(callee.definition.params, last.args, way)
        definition, original = callee.definition, self.rule.original(callee)
        shown = original.definition if original else definition
        spelled = dict(zip((each.name for each in shown.params), params.values(), strict=False))
        names, slots = _extended(names, slots, spelled)
        frames = [(action_at(path + last.name, names, shown.scope, shown.unit), slots)]
        if callee.is_substituted:  # that leads out of the instance
            instance, (names, slots) = ("", (), ()), _extended((), (), params)
        elif way.original and definition.unit is way.original.definition.unit:
            instance = way.instance  # the instance serves only to reach the original
        is_named = definition.name != (frames[0][0].name if callee.is_substituted else last.name)
        if callee.is_replaced and is_named and not callee.is_inline:
            replacement = action_at(definition.name, names, definition.scope, definition.unit)
            frames.append((replacement, slots))
        chain = (*way.frames, *frames)
        way = replace(way, frames=chain, owner=len(chain) - 1, instance=instance, original=original)
        return way, params

    def _arguments(
        self, params: Sequence[tree.Param], args: Sequence[Expr], way: Way
    ) -> tuple[Way, dict[str, Binding]]:
        """Give a slot to each argument that is a value."""
        bound: dict[str, Binding] = {}
        for param, arg in zip(params, args, strict=True):
            level = self.splitter.model.levels.of(arg, way.scope)
            reference = way.scope.resolve(arg)
            if reference and isinstance(reference.binding, _Slotted):
                bound[param.name] = reference.binding
            elif self.splitter.is_value(param, arg, way.scope):
                number = len(way.slots)
                bound[param.name] = known = _Slotted(
                    level, (arg, way.scope), Chosen(number), number
                )
                # The action may never look at it, so printing it must not fail.
                tried = not isinstance(arg, tree.Number | tree.String)
                text = self.cloner.argument(arg)
                slot = attempted(self.cloner.staging.prefix, text) if tried else text
                varies = way.varies or level > CONSTANT
                context = way.context._replace(slots=(*way.context.slots, known))
                way = replace(
                    way, slots=(*way.slots, (slot, tried)), varies=varies, context=context
                )
                way = way.testing([arg])
            else:
                bound[param.name] = Known(level, (arg, way.scope))
        return way, bound


def action_at(name: str, params: tuple[str, ...], scope: Scope, node: tree.Node) -> Action:
    module = scope.module
    return Action(name, params, module.name, module.source.line_of(node.span.start))


def branch_at(name: str, params: tuple[str, ...], scope: Scope, expr: Expr) -> Action:
    """The action for a branch that has no definition of its own."""
    return replace(action_at(name, params, scope, expr), branch=(expr.span.start, expr.span.end))


def into_quantifier(
    expr: tree.Quantifier, added: list[Quantifier], way: Way, levels: Levels
) -> Way:
    """The way into the body of an `\\E`, whose names are choices."""
    names = [name for bound in expr.bounds for name in bound.names]
    slots = dict(zip(names, range(len(way.slots), len(way.slots) + len(names)), strict=True))
    known = {name: _Slotted(term=Chosen(slot), slot=slot) for name, slot in slots.items()}
    numbered = ((each, tuple(slots[name] for name in each.bound.names)) for each in added)
    context = way.context._replace(
        slots=(*way.context.slots, *known.values()),
        quantifiers=(*way.context.quantifiers, *numbered),
    )
    return replace(
        way,
        context=context,
        scope=way.scope.bind(known),
        slots=way.slots + tuple(([name], False) for name in names),
        choices=way.choices + tuple(slots.items()),
        varies=way.varies or any(levels.of(bound, way.scope) > CONSTANT for bound in expr.bounds),
    ).testing(memberships(expr))


def _extended(
    names: tuple[str, ...], slots: tuple[int, ...], bound: dict[str, Binding]
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The names and slots with those of more parameters. A name that is taken gets a number."""
    for name, binding in bound.items():
        if isinstance(binding, _Slotted):
            names = (*names, f"{name}{len(names) + 1}" if name in names else name)
            slots = (*slots, binding.slot)
    return names, slots
