"""The result of a mutation run, for the terminal and as JSON."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tlaconform.mutation.marks import FORMAT as MARKS_FORMAT
from tlaconform.mutation.marks import OWN_TABLE, REPLACEMENT_TABLE
from tlaconform.mutation.results import CATCHERS, STATUSES, Judgement, Mutant, MutationResult
from tlaconform.report.text import counted, printable

FORMAT = 1
_WIDTH = 90
_NAMES_SHOWN = 8


def mutation_text(result: MutationResult) -> str:
    """What is counted apart, then the survivors, the marks that do not hold, and the verdict."""
    apart = [*result.having("invalid"), *result.having("timeout")]
    blocks = [
        [line for pair in apart for line in _apart(*pair)],
        *([*_survivor(*pair)] for pair in result.having("survived")),
        [*_how_to_mark(result)],
        [
            f"{each.location}: {'stale' if each.problem == 'stale' else 'wrong'} mark {each.id}:"
            f" {each.message}"
            for each in result.bad_marks
        ],
        [*_left_out(result), *_summary(result)],
    ]
    return printable("\n\n".join("\n".join(block) for block in blocks if block))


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
                "id": each.id,
                "file": each.location.file,
                "line": each.location.line,
                "problem": each.problem,
                "message": each.message,
            }
            for each in result.bad_marks
        ],
        "left_out": result.left_out,
    }


def _survivor(mutant: Mutant, judgement: Judgement) -> Iterator[str]:
    before, after = _shortened(mutant)
    yield f"{mutant.location}: survived: {mutant.kind} in {mutant.definition}"
    yield f"  before: {before}"
    yield f"  after:  {after or '(removed)'}"
    yield f"  why:    {judgement.reason}"
    yield f"  id:     {mutant.id}"


def _apart(mutant: Mutant, judgement: Judgement) -> Iterator[str]:
    yield f"{mutant.location}: {STATUSES[judgement.status]}: {mutant.kind} ({mutant.id})"
    yield f"  {_cut(f'{judgement.suite}: {judgement.reason}', 0, 2 * _WIDTH)}"


def _shortened(mutant: Mutant) -> tuple[str, str]:
    """Both texts, cut to where they start to differ."""
    pairs = enumerate(zip(mutant.before, mutant.after, strict=False))
    alike = next((at for at, (old, new) in pairs if old != new), 0)
    start = alike - _WIDTH // 3 if alike > 2 * _WIDTH // 3 else 0
    return _cut(mutant.before, start, _WIDTH), _cut(mutant.after, start, _WIDTH)


def _cut(text: str, start: int, width: int) -> str:
    end = start + width
    return "..." * bool(start) + text[start:end] + "..." * (end < len(text))


def _how_to_mark(result: MutationResult) -> Iterator[str]:
    tables = {
        REPLACEMENT_TABLE if mutant.in_replacement else OWN_TABLE: mutant
        for mutant, _ in reversed(result.having("survived"))
    }
    if tables:
        yield f"If a mutant means the same as the spec, say why in {result.marks_file}:"
        yield f"  format = {MARKS_FORMAT}"
    for table, mutant in sorted(tables.items()):
        yield f"  [{table}]"
        yield f'  {json.dumps(mutant.id)} = "the reason"'


def _left_out(result: MutationResult) -> Iterator[str]:
    for reason, names in result.left_out.items():
        more = f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
        yield f"not mutated ({reason}): {', '.join(names[:_NAMES_SHOWN])}{more}"


def _summary(result: MutationResult) -> Iterator[str]:
    catchers = Counter(judgement.caught_by for _, judgement in result.having("caught"))
    if catchers:
        ways = (f"{catchers[each]:,} {text}" for each, text in CATCHERS.items() if catchers[each])
        yield f"caught: {', '.join(ways)}"
    counts = [
        f"{count:,} {text}"
        for status, text in STATUSES.items()
        if (count := len(result.having(status))) or status in ("caught", "survived")
    ]
    # Rounded down, so that only a run without survivors shows 100%.
    score = "" if result.score is None else f"; score {math.floor(result.score * 1000) / 10:g}%"
    prefix = "interrupted: " if result.interrupted else ""
    if result.verdict == "error" and not prefix:
        prefix = "error: no mutant could be judged: "
    total = counted(len(result.judgements), "mutant")
    yield f"{prefix}{total}: {', '.join(counts)}{score} ({result.seconds:.0f} s)"
