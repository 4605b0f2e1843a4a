"""The operators of Tools. The environment's FAULT plants a fault."""

from dataclasses import dataclass

from shelves import fault


@dataclass(frozen=True)
class Card:
    rank: int
    up: bool


def limit():
    return 3 + fault("limit")


def is_odd(n):
    return n % 2 == 1


def keep(items, test):
    return [each for each in items if test(each) != fault("keep")]


async def first(items):
    return items[5 if fault("first") else 0]


def owner(n, constants):
    return "Nobody" if n or fault("owner") else constants["Nobody"]


def describe(cards: list[Card]):
    return {"size": len(cards), "all": {*cards[fault("describe") :]}, "note": 0.5}


def echo(text):
    return text + '"' * fault("echo")
