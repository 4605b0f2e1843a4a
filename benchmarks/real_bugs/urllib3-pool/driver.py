"""A `PoolManager` of urllib3 with room for one host, on connections that exist only in memory."""

import io
from typing import ClassVar

import urllib3
from urllib3.connection import HTTPConnection


class Wire:
    """Stands in for a socket, and answers with the name of its host."""

    def __init__(self, host):
        self.body = host.encode()

    def makefile(self, mode):
        head = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n"
        return io.BytesIO(head % len(self.body) + self.body)

    def sendall(self, data):
        pass

    def settimeout(self, seconds):
        pass

    def close(self):
        pass


class Connection(HTTPConnection):
    def _new_conn(self):
        return Wire(self.host)


class Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = Connection


class ManagerDriver:
    returns: ClassVar = {"Request": "h"}

    def __init__(self):
        self.manager = urllib3.PoolManager(num_pools=1)
        self.manager.pool_classes_by_scheme = {"http": Pool}

    def request(self, host):
        return self.manager.request("GET", f"http://{host}/").data.decode()

    def clear(self):
        self.manager.clear()
