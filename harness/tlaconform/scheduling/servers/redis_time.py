"""Having a Redis follow the virtual clock: its keys age, and its blocking commands time out."""

from __future__ import annotations

import re
import socket
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from tlaconform.scheduling.actor import unscheduled

_SETS_A_TIME_TO_LIVE = re.compile(rb"P?EXPIRE(AT)?|P?SETEX|GETEX|RESTORE")
_OPTIONS_OF_SET = frozenset([b"EX", b"PX", b"EXAT", b"PXAT"])
_SCRIPTS = re.compile(rb"EVAL(SHA)?|FCALL")
_SECONDS_TO_ANSWER = 5.0
_AGE_KEYS = b"""
for _, key in ipairs(KEYS) do
    local left = redis.call("PTTL", key)
    if left >= 0 then redis.call("PEXPIRE", key, math.max(left - ARGV[1], 0)) end
end
return 1
"""


class ExpiringKey(NamedTuple):
    """A key that may have got a time to live."""

    database: Database
    name: bytes
    is_dated: bool = False
    """It was given an instant of the virtual clock, which the server takes for a later one."""


def expiring_keys(database: Database, command: list[bytes]) -> list[ExpiringKey]:
    """A script may give a time to live to all of its keys."""
    name, words = command[0], {word.upper() for word in command[2:] if len(word) <= 4}
    if _SCRIPTS.fullmatch(name) and command[2:] and command[2].isdigit():
        return [ExpiringKey(database, key) for key in command[3 : 3 + int(command[2])]]
    if not (_SETS_A_TIME_TO_LIVE.fullmatch(name) or (name == b"SET" and words & _OPTIONS_OF_SET)):
        return []
    is_dated = any(word.endswith((b"XAT", b"EAT")) for word in (name, *words & _OPTIONS_OF_SET))
    return [ExpiringKey(database, key, is_dated) for key in command[1:2]]


class Database(NamedTuple):
    """All that it takes to open a further connection like one of the code's."""

    family: int
    address: Any
    credentials: tuple[bytes, ...] = ()
    number: bytes = b"0"

    def after(self, command: list[bytes]) -> Database:
        """The same, once the code has sent a command on its connection."""
        match command:
            case [b"AUTH", *credentials]:
                return self._replace(credentials=tuple(credentials))
            case [b"HELLO", _, word, user, password, *_] if word.upper() == b"AUTH":
                return self._replace(credentials=(user, password))
            case [b"SELECT", number]:
                return self._replace(number=number)
        return self

    def age(self, keys: Collection[bytes], milliseconds: int) -> bool:
        """Shorten the time that these keys have to live, and say whether the server has done so."""
        words = b"EVAL", _AGE_KEYS, b"%d" % len(keys), *keys, b"%d" % milliseconds
        return self._ask(*words) == b"1"

    def unblock(self, client: Any) -> bool:
        """Time the blocking command of the client at an address out, if the server lets us."""
        if not isinstance(client, tuple):
            return False
        row = re.search(rb"id=(\d+) addr=\S*:%d " % client[1], self._ask(b"CLIENT", b"LIST"))
        return row is not None and self._ask(b"CLIENT", b"UNBLOCK", row[1]).isdigit()

    def _ask(self, *words: bytes) -> bytes:
        """The number or the text that a command gives; nothing if it cannot be sent."""
        opening = [(b"AUTH", *self.credentials)] if self.credentials else []
        commands, answer = [*opening, (b"SELECT", self.number), words], b""
        with unscheduled(), suppress(OSError), socket.socket(self.family) as connection:
            connection.settimeout(_SECONDS_TO_ANSWER)
            connection.connect(self.address)
            connection.sendall(b"".join(map(_encoded, commands)))
            with connection.makefile("rb") as stream:
                line = [stream.readline().strip() for _ in commands][-1]
                answer = stream.read(int(line[1:])) if line.startswith(b"$") else line[1:]
        return answer


def _encoded(command: tuple[bytes, ...]) -> bytes:
    return b"*%d\r\n" % len(command) + b"".join(b"$%d\r\n%b\r\n" % (len(w), w) for w in command)
