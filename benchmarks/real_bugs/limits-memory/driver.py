"""The rate limiters of limits on its storage in memory, with a window that does not end."""

import time
from typing import ClassVar

from limits import RateLimitItemPerDay, strategies
from limits.storage import MemoryStorage


class FixedWindowDriver:
    returns: ClassVar = {"Hit": "left > 0"}
    strategy = strategies.FixedWindowRateLimiter

    def __init__(self, constants):
        self.limit = RateLimitItemPerDay(constants["Limit"])
        self.limiter = self.strategy(MemoryStorage())

    def hit(self):
        return self.limiter.hit(self.limit)

    def pause(self):
        """Lets the timer of the storage fire."""
        time.sleep(1)

    def state(self):
        return {"left": self.limiter.get_window_stats(self.limit).remaining}


class MovingWindowDriver(FixedWindowDriver):
    strategy = strategies.MovingWindowRateLimiter
