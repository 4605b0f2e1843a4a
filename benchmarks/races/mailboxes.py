"""A wake-up lost with `threading.Event`, and an item lost to a time-out, for Buffer.tla.

A mailbox that is full refuses an item, where a buffer would wait.
"""

import threading
from collections import deque
from typing import ClassVar

from .buffers import BufferDriver

PATIENCE_SECONDS = 0.001


class Full(Exception):
    """The mailbox has no room."""


class Mailbox:
    """Keeps its event set for as long as it has an item."""

    def __init__(self, capacity):
        self.items = deque()
        self.capacity = capacity
        self.lock = threading.Lock()
        self.arrived = threading.Event()

    def put(self, item):
        with self.lock:
            if len(self.items) >= self.capacity:
                raise Full
            self.items.append(item)
            self.arrived.set()

    def get(self):
        while True:
            with self.lock:
                if self.items:
                    return self.items.popleft()
                self.arrived.clear()
            self.arrived.wait()


class LateClearMailbox(Mailbox):
    """Clears the event after it has let go of the lock, when an item may have arrived."""

    def get(self):
        while True:
            with self.lock:
                if self.items:
                    return self.items.popleft()
            self.arrived.clear()
            self.arrived.wait()


class Receiver:
    """A consumer that waits to be handed an item."""

    def __init__(self):
        self.item = None
        self.served = threading.Event()


class TimedMailbox:
    """Hands an item straight to a waiting consumer. A consumer waits only for a limited time."""

    def __init__(self, capacity):
        self.items = deque()
        self.capacity = capacity
        self.lock = threading.Lock()
        self.receivers = deque()

    def put(self, item):
        with self.lock:
            if self.receivers:
                receiver = self.receivers.popleft()
                receiver.item = item
                receiver.served.set()
            elif len(self.items) >= self.capacity:
                raise Full
            else:
                self.items.append(item)

    def get(self):
        with self.lock:
            if self.items:
                return self.items.popleft()
            receiver = Receiver()
            self.receivers.append(receiver)
        if receiver.served.wait(PATIENCE_SECONDS):
            return receiver.item
        return self.give_up(receiver)

    def give_up(self, receiver):
        with self.lock:
            if receiver not in self.receivers:
                return receiver.item
            self.receivers.remove(receiver)
        raise TimeoutError


class LossyTimedMailbox(TimedMailbox):
    """Drops an item that is handed over just after the time has run out."""

    def give_up(self, receiver):
        with self.lock:
            if receiver in self.receivers:
                self.receivers.remove(receiver)
        raise TimeoutError


class MailboxDriver(BufferDriver):
    subject = Mailbox
    blocks: ClassVar = {"Get"}
    rejects: ClassVar = {"Put": (Full,)}


class LateClearDriver(MailboxDriver):
    subject = LateClearMailbox


class TimedDriver(BufferDriver):
    subject = TimedMailbox
    blocks: ClassVar = set()
    rejects: ClassVar = {"Put": (Full,), "Get": (TimeoutError,)}


class LossyTimedDriver(TimedDriver):
    subject = LossyTimedMailbox
