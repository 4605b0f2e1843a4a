"""A lost update in Redis, from threads and from tasks, for Counter.tla."""

import redis.asyncio

from .redis_keys import SERVER, KeyDriver


class Counter:
    """Watches the key, and tries again if it has changed between the GET and the SET."""

    def __init__(self, client, key):
        self.client = client
        self.key = key

    def increment(self):
        self.client.transaction(self.try_increment, self.key)

    def try_increment(self, pipeline):
        count = int(pipeline.get(self.key) or 0)
        pipeline.multi()
        pipeline.set(self.key, count + 1)


class UnwatchedCounter(Counter):
    """Overwrites whatever was written between its GET and its SET."""

    def increment(self):
        count = int(self.client.get(self.key) or 0)
        self.client.set(self.key, count + 1)


class AsyncCounter:
    """The same as `Counter`, on `redis.asyncio`."""

    def __init__(self, client, key):
        self.client = client
        self.key = key

    async def increment(self):
        await self.client.transaction(self.try_increment, self.key)

    async def try_increment(self, pipeline):
        count = int(await pipeline.get(self.key) or 0)
        pipeline.multi()
        pipeline.set(self.key, count + 1)


class UnwatchedAsyncCounter(AsyncCounter):
    """Overwrites whatever was written between its GET and its SET."""

    async def increment(self):
        count = int(await self.client.get(self.key) or 0)
        await self.client.set(self.key, count + 1)


class CounterDriver(KeyDriver):
    subject = Counter

    def __init__(self, constants):
        super().__init__()
        self.counter = self.subject(self.client_of_subject(), self.key)
        self.modulus = constants["Modulus"]

    def client_of_subject(self):
        return self.client

    def increment(self):
        self.counter.increment()

    def state(self):
        return {"count": int(self.client.get(self.key) or 0) % self.modulus}


class UnwatchedDriver(CounterDriver):
    subject = UnwatchedCounter


class AsyncCounterDriver(CounterDriver):
    subject = AsyncCounter

    def client_of_subject(self):
        return redis.asyncio.Redis(**SERVER)

    async def increment(self):
        await self.counter.increment()

    async def close(self):
        await self.counter.client.aclose()
        super().close()


class UnwatchedAsyncDriver(AsyncCounterDriver):
    subject = UnwatchedAsyncCounter
