"""How long a complete check or a long log takes, and how much memory: `make bench`.

Each figure is a median of runs that take turns. It exits with 1 if a limit is missed.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import logs
import parsing
import psutil

from tlaconform.tlc.java import find_javas
from tlaconform.tlc.locate import find_tlc

ROOT = Path(__file__).resolve().parent.parent
MODEL = ROOT / "benchmarks" / "commit"
TRANSITIONS = 402_305
TLACONFORM = [sys.executable, "-m", "tlaconform"]
_QUICK_REPEATS = 11
_MOST_LOG_REPEATS = 3
_COLUMNS = "{:<46}{:>10}{:>12}{:>9}"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Bench:
    def __init__(self, folder: Path) -> None:
        self._folder = shutil.copytree(MODEL, folder / "model")
        self._cache = folder / "cache"
        self._costs: dict[str, list[Cost]] = defaultdict(list)

    def median(self, name: str) -> Cost:
        return Cost(*map(statistics.median, zip(*self._costs[name], strict=True)))

    def run(
        self,
        name: str,
        command: list[str],
        *,
        watch_memory: bool = False,
        folder: Path | None = None,
    ) -> None:
        environment = os.environ | {"TLACONFORM_CACHE_DIR": str(self._cache)}
        peak = [0]
        start = time.perf_counter()
        with subprocess.Popen(
            command,
            cwd=folder or self._folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            if watch_memory:
                threading.Thread(target=_watch_memory, args=(process.pid, peak)).start()
            output = process.communicate()[0]
        if process.returncode:
            raise SystemExit(f"{name} failed:\n{output}")
        self._costs[name].append(Cost(time.perf_counter() - start, peak[0] / 1e6))

    def check(self, name: str, model: list[str], driver: str, total: int, *, cold: bool) -> int:
        """A run counts only if it compared every transition. This gives its number of drivers."""
        if cold:
            shutil.rmtree(self._cache / "results", ignore_errors=True)
        report = self._folder / "report.json"
        command = [*TLACONFORM, "check", *model, "--impl", f"drivers.py:{driver}"]
        self.run(name, [*command, "--json", str(report)], watch_memory=name.startswith("x"))
        (suite,) = json.loads(report.read_text())["suites"]
        if not suite["exhaustive"] or suite["checked"] != total:
            raise SystemExit(f"{name} checked {suite['checked']} transitions, not {total}")
        return int(suite["drivers"])

    def trace(self, name: str, model: list[str]) -> None:
        shutil.rmtree(self._cache / "results", ignore_errors=True)
        self.run(name, [*TLACONFORM, "trace", *model, "-o", "trace.json"])

    def validate(self, name: str, lines: int) -> None:
        """A run counts only if it explained every line."""
        log, report = self._folder / f"{lines}.jsonl", self._folder / "report.json"
        if not log.exists():
            logs.write_log(log, lines)
        command = [*TLACONFORM, "validate", log.name, logs.SPEC, "--json", str(report)]
        self.run(name, command, watch_memory=True)
        if (checked := json.loads(report.read_text())["checked"]) != lines:
            raise SystemExit(f"{name} checked {checked} lines, not {lines}")

    def mutate(self, reference: Path) -> int:
        """Check two suites and then mutate them, each from an empty cache. Count the mutants."""
        report = self._folder / "report.json"
        words = ["setup-steps", "setup-operators", f"--module={reference.resolve()}"]
        for command in "check", "mutate":
            shutil.rmtree(self._cache / "results", ignore_errors=True)
            line = [*TLACONFORM, command, *words, f"--json={report}"]
            self.run(f"{command} setup", line, folder=ROOT)
        return len(json.loads(report.read_text())["mutants"])


def _tlc_alone() -> list[str]:
    java, jar = next(find_javas()).program, find_tlc(None).jar
    return [str(java), "-XX:+UseParallelGC", "-cp", str(jar), "tlc2.TLC", "-workers", "1"]


def _watch_memory(pid: int, peak: list[int]) -> None:
    """The resident memory of all the processes together, Java's too. Shared pages count in each."""
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        while root.is_running():
            with suppress(psutil.Error):
                family = [root, *root.children(recursive=True)]
                peak[0] = max(peak[0], sum(each.memory_info().rss for each in family))
            time.sleep(0.1)


def measure(bench: Bench, repeats: int, scale: bool) -> None:
    tiny = ["Commit.tla", "--config", "Tiny.cfg"]
    bench.check("warm-up", tiny, "RestoringDriver", 19, cold=True)
    for _ in range(_QUICK_REPEATS):
        bench.run("help", [*TLACONFORM, "--help"])
        bench.check("tiny", tiny, "RestoringDriver", 19, cold=False)
    for repeat in range(repeats):
        print(f"round {repeat + 1} of {repeats}", file=sys.stderr)
        bench.run("tlc", [*_tlc_alone(), "-metadir", f"states{repeat}", "Commit"])
        bench.check("cold", ["Commit.tla"], "RestoringDriver", TRANSITIONS, cold=True)
        bench.check("cached", ["Commit.tla"], "RestoringDriver", TRANSITIONS, cold=False)
        bench.check("returns", ["Commit.tla"], "ReturningDriver", TRANSITIONS, cold=True)
        bench.check("returns cached", ["Commit.tla"], "ReturningDriver", TRANSITIONS, cold=False)
        bench.trace("trace", ["Commit.tla"])
        bench.check("paths", ["Commit.tla"], "PathDriver", TRANSITIONS, cold=True)
        for count in (1, 10) if scale and not repeat else ():
            copies = ["Copies.tla", "--config", f"Copies{count}.cfg"]
            bench.check(f"x{count}", copies, "CopyDriver", count * TRANSITIONS, cold=True)


