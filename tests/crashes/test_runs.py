"""Crashes as a user meets them: the report, its repetition, odd code, and what is left behind."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from concurrency_support import agrees, kinds
from crashes_support import DATA, impl_of
from support import run, run_json, write


def test_a_report_names_the_line_and_the_rule_and_repeats_from_its_command(tmp_path, monkeypatch):
    monkeypatch.setenv("FAULTY", "1")
    done = run(tmp_path, "check", DATA / "Bank.tla", "--impl", impl_of("Sqlite"), "--walks", 0)
    assert done.returncode == 1
    text = " ".join(done.stdout.replace("|", " ").split())
    assert "sends UPDATE coins SET n = n - 1" in text
    assert "is killed before it sends UPDATE coins SET n = n + 1" in text
    assert "this gives b its value b' = b + 1" in text
    command = done.stdout.partition("repeat: tlaconform ")[2].splitlines()[0]
    assert "--only" in command
    assert run(tmp_path, *shlex.split(command)).returncode == 1


@pytest.mark.parametrize(
    ("spec", "driver"), [("Count", "TornLog"), ("Bank", "Undoing"), ("Cache", "WriteBehind")]
)
def test_a_repro_test_fails_until_the_code_is_mended(pytester, monkeypatch, trace_of, spec, driver):
    monkeypatch.setenv("FAULTY", "1")
    options = ["--impl", impl_of(driver), "--walks", 0, "--repro", "repro"]
    assert run(pytester.path, "replay", trace_of(spec), *options).returncode == 1
    assert pytester.runpytest("repro").parseoutcomes().keys() == {"failed"}
    monkeypatch.delenv("FAULTY")
    assert pytester.runpytest("repro").parseoutcomes().keys() == {"passed"}


def test_workers_find_the_same_mismatches_and_so_does_some_shard(tmp_path, check, trace_of):
    alone = check("Count", "TornLog", faulty=True)
    options = ["--impl", impl_of("TornLog"), "--walks", 0, "--jobs", 2]
    (suite,) = run_json(tmp_path, "replay", trace_of("Count"), *options).json["suites"]
    assert [e["trace"] for e in suite["mismatches"]] == [e["trace"] for e in alone["mismatches"]]
    assert kinds(check("Count", "TornLog", faulty=True, shard="2/2")) == {"crash"}


class Counter:
    """It keeps a list of the folders that it has got."""

    folders = []  # noqa: RUF012

    def __init__(self, folder):
        assert not [*folder.iterdir()]
        self.path = folder / "count"
        self.path.write_text("0")
        self.folders.append(folder)

    @classmethod
    def restore(cls, state, folder):
        (driver := cls(folder)).path.write_text(str(state["count"]))
        return driver

    def add(self):
        self.path.write_text(str((self.state()["count"] + 1) % 3))

    def state(self):
        return {"count": int(self.path.read_text())}


def test_without_crashes_each_driver_gets_an_empty_folder_which_is_removed(check):
    assert agrees(check("Count", Counter, walks=2))
    assert len(set(Counter.folders)) > 2
    assert not any(folder.parent.exists() for folder in Counter.folders)


ODD = """
    import os, pathlib, sys, time
    sys.path.insert(0, {data!r})
    import stores

    class Driver(stores.Counter):
        @classmethod
        def recover(cls, folder):
            {statement}
            return cls(folder)
"""


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("os._exit(3)", "recover() has ended its process: exit code 3"),
        ("os.fork()", "odd.py:8: recover() forks"),
        ("while True: pass", "odd.py:8: recover() hangs"),
    ],
)
def test_code_that_exits_forks_or_hangs_gets_a_message(tmp_path, trace_of, statement, message):
    write(tmp_path, {"odd.py": ODD.format(data=str(DATA), statement=statement)})
    timeout = 2 if "hangs" in message else 60
    options = ["--impl", "odd.py:Driver", "--walks", 0, "--timeout", timeout]
    done = run(tmp_path, "replay", trace_of("Count"), *options)
    assert done.returncode == 2
    assert message in done.output


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_and_no_folder_outlives_a_run_that_is_ended(tmp_path, trace_of, ending):
    statement = (
        "print(os.getpid(), folder, flush=True, file=open('pipe', 'w')); os.read(os.pipe()[0], 1)"
    )
    write(tmp_path, {"odd.py": ODD.format(data=str(DATA), statement=statement)})
    os.mkfifo(tmp_path / "pipe")
    command = [sys.executable, "-m", "tlaconform", "replay", trace_of("Count"), "--walks", "0"]
    with subprocess.Popen([*command, "--impl", "odd.py:Driver"], cwd=tmp_path) as tool:
        with (tmp_path / "pipe").open() as pipe:
            pid, folder = pipe.readline().split()
        processes = psutil.Process(tool.pid).children(recursive=True)
        assert int(pid) in [process.pid for process in processes]
        tool.send_signal(ending)
    deadline = time.monotonic() + 60
    while Path(folder).parent.exists() or any(map(_is_alive, processes)):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
