"""What the threads of one run have touched, in order. Races are found in that record."""

from __future__ import annotations

from collections.abc import Hashable
from enum import IntEnum
from typing import NamedTuple


class Access(IntEnum):
    """How a thread touches something."""

    READ = 0
    WRITE = 1
    TAKE = 2
    """It has acquired a lock."""
    RELEASE = 3
    """It lets go of a lock, or hands work to another thread."""
    FOLLOW = 4
    """It takes up such work. That orders two threads, and is no race."""


class Level(IntEnum):
    """Where a thread touches something. Races at the first of these are tried first."""

    OUTSIDE = 0
    """An effect on the outside: a statement, a command or a file operation."""
    USERS_CODE = 1
    LIBRARY = 2


class Step(NamedTuple):
    """The moment before one instruction, lock operation or effect of a thread."""

    thread: int
    point: int
    """The choice point at which another thread could have gone first; 0 if there is none."""
    site: int
    """The place in the code."""
    level: Level


Touch = tuple[Hashable, Access, tuple[int, int, int, Level]]
"""A location, what happens to it, and a `Step`. They are plain tuples, since a run has millions."""


FILES, SQLITE = "files", "sqlite"
"""The locations of all files and all SQLite databases, since many paths may lead to one."""
NETWORK = "network"
"""The location of all simulated sockets."""


class Effect(NamedTuple):
    """Something that the code is about to do to the outside."""

    location: Hashable
    """The server or the database."""
    access: Access | None
    """None if it cannot race, like a plain `BEGIN`."""
    text: str
    """What the timeline shows; nothing for one that only sets up a connection."""
    keeps_real_time: bool = True
    reads_the_clock: bool = False
    """Its outcome depends on the time of a server, which no virtual clock can move."""
    descriptor: int = -1
    """That of the connection, if it goes to a server."""
    is_inside_c: bool = False
    """C code holds a lock meanwhile, so no other thread of the process may go first."""
