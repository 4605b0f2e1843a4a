"""Workflow commands that make GitHub Actions show each failure on its line."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from tlaconform.errors import Location
from tlaconform.report.document import (
    Document,
    Finding,
    Findings,
    Problem,
    View,
    plain,
    shown,
)
from tlaconform.report.terminal import as_text
from tlaconform.report.text import printable

_MOST = 10
"""GitHub shows no more errors for one step."""
_LONGEST = 4000
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def github_annotations(document: Document) -> list[str]:
    """The lines to print; none outside GitHub Actions."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return []
    failures = sorted(_failures(document), key=lambda pair: isinstance(pair[1], Problem))
    lines = [_annotation(suite, failure) for suite, failure in failures[:_MOST]]
    if rest := len(failures[_MOST:]):
        lines.append(f"::notice title=tlaconform::{rest} more failures are in the log of this step")
    return lines


def _failures(document: Document) -> Iterator[tuple[str, Finding | Problem]]:
    """Each failure, with the name of its suite."""
    parts = [(chapter.title, chapter.blocks) for chapter in document.chapters]
    for suite, blocks in *parts, ("tlaconform", document.overview):
        for block in shown(blocks, View.BRIEF):
            if isinstance(block, Problem):
                yield suite, block
            elif isinstance(block, Findings):
                yield from ((suite, finding) for finding in block.items if finding.locate)


def _annotation(suite: str, failure: Finding | Problem) -> str:
    if isinstance(failure, Problem):
        return _command(failure.error.location, suite, str(failure.error))
    place = failure.locate() if failure.locate else None
    text = as_text([Findings([failure], "failure")], View.BRIEF)
    return _command(place, f"{suite}: {plain(failure.headline)}", text)


def _command(place: Location | None, title: str, message: str) -> str:
    properties = {"title": title[:200]}
    if place and (file := _in_workspace(place.file)):
        properties = {"file": file, "line": str(place.line or 1)} | properties
    listed = ",".join(f"{k}={printable(v).translate(_IN_PROPERTY)}" for k, v in properties.items())
    return f"::error {listed}::{printable(message)[:_LONGEST].translate(_IN_MESSAGE)}"


def _in_workspace(file: str) -> str | None:
    """The file's path inside the checkout; None outside it, where GitHub can show nothing."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or ".")
    for whole in os.path.abspath, os.path.realpath:
        if Path(whole(file)).is_relative_to(whole(workspace)):
            return Path(whole(file)).relative_to(whole(workspace)).as_posix()
    return None
