"""Every command, the API and the pytest plugin, against TLC alone on the same model.

The input is the spooler (`benchmarks/spooler/`), with 142 transitions and with 134,976. Runs are
cold unless the row says otherwise. A figure for the small model is a median, and one for the large
model is of one run. A run counts only if its result is the right one.

- The mismatch is one that every `Cancel` shows. With `--budget`, the run ends once it is found.
- `validate` gets a random run of the code with its states, of 50 lines or of 20,000.
- `diff` and `regress` compare with a revision in which `Cancel` takes a user's last job.
- `mutate` takes the three mutants of `Places`.
- `parse`, `lock` and `import` read no config. Their large input has the spec's definitions 50
  times over, under other names. `doctor` has no input, and `install-tlc` needs the network.
"""

from __future__ import annotations

import json
import random
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from benchmarks.spooler.spooler import Refused, SpoolerDriver, all_calls

from .bench import TLACONFORM, Bench, require
from .projects import CORRECT, FAULTY, LARGE, SMALL, Size, write_suites
from .rows import Row, ratio
from .tiny_specs import PYTEST

_API = "import json, tlaconform; print(json.dumps(tlaconform.check('spooler')))"
_DEFINITION = re.compile(r"^(\w+)[^\n]*?==.*?(?=\n\n|\n====)", re.MULTILINE | re.DOTALL)


class Project:
    """The spooler in a git repository, with a method for each row. Each takes the run's name."""

    def __init__(self, bench: Bench, size: Size) -> None:
        self._bench, self._size = bench, size
        self._folder = bench.enter("spooler")
        write_suites(self._folder, {"spooler": "Spooler.tla"}, size, CORRECT)
        self._commit_earlier_revision()
        self._write_log()
        self._definitions = self._write_long_spec()

    def tlc(self, name: str) -> None:
        self._bench.tlc(name, "-config", self._size.config, "Spooler")

    def check(self, name: str, *options: str, cold: bool = True) -> None:
        self._require_checked(name, self._bench.report(name, "check", *options, cold=cold))

    def cached(self, name: str) -> None:
        self._bench.report("filling the cache", "trace", "--output=cached.json", cold=False)
        self.check(name, cold=False)

    def html(self, name: str) -> None:
        self.check(name, "--html=report.html")

    def mismatch(self, name: str, *options: str) -> None:
        (suite,) = self._bench.report(name, "check", f"--impl={FAULTY}", *options, code=1)["suites"]
        require(name, {mismatch["action"] for mismatch in suite["mismatches"]}, {"Cancel"})

    def budget(self, name: str) -> None:
        self.mismatch(name, "--budget=60")

    def trace(self, name: str) -> None:
        (suite,) = self._bench.report(name, "trace")["suites"]
        require(name, suite["transitions"], self._size.transitions)

    def recorded(self, name: str) -> None:
        self._record()
        self.check(name, "--recorded")

    def replay(self, name: str) -> None:
        self._record()
        words = ["replay", "spooler.json", f"--impl={CORRECT}", "--none=Idle"]
        self._require_checked(name, self._bench.report(name, *words))

    def validate(self, name: str) -> None:
        report = self._bench.report(name, "validate", "run.jsonl", "spooler")
        require(name, report["checked"], self._size.log_lines)

    def init(self, name: str) -> None:
        folder = self._folder.with_name("new")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        shutil.copy(self._folder / "Spooler.tla", folder)
        shutil.copy(self._folder / self._size.config, folder / "Spooler.cfg")
        self._bench.run(name, [*TLACONFORM, "init", "Spooler.tla"], folder=folder)
        require(name, any("def top_up(" in file.read_text() for file in folder.rglob("*.py")), True)

    def stubs(self, name: str) -> None:
        (stubs := self._folder / "stubs.py").unlink(missing_ok=True)
        self._run(name, "stubs", "Spooler.tla", f"--config={self._size.config}", "-o", stubs.name)
        require(name, "def top_up(" in stubs.read_text(), True)

    def diff(self, name: str) -> None:
        self._require_diff(
            name, self._bench.report(name, "diff", "HEAD:Spooler.tla", "Spooler.tla", code=1)
        )

    def regress(self, name: str) -> None:
        report = self._bench.report(name, "regress", "HEAD")
        self._require_checked(name, report)
        self._require_diff(name, report["diff"])

    def mutate(self, name: str) -> None:
        report = self._bench.report(name, "mutate", "--only=Places")
        statuses = sorted(mutant["status"] for mutant in report["mutants"])
        require(name, statuses, ["caught", "caught", "invalid"])

    def parse(self, name: str) -> None:
        (file,) = self._bench.report(name, "parse", "Long.tla")["files"]
        require(name, len(file["modules"][0]["definitions"]), self._definitions)

    def import_page(self, name: str) -> None:
        self._run(name, "import", "page.txt", "-o", "Page.tla")
        built = (self._folder / "Page.tla").read_text()
        require(name, len(_DEFINITION.findall(built)), self._definitions)

    def lock(self, name: str) -> None:
        self._run(name, "lock", "Long.tla", "-o", "Long.lock.json")
        lock = json.loads((self._folder / "Long.lock.json").read_text())
        require(name, len(lock["definitions"]), self._definitions)

    def doctor(self, name: str) -> None:
        self._run(name, "doctor")

    def api(self, name: str) -> None:
        self._require_checked(name, json.loads(self._bench.run(name, [sys.executable, "-c", _API])))

    def pytest(self, name: str) -> None:
        output = self._bench.run(name, PYTEST)
        require(name, f" {self._size.checked:,} of " in output or output, True)

    def _run(self, name: str, *words: str) -> None:
        self._bench.run(name, [*TLACONFORM, *words])

    def _record(self) -> None:
        if not (self._folder / "spooler.json").exists():
            self.trace("recording")

    def _require_checked(self, name: str, report: dict[str, Any]) -> None:
        require(name, [suite["checked"] for suite in report["suites"]], [self._size.checked])

    def _require_diff(self, name: str, diff: dict[str, Any]) -> None:
        """A queue of the small model has one job, which is both the first and the last."""
        behaviour = "same" if self._size is SMALL else "differs"
        require(name, (diff["changed"], diff["behaviour"]), (["Least"], behaviour))

    def _commit_earlier_revision(self) -> None:
        spec = self._folder / "Spooler.tla"
        text = spec.read_text()
        spec.write_text(text.replace("least <= other", "least >= other"))
        git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.org"]
        for words in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Earlier"]:
            subprocess.run([*git, *words], cwd=self._folder, check=True, capture_output=True)
        spec.write_text(text)

    def _write_log(self) -> None:
        calls = all_calls(self._size.constants)
        chance, driver, lines = random.Random(0), SpoolerDriver(self._size.constants), []
        while len(lines) < self._size.log_lines:
            action, *args = chance.choice(calls)
            with suppress(Refused):
                getattr(driver, action)(*args)
                line = {"action": action, "args": args, "state": asdict(driver.state())}
                lines.append(json.dumps(line) + "\n")
        (self._folder / "run.jsonl").write_text("".join(lines))

    def _write_long_spec(self) -> int:
        """Write the copies of the definitions as a module and as a page, and count them."""
        found = list(_DEFINITION.finditer((self._folder / "Spooler.tla").read_text()))
        names = re.compile(rf"\b({'|'.join(definition[1] for definition in found)})\b")
        definitions = {
            f"{definition[1]}{copy}": names.sub(rf"\g<1>{copy}", definition[0])
            for copy in range(self._size.copies)
            for definition in found
        }
        heading = found[0].string[: found[0].start()].replace("Spooler", "Long")
        module = heading + "\n\n".join(definitions.values()) + "\n====\n"
        (self._folder / "Long.tla").write_text(module)
        page = [
            "Page",
            *(f"{name} · constant" for name in [*self._size.constants, "Idle"]),
            *(f"{name} · variable" for name in ("queue", "printing", "credit", "paused")),
            *(f"{name} · operator\n\n{text}" for name, text in definitions.items()),
        ]
        (self._folder / "page.txt").write_text("\n\n".join(page) + "\n", encoding="utf-8")
        return len(definitions)


