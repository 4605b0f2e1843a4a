"""An item and a wake-up that are lost when a task is cancelled, for Buffer.tla."""

import asyncio
from collections import deque
from typing import ClassVar


class Buffer:
    def __init__(self, capacity):
        self.items = deque()
        self.capacity = capacity
        lock = asyncio.Lock()
        self.not_full = asyncio.Condition(lock)
        self.not_empty = asyncio.Condition(lock)

    async def put(self, item):
        async with self.not_full:
            while len(self.items) >= self.capacity:
                await self.not_full.wait()
            self.items.append(item)
            self.wake(self.not_empty)

    async def get(self):
        async with self.not_empty:
            while not self.items:
                await self.not_empty.wait()
            item = self.items.popleft()
            self.wake(self.not_full)
            return item

    def wake(self, condition):
        condition.notify_all()


class NotifyOneBuffer(Buffer):
    """Wakes one task for one item or one free place, which is a correct use of a condition.

    If that task is cancelled before it runs, `asyncio.Condition` must wake another. It does not
    before Python 3.13: see https://github.com/python/cpython/issues/112202.
    """

    def wake(self, condition):
        condition.notify(1)


class PacedBuffer(Buffer):
    """Lets other tasks run once in each `get`, so that a busy consumer cannot starve them."""

    async def get(self):
        await asyncio.sleep(0)
        return await super().get()


class LossyPacedBuffer(Buffer):
    """Lets other tasks run after it has taken the item, which is lost if it is cancelled there."""

    async def get(self):
        item = await super().get()
        await asyncio.sleep(0)
        return item


class BufferDriver:
    subject = Buffer
    blocks: ClassVar = {"Put", "Get"}
    cancels: ClassVar = {"Put", "Get"}
    returns: ClassVar = {"Get": "Head(items)"}

    def __init__(self, constants):
        self.buffer = self.subject(constants["Capacity"])

    async def put(self, item):
        await self.buffer.put(item)

    async def get(self):
        return await self.buffer.get()

    def state(self):
        return {"items": list(self.buffer.items)}


class NotifyOneDriver(BufferDriver):
    subject = NotifyOneBuffer


class PacedDriver(BufferDriver):
    subject = PacedBuffer


class LossyPacedDriver(BufferDriver):
    subject = LossyPacedBuffer
