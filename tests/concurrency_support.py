"""Specs and base drivers for the tests of waiting and of concurrent calls."""

import json
import threading
from collections import deque
from typing import ClassVar

from support import ROOT

BUFFER = ROOT / "modules/buffer/Buffer.tla"
COUNTER = ROOT / "benchmarks/races/specs/Counter.tla"
MUTEX = ROOT / "benchmarks/races/specs/Permits.tla"


class BufferDriver:
    """A correct buffer. Tests replace how it waits."""

    blocks: ClassVar = {"Put", "Get"}
    returns: ClassVar = {"Get": "Head(items)"}

    def __init__(self, constants):
        self.items, self.capacity = deque(), constants["Capacity"]
        self.changed = threading.Condition()

    def put(self, item):
        with self.changed:
            self.wait_until(lambda: len(self.items) < self.capacity)
            self.items.append(item)
            self.changed.notify_all()

    def get(self):
        with self.changed:
            self.wait_until(lambda: self.items)
            self.changed.notify_all()
            return self.items.popleft()

    def wait_until(self, is_ready):
        self.changed.wait_for(is_ready)

    def state(self):
        with self.changed:
            return {"items": list(self.items)}


class CounterDriver:
    """A counter without a lock. Tests put `add_one` behind something."""

    def __init__(self):
        self.count = 0

    def add_one(self):
        self.count = (self.count + 1) % 10

    def increment(self):
        self.add_one()

    def state(self):
        return {"count": self.count}


def kinds(suite):
    """The kinds of a suite's mismatches. It must have no errors."""
    assert not suite["errors"], suite["errors"]
    return {each["kind"] for each in suite["mismatches"]}


def agrees(suite):
    """If a suite does not agree, the assertion shows why."""
    assert not suite["mismatches"], json.dumps(suite["mismatches"][0], indent=1)
    assert not suite["errors"], suite["errors"]
    return suite["verdict"] == "agree"
