"""The manual is true: its examples run as written, and every link leads somewhere."""

import re
import shlex
import subprocess
import sys

import pytest

from support import ROOT

BLOCK = re.compile(r"(?:as `(?P<file>[\w.]+)`:\n\n)?```(?P<kind>\w+)\n(?P<text>.*?)```", re.DOTALL)
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def comparable(text):
    """Without what varies: the time taken, and which TLC it was."""
    return re.sub(r" \(\d+\.\d s\)|, by TLC .*", "", text).strip()


@pytest.mark.parametrize(
    ("page", "expected_codes"),
    [
        ("tutorial.md", [0, 1, 0, 0, 0, 1]),
        ("concepts.md", [1, 1]),
        ("operators.md", [0]),
        ("concurrency.md", [1]),
        ("nodes.md", [1, 1]),
        ("crashes.md", [1]),
        ("validate.md", [1]),
    ],
)
def test_a_worked_example_runs_as_written(tmp_path, page, expected_codes):
    exit_codes = []
    for block in BLOCK.finditer((ROOT / "docs" / page).read_text(encoding="utf-8")):
        if block["file"]:
            (tmp_path / block["file"]).write_text(block["text"], encoding="utf-8")
        if block["kind"] != "console":
            continue
        command, expected = block["text"].removeprefix("$ ").split("\n", 1)
        words = [sys.executable, "-m", *shlex.split(command)]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=False)
        exit_codes.append(done.returncode)
        for part in expected.split("...\n"):
            assert comparable(part) in comparable(done.stdout)
    assert exit_codes == expected_codes


def test_the_output_in_the_readme_is_from_the_worked_examples():
    pages = (ROOT / "docs" / name for name in ("tutorial.md", "concurrency.md", "nodes.md"))
    checked = {line for page in pages for line in page.read_text(encoding="utf-8").splitlines()}
    blocks = [*BLOCK.finditer((ROOT / "README.md").read_text(encoding="utf-8"))]
    assert len(blocks) == 3
    assert {line for block in blocks for line in block["text"].splitlines()} <= checked


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    assert text.startswith("# ")
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
