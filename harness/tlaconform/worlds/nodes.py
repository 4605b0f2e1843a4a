"""The world of nodes: a process for each, of which one runs at a time.

This process makes the driver, asks it for `state()` and closes it. Each node is a fork of it.
"""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any

from tlaconform.drivers import tracebacks
from tlaconform.drivers.callables import Parameters
from tlaconform.drivers.heartbeat import MAKING
from tlaconform.drivers.nodes import MESSAGE, NODE
from tlaconform.drivers.observation import Observation
from tlaconform.scheduling import real
from tlaconform.scheduling.accesses import NETWORK
from tlaconform.scheduling.actor import Abandoned
from tlaconform.scheduling.clock import SharedClock
from tlaconform.scheduling.nodes import Go, HangUp, Look, Onlooker, Status
from tlaconform.scheduling.places import place_along
from tlaconform.scheduling.servers.redis_time import Database, ExpiringKey
from tlaconform.scheduling.timeline import CLOCK, Entry, Place, death_entry, effect_entry
from tlaconform.values.model import Value
from tlaconform.values.paths import by_name
from tlaconform.values.show import show
from tlaconform.worlds.children import Child, Children
from tlaconform.worlds.events import (
    Disturbance,
    Event,
    Kill,
    Partition,
    Scene,
    Start,
    TimePasses,
    Turn,
)
from tlaconform.worlds.network import Flight
from tlaconform.worlds.node_life import Birth, News, NodeLife
from tlaconform.worlds.post import Post, records_of
from tlaconform.worlds.warming import Warming
from tlaconform.worlds.world import World

_SECONDS_FOR_A_DEADLOCK, _PAUSE = 3.0, 0.02
"""PostgreSQL looks for one after its `deadlock_timeout`, which is usually 1 s."""
_EPHEMERAL_PORTS = range(32768, 61000)
_PORTS_OF_A_LIFE, _CONNECTIONS_OF_A_LIFE = 61, 1_000_000
"""A node that starts again has other ports, and other numbers for its connections."""


class NeedsRealTime(Exception):
    """The code turns out to go by a server's own clock, so the run must start again."""


def _name_of(identity: Value) -> str:
    return identity if isinstance(identity, str) else show(identity, 40)


