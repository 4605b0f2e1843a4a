"""Nodes through the command and through pytest: reports, repeats, errors, and what is left."""

import os
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

from nodes_support import spec_files
from support import ROOT, module, run, run_json, write

DRIVERS = """
    import os, sys, time
    from nodes_support import Counting

    class Good(Counting):
        nodes = "Workers"

    class Racy(Good):
        def node(self, id):
            for name in {"one", "two", "three", "four"}:  # the order must not vary
                (self.folder / name).exists()
            self.add() if os.environ.get("MENDED") else self.add_racily()

    class Restarts(Good):
        crashes = True

        def node(self, id):
            with open(self.folder / id, "a" if os.environ.get("MENDED") else "x"):
                time.sleep(1)

    class Hangs(Good):
        def node(self, id):
            while True:
                pass

    class Forks(Good):
        def node(self, id):
            os.fork()

    class Exits(Good):
        def node(self, id):
            os._exit(3)

    class Quits(Good):
        def node(self, id):
            sys.exit(1)

    class Misspelt(Good):
        crash = True

    class WrongKey(Good):
        def node_state(self, id):
            return {"phases": 1}

    class NoSuchSet(Good):
        nodes = "Worker"

    class Lingers(Good):
        def node(self, id):
            with open("pids", "a") as pids:
                print(os.getpid(), self.folder, file=pids)
            while True:
                pass
"""
ENV = {"PYTHONPATH": os.pathsep.join([str(ROOT / "tests"), os.environ.get("PYTHONPATH", "")])}


@pytest.fixture
def project(tmp_path):
    return write(tmp_path, spec_files("Count") | {"drivers.py": DRIVERS})


def check(project, driver, *options):
    return run_json(
        project, "check", "Count.tla", "--impl", f"drivers.py:{driver}", *options, env=ENV
    )


def pytest_in(project, *words, **env):
    command = [sys.executable, "-m", "pytest", "-q", *words]
    env = os.environ | ENV | env
    return subprocess.run(
        command, cwd=project, env=env, capture_output=True, text=True, check=False
    )


def without_times(mismatch):
    return [(each["thread"], each["event"], each["text"]) for each in mismatch["timeline"]]


def test_a_failure_has_lanes_and_repeats_from_its_command(project):
    done = check(project, "Racy", "--html", "a.html", "--junit", "a.xml")
    (mismatch,) = done.json["suites"][0]["mismatches"]
    assert done.returncode == 1
    (heading,) = (line for line in done.stdout.splitlines() if "| the spec" in line)
    assert [lane.strip() for lane in heading.split("|")] == ["node a", "node b", "the spec"]
    assert '| Add("' in done.stdout and "count' = count + 1" in done.stdout
    assert all(
        "no step explains this" in (project / name).read_text() for name in ("a.html", "a.xml")
    )
    again = run_json(project, *shlex.split(mismatch["repeat"])[1:], env=ENV).json["suites"][0]
    assert again["schedules"] == 1
    assert without_times(again["mismatches"][0]) == without_times(mismatch)


@pytest.mark.parametrize("driver", ["Racy", "Restarts"])
def test_a_repro_test_fails_until_the_code_is_mended(project, driver):
    assert check(project, driver, "--repro", "repro").returncode == 1
    (project / "Count.tla").unlink()
    assert "1 failed" in pytest_in(project, "repro").stdout
    assert "1 passed" in pytest_in(project, "repro", MENDED="1").stdout


def test_jobs_share_the_same_runs_and_shards_make_others(project):
    def counts(*options):
        (suite,) = check(project, "Good", "--schedules", 16, *options).json["suites"]
        return suite["verdict"], suite["schedules"], suite["checked"]

    assert counts("--jobs", 2) == counts("--jobs", 0) == ("agree", 16, 4)
    shards = (check(project, "Racy", "--shard", f"{n}/2").json["suites"][0] for n in (1, 2))
    assert len({suite["mismatches"][0]["repeat"] for suite in shards}) == 2


def test_under_xdist_each_batch_is_a_test(project):
    suites = (
        f'[tool.tlaconform.suites.{name}]\nspec = "Count.tla"\nimpl = "drivers.py:{name}"\n'
        "schedules = 40\n"
        for name in ("Good", "Racy")
    )
    tests = "from tlaconform.pytest_plugin import suite_tests\n"
    tests += 'test_good, test_racy = suite_tests("Good"), suite_tests("Racy")\n'
    write(project, {"pyproject.toml": "".join(suites), "test_nodes.py": tests})
    output = pytest_in(project, "-n2", "-rA").stdout
    assert output.count("PASSED test_nodes.py::test_good[runs-") == 8
    assert "FAILED test_nodes.py::test_racy[runs-" in output
    assert "variable" not in output


def test_with_a_budget_tlc_follows_nodes_through_an_infinite_model(project):
    spec = r"""
        EXTENDS Naturals
        VARIABLES count, phase
        Workers == {"a", "b"}
        Init == count = 0 /\ phase = [w \in Workers |-> "new"]
        Add(w) == count' = count + 1 /\ phase' = [phase EXCEPT ![w] = "done"]
        Next == \E w \in Workers : Add(w)
    """
    assert check(project, "Racy", "--budget", 20).returncode == 1
    write(project, {"Count.tla": module("Count", spec)})
    assert check(project, "Good", "--budget", 20, "--schedules", 8).returncode == 0
    assert check(project, "Racy", "--budget", 20).returncode == 1


def test_a_recorded_trace_serves_nodes(project):
    assert run(project, "trace", "Count.tla", "-o", "count.json").returncode == 0
    replay = "replay", "count.json", "--schedules", 40, "--impl"
    write(project, {"listed.py": DRIVERS.replace('"Workers"', '["a", "b"]')})
    assert run(project, *replay, "listed.py:Good", env=ENV).returncode == 0
    assert run(project, *replay, "listed.py:Racy", env=ENV).returncode == 1


@pytest.mark.parametrize(
    ("driver", "line", "words"),
    [
        ("Hangs", "", "node a hangs"),
        ("Forks", "os.fork()", "forks or replaces its process"),
        ("Exits", None, "node a has ended its process"),
        ("Quits", "sys.exit(1)", "sys.exit(1)"),
        ("Misspelt", "crash = True", "looks like `crashes`"),
        ("WrongKey", "", "no such variable"),
        ("NoSuchSet", 'nodes = "Worker"', "did you mean Workers"),
    ],
)
def test_a_node_that_cannot_be_checked_gets_a_message(project, driver, line, words):
    done = check(project, driver, "--timeout", 2 if driver == "Hangs" else 60)
    assert done.returncode == 2 and words in done.output, done.output
    if line is not None:
        number = done.json["suites"][0]["errors"][0]["line"]
        assert line in (project / "drivers.py").read_text().splitlines()[number - 1]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_behind_when_the_command_is_ended(project, ending):
    words = "check", "Count.tla", "--impl", "drivers.py:Lingers"
    pids, deadline = project / "pids", time.monotonic() + 120
    with subprocess.Popen(
        [sys.executable, "-m", "tlaconform", *words], cwd=project, env=os.environ | ENV
    ) as command:
        while not (pids.exists() and pids.read_text()):
            assert command.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        family = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(ending)

    def is_any_left():
        folder = pids.read_text().split()[1]
        return os.path.exists(os.path.dirname(folder)) or any(map(_runs, family))

    while is_any_left():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def _runs(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
