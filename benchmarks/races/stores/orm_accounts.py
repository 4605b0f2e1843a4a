"""A lost update in PostgreSQL through SQLAlchemy's ORM and its pool, for Account.tla."""

from typing import ClassVar

from sqlalchemy import create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from .postgres import SERVER, Rows

engine = create_engine("postgresql+psycopg://", connect_args=SERVER)


class Refused(Exception):
    """The balance would leave its bounds."""


class Base(DeclarativeBase):
    pass


class Account(Base):
    __tablename__ = "accounts"

    id: Mapped[int] = mapped_column(primary_key=True)
    balance: Mapped[int]


class Ledger:
    """Has a session for each call, and locks an account as it loads it."""

    def __init__(self, limit):
        self.limit = limit

    def add(self, row, amount):
        with Session(engine) as session, session.begin():
            account = self.load(session, row)
            if not 0 <= account.balance + amount <= self.limit:
                raise Refused
            account.balance += amount

    def load(self, session, row):
        return session.get_one(Account, row, with_for_update=True)


class UnlockedLedger(Ledger):
    """Takes no lock, though the ORM computes `+=` in Python and writes the result."""

    def load(self, session, row):
        return session.get_one(Account, row)


class LedgerDriver:
    subject = Ledger
    rejects: ClassVar = {"Deposit": (Refused,), "Withdraw": (Refused,)}

    def __init__(self, constants):
        self.rows = Rows()
        self.row = self.rows.add_account()
        self.ledger = self.subject(constants["Limit"])

    def deposit(self, amount):
        self.ledger.add(self.row, amount)

    def withdraw(self, amount):
        self.ledger.add(self.row, -amount)

    def state(self):
        return {"balance": self.rows.balance(self.row)}

    def close(self):
        self.rows.close()
        engine.dispose()


class UnlockedDriver(LedgerDriver):
    subject = UnlockedLedger
