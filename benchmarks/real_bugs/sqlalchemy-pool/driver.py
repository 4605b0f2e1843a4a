"""SQLAlchemy's `QueuePool`, with connections that do nothing."""

from typing import ClassVar

from sqlalchemy import exc, pool


class Connection:
    """As much of a DB-API connection as the pool uses."""

    def rollback(self):
        pass

    def close(self):
        pass


class PoolDriver:
    blocks = ("Checkout",)
    rejects: ClassVar = {"Checkout": (exc.TimeoutError,)}

    def __init__(self, constants):
        size, overflow = constants["Size"], constants["Overflow"]
        self.pool = pool.QueuePool(Connection, pool_size=size, max_overflow=overflow)
        self.held = {}

    def checkout(self, user):
        self.held[user] = self.pool.connect()

    def checkin(self, user):
        self.held.pop(user).close()

    def invalidate(self, user):
        self.held.pop(user).invalidate()

    def state(self):
        return {"held": set(self.held)}
