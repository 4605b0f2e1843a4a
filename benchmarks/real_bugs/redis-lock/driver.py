"""Binds redis-py's `Lock` to Lease.tla, on the Redis at `REDIS_PORT`.

With `thread_local=False`, several threads may use one lock object, as a heartbeat does that extends
the lock of a worker.
"""

import os
import uuid
from typing import ClassVar

import redis


class SharedDriver:
    """Any thread may use any client's lock."""

    rejects = (redis.exceptions.LockError,)
    returns: ClassVar = {"Acquire": 'owner = "none"'}

    def __init__(self, constants):
        self.client = redis.Redis("127.0.0.1", int(os.environ["REDIS_PORT"]))
        self.key = uuid.uuid4().hex
        self.locks = {
            name: self.client.lock(self.key, timeout=1000, thread_local=False)
            for name in constants["Clients"]
        }

    def acquire(self, c):
        return self.locks[c].acquire(blocking=False, token=f"{c} {uuid.uuid4()}")

    def release(self, c):
        self.locks[c].release()

    def extend(self, c):
        self.locks[c].extend(5)

    def state(self):
        return {"owner": (self.client.get(self.key) or b"none").split()[0].decode()}

    def close(self):
        self.client.delete(self.key)
        self.client.close()


class OwnThreadDriver(SharedDriver):
    """Each client uses its lock from one thread."""

    clients = "c"
