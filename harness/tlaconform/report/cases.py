"""The words for what an operator's cases leave untried, and a case as TLA+ to paste."""

from __future__ import annotations

from collections.abc import Sequence

from tlaconform.checking.results import Coverage, SuiteResult
from tlaconform.judging.mismatch import Mismatch
from tlaconform.operators.cases import SUFFIX
from tlaconform.report.text import counted
from tlaconform.traces.format import operators_in
from tlaconform.values.model import ModelValue, leaves
from tlaconform.values.show import show


def row_gaps(row: Coverage) -> list[str]:
    """The same in a few words, for one operator."""
    gaps = [
        f"only ever {str(row.only_result).upper()}" * (row.only_result is not None),
        "mostly undefined" * row.is_mostly_undefined,
        f"{counted(len(row.undecided), 'part')} undecided" if row.undecided else "",
        f"{row.outside_annotations:,} outside the annotations" * bool(row.outside_annotations),
    ]
    return [*filter(None, gaps)] if row.checked else []


def as_written_case(result: SuiteResult, mismatch: Mismatch) -> str:
    """The definition that gives a cases module a generated case; empty for any other mismatch."""
    if not mismatch.is_generated:
        return ""
    operator = next(e for e in operators_in(result.behaviour) if e.name == mismatch.action)
    args = tuple(each for each in mismatch.args if each is not None)
    args = args[: len(args) - operator.reads_state]
    text = f"{mismatch.action}{SUFFIX} == {{{show(args)}}}"
    atoms = set(leaves(args, set()))
    known = result.behaviour.constants if result.behaviour else {}
    names = sorted(e.name for e in atoms if isinstance(e, ModelValue) and known.get(e.name) != e)
    modules = ["Integers"] * any(isinstance(each, int) and each < 0 for each in atoms)
    modules += ["TLC"] * (" :> " in text)
    needs = [*_listing("EXTENDS", modules), *_listing("the model values", names)]
    return f"{text}  \\* needs {' and '.join(needs)}" if needs else text


def _listing(heading: str, names: Sequence[str]) -> list[str]:
    return [f"{heading} {', '.join(names)}"] if names else []
