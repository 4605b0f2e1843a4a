"""Code that starts processes, forks, changes the folder, exits or hangs."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from support import module, run, run_json, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks at processes in /proc")

COUNTER = "EXTENDS Naturals\nVARIABLE x\nInit == x = 0\nInc == x < 3 /\\ x' = x + 1\nNext == Inc"
DRIVER = """
    import os, pathlib, subprocess, time

    def note(pid):
        pathlib.Path("draft").write_text(str(pid))
        os.rename("draft", "pid")

    class Driver:
        x = 0

        def inc(self):
            if self.x == 2 and not os.path.exists("pid"):
                {}
            self.x += 1

        def state(self):
            return dict(x=self.x)
"""
CHECK = ["check", "Counter.tla", "--impl", "driver.py"]
WAITS_FOR_CHILD = "child = subprocess.Popen(['sleep', '200']); note(child.pid); child.wait()"


def project(folder, statement):
    files = {"Counter.tla": module("Counter", COUNTER), "Counter.cfg": "INIT Init NEXT Next"}
    write(folder, files | {"driver.py": DRIVER.format("pass")})
    assert run_json(folder, *CHECK).json["verdict"] == "agree"  # TLC's results are now cached
    return write(folder, {"driver.py": DRIVER.format(statement)})


def has_ended(folder):
    status = f"/proc/{(folder / 'pid').read_text()}/stat"
    for _ in range(200):
        try:
            with open(status) as file:
                if file.read().rpartition(")")[2].split()[0] == "Z":
                    return True
        except OSError:
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize(
    ("statement", "options", "exit_code"),
    [
        (WAITS_FOR_CHILD, ["--timeout", 2], 2),
        ("note(subprocess.Popen(['sleep', '200']).pid)", [], 0),
        ("(child := os.fork()) and note(child)", [], 0),
        ("(child := os.fork()) and note(child)", ["--jobs", 0], 0),
    ],
)
def test_no_process_is_left(tmp_path, statement, options, exit_code):
    done = run(project(tmp_path, statement), *CHECK, *options)
    assert done.returncode == exit_code and done.stdout.count("Counter: ") == 1
    assert has_ended(tmp_path)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_is_killed_leaves_no_earlier_report_and_no_process(tmp_path, ending):
    project(tmp_path, WAITS_FOR_CHILD)
    command = [sys.executable, "-m", "tlaconform", *CHECK, "--json", "result.json"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        while not (tmp_path / "pid").exists():
            assert process.poll() is None
            time.sleep(0.05)
        os.kill(process.pid, ending)
    assert json.loads((tmp_path / "result.json").read_text())["verdict"] == "error"
    assert has_ended(tmp_path)


def test_reports_are_written_here_though_the_code_changes_the_folder(tmp_path):
    project(tmp_path, "os.makedirs('other', exist_ok=True); os.chdir('other'); note(0)")
    assert run(tmp_path, *CHECK, "--jobs", 0, "--json", "new.json").returncode == 0
    assert (tmp_path / "new.json").is_file()


ENDINGS = [("os._exit(0)", "died in Inc: exit code 0"), ("time.sleep(999)", "hangs in Inc")]


@pytest.mark.parametrize(("statement", "message"), ENDINGS)
def test_without_a_worker_an_exit_or_a_hang_is_named_too(tmp_path, statement, message):
    done = run_json(project(tmp_path, statement), *CHECK, "--jobs", 0, "--timeout", 2)
    assert (done.returncode, done.json["verdict"]) == (2, "error")
    assert message in done.stderr and statement in done.stderr and "Init, Inc, Inc" in done.stderr


@pytest.mark.parametrize(("statement", "message"), ENDINGS)
def test_under_pytest_an_exit_or_a_hang_fails_its_test(tmp_path, statement, message):
    suite = '[tool.tlaconform.suites.c]\nspec = "Counter.tla"\nimpl = "driver.py"\ntimeout = 2'
    test = "from tlaconform.pytest_plugin import suite_tests\ntest_c = suite_tests('c')"
    write(project(tmp_path, statement), {"pyproject.toml": suite, "test_c.py": test})
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-k", "paths"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and message in done.stdout


def test_a_step_that_stands_in_a_debugger_does_not_time_out(tmp_path):
    project(tmp_path, "note(0); breakpoint()")
    command = [sys.executable, "-m", "tlaconform", *CHECK, "--jobs", "0", "--timeout", "2"]
    typed = "import time; time.sleep(3)\ncontinue\n"
    done = subprocess.run(command, cwd=tmp_path, input=typed, capture_output=True, text=True)
    assert done.returncode == 0 and "(Pdb)" in done.stdout
