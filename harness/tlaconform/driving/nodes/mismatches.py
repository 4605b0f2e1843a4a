"""From a failed run of nodes to the record that the reports show."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from tlaconform.drivers import tracebacks
from tlaconform.driving.nodes.referee import Watcher
from tlaconform.driving.nodes.runs import NodeRunner, Trial
from tlaconform.errors import TlaconformError
from tlaconform.judging.evidence import NodeRun, Sighting
from tlaconform.judging.mismatch import INIT, NEXT, Mismatch, trace_text
from tlaconform.judging.node_runs import MOST_STEPS
from tlaconform.judging.node_search import Explanation
from tlaconform.scheduling.timeline import SPEC, Entry
from tlaconform.statespace.calls import Step, call_text, locate
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.mirror import MirrorGraph
from tlaconform.statespace.space import Edge


def mismatch_of(
    runner: NodeRunner, trial: Trial, files: Mapping[str, str], found_after: int
) -> Mismatch:
    """Its trace explains the run as far as that can be, and goes on to the nearest state."""
    graph, referee = runner.graph, trial.referee
    start = trial.strategy.start.state
    explained = referee.explanation or Explanation(start, (), start)
    crashes, _, switches = trial.schedule.counts
    ending = runner.explainer.forbidden_ending(referee.sights) if referee.refusal else None
    forbidden = sightings(referee, ending or len(referee.sights)) if referee.refusal else []
    run = NodeRun(
        ids=tuple(runner.ids),
        start=graph.valuation(start),
        last_node=None if referee.last_node is None else runner.ids[referee.last_node],
        ends_in_crash_step=referee.refusal is not None and referee.sights[-1].is_crash,
        schedule=str(trial.schedule),
        forbidden=tuple(forbidden),
        is_forbidden_anywhere=ending is not None,
        crashes=crashes,
        switches=switches,
        stalls=tuple(referee.stalls.values()),
        found_after=found_after,
    )
    mismatch = Mismatch(
        kind="exception",
        action=NEXT if referee.explanation else INIT,
        function=referee.error_in or "node",
        initial=graph.valuation(explained.start),
        trace=_steps(graph, chain(*explained.hops)),
        source=explained.end,
        selector=run.schedule,
        timeline=tuple(_timeline(graph, referee, explained)),
        node_run=run,
    )
    if (error := referee.error) is None:
        return _with_nearest_state(runner, trial, mismatch, files)
    return replace(
        mismatch,
        kind="unimplemented" if isinstance(error, NotImplementedError) else "exception",
        exception=tracebacks.describe(error),
        traceback=tracebacks.cut(error),
    )


def sightings(referee: Watcher, count: int) -> list[Sighting]:
    """The last so many sights of a run, without those that show nothing new."""
    found: list[Sighting] = []
    for number, sight in enumerate(referee.sights[-count:]):
        is_crash = sight.is_crash and number > 0
        sighting = Sighting(referee.facts.valuation(sight.shown), sight.node if is_crash else None)
        found += [sighting] * (is_crash or not found or found[-1].shown != sighting.shown)
    return found


def undecided(runner: NodeRunner, trial: Trial) -> TlaconformError:
    """The error for a run that the search could neither explain nor refuse."""
    refusal = trial.referee.refusal
    assert refusal is not None
    doubt = "they may have gone through a state that TLC did not explore"
    fix = "give the nodes less work than the config's CONSTRAINT allows; or loosen that"
    if runner.graph.origin.extent != "complete" and not isinstance(runner.graph, MirrorGraph):
        fix = "let TLC follow the code, with --budget SECONDS"
    if refusal.doubt == "bound":
        limit = runner.explainer.rules.internal.limit
        doubt = (
            f"over {limit:,} steps in a row, or a search of over {MOST_STEPS:,}, might explain it"
        )
        fix = "have state() or node_state() give more variables; or raise --max-internal"
    steps = _steps(runner.graph, chain(*refusal.nearest.hops[:-1]))
    return TlaconformError(
        f"undecided: the nodes show what no known behaviour does, but {doubt}",
        detail=f"after {trace_text(steps)}\nthe run is --only {trial.schedule}",
        fix=fix,
    )


def _with_nearest_state(
    runner: NodeRunner, trial: Trial, mismatch: Mismatch, files: Mapping[str, str]
) -> Mismatch:
    graph, referee = runner.graph, trial.referee
    assert referee.refusal is not None
    nearest, shown = referee.refusal.nearest, referee.sights[-1].shown
    allowed, actual = runner.facts.sides(shown, nearest.end)
    steps = _steps(graph, nearest.hops[-1])
    if referee.explanation and not steps:
        steps = (Step(NEXT, state=graph.valuation(nearest.end)),)
    action = graph.actions.get(steps[-1].action) if steps else None
    return replace(
        mismatch,
        kind="state" if referee.explanation else "init",
        action=action.name if action else mismatch.action,
        args=steps[-1].args if steps else (),
        location=locate(action.module, action.line, files) if action else None,
        differences=tuple(runner.facts.differences(shown, nearest.end)),
        allowed=(allowed,),
        actual=actual,
        initial=graph.valuation(nearest.start),
        trace=mismatch.trace + steps,
        steps_taken=len(steps),
        timeline=(*mismatch.timeline, Entry(SPEC, "explains", text="no step explains this")),
    )


def _steps(graph: Graph, edges: Iterator[Edge] | Sequence[Edge]) -> tuple[Step, ...]:
    calls = ((graph.calls[edge.call], graph.valuation(edge.target)) for edge in edges)
    return tuple(Step(*call.action, state=state, call=call) for call, state in calls)


def _timeline(graph: Graph, referee: Watcher, explained: Explanation) -> Iterator[Entry]:
    """The events, each followed by the steps of the spec that explain it."""
    done = 0
    for position, hop in zip(referee.positions, explained.hops, strict=False):
        if not hop:
            continue
        event = referee.timeline[done:position]
        has_ending = len(event) > 1 and event[-1].what in ("waits", "ends")
        done = position - (has_ending and event[-2].what in ("sends", "does"))
        yield from event[: len(event) - (position - done)]
        for edge in hop:
            yield Entry(SPEC, "takes", text=call_text(*graph.calls[edge.call].action, 40))
    rest = referee.timeline[done:]
    has_ending = (
        len(rest) > 1 and rest[-1].what in ("waits", "ends") and rest[-2].what in ("sends", "does")
    )
    yield from rest[: len(rest) - has_ending]
