"""Cancels a request that has just been woken for a free connection. Exits with 1 on the bug."""

import asyncio
import sys

import aiohttp


async def answer(reader, writer):
    """Sends a head and never the body, so that the response keeps its connection."""
    await reader.readuntil(b"\r\n\r\n")
    writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\n\r\n")
    await reader.read()
    writer.close()


async def main():
    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=1)) as session:
        response = await session.get(url)
        first, second = (asyncio.ensure_future(session.get(url)) for _ in range(2))
        await asyncio.sleep(0.1)
        response.close()
        first.cancel()
        _, waiting = await asyncio.wait([second], timeout=2)
        second.cancel()
    await asyncio.sleep(0.1)
    print("The second request", "still waits after 2 s." if waiting else "was served.")
    return bool(waiting)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
