"""A scheduler of aiojobs, with jobs that run until they are closed."""

import asyncio

import aiojobs


class SchedulerDriver:
    def __init__(self, constants):
        self.scheduler = aiojobs.Scheduler(limit=constants["Limit"])
        self.jobs = {}

    async def spawn(self, name):
        self.jobs[name] = await self.scheduler.spawn(asyncio.Event().wait())

    async def close_(self, name):
        await self.jobs.pop(name).close()

    def state(self):
        active = {name for name, job in self.jobs.items() if job.active}
        return {"open": list(self.jobs), "active": active}

    async def close(self):
        await self.scheduler.close()