class NodesWorld(World):
    """Each observation has a `Scene` as its result. Its state is None if a lock hides that."""

    def __init__(self, *parts: Any, ids: Sequence[Value], step_timeout: float) -> None:
        super().__init__(*parts)
        nodes = self._driver_class.nodes
        assert nodes is not None
        self._servers, self._reads_messages, self.ids = nodes.servers, bool(nodes.messages), ids
        self._lanes = [f"node {_name_of(identity)}" for identity in ids]
        self._hosts = [nodes.hosts.get(by_name(each), _name_of(each)) for each in ids]
        self.post = Post(self._hosts, self._lanes)
        self._sent: Sequence[tuple[Flight, Sequence[object]]] = ()
        self.children = Children(self._scratch, self._heartbeat, step_timeout)
        self._clock, self.keeps_real_time = SharedClock(), False
        self._onlooker: Onlooker | None = None
        self._processes: dict[int, Child] = {}
        self._statuses: list[Status | None] = []
        self._memories: list[bytes | None] = []
        self._expiring: defaultdict[Database, set[bytes]] = defaultdict(set)
        self._seed, self._state, self._lives = "", 0, Counter[int]()
        self._spare_nodes, self._has_long_turns = 0, False
        self._python_ids: list[object] = []
        self._warming, self._imports = Warming(), list[str]()
        self._unborn: list[Child] = []
        self._last_look: Observation | None = None
        """It holds for as long as nothing may have changed what `state()` gives."""
        self._init.orders_sets = True

    def perform(self, event: Event, candidates: Sequence[int]) -> Observation:
        timeline: list[Entry] = []
        failure, self._sent = None, ()
        match event:
            case Start():
                failure = self._begin_run(event)
            case Turn():
                failure = self._take_turn(event, timeline)
            case TimePasses():
                self._let_time_pass(event, timeline)
            case Disturbance():
                self.post.disturb(event, self._clock.now, timeline)
            case Partition():
                self.post.part(event, self._clock.now, timeline)
            case _:
                assert isinstance(event, Kill)
                self._kill(event.node, timeline)
        if not (failure or (isinstance(event, Turn | Disturbance | Partition) and self._last_look)):
            self._last_look = self._look()
        look = self._last_look or Observation()
        observation = failure or Observation(
            look.state, None, look.error, is_state_at_fault=look.is_state_at_fault
        )
        nodes = tuple(self._statuses), tuple(self._memories), self.post.network
        observation.result = Scene(self._clock.now, *nodes, self._sent, self.keeps_real_time)
        observation.timeline = tuple(timeline)
        return observation

    def close(self, state: int) -> Observation | None:
        try:
            for node in self._processes:
                self._hang_up(node)
        finally:
            self._processes, self._unborn = {}, []
            self.children.kill_all()
        with self._running():
            failure = self._close_driver(self._state, lingers=False)
        self._heartbeat.rest()
        self._warming.import_modules(self._imports)
        self._imports = []
        return self._end_driver(failure)

    def shut_down(self) -> None:
        self.children.close()
        if self._onlooker:
            self._onlooker.conversations.close()
        self._onlooker = None
        super().shut_down()

    @contextmanager
    def _running(self, *, is_looking: bool = False) -> Iterator[None]:
        self.children.prepare()
        self._onlooker = self._onlooker or Onlooker(self._clock)
        with self._onlooker.running(is_looking=is_looking):
            yield

    def _begin_run(self, start: Start) -> Observation | None:
        """`uuid4` is not seeded here, since a driver may name its tables or keys with one."""
        self._statuses, self._memories = [None] * len(self.ids), [None] * len(self.ids)
        self._seed, self._state, self._lives = start.seed, start.state, Counter()
        self._spare_nodes = start.spare_nodes
        self._expiring.clear()
        self.post.begin_run()
        self._has_long_turns = start.has_long_turns and self.post.network.is_in_use
        self._clock.start(is_real=self.keeps_real_time)
        earlier = random.getstate()
        random.seed(start.seed)
        try:
            with self._running():
                failure = self._start(start.state)
        finally:
            random.setstate(earlier)
        self._note_expiring(self._onlooker.take_expiring_keys() if self._onlooker else ())
        self.shows_state = not failure and self.has_state_method
        return failure

    def _look(self) -> Observation:
        if not self.shows_state:
            return Observation()
        self._beat(self._state, MAKING)
        with self._running(is_looking=True):
            observation = self.observe()
        self._heartbeat.rest()
        if self._onlooker and self._onlooker.has_read_a_clock:
            self._require_real_time()
        if isinstance(observation.error, Abandoned):
            return Observation()
        if observation.error is None:  # the driver may give one object each time, and change it
            observation.state = copy(observation.state) if observation.state is not None else ()
        return observation

    def _take_turn(self, turn: Turn, timeline: list[Entry]) -> Observation | None:
        node, lane, before = turn.node, self._lanes[turn.node], self._statuses[turn.node]
        self._keep_up()
        if before is None:
            timeline.append(Entry(lane, "starts"))
            place, news = Place(), self._start_node(node)
        else:
            place, now = self._begin_turn(turn, before, timeline), self._clock.now
            packets = self.post.deliver(turn.arrival, now, timeline) if turn.arrival else ()
            news = self._ask(node, Go(now, turn.thread, packets))
        status = news.status
        self._clock.advance_to(status.now)
        self._sent = self._with_records(self.post.collect(node, news.traffic, place, timeline))
        if news.failure:
            error = news.failure.stand_in()
            timeline.append(Entry(lane, "raises", text=tracebacks.describe(error)[:200]))
            return Observation(error=error)
        if status.has_ended:
            timeline.append(Entry(lane, "ends"))
            self._end_process(node, timeline)
        elif not status.pending:
            self.post.network.starting.discard(node)
            reason = f"for {status.waits_for}" if status.waits_for == "a lock" else ""
            timeline.append(Entry(lane, "waits", place_along(status.trail), reason))
        if not status.has_only_read or (self._last_look and self._last_look.state is None):
            self._last_look = None
        if status.has_released:
            self._have_others_look(node)
        if self._servers:
            self._await_deadlock()
        return None

    def _begin_turn(self, turn: Turn, before: Status, timeline: list[Entry]) -> Place:
        """Note what a turn begins with. The result is the place of its effect, if it has one."""
        lane = self._lanes[turn.node]
        for thread, effect, trail in before.pending:
            if thread == turn.thread:
                if effect.reads_the_clock:
                    self._require_real_time()
                if effect.location != NETWORK:  # its packet will have an entry
                    timeline.append(effect_entry(lane, effect, place_along(trail)))
                return place_along(trail)
        if self.post.network.is_in_use and not (turn.arrival or before.is_woken):
            timeline.append(Entry(lane, "wakes"))
        return Place()

    def _with_records(self, flights: list[Flight]) -> Sequence[tuple[Flight, Sequence[object]]]:
        if not (flights and self._reads_messages):
            return [(flight, ()) for flight in flights]
        self._beat(self._state, MAKING)
        message = getattr(self.driver, MESSAGE)
        sent = [(flight, records_of(message, self._python_ids, flight)) for flight in flights]
        self._heartbeat.rest()
        return sent

    def _ask(self, node: int, command: Birth | Go | Look) -> News:
        child = self._processes.pop(node)
        news: News = child.ask(command)
        self._processes[node] = child  # after an error it takes no more commands
        self._statuses[node], self._memories[node] = news.status, news.memory
        self._note_expiring(news.status.expiring_keys)
        self._imports += news.imports
        return news

    def _note_expiring(self, keys: Iterable[ExpiringKey]) -> None:
        for database, name, is_dated in keys:
            self._expiring[database].add(name)
            if is_dated and not self.keeps_real_time:
                database.age([name], round(1000 * (self._clock.wall_time - real.wall_time())))

    def _start_node(self, node: int) -> News:
        """The processes of a run are forked together, as each fork slows this one down a while."""
        if not self._unborn:
            count = 1 if self._lives else len(self.ids) + self._spare_nodes
            life = NodeLife(self.driver, self._converted_ids(), self._clock, self._servers)
            self._unborn = [self.children.start("a node", life.live) for _ in range(count)]
        self._processes[node] = child = self._unborn.pop(0)
        self._lives[node] += 1
        self.post.network.down.discard(node)
        child.name = self._lanes[node]
        return self._ask(node, self._birth(node))

    def _birth(self, node: int) -> Birth:
        life, count = self._lives[node], len(_EPHEMERAL_PORTS) // len(self.ids)
        ports = _EPHEMERAL_PORTS[node * count :][:count]
        return Birth(
            node,
            self._lanes[node],
            f"{self._seed} {node} {life}",
            self._clock.now,
            self._hosts[node],
            ports[(life - 1) * _PORTS_OF_A_LIFE % (count // 2) :],
            self._lives.total() * _CONNECTIONS_OF_A_LIFE,
            self._has_long_turns,
        )

    def _converted_ids(self) -> list[object]:
        if not self._python_ids:
            parameters = Parameters(getattr(self.driver, NODE), self._none)
            if (first := parameters.at(0)) is None:
                raise parameters.misfit(NODE, "a node", "write def node(self, id)")
            self._python_ids = [*map(parameters.converter(first.name), self.ids)]
        return self._python_ids

    def _let_time_pass(self, event: TimePasses, timeline: list[Entry]) -> None:
        seconds = max(0.0, event.until - self._clock.now)
        timeline += (Entry(self._lanes[node], "is stalled") for node in event.stalled)
        timeline.append(Entry(CLOCK, "passes", text=repr(seconds)))
        self._clock.advance_to(event.until)
        self.post.let_time_pass(event, timeline)
        if self.keeps_real_time:
            real.sleep(max(0.0, event.until - real.monotonic()))
        for database, keys in self._expiring.items() if not self.keeps_real_time else ():
            if not database.age(sorted(keys), round(1000 * seconds)):
                self._require_real_time()

    def _kill(self, node: int, timeline: list[Entry]) -> None:
        status = self._statuses[node]
        assert status is not None
        entry = Entry(self._lanes[node], "is killed", place_along(status.trail), "as it waits")
        for _, effect, trail in status.pending[:1]:
            entry = death_entry(entry[0], effect, place_along(trail))
        timeline.append(entry)
        self._end_process(node, timeline)
        self._statuses[node] = self._memories[node] = None
        self._have_others_look(node)

    def _end_process(self, node: int, timeline: list[Entry]) -> None:
        self.post.close_sockets(node, timeline)
        self._hang_up(node)
        self.children.kill(self._processes.pop(node))

    def _hang_up(self, node: int) -> None:
        if (status := self._statuses[node]) and status.has_servers:
            self._processes[node].ask(HangUp())

    def _have_others_look(self, node: int | None) -> None:
        for other in [*self._processes]:
            status = self._statuses[other]
            if other != node and status and status.waits_for and not status.is_woken:
                self._ask(other, Look())

    def _await_deadlock(self) -> None:
        """If nodes wait for each other's locks, a server may end that after some real time."""
        deadline = real.monotonic() + _SECONDS_FOR_A_DEADLOCK
        while real.monotonic() < deadline:
            statuses = [status for status in self._statuses if status and not status.has_ended]
            held = [each for each in statuses if each.has_servers and each.waits_for == "a lock"]
            can_any_run = any(each.pending or each.is_woken for each in statuses)
            has_timers = any(each.deadline is not None for each in statuses if each not in held)
            if not held[1:] or can_any_run or has_timers:
                return
            real.sleep(_PAUSE)
            self._have_others_look(None)

    def _require_real_time(self) -> None:
        if not self.keeps_real_time:
            self.keeps_real_time = True
            raise NeedsRealTime

    def _keep_up(self) -> None:
        if self.keeps_real_time:
            self._clock.advance_to(real.monotonic())
