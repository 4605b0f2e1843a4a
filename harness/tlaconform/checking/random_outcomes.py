"""Mismatches with a spec that draws values, as with `RandomElement`.

TLC follows only the outcome that it draws. Code that takes another one fits no step of the graph,
and is right all the same. So agreement counts, but a mismatch is no evidence against the code.
"""

from __future__ import annotations

from tlaconform.checking.results import SuiteResult
from tlaconform.errors import TlaconformError
from tlaconform.judging.mismatch import Mismatch, trace_text
from tlaconform.statespace.graph import Graph


def doubt_mismatches(result: SuiteResult, graph: Graph) -> None:
    """Turn the mismatches of such a run into errors, but for those that no draw would explain."""
    if operator := graph.origin.varies_with:
        knows_state = not (result.binding.hidden or result.suite.ignore)
        certain = ("unimplemented", "exception", "changed") if knows_state else ("unimplemented",)
        doubtful = [mismatch for mismatch in result.mismatches if mismatch.kind not in certain]
        result.errors += (_undecided(mismatch, operator) for mismatch in doubtful)
        result.mismatches = [mismatch for mismatch in result.mismatches if mismatch.kind in certain]


def _undecided(mismatch: Mismatch, operator: str) -> TlaconformError:
    choice = "\\E x \\in S" if operator == "RandomElement" else "\\E, or name the whole set"
    return TlaconformError(
        f"undecided: {mismatch.meaning}, but TLC has followed only some outcomes of {operator}",
        location=mismatch.location,
        detail="\n".join(filter(None, [f"after {trace_text(mismatch.trace)}", mismatch.exception])),
        fix=f"in place of {operator}, choose with {choice}, so that TLC follows every outcome",
    )
