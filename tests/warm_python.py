"""Runs `python -m tlaconform` in a Python that has run other commands before.

Most of the time of a small command goes into its imports and into starting Java, and the tests run
a great many commands. So one server runs them in turn, each with a folder, an environment and
output files of its own. The user's code still runs in workers. A command that would import it into
the server runs in a fork instead.
"""

import atexit
import functools
import json
import os
import select
import subprocess
import sys
import tempfile
import traceback
from itertools import pairwise
from pathlib import Path

from tlaconform.cli import main

_READ_AT_START = ("PYTHON", "LANG", "LC_")
_STREAMS = {"stdout": 1, "stderr": 2}


def run_in_server(args, cwd, env, timeout):
    """Like `subprocess.run` with captured text. It raises `TimeoutExpired` if the command hangs."""
    with tempfile.TemporaryDirectory() as outputs:
        server = _server(tuple(each for each in env.items() if each[0].startswith(_READ_AT_START)))
        print(json.dumps([args, os.path.abspath(cwd), env, outputs]), file=server.stdin, flush=True)
        if not select.select([server.stdout], [], [], timeout)[0]:
            server.kill()
            _server.cache_clear()
            raise subprocess.TimeoutExpired(args, timeout)
        code = int(server.stdout.readline())
        texts = {name: Path(outputs, name).read_text(encoding="utf-8") for name in _STREAMS}
    return subprocess.CompletedProcess(args, code, **texts)


@functools.cache
def _server(variables):
    """A Python that was started with these values of the variables that it reads only then."""
    others = {
        name: text for name, text in os.environ.items() if not name.startswith(_READ_AT_START)
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [sys.executable, "-P", __file__]
    server = subprocess.Popen(
        command, cwd=Path(__file__).parent, env=others | dict(variables), text=True, **pipes
    )
    atexit.register(server.terminate)
    return server


def _serve():
    with open(os.dup(0)) as requests, open(os.dup(1), "w") as answers, open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
        for line in requests:
            args, cwd, env, outputs = json.loads(line)
            os.chdir(cwd)
            os.environ.clear()
            os.environ.update(env)
            for name, number in _STREAMS.items():
                with Path(outputs, name).open("ab") as file:
                    os.dup2(file.fileno(), number)
            has_no_worker = "--jobs=0" in args or ("--jobs", "0") in pairwise(args)
            print((_run_in_fork if has_no_worker else _run)(args), file=answers, flush=True)


def _run(args):
    sys.argv[1:] = args
    try:
        return main()
    except Exception:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


def _run_in_fork(args):
    if not (child := os.fork()):
        code = _run(args)
        atexit._run_exitfuncs()
        os._exit(code)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


if __name__ == "__main__":
    _serve()
