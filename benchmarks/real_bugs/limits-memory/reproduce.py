"""Hits keys with a limit of one from eight threads at once. Exits with 1 on either bug."""

import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from limits import RateLimitItemPerDay
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

THREADS, ROUNDS, KEYS = 8, 500, 100
LIMIT = RateLimitItemPerDay(1)


def hit_each_key(limiter, barrier, allowed, errors):
    barrier.wait()
    for key in map(str, range(KEYS)):
        try:
            if limiter.hit(LIMIT, key):
                allowed.append(key)
        except RuntimeError as error:
            errors.append(repr(error))


def main():
    sys.setswitchinterval(1e-6)  # Both bugs are rare at the default of 5 ms.
    exceeded, errors = 0, []
    for _ in range(ROUNDS):
        limiter, allowed = FixedWindowRateLimiter(MemoryStorage()), []
        time.sleep(0.02)  # The timer of the storage ends, so the next hit starts another.
        barrier = threading.Barrier(THREADS)
        with ThreadPoolExecutor(THREADS) as threads:
            for _ in range(THREADS):
                threads.submit(hit_each_key, limiter, barrier, allowed, errors)
        exceeded += len(allowed) - len(set(allowed))
    print(f"Hits allowed over the limit: {exceeded}. Errors: {dict(Counter(errors))}")
    return bool(exceeded or errors)


if __name__ == "__main__":
    sys.exit(main())
