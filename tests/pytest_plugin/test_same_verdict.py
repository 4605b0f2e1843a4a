"""The tests of a suite pass only if the command agrees, though each sees just a piece of it."""

import re
import subprocess
import sys

import pytest

from support import module, run_json, write

SPEC = r"""
    EXTENDS Naturals
    VARIABLES n, log
    Init == n = 0 /\ log = 0
    Inc == n < 3 /\ n' \in {n + 1, 9} /\ UNCHANGED log
    Reset == n = 9 /\ n' = 0 /\ UNCHANGED log
    Flush == log = 0 /\ log' = 1 /\ UNCHANGED n
    Purge == log = 1 /\ log' = 0 /\ UNCHANGED n
    Tidy == Flush \/ Purge
    Next == Inc \/ Reset \/ Tidy
"""
CODE = """
    class Base:
        n = log = 0
        def inc(self): self.n += 1
        def reset(self): self.n = 0
        def state(self): return {"n": self.n, "log": self.log}

    class NeverResets(Base):
        def flush(self): self.log = 1
        def purge(self): self.log = 0

    class Declared(NeverResets):
        never = {"Reset"}

    class NeverTidies(Base):
        never, internal = {"Reset"}, {"Tidy"}

    class Hides(Base):
        def inc(self): self.n = 9
        def flush(self): pass
        def purge(self): raise LookupError
        def state(self): return {"n": self.n}
        internal = {"Flush"}

    def double(x): return 2 * x
"""
OPERATORS = r"""
    EXTENDS Naturals
    Double(x) == 2 * x
    Triple(x) == 3 * x
    DoubleCases == {<<1>>}
    TripleCases == {<<1>>}
"""
VERDICTS = {"NeverResets": "error", "Declared": "agree", "NeverTidies": "error", "Hides": "error"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    machine = '[tool.tlaconform.suites.{0}]\nspec = "M.tla"\nimpl = "subject.py:{0}"\n'
    suites = "".join(map(machine.format, VERDICTS))
    suites += '[tool.tlaconform.suites.NoNext]\nspec = "M.tla"\nconfig = "NoNext.cfg"\n'
    suites += 'impl = "subject.py:Declared"\n'
    suites += '[tool.tlaconform.suites.Lacks]\nspec = "O.tla"\ncases = "O.tla"\nimpl = "subject.py"'
    expected = VERDICTS | {"NoNext": "error", "Lacks": "error"}
    tests = "from tlaconform.pytest_plugin import suite_tests\n"
    tests += "".join(f"test_{name} = suite_tests('{name}')\n" for name in expected)
    files = {"M.tla": module("M", SPEC), "M.cfg": "INIT Init NEXT Next", "subject.py": CODE}
    files |= {"O.tla": module("O", OPERATORS), "pyproject.toml": suites, "test_all.py": tests}
    files["NoNext.cfg"] = "INIT Init"
    folder = write(tmp_path_factory.mktemp("project"), files)
    done = run_json(folder, "check")
    verdicts = {suite["name"]: suite["verdict"] for suite in done.json["suites"]}
    assert verdicts == expected, done.output
    return folder, done.json["suites"]


@pytest.mark.parametrize("options", [[], ["-n", "1"]], ids=["plain", "xdist"])
def test_a_suite_fails_under_pytest_with_the_errors_of_the_command(project, options):
    folder, suites = project
    command = [sys.executable, "-m", "pytest", "-rfs", "-p", "no:cacheprovider", *options]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    failed = {*re.findall(r"^FAILED test_all.py::test_(\w+)", output, re.MULTILINE)}
    assert failed == {suite["name"] for suite in suites if suite["errors"]}, output
    assert all(error["message"] in output for suite in suites for error in suite["errors"]), output
