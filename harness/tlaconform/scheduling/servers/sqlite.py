"""`sqlite3`, whose wait for a busy file is a loop of sleeps inside C.

Each statement is tried with next to no time-out, and the scheduler does the waiting. Where waiting
could end in a deadlock, SQLite fails at once without it, and so must a statement here.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from tlaconform.scheduling import real
from tlaconform.scheduling.accesses import SQLITE, Effect
from tlaconform.scheduling.actor import Actor, unscheduled
from tlaconform.scheduling.replacing import Patches
from tlaconform.scheduling.servers.sqlite_time import connect_on_the_clock
from tlaconform.scheduling.servers.statements import effect_of, mentions_the_present

_BUSY = 5
_SHORTEST_SLEEP = 0.001
_SECONDS_FOR_OTHER_PROCESSES = 0.1


def replace_sqlite(patches: Patches, module: Any) -> None:
    library = _Library(module)
    for owner in module.Connection, module.Cursor:
        patches.methods(owner, "execute", library.execute)
        patches.methods(owner, "executemany", library.execute_many)
        patches.methods(owner, "executescript", library.execute_script)
    patches.function(module.connect, partial(connect_on_the_clock, module))
    patches.methods(module.Connection, "commit", partial(library.end_transaction, "COMMIT"))
    patches.methods(module.Connection, "rollback", partial(library.end_transaction, "ROLLBACK"))
    patches.methods(module.Connection, "close", partial(library.end_transaction, "ROLLBACK"))
    patches.methods(module.Connection, "__exit__", library.leave)


class _Library:
    def __init__(self, module: Any) -> None:
        self._module, self._execute = module, module.Cursor.execute
        self._commit, self._execute_script = module.Connection.commit, module.Cursor.executescript
        self._reads_the_clock = False

    def execute(self, actor: Actor, method: Any, owner: Any, *args: Any, **kwargs: Any) -> Any:
        if not args or (connection := self._connection_of(owner)) is None:
            return method(owner, *args, **kwargs)
        return self._run(actor, connection, str(args[0]), partial(method, owner, *args, **kwargs))

    def execute_many(self, actor: Actor, method: Any, owner: Any, *args: Any, **kwargs: Any) -> Any:
        """Outside a transaction each row is an effect. A second try goes on with the busy row."""
        if len(args) != 2 or (connection := self._connection_of(owner)) is None:
            return method(owner, *args, **kwargs)
        statement, rows = args[0], deque(args[1])

        def rows_left() -> Iterator[Any]:
            while rows:
                yield rows[0]
                rows.popleft()
                if rows and actor.scheduler.on_effect and not connection.in_transaction:
                    effect = self._effect(statement)._replace(is_inside_c=True)
                    actor.scheduler.on_effect(actor, effect)

        return self._run(
            actor, connection, str(statement), lambda: method(owner, statement, rows_left())
        )

    def execute_script(self, actor: Actor, method: Any, owner: Any, *args: Any) -> Any:
        """Each statement is an effect of its own."""
        connection = self._connection_of(owner)
        if [*map(type, args)] != [str] or connection is None:
            return method(owner, *args)
        if getattr(connection, "autocommit", -1) == -1:
            self.end_transaction("COMMIT", actor, self._commit, connection)
        with unscheduled():
            cursor = method(owner, "")

        def run(statement: str) -> None:
            """A script would commit an open transaction, and `execute` would begin one."""
            if connection.in_transaction:
                self._execute(self._module.Cursor(connection), statement).fetchall()
            else:
                self._execute_script(cursor, statement)

        for statement in self._statements(args[0]):
            self._run(actor, connection, statement, partial(run, statement))
        return cursor

    def end_transaction(self, text: str, actor: Actor, method: Any, connection: Any) -> None:
        if self._is_in_transaction(connection):
            self._run(actor, connection, text, partial(method, connection))
        else:
            method(connection)
            actor.scheduler.conversations.releases += 1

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
        self._reads_the_clock |= mentions_the_present(text)
        actor.scheduler.before_effect(actor, self._effect(text))
        milliseconds = 0 if "busy_timeout" in text.lower() else self._pragma(connection, "")
        if not milliseconds:
            return self._run_once(actor, connection, run)

        def attempt(seconds: float) -> Any:
            self._pragma(connection, f"={round(seconds * 1000)}")
            try:
                return self._run_once(actor, connection, run)
            finally:
                self._pragma(connection, f"={milliseconds}")

        return self._retry(actor, attempt, milliseconds / 1000)

    def _effect(self, statement: str) -> Effect:
        """SQLite is no server, so its clock can be the virtual one."""
        effect = effect_of(statement, SQLITE)
        return effect._replace(keeps_real_time=self._reads_the_clock, reads_the_clock=False)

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
            is_freed = scheduler.conversations.wait_for_release()
            scheduler.wait(actor, is_freed, pause, "waits for the database")
        return attempt(min(seconds, _SECONDS_FOR_OTHER_PROCESSES))

    def _run_once(self, actor: Actor, connection: Any, run: Callable[[], Any]) -> Any:
        """No switch comes while SQLite calls back into Python, since it holds a mutex then."""
        conversations, changes = actor.scheduler.conversations, self._changes(connection)
        with unscheduled():
            result = run()
        conversations.releases += not self._is_in_transaction(connection)
        conversations.changes += self._changes(connection) > changes
        return result

    def _connection_of(self, owner: Any) -> Any:
        return owner.connection if isinstance(owner, self._module.Cursor) else owner

    def _statements(self, script: str) -> Iterator[str]:
        statement = ""
        for piece in script.split(";"):
            if self._module.complete_statement(statement := f"{statement}{piece};"):
                yield from [statement] * bool(statement[:-1].strip())
                statement = ""
        yield from [statement[:-1]] * bool(statement[:-1].strip())

    def _changes(self, connection: Any) -> int:
        with suppress(self._module.Error):
            return int(connection.total_changes)
        return 0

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
