"""A suite as ordinary tests. pytest loads this in every run, so it imports the rest late."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, Unpack

import pytest

if TYPE_CHECKING:
    from tlaconform.project.options import File, ValidateOptions

__all__ = ["assert_logs_agree", "suite_tests"]

_SUITE = "tlaconform_suite"
_PIECE = "tlaconform_piece"
_NOTE_KEY = "tlaconform"
"""The user property under which each test leaves a note for the summary."""


def suite_tests(name: str) -> Callable[..., None]:
    """A test for each operator or batch of paths of a suite: `test_queue = suite_tests("queue")`.

    The suite is that of the nearest `pyproject.toml` above the calling file.
    """
    from tlaconform.pytest_plugin.tests import SuiteTests

    tests = SuiteTests(name, _callers_folder())
    function = tests.function(_PIECE, _NOTE_KEY)
    setattr(function, _SUITE, tests)
    return function


def assert_logs_agree(
    *logs_and_spec: File | Iterable[File],
    spec: File | None = None,
    **options: Unpack[ValidateOptions],
) -> None:
    """Fail the test, with the report of `tlaconform validate`, unless the spec allows the logs.

    It takes what `tlaconform.validate` does. A suite is one of the nearest `pyproject.toml` above
    the calling file.
    """
    from tlaconform.pytest_plugin.logs import problem_of_call

    __tracebackhide__ = True
    files = [*logs_and_spec, *filter(None, [spec])]
    if problem := problem_of_call(files, options, _callers_folder()):
        raise AssertionError(problem)


def _callers_folder() -> Path:
    """The folder of the file that has called the function which calls this one."""
    return Path(sys._getframe(2).f_globals.get("__file__", "x")).parent


class _OwnModules:
    """Finds our modules before pytest does.

    pytest rewrites the `assert` statements in all modules of a plugin's package. For ours that
    takes a second, in every run that cannot keep the result, and no test gains by it.
    """

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path, target) if name.startswith("tlaconform.") else None


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    finder = _OwnModules()
    sys.meta_path.insert(0, finder)

    @early_config.add_cleanup
    def remove_finder() -> None:
        if finder in sys.meta_path:
            sys.meta_path.remove(finder)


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
        if isinstance(entry[0], str) and entry[0] == _NOTE_KEY and isinstance(entry[1], str)
    ]
    if notes:
        from tlaconform.pytest_plugin.summary import summary
        from tlaconform.report.verbose import is_verbose

        terminalreporter.section("tlaconform")
        for line in summary(notes, full=terminalreporter.verbosity > 0 or is_verbose()):
            terminalreporter.line(line)


def _properties(report: object) -> Sequence[object]:
    """Other plugins and tests put anything in `user_properties`, or make reports without it."""
    found = getattr(report, "user_properties", None)
    return found if isinstance(found, tuple | list) else ()
