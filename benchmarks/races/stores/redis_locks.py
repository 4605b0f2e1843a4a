"""A lock in Redis whose release can delete the lock of the next owner, for Lease.tla."""

from typing import ClassVar

from .redis_keys import KeyDriver

_LEASE_SECONDS = 3600
_DELETE_IF_OWNED = """
    if redis.call("GET", KEYS[1]) ~= ARGV[1] then return 0 end
    return redis.call("DEL", KEYS[1])
"""


class Taken(Exception):
    """The lock has an owner already."""


class NotOwned(Exception):
    """The lock has expired, or has another owner."""


class Lock:
    """Compares the owner and deletes the key in one script, which Redis runs as one step."""

    def __init__(self, client, key):
        self.client = client
        self.key = key

    def acquire(self, owner):
        if not self.client.set(self.key, owner, nx=True, ex=_LEASE_SECONDS):
            raise Taken

    def release(self, owner):
        if not self.client.eval(_DELETE_IF_OWNED, 1, self.key, owner):
            raise NotOwned


class TwoStepLock(Lock):
    """Between its GET and its DEL, the lock can expire and get another owner."""

    def release(self, owner):
        if self.client.get(self.key) != owner:
            raise NotOwned
        self.client.delete(self.key)


class LockDriver(KeyDriver):
    subject = Lock
    rejects: ClassVar = {"Acquire": (Taken,), "Release": (NotOwned,)}

    def __init__(self):
        super().__init__()
        self.lock = self.subject(self.client, self.key)

    def acquire(self, client):
        self.lock.acquire(client)

    def release(self, client):
        self.lock.release(client)

    def expire(self):
        """Does what the server would do at the end of the lease."""
        self.client.delete(self.key)

    def state(self):
        return {"owner": self.client.get(self.key) or "nobody"}


class TwoStepDriver(LockDriver):
    subject = TwoStepLock
