"""Putting the scheduler behind Python's locks, threads, clocks and sockets, and taking it out.

In a thread that is not scheduled, each replacement calls the original.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tlaconform.scheduling.event_loops import replace_event_loops
from tlaconform.scheduling.files import replace_files
from tlaconform.scheduling.process_calls import replace_process_calls
from tlaconform.scheduling.randomness import replace_randomness
from tlaconform.scheduling.replacing import Patches
from tlaconform.scheduling.servers.libraries import replace_clients
from tlaconform.scheduling.time_functions import replace_time_functions
from tlaconform.scheduling.waits import replace_waits


class _Installation:
    """Counts the schedulers that are in use, so that the last one removes the patches."""

    def __init__(self, *replacements: Callable[[Patches], None]) -> None:
        self._replacements = replacements
        self._lock, self._users, self._patches = threading.Lock(), 0, Patches()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._install()
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._patches.close()

    def _install(self) -> None:
        try:
            for replace in self._replacements:
                replace(self._patches)
        except BaseException:
            self._patches.close()
            raise


patched = _Installation(replace_waits, replace_event_loops, replace_time_functions, replace_clients)
"""Gives a context in which the patches are in place."""
patched_for_children = _Installation(replace_files, replace_randomness, replace_process_calls)
"""The further patches for code that runs in child processes, which inherit them."""
