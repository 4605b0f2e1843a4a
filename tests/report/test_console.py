import io
from types import SimpleNamespace

import pytest

from tlaconform.report.console import Console, ProgressLine


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "env", "coloured"),
    [
        (Terminal, {}, True),
        (Terminal, {"NO_COLOR": "1"}, False),
        (Terminal, {"NO_COLOR": ""}, True),
        (Terminal, {"TERM": "dumb"}, False),
        (io.StringIO, {}, False),
        (io.StringIO, {"FORCE_COLOR": "1"}, True),
        (io.StringIO, {"FORCE_COLOR": "0"}, False),
        (io.StringIO, {"FORCE_COLOR": "1", "NO_COLOR": "1"}, False),
    ],
)
def test_colour(project, monkeypatch, stream, env, coloured):
    for name, value in ({"TERM": "xterm"} | env).items():
        monkeypatch.setenv(name, value)
    Console(out := stream()).line("agree", style="green")
    assert ("\x1b[" in out.getvalue()) == coloured


def test_a_narrow_window_loses_nothing(check, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "32")
    check("state", "shelf", "--full")
    lines = capsys.readouterr().out.splitlines()
    copied = ("  repeat:", "  spec Shelf.tla")
    assert max(len(line) for line in lines if not line.startswith(copied)) <= 32
    assert "Take: 22 transitions" in " ".join(" ".join(lines).split())


def test_wrapping_makes_no_workflow_command(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    Console(out := io.StringIO()).line("a" * 18 + " ::error::x")
    assert out.getvalue().splitlines()[1] == r"  \x3a:error::x"


@pytest.mark.parametrize("fault", ["hostile value", "hostile exception"])
def test_control_characters_stay_text(check, capsys, fault):
    check(fault, "shelf")
    out = capsys.readouterr().out
    assert r"\x1b[2J\x00" in out and out.replace("\n", "").isprintable()


def test_a_count_that_stands_still_gives_no_estimate(monkeypatch):
    clock, stream = SimpleNamespace(monotonic=lambda: now), io.StringIO()
    monkeypatch.setattr("tlaconform.report.console.time", clock)
    now = 0
    progress = ProgressLine("run", stream)
    for seconds, done in (0, 0), (10, 5), (30, 5):
        now = seconds
        progress("lines", done, 20)
    assert stream.getvalue() == "run: 5 of 20 lines, about 30 s left\nrun: 5 of 20 lines\n"
