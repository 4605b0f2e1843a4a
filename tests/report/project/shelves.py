"""Drivers for Shelf. The environment's FAULT plants a fault."""

import asyncio
import os
from dataclasses import dataclass

HOSTILE = "\x1b[2J\x00</pre><img src=x onerror=alert(1)>]]>\ud800\n::error::forged ##[error]x %0A"


def fault(name):
    return os.environ.get("FAULT") == name


@dataclass
class Entry:
    book: str
    read: bool = False


class Shelf:
    rejects = {"Put": (OverflowError,), "take": (IndexError,)}  # noqa: RUF012

    def __init__(self, state, constants):
        assert len(constants["Books"]) == 2
        if fault("unmade"):
            raise OSError("no shelf")
        self.entries = [Entry("b1")] if fault("init") else []
        self.lent, self.taken = state["lent"], 0

    def put(self, book: str):
        assert type(book) is str
        if len(self.entries) >= 2 - fault("refused") + fault("accepted"):
            self.lent = book if fault("changed") else self.lent
            raise KeyError if fault("wrong refusal") else OverflowError
        self.entries.append(Entry(book))

    def take(self):
        if fault("unimplemented"):
            raise NotImplementedError
        if self.entries and (fault("exception") or fault("hostile exception")):
            raise ValueError(HOSTILE if fault("hostile exception") else "stuck")
        self.lent = self.entries.pop(-1 if fault("state") else 0).book
        self.taken += 1
        if fault("hostile value") or (fault("history") and self.taken == 4):
            self.lent = HOSTILE

    def state(self):
        if fault("unreadable") and self.taken:
            raise LookupError
        size = 0.5 if fault("float") else len(self.entries)
        return {"shelf": self.entries, "lent": self.lent, "log": {"last": 0.5, "size": size}}

    def close(self):
        if fault("close") and self.entries:
            raise OSError("books are left")


class Restored(Shelf):
    @classmethod
    def restore(cls, state, constants):
        self = cls(state, constants)
        self.entries = [Entry(str(each["book"])) for each in state["shelf"]]
        if fault("restore"):
            self.entries.reverse()
        return self


class Awaited(Shelf):
    async def put(self, book: str):
        await asyncio.sleep(0)
        super().put(book)

    async def take(self):
        await asyncio.sleep(0)
        super().take()

    async def state(self):
        return super().state()
