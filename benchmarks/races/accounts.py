"""Check then act, on threads and across an `await`, for Account.tla."""

import asyncio
import threading
from typing import ClassVar


class Refused(Exception):
    """The balance would leave its bounds."""


class Account:
    def __init__(self, limit):
        self.balance = 0
        self.limit = limit
        self.lock = threading.Lock()

    def deposit(self, amount):
        with self.lock:
            if self.balance + amount > self.limit:
                raise Refused
            self.balance += amount

    def withdraw(self, amount):
        with self.lock:
            if self.balance < amount:
                raise Refused
            self.balance -= amount


class EarlyCheckAccount(Account):
    """Checks the balance before it takes the lock."""

    def withdraw(self, amount):
        if self.balance < amount:
            raise Refused
        with self.lock:
            self.balance -= amount


class AsyncAccount:
    """Has each withdrawal approved, which lets other tasks run."""

    def __init__(self, limit):
        self.balance = 0
        self.limit = limit

    async def approve(self):
        await asyncio.sleep(0)

    async def deposit(self, amount):
        if self.balance + amount > self.limit:
            raise Refused
        self.balance += amount

    async def withdraw(self, amount):
        await self.approve()
        if self.balance < amount:
            raise Refused
        self.balance -= amount


class EarlyCheckAsyncAccount(AsyncAccount):
    """Checks the balance before it awaits the approval."""

    async def withdraw(self, amount):
        if self.balance < amount:
            raise Refused
        await self.approve()
        self.balance -= amount


class AccountDriver:
    subject = Account
    rejects: ClassVar = {"Deposit": (Refused,), "Withdraw": (Refused,)}

    def __init__(self, constants):
        self.account = self.subject(constants["Limit"])

    def deposit(self, amount):
        self.account.deposit(amount)

    def withdraw(self, amount):
        self.account.withdraw(amount)

    def state(self):
        return {"balance": self.account.balance}


class EarlyCheckDriver(AccountDriver):
    subject = EarlyCheckAccount


class AsyncAccountDriver(AccountDriver):
    subject = AsyncAccount

    async def deposit(self, amount):
        await self.account.deposit(amount)

    async def withdraw(self, amount):
        await self.account.withdraw(amount)


class EarlyCheckAsyncDriver(AsyncAccountDriver):
    subject = EarlyCheckAsyncAccount
