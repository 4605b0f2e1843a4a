"""Showing the debug records of tlaconform's loggers, as `--verbose` does."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from tlaconform.report.console import complain

VERBOSE_VARIABLE = "TLACONFORM_VERBOSE"
"""The package looks at it when it is imported."""
_LOGGER = logging.getLogger("tlaconform")


class _ConsoleHandler(logging.Handler):
    """A record may quote the user's text, so it is escaped as all other output is."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            complain(f"debug: {record.name}: {self.format(record)}")
        except Exception:
            self.handleError(record)


_HANDLER = _ConsoleHandler()


def is_verbose() -> bool:
    return bool(os.environ.get(VERBOSE_VARIABLE))


def show_debug_records() -> None:
    """Write them to standard error, and not to the handlers that the user's code sets up."""
    _LOGGER.addHandler(_HANDLER)
    _LOGGER.setLevel(logging.DEBUG)
    _LOGGER.propagate = False


@contextmanager
def verbose() -> Iterator[None]:
    """Show them for a while, also those of the processes that start meanwhile."""
    if is_verbose():
        yield
        return
    os.environ[VERBOSE_VARIABLE] = "1"
    show_debug_records()
    try:
        yield
    finally:
        os.environ.pop(VERBOSE_VARIABLE, None)
        _LOGGER.removeHandler(_HANDLER)
        _LOGGER.setLevel(logging.NOTSET)
        _LOGGER.propagate = True
