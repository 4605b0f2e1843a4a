"""A failure of concurrent calls can be read, and fails again in its command and its test."""

import json
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from concurrency_support import BUFFER, COUNTER
from support import ROOT, run, run_json, write

COUNTING = """
    import threading

    class Driver:
        def __init__(self):
            self.count, self.lock = 0, threading.Lock()

        def increment(self):
            with {lock}:
                self.count = (self.count + 1) % 10  # <b>

        def state(self):
            return {{"count": self.count}}
    """
CANCELLED = """
    import asyncio

    class Driver:
        blocks, cancels, returns = {{"Get"}}, {{"Get"}}, {{"Get": "Head(items)"}}

        def __init__(self):
            self.queue = asyncio.Queue()

        def put(self, item):
            self.queue.put_nowait(item)

        async def get(self):
            item = await self.queue.get()
            {pause}
            return item

        def state(self):
            return {{"items": list(self.queue._queue)}}
    """
WAITING = """
    import queue

    class Driver:
        blocks = {{"Put", "Get"}}

        def __init__(self):
            self.queue = queue.Queue({size})

        def put(self, item):
            self.queue.put(item)

        def get(self):
            self.queue.get()

        def state(self):
            return {{"items": list(self.queue.queue)}}
    """
PROCESSES = """
    import threading

    class Driver:
        def __init__(self):
            self.count, self.held, self.lock = 0, False, threading.Semaphore({permits})

        def process(self, id):
            with self.lock:  # tla: Acquire
                self.held = True
                seen = self.count  # tla: Read
                self.count = seen + 1  # tla: Write
                self.held = False  # tla: Release

        def state(self):
            return {{"count": self.count, "held": self.held}}
    """
CLOSING = """
    import threading

    class Driver:
        blocks, rejects = {{"Pass"}}, {{"Pass": EOFError}}

        def __init__(self):
            self.closed, self.changed = False, threading.Condition()

        def pass_(self):
            with self.changed:
                self.changed.wait_for(lambda: self.closed)
                raise EOFError

        def shut(self):
            with self.changed:
                self.closed = True
                {wake}

        def state(self):
            return {{"closed": self.closed}}
    """
GATE = ROOT / "tests/data/specs/Gate.tla"
LOCKED = ROOT / "tests/data/specs/LockedCounter.tla"
FAULTS = {
    "race": (COUNTER, COUNTING, {"lock": "threading.Lock()"}, {"lock": "self.lock"}),
    "cancel": (BUFFER, CANCELLED, {"pause": "await asyncio.sleep(0)"}, {"pause": ""}),
    "accepted": (BUFFER, WAITING, {"size": 3}, {"size": 2}),
    "stuck": (BUFFER, WAITING, {"size": 1}, {"size": 2}),
    "shut": (GATE, CLOSING, {"wake": ""}, {"wake": "self.changed.notify_all()"}),
    "process": (LOCKED, PROCESSES, {"permits": 2}, {"permits": 1}),
}


def python(folder, *args):
    command = [sys.executable, "-B", "-m", *args]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_command_and_the_test_fail_until_the_code_is_mended(tmp_path, pytester, fault):
    spec, code, faulty, mended = FAULTS[fault]
    write(tmp_path, {"subject.py": code.format(**faulty)})
    options = ["--impl", "subject.py", "--concurrent", "2", "--repro", "tests", "--html", "a.html"]
    (mismatch,) = run_json(tmp_path, "check", spec, *options).json["suites"][0]["mismatches"]
    repeat = shlex.split(mismatch["repeat"])[1:]
    (again,) = run_json(tmp_path, *repeat).json["suites"]
    assert again["mismatches"][0]["message"] == mismatch["message"]
    assert again["schedules"] <= 1
    pytester.runpytest(tmp_path / "tests").assert_outcomes(failed=1)
    write(tmp_path, {"subject.py": code.format(**mended)})
    assert run(tmp_path, *repeat).returncode == 0
    pytester.runpytest(tmp_path / "tests").assert_outcomes(passed=1)


def test_each_report_shows_the_threads_side_by_side(tmp_path):
    write(tmp_path, {"subject.py": COUNTING.format(lock="threading.Lock()")})
    reports = ["--html", "page.html", "--junit", "junit.xml"]
    done = run_json(tmp_path, "check", COUNTER, "--impl", "subject.py", "--concurrent", 3, *reports)
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    start = lines.index("thread 1 | thread 2")
    assert lines[start + 2 : start + 7] == [
        "calls Increment |",
        "is preempted at subject.py:9 |",
        "self.count = (self.count + 1) % 10 # <b> |",
        "| calls Increment",
        "| returns",
    ]
    assert "in the end, count must be 2, and it is 1" in lines
    assert "count' = (count + 1)" in done.json["suites"][0]["mismatches"][0]["why"][-1]["text"]
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert '<div class="event is-preempted">' in page
    assert "# &lt;b&gt;" in page and "# <b>" not in page
    assert "is preempted" in ElementTree.parse(tmp_path / "junit.xml").find(".//failure").text


def test_a_suite_runs_under_pytest_and_coverage_still_measures_the_code(tmp_path):
    def suite(name):
        keys = f"spec = {json.dumps(str(COUNTER))}\nconcurrent = 2\nschedules = 50"
        return f'[tool.tlaconform.suites.{name}]\nimpl = "{name}.py"\n{keys}\n'

    files = {
        "safe.py": COUNTING.format(lock="self.lock"),
        "unsafe.py": COUNTING.format(lock="threading.Lock()"),
        "pyproject.toml": suite("safe") + suite("unsafe"),
        "test_it.py": """
            from tlaconform.pytest_plugin import suite_tests

            test_safe, test_unsafe = suite_tests("safe"), suite_tests("unsafe")
            """,
    }
    done = python(write(tmp_path, files), "coverage", "run", "--source=.", "-m", "pytest")
    assert "1 failed, 5 passed" in done.stdout, done.stdout
    assert "FAILED test_it.py::test_unsafe[schedules]" in done.stdout
    assert "safe: 10 of 10 transitions checked, 50 schedules" in done.stdout
    assert not done.stderr
    assert python(tmp_path, "coverage", "report", "--fail-under=100").returncode == 0


def test_mutate_takes_a_suite_with_concurrent_calls_and_a_budget(tmp_path):
    keys = 'spec = "Gate.tla"\nimpl = "subject.py"\nconcurrent = 2\nbudget = 60'
    files = {file.name: file.read_text() for file in (GATE, GATE.with_suffix(".cfg"))}
    files["subject.py"] = CLOSING.format(wake="self.changed.notify_all()")
    files["pyproject.toml"] = f"[tool.tlaconform.suites.gate]\n{keys}\n"
    done = run(write(tmp_path, files), "mutate", "--only", "Shut")
    assert done.returncode == 0, done.output
