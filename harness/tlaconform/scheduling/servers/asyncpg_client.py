"""asyncpg sends through asyncio's sockets, but TLS may hide the statements there."""

from __future__ import annotations

import _thread
import asyncio
import math
import sys
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from tlaconform.scheduling import real
from tlaconform.scheduling.actor import Actor
from tlaconform.scheduling.replacing import Patches
from tlaconform.scheduling.servers.postgres import Monitor, PostgresConversation

_MOMENT = 0.01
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
        if send.__name__ in ("query", "prepare"):
            at = int(send.__name__ == "prepare")
            args = *args[:at], self.dated(actor, args[at]), *args[at + 1 :]
        first = args[0] if args else kwargs.get("state", "")
        statement = "" if send.__name__ == "prepare" else getattr(first, "query", first)
        self.announce(actor, statement)
        await self._set_clock(actor, protocol, statement, first)
        self._requests += 1
        try:
            return await send(protocol, *args, **kwargs)
        finally:
            self._requests -= 1
            if self.status == "held up":  # it is cancelled, and that takes a connection of its own
                self.status = "overdue"

    async def _set_clock(self, actor: Actor, protocol: Any, statement: object, state: Any) -> None:
        """Another task may run meanwhile and be stalled, so the time must be looked at again."""
        set_at = -math.inf
        while actor.scheduler.clock.now > set_at + _MOMENT:
            set_at = actor.scheduler.clock.now
            if setting := self.clock_setting(actor, statement, protocol.is_in_transaction()):
                await protocol.query(setting, None)
                if getattr(state, "name", None) == "":  # a query ends an unnamed statement
                    state.mark_unprepared()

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
