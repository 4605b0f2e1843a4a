"""How rough the network is in one random run.

Each run has only some kinds of fault, and each at a rate of its own. With all kinds at once, a
protocol would seldom get far enough for its later steps to be tried.
"""

from __future__ import annotations

from random import Random
from typing import get_args

from tlaconform.driving.nodes.scheduled_run import Faults
from tlaconform.driving.nodes.schedules import Decision
from tlaconform.driving.nodes.sites import Sites
from tlaconform.worlds.network import Flight, Mishap

_RATES = (0, 0, 0, 0.02, 0.05, 0.15, 0.4)
_SHARES: dict[Mishap, float] = {"reset": 0.2, "duplicate": 0.5, "loss": 0.7}
"""Of those rates. A reset costs many packets, and the others less."""
_CRASHES, _STALLS, _PARTITIONS = (0, 0, 1, 1, 2, 3), (0, 0, 0, 1, 2), (0, 0, 1, 2, 4)
_SWITCH_RATES = (0, 0, 0.1, 0.3)
_SHARE_OF_OVERTAKING, SECONDS_TO_OVERTAKE = 0.4, 0.001
"""Such a delay only lets the packets that are sent at the same instant go first."""
_SHARE_OF_SLOW_NETWORKS, _JITTERS = 0.5, (0.3, 1, 1)
"""In those every packet is late, so several requests are on their way before the first answer."""
_SHARE_OF_ROUTINE = 0.3
"""How much less likely a fault is for a packet whose sender has just shown no change."""


class Weather:
    def __init__(self, faults: Faults, random: Random, sites: Sites) -> None:
        self._faults, self._random, self._sites = faults, random, sites
        self._rates = {
            each: random.choice(_RATES) * _SHARES.get(each, 1) for each in get_args(Mishap)
        }
        is_slow = "delay" in faults.network and random.random() < _SHARE_OF_SLOW_NETWORKS
        self._latency = min(sites.some_seconds(random), sites.some_seconds(random)) * is_slow
        self._jitter = random.choice(_JITTERS)
        self._slow_nodes = random.choice([-1, -1, random.getrandbits(64)])
        """A bit for each node that the latency applies to."""
        self.switch_rate = random.choice(_SWITCH_RATES)
        self.counts = {
            "crash": random.choice(_CRASHES) * bool(faults.mortal and faults.most_crashes),
            "stall": random.choice(_STALLS),
            "partition": random.choice(_PARTITIONS) * ("partition" in faults.network),
            "switch": 0,
        }
        """How many faults the run may have, of the kinds that are aimed at sites."""

    def fate(self, flight: Flight, follows_a_change: bool) -> Decision | None:
        """What befalls a packet that has just been sent, if anything."""
        random = self._random
        chance = random.random() / (1 if follows_a_change else _SHARE_OF_ROUTINE)
        for mishap in self._faults.mishaps_of(flight) if flight.receiver is not None else ():
            if (chance := chance - self._rates[mishap]) < 0:
                return self.befalling(flight, mishap)
        if (
            self._latency
            and flight.receiver is not None
            and self._slow_nodes >> flight.receiver & 1
        ):
            seconds = round(self._latency * (1 + random.uniform(-self._jitter, self._jitter)), 4)
            return Decision(flight.receiver, flight.position, "delay", seconds, 0, flight.sender)
        return None

    def befalling(self, flight: Flight, mishap: Mishap) -> Decision:
        seconds = self._delay() if mishap in ("delay", "duplicate") else 0
        size = self._random.randrange(2) if mishap == "reset" else 0
        if mishap == "split":
            size = self._random.randrange(1, len(flight.packet.data))
        return Decision(flight.receiver or 0, flight.position, mishap, seconds, size, flight.sender)

    def partition(self, node: int, count: int) -> tuple[int, float]:
        """A bit for each node on one side, and for how long. Often one node is alone."""
        random = self._random
        side = random.choice([1 << node, 1 << random.randrange(count), random.getrandbits(count)])
        return side, self._sites.some_seconds(random)

    def _delay(self) -> float:
        if "delay" not in self._faults.network:
            return 0
        is_short = self._random.random() < _SHARE_OF_OVERTAKING
        return SECONDS_TO_OVERTAKE if is_short else self._sites.some_seconds(self._random)
