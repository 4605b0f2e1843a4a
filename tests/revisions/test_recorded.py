from dataclasses import replace
from pathlib import Path

import pytest

from support import module, write
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.revisions.recorded import staleness, stamp
from tlaconform.statespace.origin import Origin
from tlaconform.traces.evaluation import Evaluation

FILES = {
    "specs/M.tla": module("M", "EXTENDS Base, Naturals\nCONSTANTS N, K\nA(x) == x + B"),
    "specs/M.cfg": "CONSTANTS N = 1 K = 2",
    "specs/Base.tla": module("Base", "B == 1"),
    "given/theirs.tla": module("Base", "B == (CHOOSE x \\in {1} : TRUE)"),
}
TRACE = Path("traces/m.json")
SETTINGS = Settings(spec=Path("specs/M.tla"))
SUITE = Suite(name="my suite", settings=SETTINGS, impl="", trace=TRACE)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, FILES))


def stamped(settings=SETTINGS, trace=TRACE):
    behaviour = Evaluation(Origin("M", "TLC", "sampled"))
    stamp(behaviour, Model(settings), trace.parent)
    return behaviour


def said(behaviour, suite):
    return str(staleness(behaviour, TRACE, suite))


def test_the_stamp_does_not_depend_on_where_the_files_lie(tmp_path):
    other = write(tmp_path / "elsewhere", FILES)
    here = stamped(replace(SETTINGS, modules=(Path("given/theirs.tla"),)))
    moved = Settings(spec=other / "specs/M.tla", modules=(tmp_path / "given/theirs.tla",))
    assert stamped(moved, other / TRACE).origin == here.origin
    assert here.origin.recipe == ("../specs/M.tla",)


def test_layout_and_comments_leave_a_trace_fresh():
    behaviour = stamped()
    body = "EXTENDS Naturals, Base\nCONSTANT K\nCONSTANT N\nA(y) == (* sum *)\n  y + B"
    write(Path(), {"specs/M.tla": module("M", body), "specs/M.cfg": "CONSTANT K=2 \\* k\nN=1"})
    assert staleness(behaviour, TRACE, SUITE) is None


@pytest.mark.parametrize(
    ("file", "text"),
    [("specs/Base.tla", module("Base", "B == 2")), ("specs/M.cfg", "CONSTANTS N = 2 K = 2")],
)
def test_a_stale_trace_is_reported_with_the_command_that_renews_it(file, text):
    behaviour = stamped(replace(SETTINGS, simulate=5, seed=7))
    write(Path(), {file: text})
    assert file in said(behaviour, SUITE)
    assert "`tlaconform trace 'my suite'`" in said(behaviour, SUITE)
    command = "tlaconform trace specs/M.tla --simulate 5 --seed 7 -o traces/m.json"
    assert f"`{command}`" in said(behaviour, None)


def test_a_replaced_module_is_compared_with_a_replacement_and_the_own_one_with_itself():
    settings = replace(SETTINGS, modules=(Path("given/theirs.tla"),))
    behaviour, given = stamped(settings), replace(SUITE, settings=settings)
    assert staleness(behaviour, TRACE, SUITE) is staleness(behaviour, TRACE, given) is None
    write(Path(), {"given/theirs.tla": module("Base", "B == 2")})
    assert "--module given/theirs.tla`" in said(behaviour, given)
    write(Path(), {"specs/Base.tla": module("Base", "B == 3")})
    assert "--module PATH/TO/Base.tla`" in said(behaviour, SUITE)


@pytest.mark.parametrize(
    ("file", "cause"),
    [("M.tla", "cannot read this file"), ("Base.tla", "the module Base"), ("M.cfg", "is gone")],
)
def test_a_suite_s_trace_is_refused_if_a_part_of_the_spec_is_gone(file, cause):
    behaviour = stamped()
    Path("specs", file).unlink()
    assert cause in said(behaviour, SUITE)


def test_a_spec_that_only_the_trace_names_may_be_gone_but_not_broken():
    behaviour = stamped()
    write(Path(), {"specs/M.tla": module("M", "A ==")})
    assert said(behaviour, None).startswith("specs/M.tla:3:1: cannot tell whether traces/m.json")
    Path("specs/M.tla").unlink()
    assert staleness(behaviour, TRACE, None) is None


def test_java_code_and_files_that_the_spec_reads_put_a_trace_in_doubt(monkeypatch):
    behaviour = stamped()
    write(Path(), {"specs/M.tla": module("M", "EXTENDS IOUtils\nLimit == IOEnv.LIMIT")})
    write(Path(), {"specs/IOUtils.tla": module("IOUtils", "IOEnv == 0")})
    reader = stamped()
    monkeypatch.setenv("TLA2TOOLS_JAR", "absent.jar")
    assert "cannot tell" in said(reader, SUITE) and "the environment" in said(reader, SUITE)
    write(Path(), {**FILES, "specs/Base.class": "code"})
    assert "the Java code for its operators has changed" in said(behaviour, SUITE)
