"""The life of one node, in its own process."""

from __future__ import annotations

import asyncio
import gc
import inspect
import io
import random
import socket
import sys
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

from tlaconform.drivers import background, tracebacks
from tlaconform.drivers.failures import Unreadable, refusal_of_trio
from tlaconform.drivers.nodes import NODE, NODE_STATE
from tlaconform.drivers.tracebacks import Report
from tlaconform.errors import TlaconformError
from tlaconform.scheduling.accesses import Effect
from tlaconform.scheduling.actor import Abandoned, unscheduled
from tlaconform.scheduling.clock import SharedClock
from tlaconform.scheduling.network.confinement import confine
from tlaconform.scheduling.network.host import Host
from tlaconform.scheduling.network.names import ip_of
from tlaconform.scheduling.network.packets import Address, Traffic, name_of
from tlaconform.scheduling.nodes import Command, NodeScheduler, Status
from tlaconform.values.portable import packed
from tlaconform.worlds.children import Parent

_FORKS = (
    "forks or replaces its process, and a node must stay one process",
    "have it do that work itself or in a thread; or make the other process a node too",
)


class News(NamedTuple):
    """What a node answers to each command."""

    status: Status
    memory: bytes | None = None
    """What `node_state` gives, if it was asked."""
    failure: Report | None = None
    """What the node has raised, in any of its threads."""
    imports: Sequence[str] = ()
    """The modules that it has loaded since its last answer."""
    traffic: Traffic = Traffic()


class Birth(NamedTuple):
    """The first command, which makes a process one of the nodes."""

    node: int
    name: str
    seed: str
    now: float
    host: str
    ports: range
    first_connection: int
    has_long_turns: bool


class NodeLife:
    """`live` runs in the main thread, as a program would, so that it may handle signals."""

    def __init__(
        self, driver: Any, ids: Sequence[object], clock: SharedClock, servers: Collection[Address]
    ) -> None:
        self._driver, self._ids, self._clock, self._servers = driver, ids, clock, servers
        self._failure: BaseException | None = None
        self._modules, self.random = len(sys.modules), random.Random(0)
        self._scheduler = NodeScheduler(clock, self._report)  # this is far quicker before the fork
        self._scheduler.node, self._scheduler.check_effect = self, self._check_effect

    def live(self, parent: Parent) -> None:
        self._parent, scheduler = parent, self._scheduler
        scheduler.on_fork = partial(parent.stop, *_FORKS)
        birth: Birth = parent.first_request()
        parent.name, self._clock.now, self._identity = birth.name, birth.now, self._ids[birth.node]
        scheduler.has_long_turns = birth.has_long_turns
        scheduler.host = self._host = Host(
            birth.host, birth.ports, birth.first_connection, self._is_server, parent.stop
        )
        scheduler.receive = self._host.receive
        confine(bool(self._servers), parent.stop)
        self.random.seed(birth.seed)
        random.seed(self.random.getrandbits(128))
        with scheduler.life_of(scheduler.first):
            try:
                self._run()
            except SystemExit as error:
                parent.fail(_exit_error(error))
            except BaseException as error:
                if tracebacks.is_from_missing_trio(error):
                    parent.fail(refusal_of_trio(tracebacks.origin(error, is_outermost=True)))
                self._failure = error
            scheduler.end()

    def _is_server(self, address: Any) -> bool:
        with unscheduled():
            return any(_is_same(address, server) for server in self._servers)

    def _run(self) -> None:
        """Like a program, a node waits for its threads and flushes its files before it ends."""
        result = getattr(self._driver, NODE)(self._identity)
        if inspect.iscoroutine(result):
            with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
                asyncio.set_event_loop(runner.get_loop())
                runner.run(result)
        elif inspect.isgenerator(result) or inspect.isasyncgen(result):
            fix = "write it as a plain or an async method"
            self._parent.stop("has a `yield`, so a call of it runs none of its code", fix)
        for file in gc.get_objects():
            if type(file) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
                with suppress(OSError, ValueError):
                    file.flush()
        self._scheduler.has_returned = True
        for thread in threading.enumerate():
            if not thread.daemon and thread is not threading.current_thread():
                thread.join()

    def _check_effect(self, effect: Effect) -> None:
        """A client library that connects in C is first seen when it sends."""
        if effect.descriptor >= 0:
            self._parent.require_own_connection(effect)
            if not self._is_server(address := effect.location):
                listed = address[:2] if isinstance(address, tuple) else address
                self._parent.stop(
                    f"talks to {name_of(address)}, which is not in `servers`",
                    f"if that is a server for tests, add servers = [{listed!r}] to the driver",
                )

    def _report(self, status: Status) -> Command:
        failures = [self._failure, *self._scheduler.background.failures, *background.watch.failures]
        traffic = self._host.take_traffic()
        self._scheduler.has_sockets |= bool(traffic.packets or traffic.ports)
        if failure := next((each for each in failures if each is not None), None):
            with unscheduled():
                news = News(status, failure=Report.of(failure), traffic=traffic)
        else:
            news = News(status, self._memory() if status.is_at_rest else None, traffic=traffic)
        if len(sys.modules) != self._modules:
            news = news._replace(imports=[*sys.modules][self._modules :])
            self._modules = len(sys.modules)
        command: Command = self._parent.exchange(news)
        return command

    def _memory(self) -> bytes | None:
        """None if there is no `node_state`, or if it would have to wait, as for a lock."""
        if (node_state := getattr(self._driver, NODE_STATE, None)) is None:
            return None
        now = self._clock.now
        try:
            shown = node_state(self._identity)
            return packed(_without_waiting(shown) if inspect.iscoroutine(shown) else shown)
        except Abandoned:
            return None
        except Exception as error:
            with unscheduled():
                self._parent.fail(_node_state_error(error))
        finally:
            self._clock.now = now


def _without_waiting(coroutine: Any) -> object:
    try:
        coroutine.send(None)
    except StopIteration as end:
        return end.value
    coroutine.close()
    raise Abandoned


def _exit_error(error: SystemExit) -> TlaconformError:
    return TlaconformError(
        f"a node exits its process, with sys.exit({error.code!r})",
        location=tracebacks.origin(error),
        fix="have node() return instead, or catch SystemExit there",
    )


def _node_state_error(error: Exception) -> TlaconformError:
    return Unreadable(
        f"node_state() raises {tracebacks.describe(error)}",
        location=tracebacks.origin(error),
        fix="it is asked whenever the node waits, so have it return {} while the node is starting",
    )


def _is_same(address: Any, server: Address) -> bool:
    """libpq gives a Unix socket as its folder and a port."""
    if not isinstance(address, tuple):
        return _socket_file(server) == str(address)
    host, port = address[:2]
    if host.startswith("/") or isinstance(server, str):
        return _socket_file(server) == _socket_file((host, port))
    if port != server[1] or host == server[0]:
        return bool(port == server[1])
    return ip_of(host) in _hosts(server[0])  # only a server's name may be looked up for real


def _socket_file(address: Address) -> str:
    return address if isinstance(address, str) else f"{address[0]}/.s.PGSQL.{address[1]}"


@cache
def _hosts(name: str) -> set[object]:
    """The addresses of a host, so that `localhost` is `127.0.0.1`."""
    with suppress(OSError):
        return {found[4][0] for found in socket.getaddrinfo(name, None)}
    return set()
