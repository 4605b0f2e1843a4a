"""The committed traces are what TLC gives today, and the code agrees with all of them."""

import gzip
from collections import Counter

import pytest

from support import ROOT, run
from tlaconform.project.suite import load_suites
from tlaconform.validation.recorded import load_recorded

SUITES = {each.name: each for each in load_suites(project=ROOT / "pyproject.toml") if each.trace}
SETUP = ["setup-steps", "setup-views", "setup-operators"]
GAMES = [name for name in SUITES if name not in SETUP]


@pytest.fixture(autouse=True)
def bundled_tlc(monkeypatch):
    """A trace names the TLC that it came from."""
    monkeypatch.delenv("TLA2TOOLS_JAR", raising=False)


def recorded(project, name, *options):
    """The file that `tlaconform trace` writes for a suite."""
    file = project.folder / SUITES[name].trace.relative_to(ROOT)
    file.unlink()
    done = run(project.folder, "trace", name, *options)
    assert done.returncode == 0, done.output
    return file


def assert_committed(name, file):
    """Compared unpacked, since builds of zlib pack the same bytes in different ways."""
    new, old = (gzip.decompress(each.read_bytes()) for each in (file, SUITES[name].trace))
    if new != old:
        pytest.fail(f"the trace of {name} is stale: renew it with `make traces REFERENCE=FILE`")


def test_the_code_agrees_with_every_trace(project):
    done = project.check("--recorded", "--walks", 0)
    assert done.returncode == 0, done.output
    suites = {each["name"]: each for each in done.json["suites"]}
    assert suites.keys() == SUITES.keys()
    checked = Counter()
    for name, suite in suites.items():
        assert suite["notices"] == [], name
        assert suite["checked"] == suite["transitions"], name
        checked[name if name in SETUP else name.partition("-")[0]] += suite["checked"]
    assert checked["setup-steps"] >= 2000
    assert checked["setup-operators"] >= 5000
    assert [row["checked"] > 0 for row in suites["setup-operators"]["coverage"]] == [True] * 40
    assert min(checked[game] for game in ("ligretto", "tictactoe", "cards")) >= 500


def test_the_traces_are_small_and_each_has_a_suite():
    files = set((ROOT / "traces").iterdir())
    assert files == {suite.trace for suite in SUITES.values()}
    assert sum(file.stat().st_size for file in files) <= 2_000_000


@pytest.mark.parametrize("name", GAMES)
def test_a_game_is_recorded_again_byte_for_byte(project, name):
    assert_committed(name, recorded(project, name))


@pytest.mark.parametrize("name", SETUP)
def test_setup_was_recorded_from_the_published_module(project, shared, name):
    published = shared / "reference-profile" / "SetupContracts.tla"
    assert_committed(name, recorded(project, name, "--module", published))


def ours_and_published(project, name):
    return [load_recorded(file, None) for file in (recorded(project, name), SUITES[name].trace)]


def test_our_module_has_the_steps_of_the_published_one(project):
    def steps(graph):
        values, explored = graph.values_of, graph.explored_states
        actions = [call.action for call in graph.calls]
        return (
            set(map(values, graph.initial)),
            {(values(e.source), actions[e.call], values(e.target)) for e in graph.all_edges()},
            {(values(s), actions[c]) for s in explored for c in graph.disabled_calls(s)},
        )

    ours, published = map(steps, ours_and_published(project, "setup-steps"))
    assert all(ours)
    assert ours == published


def test_our_module_has_the_results_of_the_published_one(project):
    """A case that is undefined in one must be so in the other."""
    ours, published = (
        {each.name: (each.params, dict(each.cases)) for each in evaluation.operators}
        for evaluation in ours_and_published(project, "setup-operators")
    )
    assert len(ours) == 40
    assert ours == published


def test_ligretto_is_played_to_a_win_by_two_three_and_four_players():
    graph = load_recorded(SUITES["ligretto-full"].trace, None)
    states = map(graph.valuation, range(graph.state_count))
    nobody = graph.constants["Nothing"]
    assert {len(each["middle"]) for each in states if each["winner"] != nobody} == {8, 12, 16}
