"""The code that is checked is the user's own, whatever else has a module of the same name."""

import os
import py_compile
import subprocess
import sys

import pytest

import tlaconform
from support import module, run, write

SPEC = """
    EXTENDS Naturals
    VARIABLE n
    Init == n = 0
    Inc == n < 3 /\\ n' = n + 1
    Dec == n > 0 /\\ n' = n - 1
    Next == Inc \\/ Dec
"""
RIGHT, WRONG = "def lower(n): return n - 1\n", "def lower(n): return n * 0\n"


def driver(head="", body="from counter import lower"):
    """A driver that gets `lower` from its first lines, or else only as it is called."""
    return f"""{head}
class Driver:
    def __init__(self): self.n = 0
    def inc(self): self.n += 1
    def state(self): return {{"n": self.n}}
    def dec(self):
        {"pass" if head else body}
        self.n = lower(self.n)
"""


EAGER, LAZY = driver("from counter import lower"), driver()


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    files = {"C.tla": module("C", SPEC), "C.cfg": "INIT Init NEXT Next"}
    folder = write(tmp_path_factory.mktemp("counter"), files)
    assert run(folder, "trace", "C.tla", "-o", "c.json").returncode == 0
    return folder / "c.json"


@pytest.fixture
def verdict(trace, tmp_path, monkeypatch):
    """Checks a target in this process. The modules that it imports end with the test."""

    def of(impl, **options):
        path = [*sys.path]
        (suite,) = tlaconform.replay_traces(trace, impl=impl, walks=1, **options)["suites"]
        assert sys.path == path
        return suite["errors"][0]["message"] if suite["errors"] else suite["verdict"]

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield of
    for name in ("counter", "base", "shop", "shop.counter", "shop.driver", "driver"):
        sys.modules.pop(name, None)


ON_PATH = "import os, sys\nsys.path.{}os.path.dirname(__file__) + '/lib')\n"
LAYOUTS = {
    "beside": {"driver.py": EAGER, "counter.py": None},
    "lazy": {"driver.py": LAZY, "counter.py": None},
    "package": {
        "driver.py": driver("from shop import lower"),
        "shop/__init__.py": "from .counter import lower",
        "shop/counter.py": None,
    },
    "namespace": {
        "driver.py": driver(body="from shop.counter import lower"),
        "shop/counter.py": None,
    },
    "shared base": {
        "driver.py": "from base import Driver",
        "../base.py": EAGER,
        "counter.py": None,
    },
    "inserted": {"driver.py": ON_PATH.format("insert(0, ") + EAGER, "lib/counter.py": None},
    "appended": {"driver.py": ON_PATH.format("append(") + LAZY, "lib/counter.py": None},
}


def two_suites(folder, layout):
    """The code in `a` is right, and that in `b` is wrong."""
    for name, code in ("a", RIGHT), ("b", WRONG):
        write(folder / name, {file: text or code for file, text in LAYOUTS[layout].items()})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_suite_gets_its_own_module_of_a_name(verdict, tmp_path, layout):
    two_suites(tmp_path, layout)
    verdicts = [verdict(f"{name}/driver.py") for name in "abab"]
    assert verdicts == ["agree", "disagree"] * 2


@pytest.mark.parametrize("layout", ["beside", "shared base", "inserted"])
def test_a_module_that_the_caller_has_imported_stays_the_callers(verdict, tmp_path, layout):
    two_suites(tmp_path, layout)
    write(tmp_path, {"own/counter.py": RIGHT})
    sys.path[:0] = [str(tmp_path / "own"), str(tmp_path)]
    own = __import__("counter")
    if layout == "shared base":
        __import__("base")
    assert verdict("b/driver.py") == "disagree"
    assert sys.modules["counter"] is own


def test_a_module_that_a_test_patches_is_the_one_that_runs(verdict, tmp_path):
    write(tmp_path, {"a/driver.py": LAZY, "b/driver.py": LAZY, "counter.py": WRONG})
    assert verdict("a/driver.py") == "disagree"
    sys.path.insert(0, str(tmp_path))
    __import__("counter").lower = lambda n: n - 1
    assert [verdict("b/driver.py"), verdict("a/driver.py")] == ["agree", "agree"]


def test_an_edit_counts_though_bytecode_and_an_earlier_call_have_the_old_code(verdict, tmp_path):
    file = write(tmp_path, {"driver.py": EAGER, "counter.py": RIGHT}) / "counter.py"
    py_compile.compile(file)
    assert verdict("driver.py") == "agree"
    saved = file.stat().st_mtime_ns
    file.write_text(WRONG)
    os.utime(file, ns=(saved, saved))
    assert verdict("driver.py") == "disagree"


