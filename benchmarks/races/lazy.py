"""Double-checked initialisation, for Lazy.tla. Its lock is made when this module is imported."""

from threading import Lock
from typing import ClassVar

_OPENING = Lock()


class Client:
    def __init__(self):
        self.connection = None
        self.opened = 0

    def open(self):
        """Opens a connection, for which its number stands."""
        self.opened += 1
        return self.opened

    def connect(self):
        if self.connection is None:
            with _OPENING:
                if self.connection is None:
                    self.connection = self.open()
        return self.connection


class SingleCheckClient(Client):
    """Does not check again once it has the lock."""

    def connect(self):
        if self.connection is None:
            with _OPENING:
                self.connection = self.open()
        return self.connection


class ClientDriver:
    subject = Client
    returns: ClassVar = {"Connect": "opened'"}

    def __init__(self):
        self.client = self.subject()

    def connect(self):
        return self.client.connect()

    def state(self):
        return {"opened": self.client.opened}


class SingleCheckDriver(ClientDriver):
    subject = SingleCheckClient
