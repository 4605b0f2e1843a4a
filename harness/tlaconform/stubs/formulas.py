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
        each
        for name, each in model.scope.names.items()
        if isinstance(each, Declared) and not each.is_variable and name not in assigned
    ]


def behaviour_lines(model: Model) -> list[str]:
    """The lines of a config that say how the spec starts and moves; a guess if it has none."""
    given = [f"{word} {name}" for word in BEHAVIOUR_KEYWORDS for name in model.config.names(word)]
    if given:
        return given
    formulas = _at_level(model, TEMPORAL)
    # `Init /\ [][Next]_vars` has a conjunct on the first state, which a mere property lacks.
    specifications = [each for each in formulas if _is_specification(model, each)]
    if specification := _called("spec", specifications) or next(iter(specifications), None):
        return [f"SPECIFICATION {specification.name}"]
    init, step = initial_predicate(model), next_state_action(model)
    return [f"{word} {each.name}" for word, each in (("INIT", init), ("NEXT", step)) if each]


def next_state_action(model: Model) -> Definition | None:
    """The action that is called so, or else the one that is built from the most others."""
    actions = _at_level(model, ACTION)
    largest = max(actions, key=lambda each: len(dependencies([each])), default=None)
    return _called("next", actions) or largest


def initial_predicate(model: Model) -> Definition | None:
    predicates = _at_level(model, STATE)
    named = [each for each in predicates if each.name in model.config.names("INIT")]
    return next(iter(named), None) or _called("init", predicates)


def _at_level(model: Model, level: int) -> list[Definition]:
    found = definitions(model.scope)
    return [each for each in found if not each.params and model.levels.of_binding(each) == level]


def _called(word: str, candidates: list[Definition]) -> Definition | None:
    """The definition of that name, or else the last that has the word in its name."""
    fitting = [each for each in reversed(candidates) if word in each.name.lower()]
    return min(fitting, key=lambda each: each.name.lower() != word, default=None)


def _is_specification(model: Model, definition: Definition) -> bool:
    body = definition.unit.body
    items = body.items if isinstance(body, tree.Junction) and body.op == "/\\" else ()
    starts = any(model.levels.of(item, definition.scope) == STATE for item in items)
    kinds = (node.kind for node in tree.walk(body) if isinstance(node, tree.Subscripted))
    return starts and "box" in kinds
