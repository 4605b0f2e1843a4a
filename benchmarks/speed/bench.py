"""Running whole commands in a copy of the inputs, and keeping what each has cost."""

from __future__ import annotations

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
from typing import Any, NamedTuple

import psutil

from tlaconform.tlc.java import find_javas
from tlaconform.tlc.locate import find_tlc
from tlaconform.tlc.warm_start import RUNS_BEFORE_ARCHIVE

ROOT = Path(__file__).resolve().parents[2]
TLACONFORM = [sys.executable, "-m", "tlaconform"]


class Settings(NamedTuple):
    """The options of the command line."""

    examples: Path | None
    reference: Path | None
    repeats: int
    no_large: bool
    only: str
    cpu: bool


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Bench:
    """A run is cold if none of TLC's results are cached. Java's class archive is always there."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.settings = settings
        self._scratch = folder
        self._cache = folder / "cache"
        self._costs: dict[str, list[Cost]] = defaultdict(list)
        self.enter("commit")
        for _ in range(RUNS_BEFORE_ARCHIVE):
            self.report("warm-up", "trace", "Commit.tla", "--config=Tiny.cfg", "-o", "trace.json")

    def enter(self, inputs: str) -> Path:
        """Run the next commands in a new copy of this folder of `benchmarks`."""
        self.folder = Path(tempfile.mkdtemp(dir=self._scratch), inputs)
        return shutil.copytree(ROOT / "benchmarks" / inputs, self.folder)

    def median(self, name: str) -> Cost:
        return Cost(*map(statistics.median, zip(*self._costs[name], strict=True)))

    def seconds(self, name: str) -> float:
        return self.median(name).seconds

    def run(
        self,
        name: str,
        command: list[str],
        *,
        code: int = 0,
        cold: bool = True,
        cap: float | None = None,
        watch_memory: bool = False,
        folder: Path | None = None,
    ) -> str | None:
        """The output of a command, which must exit with `code`, or None if it meets the `cap`."""
        if cold:
            shutil.rmtree(self._cache / "results", ignore_errors=True)
        peak = [0]
        start = self._clock()
        with subprocess.Popen(
            command,
            cwd=folder or self.folder,
            env=os.environ | {"TLACONFORM_CACHE_DIR": str(self._cache)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            if watch_memory:
                threading.Thread(target=_watch_memory, args=(process.pid, peak)).start()
            try:
                output = process.communicate(timeout=cap)[0]
            except subprocess.TimeoutExpired:
                process.terminate()
                process.communicate()
                self._costs[name].append(Cost(cap, 0))
                return None
        if process.returncode != code:
            raise SystemExit(f"{name} exited with {process.returncode}, not {code}:\n{output}")
        self._costs[name].append(Cost(self._clock() - start, peak[0] / 1e6))
        return output

    def report(self, name: str, *words: str, **how: Any) -> dict[str, Any]:
        """The JSON of a command of tlaconform. The keywords are those of `run`."""
        report = self._scratch / "report.json"
        report.unlink(missing_ok=True)
        self.run(name, [*TLACONFORM, *words, f"--json={report}"], **how)
        return json.loads(report.read_text())

    def tlc(self, name: str, *words: str) -> None:
        """Run TLC alone, with one worker."""
        java = [str(next(find_javas()).program), "-XX:+UseParallelGC"]
        options = ["-workers", "1", "-metadir", tempfile.mkdtemp(dir=self._scratch)]
        command = [*java, "-cp", str(find_tlc(None).jar), "tlc2.TLC", *options, *words]
        self.run(name, command, cold=False)

    def _clock(self) -> float:
        if not self.settings.cpu:
            return time.perf_counter()
        times = os.times()
        return times.children_user + times.children_system


def require(name: str, found: object, expected: object) -> None:
    """A run counts only if its result is the right one."""
    if found != expected:
        raise SystemExit(f"{name} gave {found!r}, not {expected!r}")


def _watch_memory(pid: int, peak: list[int]) -> None:
    """The resident memory of all the processes together, Java's too. Shared pages count in each."""
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        while root.is_running():
            with suppress(psutil.Error):
                family = [root, *root.children(recursive=True)]
                peak[0] = max(peak[0], sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
