"""tlaconform against Hypothesis's stateful testing, on the large spooler with the same driver.

All times are those of whole commands, from a cold cache. `benchmarks/spooler/stateful.py` is
Hypothesis's side, and `faults.py` beside it has the faults.

Steps: ours are the distinct transitions and refusals of a complete `check`, so repeated steps do
not count. Theirs are all the states that 200 examples compare.

Faults: Hypothesis ends its search soon after the first failure. So ours is `check --budget`, which
does the same, while a complete check would go on through the model. Each side then shrinks the
failure, and that is part of its time. A time is the median over some seeds, and a run that has not
ended at the cap counts as the cap.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator

from .bench import TLACONFORM, Bench, require
from .projects import CORRECT, LARGE
from .rows import Row, ratio

_CAP = 10
_EXAMPLES = 200
_CHECK = ["check", "Spooler.tla", f"--config={LARGE.config}", "--none=Idle"]
_STATEFUL = [sys.executable, "stateful.py"]
_LIST_FAULTS = [sys.executable, "-c", "import faults; print(*faults.FAULTS)"]


def rows(bench: Bench) -> Iterator[Row]:
    bench.enter("spooler")
    yield _steps(bench)
    faults = bench.run("list", _LIST_FAULTS).split()
    for fault in faults:
        yield _fault(bench, fault)
    ours, theirs = (sum(bench.seconds(f"{side} {f}") for f in faults) for side in ("our", "their"))
    yield ratio("Time to find all ten, against Hypothesis", ours, theirs, aim=0.5)


def _steps(bench: Bench) -> Row:
    (suite,) = bench.report("our steps", *_CHECK, f"--impl={CORRECT}")["suites"]
    require("our steps", suite["checked"], LARGE.checked)
    ours = (suite["checked"] + suite["refusals"]) / bench.seconds("our steps")
    compared = int(bench.run("their steps", [*_STATEFUL, "SpoolerDriver", "0", str(_EXAMPLES)]))
    theirs = compared / bench.seconds("their steps")
    raw = f"{ours:,.0f} / {theirs:,.0f}; more is better"
    return Row("Steps in a second, against Hypothesis", ours / theirs, "x", aim=10, raw=raw)


def _fault(bench: Bench, fault: str) -> Row:
    capped = {"our": 0, "their": 0}
    for seed in range(bench.settings.repeats):
        options = [f"--impl=faults.py:{fault}", f"--seed={seed}", f"--budget={2 * _CAP}"]
        for side, command, sign in (
            ("our", [*TLACONFORM, *_CHECK, *options], ": disagree"),
            ("their", [*_STATEFUL, fault, str(seed), "1000000"], "found: "),
        ):
            output = bench.run(f"{side} {fault}", command, code=1, cap=_CAP)
            require(f"{side} {fault}", output is None or sign in output or output, True)
            capped[side] += output is None
    row = ratio(f"Time to find {fault}", *(bench.seconds(f"{side} {fault}") for side in capped))
    notes = (f"; {count} of {side} runs capped" for side, count in capped.items() if count)
    return row._replace(raw=row.raw + "".join(notes))
