"""Other tools' traces without a spec: what they give, and what they must not be taken to give."""

import gzip
import json
import re

import pytest

from support import ROOT
from tlaconform.errors import TlaconformError
from tlaconform.statespace.calls import call_text
from tlaconform.validation.recorded import load_recorded
from tlaconform.values.model import ModelValue
from tlaconform.values.read import read_value

SAMPLES = ROOT / "tests" / "data" / "tool-output"
SAFETY = ['Fill("big")', 'Pour("big", "small")', 'Drain("small")', 'Pour("big", "small")']


def calls(graph):
    return [call_text(*graph.calls[graph.edge(edge).call].action) for edge in graph.walks[0][1]]


def load(folder, content):
    (folder / "trace").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_recorded(folder / "trace", None)


def sample(name):
    return (SAMPLES / name).read_text()


@pytest.mark.parametrize("name", ["safety.out", "safety-tool.out"])
def test_a_counterexample_is_one_walk(name):
    graph = load_recorded(SAMPLES / "tlc-2026-04" / name, None)
    assert (calls(graph), graph.origin.extent, graph.origin.module) == (SAFETY, "sampled", "Jugs")
    assert graph.valuation(4)["level"] == read_value("[big |-> 0, small |-> 1]")


@pytest.mark.parametrize("back", ["Back to state 4: <", "4: Back to state: <"])
def test_a_lasso_takes_the_step_back(tmp_path, back):
    graph = load(tmp_path, sample("tlc-2026-04/liveness.out").replace("Back to state 4: <", back))
    assert calls(graph)[-2:] == ['Drain("small")', 'Fill("small")']
    assert graph.edge(graph.walks[0][1][-1]).target == 3


def test_stuttering_is_no_step_and_an_initial_violation_has_none():
    assert calls(load_recorded(SAMPLES / "lock/stuttering-2.15.out", None)) == ["Take", "Give"] * 2
    assert load_recorded(SAMPLES / "lock/initial-2.15.out", None).walks == [(0, [])]


def test_a_simulation_is_walked_as_recorded_through_repeated_states():
    graph = load_recorded(SAMPLES / "tlc-2026-04/simulated_0_0", None)
    assert calls(graph) == ['Fill("small")', 'Drain("small")'] * 2 + ['Fill("big")']
    assert (graph.state_count, graph.transition_count) == (3, 3)


def test_several_counterexamples_are_several_walks(tmp_path):
    graph = load(tmp_path, sample("tlc-2026-04/safety.out") + sample("tlc-2026-04/liveness.out"))
    assert [len(edges) for _, edges in graph.walks] == [4, 5]


def test_a_dump_is_a_whole_graph():
    graph = load_recorded(SAMPLES / "tlc-2026-04/Jugs.dot", None)
    assert (graph.state_count, graph.transition_count, graph.origin.extent) == (34, 162, "complete")


@pytest.mark.parametrize("version", ["tlc-2.19", "tlc-2026-04"])
def test_odd_values_in_a_dump(version):
    graph = load_recorded(SAMPLES / version / "OddValues.dot", None)
    assert [graph.valuation(each)["owner"] for each in graph.initial] == [
        ModelValue("Nobody"),
        "Nobody",
    ]
    fields = dict(graph.valuation(2)["v"].items())
    assert fields["text"] == ("", "k = v /\\ w", "c:\\new", 'say "hi"]')
    assert (fields["range"], fields["empty"]) == ({-1, 0, 1}, ())
    assert graph.origin.extent == "sampled"  # TLC may not have got to its last states
    assert any("give --spec" in notice for notice in graph.origin.notices)


def test_quints_picks_are_choices():
    graph = load_recorded(SAMPLES / "quint-commit.itf.json", None)
    assert graph.variables == ("rm", "tm", "prepared", "msgs")
    assert calls(graph)[:3] == ["prepare", "abortAll", "hearAbort"]
    assert (graph.calls[0].choices, graph.actions["prepare"].choices) == ((("r", "r3"),), ("r",))


