"""The expressions of `returns`, `internal` and `never`, which TLC evaluates on each step.

They are written in the wrapper, since they speak of the root module's variables. A branch of `Next`
leaves its label in a register, and that holds all the arguments and choices. So the wrapper turns
the label into `<<label, values>>`, with a value for each expression that is about the branch.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tlaconform.actions.cloning import attempted
from tlaconform.actions.sites import Site
from tlaconform.actions.staging import Staging
from tlaconform.errors import ParseError, suggestion
from tlaconform.project.model import Model
from tlaconform.statespace.declarations import CONDITIONAL, Declaration, Declarations
from tlaconform.statespace.space import Expression
from tlaconform.syntax import tree
from tlaconform.syntax.ascii import to_ascii
from tlaconform.syntax.names import Definition, free_names
from tlaconform.syntax.operators import BUILT_IN
from tlaconform.syntax.parser import parse_expression
from tlaconform.syntax.printer import print_expression
from tlaconform.syntax.source import Source

_STANDARD = {
    "Integers": {"Nat": 0, "Int": 0, "-.": 1}
    | dict.fromkeys(["+", "-", "*", "^", "<", ">", "<=", ">=", "%", "\\div", ".."], 2),
    "Sequences": {"Seq": 1, "Len": 1, "Head": 1, "Tail": 1, "Append": 2, "\\o": 2, "SubSeq": 3},
    "FiniteSets": {"Cardinality": 1, "IsFiniteSet": 1},
    "TLC": {":>": 2, "@@": 2, "ToString": 1},
}
"""By module, the arity of each operator that an expression may use though the spec does not."""


class StepExpression(NamedTuple):
    """One declaration's expression, ready for the wrapper."""

    declaration: Declaration
    names: tuple[str, ...]
    """The parameters and choices that it uses, in the order of the expression's `params`."""
    expression: Expression
    tree: tree.Expr
    """The expression as the user wrote it."""


def step_expression(
    declaration: Declaration, names: Sequence[str], model: Model, staging: Staging
) -> StepExpression:
    """Check and rewrite an expression, in which these parameters and choices are in scope.

    They get the prefix, since the spec may define the same names further down.
    """
    expr = written = _parsed(declaration)
    free = sorted(free_names(expr) - BUILT_IN)
    used = tuple(name for name in dict.fromkeys(names) if name in free)
    staging.export(free)

    def renamed(node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Apply) and node.name in used:
            return replace(node, name=staging.prefix + node.name)
        return node

    expr = tree.rewritten(expr, renamed)
    unknown = [name for name in free if name not in used and not _is_in_sight(name, model)]
    borrowed = [unit for name in unknown for unit in _borrowed(name, staging)]
    for name in unknown:
        if not any(name in each for each in _STANDARD.values()):
            known = [*names, *model.variables]
            fix = suggestion(name, [*known, *model.scope.names]) or f"use {', '.join(known)}"
            raise declaration.error(f"{name} is no name of the spec or of the action", fix)
    text = print_expression(tree.Let(tuple(borrowed), expr) if borrowed else expr)
    params = tuple(staging.prefix + name for name in used)
    return StepExpression(declaration, used, Expression(text, params), written)


