"""Extends a lock in one thread while another takes and releases it. Exits with 1 on the bug.

It needs a Redis on loopback, at the port `REDIS_PORT`.
"""

import os
import sys
import threading
import time
import uuid
from contextlib import suppress

import redis

SECONDS = 60


def work(lock, is_over):
    while not is_over.is_set():
        with lock:
            pass


def main():
    sys.setswitchinterval(1e-6)  # The bug is rare at the default of 5 ms.
    client = redis.Redis("127.0.0.1", int(os.environ["REDIS_PORT"]))
    lock, is_over = client.lock(uuid.uuid4().hex, 10, thread_local=False), threading.Event()
    threading.Thread(target=work, args=(lock, is_over)).start()
    end = time.monotonic() + SECONDS
    try:
        while time.monotonic() < end:
            with suppress(redis.exceptions.LockError):
                lock.extend(1)
    except redis.exceptions.DataError as error:
        print(f"redis-py {redis.__version__}: extend() raised DataError: {error}")
        return 1
    finally:
        is_over.set()
    print(f"redis-py {redis.__version__}: extend() raised only LockError")
    return 0


if __name__ == "__main__":
    sys.exit(main())
