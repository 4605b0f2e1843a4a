"""How long a complete check takes against TLC alone, and how much memory: `make bench`.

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
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import parsing
import psutil

from tlaconform.tlc.java import find_javas
from tlaconform.tlc.locate import find_tlc

MODEL = Path(__file__).parent / "commit"
TRANSITIONS = 402_305
TLACONFORM = [sys.executable, "-m", "tlaconform"]
_QUICK_REPEATS = 11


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

    def run(self, name: str, command: list[str], *, watch_memory: bool = False) -> None:
        environment = os.environ | {"TLACONFORM_CACHE_DIR": str(self._cache)}
        peak = [0]
        start = time.perf_counter()
        with subprocess.Popen(
            command,
            cwd=self._folder,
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

    def check(self, name: str, model: list[str], driver: str, total: int, *, cold: bool) -> None:
        """A run counts only if it compared every transition."""
        if cold:
            shutil.rmtree(self._cache / "results", ignore_errors=True)
        report = self._folder / "report.json"
        command = [*TLACONFORM, "check", *model, "--impl", f"drivers.py:{driver}"]
        self.run(name, [*command, "--json", str(report)], watch_memory=total >= TRANSITIONS)
        (suite,) = json.loads(report.read_text())["suites"]
        if not suite["exhaustive"] or suite["checked"] != total:
            raise SystemExit(f"{name} checked {suite['checked']} transitions, not {total}")


def _watch_memory(pid: int, peak: list[int]) -> None:
    """The resident memory of the Python processes together. Shared pages count in each."""
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        while root.is_running():
            with suppress(psutil.Error):
                family = [root, *root.children()]
                sizes = (each.memory_info().rss for each in family if "java" not in each.name())
                peak[0] = max(peak[0], sum(sizes))
            time.sleep(0.1)


def measure(bench: Bench, repeats: int, scale: bool) -> None:
    tlc = [
        str(next(find_javas()).program),
        "-XX:+UseParallelGC",
        "-cp",
        str(find_tlc(None).jar),
        "tlc2.TLC",
    ]
    tiny = ["Commit.tla", "--config", "Tiny.cfg"]
    bench.check("warm-up", tiny, "RestoringDriver", 19, cold=True)
    for _ in range(_QUICK_REPEATS):
        bench.run("help", [*TLACONFORM, "--help"])
        bench.check("tiny", tiny, "RestoringDriver", 19, cold=False)
    for repeat in range(repeats):
        print(f"round {repeat + 1} of {repeats}", file=sys.stderr)
        bench.run("tlc", [*tlc, "-workers", "1", "-metadir", f"states{repeat}", "Commit"])
        bench.check("cold", ["Commit.tla"], "RestoringDriver", TRANSITIONS, cold=True)
        bench.check("cached", ["Commit.tla"], "RestoringDriver", TRANSITIONS, cold=False)
        bench.check("paths", ["Commit.tla"], "PathDriver", TRANSITIONS, cold=True)
        for count in (1, 10) if scale else ():
            copies = ["Copies.tla", "--config", f"Copies{count}.cfg"]
            bench.check(f"x{count}", copies, "CopyDriver", count * TRANSITIONS, cold=True)


def rows(
    bench: Bench, scale: bool, examples: Path | None
) -> list[tuple[str, float, str, float, float | None, str]]:
    """The measure, its figure and unit, what it must reach, the aim, and the raw figures."""
    tlc = bench.median("tlc").seconds
    found: list[tuple[str, float, str, float, float | None, str]] = []
    for label, name, must, aim in (
        ("Cold check with restore, against TLC", "cold", 5, 3),
        ("The same with TLC's results cached", "cached", 2, 1),
        ("Cold check without restore", "paths", 15, 8),
    ):
        seconds = bench.median(name).seconds
        found.append((label, seconds / tlc, "x", must, aim, f"{seconds:.1f} s / {tlc:.1f} s"))
    peak = max(bench.median(name).megabytes for name in ("cold", "cached", "paths"))
    found.append(("Peak memory of the Python processes", peak, " MB", 500, 250, ""))
    if scale:
        for what, one, ten, unit in zip(
            ("Time", "Memory"), bench.median("x1"), bench.median("x10"), ("s", "MB"), strict=True
        ):
            raw = f"{ten:.0f} {unit} / 10 / {one:.1f} {unit}"
            found.append(
                (f"{what} per transition at ten times the size", ten / 10 / one, "x", 1.3, 1, raw)
            )
    if examples:
        ours, theirs = parsing.measure(examples)
        raw = f"{ours:.1f} s / {theirs:.1f} s"
        found.append(("Parsing, against tree-sitter-tlaplus", ours / theirs, "x", 4, 2, raw))
    found.append(("--help", bench.median("help").seconds, " s", 0.3, None, ""))
    found.append(("Cached check of a tiny spec", bench.median("tiny").seconds, " s", 0.6, None, ""))
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=Path, help="a checkout of tlaplus/Examples, to parse")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-scale", action="store_true", help="leave out the tenfold model")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        measure(bench, arguments.repeats, not arguments.no_scale)
    table = rows(bench, not arguments.no_scale, arguments.examples)
    print(f"{'Measure':<46}{'Measured':>10}{'Must reach':>12}{'Aim':>9}")
    for label, figure, unit, must, aim, raw in table:
        shown = f"{figure:.0f}" if figure > 50 else f"{figure:.2f}"
        cells = f"{shown + unit:>10}{f'{must}{unit}':>12}{f'{aim}{unit}' if aim else '':>9}"
        print(f"{label:<46}{cells}  {'ok' if figure <= must else 'MISSED':<7}{raw}".rstrip())
    if not arguments.examples:
        print("Parsing is not measured: name a checkout of tlaplus/Examples with EXAMPLES=DIR")
    return int(any(figure > must for _, figure, _, must, _, _ in table))


if __name__ == "__main__":
    sys.exit(main())
