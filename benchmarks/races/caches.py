"""Binds `cachetools.LRUCache` to Cache.tla. It is not thread-safe, so its users must lock it."""

import threading
from typing import ClassVar

import cachetools


class UnlockedDriver:
    rejects: ClassVar = {"Get": (KeyError,), "Delete": (KeyError,)}
    returns: ClassVar = {"Get": "data[key]"}

    def __init__(self, constants):
        self.cache = cachetools.LRUCache(constants["MaxSize"])

    def set(self, key, value):
        self.cache[key] = value

    def get(self, key):
        return self.cache[key]

    def delete(self, key):
        del self.cache[key]

    def state(self):
        """Reads the private fields, because to look a key up would count as using it."""
        return {"order": list(self.cache._LRUCache__order), "data": dict(self.cache._Cache__data)}


class LockedDriver(UnlockedDriver):
    def __init__(self, constants):
        super().__init__(constants)
        self.lock = threading.Lock()

    def set(self, key, value):
        with self.lock:
            super().set(key, value)

    def get(self, key):
        with self.lock:
            return super().get(key)

    def delete(self, key):
        with self.lock:
            super().delete(key)
