"""A region of dogpile.cache in memory, whose lock lets one thread create a missing value."""

from collections import Counter
from typing import ClassVar

from dogpile.cache import make_region


class RegionDriver:
    returns: ClassVar = {"Get": "value'[k]"}

    def __init__(self):
        self.computed = Counter()
        self.region = make_region().configure("dogpile.cache.memory")

    def compute(self, key):
        self.computed[key] += 1
        return self.computed[key] % 3

    def get(self, key):
        return self.region.get_or_create(key, lambda: self.compute(key))

    def forget(self, key):
        self.region.delete(key)
