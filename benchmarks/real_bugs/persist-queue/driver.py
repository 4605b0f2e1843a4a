"""The file-based queue of persist-queue, which is to store a `get` only at `task_done`."""

from typing import ClassVar

import persistqueue


class QueueDriver:
    crashes = True
    crash_step = "Crash"
    returns: ClassVar = {"Get": "Head(waiting)"}

    def __init__(self, folder):
        self.queue = persistqueue.Queue(str(folder), tempdir=str(folder))

    @classmethod
    def recover(cls, folder):
        return cls(folder)

    def put(self, item):
        self.queue.put(item)

    def get(self):
        return self.queue.get_nowait()

    def done(self):
        self.queue.task_done()

    def state(self):
        return {"size": self.queue.qsize()}
