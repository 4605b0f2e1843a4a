"""The races of one run: pairs of steps that conflict, and that nothing has put in their order.

Two runs in which all races went the same way are equivalent. This is the analysis of dynamic
partial-order reduction (Flanagan and Godefroid, POPL 2005), with a vector clock for each thread.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from tlaconform.scheduling.accesses import Access, Level, Step, Touch
from tlaconform.scheduling.background import FIRST_NUMBER

_RIVALS = {
    Access.READ: (Access.WRITE, Access.TAKE, Access.RELEASE),
    Access.WRITE: (Access.READ, Access.WRITE),
    Access.TAKE: (Access.READ, Access.TAKE),
    Access.RELEASE: (Access.READ,),
    Access.FOLLOW: (),
}
"""What each access races with. To read a lock is to ask whether it is held."""
_FIRST_RIVALS, _LAST_RIVALS = 2, 4
"""Of one thread's many steps that race with a later one, only so many are taken."""
ANY_THREAD = -1


class Race(NamedTuple):
    """A step that another thread could have overtaken."""

    position: int
    """Where it is among the touches."""
    step: Step
    is_for_lock: bool
    rival: int
    """The thread that came later, or `ANY_THREAD`."""
    outcome: int
    """Stands for the two steps in this order, with all that has led to them."""
    reversal: int
    """The same for the other order."""


class Races(NamedTuple):
    found: list[Race]
    signature: int
    """Equivalent runs have the same one."""


class _Event(NamedTuple):
    """A touch of something that several threads use."""

    position: int
    step: Step
    identity: int
    """Stands for its thread, its site, its number at that site, and its thread's `past`."""
    clock: dict[int, int]
    past: int


_History = dict[Hashable, dict[tuple[int, Access], list[_Event]]]
"""By location, and then by thread and access."""


@dataclass
class _Thread:
    clock: dict[int, int] = field(default_factory=dict)
    """For each other thread, the position of its last touch that this one has come after."""
    past: int = 0
    """Stands for how the races before this point have gone."""

    def has_seen(self, event: _Event) -> bool:
        return event.position <= self.clock.get(event.step.thread, -1)

    def come_after(self, event: _Event, identity: int) -> None:
        if not self.has_seen(event):
            clock = self.clock = {**self.clock, event.step.thread: event.position}
            clock.update((n, at) for n, at in event.clock.items() if at > clock.get(n, -1))
            self.past = hash((identity, event.identity, event.past, self.past))


def races_in(touches: Sequence[Touch]) -> Races:
    threads: dict[int, _Thread] = defaultdict(_Thread)
    history: _History = defaultdict(dict)
    found: list[Race] = []
    visits = Counter[tuple[int, int]]()
    for position, location, access, step in _contended(touches):
        own, earlier = threads[step.thread], history[location]
        visits[step.thread, step.site] += 1
        identity = hash((step.thread, step.site, visits[step.thread, step.site], own.past))
        before = []
        for (thread, other_access), events in earlier.items():
            if thread == step.thread:
                continue
            if other_access in _RIVALS[access]:
                for rival in _unseen(own, events) if step.level is not Level.OUTSIDE else ():
                    orders = hash((rival.identity, identity)), hash((identity, rival.identity))
                    is_for_lock = access is other_access is Access.TAKE
                    found.append(Race(*rival[:2], is_for_lock, step.thread, *orders))
                before.append(events[-1])
            elif other_access is Access.RELEASE and access in (Access.TAKE, Access.FOLLOW):
                before.append(events[-1])
        for event in sorted(before, reverse=True):
            own.come_after(event, identity)
        event = _Event(position, step, identity, own.clock, own.past)
        earlier.setdefault((step.thread, access), []).append(event)
    # The last effect of a call is the likeliest to rest on something that it has read before.
    found += [*reversed([*_races_of_effects(history)]), *_steps_of_pools(history)]
    return Races(found, hash(frozenset((number, own.past) for number, own in threads.items())))


def _unseen(thread: _Thread, events: list[_Event]) -> list[_Event]:
    """The latest first."""
    unseen = [*takewhile(lambda event: not thread.has_seen(event), reversed(events))]
    return unseen[:_LAST_RIVALS] + unseen[_LAST_RIVALS:][-_FIRST_RIVALS:]


def _contended(touches: Sequence[Touch]) -> Iterator[tuple[int, Hashable, Access, Step]]:
    """The effects on the outside, and the touches of what changes and several threads use."""
    changed = {location for location, access, _ in touches if access}
    of_classes = {e[1] for e in changed if type(e) is tuple and e[0] is None}
    if of_classes:
        touches = [(_in_class(location, of_classes), *rest) for location, *rest in touches]  # type: ignore[misc]
    relevant = [(at, touch) for at, touch in enumerate(touches) if touch[0] in changed]
    users = Counter(location for location, _ in {(e[0], e[2][0]) for _, e in relevant})
    for position, (location, access, step) in relevant:
        if users[location] > 1 or step[3] is Level.OUTSIDE:
            yield position, location, access, Step(*step)


def _in_class(location: Hashable, names: set[str]) -> Hashable:
    """An attribute that was set on some class is one location, whichever object it is read from."""
    return (None, location[1]) if type(location) is tuple and location[1] in names else location


def _races_of_effects(history: _History) -> Iterator[Race]:
    """Each effect that a later one conflicts with, whatever has put them in their order.

    That is mostly the lock of a pool of connections, or a pool's thread that serves two calls.
    """
    effects = sorted(
        (event, location, access)
        for location, by_access in history.items()
        for (_, access), events in by_access.items()
        for event in events
        if event.step.level is Level.OUTSIDE
    )
    last = {(event.step.thread, location, access): event for event, location, access in effects}
    earlier = 0
    for event, location, access in effects:
        own = event.step.thread
        rivals = dict.fromkeys(
            thread if thread != own else ANY_THREAD
            for (thread, other_location, other_access), other in last.items()
            if other.position > event.position and (thread != own or own >= FIRST_NUMBER)
            if other_location == location and other_access in _RIVALS[access]
        )
        for rival in [ANY_THREAD] if rivals and own >= FIRST_NUMBER else rivals:
            yield Race(*event[:2], False, rival, hash((earlier, own)), hash((earlier, rival)))
        earlier = hash((earlier, own, event.step.site))


def _steps_of_pools(history: _History) -> Iterator[Race]:
    """The user's own steps in threads that the code has started.

    A pool's thread or an event loop may serve two calls in turn. That orders their steps only by
    chance, so each of those may be overtaken too.
    """
    for by_access in history.values():
        last = max(events[-1].position for events in by_access.values())
        for (thread, access), events in by_access.items():
            for event in events if thread >= FIRST_NUMBER and access <= Access.WRITE else ():
                if event.step.level is Level.USERS_CODE and event.position < last:
                    yield Race(event.position, event.step, False, ANY_THREAD, 0, event.identity)