_ROWS: dict[str, Callable[[Project, str], None]] = {
    "check": Project.check,
    "check, cached": Project.cached,
    "check --html": Project.html,
    "check with a mismatch": Project.mismatch,
    "check --budget with a mismatch": Project.budget,
    "trace": Project.trace,
    "check --recorded": Project.recorded,
    "replay": Project.replay,
    "validate": Project.validate,
    "init": Project.init,
    "stubs": Project.stubs,
    "diff": Project.diff,
    "regress": Project.regress,
    "mutate": Project.mutate,
    "parse": Project.parse,
    "import": Project.import_page,
    "lock": Project.lock,
    "doctor": Project.doctor,
    "tlaconform.check()": Project.api,
    "pytest": Project.pytest,
}


def rows(bench: Bench) -> Iterator[Row]:
    settings = bench.settings
    chosen = {label: run for label, run in _ROWS.items() if settings.only in label}
    for word, size, repeats in ("Small", SMALL, settings.repeats), ("Large", LARGE, 1):
        if size is LARGE and settings.no_large:
            return
        project = Project(bench, size)
        for _ in range(settings.repeats):
            project.tlc(f"{word}: TLC")
        for label, run in chosen.items():
            name = f"{word}: {label}"
            for _ in range(repeats):
                run(project, name)
            yield ratio(name, bench.seconds(name), bench.seconds(f"{word}: TLC"))
