"""`returns` and `internal` under each way to run a check."""

import json
import shlex
import subprocess
import sys

import pytest

import tlaconform
from models import DESK, QUEUE, SPOOL, QueueDriver
from support import ROOT, run, run_json, write

ENV = {"PYTHONPATH": str(ROOT / "tests")}
CASES = {
    "returns": (DESK, "ShownDesk", "WrongTicket", 'none = "Nobody"'),
    "internal": (SPOOL, "LazySpool", "ReversingSpool", ""),
}


class Project:
    """One suite, whose driver can be made faulty."""

    def __init__(self, folder, spec, right, faulty, keys):
        self.folder, self._names = folder, {False: right, True: faulty}
        suite = (
            f"spec = {json.dumps(str(spec))}\nimpl = 'driver.py'\ntrace = 'trace.json'\nwalks = 2"
        )
        write(folder, {"pyproject.toml": f"[tool.tlaconform.suites.s]\n{suite}\n{keys}\n"})
        self.use(faulty=False)

    def use(self, *, faulty):
        text = f"import models\nclass Driver(models.{self._names[faulty]}): pass\n"
        write(self.folder, {"driver.py": text})

    def run(self, *args):
        return run(self.folder, *args, env=ENV)

    def pytest(self, *args):
        words = [
            sys.executable,
            "-B",
            "-m",
            "pytest",
            "-q",
            "-o",
            f"pythonpath={ROOT / 'tests'}",
            *args,
        ]
        return subprocess.run(words, cwd=self.folder, capture_output=True, text=True, check=False)


@pytest.fixture(params=CASES)
def project(request, tmp_path):
    return Project(tmp_path, *CASES[request.param])


def test_a_budget_with_two_workers(project):
    assert project.run("check", "--budget", 20, "--jobs", 2).returncode == 0
    project.use(faulty=True)
    done = project.run("check", "--budget", 20, "--jobs", 2)
    assert done.returncode == 1 and "why: " in done.stdout


def test_a_trace_holds_what_the_driver_declares(project):
    assert project.run("trace").returncode == 0
    assert project.run("check", "--recorded").returncode == 0
    project.use(faulty=True)
    done = run_json(project.folder, "check", "--recorded", env=ENV)
    assert done.returncode == 1 and done.json["suites"][0]["mismatches"][0]["why"] == []


def test_the_repeat_command_and_the_repro_tests_fail_until_the_code_is_mended(project):
    project.use(faulty=True)
    done = run_json(project.folder, "check", "--repro", "repro", "--html", "page.html", env=ENV)
    assert 'class="why"' in (project.folder / "page.html").read_text(encoding="utf-8")
    repeat = shlex.split(done.json["suites"][0]["mismatches"][0]["repeat"])
    assert project.run(*repeat[1:]).returncode == 1
    failing = project.pytest("repro")
    assert failing.returncode == 1 and "passed" not in failing.stdout, failing.stdout
    project.use(faulty=False)
    passing = project.pytest("repro")
    assert passing.returncode == 0 and "skipped" not in passing.stdout, passing.stdout


def test_under_pytest(project):
    text = "from tlaconform.pytest_plugin import suite_tests\ntest_s = suite_tests('s')\n"
    write(project.folder, {"test_s.py": text})
    assert project.pytest().returncode == 0
    project.use(faulty=True)
    done = project.pytest("-n", "1")
    assert done.returncode == 1 and "why: " in done.stdout, done.stdout


def test_a_trace_without_the_results_is_no_agreement(tmp_path):
    project = Project(tmp_path, *CASES["returns"])
    assert project.run("trace", DESK, "-o", "trace.json").returncode == 0
    done = project.run("check", "--recorded")
    assert done.returncode == 2 and "the trace does not hold the values" in done.stderr

    options = ["--returns", "Open=Cardinality( waiting' )", "--returns", "Take=ticket"]
    options += [
        "--returns",
        "Solve=[ticket |-> own, by |-> clerk]",
        "--returns",
        "Ask=owner[ticket]",
    ]
    assert project.run("trace", DESK, "-o", "trace.json", *options).returncode == 0
    assert project.run("check", "--recorded").returncode == 0


def test_a_bad_key_of_a_suite_is_pointed_at(tmp_path):
    project = Project(tmp_path, SPOOL, "LazySpool", "", 'returns = { Reed = "disk" }')
    done = project.run("check")
    assert done.returncode == 2
    assert "pyproject.toml:6: in `returns` for Reed, the spec has no such action" in done.stderr


def test_another_tools_trace_gets_its_results_from_the_spec(tmp_path):
    states = [([], 0), ([1], 0), ([], 1)]
    itf = {"vars": ["items", "got"], "states": [{"items": a, "got": b} for a, b in states]}
    file = write(tmp_path, {"run.itf.json": json.dumps(itf)}) / "run.itf.json"

    def verdict(result):
        members = {
            "returns": {"Get": "Head(items)"},
            "get": lambda self: QueueDriver.get(self) or result,
        }
        driver = type("Driver", (QueueDriver,), members)
        return tlaconform.replay_traces(file, impl=driver, spec=QUEUE)["verdict"]

    assert (verdict(1), verdict(2)) == ("agree", "disagree")
