"""The cache saves runs of TLC, and never changes a result."""

import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from explore_support import HEADER, graph_of, model, steps
from support import module, write
from tlaconform.checking.behaviour import explore
from tlaconform.explore import evaluator
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.traces.format import dump_trace

STEP = r"Next == x = 0 /\ x' = 1 /\ y' = y"


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """The link of each run of the real TLC, which starts from an empty cache."""
    monkeypatch.setenv("TLACONFORM_CACHE_DIR", str(tmp_path / "cache"))
    links = []

    class RecordedLink(evaluator.Link):
        def load(self, *arguments):
            links.append(self)
            super().load(*arguments)

    monkeypatch.setattr(evaluator, "Link", RecordedLink)
    return links


def test_runs_at_one_time_share_one_tlc_and_later_ones_need_none(tmp_path, runs):
    models = [model(tmp_path, STEP) for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        traces = {dump_trace(graph) for graph in pool.map(explore, models)}
    assert traces == {dump_trace(graph_of(tmp_path, STEP))}
    assert steps(explore(models[0], refusals=False), "0, 0") == {"Next -> 1, 0"}
    assert len(runs) == 1


def test_a_damaged_entry_is_worked_out_again(tmp_path, runs):
    expected = dump_trace(graph_of(tmp_path, STEP))
    (entry,) = (each for each in (tmp_path / "cache" / "results").iterdir() if not each.suffix)
    entry.write_bytes(entry.read_bytes().replace(b"Next", b"Nixt"))
    assert dump_trace(graph_of(tmp_path, STEP)) == expected
    assert dump_trace(graph_of(tmp_path, STEP)) == expected
    assert len(runs) == 2


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path, runs):
    (tmp_path / "cache").write_text("a file, not a folder")
    assert graph_of(tmp_path, STEP).transition_count == len(runs) == 1


def test_a_spec_that_may_read_files_is_not_cached(tmp_path):
    assert model(tmp_path, "").is_cached
    assert not model(tmp_path, "INSTANCE IOUtils", others={"IOUtils": ""}).is_cached
    assert model(tmp_path, 'Depth == TLCGet("level")').is_cached
    assert not model(tmp_path, 'Home == TLCGet("-Duser.name")').is_cached


def test_an_imported_module_and_the_config_count(tmp_path):
    def reached(by, limit):
        body = "CONSTANT N\nVARIABLE x\nInit == x = 0\nNext == x' = N + By"
        config = f"CONSTANT N = {limit} INIT Init NEXT Next"
        start = HEADER.replace("TLC", "M")
        return steps(
            graph_of(tmp_path, body, config, start=start, others={"M": f"By == {by}"}), "0"
        )

    assert [reached(1, 1), reached(2, 1), reached(2, 2)] == [{f"Next -> {x}"} for x in (2, 3, 4)]


def test_java_s_options_count(tmp_path, runs, monkeypatch):
    graph_of(tmp_path, STEP)
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Dlimit=2")
    graph_of(tmp_path, STEP)
    graph_of(tmp_path, STEP)
    assert len(runs) == 2
    monkeypatch.setenv("JDK_JAVA_OPTIONS", "-Dlimit=2 @more-options")
    assert not model(tmp_path, STEP).is_cached


def test_the_jars_that_a_manifest_names_count(tmp_path):
    def jar(name, linked="", code=""):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("META-INF/MANIFEST.MF", f"Class-Path: absent.jar {linked}\r\n")
            archive.writestr("Ops.class", code)

    def digest():
        settings = replace(model(tmp_path, STEP).settings, libraries=(tmp_path / "first.jar",))
        return Model(settings).tools_digest

    jar("first.jar", "sec\r\n ond.jar")
    digests = [digest(), digest()]
    jar("second.jar", "third%20one.jar first.jar")
    for code in "one", "two":
        jar("third one.jar", code=code)
        digests.append(digest())
    assert digests[0] == digests[1] and len(set(digests)) == 3


def test_text_that_only_orders_the_strings_counts(tmp_path):
    def picked(first):
        spec = f"EXTENDS Sequences\n{first} == TRUE\n"
        spec += 'Pick(end) == CHOOSE s \\in {"a" \\o end, "b" \\o end} : TRUE'
        cases = 'EXTENDS Ops\nPickCases == {"x"}'
        write(tmp_path, {"Ops.tla": module("Ops", spec), "Cases.tla": module("Cases", cases)})
        settings = Settings(spec=tmp_path / "Ops.tla", cases=tmp_path / "Cases.tla")
        return explore(Model(settings)).operators[-1].cases[0].result

    assert [picked("ax"), picked("bx")] == ["ax", "bx"]


def test_an_old_file_that_is_no_entry_is_not_removed(tmp_path, runs):
    folder = write(tmp_path / "cache" / "results", {"mine.csv": "1", f"Graph-{'0' * 40}": ""})
    for file in folder.iterdir():
        os.utime(file, (0, 0))
    graph_of(tmp_path, STEP)
    assert (folder / "mine.csv").exists() and not (folder / f"Graph-{'0' * 40}").exists()