def measure_logs(bench: Bench, repeats: int, scale: bool) -> None:
    walk = ["-simulate", "num=1", "-depth", str(logs.LINES), logs.SPEC]
    bench.validate("warm-up", 10)
    for repeat in range(repeats):
        print(f"logs, round {repeat + 1} of {repeats}", file=sys.stderr)
        bench.validate("log", logs.LINES)
        bench.run("walk", [*_tlc_alone(), "-metadir", f"walk{repeat}", *walk])
        if scale:
            bench.validate("tenfold log", 10 * logs.LINES)


class Row(NamedTuple):
    label: str
    figure: float
    unit: str
    must: float | None = None
    aim: float | None = None
    raw: str = ""

    @property
    def missed(self) -> bool:
        return self.must is not None and self.figure > self.must

    def __str__(self) -> str:
        shown = f"{self.figure:.0f}" if self.figure > 50 or not self.unit else f"{self.figure:.2f}"
        limits = (each and round(each, 2) for each in (self.must, self.aim))
        cells = (f"{each}{self.unit}" if each else "" for each in (shown, *limits))
        verdict = "MISSED" if self.missed else "ok" if self.must else ""
        return f"{_COLUMNS.format(self.label, *cells)}  {verdict:<7}{self.raw}".rstrip()


def rows(bench: Bench, scale: bool, examples: Path | None) -> Iterator[Row]:
    tlc = bench.median("tlc").seconds
    for label, name, must, aim in (
        ("Cold check with restore, against TLC", "cold", 2.5, 1.5),
        ("The same with TLC's results cached", "cached", 1.6, 1),
        ("Cold check without restore", "paths", 5, 3),
        ("Trace of the whole graph", "trace", 1.5, 1),
    ):
        seconds = bench.median(name).seconds
        yield Row(label, seconds / tlc, "x", must, aim, f"{seconds:.1f} s / {tlc:.1f} s")
    for label, name, plain in (
        ("Cold check with returns, against one without", "returns", "cold"),
        ("The same with TLC's results cached", "returns cached", "cached"),
    ):
        seconds, without = bench.median(name).seconds, bench.median(plain).seconds
        yield Row(label, seconds / without, "x", 1.3, 1.1, f"{seconds:.1f} s / {without:.1f} s")
    drivers = bench.check("ring", ["Ring.tla"], "RingDriver", 3000, cold=True)
    yield Row("Drivers for 3,000 transitions on one cycle", drivers, "", 60, 10)
    if scale:
        peak = bench.median("x10").megabytes
        yield Row("Peak memory at 4 million transitions", peak, " MB", 2000, 1000)
    for at, what, unit in ((0, "Time", "s"), (1, "Memory", "MB")) if scale else ():
        one, ten = bench.median("x1")[at], bench.median("x10")[at]
        raw = f"{ten:.0f} {unit} / 10 / {one:.1f} {unit}"
        yield Row(f"{what} per transition at ten times the size", ten / 10 / one, "x", 1.3, 1, raw)
    if examples:
        ours, theirs = parsing.measure(examples)
        raw = f"{ours:.1f} s / {theirs:.1f} s"
        yield Row("Parsing, against tree-sitter-tlaplus", ours / theirs, "x", 4, 2, raw)
    yield Row("--help", bench.median("help").seconds, " s", 0.3)
    yield Row("Cached check of a tiny spec", bench.median("tiny").seconds, " s", 0.6)


def mutation_row(bench: Bench, reference: Path) -> Row:
    mutants = bench.mutate(reference)
    whole, check = (bench.median(name).seconds for name in ("mutate setup", "check setup"))
    raw = f"{whole:.0f} s / {mutants} / {check:.1f} s"
    return Row("A mutant, against a cold check", 100 * whole / mutants / check, "%", raw=raw)


def log_rows(bench: Bench, scale: bool) -> Iterator[Row]:
    ours, tlc = bench.median("log"), bench.median("walk").seconds
    label = f"A log of {logs.LINES:,} lines, against TLC's walk"
    yield Row(label, ours.seconds / tlc, "x", raw=f"{ours.seconds:.1f} s / {tlc:.1f} s")
    yield Row("Peak memory on that log", ours.megabytes, " MB", 400)
    for at, what, unit in ((0, "Time", "s"), (1, "Memory", "MB")) if scale else ():
        ten = bench.median("tenfold log")[at]
        raw = f"{ten:.0f} {unit} / {ours[at]:.1f} {unit}"
        yield Row(f"{what} for ten times the lines", ten / ours[at], "x", 12, raw=raw)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=Path, help="a checkout of tlaplus/Examples, to parse")
    parser.add_argument("--reference", type=Path, help="the published SetupContracts, to mutate")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-scale", action="store_true", help="leave out the tenfold sizes")
    parser.add_argument("--only-logs", action="store_true", help="leave out `check` and `trace`")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench, scale, table = Bench(Path(folder)), not arguments.no_scale, []
        if not arguments.only_logs:
            measure(bench, arguments.repeats, scale)
            table += rows(bench, scale, arguments.examples)
        if arguments.reference:
            table.append(mutation_row(bench, arguments.reference))
        measure_logs(bench, min(arguments.repeats, _MOST_LOG_REPEATS), scale)
        table += log_rows(bench, scale)
    print(_COLUMNS.format("Measure", "Measured", "Must reach", "Aim"), *table, sep="\n")
    if not arguments.examples:
        print("Parsing is not measured: name a checkout of tlaplus/Examples with EXAMPLES=DIR")
    if not arguments.reference:
        print("Mutation is not measured: name the published SetupContracts with REFERENCE=FILE")
    return int(any(row.missed for row in table))


if __name__ == "__main__":
    sys.exit(main())
