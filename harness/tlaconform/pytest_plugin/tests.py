"""The tests of one suite. What only logs and traces need is imported once a suite has them."""

from __future__ import annotations

import inspect
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from tlaconform.checking.check import Options, check_suite
from tlaconform.checking.pieces import Pieces
from tlaconform.checking.results import SuiteResult
from tlaconform.errors import TlaconformError
from tlaconform.project.suite import PROJECT_FILE, Suite, find_project, load_suites
from tlaconform.pytest_plugin.sharing import ask_spec
from tlaconform.pytest_plugin.summary import note
from tlaconform.report.console import Console
from tlaconform.report.content.suites import failures
from tlaconform.report.document import View
from tlaconform.report.strict import enforce_strict
from tlaconform.report.terminal import Terminal
from tlaconform.report.text import printable
from tlaconform.statespace.graph import Graph

_WHOLE = "suite"
"""The one piece of a suite that cannot run."""
_BUDGET = "budget"
"""The one piece of a suite with a budget. TLC must run beside the code, to follow it."""
_RUNS = "runs"
"""The same for nodes without a budget."""
_LOGS = "logs"
"""The one piece of a suite with logs. They are read as it runs, so a fixture may write them."""


class SuiteTests:
    """What goes wrong before the tests run is kept, to fail a test and not the collection."""

    def __init__(self, name: str, folder: Path) -> None:
        self._project = (find_project(folder) or folder / PROJECT_FILE).absolute()
        self._error: TlaconformError | None = None
        self._names: list[str] = []
        self._with_logs: Suite | None = None
        try:
            (suite,) = load_suites([name], self._project)
            if suite.logs:
                self._with_logs = suite
                return
            is_machine = not suite.settings.cases if suite.settings else _has_graph(suite)
            self._pieces = Pieces(suite, is_machine=is_machine)
        except TlaconformError as error:
            self._error = error

    def function(self, piece: str, note_key: str) -> Callable[..., None]:
        """A test function that takes the parameter named `piece`, and the driver's fixtures.

        It leaves its note for the summary under the user property `note_key`.
        """

        def test(*_: object, **given: Any) -> None:
            __tracebackhide__ = True
            fixtures = {name: given["request"].getfixturevalue(name) for name in wanted}
            leave_note = partial(_add_property, given["request"].node, note_key)
            if problem := self._test(given[piece], fixtures, leave_note):
                pytest.fail(problem, pytrace=False)

        wanted = [] if self._error or self._with_logs else self._pieces.traits.fixtures
        # In a test class, pytest takes the first parameter for `self`.
        names = dict.fromkeys(["pytestconfig", piece, "request", *wanted])
        parameters = [inspect.Parameter(n, inspect.Parameter.POSITIONAL_OR_KEYWORD) for n in names]
        vars(test)["__signature__"] = inspect.Signature(parameters)
        return test

    def pieces(self, config: pytest.Config) -> list[str]:
        """The name of each test."""
        if self._with_logs:
            return [_LOGS]
        if self._error:
            return [_WHOLE]
        pieces = self._pieces
        if not (self._names or pieces.needs_tlc):
            ask = partial(ask_spec, pieces.suite, self._project, pieces.traits, config)
            self._names = pieces.divide(ask) or [_WHOLE]
        if pieces.needs_tlc:
            return [_BUDGET if pieces.suite.budget else _RUNS]
        return self._names

    def _test(
        self, piece: str, fixtures: dict[str, object], leave_note: Callable[[str], None]
    ) -> str:
        """What is wrong, if anything is."""
        if self._error:
            return printable(f"error: {self._error}")
        if self._with_logs:
            from tlaconform.pytest_plugin.logs import problem_of_suite

            return problem_of_suite(self._with_logs)
        result = self._result(piece, fixtures)
        if result.interrupted:
            raise KeyboardInterrupt
        if result.behaviour:
            leave_note(note(piece, result))
        result.command = "check", result.name
        result.part = piece
        is_operator = piece != _BUDGET and not isinstance(result.behaviour, Graph)
        enforce_strict(result, only=piece if is_operator else None)
        if result.verdict != "agree":
            return _problems(result)
        has_compared = result.checked or result.walks or result.schedules or result.crashes
        if not (has_compared or any(row.refusals_checked for row in result.coverage)):
            gap = result.not_compared.get(piece)
            pytest.skip(f"nothing was compared: {gap or 'the code does not reach these steps'}")
        return ""

    def _result(self, piece: str, fixtures: dict[str, object]) -> SuiteResult:
        suite = self._pieces.suite
        if not self._pieces.needs_tlc:
            return self._pieces.run(piece, fixtures)
        options = Options(jobs=0, fixtures=fixtures)
        if suite.settings:
            return check_suite(suite, options)
        from tlaconform.revisions.replaying import check_trace

        return check_trace(suite, suite.trace or Path(), options)


def _has_graph(suite: Suite) -> bool:
    """Whether the trace of a suite without a spec is that of a state machine. It must be fresh."""
    from tlaconform.revisions.recorded import require_fresh
    from tlaconform.validation.recorded import load_recorded

    trace = suite.trace or Path()
    recorded = load_recorded(trace, None)
    require_fresh(recorded, trace, suite)
    return isinstance(recorded, Graph)


def _add_property(item: pytest.Item, key: str, text: str) -> None:
    item.user_properties.append((key, text))


def _problems(result: SuiteResult) -> str:
    Terminal(View.FULL, Console(stream := io.StringIO())).blocks(failures(result))
    return stream.getvalue().rstrip()
