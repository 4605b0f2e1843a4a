"""A first config and a first cases module, for a spec that has none."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tlaconform.explore.cases import SUFFIX, Coverage
from tlaconform.explore.model import Model
from tlaconform.explore.split import conjuncts
from tlaconform.stubs.formulas import behaviour_lines, unassigned
from tlaconform.stubs.inference import Inference
from tlaconform.stubs.pieces import render
from tlaconform.stubs.terms import Mark, Slot
from tlaconform.syntax import tree
from tlaconform.syntax.levels import CONSTANT
from tlaconform.syntax.names import Declared, definitions, free_names

_SMALL = 3
_NOTHING = re.compile(r"(?i:null?|nil|none|nobody|nothing|defaultInitValue)|No[A-Z]\w*")
"""Such a constant is compared with values of any kind, which only a model value can be."""


def config_skeleton(model: Model) -> str:
    """Empty if the spec needs no config."""
    inference = Inference(model, {})
    guesses, unknown = [], []
    for constant in unassigned(model):
        name = constant.param.name
        if value := _guess(constant, inference):
            guesses.append(f"{name} = {value}")
        else:
            unknown.append(name)
    # TLC cannot evaluate `CHOOSE x : x \notin S`, which stands for any value unlike the others.
    for each in definitions(model.scope):
        body = each.unit.body
        if isinstance(body, tree.Choose) and body.bound.domain is None and not each.params:
            guesses.append(f"{each.name} = {each.name}")
    lines = behaviour_lines(model) if model.variables else []
    if not (guesses or unknown or model.variables):
        return ""
    return render(
        "config.cfg", guesses=guesses, unknown=unknown, lines=lines, moves=bool(model.variables)
    )


def cases_skeleton(model: Model) -> str:
    operators = [
        (each.name + SUFFIX, [f'"{name}"' if arity else name for name, arity in each.params])
        for each in Coverage(model).subjects
        if each.params and each.name.isidentifier() and not each.cases
        if model.levels.of_binding(each.definition) == CONSTANT
    ]
    return render("cases.tla", spec=model.settings.spec.stem, operators=operators)


def _guess(constant: Declared, inference: Inference) -> str | None:
    """Something small of the right kind; None where a config cannot write such a value."""
    name = constant.param.name
    uses = [each.root for each in (inference.of(constant), *inference.uses[constant])]
    if constant.param.arity:
        return None
    if _NOTHING.fullmatch(name):
        return name
    if elements := [use.parts[Slot.ELEMENT].root for use in uses if Slot.ELEMENT in use.parts]:
        if any(Mark.INTEGER in each.marks for each in elements):
            return "{1, 2}"
        base = _base(inference.model, name) or name
        if any(Slot.ELEMENT in each.parts for each in elements):
            return f"{{{{{base}_1, {base}_2}}}}"
        return f"{{{base}_1, {base}_2}}" if base == name else f"{{{base}_1}}"
    if any(Mark.INTEGER in use.marks for use in uses):
        return str(_number(inference.model, constant))
    if any(Mark.BOOLEAN in use.marks for use in uses):
        return "TRUE"
    if owner := _base(inference.model, name):
        return f"{owner}_1"
    return None if all(use.parts for use in uses[1:] or uses) else name


def _base(model: Model, name: str) -> str | None:
    """The other constant that this one is assumed to be drawn from."""
    for claim in _assumed(model):
        drawn = {name}
        for node in tree.walk(claim):
            match node:
                case tree.Bound(names, tree.Apply(domain)) if domain == name:
                    drawn.update(names)
                case tree.Apply("\\in" | "\\subseteq", (tree.Apply(left), right)) if left in drawn:
                    others = free_names(right) & {each.param.name for each in unassigned(model)}
                    return min(others - {name}, default=None)
    return None


def _number(model: Model, constant: Declared) -> int:
    """A small number, within what the assumptions plainly say of it."""
    number = _SMALL
    for claim in _assumed(model):
        match claim:
            case tree.Apply(op, (tree.Apply(constant.param.name), tree.Number(limit))):
                lowest = {">": limit + 1, ">=": limit, "=": limit}.get(op, 0)
                highest = {"<": limit - 1, "<=": limit, "=": limit}.get(op, max(number, lowest))
                number = min(max(number, lowest), highest)
            case tree.Apply(
                "\\in",
                (tree.Apply(constant.param.name), tree.Apply("..", (tree.Number(low), high))),
            ):
                number = max(low, min(number, getattr(high, "value", number)))
    return number


def _assumed(model: Model) -> Iterator[tree.Expr]:
    for module in model.modules:
        for unit in module.tree.units:
            if isinstance(unit, tree.Assume):
                yield from conjuncts(unit.body)
