"""What counts as a change of text. None of this runs TLC."""

from pathlib import Path

import pytest

from support import module, run, run_json, write
from tlaconform.errors import TlaconformError
from tlaconform.revisions.diff import diff_modules


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compared(old, new):
    """Each side is the body of the module M, or the bodies of several modules by name."""
    for folder, side in ("old", old), ("new", new):
        bodies = {"M": side} if isinstance(side, str) else side
        write(Path(folder), {f"{name}.tla": module(name, body) for name, body in bodies.items()})
    diff = diff_modules("old/M.tla", "new/M.tla")
    found = {status: diff.names(status) for status in ("added", "removed", "changed")}
    return {key: names for key, names in (found | {"affected": diff.affected}).items() if names}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("A == 1\nB == {1} \\cup {2}", "B ==\n  {1} \\union ({2}) \\* both\n(* one *) A == 1"),
        ("A(x) == \\E y \\in x : y", "A(s) == \\E e \\in s : e"),
        ("A == TRUE /\\ FALSE", "A == /\\ TRUE\n     /\\ FALSE"),
        ("A == \\A x \\in {} : x", "A ≜ ∀ x ∈ {} : x"),
        ("CONSTANTS N, K\nVARIABLE x", "VARIABLE x\nCONSTANT K\nCONSTANT N"),
        ("EXTENDS Naturals, Sequences", "EXTENDS Sequences, Naturals"),
        ("ASSUME \\A x \\in {} : x\nASSUME TRUE", "ASSUME TRUE\nASSUME \\A y \\in {} : y"),
        ("THEOREM T == TRUE OBVIOUS", "THEOREM T == TRUE OMITTED"),
        (
            {"M": "EXTENDS Base\nA == 1", "Base": "B == 2"},
            {"M": "EXTENDS Base", "Base": "B == 2\nA == 1"},
        ),
    ],
)
def test_wording_is_no_change(old, new):
    assert compared(old, new) == {}


CHANNEL = "CONSTANT Size\nFull(n) == n = Size\nName == 1"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "LOCAL A == 1\nB == A\nC == B\nD == 1\nGone == 1",
            "LOCAL A == 2\nB == A\nC == B\nD == 1\nNew == 1",
            {"added": ["New"], "removed": ["Gone"], "changed": ["A"], "affected": ["B", "C"]},
        ),
        ("A(x, y) == <<x, y>>", "A(y, x) == <<x, y>>", {"changed": ["A"]}),
        ("A == 1", "LOCAL A == 1", {"changed": ["A"]}),
        ("CONSTANT N\nA == N", "VARIABLE N\nA == N", {"changed": ["N"], "affected": ["A"]}),
        ("CONSTANT N\nASSUME N = 1", "CONSTANT N\nASSUME N = 2", {"changed": ["ASSUME N = 2"]}),
        (
            "EXTENDS Naturals",
            "EXTENDS Integers",
            {"added": ["EXTENDS Integers"], "removed": ["EXTENDS Naturals"]},
        ),
        (
            {"M": "EXTENDS Base\nB == A", "Base": "A == 1"},
            {"M": "EXTENDS Base\nB == A", "Base": "A == 2"},
            {"changed": ["A"], "affected": ["B"]},
        ),
        (
            {"M": "EXTENDS Base\nLOCAL H == 1\nB == H", "Base": "LOCAL H == 1\nA == H"},
            {"M": "EXTENDS Base\nLOCAL H == 1\nB == H", "Base": "LOCAL H == 2\nA == H"},
            {"changed": ["Base!H"], "affected": ["A"]},
        ),
        (
            {"M": "INSTANCE C WITH Size <- 1\nA == Full(1)\nB == Name", "C": CHANNEL},
            {"M": "INSTANCE C WITH Size <- 2\nA == Full(1)\nB == Name", "C": CHANNEL},
            {"changed": ["INSTANCE C"], "affected": ["A", "Full"]},
        ),
        (
            "---- MODULE In ----\nA == 1\n====\nI == INSTANCE In\nB == I!A",
            "---- MODULE In ----\nA == 2\n====\nI == INSTANCE In\nB == I!A",
            {"changed": ["A"], "affected": ["B"]},
        ),
    ],
)
def test_changes_and_what_depends_on_them(old, new, expected):
    assert compared(old, new) == expected


