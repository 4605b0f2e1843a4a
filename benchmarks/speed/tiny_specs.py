"""What each further tiny spec costs in one process, against starting Java.

The specs are copies of the small spooler under other names, so none is in the cache. A further
spec costs a tenth of what a cold run of eleven takes more than a cold run of one.

Starting Java is what a cold `check` of one such spec takes more than the same check with TLC's
results cached: the time to get a Java up, load the spec and list its 36 states.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator

from .bench import Bench, require
from .projects import CORRECT, FAULTY, SMALL, write_suites
from .rows import Row, ratio

_FURTHER = 10
_API = """\
import sys, tlaconform
for name in sys.argv[1:]:
    print(tlaconform.check(name)["verdict"])
"""
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]


def _as_suites(bench: Bench, name: str, suites: list[str], is_faulty: bool) -> list[str]:
    report = bench.report(name, "check", *suites, code=int(is_faulty))
    return [suite["verdict"] for suite in report["suites"]]


def _by_api(bench: Bench, name: str, suites: list[str], is_faulty: bool) -> list[str]:
    return bench.run(name, [sys.executable, "-c", _API, *suites]).split()


def _under_pytest(bench: Bench, name: str, suites: list[str], is_faulty: bool) -> list[str]:
    output = bench.run(name, PYTEST, code=int(is_faulty))
    failed = set(re.findall(r"^FAILED test_suites.py::test_(\w+)", output, re.MULTILINE))
    agreed = dict(re.findall(r"^(\w+): (\d+) of \2 transitions checked", output, re.MULTILINE))
    return ["disagree" if suite in failed else "agree" * (suite in agreed) for suite in suites]


_WAYS: dict[str, Callable[[Bench, str, list[str], bool], list[str]]] = {
    "as a suite": _as_suites,
    "through the API": _by_api,
    "under pytest": _under_pytest,
}


def rows(bench: Bench) -> Iterator[Row]:
    folder = bench.enter("spooler")
    text = (folder / "Spooler.tla").read_text()
    specs = {f"s{number}": f"Spooler{number}.tla" for number in range(1 + _FURTHER)}
    for spec in specs.values():
        (folder / spec).write_text(text.replace("Spooler", spec.removesuffix(".tla")))
    first = {"s0": specs["s0"]}
    runs = {
        f"A further spec {way}{', with a mismatch' if is_faulty else ''}": (run, is_faulty)
        for way, run in _WAYS.items()
        for is_faulty in (False, True)
    }
    for _ in range(bench.settings.repeats):
        for label, (run, is_faulty) in runs.items():
            if not is_faulty:
                write_suites(folder, first, SMALL, CORRECT)
                bench.report("with Java", "check")
                bench.report("without Java", "check", cold=False)
            for chosen in first, specs:
                write_suites(folder, chosen, SMALL, FAULTY if is_faulty else CORRECT)
                verdicts = run(bench, f"{label} {len(chosen)}", list(chosen), is_faulty)
                require(label, verdicts, ["disagree" if is_faulty else "agree"] * len(chosen))
    java = bench.seconds("with Java") - bench.seconds("without Java")
    for label in runs:
        further = (bench.seconds(f"{label} {len(specs)}") - bench.seconds(f"{label} 1")) / _FURTHER
        yield ratio(label, further, java, 0.3, 0.1)
