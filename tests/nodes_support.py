"""Small specs for nodes, and the base of a driver whose store is a folder."""

import socket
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
    "Stream": r"""
        EXTENDS Naturals, Sequences
        VARIABLES got, wire
        Init == got = <<>> /\ wire = {}
        Send(n) == wire' = wire \cup {[n |-> n]} /\ UNCHANGED got
        Take == [n |-> Len(got) + 1] \in wire /\ got' = Append(got, Len(got) + 1) /\ UNCHANGED wire
        Next == Take \/ \E n \in 1..3 : Send(n)
    """,
    "Tickets": r"""
        EXTENDS Naturals
        VARIABLES seen, wire
        Init == seen = [w \in {"a", "b"} |-> 0] /\ wire = {}
        Offer(n) == wire' = wire \cup {[kind |-> "offer", n |-> n]} /\ UNCHANGED seen
        Accept(w) == \E m \in wire :
            /\ m.kind = "offer" /\ m.n > seen[w]
            /\ seen' = [seen EXCEPT ![w] = m.n]
            /\ wire' = wire \cup {[kind |-> "accept", n |-> m.n, by |-> w]}
        Next == (\E n \in Nat : Offer(n)) \/ \E w \in {"a", "b"} : Accept(w)
    """,
}
ADDRESS = {"a": ("127.0.0.1", 7001), "b": ("127.0.0.1", 7002), "c": ("127.0.0.1", 7003)}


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


def having(driver, **members):
    return type(driver.__name__, (driver,), members)


def udp(address):
    sock = socket.socket(type=socket.SOCK_DGRAM)
    sock.bind(address)
    return sock


class OverUdp:
    """Node a sends three numbers, and node b trusts that each comes once and in order."""

    nodes: ClassVar = ["a", "b"]
    got = ()

    def node(self, id):
        self.send() if id == "a" else self.receive()

    def send(self):
        with udp(ADDRESS["a"]) as sock:
            for number in 1, 2, 3:
                sock.sendto(b"%02d" % number, ADDRESS["b"])

    def receive(self):
        with udp(ADDRESS["b"]) as sock:
            while True:
                self.take(int(sock.recv(2)))

    def take(self, number):
        self.got += (number,)

    def node_state(self, id):
        return {"got": self.got} if id == "b" else {}


def verdicts(suite):
    """The kinds of its mismatches; none if it agrees."""
    assert not suite["errors"], suite["errors"]
    return [mismatch["kind"] for mismatch in suite["mismatches"]]
