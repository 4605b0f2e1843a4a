import shutil
import subprocess
import sys

import pytest

from models import SPECS
from support import ROOT, module, run, write

PROJECT = """
    [tool.tlaconform.suites.queue]
    spec = "specs/Queue.tla"
    config = "specs/LongQueue.cfg"
    impl = "drivers:{}"

    [tool.tlaconform.suites.arith]
    spec = "specs/Arith.tla"
    cases = "specs/ArithCases.tla"
    impl = "arith"
    never = ["Twice", "Pair"]
"""
FILES = {
    "drivers.py": """
        from models import QueueDriver, Stack

        class Logging(QueueDriver):
            def __init__(self, state, constants, tmp_path, flavour):
                super().__init__(state, constants)
                assert tmp_path.is_dir() and flavour in "ab"
    """,
    "arith.py": "def is_even(n):\n    return n % 2 == 0\n\ndef share(a, b):\n    return a // b\n",
    "test_suites.py": """
        import pytest
        from tlaconform.pytest_plugin import suite_tests

        @pytest.fixture(params="ab")
        def flavour(request):
            return request.param

        test_queue = suite_tests("queue")

        class TestInAClass:
            test_arith = suite_tests("arith")
    """,
}


@pytest.fixture
def pytest_with(tmp_path):
    shutil.copytree(SPECS, tmp_path / "specs")
    shutil.copy(ROOT / "tests" / "models.py", tmp_path)

    def run(driver, *args, prefix=()):
        write(tmp_path, FILES | {"pyproject.toml": PROJECT.format(driver)})
        command = [sys.executable, *prefix, "-m", "pytest", "-v", "-p", "no:cacheprovider", *args]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def test_a_suite_is_ordinary_tests_under_coverage_and_junit(pytest_with, tmp_path):
    done = pytest_with("QueueDriver", "--junitxml=out.xml", prefix=["-m", "coverage", "run"])
    assert done.returncode == 0, done.stdout
    for line in ("test_queue[paths-1] PASSED", "test_arith[Pair] SKIPPED", "1,524 of 1,524"):
        assert line in done.stdout
    assert "  not checked: what `never` names: Twice, Pair\n" in done.stdout  # in full, under -v
    assert 'name="test_arith[IsEven]"' in (tmp_path / "out.xml").read_text()
    command = [sys.executable, "-m", "coverage", "report", "--include=arith.py", "--fail-under=100"]
    assert subprocess.run(command, cwd=tmp_path, check=False).returncode == 0


def test_a_fault_fails_with_its_mismatch_and_k_selects(pytest_with):
    done = pytest_with("Stack", "-k", "paths-1 or IsEven")
    assert "MISMATCH Get" in done.stdout and "1 failed, 1 passed" in done.stdout


def test_the_driver_gets_fixtures_also_parametrised_ones(pytest_with):
    done = pytest_with("Logging", "-k", "walks-1")
    assert done.returncode == 0 and "2 passed" in done.stdout


def test_a_suite_that_cannot_run_fails_a_test_and_spares_the_others(pytest_with):
    done = pytest_with("Absent")
    assert "drivers has no Absent" in done.stdout and "1 failed, 2 passed" in done.stdout


def test_under_xdist_only_the_controller_needs_tlc(pytest_with, tmp_path):
    no_tlc = "import os\nif 'PYTEST_XDIST_WORKER' in os.environ:\n"
    write(tmp_path, {"conftest.py": no_tlc + "    os.environ['TLA2TOOLS_JAR'] = 'absent.jar'\n"})
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTEST_XDIST_WORKER", raising=False)
        patch.setenv("TLACONFORM_CACHE_DIR", str(tmp_path / "cache"))
        done = pytest_with("QueueDriver", "-n", "2")
    assert done.returncode == 0, done.stdout
    assert "1,524 of 1,524" in done.stdout and "[gw1]" in done.stdout


@pytest.mark.parametrize("strict", ["false", "true"])
def test_the_summary_counts_what_check_counts(pytester, strict):
    """The code takes its second result only on a walk, which is another test than the tour."""
    spec = (
        "VARIABLE x\nInit == x = 0\nPick == x = 0 /\\ x' \\in {1, 2}\nReset == x # 0 /\\ x' = 0\n"
    )
    files = {
        "P.tla": module("P", spec + "Next == Pick \\/ Reset"),
        "P.cfg": "INIT Init NEXT Next",
        "round_robin.py": """
            class RoundRobin:
                x, last = 0, 2
                def pick(self): self.x = self.last = 3 - self.last
                def reset(self): self.x = 0
                def state(self): return {"x": self.x}
        """,
        "pyproject.toml": f"""
            [tool.tlaconform.suites.p]
            spec = "P.tla"
            impl = "round_robin.py"
            strict = {strict}
        """,
        "test_p.py": "from tlaconform.pytest_plugin import suite_tests\ntest_p = suite_tests('p')",
    }
    assert "4 of 4 transitions checked" in run(write(pytester.path, files), "check").stdout
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["p: 4 of 4 transitions checked", "  not checked: disabled calls"])


def test_pytest_rewrites_the_asserts_of_tests_and_not_ours(pytester):
    pytester.makepyfile("""
        import tlaconform.values.model

        def test_other():
            assert "@pytest_ar" in globals()
            assert "@pytest_ar" not in vars(tlaconform.values.model)
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_other_tests_may_keep_anything_in_their_user_properties(pytester):
    pytester.makepyfile("""
        def test_other(request):
            odd = ["text", 7, None, (1, 2, 3), {"a": 1}, ("tlaconform", 5), ("tlaconform", "mine")]
            request.node.user_properties.extend(odd)
    """)
    result = pytester.runpytest_subprocess()
    assert result.ret == 0 and not result.errlines
