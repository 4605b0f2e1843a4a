"""A connection to PostgreSQL, whichever library holds it.

The server says whose lock a statement waits for. It is asked through one further connection, made
with the code's own settings when a statement first takes over a millisecond.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple

from tlaconform.scheduling.actor import Actor, unscheduled
from tlaconform.scheduling.conversations import Conversation, Conversations
from tlaconform.scheduling.servers.postgres_time import (
    DATED_COLUMNS,
    as_written,
    goes_by_a_default,
    on_the_virtual_clock,
    setting_of,
)
from tlaconform.scheduling.servers.statements import effect_of, text_of

_TIME_OUT = re.compile(r"(lock|statement|transaction)_timeout", re.IGNORECASE)
_RESET_OF_A_POOL = "SELECT pg_advisory_unlock_all();\nCLOSE ALL;"
"""What asyncpg sends after each use. As an effect, it would make every poll look like a write."""
_GUESSED_TIME_OUT = 2.0
"""A session's own settings cannot be read from another, so only that it has one is known."""
_BLOCKERS = (
    "SELECT array_to_string(pg_blocking_pids({pid}), ' ') || ';'"
    " || current_setting('lock_timeout') || current_setting('statement_timeout')"
)


class Monitor(NamedTuple):
    """The further connection."""

    value_of: Callable[[str], object]
    """Runs a query that has one row and one column."""
    close: Callable[[], object]


class PostgresConversation(Conversation):
    """Each library has a subclass."""

    patience, is_database = 1.0, True

    def __init__(self, owner: Any, server: Hashable, pid: int) -> None:
        super().__init__(owner, server)
        self.pid = pid
        self._transaction_time = 0.0

    @staticmethod
    def dated(actor: Actor, statement: Any) -> Any:
        """The statement that is to be sent, as text or as bytes. Nodes give it their time."""
        if not (actor.scheduler.clock.dates_the_outside and isinstance(statement, str | bytes)):
            return statement
        if isinstance(statement, str):
            return on_the_virtual_clock(statement)
        return on_the_virtual_clock(statement.decode("latin-1")).encode("latin-1")

    def clock_setting(self, actor: Actor, statement: object, is_in_transaction: bool) -> str:
        """What must run right before a dated statement, if anything."""
        now = actor.scheduler.clock.wall_time
        self._transaction_time = self._transaction_time if is_in_transaction else now
        is_dated = as_written(text := text_of(statement)) != text
        return setting_of(self._transaction_time or now, now) if is_dated else ""

    def announce(self, actor: Actor, statement: object, *, can_set_clock: bool = True) -> None:
        """The code is about to send a statement."""
        written = as_written(text := text_of(statement))
        if actor.scheduler.node and written.startswith(_RESET_OF_A_POOL):
            written = text = ""
        effect = effect_of(written, self.server)
        if written != text and can_set_clock:
            reads_the_clock = effect_of(
                as_written(text, without_readings=True), None
            ).reads_the_clock
            reads_the_clock |= goes_by_a_default(written, self._dated_columns(actor))
            effect = effect._replace(reads_the_clock=reads_the_clock)
        if _TIME_OUT.search(effect.text):
            self.time_out = _GUESSED_TIME_OUT
        if effect.text[:7].upper() == "LISTEN ":
            self.is_database = False  # from now on, it may send a notification at any time
        actor.scheduler.before_effect(actor, effect._replace(descriptor=self.descriptor))

    def is_held_up(self, conversations: Conversations) -> bool:
        """A lock of some other program, or of a closed connection, will soon be free by itself."""
        pids, _, time_outs = self._ask(conversations, _BLOCKERS).partition(";")
        if time_outs.strip("0"):
            self.time_out = _GUESSED_TIME_OUT
        self.blockers = [
            other
            for other in conversations.by_descriptor().values()
            if isinstance(other, PostgresConversation) and str(other.pid) in pids.split()
        ]
        are_all_ours = len(self.blockers) == len(set(pids.split()))
        return bool(pids) and (are_all_ours or conversations.has_other_processes)

    def cancel(self, conversations: Conversations) -> None:
        if self.status == "held up":
            self._ask(conversations, "SELECT pg_cancel_backend({pid})::text")
            self.has_answer(self.patience)

    def _open_monitor(self, owner: Any, database: str | None) -> Monitor:
        """Connect as the owner has, but to this database if one is given."""
        raise NotImplementedError

    def _dated_columns(self, actor: Actor) -> str:
        open_monitor = partial(self._open_monitor, self._owner(), None)

        def ask() -> str:
            with unscheduled(), suppress(Exception), closing(open_monitor()) as monitor:
                return str(monitor.value_of(DATED_COLUMNS))
            return ""

        return str(actor.scheduler.conversations.kept((DATED_COLUMNS, self.server), ask))

    def _ask(self, conversations: Conversations, query: str) -> str:
        """Nothing if the server cannot be asked. Each statement then gets its full `patience`."""
        with unscheduled(), suppress(Exception):
            key = type(self).__name__, self.server
            if monitor := conversations.kept(key, partial(self._new_monitor, conversations)):
                return str(monitor.value_of(query.format(pid=self.pid)))
        return ""

    def _new_monitor(self, conversations: Conversations) -> Monitor | None:
        """It keeps out of the code's own database if it can, since a driver may drop that."""
        for database in "postgres", None:
            with suppress(Exception):
                monitor = self._open_monitor(self._owner(), database)
                conversations.enter_context(suppress(Exception))  # the server may be gone by then
                conversations.callback(monitor.close)
                monitor.value_of("SELECT 1")
                return monitor
        return None
