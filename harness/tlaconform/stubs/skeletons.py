"""A first config, for a spec that has none."""

from __future__ import annotations

import re

from tlaconform.inference.inference import Inference
from tlaconform.inference.terms import Part, Slot, Term, Trait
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
    for each in definitions(model.scope):
        body = each.unit.body
        is_open = isinstance(body, tree.Choose) and body.bound.domain is None and not each.params
        if is_open and each.name not in draft.given:
            draft.guesses[each.name] = f"= {each.name}"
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
            text = _small_value([inference.of(constant), *inference.uses[constant]])
            if _ANYTHING in text:
                draft.definitions[_ANYTHING] = f"{_TLC} == INSTANCE TLC"
            draft.guesses[name] = f"<- {draft.define(name, parse_expression(Source(name, text)))}"
            draft.unknown.remove(name)


def _small_value(terms: list[Term], depth: int = 0) -> str:
    """TLA+ for a value of the kind that these uses suggest."""
    roots = [each.root for each in terms] if depth < _MAX_DEPTH else []
    traits = {trait for each in roots for trait in each.traits}
    parts = dict.fromkeys(part for each in roots for part in each.parts)

    def inner(part: Part) -> str:
        return _small_value([each.parts[part] for each in roots if part in each.parts], depth + 1)

    if fields := [each for each in parts if isinstance(each, str) and each.isidentifier()]:
        return f"[{', '.join(f'{each} |-> {inner(each)}' for each in fields)}]"
    if Trait.SEQUENCE in traits:
        return f"<<{inner(Slot.VALUE)}, {inner(Slot.VALUE)}>>"
    if Slot.ELEMENT in parts:
        return f"{{{inner(Slot.ELEMENT)}}}"
    if parts:
        return f"[MCKey{depth} \\in {_ANYTHING} |-> {inner(Slot.VALUE)}]"
    if strings := sorted(text for each in roots for text in each.strings):
        return show(strings[0])
    return "TRUE" if Trait.BOOLEAN in traits else str(SMALL_NUMBER)


def _guess(constant: Declared, inference: Inference) -> str | None:
    """Something small of the right kind; None where a config cannot write such a value."""
    name = constant.param.name
    uses = [each.root for each in (inference.of(constant), *inference.uses[constant])]
    if constant.param.arity:
        return None
    if _NOTHING.fullmatch(name):
        return name
    if elements := [use.parts[Slot.ELEMENT].root for use in uses if Slot.ELEMENT in use.parts]:
        if any(Trait.INTEGER in each.traits for each in elements):
            return "{1, 2}"
        base = _base(inference.model, name) or name
        first, second = _member(base, 1), _member(base, 2)
        if any(Slot.ELEMENT in each.parts for each in elements):
            return f"{{{{{first}, {second}}}}}"
        return f"{{{first}, {second}}}" if base == name else f"{{{first}}}"
    if any(Trait.INTEGER in use.traits for use in uses):
        return str(SMALL_NUMBER)
    if any(Trait.BOOLEAN in use.traits for use in uses):
        return "TRUE"
    if owner := _base(inference.model, name):
        return _member(owner, 1)
    return None if all(use.parts for use in uses[1:] or uses) else name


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
                    others = free_names(right) & {each.param.name for each in unassigned(model)}
                    return min(others - {name}, default=None)
    return None
