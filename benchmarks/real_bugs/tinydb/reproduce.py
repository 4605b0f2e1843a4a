"""Kills a process as it removes a document. Exits with 1 if the database is then unreadable."""

import os
import signal
import sys
import tempfile

from tinydb import TinyDB


def remove_and_die(path):
    database = TinyDB(path)
    database.insert_multiple([{"title": "shopping"}, {"title": "work"}])
    os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)  # between write and truncate
    database.remove(doc_ids=[1])


def main(path):
    if not (pid := os.fork()):
        remove_and_die(path)
        os._exit(0)
    os.waitpid(pid, 0)
    try:
        with TinyDB(path) as database:
            print(f"The database holds {database.all()}")
    except ValueError as error:
        print(f"The database is unreadable: {error}")
        return True
    return False


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(os.path.join(folder, "notes.json")))
