"""Runs one tool's search in a fresh process, and reads what it came to."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT_SECONDS = 20


class Found(NamedTuple):
    """What it took to find a fault."""

    schedules: int
    search_seconds: float
    """From the end of all loading until the first failing schedule has been run."""
    process_seconds: float
    """The wall time of a whole process."""


Outcome = Found | str
"""A string says why the fault was not found."""


class Ended(NamedTuple):
    """A process that has ended by itself."""

    exit_code: int
    output: str
    errors: str
    seconds: float


def run_fresh_process(command: list[str]) -> Ended | None:
    """Runs a command in the repository's root. None if it takes longer than the time limit."""
    started = time.perf_counter()
    with subprocess.Popen(
        command,
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=TIME_LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            return None
        finally:
            # The launcher of `frontrun` starts a child, which would outlive it.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    return Ended(process.returncode, output, errors, time.perf_counter() - started)


def print_search(search: tuple[int, float] | str) -> None:
    """In the fresh process: reports the schedules and seconds of a search, or why it missed."""
    print(json.dumps(search), flush=True)


def search_in_fresh_process(command: list[str]) -> Outcome:
    """Runs a command whose last line comes from `print_search`."""
    if not (ended := run_fresh_process(command)):
        return "timed out"
    if ended.exit_code:
        raise RuntimeError(f"{' '.join(command)} has failed:\n{ended.errors}")
    search = json.loads(ended.output.splitlines()[-1])
    return search if isinstance(search, str) else Found(*search, ended.seconds)
