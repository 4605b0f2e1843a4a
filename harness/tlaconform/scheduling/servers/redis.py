"""Redis, as its protocol shows it on a socket. So it does not matter which client is used."""

from __future__ import annotations

import re
import socket
from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from tlaconform.scheduling.accesses import Access, Effect
from tlaconform.scheduling.actor import unscheduled
from tlaconform.scheduling.conversations import Conversation, Conversations
from tlaconform.scheduling.servers.redis_time import Database, ExpiringKey, expiring_keys
from tlaconform.scheduling.servers.statements import shortened

_COMMAND, _WORD = re.compile(rb"\*(\d+)\r\n(?=\$\d)"), re.compile(rb"\$(\d+)\r\n")
_HANDSHAKE = ("AUTH", "HELLO", "CLIENT", "SELECT", "PING", "CONFIG", "ACL", "MIGRATE")
"""These are never shown, since some of them hold a password."""
_READERS = re.compile(
    r"[MH]?GET|HMGET|HGETALL|H?EXISTS|P?TTL|TYPE|KEYS|[HSZ]?SCAN|H(KEYS|VALS)|[HLX]LEN|STRLEN"
    r"|[SZ]CARD|SMEMBERS|SISMEMBER|LINDEX|[LXZ](REV)?RANGE\w*|ZSCORE|ZCOUNT|WATCH|UNWATCH"
)
_BLOCKING = re.compile(r"B[LR]POP|BRPOPLPUSH|BLMOVE|BZPOP(MIN|MAX)|B[LZ]MPOP|XREAD(GROUP)?")
_READS_THE_CLOCK = ("TIME", "XAUTOCLAIM", "XCLAIM", "XPENDING")
"""Unlike a key's time to live, the time that these go by cannot be moved."""
_LONGEST_WORD = 40
_RANDOM_NAME = re.compile(r"(?<![0-9a-f])([0-9a-f]{4})[0-9a-f-]{28,32}")
"""A UUID, which would leave no room for the rest of a key."""


def is_command(content: bytes) -> bool:
    return bool(_COMMAND.match(content))


class RedisConversation(Conversation):
    patience, is_database = 1.0, True

    def __init__(self, owner: Any, server: Hashable) -> None:
        super().__init__(owner, server)
        self._database = Database(owner.family, server)
        self._keys: set[ExpiringKey] = set()

    def note_sent(self, content: bytes) -> None:
        """A client may send more commands before it reads an answer, and those count too."""
        for command in _commands(content):
            self._database = self._database.after(command)
            self._keys.update(expiring_keys(self._database, command))

    def effect_of(self, content: bytes) -> Effect:
        """Take in a request, which has one command or a pipeline of them."""
        commands = [e for e in map(_words, _commands(content)) if e[0] not in _HANDSHAKE]
        blocking = [words for words in commands if _BLOCKING.fullmatch(words[0])]
        self.may_block = bool(blocking)
        self.time_out = (_time_out(blocking[0]) or None) if blocking else None
        if any(words[0].endswith("SUBSCRIBE") for words in commands):
            self.is_database = False  # from now on, it may send a message at any time
        is_read = all(_READERS.fullmatch(words[0]) for words in commands)
        text = "; ".join(" ".join(map(_shown, words)) for words in commands)
        return Effect(
            self.server,
            Access.READ if is_read else Access.WRITE,
            shortened(text),
            reads_the_clock=any(words[0] in _READS_THE_CLOCK for words in commands),
        )

    def is_held_up(self, conversations: Conversations) -> bool:
        """Redis does one thing at a time. Once it answers two later requests, it has seen this.

        Any answer will do, even a refusal, so the connection for those needs no password.
        """
        if not self.may_block:
            return False
        with unscheduled(), suppress(OSError):
            probe = conversations.kept(self.server, partial(self._connect, conversations))
            for _ in range(2):
                probe.sendall(b"PING\r\n")
                probe.recv(1000)
        return not self.has_answer()

    def is_awaited(self, handle: Any) -> bool:
        """A long answer comes in parts. Only the stream's reader knows that it waits for more."""
        transport = getattr(handle and handle._callback, "__self__", None)
        reader = getattr(getattr(transport, "_protocol", None), "_stream_reader", None)
        return self.is_database and getattr(reader, "_waiter", None) is not None

    def time_out_now(self) -> None:
        if not self._database.unblock(self._owner().getsockname()):  # type: ignore[union-attr]
            super().time_out_now()

    def take_expiring_keys(self) -> set[ExpiringKey]:
        """The keys that may have got a time to live since this was last asked."""
        keys, self._keys = self._keys, set()
        return keys

    def _connect(self, conversations: Conversations) -> socket.socket:
        probe = conversations.enter_context(socket.socket(self._owner().family))  # type: ignore[union-attr]
        probe.settimeout(self.patience)
        probe.connect(self.server)  # type: ignore[arg-type]
        return probe


def _commands(content: bytes) -> Iterator[list[bytes]]:
    """A long value may be sent by itself, so the last command may lack some words."""
    at = 0
    while header := _COMMAND.match(content, at):
        words, at = list[bytes](), header.end()
        while len(words) < int(header[1]) and (word := _WORD.match(content, at)):
            at = word.end() + int(word[1]) + 2
            words.append(content[word.end() : at - 2])
        if words:
            yield [words[0].upper(), *words[1:]]


def _words(command: list[bytes]) -> list[str]:
    """The start of each word, as text."""
    return [word[: 3 * _LONGEST_WORD].decode(errors="backslashreplace") for word in command]


def _time_out(words: list[str]) -> float:
    """In seconds; 0 is for none."""
    with suppress(ValueError, IndexError):
        if words[0].startswith("XREAD"):
            return float(words[[word.upper() for word in words].index("BLOCK") + 1]) / 1000
        return float(words[1 if words[0].endswith("MPOP") else -1])
    return 0


def _shown(word: str) -> str:
    text = shortened(_RANDOM_NAME.sub(r"\1~", word), _LONGEST_WORD)
    return text if re.fullmatch(r"[!-~]+", text) else ascii(text)
