"""The pool of httpcore with room for one connection, on a network in memory."""

from typing import ClassVar

import httpcore


class Stream(httpcore.NetworkStream):
    """Answers each request with the name of its host. Like a socket, it fails once closed."""

    def __init__(self, host):
        self.body = host.encode()
        self.is_closed = False

    def read(self, max_bytes, timeout=None):
        if self.is_closed:
            raise httpcore.ReadError("the stream is closed")
        return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(self.body), self.body)

    def write(self, buffer, timeout=None):
        if self.is_closed:
            raise httpcore.WriteError("the stream is closed")

    def close(self):
        self.is_closed = True


class Network(httpcore.NetworkBackend):
    def connect_tcp(self, host, port, **options):
        return Stream(host)


class PoolDriver:
    returns: ClassVar = {"Request": "h"}

    def __init__(self):
        self.pool = httpcore.ConnectionPool(max_connections=1, network_backend=Network())

    def request(self, host):
        return self.pool.request("GET", f"http://{host}/").content.decode()

    def close(self):
        self.pool.close()
