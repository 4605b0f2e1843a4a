"""psycopg 3, psycopg2 and asyncpg: where each sends a statement, and where it waits."""

from __future__ import annotations

import _thread
import asyncio
import importlib
import math
import sys
from collections.abc import Callable, Coroutine, Generator
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from tlaconform.scheduling import real
from tlaconform.scheduling.actor import Abandoned, Actor, SetFree, current_actor
from tlaconform.scheduling.replacing import Patches
from tlaconform.scheduling.servers.postgres import Monitor, PostgresConversation
from tlaconform.scheduling.servers.sockets import await_answer

_ACTIVE = 1
"""libpq's `PQTRANS_ACTIVE`: a statement is under way."""
_WANTS_TO_READ = 1
"""psycopg's `Wait.R`."""


def _conversation(actor: Actor, owner: Any, make: Callable[[Any], Any]) -> Any:
    known = actor.scheduler.conversations.by_owner
    return known.get(owner) or known.setdefault(owner, make(owner))


# psycopg 3 sends through libpq's functions, and then waits in a loop over a generator.


def replace_psycopg(patches: Patches, module: Any) -> None:
    connection = module.pq.PGconn
    patches.methods(connection, "send_query send_query_params", _Psycopg.send)
    patches.methods(connection, "send_prepare send_query_prepared", _Psycopg.send)
    patches.methods(module.waiting, "wait", _Psycopg.wait)
    patches.methods(module.waiting, "wait_async", _Psycopg.wait_in_loop)
    patches.methods(module.waiting, "wait_conn_async wait_connect_async", _Psycopg.connect_in_loop)


class _Psycopg(PostgresConversation):
    def __init__(self, connection: Any) -> None:
        server = connection.host.decode(), int(connection.port or 0)
        super().__init__(connection, server, connection.backend_pid)
        self._prepared: dict[bytes, bytes] = {}

    @staticmethod
    def send(actor: Actor, send: Any, connection: Any, first: bytes, *args: Any, **kw: Any) -> Any:
        if connection.status:  # it is closed or broken, and says so itself
            return send(connection, first, *args, **kw)
        self = _conversation(actor, connection, _Psycopg)
        if send.__name__ == "send_prepare":
            self._prepared[first] = args[0] if args else kw["command"]
            self.announce(actor, "")
        elif send.__name__ == "send_query_prepared":
            self.announce(actor, self._prepared.get(first, b"EXECUTE " + first))
        else:
            self.announce(actor, first)
        result = send(connection, first, *args, **kw)
        if not connection.pipeline_status:  # a pipeline is sent only when something waits for it
            actor.scheduler.conversations.ask(self)
        return result

    @staticmethod
    def wait(actor: Actor, wait: Any, steps: Any, fileno: int, **options: Any) -> Any:
        conversations = actor.scheduler.conversations

        def after_each_answer() -> Generator[Any, Any, Any]:
            ready = None
            while True:
                try:
                    wanted = steps.send(ready)
                except StopIteration as end:
                    return end.value
                self = conversations.by_descriptor().get(fileno)
                if wanted == _WANTS_TO_READ and self and self.is_awaited(None):
                    with suppress(SetFree):
                        await_answer(actor, self)
                ready = yield wanted

        try:
            return wait(after_each_answer(), fileno, **options)
        except Abandoned:
            if isinstance(self := conversations.by_descriptor().get(fileno), _Psycopg):
                self.cancel(conversations)
                with suppress(Exception):
                    wait(steps, fileno, **options)
            raise

    @staticmethod
    def wait_in_loop(actor: Actor, wait: Any, steps: Any, fileno: int, **options: Any) -> Any:
        """It would wake ten times a second, only to look for Ctrl-C."""
        if "interval" in options:
            options["interval"] = math.inf
        return wait(steps, fileno, **options)

    @staticmethod
    async def connect_in_loop(actor: Actor, wait: Any, *args: Any, **options: Any) -> Any:
        """It connects in one step, so that a schedule does not depend on how long that takes."""
        waiting = sys.modules["psycopg.waiting"]
        return getattr(waiting, wait.__name__.removesuffix("_async"))(*args, **options)

    def has_answer(self, seconds: float = 0) -> bool:
        return not self.is_awaited(None) or super().has_answer(seconds)

    def is_awaited(self, handle: Any) -> bool:
        connection = self._owner()
        return connection is not None and connection.transaction_status == _ACTIVE

    def _descriptor_of(self, owner: Any) -> int:
        return -1 if owner.status else int(owner.socket)

    def _open_monitor(self, owner: Any, database: str | None) -> Monitor:
        settings = {e.keyword.decode(): e.val.decode() for e in owner.info if e.val is not None}
        settings["dbname"] = database or owner.db.decode()
        connection = type(owner).connect(
            sys.modules["psycopg.conninfo"].make_conninfo(**settings).encode()
        )
        return Monitor(
            lambda query: connection.exec_(query.encode()).get_value(0, 0).decode(),
            connection.finish,
        )


