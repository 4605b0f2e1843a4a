"""Closes a pending job while another is pending. Exits with 1 if the limit is then exceeded."""

import asyncio
import sys

import aiojobs


async def main():
    running = []

    async def work(name):
        running.append(name)
        await asyncio.Event().wait()

    scheduler = aiojobs.Scheduler(limit=1)
    jobs = {name: await scheduler.spawn(work(name)) for name in "abc"}
    await jobs["b"].close()
    await asyncio.sleep(0.1)
    print(f"The limit is 1, and these jobs run: {running}")
    await scheduler.close()
    return len(running) > 1


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
