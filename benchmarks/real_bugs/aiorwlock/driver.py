"""Two numbers under aiorwlock's lock. Other tasks may run in the middle of each read and write."""

import asyncio
from typing import ClassVar

import aiorwlock


class PairDriver:
    returns: ClassVar = {"Read": "<<left, right>>"}
    cancels = ("Read", "Write")

    def __init__(self):
        self.lock = aiorwlock.RWLock()
        self.left = self.right = 0

    async def write(self):
        async with self.lock.writer_lock:
            value = (self.left + 1) % 3
            await asyncio.sleep(0)
            self.left = self.right = value

    async def read(self):
        async with self.lock.reader_lock:
            left = self.left
            await asyncio.sleep(0)
            return left, self.right

    def state(self):
        return {"left": self.left, "right": self.right}
