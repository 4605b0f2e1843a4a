"""One driver, kept in step with every state of the spec that fits what it has shown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import CoroutineType
from typing import Any, NamedTuple

from tlaconform.checking.mismatch import Kind
from tlaconform.checking.rules import Rules
from tlaconform.checking.tally import CLOSING, IDLE, MAKING, TICKS, WHAT, WHERE, Channel, beat
from tlaconform.drivers import tracebacks
from tlaconform.drivers.awaiting import settled
from tlaconform.drivers.driver import Maker
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observer import Look, Observer, Unreadable
from tlaconform.statespace.graph import Graph


@dataclass(frozen=True, slots=True)
class Rig:
    """All that sessions share."""

    graph: Graph
    rules: Rules
    observer: Observer
    init: Maker
    restore: Maker | None
    channel: Channel
    twins: dict[int, list[int]]
    """For an initial state, the others that look the same."""


@dataclass(slots=True, eq=False)
class Trail:
    """A path that the code has taken, by its last step. It is never changed."""

    kept: tuple[int, ...]
    before: Trail | None = None
    move: Move | None = None
    certain: bool = False
    """The spec allowed only this result."""

    def legs(self) -> list[Trail]:
        """The path up to each of its states."""
        legs = [self]
        while (before := legs[-1].before) is not None:
            legs.append(before)
        return legs[::-1]


class Fault(NamedTuple):
    kind: Kind
    trail: Trail
    """Up to the failing step."""
    restored: bool
    move: Move | None = None
    """None if making or closing the driver failed."""
    edges: Sequence[int] = ()
    """Those that the move may take."""
    seen: Look | None = None
    error: BaseException | None = None
    closing: bool = False


class Session:
    """Each method that calls the code says whether the session can go on. End with `close`."""

    __slots__ = ("driver", "fault", "restored", "rig", "sure", "trail")

    def __init__(self, rig: Rig, state: int, restored: bool = False) -> None:
        self.rig = rig
        self.restored = restored
        self.trail = Trail((state,))
        self.driver: Any = None
        self.fault: Fault | None = None
        self.sure = True
        """False once the code may be in a state that TLC did not go on from."""

    def start(self, *, compare: bool = True) -> bool:
        rig, state = self.rig, self.trail.kept[0]
        rig.channel.pulse[WHERE], rig.channel.pulse[WHAT] = state, MAKING
        rig.channel.pulse[TICKS] += 1
        maker = rig.restore if self.restored and rig.restore else rig.init
        try:
            if compare and not self.restored and state in rig.twins:
                self.driver, read = maker.watched(state)
                self.trail = Trail((state, *self._twins(state, read)))
            else:
                self.driver = settled(maker.call(maker.state(state)))
            if self.driver is None:
                raise Unreadable("the driver is None", fix="have restore() return the driver")
            if not compare:
                return True
            seen = rig.observer.read(self.driver.state())
        except BaseException as error:
            return self._fail("exception", error=error)
        return seen == rig.observer.looks[state] or self._fail("init", seen=seen)

    def step(self, move: Move) -> bool:
        """Make a move, and keep the states that explain what the code shows afterwards."""
        rig, trail = self.rig, self.trail
        kept, pulse = trail.kept, rig.channel.pulse
        pulse[TICKS] += 1
        pulse[WHERE], pulse[WHAT] = kept[0], move.call
        try:
            if (result := move.take(self.driver)) is not None:
                settled(result)
        except BaseException as error:
            return self._judge(move, error)
        try:
            seen = rig.observer.read(self.driver.state())
        except BaseException as error:
            return self._fail("exception", move, error=error)
        edges = rig.rules[kept[0]].get(move, ())
        if len(kept) == len(edges) == 1:
            target = rig.graph.edge_target[edges[0]]
            if seen == rig.observer.looks[target]:
                rig.channel.tally.checked.extend(rig.rules.tested(move, edges))
                self.trail = Trail((target,), trail, move, True)
                return True
        return self._judge(move, None, seen)

    def restore_each(self, edges: Iterator[int]) -> None:
        """Take edges whose moves have no other result, each with a new driver, up to a fault.

        It is `step`, `close` and `start` in one loop, since most of a large run is spent here.
        """
        rig, state = self.rig, self.trail.kept[0]
        assert rig.restore is not None
        make, given, pulse = rig.restore.call, rig.restore.giver(state), rig.channel.pulse
        own, calls, targets = rig.rules.own, rig.graph.edge_call, rig.graph.edge_target
        read, looks, mark = rig.observer.read, rig.observer.looks, rig.channel.tally.checked.append
        driver, used = self.driver, False
        for edge in edges:
            move: Move = own[calls[edge]]  # type: ignore[assignment]
            pulse[TICKS] += 1
            pulse[WHAT] = move.call
            stage = MAKING
            try:
                if used:
                    self.driver = None
                    self.driver = driver = make(given())
                    if type(driver) is CoroutineType:
                        self.driver = driver = settled(driver)
                used, stage = True, move.call
                if (result := move.take(driver)) is not None:
                    settled(result)
                stage = IDLE
                if (seen := read(driver.state())) == looks[targets[edge]]:
                    mark(edge)
                    if hasattr(driver, "close") and not self._close_after(move, targets[edge]):
                        return
                    continue
            except BaseException as error:
                if stage == move.call:
                    self._judge(move, error)
                else:
                    self._fail("exception", None if stage == MAKING else move, error=error)
                return
            self._judge(move, None, seen)
            return

    def follow(self, legs: list[Trail]) -> bool:
        """Take a path again. What it compared before is compared only where it could vary."""
        if not self.start(compare=len(legs) == 1 or len(legs[0].kept) > 1):
            return False
        pulse, driver, last = self.rig.channel.pulse, self.driver, legs[-1]
        for leg in legs[1:]:
            move = leg.move
            assert move is not None
            if leg.certain and leg is not last:
                pulse[TICKS] += 1
                pulse[WHERE], pulse[WHAT] = self.trail.kept[0], move.call
                try:
                    if (result := move.take(driver)) is not None:
                        settled(result)
                except BaseException as error:
                    return self._judge(move, error) and False
                self.trail = leg
            elif not self.step(move) or self.trail.kept != leg.kept:
                return False
        return True

    def close(self) -> None:
        try:
            if (close := getattr(self.driver, "close", None)) is not None:
                self.driver = None
                beat(self.rig.channel.pulse, self.trail.kept[0], CLOSING)
                settled(close())
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            fault = Fault("exception", self.trail, self.restored, error=error, closing=True)
            self.fault = self.fault or fault

    def _close_after(self, move: Move, target: int) -> bool:
        """Close a driver that has made one move. The trace of a fault in that has the move."""
        start = self.trail
        self.trail = Trail((target,), start, move, True)
        self.close()
        self.trail = start
        return self.fault is None

    def _twins(self, state: int, read: list[str]) -> list[int]:
        """What the code neither shows nor reads, it may have chosen in its own way."""
        graph = self.rig.graph
        own, places = (
            graph.states[state],
            [graph.variables.index(n) for n in graph.variables if n in read],
        )
        alike = (each for each in self.rig.twins[state] if each != state)
        return [each for each in alike if all(graph.states[each][at] == own[at] for at in places)]

    def _judge(self, move: Move, error: BaseException | None, seen: Look | None = None) -> bool:
        """The general case: several states, several results, a refusal or a fault."""
        rig, kept = self.rig, self.trail.kept
        graph, rules, looks = rig.graph, rig.rules, rig.observer.looks
        edges = [edge for state in kept for edge in rules[state].get(move, ())]
        disabled = [state for state in kept if move not in rules[state]]
        # Where the spec disables a call and no refusal is demanded, the code may do anything.
        free = [state for state in disabled if not rules.forbids(state, move)]
        refused = isinstance(error, move.refusals)
        self.sure &= all(graph.first[state] >= 0 for state in disabled)
        if error is not None:
            if not (refused and disabled):
                error = _undecided(move, error) if free and not refused else error
                return self._fail("refused" if refused else "exception", move, error=error)
            try:
                seen = rig.observer.read(self.driver.state())
            except BaseException as another:
                return self._fail("exception", move, error=another)
        taken = (
            [] if refused else [edge for edge in edges if looks[graph.edge_target[edge]] == seen]
        )
        stayed = [state for state in (disabled if refused else free) if looks[state] == seen]
        tally = rig.channel.tally
        if not edges and not free:
            tally.refusals += [(state, move.call) for state in kept]
        if not taken and not stayed:
            kind: Kind = "changed" if refused else "state" if edges else "accepted"
            return self._fail(kind, move, seen, error)
        tally.checked += rules.tested(move, taken)
        if len(taken) < len(edges):
            tally.passed_over += rules.tested(move, edges)
        after = dict.fromkeys([*(graph.edge_target[edge] for edge in taken), *stayed])
        self.trail = Trail(tuple(after), self.trail, move)
        return True

    def _fail(
        self,
        kind: Kind,
        move: Move | None = None,
        seen: Look | None = None,
        error: BaseException | None = None,
    ) -> bool:
        if isinstance(error, KeyboardInterrupt):
            raise error
        if kind == "exception" and isinstance(error, NotImplementedError):
            kind = "unimplemented"
        rules, kept = self.rig.rules, self.trail.kept
        if move and not self.sure:
            self.rig.channel.tally.unjudged.append((kept[0], move.call))
        else:
            edges = [edge for state in kept for edge in rules[state].get(move, ())] if move else []
            self.fault = Fault(kind, self.trail, self.restored, move, edges, seen, error)
        return False


def _undecided(move: Move, error: BaseException) -> BaseException:
    """An exception from a call that only hidden variables enable may be the code's refusal."""
    if not isinstance(error, Exception) or isinstance(error, NotImplementedError):
        return error
    return Unreadable(
        f"{move.method} raises {tracebacks.describe(error)}, and whether the spec allows the call"
        " there depends on what state() leaves out",
        location=tracebacks.origin(error),
        fix="if that is how the code refuses it, add it to `rejects`; or give more of the state",
    )
