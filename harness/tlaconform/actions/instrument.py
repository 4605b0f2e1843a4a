"""Rewriting `Next` so that each of its branches says which call it is.

A branch that succeeds stores its number and arguments in one of TLC's registers, and the wrapper
prints that with the next state. Every conjunct and quantifier stays where it was, so the same
states are reachable. TLC searches depth first, so the register is that of the branch at hand.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from tlaconform.actions import cloning
from tlaconform.actions.action_rule import ActionRule
from tlaconform.actions.cloning import Cloner, attempted, conjoined, copied
from tlaconform.actions.named_choices import Nameable
from tlaconform.actions.picks import CALL_REGISTER, PickRecorder, Wanted, stored
from tlaconform.actions.quantifiers import Quantifiers
from tlaconform.actions.sites import BranchNames, Site, SlottedFrame, UnnamedBranch
from tlaconform.actions.split import (
    NO_NAMES,
    Callee,
    Splitter,
    alternatives,
    bare,
    conditions,
    conjuncts,
    is_exists,
)
from tlaconform.actions.staging import Text, joined
from tlaconform.actions.way import CallFollower, Way, branch_at, into_quantifier
from tlaconform.statespace.calls import STUTTER
from tlaconform.syntax import tree
from tlaconform.syntax.names import Binding, Definition, Scope
from tlaconform.syntax.tree import Expr

_OPERATORS = ("Set", 2), ("Get", 1), ("Begin", 1)


class Instrumenter:
    """Each branch of the rewritten `Next` leaves its label in the `register`.

    `named` has the further choices of each site, by its number.
    """

    def __init__(
        self,
        splitter: Splitter,
        cloner: Cloner,
        quantifiers: Quantifiers,
        *,
        offers: bool,
        register: int,
        named: Mapping[int, frozenset[str]],
    ) -> None:
        self._named, self.nameable = named, Nameable(splitter)
        self._free_register = CALL_REGISTER + 1
        """No pick so far is in this register or a later one."""
        self._register, self._quantifiers = register, quantifiers
        self.splitter = splitter
        self.rule = ActionRule(splitter)
        self.cloner = cloner
        self.offers = offers
        self.prefix = cloner.staging.prefix
        self.operators = [
            (f"{self.prefix}{name}", arity) for name, arity in _OPERATORS
        ] + quantifiers.operators
        """The wrapper defines these, and variants hand them down."""
        self.sites: list[Site] = []
        self.notices: list[str] = []
        self._descent = CallFollower(splitter, self.rule, cloner)
        self._names = BranchNames(splitter.model.spec)

    def next_state(self, expr: Expr, scope: Scope, *, split: bool) -> Text:
        self.splitter.count_users(expr, scope)
        way, callee = Way(scope), self.splitter.callee(bare(expr), scope)
        if callee is None:
            way = replace(way, frames=((branch_at("Next", (), scope, expr), ()),))
            if split:
                self.rule.open_only_action(expr, scope)
                return self._body(expr, way)
            return self._leaf(self._site(way.beside([expr])), way, copied(expr))
        inside, params = self._descent.enter(callee, way)
        if not (split and self.splitter.can_enter(callee)):
            return self._leaf(self._site(inside.beside([expr])), inside, copied(expr))
        self.rule.open_only_action(callee.body, callee.scope)
        if self.rule.is_chosen(callee):
            inside = replace(inside, action=0)
        return self._entry(inside, lambda entered: self._open(callee, entered, params))

    def _body(self, expr: Expr, way: Way) -> Text:
        """Rewrite the body of a definition, and name its branches that have no name."""
        way = replace(way, unnamed=[])
        text = self._branch(expr, way)
        self._names.number(way.unnamed)
        return text

    def _branch(self, expr: Expr, way: Way) -> Text:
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
            way = replace(way, has_siblings=True).testing(conditions(expr))
            return cloning.rebuilt_choice(expr, [self._branch(each, way) for each in branches])
        if isinstance(expr, tree.Quantifier) and is_exists(expr):
            added = self._quantifiers.add(expr, way.scope)
            way = into_quantifier(expr, added, way, splitter.model.levels)
            return self._quantifiers.rebuilt(expr, added, self._branch(expr.body, way))
        if isinstance(expr, tree.Let):
            body, inside = expr.body, replace(way, scope=way.scope.let(expr.units))
            return self.cloner.let(expr, lambda: self._branch(body, inside))
        return self._conjunction(expr, way) if conjuncts(expr)[1:] else self._unnamed(expr, way)

    def _conjunction(self, expr: Expr, way: Way) -> Text:
        items, rule = conjuncts(expr), self.rule
        if way.action is not None and not way.original:
            lead = rule.branching_conjunct(items, way.scope)
        else:
            lead = rule.leading_conjunct(items, way.scope, way.original)
        is_call = lead and self.splitter.callee(lead, way.scope)
        if lead and (is_call or alternatives(lead) or rule.has_named_action(lead, way.scope)):
            return self._beside(items, lead, way)
        is_branch_of_list = way.action is None and way.has_siblings
        if not lead and is_branch_of_list and (parts := rule.joined(items, way.scope)):
            way = self._joined(expr, parts, way)
            if inner := rule.branching_conjunct(items, way.scope):
                return self._entry(way, partial(self._beside, items, inner))
        return self._unnamed(expr, way)

    def _joined(self, expr: Expr, parts: list[Callee], way: Way) -> Way:
        """The way into a branch that takes several named actions together, which is one action."""
        owner, slots = way.frames[way.owner]
        name = self._names.joined(way.instance[0], expr, parts)
        frames = (*way.frames, (branch_at(name, owner.params, way.scope, expr), slots))
        return replace(way, frames=frames, action=len(way.frames))

    def _applied(self, expr: Expr, callee: Callee, way: Way) -> Text:
        """A random argument is drawn once, so that the value printed is the value used."""
        args = callee.reference.parts[-1].args
        drawn = [
            arg
            for param, arg in zip(callee.definition.params, args, strict=True)
            if self.splitter.is_value(param, arg, way.scope)
            and self.splitter.model.random_operators(way.scope.uses(arg))
        ]
        draws = [piece for arg in drawn for piece in self.cloner.bind(arg)]
        inside, params = self._descent.enter(callee, way)
        if way.action is None and not self.rule.is_opened(callee):
            # The author's name for a definition that the config replaces is the first of the two.
            is_definition = isinstance(callee.reference.binding, Definition)
            position = len(way.frames) if is_definition else len(inside.frames) - 1
            inside = replace(inside, action=position)
        goes_on = (
            inside.action is None or inside.original or self.rule.branches_into_actions(callee)
        )
        if goes_on and self.splitter.can_enter(callee):
            text = self._entry(inside, lambda entered: self._open(callee, entered, params))
            return ["(", *draws, *text, ")"]
        is_stutter = self.splitter.is_stutter(callee) and not way.updated
        body = replace(inside, scope=callee.definition.scope.bind(params)).beside([callee.body])
        site = self._site(body, optional=is_stutter)
        picker, wanted = self._picker(), self._wanted()
        if drawn and self.splitter.can_enter(callee):
            action = picker.call(callee, way.scope, wanted)
        else:
            action = picker.rewrite(expr, way.scope, wanted)
        return ["(", *draws, *self._leaf(site, inside, action, picker), ")"]

    def _entry(self, way: Way, rewrite: Callable[[Way], Text]) -> Text:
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

    def _subscripted(self, expr: tree.Subscripted, way: Way) -> Text:
        kept = tree.Apply("UNCHANGED", (expr.subscript,))
        inside = way.testing([kept]) if expr.kind == "angle" else way
        action, subscript = self._branch(expr.action, inside), copied(expr.subscript)
        if expr.kind == "angle":
            return ["<<", *action, ">>_", *subscript]
        site = self._inline_site(expr, way.beside([kept]), idle=not way.updated)
        return ["(", *action, " \\/ ", *self._leaf(site, way, ["UNCHANGED ", *subscript]), ")"]

    def _beside(self, items: list[Expr], focus: Expr, way: Way) -> Text:
        position = next(index for index, each in enumerate(items) if each is focus)
        before, after = items[:position], items[position + 1 :]
        way = replace(
            way, updated=way.updated or bool(self.splitter.updates(before + after, way.scope))
        ).beside(before + after)
        guards = [copied(each) for each in after if not self.splitter.is_action(each, way.scope)]
        first = len(self.sites)
        if guards and self.offers:
            name = self.cloner.staging.fresh()
            inner = self._branch(focus, replace(way, guards=(*way.guards, [name])))
            guard = attempted(self.prefix, conjoined(guards))
            inner = [f"(LET {name} == ", *guard, " IN ", *inner, ")"]
        else:
            inner = self._branch(focus, way)
        return self._picking_beside(items, (focus, inner), way.scope, first)

    def _picking_beside(
        self, items: list[Expr], focus: tuple[Expr, Text], scope: Scope, first: int
    ) -> Text:
        """A conjunction whose rewritten `focus` has the sites from `first` on.

        What the other conjuncts pick is added to the label at the end, when all have picked.
        """
        lacking = {
            number: names.difference(self.sites[number].picks)
            for number, names in self._named.items()
            if first <= number < len(self.sites)
        }
        picker = self._picker(self._free_register)
        wanted = Wanted(NO_NAMES.union(*lacking.values()), picks_all=False)
        texts, arms = picker.conjunction(items, scope, wanted, focus), []
        self._free_register += len(picker.names)
        label = f"{self.prefix}Get({self._register})"
        for number, names in lacking.items():
            site, pairs = self.sites[number], zip(picker.names, picker.picks, strict=True)
            if own := [(name, pick) for name, pick in pairs if name in names]:
                length = 1 + len(site.attempted) + len(site.picks)
                kept: list[Text] = [[f"{label}[{at + 1}]"] for at in range(length)]
                longer = stored(self.prefix, self._register, kept + [pick for _, pick in own])
                arms += [f"IF {label}[1] = {number} THEN ", *longer, " ELSE "]
                site.picks += [name for name, _ in own]
                site.picking += [each for each in picker.picking if names >= {*each.bound.names}]
        entries = {site.entry for site in self.sites[first:]}
        for site in (site for site in self.sites[first:] if site not in entries):
            passed = (each for each in picker.picking if each not in site.picking)
            site.context = site.context._replace(passed=(*site.context.passed, *passed))
        return conjoined([*texts, ["(", *arms, "TRUE)"]] if arms else texts)

    def _open(self, callee: Callee, way: Way, params: dict[str, Binding]) -> Text:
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

    def _unnamed(self, expr: Expr, way: Way) -> Text:
        idle = not way.updated and not self.splitter.updates(conjuncts(expr), way.scope)
        site = self._inline_site(expr, way.beside([expr]), idle=idle)
        if not idle and way.action is None and self.rule.joins_choices(expr, way.scope):
            self.notices.append(
                f"{site.action.name} joins actions at line {site.action.line} in a way that cannot"
                " be split, so that is one action"
            )
        picker = self._picker()
        return self._leaf(site, way, picker.rewrite(expr, way.scope, self._wanted()), picker)

    def _inline_site(self, expr: Expr, way: Way, *, idle: bool) -> Site:
        """The site of a branch that is written out in the definition that we are in."""
        here, slots = self._here(expr, way)
        if idle:
            stutter = replace(here, name=STUTTER, params=())
            return self._site(replace(way, frames=(*way.frames, (stutter, ()))), optional=True)
        site = self._site(replace(way, frames=(*way.frames, (here, slots))))
        way.unnamed.append(UnnamedBranch([site], len(way.frames)))
        return site

    def _here(self, expr: Expr, way: Way) -> SlottedFrame:
        """A frame for a branch, under the name of the definition that it is written in."""
        owner, slots = way.frames[way.owner]
        return branch_at(owner.name, owner.params, way.scope, expr), slots

    def _site(self, way: Way, *, optional: bool = False) -> Site:
        tried = tuple(tried for _, tried in way.slots)
        below = 0 if way.action is None else len(way.frames) - 1 - way.action
        self.sites.append(Site(list(way.frames), way.choices, tried, optional, below, way.entry))
        self.sites[-1].varies, self.sites[-1].context = way.varies, way.context
        return self.sites[-1]

    def _picker(self, register: int = CALL_REGISTER + 1) -> PickRecorder:
        return PickRecorder(self.splitter, self.nameable, self.cloner, self._quantifiers, register)

    def _wanted(self) -> Wanted:
        """The choices of the newest site."""
        return Wanted(self._named.get(len(self.sites) - 1, NO_NAMES))

    def _leaf(self, site: Site, way: Way, action: Text, picker: PickRecorder | None = None) -> Text:
        picks = picker.picks if picker else []
        if picker:
            site.picks, site.picking = picker.names, picker.picking
        self._free_register = max(self._free_register, CALL_REGISTER + 1 + len(picks))
        call = stored(self.prefix, self._register, self._call(way) + picks)
        return conjoined([self._begin(way), action, call])

    def _begin(self, way: Way) -> Text:
        offer = joined(", ", [*self._call(way), *way.guards]) if self.offers else []
        return [f"{self.prefix}Begin(<<", *offer, ">>)"]

    def _call(self, way: Way) -> list[Text]:
        """What the newest site prints: its number and its slots."""
        return [[str(len(self.sites) - 1)], *(text for text, _ in way.slots)]
