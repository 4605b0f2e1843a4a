"""A suite as ordinary tests. pytest loads this in every run, so it imports the rest late."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pytest

__all__ = ["suite_tests"]

_SUITE = "tlaconform_suite"
_PIECE = "tlaconform_piece"
NOTE_KEY = "tlaconform"
"""The user property under which each test leaves a note for the summary."""


def suite_tests(name: str) -> Callable[..., None]:
    """A test for each operator or batch of paths of a suite: `test_queue = suite_tests("queue")`.

    The suite is that of the nearest `pyproject.toml` above the calling file.
    """
    from tlaconform.pytest_plugin.tests import SuiteTests

    tests = SuiteTests(name, Path(sys._getframe(1).f_globals.get("__file__", "x")).parent)
    function = tests.function(_PIECE)
    setattr(function, _SUITE, tests)
    return function


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if tests := getattr(metafunc.function, _SUITE, None):
        metafunc.parametrize(_PIECE, tests.pieces(metafunc.config))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """pytest-xdist is starting a worker, here or on another host."""
    from tlaconform.pytest_plugin.sharing import offer_tlc

    offer_tlc(node)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reports = (each for group in terminalreporter.stats.values() for each in group)
    notes = [
        entry[1]
        for report in reports
        if getattr(report, "when", "") == "call"
        for entry in _properties(report)
        if isinstance(entry, tuple | list) and len(entry) == 2
        if isinstance(entry[0], str) and entry[0] == NOTE_KEY and isinstance(entry[1], str)
    ]
    if notes:
        from tlaconform.pytest_plugin.summary import summary

        terminalreporter.section("tlaconform")
        for line in summary(notes):
            terminalreporter.line(line)


def _properties(report: object) -> Sequence[object]:
    """Other plugins and tests put anything in `user_properties`, or make reports without it."""
    found = getattr(report, "user_properties", None)
    return found if isinstance(found, tuple | list) else ()
