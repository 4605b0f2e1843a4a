"""Complete checks of two-phase commit (`benchmarks/commit/`), against TLC alone.

Each figure is a median of runs that take turns, but the tenfold model runs once. A check counts
only if it compared every transition.
"""

from __future__ import annotations

from collections.abc import Iterator

from .bench import TLACONFORM, Bench, require
from .rows import Row, ratio

_TRANSITIONS = 402_305
_QUICK_REPEATS = 11


def rows(bench: Bench) -> Iterator[Row]:
    bench.enter("commit")
    model = ["Commit.tla"]
    for _ in range(bench.settings.repeats):
        bench.tlc("tlc", "Commit")
        _check(bench, "cold", model, "RestoringDriver", _TRANSITIONS)
        _check(bench, "cached", model, "RestoringDriver", _TRANSITIONS, cold=False)
        _check(bench, "returns", model, "ReturningDriver", _TRANSITIONS)
        _check(bench, "returns cached", model, "ReturningDriver", _TRANSITIONS, cold=False)
        bench.run("trace", [*TLACONFORM, "trace", *model, "-o", "trace.json"])
        _check(bench, "paths", model, "PathDriver", _TRANSITIONS)
    for label, name, yardstick, limit, aim in (
        ("Cold check with restore, against TLC", "cold", "tlc", 2, 1.3),
        ("The same with TLC's results cached", "cached", "tlc", 1.3, 0.8),
        ("Cold check without restore", "paths", "tlc", 3.5, 2.5),
        ("Trace of the whole graph", "trace", "tlc", 1.5, 1),
        ("Cold check with returns, against one without", "returns", "cold", 1.3, 1.1),
        ("The same with TLC's results cached", "returns cached", "cached", 1.3, 1.1),
    ):
        yield ratio(label, bench.seconds(name), bench.seconds(yardstick), limit, aim)
    drivers = _check(bench, "ring", ["Ring.tla"], "RingDriver", 3000)
    yield Row("Drivers for 3,000 transitions on one cycle", drivers, "", 60, 10)


def scale_rows(bench: Bench) -> Iterator[Row]:
    if bench.settings.no_large:
        return
    bench.enter("commit")
    for count in 1, 10:
        copies = ["Copies.tla", "--config", f"Copies{count}.cfg"]
        _check(bench, f"x{count}", copies, "CopyDriver", count * _TRANSITIONS, watch_memory=True)
    peak = bench.median("x10").megabytes
    yield Row("Peak memory at 4 million transitions", peak, " MB", 2000, 1000)
    for at, what, unit in (0, "Time", "s"), (1, "Memory", "MB"):
        one, ten = bench.median("x1")[at], bench.median("x10")[at]
        raw = f"{ten:.0f} {unit} / 10 / {one:.1f} {unit}"
        yield Row(f"{what} per transition at ten times the size", ten / 10 / one, "x", 1.3, 1, raw)


def start_rows(bench: Bench) -> Iterator[Row]:
    bench.enter("commit")
    tiny = ["Commit.tla", "--config", "Tiny.cfg"]
    _check(bench, "warm-up", tiny, "RestoringDriver", 19)
    for _ in range(_QUICK_REPEATS):
        bench.run("help", [*TLACONFORM, "--help"], cold=False)
        _check(bench, "tiny", tiny, "RestoringDriver", 19, cold=False)
    yield Row("--help", bench.seconds("help"), " s", 0.3)
    yield Row("Cached check of a tiny spec", bench.seconds("tiny"), " s", 0.6)


def _check(bench: Bench, name: str, model: list[str], driver: str, total: int, **how: bool) -> int:
    """The number of drivers that the check made."""
    (suite,) = bench.report(name, "check", *model, f"--impl=drivers.py:{driver}", **how)["suites"]
    require(name, (suite["exhaustive"], suite["checked"]), (True, total))
    return int(suite["drivers"])
