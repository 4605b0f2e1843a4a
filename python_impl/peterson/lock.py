"""Peterson's lock, and workers that use it to share a counter.

Each comment that names a label of Peterson.tla marks the statement with which that step begins.
"""

import time
from dataclasses import dataclass


class PetersonLock:
    """A lock for two threads, numbered 0 and 1, that needs only reads and writes."""

    def __init__(self) -> None:
        self.wants = [False, False]
        self.turn = 0

    def acquire(self, me: int) -> None:
        # tla: Request
        self.wants[me] = True
        # tla: GiveWay
        self.turn = 1 - me
        # tla: Wait
        while not self._may_enter(me):
            time.sleep(0)

    def release(self, me: int) -> None:
        # tla: Release
        self.wants[me] = False

    def _may_enter(self, me: int) -> bool:
        return not self.wants[1 - me] or self.turn == me


@dataclass
class Counter:
    value: int = 0


class Worker:
    """Increments a counter that it shares with one other worker."""

    def __init__(self, number: int, lock: PetersonLock, counter: Counter) -> None:
        self.number = number
        self.seen = 0
        self.finished = 0
        self._lock = lock
        self._counter = counter

    def run(self, rounds: int) -> None:
        # tla: Loop
        while self.finished < rounds:
            self._lock.acquire(self.number)
            # tla: Read
            self.seen = self._counter.value
            # tla: Write
            self._counter.value = self.seen + 1
            self._lock.release(self.number)
            self.finished += 1
