"""A function under `cachetools.cached` with a condition, which makes other callers wait for it."""

import threading
from collections import Counter
from typing import ClassVar

import cachetools


class CacheDriver:
    returns: ClassVar = {"Get": "value'[k]"}

    def __init__(self):
        self.computed = Counter()
        decorator = cachetools.cached({}, key=str, condition=threading.Condition())
        self.cached = decorator(self.compute)

    def compute(self, key):
        self.computed[key] += 1
        return self.computed[key] % 3

    def get(self, key):
        return self.cached(key)

    def forget(self, key):
        with self.cached.cache_lock:
            self.cached.cache.pop(key, None)
