"""Whether the translation in a file says what the translator makes of its algorithm today.

Checksums cannot tell, as they may be absent, and each version of the translator has its own. So
definitions are compared, without all that depends on the layout, the version or the options.
"""

from __future__ import annotations

from collections.abc import Iterable

from tlaconform.syntax import tree
from tlaconform.syntax.normal import normal_form

_ABOUT_LIVENESS = ("Spec", "Termination", "Terminating")
"""The translator's options decide these, and people add fairness to them by hand."""
_STUTTER = tree.Apply("UNCHANGED", (tree.SetOf((tree.Apply("vars"),)),))


def first_outdated(written: Iterable[tree.Unit], current: Iterable[tree.Unit]) -> tree.Unit | None:
    """The first definition of the current translation that is not among the written ones."""
    forms = {_form(unit) for unit in written if not isinstance(unit, tree.Theorem)}
    compared = (
        unit
        for unit in current
        if not isinstance(unit, tree.Declaration)  # `vars` lists the variables
        if getattr(unit, "name", "") not in _ABOUT_LIVENESS
    )
    return next((unit for unit in compared if _form(unit) not in forms), None)


def _form(unit: tree.Unit) -> str:
    return normal_form(tree.rewritten(unit, _in_any_version))


def _in_any_version(node: tree.Node) -> tree.Node:
    match node:
        case tree.OperatorDef("vars", (), tree.TupleOf(variables)):
            return tree.OperatorDef("vars", (), _unordered(variables))
        case tree.Apply("UNCHANGED", (kept,)):
            variables = kept.items if isinstance(kept, tree.TupleOf) else (kept,)
            return tree.Apply("UNCHANGED", (_unordered(variables),))
        case tree.Apply("=", (tree.Apply("'", (kept,)), value)) if kept == value:
            return tree.Apply("UNCHANGED", (_unordered([kept]),))  # where the line has room
        case tree.Apply("Assert", (condition, _)):  # its message has a line and a column
            return tree.Apply("Assert", (condition,))
        case tree.Case((arm,), None) if isinstance(arm.value, tree.String):  # the first label
            return arm.value
        case tree.OperatorDef("Next", (), tree.Junction("\\/", branches)):
            steps = tuple(branch for branch in branches if not _is_termination(branch))
            return tree.OperatorDef("Next", (), tree.Junction("\\/", steps))
    return node


def _unordered(variables: Iterable[tree.Expr]) -> tree.Expr:
    return tree.SetOf(tuple(sorted(variables, key=normal_form)))


def _is_termination(branch: tree.Expr) -> bool:
    """Whether it is the stuttering step of a finished algorithm, which older versions write out."""
    if isinstance(branch, tree.Junction) and branch.op == "/\\":
        return _STUTTER in branch.items
    return branch == tree.Apply("Terminating")
