"""`validate` of a long log, against one random walk of as many steps by TLC alone.

The tenfold log runs once. A run counts only if it explained every line.
"""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from pathlib import Path

from .bench import Bench, require
from .rows import Row, ratio

_SPEC = "Tickets.tla"
_LINES = 100_000
_MOST_REPEATS = 3


def rows(bench: Bench) -> Iterator[Row]:
    bench.enter("commit")
    for _ in range(min(bench.settings.repeats, _MOST_REPEATS)):
        _validate(bench, "log", _LINES)
        bench.tlc("walk", "-simulate", "num=1", "-depth", str(_LINES), _SPEC)
    ours = bench.median("log")
    label = f"A log of {_LINES:,} lines, against TLC's walk"
    yield ratio(label, ours.seconds, bench.seconds("walk"))
    yield Row("Peak memory on that log", ours.megabytes, " MB", 400)
    if bench.settings.no_large:
        return
    _validate(bench, "tenfold log", 10 * _LINES)
    for at, what, unit in (0, "Time", "s"), (1, "Memory", "MB"):
        ten = bench.median("tenfold log")[at]
        raw = f"{ten:.0f} {unit} / {ours[at]:.1f} {unit}"
        yield Row(f"{what} for ten times the lines", ten / ours[at], "x", 12, raw=raw)


def _validate(bench: Bench, name: str, lines: int) -> None:
    log = bench.folder / f"{lines}.jsonl"
    if not log.exists():
        _write_log(log, lines)
    report = bench.report(name, "validate", log.name, _SPEC, cold=False, watch_memory=True)
    require(name, report["checked"], lines)


def _write_log(path: Path, lines: int) -> None:
    """A run in which no state comes twice, so that TLC has to take every step."""
    chance, issued = random.Random(0), 0
    with path.open("w", encoding="utf-8") as log:
        for _ in range(lines):
            count = chance.randint(1, 3)
            issued += count
            line = {"action": "Issue", "args": [count], "state": {"issued": issued}}
            print(json.dumps(line), file=log)
