"""One small project with many drivers. TLC runs once for each spec, and the cache does the rest."""

import sys
from pathlib import Path
from shutil import copytree

import pytest

from tlaconform.cli import main

PROJECT = Path(__file__).parent / "project"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A copy of the project as the current folder. What it imports is forgotten afterwards."""
    folder = copytree(PROJECT, tmp_path / "project")
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", [*sys.path])
    for name in "COLUMNS", "NO_COLOR", "FORCE_COLOR", "FAULT":
        monkeypatch.delenv(name, raising=False)
    yield folder
    for file in PROJECT.glob("*.py"):
        sys.modules.pop(file.stem, None)


@pytest.fixture
def check(project, monkeypatch):
    """`tlaconform check` in this process, with a fault planted. It gives the exit code."""

    def run(fault, *args):
        monkeypatch.setenv("FAULT", fault)
        return main(["check", *map(str, args), "--jobs", "0"])

    return run
