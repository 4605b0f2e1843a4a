"""Running a repro test several times, and the guard under which each attempt runs the code."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import pytest

from tlaconform.checking.guard import Guard
from tlaconform.drivers.heartbeat import STEP_TIMEOUT, Heartbeat
from tlaconform.drivers.target import load_target

__tracebackhide__ = True

_repeated: list[tuple[ExitStack, dict[tuple[str, Path], tuple[Guard, object]]]] = []
"""While a test is repeated, what ends with its last attempt, and each target that it has loaded."""


def attempts(count: int) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Run a test several times, for code that may choose at random. Skip it if each run skips."""

    def decorate(test: Callable[[], None]) -> Callable[[], None]:
        @functools.wraps(test)
        def repeated() -> None:
            skips = []
            with ExitStack() as stack:
                _repeated.append((stack, {}))
                stack.callback(_repeated.pop)
                for _ in range(count):
                    try:
                        test()
                    except pytest.skip.Exception as skip:
                        skips.append(skip)
            if len(skips) == count:
                raise skips[0]

        return repeated

    return decorate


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
