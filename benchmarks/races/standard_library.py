"""Drivers for classes of the standard library, in which no fault may be reported."""

import asyncio
import queue
import threading
from typing import ClassVar


class QueueDriver:
    """Binds `queue.Queue` to Buffer.tla."""

    blocks: ClassVar = {"Put", "Get"}
    returns: ClassVar = {"Get": "Head(items)"}

    def __init__(self, constants):
        self.queue = queue.Queue(constants["Capacity"])

    def put(self, item):
        self.queue.put(item)

    def get(self):
        return self.queue.get()

    def state(self):
        return {"items": list(self.queue.queue)}


class SemaphoreDriver:
    """Binds `threading.Semaphore` to Semaphore.tla."""

    blocks: ClassVar = {"Acquire"}

    def __init__(self):
        self.semaphore = threading.Semaphore(0)

    def acquire(self):
        self.semaphore.acquire()

    def release(self):
        self.semaphore.release()

    def state(self):
        return {"value": self.semaphore._value}


class BoundedSemaphoreDriver:
    """Binds `threading.BoundedSemaphore` to Permits.tla."""

    blocks: ClassVar = {"Acquire"}
    rejects: ClassVar = {"Release": (ValueError,)}

    def __init__(self, constants):
        self.size = constants["Size"]
        self.semaphore = threading.BoundedSemaphore(self.size)

    def acquire(self):
        self.semaphore.acquire()

    def release(self):
        self.semaphore.release()

    def state(self):
        return {"held": self.size - self.semaphore._value}


class AsyncQueueDriver:
    """Binds `asyncio.Queue` to Buffer.tla."""

    blocks: ClassVar = {"Put", "Get"}
    cancels: ClassVar = {"Put", "Get"}
    returns: ClassVar = {"Get": "Head(items)"}

    def __init__(self, constants):
        self.queue = asyncio.Queue(constants["Capacity"])

    async def put(self, item):
        await self.queue.put(item)

    async def get(self):
        return await self.queue.get()

    def state(self):
        return {"items": list(self.queue._queue)}


class AsyncLockDriver:
    """Binds `asyncio.Lock` to Permits.tla, with one permit."""

    blocks: ClassVar = {"Acquire"}
    cancels: ClassVar = {"Acquire"}
    rejects: ClassVar = {"Release": (RuntimeError,)}

    def __init__(self):
        self.lock = asyncio.Lock()

    async def acquire(self):
        await self.lock.acquire()

    async def release(self):
        self.lock.release()

    def state(self):
        return {"held": int(self.lock.locked())}
