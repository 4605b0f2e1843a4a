"""A generated case as TLA+, to paste into a cases module."""

from __future__ import annotations

from collections.abc import Sequence

from tlaconform.checking.results import SuiteResult
from tlaconform.judging.mismatch import Mismatch
from tlaconform.operators.cases import SUFFIX
from tlaconform.traces.format import operators_in
from tlaconform.values.model import ModelValue, leaves
from tlaconform.values.show import show


def as_written_case(result: SuiteResult, mismatch: Mismatch) -> str:
    """The definition that gives a cases module a generated case; empty for any other mismatch."""
    if not mismatch.is_generated:
        return ""
    operator = next(op for op in operators_in(result.behaviour) if op.name == mismatch.action)
    args = tuple(arg for arg in mismatch.args if arg is not None)
    args = args[: len(args) - operator.reads_state]
    text = f"{mismatch.action}{SUFFIX} == {{{show(args)}}}"
    atoms = set(leaves(args, set()))
    known = result.behaviour.constants if result.behaviour else {}
    model_values = (atom for atom in atoms if isinstance(atom, ModelValue))
    names = sorted(value.name for value in model_values if known.get(value.name) != value)
    modules = []
    if any(isinstance(atom, int) and atom < 0 for atom in atoms):
        modules.append("Integers")
    if " :> " in text:
        modules.append("TLC")
    needs = [*_listing("EXTENDS", modules), *_listing("the model values", names)]
    return f"{text}  \\* needs {' and '.join(needs)}" if needs else text


def _listing(heading: str, names: Sequence[str]) -> list[str]:
    return [f"{heading} {', '.join(names)}"] if names else []
