"""Kills a worker on two queues right after its pop. Exits with 1 if the job is then lost.

It needs a Redis on loopback, at the port `REDIS_PORT`.
"""

import os
import signal
import sys
import uuid

import redis
import rq


class DyingRedis(redis.Redis):
    def lpop(self, *args, **kwargs):
        if (popped := super().lpop(*args, **kwargs)) is not None:
            os.kill(os.getpid(), signal.SIGKILL)
        return popped


def main():
    address, names = ("127.0.0.1", int(os.environ["REDIS_PORT"])), [uuid.uuid4().hex for _ in "ab"]
    queue = rq.Queue(names[0], redis.Redis(*address))
    job = queue.enqueue(len, "abc")
    if not os.fork():
        rq.SimpleWorker(names, connection=DyingRedis(*address)).work(burst=True)
        os._exit(0)
    os.wait()
    rq.SimpleWorker(names, connection=queue.connection).work(burst=True)
    places = queue, queue.intermediate_queue, queue.started_job_registry, queue.failed_job_registry
    is_lost = job.get_status() == "queued" and not any(each.get_job_ids() for each in places)
    print(f"rq {rq.__version__}: the job is {'in no list or registry' if is_lost else 'kept'}")
    return int(is_lost)


if __name__ == "__main__":
    sys.exit(main())
