"""The members of a driver whose code runs by itself, in a process for each node."""

from __future__ import annotations

import inspect
import os
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any, NamedTuple

from tlaconform.drivers.crashes import crash_step_of
from tlaconform.drivers.members import MemberPlaces
from tlaconform.errors import Location, TlaconformError
from tlaconform.statespace.declarations import CRASH_STEP, CRASHES, NODES, Declaration, Declarations

NODE, NODE_STATE, SERVERS, STALLS = "node", "node_state", "servers", "stalls"
LONGEST_STALL = 120.0
"""For how many seconds in all a run may hold its nodes up, unless `stalls` says otherwise."""
_MEMBERS = (NODE_STATE, SERVERS, STALLS, CRASHES, CRASH_STEP)
_OF_THE_NETWORK = ("messages", "faults")
_LIKENESS = 0.82
"""How alike, by difflib's measure, an attribute's name is to a member that it misspells."""
Address = tuple[str, int] | str


class Nodes(NamedTuple):
    """What those members say."""

    declaration: Declaration
    """Its text is the TLA+ set of their ids, unless the driver lists them."""
    listed: tuple[object, ...]
    crashes: bool | Collection[object]
    """Whether they may be killed, or the ids of those that may."""
    crash_step: Declarations
    servers: tuple[Address, ...]
    stalls: float


def has_nodes(factory: object) -> bool:
    declared = inspect.getattr_static(factory, NODES, None)
    return isinstance(declared, Collection) and callable(getattr(factory, NODE, None))


def nodes_of(factory: Any) -> Nodes | None:
    """None for any other driver."""
    if not has_nodes(factory):
        return None
    _refuse_unread_members(factory)
    ids, crashes = factory.nodes, _member(factory, CRASHES, False)
    if not (ids.strip() if isinstance(ids, str) else ids):
        raise _error(factory, NODES, "is empty", 'name a set of the spec, as in nodes = "Workers"')
    if not isinstance(crashes, bool | set | frozenset | list | tuple):
        fix = (
            "write crashes = True, or the set of the nodes that may die; the spec bounds how often"
        )
        raise _error(factory, CRASHES, "is neither True nor a set of nodes", fix)
    if (step := crash_step_of(factory)) and not hasattr(factory, CRASHES):
        raise _error(factory, CRASH_STEP, "is given, and no node dies", "add crashes = True")
    stalls = _member(factory, STALLS, LONGEST_STALL)
    if not (isinstance(stalls, int | float) and stalls is not True and 0 <= stalls < float("inf")):
        raise _error(
            factory, STALLS, "is no number of seconds", "write stalls = 0, or stalls = 600"
        )
    text, listed = (ids.strip(), ()) if isinstance(ids, str) else ("", tuple(ids))
    declaration = Declaration(NODES, "", text, MemberPlaces(factory, NODES).whole)
    return Nodes(declaration, listed, crashes, step, _servers(factory), float(stalls))


def _member(factory: object, name: str, default: object) -> Any:
    value = inspect.getattr_static(factory, name, None)
    if isinstance(value, property):
        raise _error(factory, name, "is a property", "make it a class attribute")
    return default if value is None else value


def _servers(factory: object) -> tuple[Address, ...]:
    addresses: list[Address] = []
    declared = _member(factory, SERVERS, ())
    for address in declared if isinstance(declared, list | tuple | set | frozenset) else [None]:
        match address:
            case [str() as host, int() | str() as port] if str(port).isdecimal():
                addresses.append((host, int(port)))
            case str() | os.PathLike() if os.sep in os.fspath(address):
                addresses.append(os.fspath(address))
            case _:
                fix = 'write servers = [("127.0.0.1", 6379)], or list the path of a Unix socket'
                raise _error(factory, SERVERS, "is no list of addresses", fix)
    return tuple(addresses)


def _refuse_unread_members(factory: object) -> None:
    """A misspelt member would leave its part of the check out, and the run would agree."""
    for name in dir(factory):
        if name in _OF_THE_NETWORK and isinstance(getattr(factory, name), str | set | frozenset):
            fix = "leave it out, and have the nodes talk through files, a database or `servers`"
            raise _error(factory, name, "needs a simulated network, and there is none", fix)
        is_lower = name == name.lower() and not name.startswith("_")
        for member in get_close_matches(name, _MEMBERS, 1, _LIKENESS) if is_lower else ():
            is_like = callable(getattr(factory, name, None)) == (member == NODE_STATE)
            if is_like and not hasattr(factory, member):
                fix = f"call it {member}; or, if it is your own, give it another name"
                raise _error(factory, name, f"looks like `{member}`, and is not read", fix)


def _error(factory: object, member: str, what: str, fix: str) -> TlaconformError:
    where: Location = MemberPlaces(factory, member).whole
    return TlaconformError(f"`{member}` {what}", location=where, fix=fix)
