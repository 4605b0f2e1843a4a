"""The cache saves runs of TLC, and never changes a result."""

from concurrent.futures import ThreadPoolExecutor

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
        def load(self):
            self.cases = []
            links.append(self)
            super().load()

        def evaluate(self, name, cases, *args, **options):
            self.cases += [each for each in cases if each]
            return super().evaluate(name, cases, *args, **options)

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


def test_an_imported_module_and_the_config_count(tmp_path):
    def reached(by, limit):
        body = "CONSTANT N\nVARIABLE x\nInit == x = 0\nNext == x' = N + By"
        config = f"CONSTANT N = {limit} INIT Init NEXT Next"
        start = HEADER.replace("TLC", "M")
        return steps(
            graph_of(tmp_path, body, config, start=start, others={"M": f"By == {by}"}), "0"
        )

    assert [reached(1, 1), reached(2, 1), reached(2, 2)] == [{f"Next -> {x}"} for x in (2, 3, 4)]


def test_editing_one_operator_evaluates_only_those_that_depend_on_it(tmp_path, runs):
    def results(factor, comment=""):
        spec = f"EXTENDS Naturals {comment}\nScale(n) == {factor} * n\n"
        spec += "Above(n) == Scale(n) + 1\nApart(n) == n + 1"
        cases = "EXTENDS Ops\nScaleCases == {<<1>>}\nAboveCases == {<<1>>}\nApartCases == {<<1>>}"
        write(tmp_path, {"Ops.tla": module("Ops", spec), "Cases.tla": module("Cases", cases)})
        settings = Settings(spec=tmp_path / "Ops.tla", cases=tmp_path / "Cases.tla")
        return [each.cases[0].result for each in explore(Model(settings)).operators]

    assert results(2) == results(2) == [2, 3, 2]
    assert results(5, "\\* edited") == [5, 6, 2]
    assert [len(link.cases) for link in runs] == [3, 2]
