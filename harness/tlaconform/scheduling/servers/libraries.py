"""The client libraries that the scheduler knows. It imports none that the code does not."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from tlaconform.scheduling.replacing import Patches
from tlaconform.scheduling.servers import asyncpg_client, psycopg2_client, psycopg_client, sqlite
from tlaconform.scheduling.servers.sockets import replace_sockets
from tlaconform.scheduling.tracing import after_imports


def _replace_thread_pool(patches: Patches, module: Any) -> None:
    """FastAPI runs in anyio's one pool of threads. Any that it has already are not scheduled."""
    if pool := getattr(module, "_threadpool", None):
        patches.attribute(module, "_threadpool", type(pool)())


_LIBRARIES: dict[str, Callable[[Patches, Any], None]] = {
    "anyio._backends._asyncio": _replace_thread_pool,
    "sqlite3": sqlite.replace_sqlite,
    "psycopg": psycopg_client.replace_psycopg,
    "psycopg2": psycopg2_client.replace_psycopg2,
    "asyncpg": asyncpg_client.replace_asyncpg,
}


def replace_clients(patches: Patches) -> None:
    """A library that the code imports later, as SQLAlchemy does, is replaced then."""
    waiting = dict(_LIBRARIES)

    def replace_those_imported() -> None:
        for name in waiting.keys() & sys.modules.keys():
            module = sys.modules[name]
            if module and not getattr(module.__spec__, "_initializing", False):
                waiting.pop(name)(patches, module)

    replace_sockets(patches)
    replace_those_imported()
    after_imports.append(replace_those_imported)
    patches.callback(after_imports.remove, replace_those_imported)
