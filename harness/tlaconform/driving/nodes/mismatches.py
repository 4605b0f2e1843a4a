"""From a failed run of nodes to the record that the reports show, whatever has judged it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tlaconform.drivers import tracebacks
from tlaconform.driving.nodes.runs import NodeRunner, Trial
from tlaconform.driving.nodes.watcher import Watcher
from tlaconform.errors import TlaconformError
from tlaconform.judging.evidence import NodeRun, Sighting
from tlaconform.judging.facts import View
from tlaconform.judging.mismatch import NEXT, Mismatch
from tlaconform.scheduling.network.packets import name_of
from tlaconform.scheduling.timeline import Entry


def mismatch_of(runner: NodeRunner, trial: Trial, found_after: int) -> Mismatch | TlaconformError:
    """It is an error if the node that has raised may only lack a server."""
    referee, error = trial.referee, trial.referee.error
    start, counts = runner.graph.valuation(trial.strategy.start.state), trial.schedule.counts
    run = NodeRun(
        ids=tuple(runner.ids),
        start=start,
        last_node=None if referee.last_node is None else runner.ids[referee.last_node],
        schedule=str(trial.schedule),
        crashes=counts.crashes,
        switches=counts.switches,
        stalls=tuple(referee.stalls.values()),
        faults=trial.schedule.faults,
        found_after=found_after,
    )
    mismatch = Mismatch(
        kind="unimplemented" if isinstance(error, NotImplementedError) else "exception",
        action=NEXT,
        function=referee.error_in or "node",
        initial=start,
        exception=tracebacks.describe(error) if error else "",
        traceback=tracebacks.cut(error) if error else "",
        selector=run.schedule,
        node_run=run,
    )
    if error and (port := referee.scene.network.refused.get(referee.last_node)):
        return TlaconformError(
            f"a node raises after it connects to {name_of(port.address)},"
            " which is not in `servers`, and on which no node listens",
            location=tracebacks.origin(error),
            detail=mismatch.exception,
            fix=f"if that is a server for tests, add servers = [{port.address!r}] to the driver",
        )
    return runner.judge.completed(mismatch, trial)


def forbidding(mismatch: Mismatch, referee: Watcher, count: int | None) -> Mismatch:
    """The mismatch with the last so many sights as what no run may show; or else with all."""
    assert mismatch.node_run is not None
    forbidden = tuple(sightings(referee, count or len(referee.sights)))
    run = replace(
        mismatch.node_run,
        ends_in_crash_step=referee.sights[-1].is_crash,
        forbidden=forbidden,
        is_forbidden_anywhere=count is not None,
    )
    return replace(mismatch, node_run=run)


def sightings(referee: Watcher, count: int) -> list[Sighting]:
    """The last so many sights of a run, without those that show nothing new."""
    found: list[Sighting] = []
    for number, sight in enumerate(referee.sights[-count:]):
        is_crash = sight.is_crash and number > 0
        sighting = Sighting(referee.facts.valuation(sight.shown), sight.node if is_crash else None)
        found += [sighting] * (is_crash or not found or found[-1].shown != sighting.shown)
    return found


def told(
    referee: Watcher,
    steps: Mapping[int, Sequence[Entry]],
    *,
    with_news: bool,
    wrong: View = frozenset(),
) -> Iterator[Entry]:
    """The events, each followed by what it changes and by the `steps` for its end's position.

    The last one first shows the facts that are `wrong`, though they may not be new.
    """
    timeline, done, text = referee.timeline, 0, referee.facts.text
    news = {position: text(view) for position, view in referee.news.items() if with_news}
    if wrong and with_news:
        others = referee.news.get(len(timeline), wrong) - wrong
        news[len(timeline)] = ", ".join(filter(None, [text(wrong), text(others)]))
    for position in sorted({*steps, *news, len(timeline)}):
        event, done = timeline[done:position], position
        ending = event[-1:] if _ends_after_effect(event) else []
        yield from event[: len(event) - len(ending)]
        if news.get(position):
            lane = next((e.thread for e in reversed(event) if e.thread.startswith("node ")), "")
            yield from [Entry(lane, "shows", text=news[position])] * bool(lane)
        yield from steps.get(position, ())
        yield from ending if position < len(timeline) else ()


def _ends_after_effect(event: Sequence[Entry]) -> bool:
    """Then the steps belong beside the effect, and not beside the wait that follows it."""
    return (
        len(event) > 1
        and event[-1].what in ("waits", "ends")
        and event[-2].what in ("sends", "does")
    )
