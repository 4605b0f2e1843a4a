"""Takes orders for one product. Any number of threads may call it at once."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


class DuplicateOrder(Exception):
    """An open order has this id already."""


class OutOfStock(Exception):
    """The order asks for more than is left."""


class UnknownOrder(Exception):
    """No open order has this id."""


class Shop:
    """Each call is one transaction, on a connection of its own."""

    def __init__(self, file: Path, supply: int) -> None:
        """Creates the tables in a new database."""
        self._file = file
        with self._transaction() as database:
            database.execute("CREATE TABLE product (stock INTEGER NOT NULL)")
            database.execute("CREATE TABLE orders (id TEXT PRIMARY KEY, quantity INTEGER NOT NULL)")
            database.execute("INSERT INTO product VALUES (?)", (supply,))

    def place(self, order_id: str, quantity: int) -> int:
        """Sets the quantity aside for a new order, and returns the stock that is left."""
        with self._transaction() as database:
            if _quantity(database, order_id) is not None:
                raise DuplicateOrder(order_id)
            left = _stock(database) - quantity
            if left < 0:
                raise OutOfStock(order_id)
            database.execute("UPDATE product SET stock = ?", (left,))
            database.execute("INSERT INTO orders VALUES (?, ?)", (order_id, quantity))
            return left

    def cancel(self, order_id: str) -> int:
        """Puts the order's quantity back in stock, and returns that quantity."""
        with self._transaction() as database:
            quantity = _quantity(database, order_id)
            if quantity is None:
                raise UnknownOrder(order_id)
            database.execute("UPDATE product SET stock = ?", (_stock(database) + quantity,))
            database.execute("DELETE FROM orders WHERE id = ?", (order_id,))
            return quantity

    def stock(self) -> int:
        with self._connect() as database:
            return _stock(database)

    def orders(self) -> dict[str, int]:
        """The quantity of each open order, by its id."""
        with self._connect() as database:
            return dict(database.execute("SELECT id, quantity FROM orders"))

    def _connect(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self._file))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """Takes the write lock before anything is read. Commits unless the block raises."""
        with self._connect() as database, database:
            # The model has no crashes, so nothing needs to wait for the disk.
            database.execute("PRAGMA synchronous = OFF")
            database.execute("BEGIN IMMEDIATE")
            yield database


def _stock(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT stock FROM product").fetchone()[0])


def _quantity(database: sqlite3.Connection, order_id: str) -> int | None:
    row = database.execute("SELECT quantity FROM orders WHERE id = ?", (order_id,)).fetchone()
    return row[0] if row else None
