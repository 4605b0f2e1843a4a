"""Putting the scheduler behind Python's locks, threads, clocks and sockets, and taking it out.

In a thread that is not scheduled, each replacement calls the original.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tlaconform.scheduling.event_loops import replace_event_loops
from tlaconform.scheduling.files import replace_files
from tlaconform.scheduling.network.confinement import replace_waits_for_programs
from tlaconform.scheduling.network.descriptor_calls import replace_descriptor_calls, replace_pipes
from tlaconform.scheduling.network.host import CAN_SIMULATE
from tlaconform.scheduling.network.lookups import replace_lookups
from tlaconform.scheduling.network.polling import replace_polling
from tlaconform.scheduling.network.socket_methods import replace_socket_methods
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


def _replace_network(patches: Patches) -> None:
    """These come after the patches for real sockets, to which they pass what is not simulated."""
    if CAN_SIMULATE:
        replace_socket_methods(patches)
        replace_descriptor_calls(patches)
        replace_pipes(patches)
        replace_polling(patches)
        replace_lookups(patches)


patched = _Installation(
    replace_waits, replace_time_functions, replace_clients, _replace_network, replace_event_loops
)
"""Gives a context in which the patches are in place."""
patched_for_children = _Installation(
    replace_files, replace_randomness, replace_process_calls, replace_waits_for_programs
)
"""The further patches for code that runs in child processes, which inherit them."""
