"""How long tlaconform takes, and how much memory: `make bench`.

Times are wall-clock times of whole commands, which take turns. It exits with 1 if a limit is
missed.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks import parsing
from benchmarks.races.__main__ import report_faults
from benchmarks.races.catalogue import CASES

from . import (
    against_hypothesis,
    commands,
    histories,
    logs,
    nodes,
    setup_contracts,
    tiny_specs,
    transitions,
)
from .bench import Bench, Settings
from .rows import HEADING, Row, ratio


def _parsing(bench: Bench) -> Iterable[Row]:
    ours, theirs = parsing.measure(bench.settings.examples)
    yield ratio("Parsing, against tree-sitter-tlaplus", ours, theirs, 4, 2)


def _races(bench: Bench) -> Iterable[Row]:
    if not report_faults([case for case in CASES.values() if case.kinds], seeds=10):
        raise SystemExit("a seed missed a race")
    return ()


_SECTIONS: dict[str, Callable[[Bench], Iterable[Row]]] = {
    "transitions": transitions.rows,
    "scale": transitions.scale_rows,
    "start": transitions.start_rows,
    "commands": commands.rows,
    "tiny-specs": tiny_specs.rows,
    "hypothesis": against_hypothesis.rows,
    "logs": logs.rows,
    "histories": histories.rows,
    "nodes": nodes.rows,
    "cases": setup_contracts.case_rows,
    "mutation": setup_contracts.mutation_rows,
    "parsing": _parsing,
    "races": _races,
}
_INPUTS = {"cases": "reference", "mutation": "reference", "parsing": "examples"}


def _arguments() -> tuple[list[str], Settings]:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    names = ", ".join(_SECTIONS)
    parser.add_argument("sections", nargs="*", help=f"some of {names}; by default, all")
    parser.add_argument("--examples", type=Path, help="a checkout of tlaplus/Examples")
    parser.add_argument("--reference", type=Path, help="the published SetupContracts")
    parser.add_argument("--repeats", type=int, default=3, help="the runs, or seeds, of a median")
    parser.add_argument("--no-large", action="store_true", help="leave out the largest inputs")
    parser.add_argument("--only", default="", help="in `commands`, the rows with this in the name")
    parser.add_argument(
        "--cpu",
        action="store_true",
        help="take CPU time, as on a busy machine; that misses the workers of `mutate`",
    )
    arguments = vars(parser.parse_args())
    sections = arguments.pop("sections") or list(_SECTIONS)
    if unknown := set(sections) - set(_SECTIONS):
        parser.error(f"there is no section {min(unknown)}; choose from {names}")
    return sections, Settings(**arguments)


def main() -> int:
    sections, settings = _arguments()
    is_missed = False
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), settings)
        print(HEADING)
        for section in sections:
            print(f"\n== {section}", flush=True)
            if (needed := _INPUTS.get(section)) and not getattr(settings, needed):
                print(f"not measured: give --{needed}, or {needed.upper()}=PATH to make")
                continue
            for row in _SECTIONS[section](bench):
                print(row, flush=True)
                is_missed |= row.missed
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
