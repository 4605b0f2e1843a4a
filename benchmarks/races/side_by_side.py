"""Gives tlaconform and `frontrun` the same calls for each fault, and compares their times.

The search is timed from the end of all loading until the first failing schedule has been run. The
process is the wall time of a whole run, in which tlaconform replays a trace and so needs no TLC.

The exit code is 1 if tlaconform misses a fault that `frontrun` finds, or if its searches for those
faults take more than half as long in all.
"""

import argparse
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.servers import servers

from . import with_frontrun, with_tlaconform
from .catalogue import CASES
from .measuring import Found, Outcome
from .scenarios import SCENARIOS

MOST_SEARCH_RATIO = 0.5
_ROW = "{:<27}{:>32}  |{:>32}"
_CELLS = "{:>9}{:>12}{:>10}"


class Comparison(NamedTuple):
    """What each tool made of one fault."""

    ours: Outcome
    theirs: Outcome


def compare(fault: str, repeats: int, folder: Path) -> Comparison:
    trace = with_tlaconform.record_trace(fault, folder)
    ours = _median(lambda: with_tlaconform.measure(fault, trace), repeats)
    theirs = _median(lambda: with_frontrun.measure(fault), repeats)
    if isinstance(theirs, Found) and with_frontrun.blames_corrected_code(fault):
        theirs = "false alarm"
    return Comparison(ours, theirs)


def _median(measure: Callable[[], Outcome], repeats: int) -> Outcome:
    """The median of each figure. One run that misses the fault makes it a miss."""
    runs = []
    for _ in range(repeats):
        if not isinstance(outcome := measure(), Found):
            return outcome
        runs.append(outcome)
    return Found(*map(statistics.median_low, zip(*runs, strict=True)))


def _cells(outcome: Outcome) -> str:
    if not isinstance(outcome, Found):
        return outcome
    search, process = f"{outcome.search_seconds * 1000:.1f} ms", f"{outcome.process_seconds:.2f} s"
    return _CELLS.format(outcome.schedules, search, process)


def _total(runs: list[Found]) -> Found:
    return Found(*map(sum, zip(*runs, strict=True)))


def report_totals(comparisons: dict[str, Comparison]) -> bool:
    """Print the totals over the faults that `frontrun` finds, and say whether the claim holds."""
    counted = {fault: row for fault, row in comparisons.items() if isinstance(row.theirs, Found)}
    missed = [fault for fault, row in counted.items() if not isinstance(row.ours, Found)]
    both = [row for fault, row in counted.items() if fault not in missed]
    print(f"\nfrontrun finds {len(counted)} of {len(comparisons)} faults.")
    if missed:
        print(f"Of those, tlaconform misses {', '.join(missed)}. The totals leave them out.")
    if not both:
        return False
    ours, theirs = _total([row.ours for row in both]), _total([row.theirs for row in both])
    print(_ROW.format(f"Total of {len(both)}", _cells(ours), _cells(theirs)))
    search = ours.search_seconds / theirs.search_seconds
    process = ours.process_seconds / theirs.process_seconds
    print(f"Ratio of the searches:  {search:.2f} (must be at most {MOST_SEARCH_RATIO})")
    print(f"Ratio of the processes: {process:.2f}")
    # frontrun waits for up to a second before it reports a deadlock, so a few faults weigh much.
    typical = statistics.median(row.ours.search_seconds / row.theirs.search_seconds for row in both)
    print(f"Median of each fault's ratio of the searches: {typical:.2f}")
    return not missed and search <= MOST_SEARCH_RATIO


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the faults to compare on; by default, all")
    parser.add_argument("--repeats", type=int, default=3, help="the runs behind each median")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in SCENARIOS]:
        parser.error(f"no fault is called {unknown[0]}: choose from {', '.join(SCENARIOS)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    # A bug of CPython is no fault on a version that has corrected it.
    faults = [name for name in arguments.names or SCENARIOS if CASES[name].kinds]
    headings = _CELLS.format("Schedules", "Search", "Process")
    print(_ROW.format("", "tlaconform", "frontrun"))
    print(_ROW.format("Fault", headings, headings))
    comparisons = {}
    with servers(CASES[fault].server for fault in faults), TemporaryDirectory() as folder:
        for fault in faults:
            comparisons[fault] = compare(fault, arguments.repeats, Path(folder))
            print(_ROW.format(fault, *map(_cells, comparisons[fault])), flush=True)
    return int(not report_totals(comparisons))


if __name__ == "__main__":
    sys.exit(main())
