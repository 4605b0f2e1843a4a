"""Generated cases and mutants of the published SetupContracts. Each command runs once, cold."""

from __future__ import annotations

from collections.abc import Iterator

from .bench import ROOT, Bench, require
from .rows import Row, ratio


def case_rows(bench: Bench) -> Iterator[Row]:
    spec = str(bench.settings.reference.resolve())
    words = ["check", spec, "--impl=python_impl.setup.operators", "--cases=auto"]
    for name, only, count in ("all cases", [], 40), ("one's cases", ["--only=SetupPermutation"], 1):
        (suite,) = bench.report(name, *words, *only, folder=ROOT)["suites"]
        require(name, sum(bool(operator["checked"]) for operator in suite["coverage"]), count)
    one, whole = bench.seconds("one's cases"), bench.seconds("all cases")
    yield ratio("Generated cases of one operator, against all 40", one, whole, 0.2, 0.1)


def mutation_rows(bench: Bench) -> Iterator[Row]:
    words = ["setup-steps", "setup-operators", f"--module={bench.settings.reference.resolve()}"]
    bench.report("check setup", "check", *words, folder=ROOT)
    mutants = len(bench.report("mutate setup", "mutate", *words, folder=ROOT)["mutants"])
    whole, check = bench.seconds("mutate setup"), bench.seconds("check setup")
    raw = f"{whole:.0f} s / {mutants} / {check:.1f} s"
    yield Row("A mutant, against a cold check", 100 * whole / mutants / check, "%", raw=raw)
