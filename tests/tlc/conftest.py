import tempfile

import pytest

from tlaconform.tlc.locate import find_tlc
from tlaconform.tlc.run import run_tlc


@pytest.fixture(scope="session")
def tlc():
    return find_tlc()


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The folder in which runs are staged, empty at first."""
    folder = tmp_path / "temporary fïles"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def run(tlc, temporary):
    """Run a module `M` with a variable `x`, whose body starts on line 4: (outcome, lines)."""

    def run(body, config="INIT Init NEXT Next", *, files=None, **settings):
        lines = []
        settings = {
            "on_lines": lambda batch: lines.extend(batch) or True,
            "marker": "<<",
            "timeout": 120,
            **settings,
        }
        module = f"---- MODULE M ----\nEXTENDS Integers, Sequences, TLC\nVARIABLE x\n{body}\n===="
        try:
            staged = {"M.tla": module, "M.cfg": config, **(files or {})}
            return run_tlc(tlc, staged, "M", **settings), lines
        finally:
            assert list(temporary.iterdir()) == []

    return run
