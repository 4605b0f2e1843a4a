"""What the drivers of the subjects on Redis share."""

import os
import uuid

import redis

SERVER = {"host": "127.0.0.1", "port": int(os.environ["REDIS_PORT"]), "decode_responses": True}
"""The arguments of a client."""


class KeyDriver:
    """Owns a client, and a key that no other driver uses."""

    def __init__(self):
        # With no time-out, so that BLPOP may wait for as long as it takes.
        self.client = redis.Redis(**SERVER, socket_timeout=None)
        self.key = uuid.uuid4().hex

    def close(self):
        self.client.delete(self.key)
        self.client.close()
