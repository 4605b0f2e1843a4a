"""The async pool of httpcore with room for one connection, on a network in memory."""

import asyncio
from typing import ClassVar

import httpcore


class Stream(httpcore.AsyncNetworkStream):
    """Answers each request with the name of its host."""

    def __init__(self, host):
        self.body = host.encode()

    async def read(self, max_bytes, timeout=None):
        await asyncio.sleep(0)
        return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(self.body), self.body)

    async def write(self, buffer, timeout=None):
        pass

    async def aclose(self):
        pass


class Network(httpcore.AsyncNetworkBackend):
    async def connect_tcp(self, host, port, **options):
        await asyncio.sleep(0)
        return Stream(host)


class PoolDriver:
    returns: ClassVar = {"Request": "h"}
    cancels = ("Request",)

    def __init__(self):
        self.pool = httpcore.AsyncConnectionPool(max_connections=1, network_backend=Network())

    async def request(self, host):
        response = await self.pool.request("GET", f"http://{host}/")
        return response.content.decode()

    async def close(self):
        await self.pool.aclose()
