"""Which definition on the way from `Next` to a step is that step's action.

The actions are those that the spec's author would list. A definition that only lists other actions
is *opened*, and the first one that is not opened is the action, however it branches inside.

A definition is opened if it
- is called `Next`, also in an instance;
- is a disjunction of named actions, perhaps under `\\E` and `LET`, with only guards and `UNCHANGED`
  beside them;
- would be the only action, and has several actions inside it;
- quantifies over one named action, as `Crash == \\E n \\in Node : Restart(n)` does, unless
  `Restart` looks like a helper: other definitions use it too, or `UNCHANGED` has to complete it.

It is an action if it
- has an update of its own, a branch that is no named action, or an `IF` or `CASE` above its
  branches;
- merely calls a helper that branches, as `Receive(m) == Handle(m)` does;
- completes helpers that other definitions use too, as `(Send(m) \\/ Drop(m)) /\\ UNCHANGED x` does;
- is recursive.

A disjunction whose branches each join several actions, as `A /\\ B` does, is opened only if its
name starts or ends with `Next`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from tlaconform.actions.split import (
    Callee,
    Splitter,
    alternatives,
    bare,
    conjuncts,
    enclosed,
    is_exists,
    is_unchanged,
    keeps_variable,
    sub_actions,
)
from tlaconform.syntax import tree
from tlaconform.syntax.names import Definition, Namespaces, Scope
from tlaconform.syntax.tree import Expr


class _Branch(NamedTuple):
    """One branch in the text of a definition, and what stands on the way to it."""

    callee: Callee | None = None
    """The named action that the branch is, if it is one."""
    is_stutter: bool = False
    is_joined: bool = False
    """Whether the branch takes several named actions together."""
    is_quantified: bool = False
    is_conditional: bool = False
    has_update_beside: bool = False
    has_unchanged_beside: bool = False


_START = _Branch()
_PART_OF_NEXT = re.compile(r"^Next|Next$")


class ActionRule:
    """Decides for each definition under `Next` whether it is opened or is an action."""

    def __init__(self, splitter: Splitter) -> None:
        self._splitter = splitter
        self._chosen = splitter.model.chosen_actions
        self._opened: dict[Definition, bool] = {}
        self._choosing: dict[tuple[int, Namespaces], bool] = {}

    def open_only_action(self, body: Expr, scope: Scope) -> None:
        """Open what would be the only action of this next-state action, if it has several in it."""
        chain, steps = [], self._steps(body, scope)
        while (callee := _only_callee(steps)) and self._can_open(callee):
            chain.append(callee.definition)
            steps = self._steps(callee.body, callee.scope)
            if not any(each.callee for each in steps):
                return
            if (inner := _only_callee(steps)) is None:
                self._opened.update(dict.fromkeys(chain, True))
            elif steps[0].has_update_beside and inner.definition.params:
                return  # as in `n' = n + 1 /\ Send(m)`, the branches would be those of a helper

    def is_opened(self, callee: Callee) -> bool:
        if not self._can_open(callee):
            return False
        if callee.definition not in self._opened:
            self._opened[callee.definition] = self._should_open(callee)
        return self._opened[callee.definition]

    def is_chosen(self, callee: Callee) -> bool:
        return not self._chosen.isdisjoint([callee.name, callee.definition.name])

    def original(self, callee: Callee) -> Callee | None:
        """The call of `Real!Pay` in an `MCPay` that the config puts in the place of `Pay`."""
        replaced = callee.reference.binding
        if not callee.is_replaced or not isinstance(replaced, Definition):
            return None
        return self._call_of(replaced, callee.body, callee.scope)

    def leading_conjunct(
        self, items: list[Expr], scope: Scope, original: Callee | None = None
    ) -> Expr | None:
        """The conjunct that stands for the whole conjunction, if one does."""
        updates = self._updates(items, scope)
        if original:
            calls = (each for each in items if self._call_of(original.definition, each, scope))
            return next(calls, None)
        if chosen := [each for each in updates if self._leads_to_chosen(each, scope)]:
            return chosen[0] if len(chosen) == 1 else None
        if len(updates) == 1:
            return updates[0]
        if len(self._named_conjuncts(updates, scope)) < 2:
            return self.branching_conjunct(items, scope)
        lists = [each for each in updates if self._lists_its_own_actions(each, scope)]
        return lists[0] if len(lists) == 1 else None

    def branching_conjunct(self, items: list[Expr], scope: Scope) -> Expr | None:
        """The one conjunct that chooses among named actions, or else the one that has any."""
        updates = self._updates(items, scope)
        if len(updates) == 1:
            return updates[0]
        named = [update for update in updates if self.has_named_action(update, scope)]
        found = [update for update in named if self._chooses(update, scope)] or named
        return found[0] if len(found) == 1 else None

    def branches_into_actions(self, callee: Callee) -> bool:
        """Whether a definition chooses among named actions, so that a step's chain goes on in it.

        Logs, `returns` and `internal` may use the names in the chain.
        """
        splitter = self._splitter
        if not splitter.can_enter(callee):
            return False
        return splitter.is_process(callee) or self._chooses(callee.body, callee.scope)

    def joins_choices(self, expr: Expr, scope: Scope) -> bool:
        """Whether a step of its own has whole choices among named actions inside it."""
        parts = [node for node in tree.walk(expr) if isinstance(node, Expr)]
        is_composed = any(isinstance(part, tree.Apply) and part.name == "\\cdot" for part in parts)
        return is_composed or any(self._chooses(part, scope) for part in parts)

    def joined(self, items: list[Expr], scope: Scope) -> list[Callee]:
        """The named actions that a conjunction takes together, if there are several."""
        named = self._named_conjuncts(self._updates(items, scope), scope)
        return named if len(named) > 1 else []

    def has_named_action(self, expr: Expr, scope: Scope) -> bool:
        return any(each.callee for each in self._branches(expr, scope))

    def _chooses(self, expr: Expr, scope: Scope) -> bool:
        key = id(expr), scope.spaces
        if key not in self._choosing:
            branches = [*self._branches(expr, scope)]
            callees = [e.callee for e in branches if e.callee and not self._is_helper(e, branches)]
            is_choice = len(branches) > 1 or any(branch.is_quantified for branch in branches)
            self._choosing[key] = any(is_choice or self.branches_into_actions(e) for e in callees)
        return self._choosing[key]

    def _is_helper(self, branch: _Branch, among: list[_Branch]) -> bool:
        """Whether a branch only uses its callee, as `\\E m \\in S : x' = m /\\ Send(m)` does."""
        callee = branch.callee
        if callee is None or not branch.has_unchanged_beside or self.branches_into_actions(callee):
            return False
        is_alone = len({other.callee.definition for other in among if other.callee}) == 1
        is_shared = bool(callee.definition.params) and self._splitter.is_shared(callee)
        return is_alone and (branch.has_update_beside or is_shared)

    def _can_open(self, callee: Callee) -> bool:
        return not self.is_chosen(callee) and self._splitter.can_enter(callee)

    def _should_open(self, callee: Callee) -> bool:
        splitter = self._splitter
        if original := self.original(callee):
            return self.is_opened(original)
        if self._leads_to_chosen(callee.body, callee.scope) or splitter.is_process(callee):
            return True
        if callee.is_inline:
            return self.has_named_action(callee.body, callee.scope)
        if callee.name == "Next" and self.branches_into_actions(callee):
            return True
        branches = [*self._branches(callee.body, callee.scope)]
        # By its text alone, `JointNext == (A /\ B) \/ (C /\ D)` could be one action with helpers.
        joins_actions = len(branches) > 1 and any(each.is_joined for each in branches)
        if joins_actions and _PART_OF_NEXT.search(callee.name):
            return all(each.callee or each.is_joined for each in branches)
        return self._is_list(branches)

    def _is_list(self, branches: list[_Branch]) -> bool:
        """Whether these are named actions, with nothing beside them but guards and `UNCHANGED`."""
        callees = [each.callee for each in branches if each.callee]
        if not callees or len(callees) < len(branches):
            return False
        if any(each.is_conditional or each.has_update_beside for each in branches):
            return False
        # `\E m \in S : Send(m) /\ UNCHANGED x` has the form of a list, but is one action. What
        # tells the two apart is that other definitions use `Send` too, or that it needs completing.
        are_shared = all(map(self._splitter.is_shared, callees))
        are_completed = any(each.has_unchanged_beside for each in branches)
        if _only_callee(branches) is None:
            return not (are_shared and are_completed)
        if are_shared or not (len(branches) > 1 or branches[0].is_quantified):
            return False
        return not are_completed or self.is_opened(callees[0])

    def _branches(self, expr: Expr, scope: Scope, way: _Branch = _START) -> Iterator[_Branch]:
        expr = bare(expr)
        if expr == tree.Apply("FALSE"):
            return
        if callee := self._splitter.named_action(expr, scope):
            yield way._replace(callee=callee, is_stutter=self._splitter.is_stutter(callee))
        elif isinstance(expr, tree.Subscripted):
            yield from self._branches(expr.action, scope, way)
            if expr.kind == "box":
                yield way._replace(is_stutter=True)
        elif branches := alternatives(expr):
            if not isinstance(expr, tree.Junction):
                way = way._replace(is_conditional=True)
            for each in branches:
                yield from self._branches(each, scope, way)
        elif inside := enclosed(expr, scope):
            way = way._replace(is_quantified=way.is_quantified or is_exists(expr))
            yield from self._branches(*inside, way)
        else:
            yield from self._branches_of_conjunction(conjuncts(expr), scope, way)

    def _branches_of_conjunction(
        self, items: list[Expr], scope: Scope, way: _Branch
    ) -> Iterator[_Branch]:
        lead = self.leading_conjunct(items, scope) if len(items) > 1 else None
        if lead is None:
            is_stutter = not self._splitter.updates(items, scope)
            yield way._replace(is_stutter=is_stutter, is_joined=bool(self.joined(items, scope)))
            return
        beside = [e for e in items if e is not lead and self._splitter.is_action(e, scope)]
        way = way._replace(
            has_update_beside=way.has_update_beside or bool(self._updates(beside, scope)),
            has_unchanged_beside=way.has_unchanged_beside or bool(beside),
        )
        yield from self._branches(lead, scope, way)

    def _steps(self, expr: Expr, scope: Scope) -> list[_Branch]:
        """The branches that would be actions, with each definition opened that is to be."""
        steps = []
        for branch in self._branches(expr, scope):
            callee = branch.callee
            if callee and self.is_opened(callee):
                steps += self._steps(callee.body, callee.scope)
            elif branch.has_update_beside or not branch.is_stutter:
                steps.append(branch._replace(callee=(callee and self.original(callee)) or callee))
        return steps

    def _updates(self, items: list[Expr], scope: Scope) -> list[Expr]:
        """The conjuncts that are neither guards nor a way to say `UNCHANGED`."""
        updates = self._splitter.updates(items, scope)
        return [each for each in updates if not self._keeps_variables(each, scope)]

    def _keeps_variables(self, expr: Expr, scope: Scope) -> bool:
        callee = self._splitter.named_action(expr, scope)
        if callee and self._splitter.can_enter(callee):
            return all(self._keeps_variables(e, callee.scope) for e in conjuncts(callee.body))
        return is_unchanged(expr) or keeps_variable(expr)

    def _named_conjuncts(self, updates: list[Expr], scope: Scope) -> list[Callee]:
        """The named actions among these conjuncts; none if one of them spells out a choice."""
        named = []
        for each in updates:
            if callee := self._splitter.named_action(each, scope):
                named.append(callee)
            elif inside := enclosed(each, scope):
                body, inner = inside
                named += self._named_conjuncts(self._updates(conjuncts(body), inner), inner)
            elif alternatives(each) and self.has_named_action(each, scope):
                return []
        return named

    def _lists_its_own_actions(self, expr: Expr, scope: Scope) -> bool:
        """Whether it calls a list of actions, and nothing else under `Next` calls that list."""
        callee = _only_callee([*self._branches(expr, scope)])
        return bool(callee and self.is_opened(callee) and self._splitter.is_used_once(callee))

    def _leads_to_chosen(self, expr: Expr, scope: Scope) -> bool:
        if not self._chosen:
            return False
        expr = bare(expr)
        if callee := self._splitter.callee(expr, scope):
            if not self._can_open(callee):
                return self.is_chosen(callee)
            return self._leads_to_chosen(callee.body, callee.scope)
        return any(self._leads_to_chosen(*each) for each in sub_actions(expr, scope))

    def _call_of(self, definition: Definition, expr: Expr, scope: Scope) -> Callee | None:
        """A call of the definition's text among the conjuncts, also under `\\E` and `LET`."""
        for each in conjuncts(expr):
            callee = self._splitter.callee(each, scope)
            if callee and callee.definition.unit is definition.unit:
                return callee
            if (inside := enclosed(each, scope)) and (found := self._call_of(definition, *inside)):
                return found
        return None


def _only_callee(branches: list[_Branch]) -> Callee | None:
    """The named action that all the branches are, if there is one."""
    definitions = {each.callee and each.callee.definition for each in branches}
    return branches[0].callee if len(definitions) == 1 else None
