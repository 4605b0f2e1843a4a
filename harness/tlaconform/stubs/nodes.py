"""The set of nodes that a driver names: reading it, and finding it in a file."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from typing import NamedTuple

import libcst as cst

from tlaconform.drivers.members import assigned_values
from tlaconform.drivers.nodes import NODE
from tlaconform.errors import TlaconformError
from tlaconform.project.node_sets import A_SET, parse_node_set
from tlaconform.statespace.declarations import NODES
from tlaconform.stubs.evidence import Evidence, values_of
from tlaconform.stubs.formulas import unassigned
from tlaconform.stubs.imports import bound_names
from tlaconform.stubs.merge import class_members
from tlaconform.syntax import tree
from tlaconform.syntax.names import Definition
from tlaconform.syntax.printer import print_unit
from tlaconform.values.model import Value, is_finite
from tlaconform.values.show import show

_DEFINITION = "Nodes__"
_LONGEST_SHOWN = 60


@dataclass(frozen=True)
class NodeSet:
    """The TLA+ set that has the id of each node."""

    text: str = ""
    definition: Definition | None = None
    """The set as a definition in the spec's scope; None if the text could not be read."""
    value: Value | None = None
    is_evaluated: bool = False
    """Whether TLC was asked. The value is then None only if the expression has none."""
    is_in_file: bool = False
    """Whether a driver with this set exists already."""

    def require_finite_set(self) -> None:
        if not self.is_evaluated or isinstance(self.value, frozenset):
            return
        if self.value is None or not is_finite(self.value):
            fault = f"TLC cannot list {self.text}"
        else:
            fault = f"{self.text} is {show(self.value, _LONGEST_SHOWN)}"
        fix = f"for that many nodes, give '1..{self.text}'" if type(self.value) is int else A_SET
        raise TlaconformError(f"the nodes must be a finite set, and {fault}", fix=fix)


class NodeClass(NamedTuple):
    """A class with both `nodes` and `node`."""

    name: str
    text: str | None
    """Its `nodes`; None if that is no string literal."""


def read_nodes(text: str, evidence: Evidence, *, is_in_file: bool = False) -> NodeSet:
    """Refuse a text that is no constant expression of the spec.

    If TLC cannot evaluate it, that is one more of the evidence's failures.
    """
    model = evidence.machine.model if evidence.machine else evidence.model
    text, expr = parse_node_set(text, model)
    unit = tree.OperatorDef(_DEFINITION, (), expr)
    nodes = NodeSet(text, Definition(unit, model.scope), is_in_file=is_in_file)
    if not (evidence.failures or unassigned(model)):
        entries = [entry.text for entry in model.config.constants]
        try:
            value = values_of(model, entries, [print_unit(unit)]).get(_DEFINITION)
            return replace(nodes, value=value, is_evaluated=True)
        except TlaconformError as error:
            evidence.failures.append(f"TLC could not evaluate the set of nodes: {error.message}")
    return nodes


def nodes_of_class(found: NodeClass, evidence: Evidence) -> tuple[NodeSet, list[str]]:
    """The set, and notices. A faulty one need not keep the rest of the file out of date."""
    if found.text is None:
        return NodeSet(is_in_file=True), []
    try:
        nodes = read_nodes(found.text, evidence, is_in_file=True)
        nodes.require_finite_set()
    except TlaconformError as error:
        return NodeSet(is_in_file=True), [f"{found.name}.{NODES}: {error.message}; {error.fix}"]
    return nodes, []


def node_class(module: cst.Module | None, driver_name: str | None) -> NodeClass | None:
    """The driver, if it is one for nodes. If no class has that name, any such class is it."""
    if module is None:
        return None
    classes = [statement for statement in module.body if isinstance(statement, cst.ClassDef)]
    named = [cls for cls in classes if cls.name.value == driver_name]
    for cls in named or classes:
        members = [*class_members(module, cls)]
        value = next(assigned_values(members, NODES), None)
        if value is not None and NODE in bound_names(members):
            text = value.value if isinstance(value, ast.Constant) else None
            return NodeClass(cls.name.value, text if isinstance(text, str) else None)
    return None
