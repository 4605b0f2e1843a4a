"""Simulated sockets in the processes of nodes, under a library that knows nothing of them."""

import fcntl
import threading
import time
from typing import ClassVar

import pytest

import tlaconform
from support import module, write

SPEC = r"""
    VARIABLE seen
    Init == seen = [n \in {"a", "b"} |-> FALSE]
    See(n) == seen' = [seen EXCEPT ![n] = TRUE]
    Next == \E n \in {"a", "b"} : See(n)
"""


@pytest.fixture
def run_nodes(tmp_path):
    """Gives the nodes that have got to their end in some run."""
    write(tmp_path, {"Seen.tla": module("Seen", SPEC), "Seen.cfg": "INIT Init\nNEXT Next\n"})

    def run(life):
        class Driver:
            nodes: ClassVar = ["a", "b"]
            faults: ClassVar = set()
            is_seen = False

            def __init__(self, folder):
                self.folder = folder

            def node(self, id):
                life(id, self.folder)
                self.is_seen = True
                (tmp_path / f"{id}.ended").touch()

            def node_state(self, id):
                return {f'seen["{id}"]': self.is_seen}

        (suite,) = tlaconform.check(tmp_path / "Seen.tla", impl=Driver, schedules=2)["suites"]
        assert not suite["errors"] + suite["mismatches"]
        return {file.stem for file in tmp_path.glob("*.ended")}

    return run


def test_pysyncobj_replicates_on_its_own_transport(run_nodes):
    pysyncobj = pytest.importorskip("pysyncobj")

    class Flag(pysyncobj.SyncObj):
        is_set = False

        @pysyncobj.replicated
        def set(self):
            self.is_set = True

    def life(id, folder):
        flag = Flag(f"{id}:7000", ["b:7000" if id == "a" else "a:7000"])
        while not flag.is_set:
            if id == "a":
                flag.set()
            time.sleep(0.5)

    assert run_nodes(life) == {"a", "b"}


def test_a_file_lock_that_another_thread_frees_is_taken(run_nodes):
    def life(id, folder):
        with open(folder / id, "w") as first, open(folder / id) as second:
            fcntl.flock(first, fcntl.LOCK_EX)
            threading.Timer(1, fcntl.flock, (first, fcntl.LOCK_UN)).start()
            fcntl.flock(second, fcntl.LOCK_EX)

    assert run_nodes(life) == {"a", "b"}
