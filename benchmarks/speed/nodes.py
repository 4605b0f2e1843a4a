"""How many runs two workers on SQLite make in a second. They are those of the example.

The time is that of the whole command, with TLC's results cached.
"""

from __future__ import annotations

from collections.abc import Iterator

from .bench import ROOT, Bench, require
from .rows import Row

_RUNS = 2000
_MOST_MILLISECONDS = 20


def rows(bench: Bench) -> Iterator[Row]:
    bench.report("nodes, to fill the cache", "check", "workers-nodes", folder=ROOT)
    for jobs in 1, 2:
        name = f"A run of two workers on SQLite, --jobs {jobs}"
        words = "check", "workers-nodes", f"--schedules={_RUNS}", f"--jobs={jobs}"
        (suite,) = bench.report(name, *words, cold=False, folder=ROOT)["suites"]
        require(name, (suite["verdict"], suite["schedules"]), ("agree", _RUNS))
        seconds = bench.seconds(name)
        raw = f"{_RUNS / seconds:.0f} runs a second"
        yield Row(name, 1000 * seconds / _RUNS, " ms", _MOST_MILLISECONDS, raw=raw)
