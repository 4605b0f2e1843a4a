"""Suites in `pyproject.toml`, and `check`, `trace` and `replay` on them."""

import shutil

import pytest

import tlaconform
from models import QUEUE
from support import ROOT, run, run_json, write

SUITE = """
    [tool.tlaconform.suites.queue]
    spec = "specs é/Queue.tla"
    impl = "models:QueueDriver"
    trace = "queue.json"
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "specs é").mkdir()
    shutil.copy(ROOT / "tests" / "models.py", tmp_path)
    for file in QUEUE, QUEUE.with_suffix(".cfg"):
        shutil.copy(file, tmp_path / "specs é")
    return write(tmp_path, {"pyproject.toml": SUITE})


def test_paths_and_imports_start_from_the_project_wherever_the_command_runs(project):
    done = run(project / "specs é", "check")
    assert done.returncode == 0
    assert "agree, exhaustive over transitions: 36 of 36 transitions checked, 21 st" in done.stdout


def test_a_trace_is_reproducible_and_replays_without_java(project):
    assert run(project, "trace").returncode == 0
    first = (project / "queue.json").read_bytes()
    assert run(project, "trace", "queue", "--no-cache").returncode == 0
    assert (project / "queue.json").read_bytes() == first
    assert run(project, "check", "--json", "queue.json").returncode == 2
    no_java = {"TLACONFORM_JAVA_OPTIONS": "-XX:+NoSuchOption", "TLA2TOOLS_JAR": "absent.jar"}
    assert run(project, "check", "--recorded", env=no_java).returncode == 0
    assert (
        run(project, "replay", "queue.json", "--impl", "models:Stack", env=no_java).returncode == 1
    )
    missing = run(project, "check", env=no_java)
    assert missing.returncode == 2 and "absent.jar" in missing.stderr
    result = tlaconform.replay_traces(project / "queue.json", impl="models:Stack")
    assert result["suites"][0]["mismatches"][0]["action"] == "Get"


def test_module_takes_the_place_of_its_namesake(project):
    text = QUEUE.read_text().replace("Head(items)", "Len(items)")
    write(project, {"Revised.tla": text, "Other.tla": text.replace("Queue", "Other")})
    done = run_json(project, "check", "--module", "Revised.tla")
    assert (done.returncode, done.json["suites"][0]["mismatches"][0]["file"]) == (1, "Revised.tla")
    unused = run_json(project, "check", "--module", "Other.tla")
    assert (unused.returncode, unused.json["verdict"]) == (2, "error")


@pytest.mark.parametrize(
    ("options", "extent"),
    [(["--simulate", 2, "--depth", 4], "sampled"), (["--max-states", 3], "bounded")],
)
def test_a_partial_run_says_so(project, options, extent):
    done = run_json(project, "check", *options)
    (suite,) = done.json["suites"]
    assert (suite["verdict"], suite["extent"], suite["exhaustive"]) == ("agree", extent, False)
    assert f"agree, {extent}" in done.stdout.splitlines()[-1]


def test_a_disagreement_outweighs_an_error_which_outweighs_agreement(project):
    more = SUITE.replace("queue]", "{0}]").replace("QueueDriver", "{0}")
    write(project, {"pyproject.toml": SUITE + more.format("Absent") + more.format("Stack")})
    assert run(project, "check").returncode == 1
    assert run(project, "check", "queue", "Absent").returncode == 2


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("trace =", "trcae =", "pyproject.toml:4: the suite queue has an unknown key trcae"),
        ('trace = "queue.json"', "simulate = 0", "pyproject.toml:4: in the suite queue, simulate"),
        ('impl = "models:QueueDriver"', "", "pyproject.toml:1: the suite queue has no impl"),
        ('"queue.json"', '"queue.json', "pyproject.toml:4: this is not valid TOML"),
        ("suites.queue", "suite.queue", "has no key suite"),
        ("suites.queue", "suites.quuee", "did you mean quuee?"),
    ],
)
def test_a_mistake_in_a_suite_gives_its_line_and_a_fix(tmp_path, old, new, said):
    write(tmp_path, {"pyproject.toml": SUITE.replace(old, new)})
    with pytest.raises(tlaconform.TlaconformError) as raised:
        tlaconform.check("queue", project=tmp_path / "pyproject.toml")
    assert said in str(raised.value) and raised.value.fix


def test_trace_never_replaces_the_spec(project):
    assert run(project, "trace", "queue", "-o", "specs é/Queue.tla").returncode == 2
    assert (project / "specs é" / "Queue.tla").read_bytes() == QUEUE.read_bytes()


def test_parse_gives_data():
    (file,) = tlaconform.parse(QUEUE)["files"]
    assert file["valid"] and file["modules"][0]["name"] == "Queue"


def test_an_error_in_a_simulation_has_its_cause_and_its_line(project):
    write(project, {"Revised.tla": QUEUE.read_text().replace("Head(items)", "[a |-> 1].b")})
    done = run(project, "check", "--module", "Revised.tla", "--simulate", 2)
    assert done.returncode == 2 and "Revised.tla:7" in done.stderr and "field" in done.stderr
