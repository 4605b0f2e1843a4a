"""Apalache's counterexamples as modules, the Toolbox's exports, and dumps with stopped steps."""

import re

import pytest

from support import ROOT, module, run_json, write
from tlaconform.errors import TlaconformError
from tlaconform.project.settings import Settings
from tlaconform.statespace.calls import call_text
from tlaconform.traces.foreign.formats import read_any_trace
from tlaconform.validation.recorded import load_recorded
from tlaconform.values.loose import likeliest
from tlaconform.values.read import read_value

SAMPLES = ROOT / "tests" / "data" / "tool-output"
JUGS = Settings(spec=SAMPLES / "Jugs.tla")
TOOLBOX = (SAMPLES / "toolbox-export.txt").read_text()
APALACHE = (SAMPLES / "apalache-violation.txt").read_text()
BARE = re.sub(r"(?s) _TEAction.*?\],\n", "", TOOLBOX)


def load(folder, text, settings=None):
    (folder / "violation.tla").write_text(text)
    return load_recorded(folder / "violation.tla", settings)


@pytest.mark.parametrize(
    ("text", "settings"),
    [(TOOLBOX, None), (TOOLBOX, JUGS), (BARE, JUGS), (APALACHE, JUGS)],
    ids=["Toolbox", "Toolbox with the spec", "Toolbox without headers", "Apalache"],
)
def test_an_export_is_one_walk(tmp_path, text, settings):
    graph = load(tmp_path, text, settings)
    edges = [*map(graph.edge, graph.walks[0][1])]
    calls = [call_text(*graph.calls[edge.call].action) for edge in edges]
    assert (calls, graph.origin.extent) == (['Fill("big")', 'Pour("big", "small")'], "sampled")
    assert graph.valuation(edges[-1].target)["level"] == read_value("[big |-> 1, small |-> 2]")


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (APALACHE, None, "--spec"),
        (BARE, None, "--spec"),
        (APALACHE.replace('"big" :> 1', '"big" :> 2'), JUGS, ":18: the spec does not allow step 2"),
        (APALACHE.replace("State1 ==", "Other =="), None, "State1 is missing"),
        (APALACHE.partition("(* The following")[0], None, "violation.tla"),
        (TOOLBOX.replace("position |-> 1", "position |-> 7"), None, "state 1 is missing"),
        (TOOLBOX[:-30], None, "cut short"),
        (TOOLBOX.replace('Jugs"\n', "Jugs\n", 1), None, "damaged"),
    ],
    ids=range(8),
)
def test_an_export_that_cannot_be_replayed_is_refused(tmp_path, text, settings, message):
    with pytest.raises(TlaconformError, match=message):
        load(tmp_path, text, settings)


def test_the_values_that_apalache_writes(tmp_path):
    written = {
        "<<-1, TRUE, 1..2, Int>>": "<<-1, TRUE, {1, 2}, Int>>",
        'SetAsFun({<<"ModelValue_r1", <<>>>>})': "(r1 :> <<>>)",
        'Variant("Some", [a |-> "n1_OF_NODE"])': '[tag |-> "Some", value |-> [a |-> "n1_OF_NODE"]]',
        "[x \\in {} |-> x]": "<<>>",
    }
    state = " /\\ ".join(f"v{n} = {text}" for n, text in enumerate(written))
    body = f"ConstInit == N = 2\nState0 == N = 2\nState1 == N = 2 /\\ __InLoop = FALSE /\\ {state}"
    (tmp_path / "c.tla").write_text(module("counterexample", body))
    recording = read_any_trace(tmp_path / "c.tla")
    (only,) = recording.states
    assert [*map(likeliest, only.values.values())] == [*map(read_value, written.values())]
    assert recording.constants == {"N": 2}


COUNTER = """
    EXTENDS Naturals
    VARIABLE n
    Init == n = 0
    Up == n' = n + 1
    Down == n' = 0 /\\ n = 0
    Next == Up \\/ Down
    Small == n < 2
"""
STOPPED = "\nline 8, col 10 to line 8, col 14 of module C"
DUMP = f"""strict digraph DiskGraph {{
subgraph cluster_graph {{
10 [label="n = 0",style = filled]
10 -> 11 [label="Up"];
11 [label="n = 1",tooltip="n = 1"];
10 -> 10 [label="Down"];
11 -> 12 [label="Up{STOPPED}"];
12 [label="n = 2",tooltip="n = 2",style = filled, fillcolor=lightyellow];
GUARDED}}
}}
"""
GUARDED = f"""11 -> 10 [label="Down{STOPPED}"];
10 [label="n = 0",tooltip="n = 0",style = filled, fillcolor=lightyellow];
"""
DRIVER = """
    class Counter:
        def __init__(self): self.n = 0
        def up(self): self.n += STEP
        def down(self): pass
        def state(self): return {"n": self.n}
"""


@pytest.mark.parametrize(
    ("step", "code"),
    [("1", 0), ("1 if self.n == 0 else 5", 2), ("5", 1)],
    ids=["both", "one", "none"],
)
def test_a_step_out_of_the_model_is_replayed_but_not_held_against_the_code(tmp_path, step, code):
    write(tmp_path, {"c.dot": DUMP.replace("GUARDED", ""), "c.py": DRIVER.replace("STEP", step)})
    done = run_json(tmp_path, "replay", "c.dot", "--impl", "c.py")
    assert done.returncode == code, done.output
    assert code or done.json["suites"][0]["checked"] == 3


def test_a_step_that_a_guard_may_stop_needs_the_spec(tmp_path):
    dump = DUMP.replace("GUARDED", GUARDED)
    with pytest.raises(TlaconformError, match="whether a constraint or a guard"):
        load(tmp_path, dump)
    write(
        tmp_path, {"C.tla": module("C", COUNTER), "C.cfg": "INIT Init NEXT Next CONSTRAINT Small"}
    )
    graph = load(tmp_path, dump, Settings(spec=tmp_path / "C.tla"))
    assert (graph.transition_count, graph.origin.extent) == (3, "complete")


def test_a_step_that_is_written_in_another_way_is_not_passed_over(tmp_path):
    with pytest.raises(TlaconformError, match=r":10: .*not written as TLC"):
        load(tmp_path, DUMP.replace("GUARDED", '"11" -> "10" [label="Down"];\n'))