# psycopg2 waits inside C, unless it is given a callback for that.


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
        run = partial(method, cursor, *args, **kwargs)
        return self._run(actor, cursor.connection, statement, run)

    def end_transaction(self, actor: Actor, method: Any, connection: Any) -> Any:
        if connection.status == self._extensions.STATUS_READY:
            return method(connection)
        return self._run(actor, connection, method.__name__.upper(), partial(method, connection))

    def _run(self, actor: Actor, connection: Any, statement: object, run: Callable[[], Any]) -> Any:
        if connection.closed or connection.async_:
            return run()
        _conversation(actor, connection, _Psycopg2).announce(actor, statement)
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


# asyncpg sends through asyncio's sockets, but TLS may hide the statements there.

_asyncpg_sockets: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
"""By asyncpg's protocol object."""


def replace_asyncpg(patches: Patches, module: Any) -> None:
    patches.methods(module.Connection, "__init__", _Asyncpg.adopt)
    requests = "query prepare bind bind_execute bind_execute_many execute copy_in copy_out"
    patches.methods(module.protocol.Protocol, requests, _Asyncpg.request)


class _Asyncpg(PostgresConversation):
    def __init__(self, connection: Any, sock: Any) -> None:
        super().__init__(sock, sock.getpeername(), connection.get_server_pid())
        self._address, self._settings = connection._addr, connection._params
        self._requests = 0

    @staticmethod
    def adopt(actor: Actor, initialize: Any, connection: Any, *args: Any, **kwargs: Any) -> None:
        initialize(connection, *args, **kwargs)
        sock = connection._transport.get_extra_info("socket")._sock
        _asyncpg_sockets[connection._protocol] = sock
        actor.scheduler.conversations.by_owner[sock] = _Asyncpg(connection, sock)

    @staticmethod
    async def request(actor: Actor, send: Any, protocol: Any, *args: Any, **kwargs: Any) -> Any:
        sock = _asyncpg_sockets.get(protocol)
        self = sock and actor.scheduler.conversations.by_owner.get(sock)
        if not isinstance(self, _Asyncpg):
            return await send(protocol, *args, **kwargs)
        first = args[0] if args else kwargs.get("state", "")
        self.announce(actor, "" if send.__name__ == "prepare" else getattr(first, "query", first))
        self._requests += 1
        try:
            return await send(protocol, *args, **kwargs)
        finally:
            self._requests -= 1
            if self.status == "held up":  # it is cancelled, and that takes a connection of its own
                self.status = "overdue"

    def is_awaited(self, handle: Any) -> bool:
        return self._requests > 0

    def _open_monitor(self, owner: Any, database: str | None) -> Monitor:
        settings, loop = self._settings, asyncio.SelectorEventLoop()
        place = {"host": self._address}
        if isinstance(self._address, tuple):
            place = {"host": self._address[0], "port": self._address[1]}
        opening = sys.modules["asyncpg"].connect(
            **place,
            user=settings.user,
            password=settings.password,
            database=database or settings.database,
            server_settings=settings.server_settings,
            ssl=settings.ssl if settings.sslmode.name not in ("allow", "prefer") else "prefer",
        )
        connection = _run_aside(loop, opening)

        def close() -> None:
            _run_aside(loop, connection.close())
            loop.close()

        return Monitor(lambda query: _run_aside(loop, connection.fetchval(query)), close)


def _run_aside(loop: asyncio.AbstractEventLoop, coroutine: Coroutine[Any, Any, Any]) -> Any:
    """Run a coroutine in a thread that the code knows nothing of. This one has a loop already."""
    task, done = loop.create_task(coroutine), _thread.allocate_lock()

    def run() -> None:
        with suppress(Exception):
            loop.run_until_complete(task)
        real.release(done)

    real.acquire(done)
    _thread.start_new_thread(run, ())
    real.acquire(done)
    return task.result()
