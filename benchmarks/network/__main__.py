"""Times the runs of the lock server example, its guidance, and the search for its faults.

The exit code is 1 if one job makes too few runs a second, or if tlaconform misses a fault.
"""

from __future__ import annotations

import argparse
import json
import math
import shutil
import statistics
import subprocess
import sys
import time
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from .faults import FAULTS, PROTOCOL

ROOT = Path(__file__).resolve().parents[2]
_LEAST_RUNS_A_SECOND = 30
_CHECK = "check", "lockserver-nodes"
_OURS, _THEIRS = "benchmarks.network.with_tlaconform", "benchmarks.network.with_detangle"
_CONFIG, _ROUNDS, _MORE_ROUNDS = "modules/lockserver/LockServer.cfg", 2, 4
_FIGURES = "figures.json"
_SECONDS_FOR_CORRECT_CODE, _ENDLESS = 5, 1_000_000
_ROW, _CELLS = "{:<24}{:>37}  |{:>37}", "{:>8}{:>9}{:>10}{:>10}"


class Command(NamedTuple):
    """One that has ended."""

    has_failed: bool
    seconds: float
    figures: dict[str, Any]


class Search(NamedTuple):
    """One that has found a fault."""

    runs: float
    search_seconds: float
    command_seconds: float


_MISSED = Search(math.inf, math.inf, math.inf)


class Project:
    """A copy of the example, to plant faults in."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        shutil.copy(ROOT / "pyproject.toml", folder)
        for part in "modules", "python_impl", "benchmarks/network":
            shutil.copytree(ROOT / part, folder / part, ignore=lambda *_: ["__pycache__"])

    def plant(self, fault: str) -> None:
        source = FAULTS[fault].planted_in((ROOT / PROTOCOL).read_text(encoding="utf-8"))
        (self._folder / PROTOCOL).write_text(source, encoding="utf-8")

    def set_rounds(self, rounds: int) -> None:
        """How often each client takes the lock."""
        config = (ROOT / _CONFIG).read_text(encoding="utf-8")
        config = config.replace(f"Rounds = {_ROUNDS}", f"Rounds = {rounds}")
        (self._folder / _CONFIG).write_text(config, encoding="utf-8")

    def run(self, module: str, *words: object) -> Command:
        figures = self._folder / _FIGURES
        figures.unlink(missing_ok=True)
        command = [sys.executable, "-m", module, *map(str, words)]
        started = time.perf_counter()
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True)
        seconds = time.perf_counter() - started
        if done.returncode not in (0, 1) or not figures.exists():
            raise SystemExit(f"{' '.join(command)} has no verdict:\n{done.stdout}{done.stderr}")
        return Command(done.returncode == 1, seconds, json.loads(figures.read_text()))

    def check(self, *options: object) -> Command:
        return self.run("tlaconform", *_CHECK, "--json", _FIGURES, *options)


def report_speed(project: Project, runs: int) -> bool:
    """The runs do not depend on `--jobs`, so their events are counted once."""
    counted = project.run(_OURS, _FIGURES, *_CHECK, "--schedules", runs, "--jobs", 0)
    if counted.has_failed:
        raise SystemExit("tlaconform blames the correct code")
    runs, events = counted.figures["runs"], counted.figures["events"]
    print(f"{runs:,} runs of {events / runs:.0f} events each")
    seconds = {jobs: project.check("--schedules", runs, "--jobs", jobs).seconds for jobs in (1, 2)}
    for jobs, taken in seconds.items():
        print(f"--jobs {jobs}: {runs / taken:.0f} runs and {events / taken:,.0f} events a second")
    return bool(runs / seconds[1] >= _LEAST_RUNS_A_SECOND)


def report_guidance(project: Project, seeds: int, seconds: float) -> None:
    """With a budget the search is one batch, so its last count of transitions is that of all."""
    for rounds, search in product((_MORE_ROUNDS, _ROUNDS), ("guided", "uniform")):
        project.set_rounds(rounds)
        words = *["uniform"] * (search == "uniform"), *_CHECK, "--budget", seconds, "--jobs", 0
        words += "--schedules", _ENDLESS
        commands = [project.run(_OURS, _FIGURES, *words, "--seed", n) for n in range(seeds)]
        counts = sorted(command.figures["transitions"] for command in commands)
        median = statistics.median_high(counts)
        print(f"{rounds} rounds, {search}: {median:,} transitions, the median of {counts}")


def ours(project: Project, seed: int, runs: int) -> Search:
    options = "--seed", seed, "--schedules", runs
    search = project.run(_OURS, _FIGURES, *_CHECK, *options, "--jobs", 0)
    return _found(search, project.check(*options)) if search.has_failed else _MISSED


def theirs(project: Project, seed: int, seconds: float) -> Search:
    words = _THEIRS, _FIGURES, seed, seconds
    search = project.run(*words, "--no-shrink")
    return _found(search, project.run(*words)) if search.has_failed else _MISSED


def _found(search: Command, whole: Command) -> Search:
    if not whole.has_failed:
        return _MISSED
    return Search(search.figures["runs"], search.figures["seconds"], whole.seconds)


def _cells(searches: list[Search]) -> str:
    found = f"{len(searches) - searches.count(_MISSED)} of {len(searches)}"
    runs, search, command = map(statistics.median_high, zip(*searches, strict=True))
    if math.isinf(runs):
        return _CELLS.format(found, "", "", "")
    return _CELLS.format(found, f"{runs:,}", f"{search:.2f} s", f"{command:.2f} s")


def report_faults(project: Project, options: argparse.Namespace) -> bool:
    correct = project.run(_THEIRS, _FIGURES, 0, _SECONDS_FOR_CORRECT_CODE)
    if correct.has_failed:
        raise SystemExit("the assertions for detangle blame the correct code")
    print(f"detangle: {correct.figures['runs'] / correct.figures['seconds']:.0f} runs a second\n")
    headings = _CELLS.format("Found", "Runs", "Search", "Command")
    print(_ROW.format("", "tlaconform", "detangle"))
    print(_ROW.format("Fault", headings, headings))
    seeds, finds_all = range(options.seeds), True
    for fault in options.faults or FAULTS:
        project.plant(fault)
        our_searches = [ours(project, seed, options.most_runs) for seed in seeds]
        their_searches = [theirs(project, seed, options.most_seconds) for seed in seeds]
        print(_ROW.format(fault, _cells(our_searches), _cells(their_searches)), flush=True)
        finds_all &= _MISSED not in our_searches
    return finds_all


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", help="the faults to look for; by default, all")
    parser.add_argument("--runs", type=int, default=1000, help="of the correct code, for the speed")
    parser.add_argument("--seeds", type=int, default=5, help="the searches behind each median")
    parser.add_argument("--most-runs", type=int, default=2000, help="of a search by tlaconform")
    parser.add_argument("--most-seconds", type=float, default=20, help="of a search by detangle")
    parser.add_argument("--budget", type=float, default=20, help="of a search for transitions")
    options = parser.parse_args()
    if unknown := [fault for fault in options.faults if fault not in FAULTS]:
        parser.error(f"no fault is called {unknown[0]}: choose from {', '.join(FAULTS)}")
    numbers = options.runs, options.seeds, options.most_runs, options.most_seconds, options.budget
    if min(numbers) <= 0:
        parser.error("each number must be positive")
    with TemporaryDirectory() as folder:
        project = Project(Path(folder))
        is_quick = report_speed(project, options.runs)
        report_guidance(project, options.seeds, options.budget)
        finds_all = report_faults(project, options)
    return int(not (is_quick and finds_all))


if __name__ == "__main__":
    sys.exit(main())
