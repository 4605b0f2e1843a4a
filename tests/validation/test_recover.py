"""Other tools' traces with a spec, which TLC holds them against."""

import json

import pytest

from explore_support import transitions
from support import ROOT, run_json, write
from tlaconform.errors import TlaconformError
from tlaconform.project.settings import Settings
from tlaconform.statespace.calls import call_text
from tlaconform.validation.recorded import load_recorded
from tlaconform.values.model import ModelValue
from tlaconform.values.read import read_value

SAMPLES = ROOT / "tests" / "data" / "tool-output"
JUGS = Settings(spec=SAMPLES / "Jugs.tla")
DRIVER = """
    class Jugs:
        def __init__(self, state):
            self.level, self.pours, self.size = dict(state["level"]), set(), {"big": 3, "small": 2}

        def fill(self, jug):
            self.level[jug] = self.size[jug]

        def drain(self, jug):
            self.level[jug] = 0

        def pour(self, a, b):
            amount = min(self.level[a], self.size[b] - self.level[b])
            self.level[a] -= amount
            self.level[b] += amount
            self.pours.add((a, b))

        def state(self):
            return {"level": self.level, "pours": self.pours}

    class Leaky(Jugs):
        def drain(self, jug):
            self.level[jug] = min(self.level[jug], 1)
"""


def lock(name, config="Lock.cfg"):
    settings = Settings(spec=SAMPLES / "lock/Lock.tla", config=SAMPLES / "lock" / config)
    return load_recorded(SAMPLES / "lock" / name, settings)


def walked(graph):
    return [call_text(*graph.calls[graph.edge(edge).call].action) for edge in graph.walks[0][1]]


def labelled(graph):
    return {
        (*graph.valuation(a).values(), frame, *graph.valuation(b).values())
        for a, frame, b in transitions(graph)
    }


def test_an_old_dump_gets_the_arguments_that_a_new_one_has():
    old = load_recorded(SAMPLES / "tlc-2.19/Jugs.dot", JUGS)
    assert labelled(old) == labelled(load_recorded(SAMPLES / "tlc-2026-04/Jugs.dot", None))
    assert (old.origin.extent, old.actions["Pour"].params) == ("complete", ("a", "b"))


def test_every_call_that_explains_a_step_is_kept_and_no_other():
    graph = load_recorded(SAMPLES / "tlc-2.19/simulated_0_0", JUGS)
    empty = {call_text(*frame) for source, frame, _ in transitions(graph) if source == 0}
    assert empty == {'Fill("small")', 'Drain("big")', 'Drain("small")'}
    assert (len(graph.walks[0][1]), graph.origin.extent) == (7, "sampled")


def test_constants_chains_and_the_other_results_of_a_call():
    graph = lock("safety-2.15.out")
    assert walked(graph) == ["Take(p1)", "Give", "Take(p1)"]
    assert graph.constants["P"] == read_value("{p1, p2}")
    first = [graph.calls[edge.call] for edge in graph.edges_from(0)]
    assert [frame.name for frame in first[0].frames] == ["Next", "Take"]
    assert [dict(call.choices)["n"] for call in first] == [1, 2]


def test_json_gets_its_sets_and_model_values_back():
    graph = lock("stuttering-2026.json")
    last = graph.valuation(graph.edge(graph.walks[0][1][-1]).target)
    assert last["owner"] == ModelValue("Nobody")
    assert type(dict(last["hist"][0].items())["s"]) is frozenset


def test_steps_that_symmetry_makes_up_are_left_out():
    graph = lock("symmetry-2.15.dot", "Symmetry.cfg")
    assert graph.origin.extent == "sampled"
    for source, frame, target in transitions(graph):
        before, after = graph.valuation(source)["hist"], graph.valuation(target)["hist"]
        assert after[: len(before)] == before
        assert frame.args in [(), (graph.valuation(target)["owner"],)]


def test_an_alias_hides_and_adds_variables():
    graph = lock("alias-2026.out", "Alias.cfg")
    assert graph.variables == ("owner", "turns", "hist")
    assert walked(graph) == ["Take(p1)", "Give", "Take(p1)"]
    with pytest.raises(TlaconformError, match="the trace has n, which the spec has not"):
        lock("alias-2026.out")


def test_itf_without_actions_with_a_loop_and_stuttering(tmp_path):
    levels = [(0, 0), (3, 0), (3, 0), (3, 2)]
    states = [
        {"level": {"#map": [["big", big], ["small", small]]}, "pours": {"#set": []}}
        for big, small in levels
    ]
    file = tmp_path / "a.itf.json"
    file.write_text(json.dumps({"vars": ["level", "pours"], "states": states, "loop": 1}))
    first, _, *rest = walked(load_recorded(file, JUGS))
    assert [first, *rest] == ['Fill("big")', 'Fill("small")', 'Drain("small")']
    with pytest.raises(TlaconformError, match="--spec"):
        load_recorded(file, None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1, small |-> 0", "2, small |-> 0", r"(?s)step 3 of the trace, Drain.*level.big: .* 2"),
        ("<Drain", "<Fill", "step 3 of the trace, Fill"),
        ("0, small |-> 0", "0, small |-> 1", "not an initial state"),
    ],
)
def test_what_the_spec_does_not_allow_is_named(tmp_path, old, new, message):
    file = tmp_path / "trace"
    file.write_text((SAMPLES / "tlc-2.19/safety.out").read_text().replace(old, new))
    with pytest.raises(TlaconformError, match=message):
        load_recorded(file, JUGS)


def test_replay_finds_a_fault_and_asks_for_the_spec_where_arguments_are_hidden(tmp_path):
    write(tmp_path, {"jugs.py": DRIVER})
    old = ("replay", SAMPLES / "tlc-2.19/safety.out", "--impl")
    blind = run_json(tmp_path, *old, "jugs.py:Jugs")
    assert (blind.returncode, "--spec" in blind.output) == (2, True)
    leaky = run_json(tmp_path, *old, "jugs.py:Leaky", "--spec", JUGS.spec)
    (mismatch,) = leaky.json["suites"][0]["mismatches"]
    assert (leaky.returncode, mismatch["action"], mismatch["args"]) == (1, "Drain", ["small"])
