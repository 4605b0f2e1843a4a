"""How `init` comes by a model in a repository that has no config beside the spec."""

import shutil
import tomllib
from xml.sax.saxutils import quoteattr

import pytest

from stubs_support import invoke
from support import module, run_json, write
from tlaconform.stubs import first_model
from tlaconform.tlc.locate import find_tlc

RING = module(
    "Ring",
    r"""
    EXTENDS Integers
    CONSTANT Size
    VARIABLE at
    Init == at = 0
    Turn == at' = (at + 1) % Size
    Next == Turn
    """,
)
OTHER = RING.replace("Ring", "Other")


def config(size):
    return f"CONSTANT Size = {size} INIT Init NEXT Next"


def started(folder, *args):
    """The keys of the suite that `init` adds, what it says, and how many states the suite has."""
    done = invoke(folder, "init", *args)
    assert done.returncode == 0, done.output
    project = tomllib.loads((folder / "pyproject.toml").read_text())
    (keys,) = project["tool"]["tlaconform"]["suites"].values()
    traced = run_json(folder, "trace", "-o", "trace.json")
    assert traced.returncode == 0, traced.output
    return keys, done.output, traced.json["suites"][0]["states"]


def test_the_options_go_into_the_suite(tmp_path):
    files = {"Top.tla": module("Top", "EXTENDS Ring"), "lib/Ring.tla": RING, "a.cfg": config(4)}
    shutil.copy(find_tlc().jar, write(tmp_path, files | {"Top.cfg": config(2)}) / "tlc.jar")
    options = "--config a.cfg --library lib --jar tlc.jar --timeout 45 --action Next"
    keys, _, states = started(tmp_path, "Top.tla", *options.split())
    del keys["impl"]
    written = {"config": "a.cfg", "library": ["lib"], "jar": "tlc.jar", "actions": ["Next"]}
    assert (keys, states) == ({"spec": "Top.tla", "timeout": 45} | written, 4)
    assert "def next(self)" in (tmp_path / "top_driver.py").read_text()


DECOYS = {
    "setup.cfg": "[metadata]\nname = ring",
    "specs/Other.tla": OTHER,
    "specs/Other.cfg": config(8),
    "specs/OtherSmall.cfg": config(8),
    "specs/RingOld.cfg": "CONSTANT Size = 8 INIT Start NEXT Next",
    "specs/Faster.tla": module("Faster", "EXTENDS Ring\nJump == at' = (at + 2) % Size"),
    "specs/Faster.cfg": "CONSTANT Size = 8 INIT Init NEXT Jump",
    "specs/Watched.tla": module("Watched", "EXTENDS Ring\nVARIABLE seen"),
    "specs/Watched.cfg": config(8),
    ".backup/Ring.cfg": config(8),
}
WRAPPER = module("MCRing", "EXTENDS Ring\nFive == 5")
BY_NAME = "CONSTANT Size <- Five INIT Init NEXT Next"


@pytest.mark.parametrize(
    ("files", "spec"),
    [
        ({"models/Ring.cfg": config(5), "specs/any.cfg": config(8)}, "specs/Ring.tla"),
        ({"models/small.cfg": config(5)}, "specs/Ring.tla"),
        ({"specs/Ring.tla": f"{RING}---- CONFIG Ring ----\n{config(5)}\n====\n"}, "specs/Ring.tla"),
        ({"specs/MCRing.tla": WRAPPER, "specs/MCRing.cfg": BY_NAME}, "specs/MCRing.tla"),
        ({"mc/MCRing.tla": WRAPPER, "mc/configs/MCRing-5.cfg": BY_NAME}, "mc/MCRing.tla"),
        ({"mc/MCRing.tla": f"{WRAPPER}---- CONFIG MCRing ----\n{BY_NAME}\n===="}, "mc/MCRing.tla"),
    ],
    ids=["namesake", "any name", "block", "wrapper", "wrapper elsewhere", "wrapper with a block"],
)
def test_a_config_in_the_repository_is_used(tmp_path, files, spec):
    write(tmp_path, {"specs/Ring.tla": RING} | DECOYS | files)
    keys, _, states = started(tmp_path, "specs/Ring.tla")
    assert (keys["spec"], states) == (spec, 5)
    assert not (tmp_path / "specs/Ring.cfg").exists()
    assert "already checks this spec" in invoke(tmp_path, "init", "specs/Ring.tla").output


