"""Whether the driver of a PlusCal algorithm gets `process`, or a method for each label.

A new driver gets `process`. One that is in the file already keeps its form.
"""

from __future__ import annotations

import ast

import libcst as cst

from tlaconform.stubs.entries import code_of, entries_of
from tlaconform.stubs.evidence import Evidence
from tlaconform.stubs.imports import bound_names
from tlaconform.stubs.markers import PROCESS, marked_labels
from tlaconform.stubs.merge import position_of
from tlaconform.stubs.plan import StubPlan, plan_stubs
from tlaconform.stubs.update import record_classes


def plan_for(
    existing: cst.Module | None, evidence: Evidence, driver_name: str | None = None
) -> StubPlan:
    """The plan for a file, with the driver in the form that the file has."""
    classes = record_classes(existing)
    plan = plan_stubs(evidence, classes, driver_name=driver_name)
    if existing is None or not plan.labels or _marks_processes(existing):
        return plan
    by_label = plan_stubs(evidence, classes, driver_name=driver_name, processes=False)
    return by_label if _has_label_form(existing, by_label, plan) else plan


def _marks_processes(module: cst.Module) -> bool:
    """Whether a class in the file has `process`, and the file marks the code of some label."""
    classes = (each for each in ast.parse(module.code).body if isinstance(each, ast.ClassDef))
    return any(PROCESS in bound_names(e.body) for e in classes) and bool(marked_labels(module))


def _has_label_form(module: cst.Module, by_label: StubPlan, by_process: StubPlan) -> bool:
    """Whether the file has a driver that is not one with `process` and markers in other files."""
    driver = next(each for each in by_label.stubs if each.kind == "driver")
    entries = entries_of(module.body)
    at = position_of(entries, driver, by_label.stubs)
    if at is None:
        return False
    node = ast.parse(code_of(entries[at].node)).body[0]
    members = bound_names(node.body) if isinstance(node, ast.ClassDef) else set()
    # Beside methods for labels, `process` is a helper of the user's or the method of an action.
    shared = {each.name for stub in by_process.stubs for each in stub.methods} - {PROCESS}
    labels = (each for each in driver.methods if each.name not in shared)
    return PROCESS not in members or any(each.is_needless(members) for each in labels)
