"""Kills a process between `get` and `task_done`, after a `put`. Exits with 1 if a task is lost."""

import os
import signal
import sys
import tempfile

import persistqueue


def main(folder):
    if not (pid := os.fork()):
        queue = persistqueue.Queue(folder)
        queue.put("first")
        queue.get()
        queue.put("second")
        os.kill(os.getpid(), signal.SIGKILL)
    os.waitpid(pid, 0)
    queue = persistqueue.Queue(folder)
    left = [queue.get() for _ in range(queue.qsize())]
    print(f"No task is done, and the queue holds {left}")
    return "first" not in left


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(folder))
