"""Each side of a janus queue on its own."""

from typing import ClassVar

import janus


class TasksDriver:
    returns: ClassVar = {"Get": "Head(items)"}
    blocks = ("Put", "Get")
    cancels = ("Put", "Get")

    def __init__(self, constants):
        self.queue = janus.Queue(constants["Size"]).async_q

    async def put(self, item):
        await self.queue.put(item)

    async def get(self):
        return await self.queue.get()


class ThreadsDriver:
    returns: ClassVar = {"Get": "Head(items)"}
    blocks = ("Put", "Get")

    def __init__(self, constants):
        self.queue = janus.Queue(constants["Size"]).sync_q

    def put(self, item):
        self.queue.put(item)

    def get(self):
        return self.queue.get()
