"""A lost update in PostgreSQL through asyncpg, for Counter.tla."""

import asyncpg

from . import psycopg_counters
from .postgres import SERVER


class Counter:
    """Opens a connection for each call, and locks the row as it reads it."""

    query = "SELECT count FROM counters WHERE id = $1 FOR UPDATE"

    def __init__(self, row):
        self.row = row

    async def increment(self):
        connection = await asyncpg.connect(**SERVER, ssl=False)
        try:
            async with connection.transaction():
                count = await connection.fetchval(self.query, self.row)
                update = "UPDATE counters SET count = $1 WHERE id = $2"
                await connection.execute(update, count + 1, self.row)
        finally:
            await connection.close()


class UnlockedCounter(Counter):
    """Relies on the transaction alone, which at READ COMMITTED lets both read the same count."""

    query = "SELECT count FROM counters WHERE id = $1"


class CounterDriver(psycopg_counters.CounterDriver):
    subject = Counter

    async def increment(self):
        await self.counter.increment()


class UnlockedDriver(CounterDriver):
    subject = UnlockedCounter
