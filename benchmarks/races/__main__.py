"""Counts the schedules that `--concurrent 3` needs for each fault, given only spec and driver.

With `--correct`, it runs the correct code instead, in search of a false alarm. It starts the
servers that the cases need. `side_by_side.py` has the comparison with `frontrun`.
"""

import argparse
import statistics
import sys
import time

import tlaconform
from benchmarks.servers import servers

from .catalogue import CASES, IN_MEMORY_FAULTS, Case

_FAULT_COLUMNS = "{:<26} {:>6} {:>7} {:>6} {:>10}"
_CORRECT_COLUMNS = "{:<28} {:<9} {:>9} {:>8}"


def check(case: Case, **options: int) -> tuple[dict, float]:
    """The JSON of one run with a worker process, and its seconds."""
    started = time.monotonic()
    given = {"impl": case.impl, "config": case.config, "concurrent": 3, "jobs": 1}
    (suite,) = tlaconform.check(case.spec, **given, **options)["suites"]
    return suite, time.monotonic() - started


def report_fault(case: Case, seeds: int) -> list[int]:
    """Print the fault's row. Give the schedules up to the failure, for each seed that found it."""
    runs = [check(case, seed=seed) for seed in range(seeds)]
    counts = [
        suite["mismatches"][0]["concurrent"]["found_after"]
        for suite, _ in runs
        if {mismatch["kind"] for mismatch in suite["mismatches"]} == case.kinds
    ]
    cells = (_median(counts), max(counts)) if counts else ("-", "-")
    longest = f"{max(seconds for _, seconds in runs):.1f} s"
    print(_FAULT_COLUMNS.format(case.name, f"{len(counts)}/{seeds}", *cells, longest), flush=True)
    return counts


def _median(counts: list[int]) -> int:
    return round(statistics.median(counts))


def report_faults(cases: list[Case], seeds: int) -> bool:
    """Print a row for each fault and a sum of medians, and say whether every seed found each."""
    print(_FAULT_COLUMNS.format("Fault", "Found", "Median", "Most", "Longest"))
    with servers(case.server for case in cases):
        counts = {case: report_fault(case, seeds) for case in cases}
    if in_memory := [case for case in cases if case in IN_MEMORY_FAULTS]:
        medians = [_median(counts[case]) for case in in_memory if counts[case]]
        share = f"{len(medians)} of the {len(IN_MEMORY_FAULTS)} faults in memory"
        print(f"Sum of the medians of {share}: {sum(medians)}")
    return all(len(found) == seeds for found in counts.values())


def report_correct(cases: list[Case], schedules: int) -> bool:
    """Print a row for each correct subject, and say whether all agree."""
    print(_CORRECT_COLUMNS.format("Correct code", "Verdict", "Schedules", "Time"))
    verdicts = set()
    with servers(case.server for case in cases):
        for case in cases:
            suite, seconds = check(case, schedules=schedules)
            cells = suite["verdict"], suite["schedules"], f"{seconds:.0f} s"
            print(_CORRECT_COLUMNS.format(case.name, *cells), flush=True)
            verdicts.add(suite["verdict"])
    return verdicts == {"agree"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the cases to run; by default, all")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--correct", action="store_true")
    parser.add_argument("--schedules", type=int, default=20_000, help="for the correct code")
    arguments = parser.parse_args()
    cases = [CASES[name] for name in arguments.names or CASES]
    if arguments.correct:
        return int(not report_correct([e for e in cases if not e.kinds], arguments.schedules))
    return int(not report_faults([each for each in cases if each.kinds], arguments.seeds))


if __name__ == "__main__":
    sys.exit(main())
