"""The `BlockingConnectionPool` of redis-py for asyncio, with connections that reach no server."""

import asyncio
from typing import ClassVar

from redis.asyncio import BlockingConnectionPool, Connection


class IdleConnection(Connection):
    async def connect(self):
        await asyncio.sleep(0)

    async def can_read(self):
        return False


class PoolDriver:
    blocks = ("Connect",)
    cancels = ("Connect",)
    rejects: ClassVar = {"Release": (IndexError,)}

    def __init__(self, constants):
        self.pool = BlockingConnectionPool(
            max_connections=constants["Limit"], timeout=None, connection_class=IdleConnection
        )
        self.held = []

    async def connect(self):
        self.held.append(await self.pool.get_connection())

    async def release(self):
        await self.pool.release(self.held.pop())

    def state(self):
        return {"used": len(self.held)}
