"""The asyncio client of redis-py. Its server is a dict that answers after a millisecond."""

import asyncio
from typing import ClassVar

from redis.asyncio import Connection, ConnectionPool, Redis


class Wire:
    """Stands in for a `StreamWriter`. It runs each GET or SET, and feeds the reply to a reader."""

    def __init__(self, data, reader):
        self.data = data
        self.reader = reader

    def writelines(self, parts):
        command, key, *values = b"".join(parts).split(b"\r\n")[2::2]
        if command == b"GET":
            value = self.data.get(key, b"none")
            reply = b"$%d\r\n%s\r\n" % (len(value), value)
        else:
            self.data[key] = values[0]
            reply = b"+OK\r\n"
        asyncio.get_running_loop().call_later(0.001, self.reader.feed_data, reply)

    async def drain(self):
        pass

    def close(self):
        pass

    async def wait_closed(self):
        pass


class InMemoryConnection(Connection):
    def __init__(self, data, **options):
        super().__init__(**options)
        self.data = data

    async def _connect(self):
        self._reader = asyncio.StreamReader()
        self._writer = Wire(self.data, self._reader)


class StoreDriver:
    returns: ClassVar = {"Get": "data[k]"}
    cancels = ("Get",)

    def __init__(self):
        pool = ConnectionPool(connection_class=InMemoryConnection, data={}, decode_responses=True)
        self.client = Redis(connection_pool=pool)

    async def set(self, key, value):
        await self.client.set(key, value)

    async def get(self, key):
        return await self.client.get(key)

    async def close(self):
        await self.client.connection_pool.disconnect()
