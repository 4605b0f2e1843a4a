"""Each run saves the next file, so a save that goes unnoticed ends in the test's time-out."""

import _thread
import os
import subprocess
import sys
import threading

import pytest

from support import module, write
from tlaconform.cli.watch import watch
from tlaconform.errors import TlaconformError
from tlaconform.project.suite import load_suites

SUITE = '[tool.tlaconform.suites.s]\nspec = "specs/M.tla"\nimpl = "code.py"\nlibrary = "lib"\n'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    files = {"pyproject.toml": SUITE, "specs/M.tla": module("M", ""), "lib/Base.tla": ""}
    monkeypatch.chdir(write(tmp_path, files | {"pkg/value.py": "print(1)"}))
    give_up = threading.Timer(60, _thread.interrupt_main)
    give_up.start()
    yield
    give_up.cancel()


def runs_of(*steps):
    """Watches with one step a run, and gives how many of them were not taken."""
    left = [*steps]

    def run():
        if not left:
            raise KeyboardInterrupt
        left.pop(0)()
        return 0

    assert watch(load_suites, run) == 130
    return len(left)


def test_every_kind_of_save_starts_a_run_and_errors_do_not_end_it(tmp_path, capsys):
    def save(name, text="\n", error=None):
        def step():
            (tmp_path / "draft").write_text(text)
            os.replace(tmp_path / "draft", tmp_path / name)
            if error:
                raise error

        return step

    steps = [
        save("specs/M.tla", error=TlaconformError("a broken spec")),
        save("lib/New.tla", error=ValueError("anything else")),
        save("pyproject.toml", "[broken"),
        save("specs/M.cfg"),
        save("pkg/value.py"),
    ]
    assert runs_of(*steps) == 0
    said = capsys.readouterr()
    assert said.out.count("Changed: ") == len(steps)
    assert "a broken spec" in said.err


def test_a_save_of_the_same_size_in_the_same_second_is_not_hidden_by_bytecode(tmp_path):
    file, printed = tmp_path / "pkg" / "value.py", []
    then = file.stat()

    def step():
        env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
        printed.append(subprocess.check_output([sys.executable, "-c", "import pkg.value"], env=env))
        file.write_text("print(2)")
        os.utime(file, ns=(then.st_atime_ns, then.st_mtime_ns + len(printed)))

    runs_of(step, step)
    assert [each.strip() for each in printed] == [b"1", b"2"]
