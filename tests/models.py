"""Small specs with correct drivers. Tests plant faults in subclasses of these."""

from pathlib import Path
from typing import ClassVar

SPECS = Path(__file__).parent / "data" / "specs"
QUEUE = SPECS / "Queue.tla"


class Full(Exception):
    pass


class Empty(Exception):
    pass


class QueueDriver:
    def __init__(self, state, constants):
        self.size = constants["Size"]
        self.items = list(state["items"])
        self.got = state["got"]

    def put(self, item):
        if len(self.items) == self.size:
            raise Full
        self.items.append(item)

    def get(self):
        if not self.items:
            raise Empty
        self.got = self.items.pop(0)

    def state(self):
        return {"items": self.items, "got": self.got}


class Restoring:
    @classmethod
    def restore(cls, state, constants):
        return cls(state, constants)


class Refusing:
    rejects = (Full, Empty)


class Stack(QueueDriver):
    """The fault: it takes from the wrong end."""

    def get(self):
        self.got = self.items.pop()


def variant(*bases):
    return type("Variant", bases, {})


DESK, SPOOL = SPECS / "Desk.tla", SPECS / "Spool.tla"


class DeskService:
    """It has no `state()`, and picks the lowest ticket."""

    rejects = (LookupError,)
    returns: ClassVar = {
        "Open": "Cardinality(waiting')",
        "Take": "ticket",
        "Solve": "[ticket |-> own, by |-> clerk]",
        "Ask": "owner[ticket]",
    }

    def __init__(self):
        self.waiting, self.owner = set(), {1: None, 2: None}

    def open(self, ticket):
        if ticket in self.waiting or self.owner[ticket]:
            raise LookupError
        self.waiting.add(ticket)
        return len(self.waiting)

    def take(self, clerk):
        ticket = sorted(self.waiting)[0]
        self.waiting.remove(ticket)
        self.owner[ticket] = clerk
        return ticket

    def solve(self, clerk):
        ticket = [each for each in self.owner if self.owner[each] == clerk].pop()
        self.owner[ticket] = None
        return {"ticket": ticket, "by": clerk}

    def ask(self, ticket):
        return self.owner[ticket]


class ShownDesk(DeskService):
    def state(self):
        return {"waiting": self.waiting, "owner": self.owner}


class WrongTicket(ShownDesk):
    """The fault: it takes one ticket and names the other."""

    def take(self, clerk):
        highest = max(self.waiting, default=0)
        super().take(clerk)
        return highest


class EagerSpool:
    """It flushes after each write."""

    internal: ClassVar = {"Flush"}

    def __init__(self):
        self.buffer, self.disk = [], []

    def flush(self):
        self.disk += self.buffer
        self.buffer.clear()

    def write(self, line):
        self.buffer.append(line)
        self.flush()

    def read(self):
        self.disk.pop(0)

    def state(self):
        return {"buffer": self.buffer, "disk": self.disk}


class LazySpool(EagerSpool):
    """It flushes only when a call needs that, and so before the call's own step."""

    def write(self, line):
        if len(self.buffer) == 2:
            self.flush()
        self.buffer.append(line)

    def read(self):
        if not self.disk:
            self.flush()
        self.disk.pop(0)


class ReversingSpool(LazySpool):
    """The fault: it flushes the newest line first."""

    def flush(self):
        self.buffer.reverse()
        super().flush()
