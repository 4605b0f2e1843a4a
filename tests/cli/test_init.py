import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from stubs_support import filled_in, invoke
from support import ROOT, module, run, write

QUEUE = r"""
    EXTENDS Naturals, Sequences
    CONSTANTS Size, Items
    ASSUME Size > 0 /\ Size <= 2
    VARIABLE items
    Nothing == CHOOSE x : x \notin Items
    Init == items = <<>>
    Put(item) == Len(items) < Size /\ item # Nothing /\ items' = Append(items, item)
    Get == items # <<>> /\ items' = Tail(items)
    Next == Get \/ \E item \in Items : Put(item)
    Spec == Init /\ [][Next]_items
"""
SUITES = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["tlaconform"]["suites"]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def suites(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())["tool"]["tlaconform"]["suites"]


def test_a_machine_fails_until_its_driver_is_filled_in(tmp_path):
    mine = b"# mine\r\n[project]\r\nname = 'x'"
    write(tmp_path, {"specs/Queue.tla": module("Queue", QUEUE)})
    (tmp_path / "pyproject.toml").write_bytes(mine)
    done = invoke(tmp_path, "init", "specs/Queue.tla")
    assert done.returncode == 0
    assert (tmp_path / "pyproject.toml").read_bytes().startswith(mine + b"\r\n")
    assert 'suite_tests("queue")' in (tmp_path / "test_queue_conformance.py").read_text()

    fresh = run(tmp_path, "check", "--jobs", "0")
    assert fresh.returncode == 1
    assert "unimplemented: __init__, get, put, state" in fresh.output

    driver = tmp_path / "queue_driver.py"
    driver.write_text(
        filled_in(
            driver.read_text(),
            __init__='self.items = list(state["items"])',
            put="self.items.append(item)",
            get="del self.items[0]",
            state='return {"items": tuple(self.items)}',
        )
    )
    assert run(tmp_path, "check", "--jobs", "0").returncode == 0
    before = contents(tmp_path)
    assert invoke(tmp_path, "init", "specs/Queue.tla").returncode == 0
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("body", "stub"),
    [
        ("CONSTANT N\nLimit == N + 1\nFits(n) == n < Limit", "fits"),
        ("Limit == 3\na ++ b == a + b", "plus_plus"),
        (
            "CONSTANTS S, Boss, Teams, Nil\nVARIABLE x\n"
            "ASSUME Boss \\in S /\\ \\A t \\in Teams : t \\subseteq S\n"
            "Init == x = Nil\nNext == x = Nil /\\ x' = 1",
            "next",
        ),
        ("VARIABLE x\nInit == x = 0\nNext == x' = x + 1", "next"),
    ],
)
def test_a_fresh_project_lists_its_stubs_and_does_not_pass(tmp_path, body, stub):
    write(tmp_path, {"M.tla": module("M", "EXTENDS Naturals\n" + body)})
    assert invoke(tmp_path, "init", "M.tla").returncode == 0
    done = run(tmp_path, "check", "--jobs", "0")
    assert done.returncode != 0, done.output
    assert any("unimplemented" in line and stub in line for line in done.output.splitlines())


def test_files_and_suites_that_exist_stay(tmp_path):
    other = '[tool.tlaconform.suites.m]\nspec = "Other.tla"\nimpl = "other"\n'
    files = {"MCases.tla": module("MCases", "EXTENDS M"), "m_2_impl.py": "mine = 1"}
    write(tmp_path, files | {"M.tla": module("M", "F(a) == ~a"), "pyproject.toml": other})
    done = invoke(tmp_path, "init", "M.tla")
    assert "kept m_2_impl.py" in done.output
    assert all((tmp_path / name).read_text() == text for name, text in files.items())
    assert [*suites(tmp_path)] == ["m", "m_2"]


@pytest.mark.parametrize(
    ("files", "args", "message"),
    [
        ({}, [], "either a spec or --example"),
        ({}, ["M.tla"], "cannot read this file"),
        ({}, ["--example", "../setup"], "there is no example"),
        ({"M.tla": module("M", "")}, ["M.tla"], "nothing to implement"),
        ({"M.tla": module("M", "VARIABLE x")}, ["M.tla", "--action", "Go"], "no such definition"),
        ({}, ["--example", "setup", "--jar", "a.jar"], "takes no other option"),
        ({"pyproject.toml": "[broken"}, ["--example", "setup"], "not valid TOML"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, files, args, message):
    before = contents(write(tmp_path, files))
    done = invoke(tmp_path, "init", *args)
    assert (done.returncode, message in done.stderr) == (2, True), done.output
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", sorted({suite.partition("-")[0] for suite in SUITES}))
def test_an_example_brings_all_that_its_suites_name(tmp_path, name):
    assert invoke(tmp_path, "init", "--example", name).returncode == 0
    assert [*suites(tmp_path)] == [each for each in SUITES if each.partition("-")[0] == name]
    for keys in suites(tmp_path).values():
        paths = [keys[key] for key in ("spec", "config", "cases", "trace") if key in keys]
        if "logs" in keys:
            assert all(any(map(Path.is_file, tmp_path.glob(each))) for each in keys["logs"])
        else:
            paths.append(keys["impl"].partition(":")[0].replace(".", "/") + ".py")
        assert all((tmp_path / each).is_file() for each in paths)


def test_an_example_passes_under_pytest(tmp_path):
    invoke(tmp_path, "init", "--example", "setup")
    command = [sys.executable, "-m", "pytest", "-q", "-k", "setup_operators"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) >= 40
