"""Validating logs in a test."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from tlaconform.errors import TlaconformError
from tlaconform.project.options import File
from tlaconform.project.selection import suite_of_call
from tlaconform.project.suite import Suite, find_project
from tlaconform.report.content.logs import logs_document
from tlaconform.report.document import View
from tlaconform.report.terminal import document_text
from tlaconform.report.text import printable
from tlaconform.validation.logs import validate_suite


def problem_of_call(
    files: Iterable[File | Iterable[File]], options: Mapping[str, object], folder: Path
) -> str:
    """What is wrong with the logs that a test in this folder names, if anything is."""
    return problem_of_suite(suite_of_call(files, options, find_project(folder)))


def problem_of_suite(suite: Suite) -> str:
    """What is wrong with a suite's logs, if anything is. To be undecided is wrong too."""
    try:
        result = validate_suite(suite)
    except TlaconformError as error:
        return printable(f"error: {error}")
    return "" if result.verdict == "agree" else document_text(logs_document(result), View.BRIEF)
