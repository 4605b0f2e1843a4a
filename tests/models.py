"""Small specs with correct drivers. Tests plant faults in subclasses of these."""

from pathlib import Path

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
