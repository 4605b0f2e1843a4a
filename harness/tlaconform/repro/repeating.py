"""Running a repro test several times, and the guard under which each attempt runs the code."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from tlaconform.checking.guard import Guard
from tlaconform.drivers.heartbeat import STEP_TIMEOUT, Heartbeat
from tlaconform.drivers.target import load_target

__tracebackhide__ = True

Test = Callable[[], None]
_MOST_CRASH_ATTEMPTS = 2000
_repeated: list[tuple[ExitStack, dict[tuple[str, Path], tuple[Guard, object]]]] = []
"""While a test is repeated, what ends with its last attempt, and each target that it has loaded."""


class CrashPoints:
    """After how many effects the process dies, for each crash of a test. They count like digits."""

    def __init__(self) -> None:
        self._points: list[int] = []
        self._has_later_point: list[bool] = []
        """For each crash of the present attempt."""

    def next_point(self) -> int:
        self._points += [0] * (len(self._points) == len(self._has_later_point))
        self._has_later_point.append(False)
        return self._points[len(self._has_later_point) - 1]

    def note_later_point(self) -> None:
        """The call of the latest crash had effects left."""
        self._has_later_point[-1] = True

    def each_attempt(self) -> Iterator[None]:
        self._points = []
        for _ in range(_MOST_CRASH_ATTEMPTS):
            self._has_later_point = []
            yield
            if not (open_ends := [at for at, has in enumerate(self._has_later_point) if has]):
                break
            self._points[open_ends[-1] :] = [self._points[open_ends[-1]] + 1]


crash_points = CrashPoints()


def attempts(count: int) -> Callable[[Test], Test]:
    """Run a test several times, for code that may choose at random. Skip it if each run skips."""
    return functools.partial(_repeating, lambda: range(count))


def every_crash(test: Test) -> Test:
    """Run a test once for each choice of the points at which its `crashing` calls die."""
    return _repeating(crash_points.each_attempt, test)


def _repeating(each_attempt: Callable[[], Iterable[object]], test: Test) -> Test:
    @functools.wraps(test)
    def repeated() -> None:
        skips, has_passed = [], False
        with ExitStack() as stack:
            _repeated.append((stack, {}))
            stack.callback(_repeated.pop)
            for _ in each_attempt():
                try:
                    test()
                    has_passed = True
                except pytest.skip.Exception as skip:
                    skips.append(skip)
        if skips and not has_passed:
            raise skips[0]

    return repeated


def loaded(impl: str, root: Path) -> tuple[Guard, object]:
    """The guard and the code. A test's attempts share them, as loading outlasts most steps."""
    stack, known = _repeated[-1] if _repeated else (None, {})
    if (impl, root) not in known:
        guard = Guard(impl, root, Heartbeat(), STEP_TIMEOUT)
        if stack:
            stack.enter_context(guard.imports())
        with guard.loading():
            known[impl, root] = guard, load_target(impl, root)
    return known[impl, root]
