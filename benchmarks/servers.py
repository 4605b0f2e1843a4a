"""Throwaway Redis and PostgreSQL servers, for benchmarks and tests.

Each listens on a free port of the loopback interface, keeps its files in a temporary folder, and
never waits for the disk. Environment variables say where it is, so child processes find it too.
"""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

_HOST = "127.0.0.1"
_SECONDS_TO_START = 30


class NotInstalled(RuntimeError):
    """The server's program is not on this machine. A test may take that as a reason to skip."""


@contextmanager
def redis_server() -> Iterator[None]:
    """Runs a Redis for the block, at the port in REDIS_PORT."""
    if not (program := shutil.which("redis-server")):
        raise NotInstalled("redis-server is not on the PATH: install Redis")
    port = _free_port()
    command = [program, "--bind", _HOST, "--port", port, "--save", "", "--appendonly", "no"]
    with TemporaryDirectory(prefix="redis-") as folder:
        log = Path(folder, "log")
        with log.open("w") as output:
            server = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + _SECONDS_TO_START
            while not _answers_ping(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"Redis did not start:\n{log.read_text()}")
                time.sleep(0.01)
            with patch.dict(os.environ, REDIS_PORT=port):
                yield
        finally:
            server.kill()
            server.wait()


@contextmanager
def postgres_server() -> Iterator[None]:
    """Runs a PostgreSQL for the block, at PGHOST and PGPORT. PGUSER is its superuser.

    That user needs no password, and has a database of the same name.
    """
    program, port = _find_pg_ctl(), _free_port()
    with TemporaryDirectory(prefix="postgres-") as folder:
        log = Path(folder, "log")
        account = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            account = {"user": "postgres", "group": "postgres", "extra_groups": []}
            shutil.chown(folder, "postgres")

        def pg_ctl(*words: str) -> bool:
            """Runs one command to its end, and says whether it has succeeded."""
            command = [program, "--pgdata=data", "--wait", f"--timeout={_SECONDS_TO_START}", *words]
            with log.open("a") as output:
                done = subprocess.run(command, cwd=folder, stdout=output, stderr=output, **account)
            return done.returncode == 0

        creation = "--auth=trust --username=postgres --encoding=UTF8 --no-locale --no-sync"
        settings = f"-h {_HOST} -p {port} -c unix_socket_directories= -c fsync=off"
        try:
            if not (pg_ctl("init", "-o", creation) and pg_ctl("start", "-o", settings)):
                raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()}")
            with patch.dict(os.environ, PGHOST=_HOST, PGPORT=port, PGUSER="postgres"):
                yield
        finally:
            pg_ctl("stop", "--mode=immediate")


SERVERS = {"redis": redis_server, "postgres": postgres_server}


@contextmanager
def servers(names: Iterable[str | None]) -> Iterator[None]:
    """Runs each of the named `SERVERS` once for the block. None stands for no server."""
    with ExitStack() as stack:
        for name in sorted({name for name in names if name}):
            stack.enter_context(SERVERS[name]())
        yield


def _free_port() -> str:
    with socket.socket() as probe:
        probe.bind((_HOST, 0))
        return str(probe.getsockname()[1])


def _answers_ping(port: str) -> bool:
    try:
        with socket.create_connection((_HOST, int(port)), timeout=1) as connection:
            connection.sendall(b"PING\r\n")
            return connection.recv(16).startswith(b"+PONG")
    except OSError:
        return False


def _find_pg_ctl() -> str:
    """Debian and Ubuntu keep the program off the PATH, in a folder for each version."""
    if program := shutil.which("pg_ctl"):
        return program
    if programs := [*Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")]:
        return str(max(programs, key=lambda path: float(path.parents[1].name)))
    raise NotInstalled("pg_ctl is not on the PATH: install PostgreSQL")
