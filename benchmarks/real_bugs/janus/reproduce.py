"""Cancels a consumer that has just been woken for an item. Exits with 1 on the bug."""

import asyncio
import sys

import janus


async def main():
    queue = janus.Queue().async_q
    first, second = (asyncio.create_task(queue.get()) for _ in range(2))
    await asyncio.sleep(0.1)
    await queue.put("item")
    first.cancel()
    _, waiting = await asyncio.wait([second], timeout=2)
    outcome = "still waits after 2 s" if waiting else "was served"
    print(f"The second consumer {outcome}. Items in the queue: {queue.qsize()}")
    return bool(waiting)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
