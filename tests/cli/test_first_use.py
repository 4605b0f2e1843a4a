"""What a new user tries first, on the small inputs in `data/first-use`."""

import shutil
import tomllib

import pytest

from support import ROOT, run, run_json


@pytest.fixture
def inputs(tmp_path):
    return lambda name: shutil.copytree(ROOT / "tests/data/first-use" / name, tmp_path / name)


def suite_of(folder):
    project = tomllib.loads((folder / "pyproject.toml").read_text())
    (keys,) = project["tool"]["tlaconform"]["suites"].values()
    return keys


def methods(file):
    lines = file.read_text().splitlines()
    return [line[8:].partition("(")[0] for line in lines if line.startswith("    def ")]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("python-312", "check A.tla --cases ACases.tla --impl a.py"),
        ("helper-as-action", "check Desk.tla --impl by_hand.py"),
        ("overridden-action", "check MCTill.tla --impl till.py"),
        ("overridden-action", "validate run.jsonl MCTill.tla"),
        ("lost-except", "check Row.tla --cases RowCases.tla --impl row.py"),
    ],
)
def test_correct_code_agrees(inputs, name, command):
    done = run_json(inputs(name), *command.split())
    assert (done.returncode, done.json["verdict"]) == (0, "agree"), done.output
    assert all(each["exhaustive"] for each in done.json.get("suites", ()))


def test_the_skeleton_has_the_actions_and_not_their_helpers(inputs):
    folder = inputs("helper-as-action")
    assert run(folder, "init", "Desk.tla").returncode == 0
    assert methods(folder / "desk_driver.py") == ["__init__", "file", "solve", "state"]


def test_a_branch_that_changes_nothing_is_checked_only_if_code_runs(inputs):
    folder = inputs("branch-never-called")
    assert run(folder, "init", "Seat.tla").returncode == 0
    assert methods(folder / "seat_driver.py") == ["__init__", "book", "state"]
    (suite,) = run_json(folder, "check", "--impl", "seat_book.py").json["suites"]
    assert [each["action"] for each in suite["mismatches"]] == ["Book"]
    (suite,) = run_json(folder, "check", "--impl", "seat_give.py").json["suites"]
    assert (suite["exhaustive"], suite["checked"], suite["transitions"]) == (False, 2, 4)


def test_a_primed_argument_loses_no_step(inputs):
    done = run_json(inputs("lazy-value"), "check", "Die.tla", "--impl", "die.py")
    (suite,) = done.json["suites"]
    assert (done.returncode, [each["action"] for each in suite["mismatches"]]) == (1, ["Throw"])


def test_init_takes_the_option_that_its_error_names(inputs):
    folder = inputs("init-library")
    assert "--library" in run(folder, "init", "Dial.tla").stderr
    assert run(folder, "init", "Dial.tla", "--library", "lib").returncode == 0
    assert suite_of(folder)["library"] == ["lib"]
    assert "complete, 3 states" in run(folder, "trace", "-o", "dial.json").stdout


def test_a_guess_meets_the_assumption(inputs):
    folder = inputs("init-guess")
    assert run(folder, "init", "Fan.tla").returncode == 0
    assert run(folder, "trace", "-o", "fan.json").returncode == 0


def test_an_infinite_model_gets_a_bound_and_a_note(inputs):
    folder = inputs("init-unbounded")
    done = run(folder, "init", "Lamp.tla")
    assert f"max-states = {suite_of(folder)['max-states']}" in done.stdout


@pytest.mark.parametrize(
    ("name", "spec", "states"),
    [
        ("embedded-config", "Bundle.tla", 3),
        ("untranslated-pluscal", "C.tla", 2),
        ("config-names", "C.tla", 1),
    ],
)
def test_tlc_explores_the_files_as_they_are(inputs, name, spec, states):
    folder = inputs(name)
    before = {file: file.read_bytes() for file in folder.iterdir()}
    done = run_json(folder, "trace", spec, "-o", "trace.json")
    assert (done.returncode, done.json["suites"][0]["states"]) == (0, states), done.output
    assert all(file.read_bytes() == data for file, data in before.items())
    assert len([*folder.iterdir()]) == len(before) + 2
