"""Checks out a connection while an overflow connection is being closed. Exits with 1 on the bug."""

import sqlite3
import sys
import threading
import time

from sqlalchemy.pool import QueuePool


class SlowToClose(sqlite3.Connection):
    def close(self):
        time.sleep(0.2)
        super().close()


def connect():
    return sqlite3.connect(":memory:", factory=SlowToClose, check_same_thread=False)


def main():
    pool = QueuePool(connect, pool_size=1, max_overflow=1, timeout=3)
    first, second = pool.connect(), pool.connect()
    first.close()  # This fills the pool, so the next one that comes back is closed.
    threading.Thread(target=second.close).start()
    time.sleep(0.1)
    with_pooled = pool.connect()
    started = time.monotonic()
    with_overflow = pool.connect()
    waited = time.monotonic() - started
    print(f"A place was free after 0.1 s. The checkout took {waited:.1f} s, of a time-out of 3 s.")
    with_pooled.close()
    with_overflow.close()
    return waited > 2


if __name__ == "__main__":
    sys.exit(main())
