"""`sqlite3`, whose wait for a busy file is a loop of sleeps inside C.

Each statement is tried with next to no time-out, and the scheduler does the waiting. Where waiting
could end in a deadlock, SQLite fails at once without it, and so must a statement here.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from tlaconform.scheduling import real
from tlaconform.scheduling.actor import Actor, unscheduled
from tlaconform.scheduling.replacing import Patches
from tlaconform.scheduling.servers.statements import effect_of

_DATABASE = "sqlite"
_BUSY = 5
_SHORTEST_SLEEP = 0.001
_SECONDS_FOR_OTHER_PROCESSES = 0.1
_READS_THE_CLOCK = re.compile(r"'now'|current_(time|date)|(date|time|day|epoch)\(\)", re.IGNORECASE)


def replace_sqlite(patches: Patches, module: Any) -> None:
    library = _Library(module)
    for owner in module.Connection, module.Cursor:
        patches.methods(owner, "execute executemany executescript", library.execute)
    patches.methods(module.Connection, "commit", partial(library.end_transaction, "COMMIT"))
    patches.methods(module.Connection, "rollback", partial(library.end_transaction, "ROLLBACK"))
    patches.methods(module.Connection, "close", partial(library.end_transaction, "ROLLBACK"))
    patches.methods(module.Connection, "__exit__", library.leave)


class _Library:
    def __init__(self, module: Any) -> None:
        self._module, self._execute = module, module.Cursor.execute
        self._commit = module.Connection.commit
        self._releases = 0
        """How many statements have ended outside a transaction, and so may have freed the file."""
        self._reads_the_clock = False

    def execute(self, actor: Actor, method: Any, owner: Any, *args: Any, **kwargs: Any) -> Any:
        connection = owner.connection if isinstance(owner, self._module.Cursor) else owner
        if not args or connection is None:
            return method(owner, *args, **kwargs)
        if method.__name__ == "executemany" and args[1:] and isinstance(args[1], Iterator):
            args = args[0], [*args[1]], *args[2:]  # a second try needs the rows again
        return self._run(actor, connection, str(args[0]), partial(method, owner, *args, **kwargs))

    def end_transaction(self, text: str, actor: Actor, method: Any, connection: Any) -> None:
        if self._is_in_transaction(connection):
            self._run(actor, connection, text, partial(method, connection))
        else:
            method(connection)
            self._releases += 1

    def leave(self, actor: Actor, leave: Any, connection: Any, *exception: Any) -> Any:
        """The end of a `with`. It rolls back if the commit fails."""
        if exception[0] is None:
            try:
                self.end_transaction("COMMIT", actor, self._commit, connection)
            except self._module.Error as error:
                self.leave(actor, leave, connection, type(error), error, None)
                raise
            return False
        self.end_transaction("ROLLBACK", actor, lambda _: leave(connection, *exception), connection)
        return False

    def _run(self, actor: Actor, connection: Any, text: str, run: Callable[[], Any]) -> Any:
        self._reads_the_clock |= bool(_READS_THE_CLOCK.search(text))
        effect = effect_of(text, _DATABASE, keeps_real_time=self._reads_the_clock)
        actor.scheduler.before_effect(actor, effect)
        milliseconds = 0 if "busy_timeout" in text.lower() else self._pragma(connection, "")
        if not milliseconds:
            return self._run_once(connection, run)

        def attempt(seconds: float) -> Any:
            self._pragma(connection, f"={round(seconds * 1000)}")
            try:
                return self._run_once(connection, run)
            finally:
                self._pragma(connection, f"={milliseconds}")

        return self._retry(actor, attempt, milliseconds / 1000)

    def _retry(self, actor: Actor, attempt: Callable[[float], Any], seconds: float) -> Any:
        """It also looks now and then, since a connection that is dropped frees the file unseen."""
        scheduler, pause = actor.scheduler, _SHORTEST_SLEEP
        deadline = scheduler.clock.now + seconds
        while (left := deadline - scheduler.clock.now) > _SHORTEST_SLEEP:
            # A busy machine can make one try look as if it had slept, but hardly two.
            for _ in range(2):
                began = real.monotonic()
                try:
                    return attempt(_SHORTEST_SLEEP)
                except self._module.OperationalError as error:
                    is_busy = getattr(error, "sqlite_errorcode", 0) & 0xFF == _BUSY
                    if not is_busy or real.monotonic() - began < _SHORTEST_SLEEP:
                        raise
            pause = min(10 * pause, left)
            is_freed = partial(self._has_released_since, self._releases)
            scheduler.wait(actor, is_freed, pause, "waits for the database")
        return attempt(min(seconds, _SECONDS_FOR_OTHER_PROCESSES))

    def _run_once(self, connection: Any, run: Callable[[], Any]) -> Any:
        """No switch comes while SQLite calls back into Python, since it holds a mutex then."""
        with unscheduled():
            result = run()
        self._releases += not self._is_in_transaction(connection)
        return result

    def _has_released_since(self, releases: int) -> bool:
        return self._releases != releases

    def _pragma(self, connection: Any, assignment: str) -> int:
        """0 for a connection that cannot be used. The code's own statement then says why."""
        with suppress(self._module.Error):
            cursor = self._module.Cursor(connection)
            return int(self._execute(cursor, f"PRAGMA busy_timeout{assignment}").fetchall()[0][0])
        return 0

    def _is_in_transaction(self, connection: Any) -> bool:
        with suppress(self._module.Error):
            return bool(connection.in_transaction)
        return False
