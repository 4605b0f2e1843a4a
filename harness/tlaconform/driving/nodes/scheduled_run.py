"""Picking the events of a run of nodes as a schedule says."""

from __future__ import annotations

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterator
from typing import NamedTuple

from tlaconform.driving.loop import Strategy
from tlaconform.driving.nodes.network_timing import NetworkTiming
from tlaconform.driving.nodes.schedules import USUAL_TURNS, Decision, Schedule
from tlaconform.driving.nodes.timing import Timing, arrivals, is_due
from tlaconform.driving.nodes.watcher import Watcher
from tlaconform.worlds.events import Disturbance, Event, Kill, Partition, Scene, Start, Turn
from tlaconform.worlds.network import Flight, Mishap

_PACKETS_OF_A_TURN = 10
"""So many count as a further turn, or a node that sends without end would fill the network."""


class Faults(NamedTuple):
    """What may be done to the nodes."""

    mortal: Collection[int]
    """Those that may be killed."""
    stall_seconds: float
    network: frozenset[str]
    """As in a driver's `faults`."""
    most_crashes: float = math.inf
    """In one run."""

    def mishaps_of(self, flight: Flight) -> list[Mishap]:
        """Those that the packet's protocol can have. A Unix socket is on no network."""
        packet = flight.packet
        possible: list[Mishap] = ["delay"]
        if isinstance(packet.target, tuple) and packet.kind not in ("reset", "unreachable"):
            possible += ["reset"] if packet.connection else ["loss", "duplicate"]
        if packet.connection and packet.data[1:]:
            possible.append("split")
        allowed = [mishap for mishap in possible if mishap in self.network]
        may_join = packet.kind == "datagram" or (packet.kind == "data" and "split" in self.network)
        return [*allowed, "together"] if may_join else allowed


class Limits(NamedTuple):
    """When a run is cut short."""

    turns: int
    is_late: Callable[[], bool] = lambda: False
    looks_ahead: bool = True
    """Even where the nodes only poll, or the spec has no further step, time goes on for a while."""


class Opening(NamedTuple):
    """The first turns of a run, from which other runs go on in other ways."""

    schedule: Schedule
    turns: int = 0
    state: Hashable = None
    """The state of the spec that they lead to."""
    site: Hashable = None
    """Where the node of the last turn then stands."""


