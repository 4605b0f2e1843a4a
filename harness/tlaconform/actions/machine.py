"""The spec's initial predicate and its instrumented next-state action, for the wrapper."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from tlaconform.actions.cloning import Cloner, conjoined, copied
from tlaconform.actions.instrument import Instrumenter
from tlaconform.actions.named_choices import spellings
from tlaconform.actions.picks import BARE_CALL_REGISTER, CALL_REGISTER
from tlaconform.actions.quantifiers import Quantifiers
from tlaconform.actions.sites import actions_of
from tlaconform.actions.split import Splitter, bare, conjuncts
from tlaconform.actions.staging import Staging, Text
from tlaconform.actions.step_expressions import StepExpressions, unbound_names
from tlaconform.errors import Location, TlaconformError
from tlaconform.project.model import Model
from tlaconform.statespace.calls import Action
from tlaconform.statespace.declarations import (
    CONDITIONAL,
    RETURNS,
    Declarations,
    expressions_of,
    resolved,
)
from tlaconform.statespace.origin import Extent, Origin
from tlaconform.syntax import tree
from tlaconform.syntax.config import BEHAVIOUR_KEYWORDS
from tlaconform.syntax.levels import TEMPORAL
from tlaconform.syntax.names import Scope
from tlaconform.syntax.tree import Expr

_Pick = Callable[[Expr, Scope], Text | None]


class Machine:
    """A model's state machine, staged for TLC. Building it does not run TLC.

    With `offers`, each call is reported before it is tried. Without `split`, `Next` is one action.
    With `narrows`, the link decides which elements each quantifier goes through (`tlc/focus.py`).
    The expressions of the `declarations` are evaluated on each step that they are about.
    `named_choices` adds to the setting `choices`. An entry that no `\\E` answers to does nothing.
    """

    def __init__(
        self,
        model: Model,
        *,
        offers: bool = False,
        split: bool = True,
        narrows: bool = False,
        declarations: Declarations = (),
        named_choices: Collection[str] = (),
    ) -> None:
        self.model = model
        self.has_expressions = any(each.text for each in declarations)
        self.offers, self.named_choices = offers, named_choices
        self._split, self._narrows = split, narrows
        self._rewrite({})
        if not model.variables:
            fix = "name a module that has some; or check its operators with --cases"
            raise self.error("the spec has no variables", fix)
        self.declarations = resolved(declarations, self.actions)
        in_expressions = unbound_names(self.declarations, model)
        entries = [*model.settings.choices, *named_choices, *in_expressions]
        if split and entries and (named := self.nameable.by_site(self.sites, entries)):
            self._rewrite(named)  # only a first rewrite tells which action each branch is
        self.notices = list(dict.fromkeys(self._instrumenter.notices))
        self.notices += [
            f"TLC follows only some outcomes of {name}, so the code may disagree by taking another;"
            " `\\E` gives them all"
            for name in self.random_operators
        ]
        self.overrides = [f"CONSTANT {entry}" for entry in self._cloner.overrides]
        if split:
            self.notices += self._chosen_in_vain()
        self.expressions = StepExpressions(self.declarations, self.sites, model, self.staging)

    def _rewrite(self, named: Mapping[int, frozenset[str]]) -> None:
        model = self.model
        self.staging = Staging(model.spec)
        self.staging.export(model.config_names)
        self._splitter = Splitter(model)
        self._cloner = Cloner(self.staging)
        self.quantifiers = Quantifiers(self.staging.prefix, narrows=self._narrows)
        self._instrumenter = Instrumenter(
            self._splitter,
            self._cloner,
            self.quantifiers,
            offers=self.offers,
            register=BARE_CALL_REGISTER if self.has_expressions else CALL_REGISTER,
            named=named,
        )
        self._boxes = 0
        init, step = self._from_specification() if model.named("SPECIFICATION") else self._named()
        self.init, self.next = "".join(map(str, init)), "".join(map(str, step))
        self.sites, self.nameable = self._instrumenter.sites, self._instrumenter.nameable

    def origin(self, extent: Extent, notices: Iterable[str]) -> Origin:
        """The origin of a graph that TLC finds for this machine."""
        return Origin(
            self.model.spec.root.name,
            self.model.tlc.description,
            extent,
            tuple(notices),
            returns=expressions_of(self.declarations, RETURNS),
            conditions=expressions_of(self.declarations, *CONDITIONAL),
            varies_with=next(iter(self.random_operators), ""),
        )

    @property
    def actions(self) -> dict[str, Action]:
        """Every definition that a call may name, in the order of `Next`."""
        return actions_of(self.sites)

    @cached_property
    def random_operators(self) -> list[str]:
        model = self.model
        roots = filter(None, map(model.named, BEHAVIOUR_KEYWORDS))
        return model.random_operators(each for root in roots for each in model.scope.uses(root))

    def _chosen_in_vain(self) -> Iterator[str]:
        """A notice for each action or choice that the user names, and that no step has."""
        frames = (
            frame
            for site in self.sites
            for frame, _ in site.frames[max(0, site.position - 1) :][:3]
        )
        steps = {each.name.rpartition("!")[2] for each in frames}
        for name in sorted(self.model.chosen_actions - steps):
            yield f"{name} is to be an action, but no branch of Next leads to it alone"
        for entry in self.model.settings.choices:
            known = spellings(name for action in self.actions.values() for name in action.choices)
            if entry.rpartition(".")[2] not in known:
                yield f"{entry} is to be a choice, but no `\\E` that the action needs binds it"

    def _named(self) -> tuple[Text, Text]:
        init, step = self._definition("INIT"), self._definition("NEXT")
        return copied(init), self._instrumenter.next_state(
            step, self.model.scope, split=self._split
        )

    def _from_specification(self) -> tuple[Text, Text]:
        formula, scope = self._definition("SPECIFICATION"), self.model.scope
        init = self._part(formula, scope, self._initial, ())
        step = self._part(formula, scope, self._boxed, self._instrumenter.operators)
        if init is None or step is None or self._boxes > 1:
            raise self.error(
                "the specification does not have the form Init /\\ [][Next]_vars that TLC needs",
                "give it one initial predicate and one next-state action, or use INIT and NEXT",
                "SPECIFICATION",
            )
        return init, step

    def _part(
        self, expr: Expr, scope: Scope, pick: _Pick, operators: Sequence[tuple[str, int]]
    ) -> Text | None:
        """The conjunction of what `pick` takes from a temporal formula; None if it is nothing."""
        expr = bare(expr)
        if self.model.levels.of(expr, scope) < TEMPORAL:
            return pick(expr, scope)
        if len(items := conjuncts(expr)) > 1:
            parts = [*filter(None, (self._part(each, scope, pick, operators) for each in items))]
            return conjoined(parts) if parts else None
        if isinstance(expr, tree.Let):
            body, inside = expr.body, scope.let(expr.units)
            return self._cloner.let(
                expr, lambda: self._part(body, inside, pick, operators) or ["TRUE"]
            )
        callee = self._splitter.callee(expr, scope)
        if callee and not self._splitter.is_recursive(callee):
            found = self._part(callee.body, callee.scope, pick, operators)
            return found and self._cloner.call(callee, scope, found, (), operators)
        return pick(expr, scope)

    def _initial(self, expr: Expr, scope: Scope) -> Text | None:
        return None if self._splitter.is_action(expr, scope) else copied(expr)

    def _boxed(self, expr: Expr, scope: Scope) -> Text | None:
        always = bare(expr.args[0]) if isinstance(expr, tree.Apply) and expr.name == "[]" else None
        if not isinstance(always, tree.Subscripted) or always.kind != "box":
            return None
        self._boxes += 1
        return self._instrumenter.next_state(always.action, scope, split=self._split)

    def _definition(self, keyword: str) -> Expr:
        name = self.model.named(keyword)
        if name is None:
            fix = "add `SPECIFICATION Spec`, or both `INIT Init` and `NEXT Next`"
            raise self.error(f"the config has neither SPECIFICATION nor {keyword}", fix)
        if self._splitter.callee(name, self.model.scope) is None:
            (text,) = self.model.config.names(keyword)
            message = f"the spec has no definition {text} without parameters"
            raise self.error(message, f"name one of its definitions after {keyword}", keyword)
        return name

    def no_initial_state(self) -> TlaconformError:
        fix = "check it against the constants that this config gives"
        return self.error("no state satisfies the initial predicate", fix, "INIT")

    def error(self, message: str, fix: str, keyword: str = "") -> TlaconformError:
        config = self.model.config
        words = config.sections.get(keyword)
        where = config.source.locate(words[0].span.start) if words else Location(config.source.name)
        return TlaconformError(message, location=where, fix=fix)
