"""A state space that asks a running TLC about each state when it is first needed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from tlaconform.actions.machine import Machine
from tlaconform.explore.evaluator import Evaluator
from tlaconform.explore.labels import Labels, as_real_step
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.statespace.space import Edge, Expression, StateSpace
from tlaconform.syntax.config import CHECK_KEYWORDS
from tlaconform.tlc.focus import NO_FOCUS, Focus
from tlaconform.tlc.guesses import Guess
from tlaconform.tlc.link import NO_LIMIT, Steps
from tlaconform.values.model import Value

BOUNDS = (*CHECK_KEYWORDS, "CONSTRAINT", "ACTION_CONSTRAINT")
"""The entries of a config that say which states there may be, whatever the order of the search."""


class LiveSpace(StateSpace):
    """All that it has learnt is in `graph`. A method that asks TLC may raise a `TlcError`."""

    def __init__(self, machine: Machine, evaluator: Evaluator, most_initial: int) -> None:
        model = machine.model
        self.evaluator, self.link = evaluator, evaluator.link
        self.origin = machine.origin("sampled", [*machine.notices, *evaluator.notices])
        self.variables, self.actions = model.variables, machine.actions
        self.constants = evaluator.constants()
        self._has_offers = machine.offers
        self.ignored: tuple[str, ...] = ()
        """The first state that is found stands for all that differ from it only in these."""
        self.goes_beyond_constraints = False
        self._start_graph()
        self.labels = Labels[int](machine, self._builder, self.link.values.__getitem__)
        with self._asking():
            self._tell_reads(machine)
            initial = self.link.initial_states(most_initial)
        for state in initial:
            self._builder.start(state)
        self.knows_all_initial_states = len(initial) < most_initial
        if not initial:
            raise machine.no_initial_state()

    @classmethod
    @contextmanager
    def opened(
        cls,
        machine: Machine,
        *,
        keywords: Iterable[str] = (),
        expressions: Iterable[Expression] = (),
        most_initial: int = NO_LIMIT,
        timeout: float | None = None,
        is_long: bool = False,
    ) -> Iterator[Self]:
        """The state space of a machine, under those entries of its config that `keywords` name.

        It can evaluate the `expressions`, and knows disabled calls if the machine has `offers`.
        """
        evaluator = Evaluator(
            machine.model,
            expressions,
            machine=machine,
            keywords=keywords,
            timeout=timeout,
            is_long=is_long,
        )
        with evaluator:
            yield cls(machine, evaluator, most_initial)

    def _tell_reads(self, machine: Machine) -> None:
        """Most steps leave the variables of a costly invariant alone."""
        model = machine.model
        for name in model.config.names("INVARIANT"):
            binding = model.binding_of(name)
            if binding and (read := model.variables_in([binding])) is not None:
                self.link.set_reads(name, [at for at, v in enumerate(self.variables) if v in read])

    def _start_graph(self) -> None:
        self.graph = Graph(self.origin, self.variables, self.constants, self.actions)
        self.graph.has_disabled_calls = self._has_offers
        self.calls, self.initial = self.graph.calls, self.graph.initial
        self._builder = Builder(self.graph)
        self._value_numbers: dict[int, int] = {}
        """For the link's number of a variable's value, the graph's."""
        self._admitted: set[int] = set()

    def values_of(self, state: int) -> tuple[Value, ...]:
        return self.graph.values_of(state)

    def is_explored(self, state: int) -> bool:
        """Whether the state is within the constraints, so that TLC tells its edges."""
        return state in self._admitted

    def edges_from(self, state: int) -> list[Edge]:
        is_wanted = state in self._admitted or self.goes_beyond_constraints
        if is_wanted and not self.graph.is_explored(state):
            steps = self.ask_steps(state)
            self._rename_false_stutters(steps)
            self.add(steps)
        return self.graph.edges_from(state)

    def follow(
        self, asked: Iterable[tuple[int, Focus, Guess]]
    ) -> list[tuple[int, Steps, list[int]]]:
        """What `Link.follow` gives. These steps are not put in the graph."""
        with self._asking():
            return self.link.follow(asked)

    def set_witnesses(self, values: Sequence[Value]) -> None:
        with self._asking():
            self.link.set_witnesses(values)

    def forget(self, kept: Iterable[int]) -> None:
        """Free the memory of all states but some, which are numbered from 0 in their order.

        All other numbers, of calls and labels too, lose their meaning. No state is explored then.
        """
        with self._asking():
            self.link.forget(kept, [*map(self.variables.index, self.ignored)])
            self._start_graph()
            self.labels.restart(self._builder)

    def restart(self, ignored: Sequence[str]) -> None:
        """Forget all states and find the initial ones again, with other variables `ignored`."""
        self.ignored = tuple(ignored)
        self.forget(())
        with self._asking():
            self.initial += self.link.initial_states()

    def disabled_calls(self, state: int) -> tuple[int, ...]:
        self.edges_from(state)
        return self.graph.disabled_calls(state)

    def evaluate(
        self,
        expression: Expression,
        state: int,
        target: int | None = None,
        arguments: Sequence[Value] = (),
    ) -> Value:
        after = () if target is None else self.values_of(target)
        return self.evaluator.value(expression, arguments, self.values_of(state), after)

    @property
    def is_whole(self) -> bool:
        """Whether TLC has been asked about every state that it has found within the constraints."""
        return self._admitted.issubset(self.graph.explored_states)

    def search(self, limit: int = NO_LIMIT) -> Iterator[None]:
        """Explore so many states breadth first, and pause whenever the graph has grown."""
        with self.evaluator.explaining():
            for found in self.link.search(limit):
                self._learn_states()
                for steps in found:
                    self.labels.add_state(*steps)
                yield

    def ask_steps(
        self, state: int, labels: Iterable[int] | None = None, focus: Focus = NO_FOCUS
    ) -> Steps:
        """Ask TLC about a state once more. With `RandomElement` it may find other steps."""
        with self._asking():
            return self.link.steps(state, labels, focus)

    def add(self, steps: Steps) -> None:
        """Put a state's steps in the graph."""
        self.labels.add_state(*steps)

    def _rename_false_stutters(self, steps: Steps) -> None:
        for call, target in zip(self.labels.taken_calls(steps.labels), steps.targets, strict=True):
            if self.calls[call].optional and target != steps.state:
                self.labels.rename(call, as_real_step(self.calls[call]))

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            with self.evaluator.explaining():
                yield
        finally:
            self._learn_states()

    def _learn_states(self) -> None:
        """The link and the graph both number states in the order in which TLC finds them."""
        link, numbers = self.link, self._value_numbers
        for each in dict.fromkeys(link.new_states):
            if each not in numbers:
                numbers[each] = self._builder.value(link.values[each])
        columns = [map(numbers.__getitem__, link.new_states)] * len(self.variables)
        self._builder.new_states([*zip(*columns, strict=True)])
        link.new_states.clear()
        self._admitted.update(link.admitted)
        link.admitted.clear()


live_space = LiveSpace.opened
