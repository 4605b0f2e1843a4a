"""A probe: a step, and then the calls that show whether it left the hidden variables right."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator

from tlaconform.driving.context import DriverContext
from tlaconform.driving.loop import Strategy
from tlaconform.driving.session import Session
from tlaconform.driving.strategies.probe_plan import OPEN_CHOICE, OUT_OF_TIME, ProbePlan
from tlaconform.judging.gap import Gap, Reason
from tlaconform.worlds.events import Event, Run


def probes(
    context: DriverContext, plan: ProbePlan, states: Iterable[int], deadline: float = math.inf
) -> Iterator[Probe]:
    """The probes of the steps from some states. If they leave a step in doubt, that is logged."""
    doubt, gaps = plan.doubt, context.channel.log.gaps
    for state in states:
        for moves in plan.by_source.get(state, ()):
            if time.monotonic() > deadline:
                gaps.append(Gap(Reason.UNPROBED, OUT_OF_TIME))
                return
            yield (probe := Probe(plan, context.shortest_run(state).then(*moves)))
            if probe.has_lost_track:
                doubt = OPEN_CHOICE
    if doubt:
        gaps.append(Gap(Reason.UNPROBED, doubt))


class Probe(Strategy[Session]):
    """Makes fixed moves, for as long as it is certain what the code must do with them."""

    has_lost_track = False

    def __init__(self, plan: ProbePlan, run: Run) -> None:
        self._plan, self.start, self._moves = plan, run.start, run.moves

    def events(self, session: Session) -> Iterator[Event]:
        for move in self._moves:
            is_certain = self._plan.behave_alike(session.candidates)
            if not (is_certain and session.context.rules.can_judge(session.candidates, move)):
                self.has_lost_track = True
                return
            yield move
