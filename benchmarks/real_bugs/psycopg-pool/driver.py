"""The two pools of psycopg_pool as they grow, with connections that reach no server."""

import asyncio
from types import SimpleNamespace
from typing import ClassVar

from psycopg.pq import TransactionStatus
from psycopg_pool import AsyncConnectionPool, ConnectionPool, PoolTimeout


class Connection:
    pgconn = SimpleNamespace(transaction_status=TransactionStatus.IDLE)

    @classmethod
    def connect(cls, conninfo):
        return cls()

    def close(self):
        pass


class AsyncConnection(Connection):
    @classmethod
    async def connect(cls, conninfo):
        await asyncio.sleep(0)
        return cls()

    async def close(self):
        pass


class ThreadsDriver:
    blocks = ("Connect",)
    rejects: ClassVar = {"Connect": (PoolTimeout,), "Release": (IndexError,)}

    def __init__(self, constants):
        sizes = {"min_size": 0, "max_size": constants["Limit"], "num_workers": 1}
        self.pool = ConnectionPool(connection_class=Connection, open=True, **sizes)
        self.held = []

    def connect(self):
        self.held.append(self.pool.getconn())

    def release(self):
        self.pool.putconn(self.held.pop())

    def state(self):
        return {"used": len(self.held)}

    def close(self):
        self.pool.close()


class TasksDriver(ThreadsDriver):
    cancels = ("Connect",)

    def __init__(self, constants):
        sizes = {"min_size": 0, "max_size": constants["Limit"], "num_workers": 1}
        self.pool = AsyncConnectionPool(connection_class=AsyncConnection, open=False, **sizes)
        self.held = []

    async def connect(self):
        await self.pool.open()
        self.held.append(await self.pool.getconn())

    async def release(self):
        await self.pool.putconn(self.held.pop())

    async def close(self):
        await self.pool.close()
