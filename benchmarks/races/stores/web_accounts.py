"""The lost update of `orm_accounts.py` behind FastAPI, for Account.tla.

The endpoint is a plain function, so FastAPI runs it in a thread of its own pool. One pair of
drivers sends requests from threads, and the other from tasks.
"""

from http import HTTPStatus

import httpx
from fastapi import FastAPI, HTTPException
from fastapi.testclient import TestClient

from .orm_accounts import LedgerDriver, Refused, UnlockedLedger


def create_app(ledger):
    app = FastAPI()

    @app.post("/accounts/{row}/entries")
    def add_entry(row: int, amount: int):
        try:
            ledger.add(row, amount)
        except Refused:
            raise HTTPException(HTTPStatus.CONFLICT) from None

    return app


def raise_for_status(response):
    if response.status_code == HTTPStatus.CONFLICT:
        raise Refused
    response.raise_for_status()


class ClientDriver(LedgerDriver):
    """Sends requests through FastAPI's `TestClient`."""

    def __init__(self, constants):
        super().__init__(constants)
        self.client = TestClient(create_app(self.ledger))
        self.url = f"/accounts/{self.row}/entries"

    def deposit(self, amount):
        raise_for_status(self.client.post(self.url, params={"amount": amount}))

    def withdraw(self, amount):
        raise_for_status(self.client.post(self.url, params={"amount": -amount}))

    def close(self):
        self.client.close()
        super().close()


class UnlockedClientDriver(ClientDriver):
    subject = UnlockedLedger


class AsgiDriver(LedgerDriver):
    """Sends requests through `httpx.ASGITransport`, which calls the app and opens no socket."""

    def __init__(self, constants):
        super().__init__(constants)
        self.transport = httpx.ASGITransport(create_app(self.ledger))

    async def deposit(self, amount):
        await self._post(amount)

    async def withdraw(self, amount):
        await self._post(-amount)

    async def _post(self, amount):
        url = f"http://testserver/accounts/{self.row}/entries"
        async with httpx.AsyncClient(transport=self.transport) as client:
            raise_for_status(await client.post(url, params={"amount": amount}))


class UnlockedAsgiDriver(AsgiDriver):
    subject = UnlockedLedger
