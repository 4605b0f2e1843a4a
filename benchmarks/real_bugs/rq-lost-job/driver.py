"""Runs rq's `SimpleWorker` as a node, on the Redis at `REDIS_PORT`, which it empties."""

import os

import redis
import rq

ADDRESS = "127.0.0.1", int(os.environ["REDIS_PORT"])


def _jobs(entries):
    """An entry is a job's id, perhaps followed by that of one execution."""
    return {entry.decode().partition(":")[0] for entry in entries}


class TwoQueuesDriver:
    nodes = "Workers"
    crashes = True
    crash_step = "Crash"
    servers = (ADDRESS,)
    queues = ("high", "low")

    def __init__(self, constants):
        self.client = redis.Redis(*ADDRESS)
        self.client.flushdb()
        for job in constants["Jobs"]:
            rq.Queue(self.queues[-1], self.client).enqueue(len, job, job_id=job, result_ttl=-1)

    def node(self, id):
        worker = rq.SimpleWorker(self.queues, connection=redis.Redis(*ADDRESS))
        worker.work(burst=True, logging_level="ERROR")

    def state(self):
        listed, finished = [], []
        for name in self.queues:
            finished += self.client.zrange(f"rq:finished:{name}", 0, -1)
            for key in f"rq:queue:{name}", f"rq:queue:{name}:intermediate":
                listed += self.client.lrange(key, 0, -1)
            for key in f"rq:wip:{name}", f"rq:failed:{name}":
                listed += self.client.zrange(key, 0, -1)
        return {"listed": _jobs(listed + finished), "finished": _jobs(finished)}

    def close(self):
        self.client.close()


class OneQueueDriver(TwoQueuesDriver):
    """A worker on one queue moves its job to another list, and does not pop it."""

    queues = ("low",)
