"""Check then act in PostgreSQL through psycopg2, for Account.tla."""

from contextlib import closing
from typing import ClassVar

import psycopg2

from .postgres import SERVER, Rows


class Refused(Exception):
    """The balance would leave its bounds."""


class Account:
    """Opens a connection for each call, and holds an advisory lock from the check to the commit."""

    def __init__(self, row, limit):
        self.row = row
        self.limit = limit

    def add(self, amount):
        with closing(psycopg2.connect(**SERVER)) as connection, connection:
            cursor = connection.cursor()
            self.lock(cursor)
            cursor.execute("SELECT balance FROM accounts WHERE id = %s", (self.row,))
            (balance,) = cursor.fetchone()
            if not 0 <= balance + amount <= self.limit:
                raise Refused
            update = "UPDATE accounts SET balance = balance + %s WHERE id = %s"
            cursor.execute(update, (amount, self.row))

    def lock(self, cursor):
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", (self.row,))


class UnlockedAccount(Account):
    """Takes no lock. Its UPDATE loses nothing, but two calls can pass the check together."""

    def lock(self, cursor):
        pass


class AccountDriver:
    subject = Account
    rejects: ClassVar = {"Deposit": (Refused,), "Withdraw": (Refused,)}

    def __init__(self, constants):
        self.rows = Rows()
        self.account = self.subject(self.rows.add_account(), constants["Limit"])

    def deposit(self, amount):
        self.account.add(amount)

    def withdraw(self, amount):
        self.account.add(-amount)

    def state(self):
        return {"balance": self.rows.balance(self.account.row)}

    def close(self):
        self.rows.close()


class UnlockedDriver(AccountDriver):
    subject = UnlockedAccount
