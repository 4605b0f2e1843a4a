"""Naming and writing the reports."""

import pytest


@pytest.mark.parametrize(
    "args",
    [
        ["--html", "Shelf.tla"],
        ["--junit", "shelves.py"],
        ["--json", "pyproject.toml"],
        ["--html", "."],
        ["--html", "out", "--junit", "./out"],
        ["--repro", "Shelf.cfg"],
    ],
)
def test_a_slip_overwrites_nothing(project, check, args):
    before = {file: file.read_bytes() for file in project.iterdir() if file.is_file()}
    assert check("", "shelf", *args) == 2
    assert {file: file.read_bytes() for file in project.iterdir() if file.is_file()} == before


@pytest.mark.parametrize(("fault", "code"), [("", 2), ("state", 1)])
def test_a_report_that_cannot_be_written(check, capsys, fault, code):
    assert check(fault, "shelf", "--html", "Shelf.cfg/out.html") == code
    assert "cannot write this file" in capsys.readouterr().err


def test_no_page_is_left_from_an_earlier_run(project, check):
    check("", "shelf", "--html", "out.html")
    assert "The code agrees" in (project / "out.html").read_text("utf-8")
    check("", "no such suite", "--html", "out.html")
    page = (project / "out.html").read_text("utf-8")
    assert "The code agrees" not in page and "there is no suite" in page
