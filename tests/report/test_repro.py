"""Each written test fails while its fault is there, and passes once it is mended."""

import json
import os
import runpy
import shutil
import subprocess
import sys

import pytest
from hypothesis import given, settings

from tlaconform.report.repro.literals import literal
from tlaconform.repro import tla
from tlaconform.values.from_python import PythonReader
from value_strategies import values

FAULTS = [
    ("shelf", "init", "init"),
    ("shelf", "unmade", "exception"),
    ("shelf", "state", "state"),
    ("shelf", "history", "state"),
    ("shelf", "hostile value", "state"),
    ("shelf", "exception", "exception"),
    ("shelf", "unreadable", "exception"),
    ("shelf", "wrong refusal", "exception"),
    ("shelf", "close", "exception"),
    ("shelf", "unimplemented", "unimplemented"),
    ("shelf", "refused", "refused"),
    ("shelf", "accepted", "accepted"),
    ("shelf", "changed", "changed"),
    ("restored", "restore", "init"),
    ("restored", "state", "state"),
    ("restored", "accepted", "accepted"),
    ("restored", "close", "exception"),
    ("awaited", "state", "state"),
    ("awaited", "changed", "changed"),
    ("dice", "roll", "state"),
    ("dice", "score", "state"),
    ("dice", "tip", "state"),
    ("dice", "name", "state"),
    ("dice", "cash", "state"),
    ("outer", "score", "state"),
    ("told", "bias", "state"),
    ("tools", "limit", "result"),
    ("tools", "keep", "result"),
    ("tools", "first", "exception"),
    ("tools", "owner", "result"),
    ("tools", "describe", "result"),
    ("tools", "echo", "result"),
]


def outcomes(project):
    found = set()
    for file in (project / "repro").glob("*.py"):
        (test,) = (v for name, v in runpy.run_path(str(file)).items() if name.startswith("test_"))
        try:
            test()
            found.add("passed")
        except pytest.skip.Exception:
            found.add("skipped")
        except (pytest.fail.Exception, Exception):
            found.add("failed")
    return found


@pytest.mark.parametrize(("suite", "fault", "kind"), FAULTS)
def test_fails_until_the_fault_is_mended(project, check, monkeypatch, suite, fault, kind):
    assert check(fault, suite, "--repro", "repro", "--json", "out.json") == 1
    mismatches = json.loads((project / "out.json").read_text())["suites"][0]["mismatches"]
    assert kind in {each["kind"] for each in mismatches}
    assert len([*(project / "repro").iterdir()]) == len(mismatches)
    assert outcomes(project) == {"failed"}
    monkeypatch.setenv("FAULT", "")
    assert outcomes(project) == {"passed"}


def test_any_allowed_result_mends_it(project, check, monkeypatch):
    check("roll", "dice", "--repro", "repro")
    monkeypatch.setenv("FAULT", "")
    for face in range(1, 10):
        monkeypatch.setenv("ROLL", str(face))
        assert outcomes(project) == {"passed" if face <= 8 else "failed"}


def test_a_hidden_variable_may_be_chosen_otherwise(project, check, monkeypatch):
    check("score", "dice", "--repro", "repro")
    monkeypatch.setenv("FAULT", "")
    monkeypatch.setenv("BIAS", "100")
    assert outcomes(project) == {"passed"}


def test_code_that_goes_another_way_skips(project, check, monkeypatch):
    monkeypatch.setenv("ROLL", "2")
    check("tip", "dice", "--repro", "repro")
    monkeypatch.setenv("ROLL", "3")
    assert outcomes(project) == {"skipped"}


def test_hiding_the_variable_does_not_mend_it(project, check, monkeypatch):
    check("state", "shelf", "--repro", "repro")
    driver = sys.modules["shelves"].Shelf
    monkeypatch.setattr(driver, "state", lambda self: {"log": {"size": len(self.entries)}})
    assert outcomes(project) == {"failed"}


def test_runs_under_pytest_with_only_the_code(project, check, tmp_path):
    check("state", "shelf", "--repro", "tests/repro")
    moved = project.rename(tmp_path / "moved") if os.name != "nt" else project
    for file in [*moved.glob("*.tla"), *moved.glob("*.cfg"), moved / "pyproject.toml"]:
        file.unlink()
    bare = {"TLACONFORM_CACHE_DIR": str(tmp_path / "cache"), "TLA2TOOLS_JAR": "absent.jar"}

    def run(fault):
        command = [sys.executable, "-m", "pytest", "-q", str(moved / "tests")]
        env = os.environ | bare | {"FAULT": fault}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    failed = run("state")
    assert failed.returncode == 1
    assert 'at lent E spec: b1 E code: "b2"' in " ".join(failed.stdout.split())
    assert run("").returncode == 0
    assert not (tmp_path / "cache").exists()


def test_reads_as_a_program(project, check):
    check("accepted", "shelf", "--repro", "repro")
    (file,) = (project / "repro").iterdir()
    assert """
    with code.start(state) as driver:
        driver.put(tla("b1"))
        driver.put(tla("b1"))
        with pytest.raises(code.rejects("Put", "Next")):
            driver.put(tla("b1"))
        code.expect(
""" in file.read_text()


def test_replaces_only_its_own_files(project, check):
    folder = project / "repro"
    check("state", "shelf", "--repro", folder)
    (file,) = folder.iterdir()
    original, saved = file.read_text(), file.stat().st_mtime_ns
    check("state", "shelf", "--repro", folder)
    assert [*folder.iterdir()] == [file] and file.stat().st_mtime_ns == saved
    for users in original + "# mine\n", "def test_mine(): ...\n":
        shutil.rmtree(folder)
        folder.mkdir()
        file.write_text(users)
        check("state", "shelf", "--repro", folder)
        assert {each.read_text() for each in folder.iterdir()} == {users, original}
        assert file.read_text() == users


@settings(max_examples=60)
@given(values)
def test_a_literal_reads_back_as_its_value(value):
    assert PythonReader(()).read(eval("\n".join(literal(value).lines()), {"tla": tla})) == value
