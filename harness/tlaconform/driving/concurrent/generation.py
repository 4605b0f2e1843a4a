"""Choosing scenarios: first small ones of each sort, then larger ones at random."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, combinations_with_replacement, islice, permutations
from random import Random

from tlaconform.drivers.moves import Move
from tlaconform.driving.concurrent.conflicts import conflicts
from tlaconform.driving.concurrent.history import distinct_moves
from tlaconform.driving.concurrent.scenarios import Scenario, scenario_of
from tlaconform.driving.concurrent.trials import Trials
from tlaconform.driving.strategies.schedule import Prelude

_STATES_FOR_PAIRS, _MOVES_FOR_PAIRS = 150, 10
_STATES_FOR_RARE_METHODS = 50_000
_MOST_EXTRA_CALLS, _ATTEMPTS = 3, 5
_REFUSAL_SHARE, _RELATED_SHARE = 0.2, 0.4


class ScenarioSource:
    """The same seed gives the same scenarios."""

    def __init__(self, trials: Trials, most_threads: int, random: Random) -> None:
        self._trials, self._most_threads, self._random = trials, most_threads, random
        self._context, self._rules = trials.context, trials.context.rules
        graph = self._context.graph
        self._states = [state for state in graph.routes.order if graph.is_explored(state)]
        by_depth = defaultdict(list)
        for state in self._states:
            by_depth[graph.routes.depth[state]].append(state)
        self._by_depth = [*by_depth.values()]
        self._telling_starts: list[Prelude] = []
        """Those in which a new sort of pair was found, such as a buffer with one free place."""
        self.has_offered_all_outlines = False

    def small_scenarios(self) -> Iterator[Scenario]:
        """A pair of calls for each way in which two actions can meet, and what a third may add.

        Those that differ from an earlier one only in their details come last.
        """
        woken, outlines, similar = set[tuple[str, str]](), set[object](), list[Scenario]()
        twins: dict[str, Scenario] = {}
        for pair in self._pairs():
            if (outline := _outline_of(pair)) in outlines:
                similar.append(pair)
            elif started := self._started(pair):
                outlines.add(outline)
                yield started
            if pair.threads[0] == pair.threads[1] and not _idleness(pair):
                twins.setdefault(pair.threads[0][0].method, pair)
            for (waiter,), (waker,) in permutations(pair.threads):
                if (waiter.method, waker.method) not in woken and _wakes(pair, waker, waiter):
                    woken.add((waiter.method, waker.method))
                    yield from filter(None, map(self._started, self._wakeups(pair, waiter, waker)))
        drafts = chain(self._conflicts(), self._triples(twins.values()))
        yield from filter(None, map(self._started, filter(None, drafts)))
        self.has_offered_all_outlines = True
        yield from filter(None, map(self._started, similar))

    def _conflicts(self) -> Iterator[Scenario | None]:
        if self._most_threads > 1:
            for state, threads in conflicts(self._rules, self._states, self._random):
                yield scenario_of(self._context, _draft(state), threads)

    def _triples(self, twins: Iterable[Scenario]) -> Iterator[Scenario | None]:
        """One call three times. What the first leaves behind may mislead the other two."""
        for pair in twins:
            (move,) = pair.threads[0]
            threads = [[move], [move], [move]] if self._most_threads > 2 else [[move], [move, move]]
            yield scenario_of(self._context, pair.start, threads)

    def _started(self, draft: Scenario) -> Scenario | None:
        """The same calls, with a way to their state. Only this runs the code, which may be slow."""
        start = self._trials.start_near(draft.start.state)
        if start and start not in self._telling_starts:
            self._telling_starts.append(start)
        return start and scenario_of(self._context, start, draft.threads)

    def _wakeups(self, pair: Scenario, waiter: Move, waker: Move) -> Iterator[Scenario]:
        """A call that overtakes the woken one, and two waiters with one or two wake-ups."""
        start = pair.start
        moves = self._moves(start.state)
        others = [waiter, *(move for move in moves if move.method == waiter.method)]
        for shapes in (
            ([[waiter], [waker, other]] for other in others),
            ([[waiter], [other], [waker]] for other in others),
            ([[waiter], [other], [waker, waker]] for other in others),
        ):
            fitting = (threads for threads in shapes if len(threads) <= self._most_threads)
            scenarios = (scenario_of(self._context, start, threads) for threads in fitting)
            yield from islice(filter(None, scenarios), 1)

    def _pairs(self) -> Iterator[Scenario]:
        if self._most_threads < 2 or not self._states:
            return
        nearest = self._states[: _STATES_FOR_PAIRS // 3]
        others = (self._random_state() for _ in range(_STATES_FOR_PAIRS - len(nearest)))
        sorts = set()
        sample = dict.fromkeys([*nearest, *others])
        for start in map(_draft, chain(sample, self._states_of_rare_methods(sample))):
            pairs = combinations_with_replacement(self._some_moves(start.candidates[0]), 2)
            scenarios = (scenario_of(self._context, start, [[a], [b]]) for a, b in pairs)
            for scenario in sorted(filter(None, scenarios), key=_idleness):
                if (sort := _sort_of(scenario)) not in sorts:
                    sorts.add(sort)
                    yield scenario

    def _states_of_rare_methods(self, sample: Iterable[int]) -> Iterator[int]:
        """For each method that the sample never enables, the nearest state that does."""
        missing = {move.method for move in self._rules.move_of_call if move and move.is_enabled}
        missing -= {move.method for state in sample for move in self._rules.table(state)}
        for state in self._states[:_STATES_FOR_RARE_METHODS]:
            if not missing:
                return
            if rare := missing.intersection(move.method for move in self._rules.table(state)):
                missing -= rare
                yield state

    def random_scenario(self) -> Scenario | None:
        """Each has its own favourite actions, so that some have many calls of one kind."""
        random = self._random
        if self._telling_starts and random.random() < 0.5:
            start: Prelude | None = random.choice(self._telling_starts)
        else:
            start = self._trials.start_near(self._random_state()) if self._states else None
        if start is None:
            return None
        count = max(random.randint(1, self._most_threads), random.randint(1, self._most_threads))
        count = max(count, min(2, self._most_threads))
        extra = random.choices(range(count), k=random.randint(0, _MOST_EXTRA_CALLS))
        weights: dict[str, float] = defaultdict(lambda: random.random() + 0.1)
        threads: dict[int, list[Move]] = {}
        scenario = None
        for thread in [*range(count), *extra]:
            for _ in range(_ATTEMPTS):
                states = [*scenario.excerpt.visible] if scenario else start.candidates
                move = self._random_move(random.choice(states), weights, threads)
                longer = threads | {thread: [*threads.get(thread, ()), move]} if move else {}
                if longer and (found := scenario_of(self._context, start, [*longer.values()])):
                    threads, scenario = longer, found
                    break
        return scenario if len(threads) >= min(2, self._most_threads) else None

    def _random_state(self) -> int:
        """Most states are deep, so every other one is chosen by its depth."""
        random = self._random
        return random.choice(
            random.choice(self._by_depth) if random.random() < 0.5 else self._states
        )

    def _moves(self, state: int) -> list[Move]:
        return [move for move in self._context.world.events(state) if move.method]

    def _some_moves(self, state: int) -> list[Move]:
        moves = self._moves(state)
        if len(moves) <= _MOVES_FOR_PAIRS:
            return moves
        shuffled = self._random.sample(moves, len(moves))
        one_of_each = [*{move.method: move for move in shuffled}.values()]
        return [*dict.fromkeys([*one_of_each, *shuffled])][:_MOVES_FOR_PAIRS]

    def _random_move(
        self, state: int, weights: dict[str, float], threads: dict[int, list[Move]]
    ) -> Move | None:
        random, moves, enabled = self._random, self._moves(state), self._rules.table(state)
        if random.random() > _REFUSAL_SHARE:
            moves = [move for move in moves if move in enabled or move.blocks] or moves
        if not moves:
            return None
        methods = [*dict.fromkeys(move.method for move in moves)]
        (method,) = random.choices(methods, [weights[name] for name in methods])
        moves = [move for move in moves if move.method == method]
        if random.random() < _RELATED_SHARE:  # calls about one key meet most often
            used = {key for made in threads.values() for move in made for key in move.touches}
            moves = [move for move in moves if not used.isdisjoint(move.touches)] or moves
        return random.choice(moves)


def _draft(state: int) -> Prelude:
    """Stands for a driver in a state, while only the spec is asked."""
    return Prelude(state, False, (), ((state,),), True)


def _wakes(pair: Scenario, waker: Move, waiter: Move) -> bool:
    """Whether one call of a pair must wait at first, and the other enables it."""
    excerpt, moves = pair.excerpt, distinct_moves(pair.threads)
    start, waiting = excerpt.starts[0], moves.index(waiter)
    targets = (edge.target for edge in excerpt.edges_of(start, moves.index(waker)))
    must_wait = waiter.blocks and not excerpt.edges_of(start, waiting)
    return must_wait and any(excerpt.edges_of(target, waiting) for target in targets)


def _idleness(pair: Scenario) -> int:
    """How many of the calls change nothing at first. Those seldom race."""
    start, moves = pair.excerpt.starts[0], distinct_moves(pair.threads)
    edges = (pair.excerpt.edges_of(start, moves.index(move)) for (move,) in pair.threads)
    return sum(all(edge.target == start for edge in own) for own in edges)


def _results_in(pair: Scenario) -> int:
    """How many different results the calls may have. A mix-up shows only if there are several."""
    return len({step.result for step in pair.excerpt.steps} - {None})


def _outline_of(pair: Scenario) -> object:
    """Which methods meet, where the spec enables each, and whether they share a key or a result."""
    (one,), (other,) = pair.threads
    excerpt, moves = pair.excerpt, distinct_moves(pair.threads)
    start = excerpt.starts[0]
    enabled = {(moves[e.call].method, e.edge.source == start) for e in excerpt.steps if e.call >= 0}
    is_related = not set(one.touches).isdisjoint(other.touches)
    return frozenset([one.method, other.method]), frozenset(enabled), is_related, _results_in(pair)


def _sort_of(pair: Scenario) -> object:
    """Which methods meet, which of their arguments are equal, and how each affects the other."""
    moves, excerpt = [move for thread in pair.threads for move in thread], pair.excerpt
    args = [arg for move in moves for arg in move.args]
    start, visible = excerpt.starts[0], excerpt.visible
    changed = {n for shown in visible.values() for n in shown if shown[n] != visible[start][n]}
    steps = sorted(
        (e.call, e.edge.source == start, e.edge.source == e.edge.target) for e in excerpt.steps
    )
    methods, sizes = tuple(move.method for move in moves), (len(visible), _results_in(pair))
    return methods, tuple(map(args.index, args)), frozenset(changed), tuple(steps), sizes