@pytest.mark.parametrize(("code", "expected"), [(RIGHT, "agree"), (WRONG, "disagree")])
def test_the_project_comes_before_an_installed_copy(verdict, tmp_path, code, expected):
    package = {"shop/__init__.py": "", "shop/driver.py": driver("from shop.counter import lower")}
    write(tmp_path / "src", package | {"shop/counter.py": code})
    sys.path.append(str(write(tmp_path / "site-packages", package | {"shop/counter.py": RIGHT})))
    installed = __import__("shop.driver")
    assert verdict("shop.driver") == expected
    assert sys.modules["shop"] is installed


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("queue.py", driver("from queue import lower")),
        ("queue.py", driver(body="import queue; lower = queue.lower")),
        ("random.py", driver("import importlib; lower = importlib.import_module('random').lower")),
        ("email/utils.py", driver("import email.utils; lower = email.utils.lower")),
        ("click.py", driver("from click import lower")),
    ],
)
def test_the_users_namesake_of_a_librarys_module_runs(verdict, tmp_path, file, text):
    for name, code in ("a", RIGHT), ("b", WRONG):
        files = {"email/__init__.py": ""} if "/" in file else {}
        write(tmp_path / name, files | {"driver.py": text, file: code})
    assert [verdict("a/driver.py", concurrent=1, schedules=1), verdict("b/driver.py")] == [
        "agree",
        "disagree",
    ]
    assert hasattr(sys.modules["queue"], "SimpleQueue")


def test_a_module_gets_the_library_that_it_or_its_neighbour_is_named_after(verdict, tmp_path):
    uses_library = "import queue\ndef lower(n): return queue.Queue(n - 1).maxsize\n"
    write(tmp_path, {"a/queue.py": driver(uses_library), "b/queue.py": ""})
    assert verdict("a/queue.py") == "agree"
    files = {"driver.py": driver("from shop.counter import lower"), "counter.py": uses_library}
    write(tmp_path / "shop", files | {"queue.py": ""})
    assert verdict("shop/driver.py") == "agree"
    write(tmp_path, {"b/driver.py": driver(uses_library)})
    assert "hides the library's module queue" in verdict("b/driver.py")


def test_each_converter_gets_its_own_module_of_a_name(verdict, trace, tmp_path):
    converter = """
        def convert(line):
            from counter import lower
            return {"state": {"n": lower(line["next"])}}
    """
    log = "".join(f'{{"next": {n}}}\n' for n in (1, 2, 3))
    write(tmp_path, {"a/counter.py": RIGHT, "b/counter.py": "def lower(n): return 3 - n"})
    write(tmp_path, {"a/driver.py": converter, "b/driver.py": converter, "run.jsonl": log})
    spec = trace.with_name("C.tla")
    results = (
        tlaconform.validate("run.jsonl", spec, convert=f"{e}/driver.py:convert") for e in "ab"
    )
    assert [result["verdict"] for result in results] == ["agree", "disagree"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_worker_runs_the_users_namesakes_and_its_own_libraries(trace, tmp_path, method):
    files = {"driver.py": driver("from queue import lower"), "queue.py": WRONG}
    write(tmp_path, files | dict.fromkeys(["selectors.py", "json.py"], "raise SystemExit(3)"))
    environment = {"TLACONFORM_START_METHOD": method}
    done = run(tmp_path, "replay", trace, "--impl", "driver.py", env=environment)
    assert done.returncode == 1 and "MISMATCH Dec" in done.stdout, done.output


def test_suites_and_repro_tests_that_take_turns_under_pytest_keep_their_modules(trace, tmp_path):
    two_suites(tmp_path, "lazy")
    suite = '[tool.tlaconform.suites.{0}]\ntrace = "{1}"\nimpl = "{0}/driver.py"\n'
    tests = "from tlaconform.pytest_plugin import suite_tests\n"
    tests += "test_a, test_b = suite_tests('a'), suite_tests('b')"
    by_piece = "def pytest_collection_modifyitems(items): items.sort(key=lambda i: i.name[6:])"
    files = {"test_all.py": tests, "conftest.py": by_piece}
    suites = "".join(suite.format(name, trace.as_posix()) for name in "ab")
    write(tmp_path, files | {"pyproject.toml": suites})
    assert run(tmp_path, "check", "--recorded", "--jobs", 0, "--repro", "repro").returncode == 1
    command = [sys.executable, "-m", "pytest", "-rA", "--tb=no", "-p", "no:cacheprovider"]
    lines = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.split("\n")
    outcomes = [line.split()[:2] for line in lines if line.startswith(("PASSED", "FAILED"))]
    assert len(outcomes) >= 5
    assert all((outcome == "PASSED") == ("::test_a[" in name) for outcome, name in outcomes)
