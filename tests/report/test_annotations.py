import pytest

from tlaconform.cli import main
from tlaconform.errors import TlaconformError
from tlaconform.report.annotations import github_annotations
from tlaconform.report.document import Document, Problem


@pytest.fixture
def commands(project, monkeypatch, capsys):
    """The lines printed so far that a runner would obey."""
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(project.parent))

    def read():
        lines = "".join(capsys.readouterr()).splitlines()
        return [line for line in lines if line.lstrip().startswith("::") or "##[" in line]

    return read


def test_on_the_line_of_the_action(check, commands):
    check("state", "shelf")
    (line,) = commands()
    assert line.startswith("::error file=project/Shelf.tla,line=15,title=shelf%3A Take%3A the code")
    assert "%0A  at shelf, in shelf[1].book%0A" in line


def test_on_the_line_of_init(check, commands):
    check("init", "shelf")
    assert commands()[0].startswith("::error file=project/Shelf.tla,line=7,")


def test_a_recorded_trace_finds_its_spec(project, check, commands):
    (project / "specs, old").mkdir()
    for name in "Shelf.tla", "Shelf.cfg":
        (project / name).rename(project / "specs, old" / name)
    settings = project / "pyproject.toml"
    moved = '"specs, old/Shelf.tla", trace = "shelf.json"'
    settings.write_text(settings.read_text().replace('"Shelf.tla"', moved))
    assert main(["trace", "shelf"]) == 0
    check("state", "shelf", "--recorded")
    assert commands()[0].startswith("::error file=project/specs%2C old/Shelf.tla,line=15,")


def test_an_error_in_the_spec(project, check, commands):
    (project / "Shelf.tla").write_text("---- MODULE Shelf ----\n\nInit == )\n====\n")
    assert check("", "shelf") == 2
    assert commands()[0].startswith("::error file=project/Shelf.tla,line=3,")


def test_a_file_outside_the_workspace_is_not_named(project, check, commands, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(project / "elsewhere"))
    check("state", "shelf")
    assert commands()[0].startswith("::error title=")


def test_a_value_cannot_forge_a_command(check, commands):
    check("hostile exception", "shelf")
    (line,) = commands()
    assert line.startswith("::error file=") and "x %250A" in line


def test_none_on_agreement_or_outside_github(check, commands, monkeypatch):
    check("", "shelf")
    monkeypatch.delenv("GITHUB_ACTIONS")
    check("hostile exception", "shelf")
    assert commands() == []


def test_no_more_errors_than_github_shows_for_a_step(commands):
    problems = [Problem(TlaconformError(f"error {n}")) for n in range(13)]
    lines = github_annotations(Document(title="", tone="error", verdict="", overview=problems))
    assert [line.split()[0] for line in lines] == ["::error"] * 10 + ["::notice"]
    assert "3 more" in lines[-1]
