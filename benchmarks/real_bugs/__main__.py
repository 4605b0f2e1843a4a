"""Checks each version of each library in the catalogue, and says whether the verdict is right.

Each version is installed with pip into a temporary folder, so the environment stays as it is.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ..servers import servers
from .catalogue import CASES, Case

_COLUMNS = "{:<33} {:<8} {:<9} {:<9} {:>11} {:>7}"
_HERE = Path(__file__).resolve().parent


def install(case: Case, version: str, target: Path) -> bool:
    """Install a version of the library, or print why pip cannot."""
    command = [sys.executable, "-m", "pip", "install", "--target", target]
    command += [f"{case.package}=={version}", *case.also]
    if not case.dependencies:
        command.append("--no-deps")
    env = dict(os.environ)
    if (constraints := _HERE / case.name / "build-constraints.txt").exists():
        # Older versions of pip know only the first of these.
        env["PIP_CONSTRAINT"] = env["PIP_BUILD_CONSTRAINT"] = constraints.as_uri()
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stderr, file=sys.stderr)
    return done.returncode == 0


def check(case: Case, libraries: Path) -> dict:
    """The JSON of the suite, with `libraries` first on the path. Prints the output of an error."""
    folder, report = _HERE / case.name, libraries / "report.json"
    (spec,) = [case.spec] if case.spec else [path.name for path in folder.glob("*.tla")]
    impl = f"driver.py:{case.driver}" if case.driver else "driver.py"
    command = [sys.executable, "-m", "tlaconform", "check", spec, "--impl", impl]
    command += ["--json", report, *case.options]
    if case.config:
        command += ["--config", f"{case.config}.cfg"]
    if case.concurrent:
        command += ["--concurrent", str(case.concurrent)]
    paths = libraries, _HERE.parents[1]  # a driver may extend one in python_impl
    env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not report.exists():
        print(done.stdout, done.stderr, sep="", file=sys.stderr)
        return {"verdict": "error"}
    return json.loads(report.read_text(encoding="utf-8"))["suites"][0]


def found_after(suite: dict) -> int | str:
    """The schedules until the first mismatch: 0 if the ordinary check found it, or "-" for none."""
    if not suite.get("mismatches"):
        return "-"
    mismatch = suite["mismatches"][0]
    search = mismatch.get("concurrent") or mismatch.get("run")
    return search["found_after"] if search else 0


def report_version(case: Case, version: str) -> bool:
    """Print the row of one version, and say whether its verdict is the expected one."""
    with tempfile.TemporaryDirectory() as libraries, servers([case.server]):
        is_installed = install(case, version, Path(libraries))
        started = time.monotonic()
        suite = check(case, Path(libraries)) if is_installed else {"verdict": "error"}
        seconds = time.monotonic() - started
    variant = case.config or case.driver
    name = f"{case.name}:{variant}" if variant else case.name
    expected, actual = case.verdicts[version], suite["verdict"]
    row = _COLUMNS.format(name, version, expected, actual, found_after(suite), f"{seconds:.1f}")
    print(row, flush=True)
    return actual == expected


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real_bugs", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a folder; by default, all")
    known = sorted({case.name for case in CASES})
    names = parser.parse_args().names or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"there is no case {unknown[0]}; the cases are {', '.join(known)}")
    print(_COLUMNS.format("Case", "Version", "Expected", "Actual", "Found after", "Seconds"))
    cases = [case for case in CASES if case.name in names]
    as_expected = [report_version(case, version) for case in cases for version in case.verdicts]
    return int(not all(as_expected))


if __name__ == "__main__":
    sys.exit(main())
