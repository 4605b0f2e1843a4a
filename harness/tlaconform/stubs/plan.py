"""All that a file of stubs for a spec should hold."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from tlaconform.explore.model import Model
from tlaconform.stubs.annotations import Annotations
from tlaconform.stubs.driver import Driver
from tlaconform.stubs.evidence import Evidence
from tlaconform.stubs.inference import Inference
from tlaconform.stubs.literals import is_writable
from tlaconform.stubs.operators import Operators
from tlaconform.stubs.pieces import Piece
from tlaconform.stubs.shapes import Shapes, Vocabulary
from tlaconform.stubs.type_names import pascal_case
from tlaconform.syntax import tree
from tlaconform.syntax.modules import Loaded, imports
from tlaconform.syntax.names import definitions


@dataclass(frozen=True)
class Plan:
    module: str
    pieces: list[Piece]
    """In an order in which they can be defined."""


def plan_stubs(evidence: Evidence, *, values: bool = True) -> Plan:
    """With `values` false, no constant is given TLC's value: it is left to write."""
    model = evidence.model
    module = model.settings.spec.stem
    shapes = Shapes(_vocabulary(model))
    known = {name: value for name, value in evidence.constants.items() if is_writable(value)}
    inference = Inference(model, known)
    shapes.is_partial = bool(evidence.graph and evidence.graph.origin.extent != "complete")
    driver = Driver(evidence, inference, shapes) if model.variables else None
    shapes.is_partial = False
    operators = Operators(evidence, inference, shapes, values=values)

    functions = [*operators.functions, *(driver.methods if driver else ())]
    members = [each.name for each in operators.constants] + [each.name for each in functions]
    # The runner looks for the spec's own spelling first, so no type may have such a name.
    spec_names = [each.name for each in definitions(model.scope)]
    places = [(each.subject, each.shape) for each in operators.constants]
    places += driver.places if driver else ()
    places += (place for each in operators.functions for place in each.places)
    named_sets = {
        elements.strings: each.subject
        for each in reversed(operators.constants)
        if (elements := each.shape.elements) and elements.strings == each.value
    }
    types = Annotations(shapes, places, named_sets, {*spec_names, *members})
    state = types.names.take("State", "SpecState")
    drivers = []
    if driver:
        drivers.append(driver.piece(types.names.take(f"{pascal_case(module)}Driver"), types, state))
    code = [each.piece(types) for each in operators.constants]
    code += [each.piece(types, state) for each in operators.functions]
    return Plan(module, [*types.pieces, *code, *drivers])


def _spec_modules(model: Model) -> list[Loaded]:
    """The spec and what it imports, without the cases."""
    names = [model.settings.spec.stem]
    for name in names:
        found = dict(imports(model.spec.modules[name].tree))
        names += [each for each in found if each not in names]
    return [model.spec.modules[name] for name in names if not model.spec.modules[name].standard]


def _vocabulary(model: Model) -> Vocabulary:
    def strings(modules: list[Loaded]) -> frozenset[str]:
        nodes = (node for module in modules for node in tree.walk(module.tree))
        return frozenset(node.value for node in nodes if isinstance(node, tree.String))

    own = _spec_modules(model)
    fields = Counter(
        node.name
        for module in own
        for node in tree.walk(module.tree)
        if isinstance(node, tree.Field | tree.FieldAccess | tree.Key)
    )
    configured = re.findall(r'"(\w+)"', " ".join(each.text for each in model.config.constants))
    return Vocabulary(strings(own), fields, strings(model.modules).union(configured))
