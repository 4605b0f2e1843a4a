"""A bounded buffer for threads."""

import threading
from collections import deque
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Buffer(Generic[Item]):
    """Hands items from producers to consumers, oldest first.

    Producers and consumers wait on separate conditions, so `notify` always wakes a thread that
    can use the change. Another thread may get there first, which is why each wait is in a loop.
    """

    def __init__(self, capacity: int) -> None:
        self.items: deque[Item] = deque()
        self._capacity = capacity
        lock = threading.Lock()
        self._not_full = threading.Condition(lock)
        self._not_empty = threading.Condition(lock)

    def put(self, item: Item) -> None:
        """Waits until there is room, and adds the item."""
        with self._not_full:
            while len(self.items) >= self._capacity:
                self._not_full.wait()
            self.items.append(item)
            self._not_empty.notify()

    def get(self) -> Item:
        """Waits until there is an item, and removes the oldest."""
        with self._not_empty:
            while not self.items:
                self._not_empty.wait()
            item = self.items.popleft()
            self._not_full.notify()
            return item
