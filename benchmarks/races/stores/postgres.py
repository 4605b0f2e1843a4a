"""The tables of the subjects on PostgreSQL, and the rows that their drivers own."""

import os

import psycopg

SERVER = {
    "host": os.environ["PGHOST"],
    "port": int(os.environ["PGPORT"]),
    "user": os.environ["PGUSER"],
}
"""The arguments of `connect`, which psycopg, psycopg2 and asyncpg all take."""

# The lock keeps two processes that import this module at once from both creating a table.
_SCHEMA = """
    SELECT pg_advisory_xact_lock(0);
    CREATE TABLE IF NOT EXISTS counters (id serial PRIMARY KEY, count integer DEFAULT 0);
    CREATE TABLE IF NOT EXISTS accounts (id serial PRIMARY KEY, balance integer DEFAULT 0);
"""

with psycopg.connect(**SERVER) as _connection:
    _connection.execute(_SCHEMA)


class Rows:
    """A driver's own connection, with which it adds rows and looks at what has been committed."""

    def __init__(self):
        self.connection = psycopg.connect(**SERVER, autocommit=True)

    def add_counter(self):
        """Gives the id of a new counter."""
        return self._value("INSERT INTO counters (count) VALUES (%s) RETURNING id", 0)

    def add_account(self, balance=0):
        """Gives the id of a new account."""
        return self._value("INSERT INTO accounts (balance) VALUES (%s) RETURNING id", balance)

    def count(self, counter):
        return self._value("SELECT count FROM counters WHERE id = %s", counter)

    def balance(self, account):
        return self._value("SELECT balance FROM accounts WHERE id = %s", account)

    def close(self):
        self.connection.close()

    def _value(self, query, parameter):
        return self.connection.execute(query, (parameter,)).fetchone()[0]
