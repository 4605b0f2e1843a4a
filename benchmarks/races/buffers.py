"""Three ways to misuse `threading.Condition`, for Buffer.tla."""

import threading
from collections import deque
from typing import ClassVar


class Buffer:
    """Has one condition, on which both producers and consumers wait."""

    def __init__(self, capacity):
        self.items = deque()
        self.capacity = capacity
        self.changed = threading.Condition()

    def put(self, item):
        with self.changed:
            while len(self.items) >= self.capacity:
                self.changed.wait()
            self.items.append(item)
            self.wake()

    def get(self):
        with self.changed:
            while not self.items:
                self.changed.wait()
            item = self.items.popleft()
            self.wake()
            return item

    def wake(self):
        self.changed.notify_all()


class IfBuffer(Buffer):
    """Does not look again after it has waited, though another consumer may have been faster."""

    def get(self):
        with self.changed:
            if not self.items:
                self.changed.wait()
            item = self.items.popleft()
            self.wake()
            return item


class NotifyOneBuffer(Buffer):
    """Wakes one thread, which may be a consumer when only a producer could go on."""

    def wake(self):
        self.changed.notify()


class MissingNotifyBuffer(Buffer):
    """Wakes nobody when it makes room."""

    def get(self):
        with self.changed:
            while not self.items:
                self.changed.wait()
            return self.items.popleft()


class BufferDriver:
    subject = Buffer
    blocks: ClassVar = {"Put", "Get"}
    returns: ClassVar = {"Get": "Head(items)"}

    def __init__(self, constants):
        self.buffer = self.subject(constants["Capacity"])

    def put(self, item):
        self.buffer.put(item)

    def get(self):
        return self.buffer.get()

    def state(self):
        return {"items": list(self.buffer.items)}


class IfDriver(BufferDriver):
    subject = IfBuffer


class NotifyOneDriver(BufferDriver):
    subject = NotifyOneBuffer


class MissingNotifyDriver(BufferDriver):
    subject = MissingNotifyBuffer
