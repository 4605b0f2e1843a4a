"""A counter under a lock file, which all threads take through one `FileLock`."""

import tempfile
from pathlib import Path

import filelock


class CounterDriver:
    def __init__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.lock = filelock.FileLock(Path(self.folder.name, "lock"))
        self.count = 0

    def increment(self):
        with self.lock:
            self.count = (self.count + 1) % 5

    def state(self):
        return {"count": self.count}

    def close(self):
        self.folder.cleanup()
