"""With `strict`, only an exhaustive agreement with an up-to-date model passes."""

import json
import shutil
import subprocess
import sys

import pytest

import tlaconform
from models import QUEUE, QueueDriver
from support import ROOT, module, run, run_json, write

SUITES = """
    [tool.tlaconform.suites]
    queue = { spec = "Queue.tla", impl = "models:QueueDriver", trace = "queue.json", strict = true }
    few = { spec = "Queue.tla", impl = "models:QueueDriver", max-states = 3, strict = true }
    recorded = { trace = "queue.json", impl = "models:QueueDriver", strict = true }
    logic = { spec = "Logic.tla", cases = "LogicCases.tla", impl = "logic.py", strict = true }
    coin = { spec = "Coin.tla", impl = "coin.py:Coin", strict = true }
"""
FILES = {
    "pyproject.toml": SUITES,
    "Logic.tla": module("Logic", "Negate(a) == ~a\nKeep(a) == a"),
    "LogicCases.tla": module(
        "LogicCases", "EXTENDS Logic\nNegateCases == {<<TRUE>>}\nKeepCases == {<<TRUE>>}"
    ),
    "logic.py": "def negate(a):\n    return not a\n",
    "Coin.tla": module("Coin", "VARIABLE x\nInit == x = 0\nToss == x = 0 /\\ x' \\in {1, 2}"),
    "Coin.cfg": "INIT Init NEXT Toss",
    "coin.py": """
        class Coin:
            x = 0
            def toss(self): self.x = 1
            def state(self): return {"x": self.x}
    """,
}


@pytest.fixture
def project(tmp_path):
    for file in QUEUE, QUEUE.with_suffix(".cfg"), ROOT / "tests" / "models.py":
        shutil.copy(file, tmp_path)
    return write(tmp_path, FILES)


def make_the_trace_stale(project):
    write(project, {"Queue.tla": QUEUE.read_text().replace("Tail(items)", "<<>>")})
    assert run(project, "trace", "queue").returncode == 0
    shutil.copy(QUEUE, project)


@pytest.mark.parametrize(
    ("args", "code", "said"),
    [
        ("queue", 0, "agree, exhaustive"),
        ("queue --shard 1/2", 0, "agree, shard 1/2"),
        ("queue --only Get", 0, "agree, only Get"),
        ("logic --only Negate", 0, "agree, only Negate"),
        ("few --no-strict", 0, "agree, bounded"),
        ("few", 2, "not exhaustive: the model is bounded"),
        ("few --only Put", 2, "not exhaustive: the model is bounded"),
        ("logic --never Keep", 2, "1 case went unchecked\n  Keep: no function"),
        ("coin", 2, "1 transition went unchecked\n  Toss: 1 not exercised"),
        ("coin --only Toss", 2, "1 transition went unchecked"),
        ("queue --impl models:Stack --max-states 15", 1, "MISMATCH"),
    ],
)
def test_the_exit_code(project, args, code, said):
    done = run(project, "check", *args.split())
    assert done.returncode == code and said in done.output, done.output
    assert ("strict" in done.stderr) == (code == 2)


def test_every_report_has_the_error(project):
    done = run_json(project, "check", "few", "--junit", "out.xml", "--html", "out.html")
    (error,) = done.json["suites"][0]["errors"]
    assert done.json["verdict"] == "error" and "without simulate and max-states" in error["fix"]
    assert all(
        error["message"] in (project / f).read_text("utf-8") for f in ("out.xml", "out.html")
    )
    result = tlaconform.check(QUEUE, impl=QueueDriver, max_states=3, strict=True)
    assert json.dumps(result["suites"][0]["errors"]) == json.dumps([error])


def test_under_pytest_each_test_answers_for_its_part(project):
    make_the_trace_stale(project)
    names = "queue", "few", "recorded", "logic"
    lines = [f"test_{name} = suite_tests({name!r})" for name in names]
    text = "\n".join(["from tlaconform.pytest_plugin import suite_tests", *lines])
    write(project, {"test_all.py": text})
    command = [sys.executable, "-m", "pytest", "-v"]
    said = subprocess.run(command, cwd=project, capture_output=True, text=True).stdout
    for line in (
        "test_queue[paths-1] PASSED",
        "test_queue[walks-1] PASSED",
        "test_few[paths-1] FAILED",
        "queue.json is stale",
        "test_logic[Negate] PASSED",
        "test_logic[Keep] FAILED",
    ):
        assert line in said, said
