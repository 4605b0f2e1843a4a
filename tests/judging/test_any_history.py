"""On random specs and histories, the search agrees with brute force."""

import random
from collections import Counter
from itertools import combinations, product
from typing import NamedTuple

from tlaconform.drivers.observation import Observation
from tlaconform.judging.internal import InternalSteps
from tlaconform.judging.judge import Rules
from tlaconform.judging.search import PartialOrder, Search
from tlaconform.statespace.space import Edge

STATES, CALLS, INTERNAL = range(6), range(3), 3
ERROR = ValueError()


class RandomRules(Rules):
    """A state shows whether it is odd. Each edge has a result of its own, or none."""

    def __init__(self, chance, *, forbidding=1.0):
        calls = [*CALLS, INTERNAL] if chance.random() < 0.5 else CALLS
        pairs = [*product(STATES, calls)]
        self.results = {
            Edge(0, state, call, target): chance.choice([None, None, 0, 1])
            for state, call in pairs
            for target in chance.sample(STATES, chance.choice([0, 0, 1, 1, 1, 2]))
        }
        self.edges = {pair: [] for pair in product(STATES, [*CALLS, INTERNAL])}
        for edge in self.results:
            self.edges[edge.source, edge.call].append(edge)
        self.forbidden = {pair for pair in pairs if chance.random() < forbidding}
        if INTERNAL in calls:
            self.internal = InternalSteps(lambda state: self.edges_of(state, INTERNAL), len(STATES))

    def edges_of(self, state, call):
        return self.edges[state, call]

    def forbids(self, state, call):
        return (state, call) in self.forbidden

    def may_wait(self, call):
        return call == 0

    def fitting(self, shown, states):
        return [state for state in states if shown in (None, state % 2)]

    def result_of(self, call, edge):
        return self.results[edge]

    def giving(self, result, call, edges):
        return [edge for edge in edges if self.results[edge] in (None, result)]

    def call_of(self, edge):
        return edge


class Entry(NamedTuple):
    number: int
    call: int
    observation: Observation


def random_entry(chance, number):
    shown = chance.choice([None, None, 0, 1])
    if chance.random() < 0.2:
        observation = Observation(shown, error=ERROR, is_refusal=True)
    else:
        observation = Observation(shown, chance.choice([0, 1]))
    return Entry(number, chance.choice(CALLS), observation)


class RandomOrder(PartialOrder):
    """A position is the set of the numbers of the entries that have gone."""

    def __init__(self, chance):
        self.length = chance.randint(0, 6)
        self.entries = [random_entry(chance, number) for number in range(self.length)]
        self.optional = [random_entry(chance, -1 - at) for at in range(chance.choice([0, 0, 1, 2]))]
        self.precedes = [p for p in combinations(range(self.length), 2) if chance.random() < 0.5]

    def depth(self, gone):
        return len(gone)

    def ready(self, gone):
        blocked = {later for earlier, later in self.precedes if earlier not in gone}
        return sorted({*range(self.length)} - gone - blocked)

    def advance(self, gone, number):
        return self.entries[number], gone | {number}

    def ready_optional(self, gone, taken):
        return [index for index in range(len(self.optional)) if not taken >> index & 1]


def with_internal_steps(rules, states):
    targets = {edge.target for state in states for edge in rules.edges_of(state, INTERNAL)}
    return states if targets <= states else with_internal_steps(rules, states | targets)


def states_after(rules, states, entry):
    """What an entry means, written without `judge`."""
    seen, ends = entry.observation, set()
    for state in with_internal_steps(rules, states):
        edges = rules.edges_of(state, entry.call)
        if not seen.is_refusal:
            ends |= {edge.target for edge in rules.giving(seen.result, entry.call, edges)}
        elif not edges:
            ends.add(state)
    return {*rules.fitting(seen.state, with_internal_steps(rules, ends))}


def states_by_position(rules, order, starts):
    """Where the spec may be after each set of entries, by trying every order of them."""
    found = {}

    def go_on(gone, optional, states):
        if states:
            found.setdefault(gone, set()).update(with_internal_steps(rules, states))
            for number in order.ready(gone):
                go_on(gone | {number}, optional, states_after(rules, states, order.entries[number]))
            for entry in optional:
                others = [other for other in optional if other is not entry]
                go_on(gone, others, states_after(rules, states, entry))

    go_on(frozenset(), order.optional, {*starts})
    return found


def assert_is_an_explanation(rules, order, starts, end):
    steps = end.order()
    numbers = [step.entry.number for step in steps if step.entry and step.entry.number >= 0]
    assert sorted(numbers) == [*range(order.length)]
    assert all(numbers.index(one) < numbers.index(other) for one, other in order.precedes)
    state = end.state
    for _, entry, edge, _ in reversed(steps):
        if edge:
            assert (edge.target, edge.call) == (state, entry.call if entry else INTERNAL)
            state = edge.source
        else:
            assert entry.observation.is_refusal and not rules.edges_of(state, entry.call)
    assert state in starts


def test_the_search_finds_the_ends_or_the_furthest_failures_that_trying_every_order_finds():
    chance, verdicts = random.Random(0), Counter()
    for _ in range(400):
        rules, order, starts = RandomRules(chance), RandomOrder(chance), chance.sample(STATES, 2)
        expected = states_by_position(rules, order, starts)
        search = Search(rules, order)
        ends = [*search.explanations(frozenset(), starts)]
        assert {end.state for end in ends} == expected.get(frozenset(range(order.length)), set())
        for end in ends:
            assert_is_an_explanation(rules, order, starts, end)
        furthest = search.furthest()
        assert len(furthest.position) == max(map(len, expected))
        assert {*furthest.candidates} == expected[furthest.position]
        for number in order.ready(furthest.position):
            assert furthest.judge(order.entries[number]).kind
        verdicts[bool(ends), bool(rules.internal)] += 1
    assert len(verdicts) == 4 and min(verdicts.values()) >= 30
