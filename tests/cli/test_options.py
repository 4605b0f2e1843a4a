"""Options mean the same as a suite's key, on the command line and in the API."""

import json
import shlex
import shutil
from dataclasses import fields

import pytest

import tlaconform
from models import QUEUE, QueueDriver, Stack
from stubs_support import invoke
from support import ROOT, module, run, run_json, write
from tlaconform.checking.check import Options
from tlaconform.project.options import FLAGS, KEYS, OPTIONS
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite, load_suites

SUITE = '[tool.tlaconform.suites.queue]\nspec = "Queue.tla"\nimpl = "models:QueueDriver"\n'


@pytest.fixture
def project(tmp_path):
    for file in QUEUE, QUEUE.with_suffix(".cfg"), ROOT / "tests" / "models.py":
        shutil.copy(file, tmp_path)
    return write(tmp_path, {"pyproject.toml": SUITE})


def test_every_option_arrives_somewhere():
    targets = {each.name for target in (Settings, Suite, Options) for each in fields(target)}
    assert OPTIONS.keys() - targets == set()


@pytest.mark.parametrize(
    ("name", "value", "fix"),
    [
        ("simulate", 0, "make it a whole number above 0"),
        ("max_states", "many", "make it a whole number above 0"),
        ("walks", -1, "make it a whole number from 0"),
        ("seed", "1.5", "make it a whole number"),
        ("timeout", float("nan"), "make it a number above 0"),
        ("budget", float("inf"), "make it a finite number above 0"),
        ("budget", -1.0, "make it a finite number above 0"),
        ("jobs", -1, "make it a whole number from 0"),
        ("shard", "5/4", "make it I/N with I from 1 to N, as in 1/4"),
    ],
)
def test_a_bad_value_gets_the_same_error_everywhere(project, name, value, fix):
    error = f"cannot be {value!r}\n  fix: {fix}"
    done = invoke(project, "check", FLAGS[name], value, "--json", "out.json")
    assert done.returncode == 2 and f"{FLAGS[name]} {error}" in done.stderr
    assert json.loads((project / "out.json").read_text())["errors"][0]["fix"] == fix
    with pytest.raises(tlaconform.TlaconformError) as raised:
        tlaconform.check(QUEUE, impl=QueueDriver, **{name: value})
    assert str(raised.value) == f"{name} {error}"
    for key in (key for key in KEYS if KEYS[key] == name):
        write(project, {"pyproject.toml": f"{SUITE}{key} = {value!r}\n"})
        said = invoke(project, "check").stderr
        assert f"pyproject.toml:4: in the suite queue, {key} {error}" in said


def test_keys_reach_the_suite_and_its_settings(project):
    keys = 'budget = 2\nstrict = true\nseed = 3\nlibrary = "lib"\nignore = ["a", "b"]\n'
    (suite,) = load_suites([], write(project, {"pyproject.toml": SUITE + keys}) / "pyproject.toml")
    assert (suite.budget, suite.strict, suite.seed, suite.ignore) == (2, True, 3, ("a", "b"))
    assert (suite.settings.seed, suite.settings.libraries) == (3, (project / "lib",))


def test_the_api_checks_a_part_of_a_spec_or_of_a_trace(project):
    assert invoke(project, "trace", "-o", "queue.json").returncode == 0
    for function, file in (tlaconform.check, QUEUE), (tlaconform.replay_traces, "queue.json"):

        def checked(function=function, file=project / file, **options):
            (suite,) = function(file, walks=0, **options)["suites"]
            return suite["verdict"], suite["part"], suite["checked"]

        assert checked(impl=Stack, only="Put")[1] == "only Put"
        first, second = (checked(impl=QueueDriver, shard=each) for each in ("1/2", (2, 2)))
        assert (first[:2], second[:2]) == (("agree", "shard 1/2"), ("agree", "shard 2/2"))
        assert first[2] + second[2] == 36
    with pytest.raises(TypeError, match="simulate"):
        tlaconform.replay_traces("queue.json", impl=Stack, simulate=1)


def test_the_command_under_a_mismatch_repeats_it(project):
    options = ["--impl", "models:Stack", "--timeout", "1234567.5", "--strict", "--ignore", "got"]
    done = run_json(project, "check", *options, "--jobs", "2", "--verbose")
    _, *words = shlex.split(done.json["suites"][0]["mismatches"][0]["repeat"])
    assert sorted(words[:-2]) == sorted(["check", "queue", *options]) and words[-2] == "--only"
    assert run(project, *words).returncode == 1
    assert run(project, *words, "--impl", "models:QueueDriver").returncode == 0


@pytest.mark.parametrize(
    "args",
    [["validate", "run.json", QUEUE], ["replay", "run.json", "--impl", "code.py", "--spec", QUEUE]],
    ids=lambda args: args[0],
)
def test_a_module_that_the_spec_does_not_use_is_refused(tmp_path, args):
    write(tmp_path, {"run.json": '{"state": {"items": []}}', "Other.tla": module("Other", "")})
    done = run_json(tmp_path, *args, "--module", "Other.tla")
    assert (done.returncode, done.json["verdict"]) == (2, "error")
    assert "uses a module called Other" in done.stderr
