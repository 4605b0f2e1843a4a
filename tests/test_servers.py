"""A throwaway server answers inside its block, and leaves nothing behind."""

import os
import socket
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest
import redis

from benchmarks.servers import NotInstalled, postgres_server, redis_server


def ask_redis():
    with redis.Redis("127.0.0.1", int(os.environ["REDIS_PORT"])) as client:
        return client.config_get("dir")["dir"]


def ask_postgres():
    with psycopg.connect() as connection:
        return connection.execute("SHOW data_directory").fetchone()[0]


@pytest.mark.parametrize(
    ("server", "variable", "ask_for_folder"),
    [(redis_server, "REDIS_PORT", ask_redis), (postgres_server, "PGPORT", ask_postgres)],
)
def test_a_server_answers_and_is_gone_after_an_exception(server, variable, ask_for_folder):
    earlier = os.environ.get(variable)
    with pytest.raises(KeyboardInterrupt), ExitStack() as stack:
        try:
            stack.enter_context(server())
        except NotInstalled as error:
            pytest.skip(str(error))
        port, folder = int(os.environ[variable]), Path(ask_for_folder())
        assert folder.exists()
        raise KeyboardInterrupt
    assert os.environ.get(variable) == earlier
    assert not folder.exists()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
