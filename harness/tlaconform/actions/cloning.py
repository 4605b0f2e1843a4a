"""Writing variants of the user's definitions, each beside its original and in the user's words.

A variant there sees all that the original sees, `LOCAL` names and instances' substitutions too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tlaconform.actions.split import Callee
from tlaconform.actions.staging import Staging, Text, applied, joined
from tlaconform.syntax import tree
from tlaconform.syntax.names import Scope
from tlaconform.syntax.printer import print_expression


def copied(expr: tree.Expr) -> Text:
    """The user's text of an expression, in parentheses."""
    return ["(", print_expression(expr) if expr.span == tree.NOWHERE else expr.span, ")"]


def conjoined(parts: Sequence[Text]) -> Text:
    return ["(", *joined(" /\\ ", parts), ")"]


def attempted(prefix: str, expr: Text) -> Text:
    """What prints as `({} :> value)`, or as a formula where the expression has no value.

    TLC builds a function on this domain only to print it, and swallows any error as it does.
    """
    return [f"[{prefix}try \\in SUBSET {{}} |-> ", *expr, "]"]


def rebuilt_choice(expr: tree.Expr, branches: list[Text]) -> Text:
    """A disjunction, an `IF` or a `CASE` with other branches."""
    if isinstance(expr, tree.If):
        then, otherwise = branches
        return ["(IF ", *copied(expr.condition), " THEN ", *then, " ELSE ", *otherwise, ")"]
    if isinstance(expr, tree.Case):
        guards: list[Text] = [*(copied(arm.guard) for arm in expr.arms), ["OTHER"]]
        arms = ([*guard, " -> ", *branch] for guard, branch in zip(guards, branches, strict=False))
        return ["(CASE ", *joined(" [] ", arms), ")"]
    return ["(", *joined(" \\/ ", branches), ")"]


def rebuilt_exists(expr: tree.Quantifier, body: Text) -> Text:
    bounds: list[Text] = []
    for bound in expr.bounds:
        names = ", ".join(bound.names)
        domain = [" \\in ", *copied(bound.domain)] if bound.domain else []
        bounds.append([f"<<{names}>>" if bound.is_tuple else names, *domain])
    return ["(\\E ", *joined(", ", bounds), " : ", *body, ")"]


class Cloner:
    def __init__(self, staging: Staging) -> None:
        self.staging = staging
        self.overrides: list[str] = []
        """Entries that the config needs."""
        self._in_lets: dict[int, list[Text]] = {}
        """The variants of each definition of the `LET`s that are being rewritten."""
        self._bound: dict[int, str] = {}

    def bind(self, arg: tree.Expr) -> Text:
        """A quantifier that names the argument's value. From now on calls use that name."""
        name = self._bound[id(arg)] = self.staging.fresh()
        return [f"\\E {name} \\in {{", *copied(arg), "} : "]

    def argument(self, arg: tree.Expr) -> Text:
        """Without parentheses, since it may be an operator."""
        return [self._bound.get(id(arg), arg.span)]

    def let(self, expr: tree.Let, rewrite_body: Callable[[], Text]) -> Text:
        self._in_lets.update((id(unit), []) for unit in expr.units)
        body = rewrite_body()
        units: list[Text] = []
        for unit in expr.units:
            units += [[unit.span], *self._in_lets.pop(id(unit))]
        return ["(LET ", *joined(" ", units), " IN ", *body, ")"]

    def call(
        self,
        callee: Callee,
        caller: Scope,
        body: Text,
        extras: Sequence[tuple[str, Text]] = (),
        operators: Sequence[tuple[str, int]] = (),
    ) -> Text:
        """Define a variant of the callee with another body, and apply it as the user does.

        It also takes `extras`, each a name and an argument, and passes on `operators`.
        """
        definition = callee.definition
        unit = definition.unit
        if id(unit) in self._in_lets:
            operators = ()  # they are in sight already
        added = [*map(_declared, [*((name, 0) for name, _ in extras), *operators])]
        params: list[Text] = [[param.span] for param in definition.params]
        name = self.staging.fresh()
        variant = [" ", *applied(name, params + added), " == ", *body]
        if id(unit) in self._in_lets:
            self._in_lets[id(unit)].append(variant)
        else:
            self.staging.insert(definition.module, unit.span.end, variant)

        *instances, last = callee.reference.parts
        if callee.is_replaced:
            own = [_declared((self.staging.fresh(), param.arity)) for param in definition.params]
            name, instances = self._stand_in(name, caller, own + added), []
        path = [applied(part.name, map(self.argument, part.args)) for part in instances]
        args = [*map(self.argument, last.args)]
        args += [text for _, text in extras]
        args += [[operator] for operator, _ in operators]
        return joined("!", [*path, applied(name, args)])

    def _stand_in(self, variant: str, caller: Scope, params: list[Text]) -> str:
        """A name in the caller's sight that the config replaces, as it does the original."""
        name, module = self.staging.fresh(), caller.module
        self.staging.declare(module, [" ", *applied(name, params), " == FALSE "])
        within = f"[{module.name}] " if caller.spaces.instance else ""
        self.overrides.append(f"{name} <- {within}{variant}")
        return name


def _declared(operator: tuple[str, int]) -> Text:
    name, arity = operator
    return applied(name, [["_"]] * arity)
