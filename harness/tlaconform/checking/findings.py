"""From a session's fault to a finding: grouped with its like, and with the shortest trace."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace

from tlaconform.checking.mismatch import INIT, Mismatch, trace_text
from tlaconform.checking.session import Fault, Rig, Session, Trail
from tlaconform.checking.tally import Channel, Finding, selector
from tlaconform.drivers import tracebacks
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observer import Unreadable
from tlaconform.errors import TlaconformError
from tlaconform.statespace.calls import Step, Valuation, locate
from tlaconform.statespace.graph import Graph
from tlaconform.values.compare import Difference, differences
from tlaconform.values.model import Opaque, function
from tlaconform.values.show import show

_Comparison = tuple[list[Valuation], list[Difference]]
"""What the spec allows, nearest to what the code shows first, and how that one differs."""
_ALLOWED_SHOWN = 5
_RESULTS_COMPARED = 200
_SHRUNK_PER_GROUP = 3
_SHRINK_ATTEMPTS = 150


def step_text(graph: Graph, state: int, move: Move) -> str:
    """What a selector is made from. It does not depend on how TLC numbered things."""
    return f"{move.step({}).text()} {show(function(graph.valuation(state)))}"


def shortest_trail(rig: Rig, state: int) -> Trail:
    graph = rig.graph
    start, edges = graph.routes.path(state)
    trail = Trail((start,))
    for edge in edges:
        trail = Trail((graph.edge_target[edge],), trail, rig.rules.own[graph.edge_call[edge]])
    return trail


def incomparable(found: list[Difference]) -> TlaconformError | None:
    """The error if two values differ only where TLC gives no more than a name, such as `Nat`."""
    if found and all(isinstance(each.expected, Opaque) for each in found):
        return TlaconformError(
            f"cannot compare {found[0].path}: TLC cannot list {show(found[0].expected or ())}",
            fix="make it finite in the model; or leave it out with --ignore",
        )
    return None


class Findings:
    """Those of one batch."""

    def __init__(self, rig: Rig, files: Mapping[str, str], batch: int) -> None:
        self._rig, self._files, self._batch = rig, files, batch
        # Retries are not counted, so that the counts do not depend on the search for a short trace.
        self._quiet = replace(rig, channel=Channel(pulse=rig.channel.pulse))
        self._best: dict[Hashable, tuple[int, ...]] = {}
        self._shrunk: Counter[Hashable] = Counter()
        self._compared: tuple[Fault | None, _Comparison] = None, ([], [])

    def end(self, session: Session) -> None:
        """Close a session, and report its fault."""
        session.close()
        if session.fault:
            self.report(session.fault)

    def report(self, fault: Fault) -> None:
        rig, move = self._rig, fault.move
        group, source = self._group(fault), self._source(fault)
        place = source, move.call if move else -1
        if move and not self._error(fault):
            edges = rig.rules.tested(move, list(fault.edges))
            rig.channel.tally.failed += edges
            if not fault.edges:
                rig.channel.tally.refusals.append(place)
                rig.channel.tally.failed_refusals.append(place)
            if fault.kind == "state" and len({rig.graph.edge_target[e] for e in edges}) == 1:
                rig.channel.tally.checked += edges
        best = self._best.get(group)
        if best and best < (rig.graph.routes.depth[source], *place):
            return rig.channel.report(Finding(group, place))
        short, alone = (fault, True) if fault.restored else self._shortened(fault, group, source)
        mismatch = self._mismatch(short, alone)
        length = len(mismatch.trace) - bool(move)
        rank = (length, mismatch.source, place[1], fault.restored, self._batch)
        self._best[group] = min(rank, best or rank)
        example: Mismatch | TlaconformError = mismatch
        if error := self._error(short):
            detail = f"after {trace_text(mismatch.trace)}"
            where = error.location or mismatch.location
            example = TlaconformError(error.message, location=where, detail=detail, fix=error.fix)
        return rig.channel.report(Finding(group, place, rank, example))

    def _error(self, fault: Fault) -> TlaconformError | None:
        """What kept the two sides from being compared."""
        if isinstance(fault.error, Unreadable):
            return fault.error
        if self._rig.graph.sets_as_sequences and isinstance(
            fault.error, TypeError | AttributeError
        ):
            return TlaconformError(
                f"the code may have got a tuple for a set: {tracebacks.describe(fault.error)}",
                location=tracebacks.origin(fault.error),
                fix="give the spec with --spec, and TLC will tell sets from sequences;"
                " or give the suite a `spec`",
            )
        return incomparable(self._closest(fault)[1])

    def _source(self, fault: Fault) -> int:
        kept = fault.trail.kept
        return next((state for state in kept if fault.move in self._rig.rules[state]), kept[0])

    def _group(self, fault: Fault) -> Hashable:
        if error := self._error(fault):
            return "error", error.fix
        action = fault.move.frame.name if fault.move else (fault.closing, fault.restored)
        found = self._closest(fault)[1] if fault.kind != "accepted" else []
        return fault.kind, action, found[0].pattern if found else type(fault.error).__name__

    def _closest(self, fault: Fault) -> _Comparison:
        if self._compared[0] is not fault:
            self._compared = fault, self._compare(fault)
        return self._compared[1]

    def _compare(self, fault: Fault) -> _Comparison:
        observer, targets = self._rig.observer, self._rig.graph.edge_target
        stays = not fault.edges or fault.kind == "changed"
        states = fault.trail.kept if stays else [targets[edge] for edge in fault.edges]
        looks = dict.fromkeys(tuple(observer.looks[each]) for each in states[:_RESULTS_COMPARED])
        allowed = [observer.valuation(list(look)) for look in looks]
        if fault.seen is None:
            return allowed, []
        actual = observer.valuation(fault.seen)

        def found(expected: Valuation) -> list[Difference]:
            return [d for name in actual for d in differences(expected[name], actual[name], name)]

        if len(allowed) > 1:
            allowed.sort(key=lambda each: len(found(each)))
        return allowed, found(allowed[0])

    def _shortened(self, fault: Fault, group: Hashable, source: int) -> tuple[Fault, bool]:
        """The fault by a shorter path, and whether the shortest path to its state shows it."""
        legs, shortest = fault.trail.legs(), shortest_trail(self._rig, source).legs()
        if _moves(legs) == _moves(shortest) and legs[0].kept[0] == shortest[0].kept[0]:
            return fault, True
        if again := self._retry(shortest, fault, group):
            return again, True
        self._shrunk[group] += 1
        attempts = _SHRINK_ATTEMPTS if self._shrunk[group] <= _SHRUNK_PER_GROUP else 0
        candidates = _without_a_loop(legs)
        for _ in range(attempts):
            if (shorter := next(candidates, None)) is None:
                break
            if again := self._retry(shorter, fault, group):
                fault, candidates = again, _without_a_loop(again.trail.legs())
        return fault, False

    def _retry(self, legs: list[Trail], fault: Fault, group: Hashable) -> Fault | None:
        rules = self._rig.rules
        with closing(Session(self._quiet, legs[0].kept[0])) as session:
            going = session.start()
            for move in filter(None, [*_moves(legs), fault.move]):
                kept = session.trail.kept
                known = any(move in rules[each] or rules.forbids(each, move) for each in kept)
                going = going and known and session.step(move)
        again = session.fault
        return again if again and self._group(again) == group else None

    def _mismatch(self, fault: Fault, alone: bool) -> Mismatch:
        rig, graph, move = self._rig, self._rig.graph, fault.move
        source = self._source(fault)
        trail = fault.trail
        if fault.restored:  # the way to the restored state is the spec's, not the code's
            legs = trail.legs()
            trail = shortest_trail(rig, legs[0].kept[0])
            for leg in legs[1:]:
                trail = replace(leg, before=trail)
        start, steps = self._steps(trail, source)
        allowed, found = self._closest(fault)
        if move:
            fitting = (graph.edge_target[edge] for edge in fault.edges)
            closest = [*allowed[0].values()]
            after = next((s for s in fitting if rig.observer.looks[s] == closest), source)
            steps.append(move.step(graph.valuation(after), disabled=not fault.edges))
        last = steps[-1] if steps and (move or fault.closing) else Step(INIT)
        action = graph.actions.get(last.action)
        making = "restore" if fault.restored else "__init__"
        return Mismatch(
            kind=fault.kind,
            action=last.action,
            args=last.args,
            function=move.method if move else "close" if fault.closing else making,
            location=locate(action.module, action.line, self._files) if action else None,
            differences=tuple(found),
            allowed=tuple(allowed[:_ALLOWED_SHOWN]),
            actual=None if fault.seen is None else rig.observer.valuation(fault.seen),
            exception=tracebacks.describe(fault.error) if fault.error is not None else "",
            traceback=tracebacks.cut(fault.error) if fault.error is not None else "",
            initial=graph.valuation(start),
            trace=tuple(steps),
            restored=fault.restored,
            source=source,
            selector=selector(last.action, step_text(graph, source, move))
            if move and alone
            else "",
        )

    def _steps(self, trail: Trail, state: int) -> tuple[int, list[Step]]:
        """One behaviour of the spec that explains the trail and ends in this state."""
        graph, rules = self._rig.graph, self._rig.rules
        steps = []
        while trail.before is not None and trail.move is not None:
            leading = (
                each
                for each in trail.before.kept
                if any(graph.edge_target[e] == state for e in rules[each].get(trail.move, ()))
            )
            before = next(leading, None)
            steps.append(trail.move.step(graph.valuation(state), disabled=before is None))
            state, trail = state if before is None else before, trail.before
        return state, steps[::-1]


def _moves(legs: list[Trail]) -> list[Move | None]:
    return [leg.move for leg in legs[1:]]


def _without_a_loop(legs: list[Trail]) -> Iterator[list[Trail]]:
    """The path with each of its loops left out in turn, the longest first."""
    visits: dict[tuple[int, ...], list[int]] = {}
    loops = []
    for end, leg in enumerate(legs):
        earlier = visits.setdefault(leg.kept, [])
        loops += [(start, end) for start in dict.fromkeys(earlier[:1] + earlier[-3:])]
        earlier.append(end)
    for start, end in sorted(loops, key=lambda loop: loop[0] - loop[1]):
        yield legs[: start + 1] + legs[end + 1 :]
