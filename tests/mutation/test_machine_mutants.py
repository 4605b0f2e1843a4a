"""Mutants of a state machine, through the command line."""

import json
import signal
import subprocess
import sys

import pytest

from support import module, run, run_json, write
from tlaconform.mutation import individual
from tlaconform.mutation.baseline import Baseline
from tlaconform.mutation.mutants import Target
from tlaconform.mutation.run import mutate
from tlaconform.mutation.selection import Selection
from tlaconform.mutation.threads import Cancellation
from tlaconform.project.suite import load_suites
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.parser import parse_module
from tlaconform.syntax.source import Source
from tlaconform.syntax.tree import OperatorDef

SPEC = r"""
    EXTENDS Naturals
    CONSTANT Top
    VARIABLES level, flag
    Init == level = 0 /\ flag = FALSE
    Room == level < Top
    Fill == Room /\ level' = level + 1 /\ UNCHANGED flag
    Stocked == level # 0
    Drain == Stocked /\ level' = level - 1 /\ UNCHANGED flag
    Note == flag' = TRUE /\ UNCHANGED level
    Forgotten == level' = 0 /\ UNCHANGED flag
    Next == Fill \/ Drain \/ Note
    Floor == 0
    Safe == level >= Floor
    Unlisted == level # 9
    Urgent == Drain /\ level > 1
    Spec == Init /\ [][Next]_<<level, flag>> /\ WF_level(Urgent)
    Two == 2
    THEOREM Spec => [](level < 3)
"""
DRIVER = """
    class Tank:
        def __init__(self, state): self.level = 0
        def fill(self): self.level += 1
        def drain(self): self.level -= 1
        def note(self): pass
        def state(self): return {"level": self.level}

    class Strict(Tank):
        rejects = {"Fill": OverflowError}
        def fill(self):
            if self.level == 2:
                raise OverflowError
            self.level += 1

    class Leaky(Tank):
        def drain(self): self.level = 0
"""
FILES = {
    "Tank.tla": module("Tank", SPEC),
    "MCTank.tla": module("MCTank", "EXTENDS Tank\nLimit == Two + 0"),
    "MCTank.cfg": "CONSTANT Top <- Limit\nSPECIFICATION Spec\nINVARIANT Safe",
    "tank.py": DRIVER,
    "pyproject.toml": """
        [tool.tlaconform.suites.lax]
        spec = "MCTank.tla"
        impl = "tank.py:Tank"
        [tool.tlaconform.suites.strict]
        spec = "MCTank.tla"
        impl = "tank.py:Strict"
    """,
}
FATES = [
    (("Fill", "1", "2"), "caught", "code", "Fill: the code reaches a state"),
    (("Drain", "Stocked"), "caught", "invariant", "it violates its invariant Safe"),
    (("Init", "level = 0"), "invalid", None, "level"),
    (("Note", "TRUE", "FALSE"), "survived", None, "only what state() leaves out: flag"),
    (("Room", "level < Top", "level >= Top"), "survived", None, "loses steps of Fill, and no"),
    (("Room", "level < Top", "level <= Top"), "survived", None, "it only adds steps"),
    (("Fill", "Room"), "survived", None, "the model grows, and the code agrees on its first"),
    (("Forgotten", "0", "1"), "survived", None, "no suite reaches Forgotten"),
]


@pytest.fixture
def project(tmp_path):
    return write(tmp_path, FILES)


def only(*changes):
    """The options that ask for just these mutants, since each costs a run of TLC."""
    source = Source("Tank.tla", FILES["Tank.tla"])
    loaded = LoadedModule(parse_module(source), source)
    units = (unit for unit in loaded.tree.units if isinstance(unit, OperatorDef))
    mutants = [c.mutant for unit in units for c in Target(loaded, unit, True, False).mutations]
    ids = {(each.definition, each.before, each.after): each.id for each in mutants}
    return [f"--only={ids[(*change, '')[:3]]}" for change in changes]


@pytest.fixture(scope="module")
def lax(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("tank"), FILES)
    return run_json(folder, "mutate", "lax", "--jobs", 1, *only(*(row[0] for row in FATES)))


def found(done, definition, before, after=""):
    (mutant,) = (
        each
        for each in done.json["mutants"]
        if (each["definition"], each["before"], each["after"]) == (definition, before, after)
    )
    return mutant


@pytest.mark.parametrize(("change", "status", "caught_by", "reason"), FATES)
def test_what_becomes_of_a_mutant(lax, change, status, caught_by, reason):
    mutant = found(lax, *change)
    assert (mutant["status"], mutant["caught_by"]) == (status, caught_by)
    assert reason in mutant["reason"]


def test_only_the_spec_proper_is_mutated_unless_more_is_asked_for(lax, project):
    (suite,) = load_suites(["lax"], project / "pyproject.toml")
    selection = Selection([Baseline(suite, Cancellation())])

    def mutated(*names):
        return {each.mutant.definition for each in selection.chosen(names)[0]}

    assert mutated() == {"Init", "Room", "Fill", "Stocked", "Drain", "Note", "Forgotten"}
    assert mutated("F*") == {"Fill", "Forgotten"}
    assert mutated("MCTank", "Safe", "Tank.Next") == {"Limit", "Safe", "Next"}
    assert selection.chosen(())[1] == {
        "invariant, property or fairness": ["Floor", "Safe", "Unlisted", "Urgent", "Spec"],
        "model module": ["MCTank"],
        "bound or constant of the model": ["Two"],
        "choice among actions": ["Next"],
    }


