"""Cancels a request after each number of turns of the loop. Exits with 1 if a pool is left full."""

import asyncio
import contextlib
import sys

import httpcore


async def answer(reader, writer):
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
        while await reader.readuntil(b"\r\n\r\n"):
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
    writer.close()


async def is_left_full(url, turns):
    async with httpcore.AsyncConnectionPool(max_connections=1) as pool:
        request = asyncio.create_task(pool.request("GET", url))
        for _ in range(turns):
            await asyncio.sleep(0)
        request.cancel()
        await asyncio.wait([request])
        try:
            await pool.request("GET", url, extensions={"timeout": {"pool": 1}})
        except httpcore.PoolTimeout:
            print(f"Cancelled after {turns} turns, the next request timed out: {pool.connections}")
            return True
    return False


async def main():
    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
    failures = sum([await is_left_full(url, turns) for turns in range(30)])
    await asyncio.sleep(0.1)
    print(f"{failures} of 30 pools were left full.")
    return failures > 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
