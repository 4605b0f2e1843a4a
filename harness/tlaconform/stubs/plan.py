"""All that a file of stubs for a spec should hold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from tlaconform.drivers.naming import constant_name
from tlaconform.inference.inference import Inference
from tlaconform.inference.usage import Layout
from tlaconform.stubs.algorithm import process_algorithm
from tlaconform.stubs.annotations import Annotations
from tlaconform.stubs.driver import DriverSkeleton
from tlaconform.stubs.evidence import Evidence
from tlaconform.stubs.literals import is_writable
from tlaconform.stubs.nodes import NodeSet
from tlaconform.stubs.operators import OperatorStubs
from tlaconform.stubs.shapes import Shapes
from tlaconform.stubs.stub import Stub
from tlaconform.stubs.type_names import pascal_case
from tlaconform.stubs.vocabulary import vocabulary_of
from tlaconform.syntax.names import definitions
from tlaconform.values.names import python_name


@dataclass(frozen=True)
class StubPlan:
    module: str
    stubs: list[Stub]
    """In an order in which they can be defined."""
    unsure: frozenset[str] | None = None
    """If TLC failed: the names that it might have given pieces. The types are then guesses."""
    labels: tuple[str, ...] = ()
    """If the driver has `process`: the labels whose code must be marked."""


def plan_stubs(
    evidence: Evidence,
    classes: Mapping[Layout, str] | None = None,
    *,
    values: bool = True,
    driver_name: str | None = None,
    nodes: NodeSet | None = None,
) -> StubPlan:
    """`classes` has the names that records have so far, by their attributes in snake_case.

    With `values` false, no constant is given TLC's value: it is left to write. With `nodes`, the
    driver is one for nodes.
    """
    model = evidence.model
    module = model.settings.spec.stem
    shapes = Shapes(vocabulary_of(model))
    known = {name: value for name, value in evidence.constants.items() if is_writable(value)}
    inference = Inference(model, known)
    shapes.is_partial = bool(evidence.graph and evidence.graph.origin.extent != "complete")
    algorithm = None if nodes else process_algorithm(evidence.machine)
    driver = None
    if model.variables:
        driver = DriverSkeleton(evidence, inference, shapes, algorithm, nodes)
    shapes.is_partial = False
    operators = OperatorStubs(evidence, inference, shapes, values=values)

    functions = [*operators.functions, *(driver.methods if driver else ())]
    members = [constant.name for constant in operators.constants] + [
        function.name for function in functions
    ]
    # The runner looks for the spec's own spelling first, so no type may have such a name.
    spec_names = [definition.name for definition in definitions(model.scope)]
    places = [(constant.subject, constant.shape) for constant in operators.constants]
    places += driver.places if driver else ()
    places += (place for function in operators.functions for place in function.places)
    named_sets = {
        elements.strings: constant.subject
        for constant in reversed(operators.constants)
        if (elements := constant.shape.elements) and elements.strings == constant.value
    }
    types = Annotations(shapes, places, named_sets, {*spec_names, *members, driver_name or ""})
    state = types.names.take("State", "SpecState") if model.variables else ""
    if nodes:
        types.names.take("Path")  # the type of `folder`
    types.keep_names(classes or {})
    drivers = []
    if driver:
        name = driver_name or types.names.take(f"{pascal_case(module)}Driver")
        constants = {constant.subject: constant.name for constant in operators.constants}
        drivers.append(driver.stub(name, types, state, constants))
    code = [constant.stub(types) for constant in operators.constants]
    for signature in operators.functions:
        if driver and driver.hides_state_from(signature.subject):
            code.append(signature.stub(types, driver.whole_state(types)))
        else:
            code.append(signature.stub(types, state))
    usual = [python_name(name) for name in model.scope.names]
    unsure = frozenset([*usual, *map(constant_name, usual)]) if evidence.failures else None
    labels = driver.processes.labels if driver and driver.processes else ()
    return StubPlan(module, [*types.stubs, *code, *drivers], unsure, labels)
