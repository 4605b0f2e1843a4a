"""psycopg2 waits inside C, unless it is given a callback for that."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from tlaconform.scheduling.actor import Abandoned, Actor, SetFree, current_actor, unscheduled
from tlaconform.scheduling.replacing import Patches
from tlaconform.scheduling.servers.postgres import Monitor, PostgresConversation
from tlaconform.scheduling.servers.sockets import await_answer


def replace_psycopg2(patches: Patches, module: Any) -> None:
    extensions = module.extensions
    run = _Psycopg2Statements(extensions, importlib.import_module("psycopg2.extras").wait_select)
    patches.methods(extensions.cursor, "execute executemany callproc", run.execute)
    patches.methods(extensions.connection, "commit rollback", run.end_transaction)


class _Psycopg2(PostgresConversation):
    def __init__(self, connection: Any) -> None:
        info = connection.info
        super().__init__(connection, (info.host, info.port), info.backend_pid)

    def _descriptor_of(self, owner: Any) -> int:
        return -1 if owner.closed else int(owner.fileno())

    def _open_monitor(self, owner: Any, database: str | None) -> Monitor:
        settings = owner.info.dsn_parameters | {"password": owner.info.password}
        settings["dbname"] = database or owner.info.dbname
        connection = sys.modules["psycopg2"].connect(**settings)
        connection.autocommit = True

        def value_of(query: str) -> object:
            (cursor := connection.cursor()).execute(query)
            return cursor.fetchone()[0]

        return Monitor(value_of, connection.close)


class _Psycopg2Statements:
    """The callback is set only while a statement runs, since COPY and large objects refuse one."""

    def __init__(self, extensions: Any, wait_for_real: Callable[[Any], None]) -> None:
        self._extensions, self._wait_for_real = extensions, wait_for_real

    def execute(self, actor: Actor, method: Any, cursor: Any, *args: Any, **kwargs: Any) -> Any:
        statement = next(iter([*args, *kwargs.values()]), "")
        if hasattr(statement, "as_string"):
            statement = statement.as_string(cursor)
        if method.__name__ == "callproc":
            statement = f"CALL {statement}"
        elif args and (dated := _Psycopg2.dated(actor, statement)) != statement:
            statement, args = dated, (dated, *args[1:])
        run = partial(method, cursor, *args, **kwargs)
        return self._run(actor, cursor.connection, statement, run)

    def end_transaction(self, actor: Actor, method: Any, connection: Any) -> Any:
        if connection.status == self._extensions.STATUS_READY:
            return method(connection)
        return self._run(actor, connection, method.__name__.upper(), partial(method, connection))

    def _run(self, actor: Actor, connection: Any, statement: object, run: Callable[[], Any]) -> Any:
        if connection.closed or connection.async_:
            return run()
        conversation = actor.scheduler.conversations.of(connection, _Psycopg2)
        conversation.announce(actor, statement)
        is_in_transaction = connection.status != self._extensions.STATUS_READY
        if setting := conversation.clock_setting(actor, statement, is_in_transaction):
            with unscheduled(), self._extensions.cursor(connection) as cursor:
                cursor.execute(setting)
        earlier = self._extensions.get_wait_callback()
        self._extensions.set_wait_callback(self._wait)
        try:
            return run()
        finally:
            self._extensions.set_wait_callback(None if earlier == self._wait else earlier)

    def _wait(self, connection: Any) -> None:
        actor = current_actor()
        conversation = actor and actor.scheduler.conversations.by_owner.get(connection)
        if not (actor and isinstance(conversation, _Psycopg2)):
            return self._wait_for_real(connection)
        while (wanted := connection.poll()) != self._extensions.POLL_OK:
            if wanted == self._extensions.POLL_READ:
                self._extensions.set_wait_callback(None)  # other threads may run meanwhile
                try:
                    actor.scheduler.conversations.ask(conversation)
                    await_answer(actor, conversation)
                except SetFree:
                    return self._wait_for_real(connection)
                except Abandoned:
                    conversation.cancel(actor.scheduler.conversations)
                    raise
                finally:
                    self._extensions.set_wait_callback(self._wait)
