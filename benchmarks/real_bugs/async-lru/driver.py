"""A coroutine under `alru_cache`, with room for one key."""

import asyncio
from typing import ClassVar

from async_lru import alru_cache


async def echo(key):
    await asyncio.sleep(0)
    return key


class CacheDriver:
    returns: ClassVar = {"Get": "k"}
    cancels = ("Get",)

    def __init__(self):
        self.cached = alru_cache(maxsize=1)(echo)

    async def get(self, key):
        return await self.cached(key)

    async def forget(self, key):
        self.cached.cache_invalidate(key)
