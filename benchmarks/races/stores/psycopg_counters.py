"""A lost update in PostgreSQL through psycopg 3, for Counter.tla."""

import psycopg

from .postgres import SERVER, Rows


class Counter:
    """Opens a connection for each call, and locks the row as it reads it."""

    query = "SELECT count FROM counters WHERE id = %s FOR UPDATE"

    def __init__(self, row):
        self.row = row

    def increment(self):
        with psycopg.connect(**SERVER) as connection:
            (count,) = connection.execute(self.query, (self.row,)).fetchone()
            update = "UPDATE counters SET count = %s WHERE id = %s"
            connection.execute(update, (count + 1, self.row))


class UnlockedCounter(Counter):
    """Relies on the transaction alone, which at READ COMMITTED lets both read the same count."""

    query = "SELECT count FROM counters WHERE id = %s"


class CounterDriver:
    subject = Counter

    def __init__(self, constants):
        self.rows = Rows()
        self.counter = self.subject(self.rows.add_counter())
        self.modulus = constants["Modulus"]

    def increment(self):
        self.counter.increment()

    def state(self):
        return {"count": self.rows.count(self.counter.row) % self.modulus}

    def close(self):
        self.rows.close()


class UnlockedDriver(CounterDriver):
    subject = UnlockedCounter
