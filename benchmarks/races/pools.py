"""A permit that leaks when a task is cancelled, for Permits.tla."""

import asyncio
from typing import ClassVar


class NothingHeld(Exception):
    """There is no connection to give back."""


class Pool:
    """Limits the number of connections. It takes a permit first, and then connects."""

    def __init__(self, size):
        self.permits = asyncio.Semaphore(size)
        self.held = 0

    async def connect(self):
        await asyncio.sleep(0)

    async def acquire(self):
        await self.permits.acquire()
        try:
            await self.connect()
        except asyncio.CancelledError:
            self.permits.release()
            raise
        self.held += 1

    def release(self):
        if self.held == 0:
            raise NothingHeld
        self.held -= 1
        self.permits.release()


class LeakyPool(Pool):
    """Does not give the permit back if it is cancelled while it connects."""

    async def acquire(self):
        await self.permits.acquire()
        await self.connect()
        self.held += 1


class PoolDriver:
    subject = Pool
    blocks: ClassVar = {"Acquire"}
    cancels: ClassVar = {"Acquire"}
    rejects: ClassVar = {"Release": (NothingHeld,)}

    def __init__(self, constants):
        self.pool = self.subject(constants["Size"])

    async def acquire(self):
        await self.pool.acquire()

    async def release(self):
        self.pool.release()

    def state(self):
        return {"held": self.pool.held}


class LeakyDriver(PoolDriver):
    subject = LeakyPool