def test_a_survivor_is_shown_with_its_place_and_its_change(lax):
    assert (lax.returncode, lax.json["verdict"]) == (1, "survived")
    assert (
        "Tank.tla:6:9: survived: flip a comparison in Room\n"
        "  before: level < Top\n"
        "  after:  level <= Top\n"
    ) in lax.stdout
    assert "by the spec's invariants" in lax.stdout
    assert "lax: 7 mutants to try" in lax.stderr


def test_a_second_suite_catches_what_the_first_lets_through(lax, project):
    done = run_json(project, "mutate", *only(("Room", "level < Top", "level <= Top")))
    assert (done.returncode, done.json["verdict"], done.json["score"]) == (0, "caught", 1)
    assert found(done, "Room", "level < Top", "level <= Top")["suite"] == "strict"


def test_what_a_first_look_at_a_large_model_misses_is_caught_later(project, monkeypatch):
    monkeypatch.setattr(individual, "_LARGE", 0)
    suites = load_suites(["lax"], project / "pyproject.toml")
    deep = only(("Drain", "1", "0"))[0].removeprefix("--only=")
    result = mutate(suites, project / "marks.toml", only=[deep])
    assert [each.caught_by for each in result.judgements.values()] == ["code"]


def test_marks_excuse_a_survivor_and_are_checked_themselves(lax, project):
    right, wrong = found(lax, "Note", "TRUE", "FALSE")["id"], found(lax, "Fill", "1", "2")["id"]
    marks = f"""
        format = 1
        [equivalent]
        "{right}" = "nobody reads the flag"
        "{wrong}" = "a guess"
        "Tank.Room.00000000" = "long ago"
    """
    write(project, {"equivalent-mutants.toml": marks})
    done = run_json(project, "mutate", "lax", "--only", right, "--only", wrong)
    assert done.returncode == 0
    assert found(done, "Note", "TRUE", "FALSE")["reason"] == "nobody reads the flag"
    assert [(each["line"], each["problem"]) for each in done.json["bad_marks"]] == [
        (4, "caught"),
        (5, "stale"),
    ]
    assert f"equivalent-mutants.toml:4: wrong mark {wrong}" in done.stdout


def test_a_module_given_in_place_of_the_spec_is_the_one_mutated(lax, project):
    write(project, {"other/Text.tla": FILES["Tank.tla"].replace("level' = 0", "level' = 7")})
    done = run(project, "mutate", "lax", "--module", "other/Text.tla", "--only", "Forgotten")
    assert "Text.tla:11:23: survived: shift a number in Forgotten\n  before: 7" in done.stdout
    assert "[equivalent-in-replacement]" in done.stdout


def test_a_run_that_judges_no_mutant_does_not_pass(lax, project):
    done = run(project, "mutate", "lax", "--only", found(lax, "Init", "level = 0")["id"])
    assert done.returncode == 2
    assert "no mutant could be judged" in done.stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["MCTank.tla", "--impl", "tank.py:Leaky"], "MCTank does not pass as it is"),
        (["lax", "--module", "Stray.tla"], "uses a module called Stray"),
        (["lax", "--only", "Fil"], "did you mean Fill?"),
    ],
)
def test_what_cannot_run(project, args, message):
    earlier = '{"format": 1, "verdict": "caught", "error": null}'
    write(project, {"Stray.tla": module("Stray", ""), "result.json": earlier})
    done = run_json(project, "mutate", *args)
    assert (done.returncode, done.json["verdict"]) == (2, "error")
    assert message in done.stderr
    assert message in done.json["error"]


def test_a_spec_needs_its_code(project):
    done = run(project, "mutate", "MCTank.tla")
    assert done.returncode == 2
    assert "name the code with --impl" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_reports_what_is_known(project):
    command = [
        sys.executable,
        "-m",
        "tlaconform",
        "mutate",
        "lax",
        "--no-cache",
        "--json",
        "r.json",
    ]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=project, **streams) as process:
        next(line for line in process.stderr if "to try" in line)
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate()
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert "no suite reaches Forgotten" in output
    assert "interrupted: " in output
    assert json.loads((project / "r.json").read_text())["counts"]["untried"] > 0


def test_a_mutant_is_caught_by_a_result_alone(tmp_path):
    spec = "EXTENDS Naturals\nVARIABLE x\nInit == x = 0\nFee == x + 3\nPay == x' = x\nNext == Pay"
    driver = "class Till:\n    returns = {'Pay': 'Fee'}\n    def pay(self): return 3\n"
    suite = '[tool.tlaconform.suites.a]\nspec = "M.tla"\nimpl = "till.py"\n'
    files = {"M.tla": module("M", spec), "M.cfg": "INIT Init NEXT Next", "till.py": driver}
    write(tmp_path, files | {"pyproject.toml": suite})
    done = run_json(tmp_path, "mutate", "--only", "Fee")
    assert done.returncode == 0, done.output
    assert {each["status"] for each in done.json["mutants"]} == {"caught"}
