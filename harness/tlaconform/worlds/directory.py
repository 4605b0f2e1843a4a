"""Which node has which address. Nobody declares that, so it is learnt as the nodes open ports.

A node may send to another before that has started. The first run therefore only *surveys* the
addresses, and is made again once they are known.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from ipaddress import ip_address

from tlaconform.errors import TlaconformError
from tlaconform.scheduling.network.names import ip_of
from tlaconform.scheduling.network.packets import WILDCARDS, Packet, Port, name_of

_MOST_SURVEYS = 5
"""A driver may pick other addresses for each run. Packets then wait until those are known."""


class Directory:
    """Serves all runs. `hosts` has each node's host name, and `lanes` what messages call it."""

    def __init__(self, hosts: Sequence[str], lanes: Sequence[str]) -> None:
        self._hosts, self._lanes = hosts, lanes
        self._first_owners: dict[Port, int] = {}
        self._on_any_address: defaultdict[object, set[int]] = defaultdict(set)
        """By a port's `_number`, the nodes that have opened it on a wildcard."""
        self.strangers: set[Port] = set()
        """The targets that no node has opened in a whole run."""
        self.is_in_use = False
        """Whether any run has used the network."""
        self._surveys = 0
        self.begin_run()

    def begin_run(self) -> None:
        self._open = [frozenset[Port]()] * len(self._hosts)
        self._owners: dict[Port, int] = {}
        self._targets: set[object] = set()
        self._unknown: set[Port] = set()
        self._has_learnt = False

    def end_run(self) -> bool:
        """Whether the run was a survey, and so must be made again."""
        self.strangers |= self._unknown
        is_survey = self._has_learnt or bool(self._unknown)
        self._surveys += is_survey
        return is_survey and self._surveys <= _MOST_SURVEYS

    def note_ports(self, node: int, ports: frozenset[Port]) -> None:
        """Take in all the ports that a node now has open."""
        for port in ports - self._open[node]:
            self._note_use()
            if isinstance(port.address, tuple) and port.address[0] in WILDCARDS:
                is_new = node not in (owners := self._on_any_address[_number(port)])
                owners.add(node)
            else:
                self._require_free(port, node)
                is_new, self._owners[port] = port not in self._first_owners, node
                self._first_owners.setdefault(port, node)
            self._has_learnt |= is_new and _number(port) in self._targets
        self._open[node] = ports

    def receiver_of(self, packet: Packet, sender: int) -> int | None:
        """The node that a datagram or a request to connect is for, as far as that is known."""
        self._note_use()
        self._targets.add(_number(port := port_of(packet)))
        if (owner := self._owners.get(port, self._first_owners.get(port))) is not None:
            return owner
        owners = self._on_any_address.get(_number(port), set())
        if len(owners) > 1:
            return self._one_of(owners, packet, sender)
        if not owners and port not in self.strangers:
            self._unknown.add(port)
        return next(iter(owners), None)

    def is_open(self, node: int, packet: Packet) -> bool:
        """Whether a node has a port with the number of a packet's target."""
        return _number(port_of(packet)) in map(_number, self._open[node])

    def _note_use(self) -> None:
        self._has_learnt |= not self.is_in_use
        self.is_in_use = True

    def _require_free(self, port: Port, node: int) -> None:
        for other, ports in enumerate(self._open):
            if port in ports and other != node:
                raise TlaconformError(
                    f"{self._lanes[other]} and {self._lanes[node]} both have the address"
                    f" {name_of(port.address)}",
                    fix="give each node a port or a host of its own",
                )

    def _one_of(self, owners: set[int], packet: Packet, sender: int) -> int:
        """Several nodes have the same port, as on machines of their own. The host tells which."""
        ip, name = packet.target[0], packet.host_name.lower()
        words = {*re.findall(r"[^\W_]+", name), *re.findall(r"\d+", name), name.partition(".")[0]}
        exact = [node for node in owners if ip_of(self._hosts[node]) == ip]
        named = [node for node in owners if self._hosts[node].lower() in words]
        own = [sender] * (sender in owners and ip_address(ip).is_loopback)
        for found in exact, named, own:
            if len(found) == 1:
                return found[0]
        host = packet.host_name or ip
        raise TlaconformError(
            f"{self._lanes[sender]} sends to {host}:{packet.target[1]}, and several nodes have"
            " that port on all their addresses",
            fix=f'say whose host that is, by adding hosts = {{ID: "{host}", ...}} to the driver',
        )


def port_of(packet: Packet) -> Port:
    return Port(packet.target, is_stream=bool(packet.connection))


def _number(port: Port) -> object:
    """A port without its host."""
    return port.address[1] if isinstance(port.address, tuple) else port.address, port.is_stream
