"""Kills a server as it makes its journal. Exits with 1 if the server then cannot start."""

import builtins
import os
import signal
import sys
import tempfile

from pysyncobj import SyncObj, SyncObjConf


def start(journal):
    SyncObj(None, [], SyncObjConf(autoTick=False, journalFile=journal)).destroy()


def start_and_die(journal):
    real_open = open

    def open_and_die(path, *args, **kwargs):
        file = real_open(path, *args, **kwargs)
        if path == journal:  # the file is there, and its header is not
            os.kill(os.getpid(), signal.SIGKILL)
        return file

    builtins.open = open_and_die
    start(journal)


def main(journal):
    if not (pid := os.fork()):
        start_and_die(journal)
        os._exit(0)
    os.waitpid(pid, 0)
    try:
        start(journal)
    except ValueError as error:
        print(f"The server cannot start: {error}")
        return True
    print("The server starts")
    return False


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(os.path.join(folder, "journal")))
