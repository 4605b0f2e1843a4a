"""The word with which `--only` repeats concurrent calls.

It has the form `schedule@STATE/BEFORE/THREAD/THREAD:CHOICES`. States and calls go by digests of
their text, so it does not depend on how TLC numbered them.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from tlaconform.drivers.moves import Move
from tlaconform.driving.concurrent.scenarios import Scenario, scenario_of
from tlaconform.driving.concurrent.trials import Trials
from tlaconform.driving.context import DriverContext
from tlaconform.driving.part import SCHEDULE, digest, state_digest
from tlaconform.errors import TlaconformError
from tlaconform.scheduling.choosers import Schedule

_CALLS = r"[0-9a-f.]"
_FORM = re.compile(
    rf"{SCHEDULE}@(?P<restored>r?)(?P<state>[0-9a-f]+)/(?P<before>{_CALLS}*)"
    rf"(?P<threads>(?:/{_CALLS}+){{1,10}}):(?P<choices>(?:\d{{1,9}}=-?\d{{1,9}}(?:,|$))*)"
)
_MOST_STATES = 5000


def selector_of(context: DriverContext, scenario: Scenario, schedule: Schedule) -> str:
    start = scenario.start
    calls = (".".join(map(_move_digest, moves)) for moves in (start.moves, *scenario.threads))
    choices = ",".join(f"{point}={option}" for point, option in schedule)
    state = "r" * start.is_restored + state_digest(context.graph.valuation(start.state))
    return f"{SCHEDULE}@{state}/{'/'.join(calls)}:{choices}"


def selected(trials: Trials, selector: str) -> tuple[Scenario, Schedule] | None:
    """What a selector names. None if the calls before the concurrent ones fail."""
    context, graph = trials.context, trials.context.graph
    unknown = TlaconformError(
        "--only names a schedule that this model does not have",
        fix="give it what a mismatch of this revision prints",
    )
    if not (parts := _FORM.fullmatch(selector)):
        raise unknown
    is_restored = bool(parts["restored"]) and context.world.can_restore
    states = graph.explored_states if is_restored else graph.initial
    state = next((e for e in states if state_digest(graph.valuation(e)) == parts["state"]), None)
    before = [*filter(None, parts["before"].split("."))]
    threads = [thread.split(".") for thread in parts["threads"].split("/")[1:]]
    wanted = {*before, *(word for digests in threads for word in digests)}
    if state is None or len(moves := _moves_near(context, state, wanted)) < len(wanted):
        raise unknown
    if not (start := trials.start_after(state, is_restored, [moves[word] for word in before])):
        return None
    if not (scenario := scenario_of(context, start, [[moves[e] for e in t] for t in threads])):
        raise unknown
    pairs = re.findall(r"(\d+)=(-?\d+)", parts["choices"])
    return scenario, tuple((int(point), int(option)) for point, option in pairs)


def _moves_near(context: DriverContext, start: int, wanted: set[str]) -> dict[str, Move]:
    """The moves with these digests. A growing graph knows one only once a state has offered it."""
    rules, found = context.rules, dict[str, Move]()
    queue, seen = [start], {start}
    for state in queue:
        known: Iterable[Move | None] = [
            *rules.all_moves(state),
            *rules.move_of_call * (state == start),
        ]
        found |= {d: move for move in known if move and (d := _move_digest(move)) in wanted}
        if len(found) == len(wanted) or len(seen) > _MOST_STATES:
            break
        edges = (edge for move in found.values() for edge in rules.table(state).get(move, ()))
        queue += (new := sorted({edge.target for edge in edges} - seen))
        seen.update(new)
    return found


def _move_digest(move: Move) -> str:
    return digest(move.step({}).text(), 6)
