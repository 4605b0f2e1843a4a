"""Code is never compared with a trace that its spec has left behind."""

import subprocess
import sys

import pytest

import tlaconform
from support import module, run, write

SPEC = r"""
    EXTENDS Naturals
    VARIABLE n
    Step == 1
    Init == n = 0
    Up == n < 2 /\ n' = n + 1
    Down == n > 0 /\ n' = n - 1
    Next == Up \/ Down
"""
FILES = {
    "C.tla": module("C", SPEC),
    "Small.cfg": "INIT Init NEXT Next",
    "pyproject.toml": """
        [tool.tlaconform.suites]
        c = { spec = "C.tla", config = "Small.cfg", impl = "stairs.py", trace = "traces/c.json" }
        alone = { impl = "stairs.py", trace = "traces/c.json" }
    """,
    "stairs.py": """
        class Stairs:
            returns = {"Up": "Step"}
            n = 0
            def up(self): self.n += 1; return 1
            def down(self): self.n -= 1
            def state(self): return {"n": self.n}
    """,
}
NO_TLC = {"TLA2TOOLS_JAR": "absent.jar"}
REPLAY = "replay", "--impl", "stairs.py"


@pytest.fixture
def project(tmp_path):
    assert run(write(tmp_path, FILES), "trace", "c").returncode == 0
    return tmp_path


def edit(project, before, after):
    assert before in SPEC
    write(project, {"C.tla": module("C", SPEC.replace(before, after))})


def test_a_stale_trace_is_an_error_by_each_way_in(project, monkeypatch):
    assert run(project, "trace", "c", "--itf", "-o", "behaviours/").returncode == 0
    edit(project, "n' = n - 1", "n' = 0")
    for words in (
        ("check", "c", "--recorded"),
        ("check", "alone"),
        (*REPLAY, "traces/c.json"),
        (*REPLAY, "traces/c.json", "--spec", "C.tla"),
        (*REPLAY, "behaviours"),
    ):
        done = run(project, *words)
        assert (done.returncode, "is stale" in done.stderr) == (2, True), done.output
    monkeypatch.chdir(project)
    assert tlaconform.replay_traces("traces/c.json", impl="stairs.py")["verdict"] == "error"


def test_a_stale_trace_fails_a_test_though_the_suite_is_not_strict(project):
    edit(project, "n' = n - 1", "n' = 0")
    tests = 'from tlaconform.pytest_plugin import suite_tests\ntest_alone = suite_tests("alone")'
    write(project, {"test_alone.py": tests})
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert (done.returncode, "is stale" in done.stdout) == (1, True), done.stdout


def test_code_that_has_followed_the_spec_is_not_blamed_by_the_old_trace(project):
    edit(project, "n' = n - 1", "n' = 0")
    write(project, {"stairs.py": FILES["stairs.py"].replace("-= 1", "= 0")})
    done = run(project, "check", "c", "--recorded", env=NO_TLC)
    assert done.returncode == 2 and "MISMATCH" not in done.output
    assert "renew it with `tlaconform trace c`" in done.stderr


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Step == 1", "Step == 2"),
        ("Next == Up", r"Never == FALSE /\ n' = n Next == Never \/ Up"),
    ],
    ids=["a result", "a disabled call"],
)
def test_the_same_transitions_do_not_make_a_trace_fresh(project, before, after):
    edit(project, before, after)
    assert "is stale" in run(project, "check", "c", "--recorded").stderr


def test_a_trace_that_is_still_right_is_replayed(project):
    edit(project, "n > 0", "(* not at the foot *) (n > 0)")
    assert run(project, *REPLAY, "traces/c.json", "--spec", "C.tla", env=NO_TLC).returncode == 0
    edit(project, "n > 0", "n # 0")
    assert run(project, "check", "c", "--recorded").returncode == 0
    assert run(project, "check", "c", "--recorded", env=NO_TLC).returncode == 2
