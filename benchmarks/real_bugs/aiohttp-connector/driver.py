"""The limit of aiohttp's connector, on connections that exist only in memory."""

import asyncio
from typing import ClassVar

import aiohttp
from aiohttp.client_proto import ResponseHandler
from yarl import URL


class Transport(asyncio.Transport):
    """Carries no data, and tells its protocol when it is closed."""

    def __init__(self, protocol):
        super().__init__()
        self.protocol = protocol
        self.is_closed = False

    def close(self):
        if not self.is_closed:
            self.is_closed = True
            asyncio.get_running_loop().call_soon(self.protocol.connection_lost, None)

    abort = close

    def is_closing(self):
        return self.is_closed


class Connector(aiohttp.BaseConnector):
    """Keeps the pool that `TCPConnector` has, and opens no socket."""

    async def _create_connection(self, req, traces, timeout):
        await asyncio.sleep(0)
        protocol = ResponseHandler(asyncio.get_running_loop())
        protocol.connection_made(Transport(protocol))
        return protocol


class ConnectorDriver:
    blocks = ("Connect",)
    cancels = ("Connect",)
    rejects: ClassVar = {"Release": (IndexError,)}

    def __init__(self, constants):
        self.connector = Connector(limit=constants["Limit"])
        loop = asyncio.get_running_loop()
        self.request = aiohttp.ClientRequest("GET", URL("http://a.invalid/"), loop=loop)
        self.held = []

    async def connect(self):
        self.held.append(await self.connector.connect(self.request, [], aiohttp.ClientTimeout()))

    async def release(self):
        self.held.pop().release()

    def state(self):
        return {"used": len(self.held)}

    async def close(self):
        for connection in self.held:
            connection.close()
        await self.connector.close()
