"""What the releases a57b5d7 and ab8dd56 stored still opens. Only public ways in are used."""

import os
import shutil
import subprocess
import sys

import pytest

from stubs_support import invoke
from support import ROOT, run_json

DATA = ROOT / "tests" / "data"
COUNTS = {"restored": 48, "awaited": 48, "shelf": 48, "dice": 194, "tools": 8, "hand": 9}
"""The transitions or cases of each suite, as release a57b5d7 counted them, without `Cash`."""
NO_TLC = {"TLA2TOOLS_JAR": "absent.jar"}
PLANT_FAULTS = """
import pytest

@pytest.fixture(autouse=True)
def fault(request, monkeypatch):
    monkeypatch.setenv("FAULT", request.path.parent.name.partition("-")[2])
"""


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(DATA / "release-a57b5d7", tmp_path / "project")


@pytest.fixture
def office(tmp_path):
    return shutil.copytree(DATA / "release-ab8dd56", tmp_path / "office")


def run_pytest(project, *args, env=None):
    """What pytest printed."""
    command = [sys.executable, "-m", "pytest", "-q", "--tb=line", *args]
    env = os.environ | (env or {})
    return subprocess.run(command, cwd=project, env=env, capture_output=True, text=True).stdout


def test_the_suites_and_their_drivers(project):
    done = run_json(project, "check")
    assert done.returncode == 0, done.output
    assert {each["name"]: each["transitions"] for each in done.json["suites"]} == COUNTS
    exhaustive = [each["name"] for each in done.json["suites"] if each["exhaustive"]]
    assert exhaustive == ["restored", "awaited", "shelf", "hand"]
    assert "3 passed" in run_pytest(project, "test_hand_conformance.py")


def test_the_traces_replay_and_are_not_stale(project):
    done = run_json(project, "check", "--recorded", env=NO_TLC)
    assert done.returncode == 0 and "stale" not in done.output, done.output
    assert [each["transitions"] for each in done.json["suites"]] == [*COUNTS.values()][:-1]
    binding = "--impl", "shelves:Shelf", "--none", "Nothing", "--ignore", "log.last"
    traces = "traces/shelf.json", "traces/shelf.itf.json"
    faulty = run_json(project, "replay", *traces, *binding, env=NO_TLC | {"FAULT": "state"})
    assert [each["mismatches"][0]["action"] for each in faulty.json["suites"]] == ["Take", "Take"]


def test_the_lock_file(project):
    done = invoke(project, "lock", "Shelf.tla", "--against", "Shelf.lock.json")
    assert "It matches Shelf.lock.json (definitions: 5)" in done.output


def test_the_stubs_are_up_to_date_and_an_update_keeps_the_user_s_code(project):
    for spec, stubs in ("Shelf.tla", "shelf_stubs.py"), ("Hand.tla", "hand_impl.py"):
        done = invoke(project, "stubs", spec, "-o", stubs, "--check")
        assert done.returncode == 0, done.output
    spec, stubs = project / "Hand.tla", project / "hand_impl.py"
    spec.write_text(spec.read_text().replace("Limit == 2", "Limit == 3"))
    before = stubs.read_text()
    assert invoke(project, "stubs", "Hand.tla", "-o", "hand_impl.py").returncode == 0
    head, _, functions = stubs.read_text().partition("def may_draw")
    assert "LIMIT: int = 3" in head and functions == before.partition("def may_draw")[2]
    assert "the user's own comment" in functions and "# TODO(tlaconform): removed" in functions


def test_the_log(project):
    log = project / "shelf.jsonl"
    done = invoke(project, "validate", log.name, "Shelf.tla")
    assert "agree: Shelf allows shelf.jsonl, 4 lines" in done.output
    log.write_text(log.read_text().replace('"size": 1', '"size": 2'))
    assert "shelf.jsonl:4: " in invoke(project, "validate", log.name, "Shelf.tla").output


def test_the_marks_of_equivalent_mutants(project):
    done = run_json(project, "mutate", "hand", "--only", "Drawn")
    assert (done.returncode, done.json["bad_marks"]) == (0, []), done.output
    assert done.json["counts"]["equivalent"] == 2


@pytest.mark.parametrize(("release", "count"), [("project", 11), ("office", 7)])
def test_the_repro_tests_pass_on_the_mended_code_and_fail_on_the_faulty(request, release, count):
    folder = request.getfixturevalue(release)
    said = run_pytest(folder, "repro", env=NO_TLC)
    assert said.splitlines()[-1].startswith(f"{count} passed in"), said
    (folder / "repro" / "conftest.py").write_text(PLANT_FAULTS)
    said = run_pytest(folder, "repro", env=NO_TLC)
    assert said.splitlines()[-1].startswith(f"{count} failed in"), said


def test_traces_of_the_formats_1_to_3_replay_whole_and_are_not_stale(office):
    done = run_json(office, "check", "--recorded", env=NO_TLC)
    assert done.returncode == 0 and "stale" not in done.output, done.output
    checked = {each["name"]: (each["checked"], each["internal"]) for each in done.json["suites"]}
    assert checked == {"tally": (4, 0), "spool": (21, 3), "fees": (12, 0)}
    wrong_result = run_json(office, "check", "spool", "--recorded", env={"FAULT": "returned"})
    assert wrong_result.json["suites"][0]["mismatches"][0]["kind"] == "returned"


def test_the_itf_exports_of_ab8dd56_hold_their_graphs(office):
    exports = "traces/tally.itf.json", "behaviours"
    done = run_json(office, "replay", *exports, "--impl", "office:Tally", env=NO_TLC)
    assert done.returncode == 0, done.output
    assert [each["extent"] for each in done.json["suites"]] == ["complete", "sampled"]


def test_the_lock_file_of_ab8dd56_matches(office):
    done = invoke(office, "lock", "Spool.tla", "--against", "Spool.lock.json")
    assert "It matches Spool.lock.json (definitions: 4)" in done.output


def test_the_logs_of_ab8dd56_are_read_with_their_calls_and_results(office):
    assert (
        "allows plain.jsonl, 4 lines" in invoke(office, "validate", "plain.jsonl", "tally").output
    )
    for result, code in ("pages * 10", 0), ("pages", 1):
        done = invoke(office, "validate", "calls.jsonl", "Spool.tla", f"--returns=Submit={result}")
        assert done.returncode == code, done.output


def test_the_stubs_of_ab8dd56_are_up_to_date(office):
    for spec, stubs in ("Spool.tla", "spool_stubs.py"), ("Pair.tla", "pair_stubs.py"):
        done = invoke(office, "stubs", spec, "-o", stubs, "--check")
        assert done.returncode == 0, done.output
