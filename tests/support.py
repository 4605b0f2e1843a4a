"""Helpers for tests that use the command line as a user does."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

from warm_python import run_in_server

ROOT = Path(__file__).parent.parent


def write(folder, files):
    """Write each text, dedented, under its name."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return folder


def module(name, body):
    return f"---- MODULE {name} ----\n{textwrap.dedent(body).strip()}\n====\n"


def run(folder, *args, env=None):
    """`tlaconform ARGS` in a folder. `.output` holds both streams, and never our traceback.

    With `env`, even an empty one, the command gets a Python that starts afresh.
    """
    words = [*map(str, args)]
    usual = os.environ | {"TLACONFORM_DEBUG": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    options = {"cwd": folder, "env": usual | (env or {}), "timeout": 900}
    if env is None and hasattr(os, "fork"):
        done = run_in_server(words, **options)
    else:
        command = [sys.executable, "-m", "tlaconform", *words]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    done.output = done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def run_json(folder, *args, env=None):
    """The same, with what `--json` wrote as `.json`."""
    file = Path(folder, "result.json")
    done = run(folder, *args, "--json", file, env=env)
    done.json = json.loads(file.read_text(encoding="utf-8"))
    return done
