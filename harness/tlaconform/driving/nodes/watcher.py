"""Watching one run of nodes: each observation becomes a sight."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from tlaconform.drivers.failures import Unreadable
from tlaconform.drivers.observation import Observation
from tlaconform.driving.loop import Referee
from tlaconform.judging.facts import Facts, View
from tlaconform.judging.judge import Candidates
from tlaconform.judging.node_search import Sight
from tlaconform.scheduling.timeline import Entry
from tlaconform.values.model import Value
from tlaconform.values.paths import by_name
from tlaconform.worlds.events import Disturbance, Event, Kill, Partition, Scene, TimePasses, Turn
from tlaconform.worlds.network import Flight
from tlaconform.worlds.post import PART

_NOTHING: View = frozenset()


class Watcher(Referee):
    """Keeps what a run shows, and judges nothing but exceptions. A subclass asks the spec."""

    scene: Scene
    error: BaseException | None = None
    """What a node, or the driver, has raised."""
    last_node: int | None = None
    error_in = ""
    """The method of the driver that has raised it."""
    state: Hashable = None
    """What the search takes for the state of the spec."""

    def __init__(
        self, facts: Facts, ids: Sequence[Value], starts: Candidates, *, has_crash_step: bool
    ) -> None:
        self.facts, self.candidates = facts, starts
        self._names, self._has_crash_step = [*map(by_name, ids)], has_crash_step
        self._timeline: list[Entry] = []
        self.sights: list[Sight] = []
        self.positions: list[int] = []
        """For each sight, the length of the timeline after its event."""
        self.changes = 0
        """How many events have shown a fact that was not known before."""
        self.news: dict[int, View] = {}
        """By the length of the timeline after such an event, the facts about the state."""
        self._changed: dict[int | None, frozenset[str]] = {}
        """By node, the variables that its last event has changed."""
        self.flights: list[Flight] = []
        """The packets that nodes have sent to nodes."""
        self.killed: list[int] = []
        self.stalls: dict[int, float] = {}
        """By node, for how many seconds it has been held up."""
        self._running: list[set[int | None]] = []
        """For each sight, the nodes whose events it stands for."""
        self._state: tuple[object, View] = None, _NOTHING
        """What `state()` has last given, with its facts."""
        self.views = [_NOTHING] * (len(ids) + 1)
        """The facts that each node shows now, and then those of `state()`."""
        self._last_known = [*self.views]
        """The same, but kept while a node is busy or a lock hides the state."""
        self._records: dict[int, View] = {}
        """By the number of each packet, the facts that it is among the spec's messages."""
        self._all_records: set[int] = set()
        self._is_idle = False
        """The last sight shows nothing new, and only lets other nodes take steps."""

    @property
    def symptom(self) -> Hashable:
        """What the failures of one sort have in common; None if the run has not failed."""
        return (
            None if self.error is None else ("exception", self.error_in, type(self.error).__name__)
        )

    @property
    def is_undecided(self) -> bool:
        """Whether the run can be held neither right nor wrong."""
        return False

    @property
    def is_suspect(self) -> bool:
        """Whether its `symptom` may yet go away, if it is judged with the utmost effort."""
        return False

    @property
    def is_unproved(self) -> bool:
        """Whether the search for an explanation has given up."""
        return False

    @property
    def is_at_an_end(self) -> bool:
        """Whether the spec has no further step, as far as that is known."""
        return False

    @property
    def timeline(self) -> list[Entry]:
        """Each packet is called by the spec's records for it, if it has any."""
        texts = {number: self.facts.text(view) for number, view in self._records.items()}
        return [_retold(entry, texts.get(entry.packet)) for entry in self._timeline]

    def may_crash(self, node: int) -> bool:
        return True

    def site_of(self, node: int) -> Hashable:
        """Where a node stands. One that serves a network always waits at the same line."""
        status = self.scene.nodes[node]
        site = status and status.site
        if not self.scene.network.is_in_use:
            return site
        return site, self._changed.get(node)

    def judge(self, event: Event, observation: Observation) -> bool:
        if isinstance(event, TimePasses):
            for stalled in event.stalled:
                self.stalls[stalled] = self.stalls.get(stalled, 0) + event.until - self.scene.now
        self.scene = observation.result  # type: ignore[assignment]
        if isinstance(event, Disturbance | Partition):
            self._timeline += observation.timeline
            return True
        self._timeline += observation.timeline
        self.last_node = node = event.node if isinstance(event, Turn | Kill) else None
        if observation.error is not None:
            return self._take_error(event, observation)
        self.flights += (flight for flight, _ in self.scene.sent if flight.receiver is not None)
        self.killed += [event.node] if isinstance(event, Kill) else []
        before = self.views[-1]
        self.views = views = self._read(observation.state)
        others = _NOTHING.union(*(view for at, view in enumerate(views[:-1]) if at != node))
        if self.sights:  # a node may also come to rest when another's event ends its wait
            others &= self.sights[-1].shown
        name = None if node is None else self._names[node]
        for packet, record in self._read_records():  # the node was in the middle of its turn then
            if not self._see(Sight(others | (before & views[-1]) | record, others, name)):
                self._end_at_send(packet, len(observation.timeline))
                return False
        sight = Sight(_NOTHING.union(*views), others, name)
        if self.sights and isinstance(event, Kill) and self._has_crash_step:
            # A crash writes nothing, so no step may undo what the spec's crash has changed.
            sight = sight._replace(is_crash=True, held=sight.shown & self.sights[-1].shown)
        return self._see(sight)

    def judge_close(self, failure: Observation) -> None:
        if self.error is None and self._has_agreed():
            self.error, self.error_in = failure.error, "close"

    def _judge_last_sight(self) -> bool:
        """Whether the run can go on."""
        return True

    def _has_agreed(self) -> bool:
        return True

    def _take_error(self, event: Event, observation: Observation) -> bool:
        """A time-out that our own stall may have caused is no evidence."""
        if isinstance(observation.error, Unreadable):
            raise observation.error
        if not (self.stalls and "timeout" in type(observation.error).__name__.lower()):
            self.error = observation.error
            in_node = "node" if isinstance(event, Turn) else "__init__"
            self.error_in = "state" if observation.is_state_at_fault else in_node
        return False

    def _see(self, sight: Sight) -> bool:
        """Sights in a row that show nothing new are made one."""
        last = self.sights[-1] if self.sights else None
        is_idle = last is not None and sight.shown == last.shown and not sight.is_crash
        if is_idle and last and (self._is_idle or sight.held >= last.held):
            self.sights[-1] = last._replace(held=last.held & sight.held)
            self._running[-1].add(self.last_node)
            return True
        self._is_idle = is_idle
        self.sights.append(sight._replace(node=None) if is_idle else sight)
        self.positions.append(len(self._timeline))
        self._running.append({self.last_node})
        return self._judge_last_sight()

    def _read(self, state: object) -> list[View]:
        """The facts that each node shows now, and then those of `state()`."""
        if state is not self._state[0]:
            self._state = state, _NOTHING if state is None else self.facts.read(state, "state")
        views = [
            _NOTHING if memory is None else self.facts.read_memory(node, memory)
            for node, memory in enumerate(self.scene.memories)
        ]
        views.append(self._state[1])
        news, is_new = _NOTHING, False
        for source, (view, known) in enumerate(zip(views, self._last_known, strict=True)):
            if view and view != known:
                self._last_known[source], news, is_new = view, news | (view - known), True
        self._changed[self.last_node] = frozenset(name for name, _, _ in self.facts.places(news))
        if is_new and self.sights:
            self.changes += 1
            self.news[len(self._timeline)] = news
        return views

    def _end_at_send(self, packet: int, entries: int) -> None:
        """Forget what follows a send among the last so many entries, since that is not judged."""
        length = len(self._timeline)
        self.news.pop(length, None)
        for end in range(length - entries + 1, length + 1):
            if self._timeline[end - 1].packet == packet:
                del self._timeline[end:]
                self.positions = [min(position, end) for position in self.positions]
                return

    def _read_records(self) -> list[tuple[int, View]]:
        """For each record that the last event has sent, its packet and the fact that it is sent."""
        found: list[tuple[int, View]] = []
        for flight, records in self.scene.sent:
            if records and flight.sender is not None and flight.receiver is not None:
                ends = self._names[flight.sender], self._names[flight.receiver]
                own = [self.facts.read_message(record, ends) for record in records]
                self._records[flight.number] = _NOTHING.union(*own)
                found += ((flight.number, view) for view in own)
        known = len(self._all_records)
        self._all_records.update(*(view for _, view in found))
        self.changes += len(self._all_records) > known
        return found


def _retold(entry: Entry, text: str | None) -> Entry:
    if not text or entry.what not in ("sends", "receives"):
        return entry
    return entry._replace(text=PART * entry.text.startswith(PART) + text)
