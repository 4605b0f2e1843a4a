"""Cancels a task that has just been woken for a free connection. Exits with 1 on the bug."""

import asyncio
import sys

from redis.asyncio import BlockingConnectionPool, Connection, ConnectionError


class IdleConnection(Connection):
    """Reaches no server."""

    async def connect(self):
        pass

    async def can_read(self):
        return False


async def main():
    pool = BlockingConnectionPool(max_connections=1, timeout=2, connection_class=IdleConnection)
    connection = await pool.get_connection()
    first, second = (asyncio.create_task(pool.get_connection()) for _ in range(2))
    await asyncio.sleep(0.1)
    await pool.release(connection)
    first.cancel()
    try:
        await second
    except ConnectionError as error:
        is_free = bool(pool.can_get_connection())
        print(f"The second task failed: {error} A connection is free: {is_free}")
        return True
    print("The second task was served.")
    return False


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
