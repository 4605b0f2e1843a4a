"""Workflow commands that make GitHub Actions show each failure on its line."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from tlaconform.checking.results import SuiteResult
from tlaconform.errors import Location, TlaconformError
from tlaconform.judging.mismatch import INIT, Mismatch
from tlaconform.report import wording
from tlaconform.report.sources import Sources, spec_file
from tlaconform.report.terminal import mismatch_text
from tlaconform.report.text import printable

_MOST = 10
"""GitHub shows no more errors for one step."""
_LONGEST = 4000
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def github_annotations(
    results: Sequence[SuiteResult], errors: Sequence[TlaconformError] = ()
) -> list[str]:
    """The lines to print; none outside GitHub Actions."""
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return []
    count = len(errors) + sum(len(each.mismatches) + len(each.errors) for each in results)
    rest = f"::notice title=tlaconform::{count - _MOST} more failures are in the log of this step"
    return [*islice(_lines(results, errors), _MOST), *[rest] * (count > _MOST)]


def _lines(results: Sequence[SuiteResult], errors: Sequence[TlaconformError]) -> Iterator[str]:
    for result in results:
        for mismatch in result.mismatches:
            title = f"{result.name}: {wording.headline(mismatch)}"
            yield _command(_place(result, mismatch), title, mismatch_text(result, mismatch))
    for result in results:
        yield from (_command(each.location, result.name, str(each)) for each in result.errors)
    yield from (_command(each.location, "tlaconform", str(each)) for each in errors)


def _place(result: SuiteResult, mismatch: Mismatch) -> Location | None:
    if mismatch.is_of_log:
        return mismatch.location
    if mismatch.location:
        file = spec_file(result, mismatch.location)
        return Location(str(file), mismatch.location.line) if file else None
    if found := Sources(result).definition(INIT, None):
        return Location(found.file, found.line)
    return Location(str(result.suite.settings.spec)) if result.suite.settings else None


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