class ScheduledRun(Strategy[Watcher]):
    """Follows a schedule. A decision that cannot be carried out is left out of `taken`."""

    has_network = False

    def __init__(self, state: int, schedule: Schedule, faults: Faults, limits: Limits) -> None:
        self.start = Start(
            state,
            seed=schedule.seed,
            spare_nodes=schedule.counts.crashes,
            has_long_turns=schedule.has_long_turns,
        )
        self._schedule = schedule
        self._faults, self.limits = faults, limits
        self._planned: defaultdict[object, deque[Decision]] = defaultdict(deque)
        for decision in schedule.decisions:
            self._planned[decision.moment].append(decision)
        self._taken: list[Decision] = []
        self._turns: Counter[int] = Counter()
        self._has_written: dict[int, int] = {}
        """By node, in how many further rounds it counts as busy."""
        self._last_change: dict[int, int] = {}
        """By node, the number of its last turn that has shown one."""
        self._stalls: dict[int, int] = {}
        """By node, the position of its latest stall among the decisions taken."""
        self._changes_in_stalls: Counter[int] = Counter()
        self.shorter_stalls: dict[Hashable, Schedule] = {}
        """For each change during a stall, the run in which the node goes on right after that.

        The key is what the node was about to do, and the state of the spec that it would meet.
        """
        self._released: int | None = None
        """The node whose stall has just been ended by a change."""
        self.length = 0
        """How many turns the run has had."""
        self._progress: dict[tuple[Hashable, Hashable], tuple[int, int]] = {}
        """The `length` and the number of decisions when it first came to a state and a site."""

    @property
    def taken(self) -> Schedule:
        turns = max(USUAL_TURNS, self.length)
        return self._schedule._replace(decisions=tuple(self._taken), turns=turns)

    def openings(self) -> list[Opening]:
        """The run up to each new pair of a state and a site."""
        return [
            Opening(self._schedule._replace(decisions=tuple(self._taken[:count])), turns, *reached)
            for reached, (turns, count) in self._progress.items()
        ]

    def events(self, referee: Watcher) -> Iterator[Event]:
        self.has_network = referee.scene.network.is_in_use
        if not self.has_network:
            self._schedule = self._schedule._replace(has_long_turns=False)
        kind = NetworkTiming if self.has_network else Timing
        self._timing = timing = kind(referee.scene, self._faults.stall_seconds)
        self._queue = queue = deque(range(len(referee.scene.nodes)))
        while self.length < self.limits.turns and not self.limits.is_late():
            while stray := referee.scene.network.stray(referee.scene.now):
                yield Disturbance(stray, None)
            ready = [node for node in queue if timing.can_run(node, referee.scene)]
            changes = referee.changes
            if ready:
                yield from self._offer_turn(ready[0], bool(ready[1:]), referee)
                continue
            jump = timing.next_jump(
                referee.scene,
                looks_ahead=self.limits.looks_ahead,
                is_at_an_end=referee.is_at_an_end,
            )
            if jump is None:
                return
            yield jump
            if referee.changes > changes:
                self._note_change(referee)

    def _offer_turn(self, node: int, has_rivals: bool, referee: Watcher) -> Iterator[Event]:
        scene = referee.scene
        options = _options(node, scene, self._timing.spins(node))
        decision = self._decide(node, referee, len(options), has_rivals)
        if decision is None or decision.kind == "thread":
            is_possible = decision is not None and decision.amount < len(options)
            self._taken += [decision] if decision and is_possible else []
            yield from self._turn(
                options[decision.amount if decision and is_possible else 0], referee
            )
        elif decision.is_crash:
            yield from self._crash(decision, referee)
        elif decision.kind == "stall":
            if (seconds := min(decision.seconds, self._timing.stall_seconds)) > 0:
                self._timing.hold(node, scene.now + seconds, "stall", decision.amount)
                self._stalls[node] = len(self._taken)
                self._take_and_queue(decision)
        elif has_rivals:
            self._take_and_queue(decision)

    def _turn(self, turn: Turn, referee: Watcher) -> Iterator[Event]:
        node, before, changes = turn.node, referee.scene.nodes[turn.node], referee.changes
        texts = (
            [each.effect.text for each in before.pending if each.thread == turn.thread]
            if before
            else []
        )
        self.length += 1
        self._turns[node] += 1
        yield turn
        status, sent = referee.scene.nodes[node], referee.scene.sent
        assert status is not None
        self.length += len(sent) // _PACKETS_OF_A_TURN
        texts += ["a packet"] * bool(sent or turn.arrival)
        if shows_change := referee.changes > changes:
            self._note_change(referee)
            self._last_change[node] = self._turns[node]
        for flight, _ in sent:
            yield from self._disturbances(flight, referee)
        reached = referee.state, referee.site_of(node)
        self._progress.setdefault(reached, (self.length, len(self._taken)))
        if status.has_changed or shows_change:
            self._has_written[node] = 2
        if self._timing.note_turn(node, "".join(texts), status, shows_change):
            self._has_written[node] = max(0, self._has_written.get(node, 0) - 1)
            self._send_to_the_back(node)
        if partition := self._partition_at_once(node, referee):
            yield from self._part(partition, referee.scene)
        if not status.has_ended and (crash := self._crash_at_once(node, referee)):
            yield from self._crash(crash, referee)

    def _disturbances(self, flight: Flight, referee: Watcher) -> Iterator[Event]:
        """A reset takes the later packets of its connection with it."""
        decision = self._fate(flight, referee) if flight in referee.scene.network.flights else None
        if decision and decision.kind in self._faults.mishaps_of(flight):
            size = decision.amount
            if decision.kind == "split":
                size = min(max(1, size), len(flight.packet.data) - 1)
            self._taken.append(decision)
            yield Disturbance(flight, decision.kind, decision.seconds, size)

    def _part(self, decision: Decision, scene: Scene) -> Iterator[Event]:
        """A new partition takes the place of the last."""
        side = tuple(node for node in range(len(scene.nodes)) if decision.amount >> node & 1)
        if "partition" in self._faults.network and 0 < len(side) < len(scene.nodes):
            self._taken.append(decision)
            yield Partition(side, decision.seconds)

    def _note_change(self, referee: Watcher) -> None:
        """A node whose stall ends goes first, before the change can be covered up."""
        self._released = None
        for node in self._timing.long_stalled():
            at, status = self._stalls[node], referee.scene.nodes[node]
            self._changes_in_stalls[at] += 1
            stall = self._taken[at]._replace(amount=self._changes_in_stalls[at])
            decisions = *self._taken[:at], stall, *self._taken[at + 1 :]
            key = status and status.site, referee.state
            self.shorter_stalls[key] = self._schedule._replace(decisions=decisions)
        for node in self._timing.note_change(referee.scene.now):
            self._queue.remove(node)
            self._queue.appendleft(node)
            self._released = node

    def _crash(self, decision: Decision, referee: Watcher) -> Iterator[Event]:
        node = decision.node
        if self._is_mortal(node, referee) and referee.scene.nodes[node] and referee.may_crash(node):
            self._take_and_queue(decision)
            self._timing.note_crash(node, referee.scene.now, decision.seconds)
            yield Kill(node)

    def _is_mortal(self, node: int, referee: Watcher) -> bool:
        return node in self._faults.mortal and len(referee.killed) < self._faults.most_crashes

    def _take_and_queue(self, decision: Decision) -> None:
        self._taken.append(decision)
        self._send_to_the_back(decision.node)

    def _send_to_the_back(self, node: int) -> None:
        self._released = None if self._released == node else self._released
        self._queue.remove(node)
        self._queue.append(node)

    def _decide(
        self, node: int, referee: Watcher, options: int, has_rivals: bool
    ) -> Decision | None:
        """What is to happen in place of a node's usual turn, if anything."""
        planned = self._planned.get((node, self._turns[node], None))
        return planned.popleft() if planned else None

    def _crash_at_once(self, node: int, referee: Watcher) -> Decision | None:
        return self._next_if("crash", node)

    def _partition_at_once(self, node: int, referee: Watcher) -> Decision | None:
        return self._next_if("partition", node)

    def _next_if(self, kind: str, node: int) -> Decision | None:
        planned = self._planned.get((node, self._turns[node], None))
        return planned.popleft() if planned and planned[0].kind == kind else None

    def _fate(self, flight: Flight, referee: Watcher) -> Decision | None:
        """What is to befall a packet that has just been sent, if anything."""
        planned = self._planned.get((flight.receiver, flight.position, flight.sender))
        return planned.popleft() if planned else None


def _options(node: int, scene: Scene, spins: bool) -> list[Turn]:
    """The turns that a node can take, the usual one first. One that spins may wait for a packet."""
    if (status := scene.nodes[node]) is None:
        return [Turn(node)]
    turns = [Turn(node, each.thread) for each in status.pending]
    turns = [Turn(node), *turns] if is_due(status, scene.now) else turns
    packets = [Turn(node, None, flight) for flight in arrivals(node, scene)]
    return [*packets, *turns] if spins else [*turns, *packets]
