"""Small specs for nodes, and the base of a driver whose store is a folder."""

import sqlite3
from typing import ClassVar

from support import module

SPECS = {
    "Count": r"""
        EXTENDS Naturals
        VARIABLES count, phase
        Workers == {"a", "b"}
        Init == count = 0 /\ phase = [w \in Workers |-> "new"]
        Add(w) == phase[w] = "new" /\ count' = count + 1 /\ phase' = [phase EXCEPT ![w] = "done"]
        Next == \E w \in Workers : Add(w)
    """,
    "Mail": r"""
        EXTENDS Naturals
        VARIABLES queued, sent, inHand, crashes
        Workers == {"a"}
        Init == queued = TRUE /\ sent = 0 /\ inHand = FALSE /\ crashes = 0
        Send == queued /\ ~inHand /\ sent' = sent + 1 /\ inHand' = TRUE
                /\ UNCHANGED <<queued, crashes>>
        Ack == inHand /\ queued' = FALSE /\ inHand' = FALSE /\ UNCHANGED <<sent, crashes>>
        Crash(w) == crashes < 2 /\ crashes' = crashes + 1 /\ inHand' = FALSE
                    /\ UNCHANGED <<queued, sent>>
        Next == Send \/ Ack \/ \E w \in Workers : Crash(w)
    """,
    "Pop": r"""
        VARIABLE queued
        Workers == {"a"}
        Init == queued = TRUE
        Crash(w) == queued' = TRUE
        Pop == queued /\ queued' = FALSE
        PutBack == ~queued /\ queued' = TRUE
        Next == Pop \/ PutBack \/ Crash("a")
    """,
    "Lease": r"""
        VARIABLES holder, inside
        Workers == {"a", "b"}
        Init == holder = "nobody" /\ inside = [w \in Workers |-> FALSE]
        Take(w) == holder = "nobody" /\ holder' = w /\ inside' = [inside EXCEPT ![w] = TRUE]
        Leave(w) == inside[w] /\ inside' = [inside EXCEPT ![w] = FALSE] /\ UNCHANGED holder
        Expire == holder # "nobody" /\ ~inside[holder] /\ holder' = "nobody" /\ UNCHANGED inside
        Next == Expire \/ \E w \in Workers : Take(w) \/ Leave(w)
    """,
}


def spec_files(name):
    return {f"{name}.tla": module(name, SPECS[name]), f"{name}.cfg": "INIT Init\nNEXT Next\n"}


class Counting:
    """Each node adds 1 to a number in a file, and then says that it is done."""

    nodes: ClassVar = ["a", "b"]
    phase = "new"

    def __init__(self, folder):
        self.folder, self.file = folder, folder / "count.db"
        self.db = self.connect()
        self.db.execute("CREATE TABLE counter AS SELECT 0 AS n")

    def connect(self):
        return sqlite3.connect(self.file, isolation_level=None, check_same_thread=False)

    def add(self):
        self.connect().execute("UPDATE counter SET n = n + 1")
        self.phase = "done"

    def add_racily(self):
        db = self.connect()
        ((count,),) = db.execute("SELECT n FROM counter")
        db.execute("UPDATE counter SET n = ?", [count + 1])
        self.phase = "done"

    def node(self, id):
        self.add()

    def node_state(self, id):
        return {f"phase[{id}]": self.phase}

    def state(self):
        return {"count": self.db.execute("SELECT n FROM counter").fetchall()[0][0]}

    def close(self):
        self.db.close()


def verdicts(suite):
    """The kinds of its mismatches; none if it agrees."""
    assert not suite["errors"], suite["errors"]
    return [mismatch["kind"] for mismatch in suite["mismatches"]]
