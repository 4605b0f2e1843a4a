"""Running a repro test several times, and the guard under which each attempt runs the code."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import pytest

from tlaconform.checking.guard import Guard
from tlaconform.drivers.heartbeat import STEP_TIMEOUT, Heartbeat

__tracebackhide__ = True

_repeated: list[tuple[ExitStack, dict[tuple[str, Path], Guard]]] = []
"""While a test is repeated, what ends with its last attempt, and the guard of each target."""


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


def guard_for(impl: str, root: Path) -> Guard:
    """The attempts of one test share their imports, which take longer to enter than most steps."""
    stack, guards = _repeated[-1] if _repeated else (None, {})
    if (impl, root) not in guards:
        guards[impl, root] = Guard(impl, root, Heartbeat(), STEP_TIMEOUT)
        if stack:
            stack.enter_context(guards[impl, root].imports())
    return guards[impl, root]
