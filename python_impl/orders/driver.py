"""Binds the shop to Orders.tla. Each driver has a database in a temporary folder."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

from python_impl.orders.shop import DuplicateOrder, OutOfStock, Shop, UnknownOrder


class ShopDriver:
    rejects: ClassVar = {"Place": (DuplicateOrder, OutOfStock), "Cancel": (UnknownOrder,)}
    returns: ClassVar = {"Place": "stock - quantity", "Cancel": "orders[id]"}

    def __init__(self, constants: Mapping[str, int]) -> None:
        self.folder = TemporaryDirectory()
        self.shop = Shop(Path(self.folder.name, "shop.db"), constants["Supply"])

    def place(self, order_id: str, quantity: int) -> int:
        return self.shop.place(order_id, quantity)

    def cancel(self, order_id: str) -> int:
        return self.shop.cancel(order_id)

    def state(self) -> dict[str, object]:
        return {"stock": self.shop.stock(), "orders": self.shop.orders()}

    def close(self) -> None:
        self.folder.cleanup()