def test_a_named_config_brings_the_module_that_it_belongs_to(tmp_path):
    write(tmp_path, {"specs/Ring.tla": RING, "mc/MCRing.tla": WRAPPER, "mc/MCRing.cfg": BY_NAME})
    keys, _, states = started(tmp_path, "specs/Ring.tla", "--config", "mc/MCRing.cfg")
    assert (keys["spec"], states) == ("mc/MCRing.tla", 5)


def test_the_configs_of_other_specs_are_left_alone(tmp_path):
    keys, said, states = started(
        write(tmp_path, {"specs/Ring.tla": RING} | DECOYS), "specs/Ring.tla"
    )
    assert ("config" in keys, "guesses" in said, states) == (False, True, 3)


def launch(**attributes):
    lines = []
    usual = {"specName": "Ring", "modelBehaviorSpecType": "2"}
    for key, value in (
        usual | {"modelBehaviorInit": "Init", "modelBehaviorNext": "Next"} | attributes
    ).items():
        if isinstance(value, list):
            entries = "".join(f"<listEntry value={quoteattr(each)}/>" for each in value)
            lines.append(f'<listAttribute key="{key}">{entries}</listAttribute>')
        else:
            lines.append(f'<stringAttribute key="{key}" value={quoteattr(value)}/>')
    text = f"<launchConfiguration>{''.join(lines)}</launchConfiguration>"
    return {"Ring.toolbox/Ring___Model_1.launch": text}


def test_a_toolbox_model_becomes_a_config(tmp_path):
    model = launch(modelParameterConstants=["Size;;7;0;0", "Dropped;;1;0;0"])
    keys, said, states = started(write(tmp_path, {"Ring.tla": RING} | model), "Ring.tla")
    assert (keys["spec"], states) == ("Ring.tla", 7)
    assert "Ring___Model_1.launch" in said
    assert "guesses" not in said


def test_a_toolbox_model_with_expressions_gets_a_module(tmp_path):
    spec = RING.replace("CONSTANT Size", "CONSTANT Size, Nodes, Boss, Step(_), Unset")
    model = launch(
        modelParameterConstants=[
            "Nodes;;{n1, n2};1;1",
            "Boss;;<<n1, extra>>;0;0",
            "Size;;Ten * 2;0;0",
            "Step;n;n + 2;0;0",
        ],
        modelParameterModelValues="{extra}",
        modelParameterNewDefinitions="Ten == 10",
        modelParameterContraint="/\\ at < 8\r\n/\\ Boss[1] \\in Nodes",
        modelCorrectnessInvariants=["1at >= 0", "0at < 0", "1Dropped"],
    )
    write(tmp_path, {"Ring.tla": spec.replace("(at + 1)", "Step(at)"), "MCRing.cfg": ""} | model)
    keys, _, states = started(tmp_path, "Ring.tla")
    assert (keys["spec"], states) == ("MCRing2.tla", 4)
    assert (tmp_path / "MCRing2.cfg").read_text().count("INVARIANT") == 1


@pytest.mark.parametrize(
    "model",
    [launch(modelParameterConstants=["Size;;3 ==== 4;0;0"]), dict.fromkeys(launch(), "<launch")],
    ids=["not TLA+", "not XML"],
)
def test_a_damaged_toolbox_model_is_named_and_left_aside(tmp_path, model):
    _, said, states = started(write(tmp_path, {"Ring.tla": RING} | model), "Ring.tla")
    assert ("Ring___Model_1.launch is left aside" in said, states) == (True, 3)


