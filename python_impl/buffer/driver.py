"""Binds the two buffers to Buffer.tla."""

from collections.abc import Mapping
from typing import ClassVar

from python_impl.buffer import tasks, threads


class ThreadsDriver:
    blocks: ClassVar = {"Put", "Get"}
    returns: ClassVar = {"Get": "Head(items)"}

    def __init__(self, constants: Mapping[str, int]) -> None:
        self.buffer = threads.Buffer[str](constants["Capacity"])

    def put(self, item: str) -> None:
        self.buffer.put(item)

    def get(self) -> str:
        return self.buffer.get()

    def state(self) -> dict[str, list[str]]:
        return {"items": list(self.buffer.items)}


class TasksDriver:
    blocks: ClassVar = {"Put", "Get"}
    cancels: ClassVar = {"Put", "Get"}
    returns: ClassVar = {"Get": "Head(items)"}

    def __init__(self, constants: Mapping[str, int]) -> None:
        self.buffer = tasks.Buffer[str](constants["Capacity"])

    async def put(self, item: str) -> None:
        await self.buffer.put(item)

    async def get(self) -> str:
        return await self.buffer.get()

    def state(self) -> dict[str, list[str]]:
        return {"items": list(self.buffer.items)}
