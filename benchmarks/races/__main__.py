"""Counts the schedules that `--concurrent 3` needs for each fault, beside those of `frontrun`.

With `--correct`, it runs the correct code instead, in search of a false alarm.
"""

import argparse
import statistics
import sys
import time

import tlaconform

from .catalogue import CASES, Case
from .with_frontrun import schedules_needed

_FAULT_COLUMNS = "{:<26} {:>6} {:>7} {:>6} {:>10}  {}"
_CORRECT_COLUMNS = "{:<28} {:<9} {:>9} {:>8}"


def check(case: Case, **options: int) -> tuple[dict, float]:
    """The JSON of one run with a worker process, and its seconds."""
    started = time.monotonic()
    given = {"impl": case.impl, "config": case.config, "concurrent": 3, "jobs": 1}
    (suite,) = tlaconform.check(case.spec, **given, **options)["suites"]
    return suite, time.monotonic() - started


def report_faults(cases: list[Case], seeds: int) -> bool:
    """Print a row for each fault, and say whether every seed found each."""
    print(_FAULT_COLUMNS.format("Fault", "Found", "Median", "Most", "Longest", "frontrun"))
    is_all_found = True
    for case in cases:
        runs = [check(case, seed=seed) for seed in range(seeds)]
        found = [s for s, _ in runs if {each["kind"] for each in s["mismatches"]} == case.kinds]
        counts = [suite["schedules"] for suite in found] or [0]
        cells = f"{len(found)}/{seeds}", round(statistics.median(counts)), max(counts)
        longest = f"{max(seconds for _, seconds in runs):.1f} s"
        row = _FAULT_COLUMNS.format(case.name, *cells, longest, schedules_needed(case.name))
        print(row, flush=True)
        is_all_found &= len(found) == seeds
    return is_all_found


def report_correct(cases: list[Case], schedules: int) -> bool:
    """Print a row for each correct subject, and say whether all agree."""
    print(_CORRECT_COLUMNS.format("Correct code", "Verdict", "Schedules", "Time"))
    verdicts = set()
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