def test_a_substitution_affects_only_the_users_of_its_own_instance():
    body = "I == INSTANCE C WITH Size <- {}\nJ == INSTANCE C WITH Size <- 1\n"
    body += "A == I!Full(1)\nB == J!Full(1)"
    found = compared(*({"M": body.format(size), "C": CHANNEL} for size in (1, 2)))
    assert found == {"changed": ["I"], "affected": ["A", "Full"]}


def test_a_module_that_only_one_side_can_find_is_an_error_not_a_change():
    with pytest.raises(TlaconformError, match="cannot find the module Base"):
        compared("EXTENDS Base", {"M": "EXTENDS Base", "Base": "A == 1"})


def test_each_side_takes_its_imports_from_its_own_revision(tmp_path, commit, monkeypatch):
    specs = tmp_path / "my specs"
    write(specs, {"M.tla": module("M", "EXTENDS Base\nB == A")})
    write(tmp_path, {"common/Base.tla": module("Base", "A == 1\nGone == 1")})
    (specs / "Base.tla").symlink_to("../common/Base.tla")
    commit()
    write(tmp_path, {"common/Base.tla": module("Base", "A == 2")})
    monkeypatch.chdir(specs)
    for old in "HEAD:my specs/M.tla", "HEAD:./M.tla", "HEAD:M.tla", f"HEAD:{specs / 'M.tla'}":
        diff = diff_modules(old, "M.tla")
        assert [(each.name, each.location.file) for each in diff.changes] == [
            ("A", "Base.tla"),
            ("Gone", "HEAD:my specs/Base.tla"),
        ]


@pytest.mark.parametrize(
    ("old", "message"),
    [
        ("Absent.tla", "Absent.tla: cannot read this file"),
        ("nowhere:M.tla", "git knows no revision nowhere"),
        ("--all:M.tla", "git knows no revision --all"),
        ("HEAD:Absent.tla", "the revision HEAD has no such file"),
        ("HEAD:M.tla", "HEAD:M.tla:3"),
    ],
)
def test_bad_sides_are_refused(tmp_path, commit, old, message):
    write(tmp_path, {"M.tla": module("M", "A ==")})
    commit()
    write(tmp_path, {"M.tla": module("M", "A == 1")})
    with pytest.raises(TlaconformError, match=message):
        diff_modules(old, "M.tla")


def test_the_command_without_a_suite(tmp_path):
    body = 'VARIABLE x\nMaxSize == {}\nPutItem == x\' = MaxSize\nOther == "a"'
    files = {"before.tla": module("M", body.format(1)), "N.tla": module("N", body.format(2))}
    write(tmp_path, files)
    done = run_json(tmp_path, "diff", "before.tla", "N.tla")
    assert done.returncode == 1
    assert done.json | {"changes": 0, "revisit": 0, "suites": 0} == {
        **{"format": 1, "added": [], "removed": [], "changed": ["MaxSize"]},
        **{"affected": ["PutItem"], "behaviour": "differs", "notices": []},
        **{"changes": 0, "revisit": 0, "suites": 0},
    }
    (search,) = done.json["suites"]
    assert [(each["old"], each["new"]) for each in search["witnesses"]] == [(1, 2)]
    assert [each["python"] for each in done.json["revisit"]] == ["max_size", "put_item"]
    assert "- MaxSize == 1\n  + MaxSize == 2" in done.output
    assert run(tmp_path, "diff", "N.tla", "N.tla").returncode == 0
    assert run(tmp_path, "diff", "N.tla", "Absent.tla").returncode == 2


def test_a_definition_page_equals_its_module(shared):
    folder = shared / "reference-profile"
    diff = diff_modules(str(folder / "inventory.txt"), str(folder / "SetupContracts.tla"))
    assert (diff.changes, diff.exit_code) == ([], 0)
