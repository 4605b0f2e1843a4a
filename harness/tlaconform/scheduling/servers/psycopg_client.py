"""psycopg 3 sends through libpq's functions, and then waits in a loop over a generator."""

from __future__ import annotations

import math
import sys
from collections.abc import Generator
from contextlib import suppress
from functools import partial
from typing import Any

from tlaconform.scheduling.actor import Abandoned, Actor, SetFree, unscheduled
from tlaconform.scheduling.conversations import is_readable
from tlaconform.scheduling.replacing import Patches
from tlaconform.scheduling.servers.postgres import Monitor, PostgresConversation
from tlaconform.scheduling.servers.sockets import await_answer

_IDLE, _ACTIVE = 0, 1
"""libpq's `PQTRANS_IDLE` and `PQTRANS_ACTIVE`: no transaction is open, or a statement under way."""
_WANTS_TO_READ = 1
"""psycopg's `Wait.R`."""


def replace_psycopg(patches: Patches, module: Any) -> None:
    connection = module.pq.PGconn
    patches.methods(connection, "send_query send_query_params", _Psycopg.send)
    patches.methods(connection, "send_prepare send_query_prepared", _Psycopg.send)
    patches.methods(module.waiting, "wait", _Psycopg.wait)
    patches.methods(module.waiting, "wait_conn wait_connect", _Psycopg.connect)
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
        self = actor.scheduler.conversations.of(connection, _Psycopg)
        if send.__name__ == "send_prepare":
            self._prepared[first] = self.dated(actor, args[0] if args else kw.pop("command"))
            statement, args = b"", (self._prepared[first], *args[1:])
        elif send.__name__ == "send_query_prepared":
            statement = self._prepared.get(first, b"EXECUTE " + first)
        else:
            statement = first = self.dated(actor, first)
        self.announce(actor, statement, can_set_clock=not connection.pipeline_status)
        setting = self.clock_setting(actor, statement, connection.transaction_status != _IDLE)
        if setting and not connection.pipeline_status:
            connection.exec_(setting.encode())
        result = send(connection, first, *args, **kw)
        if not connection.pipeline_status:  # a pipeline is sent only when something waits for it
            actor.scheduler.conversations.ask(self)
        return result

    @staticmethod
    def wait(actor: Actor, wait: Any, steps: Any, fileno: int, **options: Any) -> Any:
        conversations = actor.scheduler.conversations
        if actor.scheduler.node and getattr(steps, "__name__", "") == "notifies":
            limit = "timeout" if "timeout" in options else "interval"
            seconds, options[limit] = options.get(limit), 0
            actor.scheduler.wait(actor, partial(is_readable, fileno), seconds, "listens")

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
    def connect(actor: Actor, wait: Any, *args: Any, **options: Any) -> Any:
        """Connecting takes real time, so it must not wait on a node's virtual clock."""
        with unscheduled():
            return wait(*args, **options)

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
