"""Python's own waiting and timing functions, as they are before anything is patched."""

from __future__ import annotations

import _thread
import time
from functools import partial

# Inside `partial`, they are out of reach of `references.replace_everywhere`.
monotonic = partial(time.monotonic)
sleep = partial(time.sleep)

acquire = _thread.LockType.acquire
"""Takes a plain lock as its first argument."""
