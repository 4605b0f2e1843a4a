"""Links that are kept running between the variants of one spec.

Most of the time that TLC takes on a small model goes into starting Java and into warming up the
parser. A JVM that has done so loads the next text several times as fast.
"""

from __future__ import annotations

import threading
from contextlib import ExitStack
from typing import Any, Self

from tlaconform.tlc.jvm import Program
from tlaconform.tlc.link import Link
from tlaconform.tlc.link_values import LinkValues


class LinkPool:
    """Lends links to any number of threads. At the end of its `with` block the idle ones end.

    TLC orders strings by when it first met them, and a JVM keeps that order. So the specs that
    share a pool must have their words in the same order, and must build the same strings in the
    constant definitions that TLC evaluates as it loads them.
    """

    def __init__(self) -> None:
        self._idle: list[tuple[object, Link, ExitStack]] = []
        """Each link, after what it was started with and before the stack that ends it."""
        self._is_open = True
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock, ExitStack() as ending:
            self._is_open = False
            while self._idle:
                ending.push(self._idle.pop()[2])

    def link(self, stack: ExitStack, program: Program, values: LinkValues, **options: Any) -> Link:
        """Takes what `Link` takes. The link comes back to the pool when `stack` is closed."""
        if program.class_path:  # the user's Java code may keep what it likes between calls
            return Link(stack, program, values, **options)
        setup = program.tlc, program.properties, program.is_long, options
        with self._lock:
            known, link, ending = self._idle.pop() if self._idle else (None, None, ExitStack())
        with ending:
            if not (link and known == setup and link.restart(program.files, values)):
                ending.close()
                link = Link(ending, program, values, **options)
            stack.callback(self._take_back, setup, link, ending.pop_all())
        return link

    def _take_back(self, setup: object, link: Link, ending: ExitStack) -> None:
        with self._lock:
            if self._is_open:
                self._idle.append((setup, link, ending))
                return
        ending.close()
