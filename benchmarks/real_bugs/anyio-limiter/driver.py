"""AnyIO's `CapacityLimiter` on asyncio, with tokens that are borrowed on behalf of users."""

import anyio


class LimiterDriver:
    blocks = ("Acquire",)
    cancels = ("Acquire",)

    def __init__(self, constants):
        self.limiter = anyio.CapacityLimiter(constants["Size"])

    async def acquire(self, user):
        await self.limiter.acquire_on_behalf_of(user)

    async def release(self, user):
        self.limiter.release_on_behalf_of(user)

    def state(self):
        return {"holders": set(self.limiter.statistics().borrowers)}