class StepExpressions:
    """All the expressions of a machine. `declarations` must have the spec's names for actions."""

    def __init__(
        self, declarations: Declarations, sites: Sequence[Site], model: Model, staging: Staging
    ) -> None:
        self._sites, self._prefix = sites, staging.prefix
        self._label = f"{staging.prefix}Label"
        self.by_name = {
            staging.fresh("Declared"): step_expression(
                each, names_in_scope(each.action, sites), model, staging
            )
            for each in declarations
            if each.text
        }
        """Each expression, by the name of its definition in the wrapper."""

    @property
    def has_conditions(self) -> bool:
        return any(each.declaration.member in CONDITIONAL for each in self.by_name.values())

    def of_site(self, site: Site, *, is_offer: bool = False) -> dict[str, Declaration]:
        """The declarations that a site's label has values for. An offer has only conditions."""
        chain = {action.name for action, _ in site.frames}
        return {
            name: each.declaration
            for name, each in self.by_name.items()
            if each.declaration.action in chain
            if not is_offer or each.declaration.member in CONDITIONAL
        }

    def values(self, *, is_offer: bool = False) -> str:
        """TLA+ for the tuple of values that goes with a label, which is called `Label`."""
        arms = []
        for number, site in enumerate(self._sites):
            values = [*self._applications(site, is_offer)]
            if values:
                arms.append(f"{self._label}[1] = {number} -> <<{', '.join(values)}>>")
        return f"CASE {' [] '.join(arms)} [] OTHER -> <<>>" if arms else "<<>>"

    def _applications(self, site: Site, is_offer: bool) -> Iterator[str]:
        for name, declaration in self.of_site(site, is_offer=is_offer).items():
            used = self.by_name[name].names
            args = [self._argument(site, declaration.action, each, is_offer) for each in used]
            text = f"{name}({', '.join([*args, '0'])})"
            # No step has been taken when a call is offered, so a condition may have no value yet.
            yield "".join(map(str, attempted(self._prefix, [text]))) if is_offer else text

    def _argument(self, site: Site, action_name: str, name: str, is_offer: bool) -> str:
        """TLA+ that takes a parameter or a choice out of the label. It fails if there is none."""

        def slot(at: int) -> str:
            return f"{self._label}[{at + 2}]" + "[{}]" * site.attempted[at]

        action, slots = next(each for each in site.frames[::-1] if each[0].name == action_name)
        if name in action.params:
            return slot(slots[action.params.index(name)])
        choices = dict(site.choices)
        text = slot(choices[name]) if name in choices else "(CASE FALSE -> 0)"
        for at, picked in enumerate(() if is_offer else site.picks, len(site.attempted) + 2):
            if picked == name:
                pick = f"{self._label}[{at}]"
                text = f"(IF DOMAIN {pick} = {{}} THEN {text} ELSE {pick}[1])"
        return text


def names_in_scope(action_name: str, sites: Sequence[Site]) -> list[str]:
    """The parameters of an action, and the choices on the way to it and inside it."""
    names: list[str] = []
    for site in sites:
        for action in (action for action, _ in site.frames if action.name == action_name):
            names += [*action.params, *(name for name, _ in site.choices), *site.picks]
    return [*dict.fromkeys(names)]


def unbound_names(declarations: Declarations, model: Model) -> Iterator[str]:
    """`ACTION.NAME` for each name in an expression that only its action can give a meaning."""
    for declaration in (each for each in declarations if each.text):
        for name in sorted(free_names(_parsed(declaration)) - BUILT_IN):
            if not _is_in_sight(name, model):
                yield f"{declaration.action}.{name}"


def _is_in_sight(name: str, model: Model) -> bool:
    """Whether the wrapper sees a name. It does not see what the root imports as `LOCAL`."""
    root, binding = model.spec.root, model.scope.lookup(name)
    is_own = isinstance(binding, Definition) and binding.module is root
    return is_own or name in model.scope.spaces.exports(root.name, model.scope)


def _parsed(declaration: Declaration) -> tree.Expr:
    try:
        return parse_expression(to_ascii(Source(declaration.member, declaration.text)))
    except ParseError as error:
        fix = "write a TLA+ expression; in Python, a string with a backslash needs an r before it"
        raise declaration.error("the expression does not parse", fix, error.message) from None


def _borrowed(name: str, staging: Staging) -> list[tree.Unit]:
    """Definitions for a `LET` that give an expression one operator of a standard module."""
    for module, arities in _STANDARD.items():
        if name in arities:
            instance = staging.fresh("Standard")
            params = [f"{staging.prefix}Operand{at}" for at in range(arities[name])]
            use = tree.Apply(name, tuple(map(tree.Apply, params)))
            body = tree.Selection((tree.Apply(instance), use))
            definition = tree.OperatorDef(name, tuple(map(tree.Param, params)), body)
            return [tree.Instance(module, name=instance), definition]
    return []
