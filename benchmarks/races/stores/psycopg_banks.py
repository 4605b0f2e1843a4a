"""A deadlock from the order of row locks in PostgreSQL, through psycopg 3, for Bank.tla.

Nothing waits for ever: the server ends one of the transactions, and its call raises an exception.
"""

from typing import ClassVar

import psycopg

from .postgres import SERVER, Rows


class Overdrawn(Exception):
    """The account that should pay is empty."""


def connect():
    """By default, the server would look for a deadlock only after a whole second."""
    return psycopg.connect(**SERVER, options="-c deadlock_timeout=10ms")


class Bank:
    """Opens a connection for each call, and locks rows in the order of their ids."""

    def transfer(self, source, target):
        with connect() as connection:
            balances = {}
            for row in self.lock_order(source, target):
                query = "SELECT balance FROM accounts WHERE id = %s FOR UPDATE"
                (balances[row],) = connection.execute(query, (row,)).fetchone()
            if balances[source] == 0:
                raise Overdrawn(source)
            connection.execute("UPDATE accounts SET balance = balance - 1 WHERE id = %s", (source,))
            connection.execute("UPDATE accounts SET balance = balance + 1 WHERE id = %s", (target,))

    def lock_order(self, source, target):
        return sorted([source, target])

    def total(self, rows):
        with connect() as connection:
            query = "SELECT sum(balance) FROM accounts WHERE id = ANY(%s)"
            return connection.execute(query, (rows,)).fetchone()[0]


class UnorderedBank(Bank):
    """Locks the source first, so two opposite transfers can wait for each other."""

    def lock_order(self, source, target):
        return [source, target]


class BankDriver:
    subject = Bank
    rejects: ClassVar = {"Transfer": (Overdrawn,)}
    returns: ClassVar = {"Total": "Sum"}

    def __init__(self, constants):
        self.rows = Rows()
        self.ids = {name: self.rows.add_account(constants["Opening"]) for name in ("a", "b")}
        self.bank = self.subject()

    def transfer(self, source, target):
        self.bank.transfer(self.ids[source], self.ids[target])

    def total(self):
        return self.bank.total(list(self.ids.values()))

    def state(self):
        return {"balances": {name: self.rows.balance(row) for name, row in self.ids.items()}}

    def close(self):
        self.rows.close()


class UnorderedDriver(BankDriver):
    subject = UnorderedBank
