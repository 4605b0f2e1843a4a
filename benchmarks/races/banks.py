"""A deadlock from the order of locks, and a torn read, for Bank.tla."""

import threading
from typing import ClassVar


class Overdrawn(Exception):
    """The account that should pay is empty."""


class Bank:
    """Has a lock for each account, and takes them in the order of their names."""

    def __init__(self, opening):
        self.balances = {"a": opening, "b": opening}
        self.locks = {"a": threading.Lock(), "b": threading.Lock()}

    def transfer(self, source, target):
        first, second = sorted([source, target])
        with self.locks[first], self.locks[second]:
            self.move(source, target)

    def move(self, source, target):
        if self.balances[source] == 0:
            raise Overdrawn(source)
        self.balances[source] -= 1
        self.balances[target] += 1

    def total(self):
        with self.locks["a"], self.locks["b"]:
            return self.balances["a"] + self.balances["b"]


class UnorderedBank(Bank):
    """Locks the source first, so two opposite transfers can wait for each other."""

    def transfer(self, source, target):
        with self.locks[source], self.locks[target]:
            self.move(source, target)


class TornReadBank(Bank):
    """Adds the balances without their locks, so it can see half of a transfer."""

    def total(self):
        return self.balances["a"] + self.balances["b"]


class BankDriver:
    subject = Bank
    rejects: ClassVar = {"Transfer": (Overdrawn,)}
    returns: ClassVar = {"Total": "Sum"}

    def __init__(self, constants):
        self.bank = self.subject(constants["Opening"])

    def transfer(self, source, target):
        self.bank.transfer(source, target)

    def total(self):
        return self.bank.total()

    def state(self):
        return {"balances": dict(self.bank.balances)}


class UnorderedDriver(BankDriver):
    subject = UnorderedBank


class TornReadDriver(BankDriver):
    subject = TornReadBank
