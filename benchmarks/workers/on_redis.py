"""The queue on the Redis at REDIS_PORT. A lease is a key that expires."""

import os
import time
import uuid
from contextlib import suppress

import redis

ADDRESS = "127.0.0.1", int(os.environ["REDIS_PORT"])


class Driver:
    nodes = "Workers"
    crashes = True
    crash_step = "Crash"
    servers = (ADDRESS,)

    def __init__(self, constants):
        self.client = redis.Redis(*ADDRESS, decode_responses=True)
        self.max_attempts, run = constants["MaxAttempts"], uuid.uuid4().hex
        self.keys = {job: f"{run}:{job}" for job in constants["Jobs"]}
        for key in self.keys.values():
            self.client.hset(key, mapping={"status": "queued", "attempts": 0})

    def node(self, id):
        client, keys = redis.Redis(*ADDRESS, decode_responses=True), self.keys.values()
        while any(client.hget(key, "status") in ("queued", "leased") for key in keys):
            for key in keys:
                with suppress(redis.WatchError):
                    attempt = self.claim_or_expire(client.pipeline(), key)
                    if attempt:
                        client.transaction(lambda pipe: self.finish(pipe, key, attempt), key)  # noqa: B023
            time.sleep(1)

    def claim_or_expire(self, pipe, key):
        with pipe:
            self.watch(pipe, key)
            job = pipe.hgetall(key)
            attempts = int(job["attempts"])
            if job["status"] == "queued":
                pipe.multi()
                pipe.hset(key, mapping={"status": "leased", "attempts": attempts + 1})
                pipe.set(f"{key}:lease", 1, ex=30).execute()
                return attempts + 1
            if job["status"] == "leased" and not pipe.exists(f"{key}:lease"):
                pipe.multi()
                pipe.hset(key, "status", "queued" if attempts < self.max_attempts else "failed")
                pipe.execute()
        return None

    def watch(self, pipe, key):
        pipe.watch(key)

    def finish(self, pipe, key, attempt):
        if self.is_latest(pipe.hgetall(key), attempt):
            pipe.multi()
            pipe.hset(key, mapping={"status": "done", f"result {attempt}": 1})

    def is_latest(self, job, attempt):
        return job["status"] == "leased" and int(job["attempts"]) == attempt

    def state(self):
        jobs = {job: self.client.hgetall(key) for job, key in self.keys.items()}
        names = ((job, name) for job, fields in jobs.items() for name in fields)
        return {
            "status": {job: fields["status"] for job, fields in jobs.items()},
            "attempts": {job: int(fields["attempts"]) for job, fields in jobs.items()},
            "results": {(job, int(name.split()[1])) for job, name in names if " " in name},
        }

    def close(self):
        self.client.delete(*self.keys.values())
        self.client.close()


class WrongKeyWatched(Driver):
    def watch(self, pipe, key):
        pipe.watch(f"{key}:nothing")


class NoFencing(Driver):
    def is_latest(self, job, attempt):
        return job["status"] == "leased"
