"""A first config, for a spec that has none."""

from __future__ import annotations

import re

from tlaconform.inference.inference import Inference
from tlaconform.inference.terms import Trait
from tlaconform.inference.usage import Usage
from tlaconform.project.model import Model
from tlaconform.stubs.assumptions import SMALL_NUMBER, claims_of
from tlaconform.stubs.drafts import ModelDraft
from tlaconform.stubs.formulas import behaviour_lines, unassigned
from tlaconform.syntax import tree
from tlaconform.syntax.config import BEHAVIOUR_KEYWORDS
from tlaconform.syntax.names import Declared, definitions, free_names
from tlaconform.syntax.parser import parse_expression
from tlaconform.syntax.source import Source
from tlaconform.values.show import show

_TLC = "MCStandard"
_ANYTHING = f"{_TLC}!Any"
_MAX_DEPTH = 3
_NOTHING = re.compile(r"(?i:null?|nil|none|nobody|nothing|defaultInitValue)|No[A-Z]\w*")
"""Such a constant is compared with values of any kind, which only a model value can be."""


def add_guesses(model: Model, draft: ModelDraft) -> None:
    """Guess from the text of the spec whatever the draft does not say."""
    inference = Inference(model, {})
    for constant in unassigned(model):
        if (name := constant.param.name) in draft.given:
            continue
        if value := _guess(constant, inference):
            draft.guesses[name] = f"= {value}"
        else:
            draft.unknown.append(name)
    # TLC cannot evaluate `CHOOSE x : x \notin S`, which stands for any value unlike the others.
    for definition in definitions(model.scope):
        body = definition.unit.body
        is_open = (
            isinstance(body, tree.Choose) and body.bound.domain is None and not definition.params
        )
        if is_open and definition.name not in draft.given:
            draft.guesses[definition.name] = f"= {definition.name}"
    if model.variables and not any(line.startswith(BEHAVIOUR_KEYWORDS) for line in draft.lines):
        draft.lines[:0] = behaviour_lines(model)


def define_structures(model: Model, draft: ModelDraft) -> None:
    """Guess the records, sequences and functions that no assumption has given a value.

    The text seldom tells a function's domain, so it gets one that holds everything.
    """
    inference = Inference(model, {})
    for name in [*draft.unknown]:
        constant = model.scope.lookup(name)
        if isinstance(constant, Declared) and not constant.param.arity:
            text = _small_value(inference.usage(constant))
            if _ANYTHING in text:
                draft.definitions[_ANYTHING] = f"{_TLC} == INSTANCE TLC"
            draft.guesses[name] = f"<- {draft.define(name, parse_expression(Source(name, text)))}"
            draft.unknown.remove(name)


def _small_value(usage: Usage, depth: int = 0) -> str:
    """TLA+ for a value of the kind that the usage suggests."""
    if depth >= _MAX_DEPTH:
        return str(SMALL_NUMBER)

    def inner(part: Usage) -> str:
        return _small_value(part, depth + 1)

    if fields := [part for part in usage.parts if isinstance(part, str) and part.isidentifier()]:
        return f"[{', '.join(f'{name} |-> {inner(usage.at(name))}' for name in fields)}]"
    if usage.has(Trait.SEQUENCE):
        return f"<<{inner(usage.looked_up)}, {inner(usage.looked_up)}>>"
    if usage.elements:
        return f"{{{inner(usage.elements)}}}"
    if usage.parts:
        return f"[MCKey{depth} \\in {_ANYTHING} |-> {inner(usage.looked_up)}]"
    if usage.strings:
        return show(min(usage.strings))
    return "TRUE" if usage.has(Trait.BOOLEAN) else str(SMALL_NUMBER)


def _guess(constant: Declared, inference: Inference) -> str | None:
    """Something small of the right kind; None where a config cannot write such a value."""
    name = constant.param.name
    usage = inference.usage(constant)
    if constant.param.arity:
        return None
    if _NOTHING.fullmatch(name):
        return name
    if usage.elements:
        if usage.elements.has(Trait.INTEGER):
            return "{1, 2}"
        base = _base(inference.model, name) or name
        first, second = _member(base, 1), _member(base, 2)
        if usage.elements.elements:
            return f"{{{{{first}, {second}}}}}"
        return f"{{{first}, {second}}}" if base == name else f"{{{first}}}"
    if usage.has(Trait.INTEGER):
        return str(SMALL_NUMBER)
    if usage.has(Trait.BOOLEAN):
        return "TRUE"
    if owner := _base(inference.model, name):
        return _member(owner, 1)
    uses = inference.uses[constant] or usage.terms
    return None if all(use.root.parts for use in uses) else name


def _member(name: str, number: int) -> str:
    """A model value for a set. TLC would take `S_1` for a typed one, and refuse to compare it."""
    return f"{name}_{number}" if name[1:] else f"{name}{number}"


def _base(model: Model, name: str) -> str | None:
    """The other constant that this one is assumed to be drawn from."""
    for claim in claims_of(model):
        drawn = {name}
        for node in tree.walk(claim):
            match node:
                case tree.Bound(names, tree.Apply(domain)) if domain == name:
                    drawn.update(names)
                case tree.Apply("\\in" | "\\subseteq", (tree.Apply(left), right)) if left in drawn:
                    others = free_names(right) & {
                        constant.param.name for constant in unassigned(model)
                    }
                    return min(others - {name}, default=None)
    return None
