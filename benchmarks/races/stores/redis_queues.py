"""A correct queue in Redis whose consumers wait in the server, for Buffer.tla."""

from typing import ClassVar

from .redis_keys import KeyDriver

_PUSH_IF_ROOM = """
    if redis.call("LLEN", KEYS[1]) >= tonumber(ARGV[2]) then return 0 end
    return redis.call("RPUSH", KEYS[1], ARGV[1])
"""


class Full(Exception):
    """The queue has no room for another item."""


class Queue:
    """Refuses a producer while it is full, and makes a consumer wait while it is empty."""

    def __init__(self, client, key, capacity):
        self.client = client
        self.key = key
        self.capacity = capacity

    def put(self, item):
        if not self.client.eval(_PUSH_IF_ROOM, 1, self.key, item, self.capacity):
            raise Full

    def get(self):
        _, item = self.client.blpop([self.key])
        return item


class QueueDriver(KeyDriver):
    blocks: ClassVar = {"Get"}
    rejects: ClassVar = {"Put": (Full,)}
    returns: ClassVar = {"Get": "Head(items)"}

    def __init__(self, constants):
        super().__init__()
        self.queue = Queue(self.client, self.key, constants["Capacity"])

    def put(self, item):
        self.queue.put(item)

    def get(self):
        return self.queue.get()

    def state(self):
        return {"items": self.client.lrange(self.key, 0, -1)}
