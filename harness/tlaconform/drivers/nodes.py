"""The members of a driver whose code runs by itself, in a process for each node."""

from __future__ import annotations

import inspect
import os
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from tlaconform.drivers.crashes import crash_step_of
from tlaconform.drivers.members import MemberPlaces
from tlaconform.errors import Location, TlaconformError, suggestion
from tlaconform.scheduling.network.packets import Address
from tlaconform.statespace.declarations import CRASH_STEP, CRASHES, NODES, Declaration, Declarations

NODE, NODE_STATE, SERVERS, STALLS = "node", "node_state", "servers", "stalls"
MESSAGE, MESSAGES, FAULTS, HOSTS = "message", "messages", "faults", "hosts"
NETWORK_FAULTS = ("delay", "split", "reset", "loss", "duplicate", "partition")
LONGEST_STALL = 120.0
"""For how many seconds in all a run may hold its nodes up, unless `stalls` says otherwise."""
_MEMBERS = (NODE_STATE, SERVERS, STALLS, CRASHES, CRASH_STEP, FAULTS)
_LIKENESS = 0.82
"""How alike, by difflib's measure, an attribute's name is to a member that it misspells."""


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
    messages: str
    """The variable that holds the spec's messages, if the driver names one."""
    faults: frozenset[str]
    hosts: Mapping[object, str]
    """By id, the name or the IP address of a node's host, if that is not the id."""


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
    network = _messages(factory), _faults(factory), _hosts(factory)
    return Nodes(declaration, listed, crashes, step, _servers(factory), float(stalls), *network)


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


def _messages(factory: object) -> str:
    """Either of `messages` and `message` alone would compare nothing."""
    variable, has_method = _member(factory, MESSAGES, ""), callable(getattr(factory, MESSAGE, None))
    if not isinstance(variable, str) and has_method:
        fix = 'write messages = "msgs"'
        raise _error(factory, MESSAGES, "is not the name of a variable", fix)
    if variable and isinstance(variable, str) and not has_method:
        fix = "add def message(self, sender, receiver, data), which gives the spec's record"
        raise _error(factory, MESSAGES, "is given, and nothing says what a send means", fix)
    if has_method and not variable:
        fix = 'name the variable that holds the spec\'s messages, as in messages = "msgs"'
        raise _error(factory, MESSAGE, "gives records, and nothing says where they belong", fix)
    return variable if has_method else ""


def _faults(factory: object) -> frozenset[str]:
    declared, choice = _member(factory, FAULTS, NETWORK_FAULTS), ", ".join(NETWORK_FAULTS)
    if isinstance(declared, str) or not isinstance(declared, Collection):
        raise _error(
            factory, FAULTS, "is no set", f'write faults = {{"delay"}}, with any of {choice}'
        )
    for name in (each for each in declared if each not in NETWORK_FAULTS):
        fix = suggestion(str(name), NETWORK_FAULTS) or f"choose from {choice}"
        raise _error(factory, FAULTS, f"has {name!r}, which is no fault of the network", fix)
    return frozenset(declared)


def _hosts(factory: object) -> Mapping[object, str]:
    """Anything else of that name is the user's own."""
    hosts = inspect.getattr_static(factory, HOSTS, None)
    is_table = isinstance(hosts, Mapping) and all(isinstance(each, str) for each in hosts.values())
    return hosts if hosts and is_table else {}


def _refuse_unread_members(factory: object) -> None:
    """A misspelt member would leave its part of the check out, and the run would agree."""
    for name in dir(factory):
        is_lower = name == name.lower() and not name.startswith("_")
        for member in get_close_matches(name, _MEMBERS, 1, _LIKENESS) if is_lower else ():
            is_like = callable(getattr(factory, name, None)) == (member == NODE_STATE)
            if is_like and not hasattr(factory, member):
                fix = f"call it {member}; or, if it is your own, give it another name"
                raise _error(factory, name, f"looks like `{member}`, and is not read", fix)


def _error(factory: object, member: str, what: str, fix: str) -> TlaconformError:
    where: Location = MemberPlaces(factory, member).whole
    return TlaconformError(f"`{member}` {what}", location=where, fix=fix)
