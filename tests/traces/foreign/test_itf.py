import json

import itf_py
import pytest
from hypothesis import given, settings

from support import ROOT
from tlaconform.statespace.calls import Action, Call, Frame
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.origin import Origin
from tlaconform.traces.foreign.assembly import Assembly
from tlaconform.traces.foreign.itf import write_itf
from tlaconform.traces.format import dump_trace
from tlaconform.validation.recorded import load_recorded
from tlaconform.values.read import read_value
from value_strategies import values


@pytest.fixture(scope="module")
def jugs():
    return load_recorded(ROOT / "tests/data/tool-output/tlc-2026-04/Jugs.dot", None)


def by_value(graph):
    return {
        (graph.values_of(edge.source), graph.calls[edge.call].action, graph.values_of(edge.target))
        for edge in graph.all_edges()
    }


def choice_of(*results):
    """One call with several results, which are its arguments too."""
    graph = Graph(Origin("M", "TLC"), ("x",), actions={"Put": Action("Put", ("v",))})
    assembly = Assembly(graph)
    start = assembly.state([0], initial=True)
    for result in results:
        assembly.step(start, Call((Frame("Put", (results,)),)), assembly.state([result]))
    return assembly.finish()


def test_one_file_is_a_deep_behaviour_to_others_and_the_graph_to_us(tmp_path, jugs):
    (file,) = write_itf(tmp_path / "jugs.itf.json", jugs)
    trace = itf_py.trace_from_json(json.loads(file.read_text()))
    assert trace.vars == ["level", "pours"]
    assert len(trace.states) > max(jugs.routes.depth)
    assert trace.states[0].values["level"].big == 0
    assert dump_trace(load_recorded(file, None)) == dump_trace(jugs)


def test_a_folder_covers_every_transition_and_keeps_no_stale_file(tmp_path, jugs):
    files = write_itf(tmp_path / "all", jugs)
    walked = set()
    for file in files:
        graph = load_recorded(file, None)
        assert graph.origin.extent == "sampled"
        assert len(graph.walks[0][1]) + 1 == len(json.loads(file.read_text())["states"])
        assert set(graph.walks[0][1]) == set(range(graph.edge_count))
        walked |= by_value(graph)
    assert walked == by_value(jugs)
    theirs = tmp_path / "all" / "Jugs-by-hand.itf.json"
    theirs.write_text("{}")
    fewer = write_itf(tmp_path / "all", load_recorded(files[0], None))
    assert sorted((tmp_path / "all").iterdir()) == [*fewer, theirs]


def test_each_behaviour_keeps_the_other_results_of_its_calls(tmp_path):
    files = write_itf(tmp_path, choice_of(1, 2))
    assert [load_recorded(file, None).transition_count for file in files] == [2, 2]


def test_edited_states_are_what_is_replayed(tmp_path):
    (file,) = write_itf(tmp_path / "m.itf.json", choice_of(1))
    document = json.loads(file.read_text())
    document["states"][1]["x"] = {"#bigint": "7"}
    file.write_text(json.dumps(document))
    graph = load_recorded(file, None)
    assert by_value(graph) == {((0,), Frame("Put", ((1,),)), (7,))}
    assert "changed after the export" in graph.origin.notices[0]


def survives(folder, value):
    graph = choice_of(value)
    (file,) = write_itf(folder / "m.itf.json", graph)
    itf_py.trace_from_json(json.loads(file.read_text()))
    return by_value(load_recorded(file, None)) == by_value(graph)


@pytest.mark.parametrize(
    "text",
    ['<<r1, "r1">>', "[from |-> 1, _a |-> 2]", '[tag |-> "a b", value |-> 1]', "{<<Nat>>}", "Nat"],
)
def test_values_that_itf_or_its_reader_lacks(tmp_path, text):
    assert survives(tmp_path, read_value(text))


@settings(max_examples=60)
@given(values)
def test_any_value_survives(tmp_path_factory, value):
    assert survives(tmp_path_factory.getbasetemp(), value)


def test_every_meta_holds_only_strings_and_an_index(tmp_path, jugs):
    (file,) = write_itf(tmp_path / "jugs.itf.json", jugs)
    document = json.loads(file.read_text())
    metas = [document["#meta"], *(state["#meta"] for state in document["states"])]
    assert {type(value) for meta in metas for key, value in meta.items() if key != "index"} == {str}


def test_a_file_of_format_1_still_gives_its_whole_graph():
    traces = ROOT / "tests/data/release-a57b5d7/traces"
    graph, whole = (load_recorded(traces / n, None) for n in ("shelf.itf.json", "shelf.json"))
    assert (by_value(graph), graph.origin.extent) == (by_value(whole), "complete")
