"""Lost updates, for Counter.tla."""

import threading


class Counter:
    def __init__(self):
        self.count = 0
        self.lock = threading.Lock()

    def increment(self):
        with self.lock:
            self.count += 1


class TwoLineCounter(Counter):
    """Reads the count on one line and writes it on the next, without the lock."""

    def increment(self):
        count = self.count
        self.count = count + 1


class OneLineCounter(Counter):
    """Reads and writes the count within one line, without the lock."""

    def increment(self):
        self.count += 1


class CounterDriver:
    subject = Counter

    def __init__(self, constants):
        self.counter = self.subject()
        self.modulus = constants["Modulus"]

    def increment(self):
        self.counter.increment()

    def state(self):
        return {"count": self.counter.count % self.modulus}


class TwoLineDriver(CounterDriver):
    subject = TwoLineCounter


class OneLineDriver(CounterDriver):
    subject = OneLineCounter
