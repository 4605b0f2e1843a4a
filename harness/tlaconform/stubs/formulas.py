"""What a config would say of a spec, where there is none or it leaves something out."""

from __future__ import annotations

from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.config import BEHAVIOUR_KEYWORDS
from tlaconform.syntax.levels import ACTION, STATE, TEMPORAL
from tlaconform.syntax.names import Declared, Definition, definitions, dependencies


def unassigned(model: Model) -> list[Declared]:
    """The constants to which the config gives no value."""
    assigned = {entry.name for entry in model.config.constants}
    return [
        binding
        for name, binding in model.scope.names.items()
        if isinstance(binding, Declared) and not binding.is_variable and name not in assigned
    ]


def behaviour_lines(model: Model) -> list[str]:
    """The lines of a config that say how the spec starts and moves; a guess if it has none."""
    given = [f"{word} {name}" for word in BEHAVIOUR_KEYWORDS for name in model.config.names(word)]
    if given:
        return given
    formulas = _at_level(model, TEMPORAL)
    # `Init /\ [][Next]_vars` has a conjunct on the first state, which a mere property lacks.
    specifications = [formula for formula in formulas if _is_specification(model, formula)]
    if specification := _called("spec", specifications) or next(iter(specifications), None):
        return [f"SPECIFICATION {specification.name}"]
    init, step = initial_predicate(model), next_state_action(model)
    return [
        f"{word} {definition.name}"
        for word, definition in (("INIT", init), ("NEXT", step))
        if definition
    ]


def next_state_action(model: Model) -> Definition | None:
    """The action that is called so, or else the one that is built from the most others."""
    actions = _at_level(model, ACTION)
    largest = max(actions, key=lambda definition: len(dependencies([definition])), default=None)
    return _called("next", actions) or largest


def initial_predicate(model: Model) -> Definition | None:
    predicates = _at_level(model, STATE)
    named = [predicate for predicate in predicates if predicate.name in model.config.names("INIT")]
    return next(iter(named), None) or _called("init", predicates)


def _at_level(model: Model, level: int) -> list[Definition]:
    found = definitions(model.scope)
    return [
        definition
        for definition in found
        if not definition.params and model.levels.of_binding(definition) == level
    ]


def _called(word: str, candidates: list[Definition]) -> Definition | None:
    """The definition of that name, or else the last that has the word in its name."""
    fitting = [candidate for candidate in reversed(candidates) if word in candidate.name.lower()]
    return min(fitting, key=lambda definition: definition.name.lower() != word, default=None)


def _is_specification(model: Model, definition: Definition) -> bool:
    body = definition.unit.body
    items = body.items if isinstance(body, tree.Junction) and body.op == "/\\" else ()
    starts = any(model.levels.of(item, definition.scope) == STATE for item in items)
    kinds = (node.kind for node in tree.walk(body) if isinstance(node, tree.Subscripted))
    return starts and "box" in kinds
