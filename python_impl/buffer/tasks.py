"""A bounded buffer for asyncio tasks."""

import asyncio
from collections import deque
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Buffer(Generic[Item]):
    """Hands items from producers to consumers, oldest first. A cancelled call has no effect.

    Each change wakes all the tasks that could use it. To wake one would not be enough on Python
    3.11: if that task is cancelled before it runs, `asyncio.Condition` wakes no other in its place.
    """

    def __init__(self, capacity: int) -> None:
        self.items: deque[Item] = deque()
        self._capacity = capacity
        lock = asyncio.Lock()
        self._not_full = asyncio.Condition(lock)
        self._not_empty = asyncio.Condition(lock)

    async def put(self, item: Item) -> None:
        """Waits until there is room, and adds the item."""
        async with self._not_full:
            while len(self.items) >= self._capacity:
                await self._not_full.wait()
            self.items.append(item)
            self._not_empty.notify_all()

    async def get(self) -> Item:
        """Waits until there is an item, and removes the oldest."""
        async with self._not_empty:
            while not self.items:
                await self._not_empty.wait()
            item = self.items.popleft()
            self._not_full.notify_all()
            return item
