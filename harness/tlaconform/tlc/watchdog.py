"""A program that outlives a killed Python just long enough to end its children and their folder.

It is started with the folder as its argument, and reads from a pipe lines with the ids of the
running children, such as a JVM. The pipe closes however Python ends. A run that ends in good
order kills the watchdog first.
"""

import os
import sys


def kill_tree(pid: int) -> None:
    """End a process that leads its own group, and its children: `java` may be a wrapper."""
    import contextlib

    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            import subprocess

            subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
        else:
            import signal

            os.killpg(pid, signal.SIGKILL)


def remove_folder(folder: str) -> None:
    """Remove a folder in which a dying JVM may still write or hold files."""
    import shutil
    import time

    for _ in range(40):
        shutil.rmtree(folder, ignore_errors=True)
        if not os.path.exists(folder):
            return
        time.sleep(0.05)


if __name__ == "__main__":
    # The imports above wait until now, so that a watchdog that is not needed costs little.
    running = ""
    for running in sys.stdin:  # noqa: B007
        pass
    for pid in running.split():
        kill_tree(int(pid))
    remove_folder(sys.argv[1])
