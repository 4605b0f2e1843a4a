"""No command replaces a file that is not of the kind that it writes."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from stubs_support import invoke
from support import ROOT, module, run

PAGE = "Shop\n\nTotal · operator\n\nTotal(n) == n * Price\n\nPrice · operator\n\nPrice == 3\n"
WRITERS = {
    "traces/tally.json": "trace Tally.tla -o",
    "traces/tally.itf.json": "trace Tally.tla --itf -o",
    "Spool.lock.json": "lock Spool.tla -o",
    "Shop.tla": "import page.txt -o",
    "office.py": "stubs Tally.tla -o",
    "reports/check.json": "check tally --recorded --json",
    "reports/check.xml": "check tally --recorded --junit",
    "reports/check.html": "check tally --recorded --html",
}
"""A file of each kind, and a command that writes that kind."""
OTHERS = {
    "settings.json": '{"format": 1, "files": ["a"]}',
    "pytest.xml": '<?xml version="1.0"?><testsuites name="pytest tests"/>',
    "index.html": "<!doctype html><title>Home</title>",
    "apalache.itf.json": '{"#meta": {"format": "ITF"}, "vars": ["x"], "states": [{"x": 1}]}',
    "ByHand.tla": module("Shop", "EXTENDS Naturals\n\n\\* In cents.\nPrice == 3\n"),
    "notes.txt": "keep",
}


@pytest.fixture
def project(tmp_path):
    folder = shutil.copytree(ROOT / "tests/data/release-ab8dd56", tmp_path / "project")
    for name, text in {**OTHERS, "page.txt": PAGE}.items():
        (folder / name).write_text(text, encoding="utf-8")
    assert invoke(folder, "import", "page.txt", "-o", "Shop.tla").returncode == 0
    invoke(folder, "check", "no-such-suite", "--html", "reports/check.html")
    return folder


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(("own", "command"), WRITERS.items())
def test_a_file_of_another_kind_is_refused_before_tlc_starts(project, monkeypatch, own, command):
    monkeypatch.setenv("TLA2TOOLS_JAR", "absent.jar")
    others = {*WRITERS, *OTHERS, "Tally.tla", "Tally.cfg", "plain.jsonl", "calls.jsonl"} - {own}
    if own == "traces/tally.json":
        others.remove("traces/tally.itf.json")  # by that name, the command writes ITF
    before = contents(project)
    for name in sorted(others):
        link = project.parent / f"link{Path(own).suffix}"
        link.symlink_to(project / name)
        for path in name, link:
            done = invoke(project, *command.split(), path)
            is_refused = "would replace" in done.stderr or "like a source file" in done.stderr
            assert (done.returncode, is_refused) == (2, True), (name, done.output)
        link.unlink()
    assert contents(project) == before


@pytest.mark.parametrize(("own", "command"), WRITERS.items())
def test_a_file_of_the_same_kind_or_an_empty_one_is_written(project, own, command):
    assert run(project, *command.split(), own).returncode == 0
    (project / own).write_text("")
    assert run(project, *command.split(), own).returncode == 0
    assert (project / own).read_text(encoding="utf-8")


def test_a_trace_or_a_lock_is_known_when_cut_short_or_laid_out_anew(project):
    for own in "traces/tally.json", "Spool.lock.json":
        text = (project / own).read_text()
        for damaged in text[:200], json.dumps(json.loads(text), indent=4, sort_keys=True):
            (project / own).write_text(damaged)
            assert invoke(project, *WRITERS[own].split(), own).returncode == 0


def test_a_suite_s_trace_and_the_files_of_a_folder_are_guarded_too(project):
    shutil.copy(project / "plain.jsonl", project / "traces/fees.json")
    shutil.copy(project / "apalache.itf.json", project / "behaviours/Tally-0001.itf.json")
    before = contents(project)
    for command, message in (
        ("trace", "traces/fees.json holds a log"),
        ("trace tally fees -o traces/", "traces/fees.json holds a log"),
        ("trace tally --itf -o behaviours", "Tally-0001.itf.json is something else"),
        ("trace tally -o new.json --json new.json", "both the trace and a report"),
    ):
        done = invoke(project, *command.split())
        assert (done.returncode, message in done.stderr) == (2, True), done.output
    assert contents(project) == before


@pytest.mark.skipif(not os.path.exists("/dev/stdout"), reason="there is no /dev/stdout")
def test_a_file_that_stdout_is_added_to_keeps_what_it_holds(project):
    command = [sys.executable, "-m", "tlaconform", "lock", "Spool.tla", "-o", "/dev/stdout"]
    with (project / "notes.txt").open("ab") as notes:
        subprocess.run(command, cwd=project, stdout=notes, check=True)
    text = (project / "notes.txt").read_text()
    assert text.startswith("keepUsing Spool") and '"module": "Spool"' in text