@pytest.mark.parametrize(
    "assumptions",
    [
        r"""Modes == {"a"} \cup {"b"}
            ASSUME A \in Modes /\ B \in Modes /\ A # B /\ (C = "x" \/ C = "y")""",
        r"""ASSUME A \in {20, 50} /\ B \in 70..90 /\ B > 4 * A /\ C \in Nat \ (0..5)""",
        r"""Valid == A \subseteq {"r", "w", "x"} /\ A # {} /\ B \in A
            ASSUME Valid
            ASSUME C \in {-1, -2}""",
        r"""ASSUME \A a \in A : a # C
            ASSUME B \in [A -> {7, 8}] /\ C \in {"p"} \X BOOLEAN""",
        r"""F == INSTANCE FiniteSets
            ASSUME F!Cardinality(A) >= 3 /\ F!Cardinality(A) % 2 = 1 /\ B \in A""",
    ],
    ids=["strings", "numbers", "subsets", "functions", "sizes"],
)
def test_the_guesses_meet_the_assumptions(tmp_path, assumptions):
    body = (
        f"EXTENDS Integers\nCONSTANTS A, B, C\n{assumptions}\nVARIABLE x\nInit == x = <<A, B, C>>"
    )
    write(tmp_path, {"M.tla": module("M", f"{body}\nNext == x' = x")})
    assert started(tmp_path, "M.tla")[2] == 1


def test_records_sequences_and_functions_are_guessed_too(tmp_path):
    body = r"""
        EXTENDS Naturals, Sequences
        CONSTANTS Limits, Script, Weight, Node
        VARIABLE x
        Init == x = 0
        Add(n) == Limits.isOpen /\ x < Limits.most * Len(Script) /\ x' = x + Weight[n]
        Next == \E n \in Node : Add(n)
    """
    keys, _, states = started(write(tmp_path, {"M.tla": module("M", body)}), "M.tla")
    assert (keys["spec"], states) == ("MCM.tla", 3)
    assert "unimplemented" in run_json(tmp_path, "check").output


def test_assumptions_that_nothing_meets_are_reported(tmp_path):
    write(tmp_path, {"Ring.tla": RING.replace("VARIABLE", "ASSUME Size > Size\nVARIABLE")})
    assert "an assumption is false" in invoke(tmp_path, "init", "Ring.tla").output


@pytest.mark.parametrize(("size", "bound"), [(2500, None), (2501, 2500)])
def test_only_a_large_model_gets_a_bound(tmp_path, monkeypatch, size, bound):
    monkeypatch.setattr(first_model, "FIRST_BOUND", 2500)
    monkeypatch.setattr(first_model, "_SECONDS_TO_MEASURE", 30)
    keys, said, states = started(
        write(tmp_path, {"Ring.tla": RING, "Ring.cfg": config(size)}), "Ring.tla"
    )
    assert (keys.get("max-states"), "max-states" in said, states) == (bound, bool(bound), 2500)


def bound_and_notes(folder, body, more_config=""):
    spec = module("M", f"EXTENDS Integers\nVARIABLE x\nInit == x = 1\n{body}")
    write(folder, {"M.tla": spec, "M.cfg": f"INIT Init NEXT Next {more_config}"})
    said = invoke(folder, "init", "M.tla").output
    project = tomllib.loads((folder / "pyproject.toml").read_text())
    return project["tool"]["tlaconform"]["suites"]["m"].get("max-states"), said


def test_a_model_that_fails_just_past_the_sample_is_bounded_by_the_sample(tmp_path):
    bound, said = bound_and_notes(tmp_path, "Next == x' = x + 1 + 0 \\div (x - 2100)")
    assert bound == 2000 and "TLC could not explore more of the model" in said


@pytest.mark.parametrize(("seconds", "bound"), [(1000, 20_000), (0, 2000)])
def test_a_wide_model_gets_the_bound_that_tlc_has_time_for(tmp_path, monkeypatch, seconds, bound):
    monkeypatch.setattr(first_model, "_SECONDS_TO_MEASURE", seconds)
    assert bound_and_notes(tmp_path, "Next == \\E n \\in 0..11 : x' = 12 * x + n")[0] == bound


def test_states_outside_the_constraint_do_not_make_a_model_large(tmp_path):
    body = "Next == \\E n \\in 0..11 : x' = 12 * x + n\nSmall == x < 22000"
    assert bound_and_notes(tmp_path, body, "CONSTRAINT Small")[0] is None
