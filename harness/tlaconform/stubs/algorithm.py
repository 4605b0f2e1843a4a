"""The processes, procedures and labels of a PlusCal algorithm, as its translation has them.

The translation is read because it is what TLC checks. The translator renames labels that clash,
and the algorithm may have changed since it was translated.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tlaconform.actions.machine import Machine
from tlaconform.actions.split import alternatives, bare, conjuncts
from tlaconform.statespace.calls import Action
from tlaconform.stubs.algorithm_text import algorithm_text
from tlaconform.syntax import tree
from tlaconform.syntax.modules import LoadedModule

PC, STACK = "pc", "stack"


@dataclass(frozen=True)
class Routine:
    """A `process` declaration or a procedure."""

    name: str
    labels: tuple[tree.OperatorDef, ...]
    """The definition of each of its labels."""
    start: str = ""
    """The label at which its processes start. A procedure has none."""
    guard: tree.Expr | None = None
    """The test for its ids, such as `self \\in Workers`, if there are several declarations."""


@dataclass(frozen=True)
class ProcessAlgorithm:
    """An algorithm with processes, each label of which is an action of `Next`."""

    module: LoadedModule
    processes: tuple[Routine, ...]
    procedures: tuple[Routine, ...]
    actions: tuple[Action, ...]
    """The actions that are its labels."""

    @property
    def control_variables(self) -> tuple[str, ...]:
        """The variables that the translator adds. Without procedures, `stack` is the author's."""
        return (PC, STACK) if self.procedures else (PC,)


def process_algorithm(machine: Machine | None) -> ProcessAlgorithm | None:
    """The algorithm whose processes the machine runs, if there is exactly one."""
    if machine is None or PC not in machine.model.variables:
        return None
    steps = [action for action in machine.actions.values() if action.is_step]
    found = [*filter(None, (_algorithm_in(module, steps) for module in machine.model.modules))]
    return found[0] if len(found) == 1 else None


def label_of(action: Action) -> str:
    """The name of an action without that of its instance."""
    return action.name.rpartition("!")[2]


def _algorithm_in(module: LoadedModule, steps: list[Action]) -> ProcessAlgorithm | None:
    if not algorithm_text(module):
        return None
    starts = _starts(module.tree)
    routines = [*_routines(module.tree, starts)]
    labels = Counter(label.name for routine in routines for label in routine.labels)
    actions = tuple(e for e in steps if e.module == module.name and label_of(e) in labels)
    processes = tuple(routine for routine in routines if routine.start)
    # A process can pause only at a label that is a step of its own, and of one instance.
    if not processes or Counter(map(label_of, actions)) != labels:
        return None
    return ProcessAlgorithm(module, processes, tuple(e for e in routines if not e.start), actions)


def _starts(module: tree.Module) -> dict[str, tree.Expr | None]:
    """The labels in `pc = [self \\in ProcSet |-> ...]`, each with the guard of its `CASE` arm."""
    for node in tree.walk(module):
        match node:
            case tree.Apply("=", (tree.Apply("pc"), tree.FunctionOf(body=tree.String(label)))):
                return {label: None}
            case tree.Apply("=", (tree.Apply("pc"), tree.FunctionOf(body=tree.Case(arms)))):
                return {e.value.value: e.guard for e in arms if isinstance(e.value, tree.String)}
    return {}


def _routines(module: tree.Module, starts: dict[str, tree.Expr | None]) -> Iterator[Routine]:
    """The translator follows the labels of a routine with their disjunction, under its name."""
    pending: dict[str, tree.OperatorDef] = {}
    for unit in (unit for unit in module.units if isinstance(unit, tree.OperatorDef)):
        body = bare(unit.body)
        listed = {getattr(branch, "name", "") for branch in alternatives(body) or [body]}
        if _is_label(unit):
            pending[unit.name] = unit
        elif listed == pending.keys():
            start = next((name for name in pending if name in starts), "")
            yield Routine(unit.name, tuple(pending.values()), start, starts.get(start))
            pending = {}


def _is_label(unit: tree.OperatorDef) -> bool:
    """Whether the definition starts with `pc[...] = "Name"`, where that is its own name."""
    match conjuncts(unit.body)[0]:
        case tree.Apply("=", (tree.Index(tree.Apply("pc")), tree.String(name))):
            return name == unit.name
    return False