def test_itf_values_params_and_qualified_names(tmp_path):
    value = {"#map": [[{"#tup": [1, {"#bigint": "-2"}]}, {"#set": ["ModelValue_r1", [True]]}]]}
    states = [{"m::x": value, "N": 3, "__InLoop": False}]
    document = {"params": ["N"], "vars": ["m::x", "__InLoop"], "states": states}
    graph = load(tmp_path, json.dumps(document))
    assert graph.valuation(0) == {"x": read_value("(<<1, -2>> :> {r1, <<TRUE>>})")}
    assert graph.constants == {"N": 3}


def test_tlcs_json_needs_a_spec_only_for_keys_that_are_no_names(tmp_path):
    text = sample("tlc-2026-04/safety.json")
    assert calls(load(tmp_path, text)) == SAFETY
    with pytest.raises(TlaconformError, match=r"(?s)strings in keys.*--spec"):
        load(tmp_path, text.replace('"big":', '"7":'))


@pytest.mark.parametrize(
    ("name", "lack"),
    [
        ("tlc-2.19/simulated_0_0", "which action"),
        ("tlc-2.19/Jugs.dot", "the arguments of Fill"),
        ("lock/difftrace-2026.out", "the same variables"),
    ],
)
def test_what_lacks_something_asks_for_the_spec(name, lack):
    with pytest.raises(TlaconformError, match=rf"(?s){lack}.*--spec"):
        load_recorded(SAMPLES / name, None)


def test_the_label_next_names_no_action(tmp_path):
    with pytest.raises(TlaconformError, match=r"(?s)trace:16: .*which action.*--spec"):
        load(tmp_path, sample("tlc-2.19/safety.out").replace("<Fill", "<Next"))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: re.sub(r"(?m)^(?=.)", "\t", text).rstrip(),
        lambda text: text[text.index("State 1") : text.index("41 states")].rstrip(),
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    assert calls(load(tmp_path, saved(sample("tlc-2026-04/safety.out")))) == SAFETY


@pytest.mark.parametrize(
    "name",
    [
        "quint-commit.itf.json",
        *(f"tlc-2026-04/{each}" for each in ("safety.out", "safety-tool.out", "safety.json")),
        *("tlc-2026-04/simulated_0_0", "tlc-2026-04/OddValues.dot"),
    ],
)
def test_no_cut_passes_for_the_whole(tmp_path, name):
    text = sample(name)
    for end in range(0, text.rindex("pours" if "pours" in text else "}"), 37):
        with pytest.raises(TlaconformError, match=r"cut short|empty|unknown"):
            load(tmp_path, text[:end])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "it is empty"),
        ("[1]", "must be an object"),
        ('{"a": 1}', "neither `states` nor"),
        ('{"action": "Put"}\n{"action": "Get"}\n', "`tlaconform validate`"),
        ('{"vars": ["x"], "states": []}', "no states"),
        ('{"vars": ["x"], "states": [{"x": 1}, {}]}', 'state 2 of 2, the variable "x" is missing'),
        ('{"vars": ["x"], "states": [{"x": 1, "y": 2}]}', '"y" is not listed'),
        ('{"vars": ["x"], "states": [{"x": 1.5}]}', "1.5 has no TLA"),
        ('{"vars": ["x"], "states": [{"x": {"#sett": []}}]}', "tag"),
        ('{"vars": ["x"], "states": [{"x": 1}], "loop": 1}', "loop must be"),
        ('{"vars": ["x"], "states": [{"x": %s}]}' % ("[" * 200 + "]" * 200), "more than 150 deep"),
        ('{"states": %s' % ("[" * 100_000), "nests too deeply"),
        ("State 1: <Initial predicate>\nx = 1\n\nState 3: <A>\nx = 2\n", "state 2 is missing"),
        ("State 1: <Initial predicate>\nx = 1\n\nBack to state 2: <A>\n", "no state 2"),
        ("State 1:\nx = 1\n\nState 2:\nx = 2\n", "no steps"),
        ('digraph G {\n1 [label="x = 1",style = filled]\n1 -> 2;\n}\n', "state 2 of this step"),
    ],
    ids=lambda each: each[:30],
)
def test_a_wrong_shape_is_named(tmp_path, text, cause):
    with pytest.raises(TlaconformError, match=cause):
        load(tmp_path, text)
