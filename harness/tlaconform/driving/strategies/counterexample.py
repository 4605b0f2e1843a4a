"""Taking the code along the path on which the spec violates one of its own invariants.

Code that follows the path has the spec's bug too. The evidence is what the code itself shows: the
values that make a conjunct of the invariant false. A hidden variable is no evidence, since the code
may well keep it within bounds. Nor is any other way in which the code differs from this spec.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tlaconform.driving.context import DriverContext
from tlaconform.driving.loop import Strategy
from tlaconform.driving.session import Session
from tlaconform.driving.trace import trace_through
from tlaconform.errors import Location
from tlaconform.judging.mismatch import INIT, Mismatch, Violation, differing
from tlaconform.statespace.calls import Valuation, call_text
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Edge
from tlaconform.values.compare import Difference
from tlaconform.values.show import show
from tlaconform.why.reasons import Why
from tlaconform.worlds.events import Event, Start

_DIFFERENCES_SHOWN = 4
_ATTEMPTS = 20
"""How many drivers may try, since code that chooses at random can miss the path by chance."""


class Counterexample(NamedTuple):
    """TLC's path to a violation, with all that it takes to replay it without TLC."""

    graph: Graph
    """The states of the path, and those nearby that a driver's state may stand for."""
    initial: int
    edges: Sequence[Edge]
    violations: Sequence[tuple[Violation, Why]]
    """One for each conjunct that is false at the end."""
    location: Location | None
    """Where the invariant is defined."""


class Departure(NamedTuple):
    """Why a counterexample says nothing against the code."""

    summary: str
    """A clause to follow "but"."""
    detail: str = ""
    fix: str = ""
    is_choice: bool = False
    """The code did something else that the spec allows, and may not do so the next time."""


class CounterexampleWalk(Strategy[Session]):
    """Makes the calls of the path. When it has ended, `outcome` says what that has shown.

    It goes on after the code has made another choice, which may have no bearing on the invariant.
    """

    outlasts_waits = True
    outcome: Mismatch | Departure

    def __init__(self, context: DriverContext, counterexample: Counterexample) -> None:
        self._context, self._counterexample = context, counterexample
        self.start = Start(counterexample.initial)
        self._where = "As it starts"
        self._outcome: Mismatch | Departure | None = None
        self._first_choice: Departure | None = None

    @classmethod
    def attempts(
        cls, context: DriverContext, counterexample: Counterexample
    ) -> Iterator[CounterexampleWalk]:
        for _ in range(_ATTEMPTS):
            yield (walk := cls(context, counterexample))
            if not (isinstance(walk.outcome, Departure) and walk.outcome.is_choice):
                return

    def events(self, session: Session) -> Iterator[Event]:
        context, rules = self._context, self._context.rules
        edges = self._counterexample.edges
        for number, edge in enumerate(edges, 1):
            call = context.graph.calls[edge.call]
            if not (rules.internal or edge.source in session.candidates):
                self._first_choice = self._other_choice(session, edge.source)
            self._where = f"At step {number} of {len(edges)}, {call_text(*call.action, 80)}"
            if context.declared.is_left_out(call):
                self._outcome = Departure(
                    f"the code never takes {call.action.name}", self._at("`never` names that step")
                )
                return
            if (move := rules.move_of_call[edge.call]) is None:  # an internal step
                continue
            if not rules.can_judge(session.candidates, move):
                self._outcome = self._other_choice(session, edge.source)
                return
            if rules.is_doubtful(session.candidates, move):
                detail = self._at("the code may be in a state that disables the call")
                self._outcome = self._unconfirmed(detail, context.observer.hidden)
                return
            yield move
        self._outcome = self._at_the_end(session, edges[-1].target if edges else self.start.state)

    def learn(self, session: Session) -> None:
        self.outcome = self._outcome or self._first_choice or self._disagreement(session)

    def _at_the_end(self, session: Session, end: int) -> Mismatch | Departure:
        observer, found = self._context.observer, self._counterexample.violations
        in_sight = [pair for pair in found if observer.shows_whole(pair[0].variables)]
        if not in_sight:
            unseen = [name for name in found[0][0].variables if not observer.shows_whole([name])]
            return self._unconfirmed(f"The false conjunct reads {', '.join(unseen)}.", unseen)
        for violation, why in in_sight:
            if not session.moves and set(violation.variables) <= {*self._context.world.given}:
                return Departure("that is in an initial state, which the driver is only given")
            if self._has_shown(session, violation):
                return self._mismatch(session, end, violation, why)
        return self._other_choice(session, end)

    def _has_shown(self, session: Session, violation: Violation) -> bool:
        if violation.before:  # with internal steps, two states in a row need not be one step apart
            is_one_step = session.moves and not self._context.rules.internal
            if not is_one_step or differing(violation.before, self._shown(session, -2)):
                return False
        return not differing(violation.after, self._shown(session))

    def _shown(self, session: Session, position: int = -1) -> Valuation:
        """What the code has shown there. All candidates have that in common."""
        observer = self._context.observer
        return observer.valuation(observer.visible[session.positions[position][0]])

    def _mismatch(self, session: Session, end: int, violation: Violation, why: Why) -> Mismatch:
        end = end if end in session.candidates else session.candidates[0]
        initial, steps = trace_through(session, end, [], [])
        mismatch = Mismatch(
            kind="invariant",
            action=INIT,
            function="__init__",
            location=self._counterexample.location,
            actual=self._shown(session),
            initial=self._context.graph.valuation(initial),
            trace=tuple(steps),
            steps_taken=len(steps),
            source=session.positions[-2][0] if steps else initial,
            invariant=violation.name,
            violation=violation,
            why=why,
        )
        if not steps:
            return mismatch
        last = steps[-1]
        return replace(mismatch, action=last.action, args=last.args, function=last.method)

    def _other_choice(self, session: Session, expected: int) -> Departure:
        """The first place at which the code has left the path, which is here if not earlier."""
        if self._first_choice:
            return self._first_choice
        found = differing(self._context.graph.valuation(expected), self._shown(session))
        sides = [*map(_sides, found[:_DIFFERENCES_SHOWN])] or ["the spec allows several results"]
        return Departure(
            "the code makes another choice on the way",
            self._at("; ".join(sides)),
            "to make the code go TLC's way, have the method take the choice as a parameter",
            is_choice=True,
        )

    def _disagreement(self, session: Session) -> Departure:
        """The walk has ended in an event that the spec does not allow, or that shows nothing."""
        what = "the code does something that cannot be judged"
        if failure := session.failure:
            mismatch = failure.mismatch
            sides = map(_sides, mismatch.differences[:_DIFFERENCES_SHOWN])
            what = ": ".join(filter(None, [mismatch.meaning, mismatch.exception, "; ".join(sides)]))
        return Departure("the code does not follow it there", self._at(what))

    def _unconfirmed(self, detail: str, unseen: Sequence[str]) -> Departure:
        fix = f"to see whether the code has this bug, have state() give all of {', '.join(unseen)}"
        return Departure(
            "the code does not show whether it does too", detail, fix if unseen else ""
        )

    def _at(self, what: str) -> str:
        return f"{self._where}: {what}."


def _sides(difference: Difference) -> str:
    values = difference.expected, difference.actual
    expected, actual = ("nothing" if value is None else show(value, 80) for value in values)
    return f"{difference.path} is {expected} in the spec, and {actual} in the code"
