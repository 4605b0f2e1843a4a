"""The result of a mutation run, as JSON data. `docs/mutation.md` describes it."""

from __future__ import annotations

from typing import Any

from tlaconform.mutation.results import STATUSES, MutationResult

FORMAT = 1


def mutation_data(result: MutationResult) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "verdict": result.verdict,
        "error": result.error and str(result.error),
        "interrupted": result.interrupted,
        "suites": result.suites,
        "counts": {status: len(result.having(status)) for status in STATUSES},
        "score": result.score,
        "mutants": [
            {
                "id": mutant.id,
                "module": mutant.module,
                "definition": mutant.definition,
                "file": mutant.location.file,
                "line": mutant.location.line,
                "column": mutant.location.column,
                "kind": mutant.kind,
                "before": mutant.before,
                "after": mutant.after,
                "status": judgement.status,
                "reason": judgement.reason,
                "suite": judgement.suite
                if judgement.suite and judgement.status != "survived"
                else None,
                "caught_by": judgement.caught_by,
            }
            for mutant, judgement in result.judgements.items()
        ],
        "bad_marks": [
            {
                "id": mark.id,
                "file": mark.location.file,
                "line": mark.location.line,
                "problem": mark.problem,
                "message": mark.message,
            }
            for mark in result.bad_marks
        ],
        "left_out": result.left_out,
    }
