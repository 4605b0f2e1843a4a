"""Keeping Python's garbage collector from going through data that has no cycles."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY_OBJECTS = 2_000_000
_SECONDS_TO_FREE_ONE = 1.3e-6


def seconds_to_free() -> float:
    """About how long it will take to free what was made while the collector is paused."""
    return gc.get_count()[0] * _SECONDS_TO_FREE_ONE


def collect_if_much() -> None:
    """While the collector is paused, free what earlier work has left, if that may be a lot."""
    if gc.get_count()[0] > _MANY_OBJECTS:
        gc.collect()


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes millions of objects, in which the search for cycles would find none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
