"""Runs `python -m tlaconform` in forks of a Python that has imported tlaconform already.

Half the time of a small command goes into its imports, and the tests run a great many commands.
Each still has a process, a folder and an environment of its own, and ends as any program does.
"""

import atexit
import functools
import gc
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tlaconform.syntax.parser import parse_expression
from tlaconform.syntax.source import Source

_PRELOADED_COMMANDS = ["check", "diff", "mutate", "regress", "replay", "trace", "validate"]
_READ_AT_START = ("PYTHON", "LANG", "LC_")
_STREAMS = {"stdout": 1, "stderr": 2}


def run_in_fork(args, cwd, env, timeout):
    """Like `subprocess.run` with captured text. It raises `TimeoutExpired` if the command hangs."""
    with tempfile.TemporaryDirectory() as outputs:
        server = _server(tuple(each for each in env.items() if each[0].startswith(_READ_AT_START)))
        request = json.dumps([args, os.path.abspath(cwd), env, outputs, timeout])
        deadline = time.monotonic() + timeout
        print(request, file=server.stdin, flush=True)
        code = int(server.stdout.readline())
        if time.monotonic() >= deadline:
            raise subprocess.TimeoutExpired(args, timeout)
        texts = {name: Path(outputs, name).read_text(encoding="utf-8") for name in _STREAMS}
    return subprocess.CompletedProcess(args, code, **texts)


@functools.cache
def _server(variables):
    """A Python that was started with these values of the variables that it reads only then."""
    others = {
        name: text for name, text in os.environ.items() if not name.startswith(_READ_AT_START)
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, __file__]
    server = subprocess.Popen(
        command, cwd=Path(__file__).parent, env=others | dict(variables), text=True, **pipes
    )
    atexit.register(server.terminate)
    return server


def _serve():
    """Fork for each request. This returns in the fork, with the request that it is to run."""
    for line in sys.stdin:
        *request, timeout = json.loads(line)
        if not (child := os.fork()):
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            return request
        signal.signal(signal.SIGALRM, lambda *_, child=child: os.kill(child, signal.SIGKILL))
        signal.alarm(timeout)
        _, status = os.waitpid(child, 0)
        signal.alarm(0)
        print(os.waitstatus_to_exitcode(status), flush=True)
    sys.exit()


def _run_command(args, cwd, env, outputs):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[0], sys.argv[1:] = os.getcwd(), args
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    for name, number in _STREAMS.items():
        with Path(outputs, name).open("ab") as file:
            os.dup2(file.fileno(), number)
    runpy.run_module("tlaconform", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    for name in _PRELOADED_COMMANDS:
        importlib.import_module(f"tlaconform.cli.{name}")
    parse_expression(Source("", "1"))  # This loads the grammar.
    gc.freeze()
    _run_command(*_serve())
