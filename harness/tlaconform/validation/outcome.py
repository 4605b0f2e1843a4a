"""What the search through a run has come to, and where it stopped if it found no explanation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from tlaconform.errors import TlaconformError
from tlaconform.explore.failures import TlcError
from tlaconform.judging.mismatch import Mismatch
from tlaconform.judging.search import Furthest
from tlaconform.validation.attempt import Stopped
from tlaconform.validation.demands import Demands
from tlaconform.validation.diagnosis import Diagnosis, Finding, initial_finding
from tlaconform.validation.lines import Line, Log
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.missing_values import MissingValues, Outgrowth, witness_notices
from tlaconform.validation.order import Position
from tlaconform.validation.reductions.reducer import SoundReducer
from tlaconform.validation.results import MOST_CANDIDATES, Explained, Waiting
from tlaconform.validation.search import LogSearch, explained
from tlaconform.validation.undecided import Undecided

_MOST_LINES_OF_A_LOG = 10
"""Of the calls in one log that overlap, no more are explained."""
_STATES_TO_DIAGNOSE, _STATES_IF_UNDECIDED = 1000, 40
"""How many states a diagnosis may find by internal steps. Without a verdict, time may be up."""


@dataclass
class Outcome:
    order: list[Explained]
    """An explanation, or else a longest order that was found."""
    agrees: bool = False
    has_started: bool = False
    """Though the run does not agree, some initial state fits it."""
    undecided: TlaconformError | None = None
    findings: list[Finding] = field(default_factory=list)
    """Why the order goes no further."""
    waiting: list[Waiting] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    part: int = 0
    """If the order is that of a part of the run, how many lines the part has."""
    outgrowth: Outgrowth | None = None
    lists_all_calls: bool = True
    is_blurred: bool = False
    """The reductions may have kept the search from a longer order, or from some of the state."""


def outcome_of_stop(
    stop: Stopped, rules: LogRules, demands: Demands, logs: Sequence[Log], *, is_part: bool
) -> Outcome:
    search, error = stop
    furthest = search.furthest(_STATES_IF_UNDECIDED if error else MOST_CANDIDATES)
    if furthest is None and error:
        return Outcome([], undecided=error)
    if furthest is None:
        lines = [log.initial for log in logs if log.initial]
        findings = [initial_finding(rules, demands, lines, logs[0].file)]
        steps = [line for log in logs for line in log.steps]
        calls = {line.call: line for line in reversed(steps)}.values()
        outgrowth = MissingValues(rules, (), ()).outgrowth(rules.space.initial[0], calls, steps)
        return Outcome(
            [], findings=findings, outgrowth=outgrowth, is_blurred=bool(rules.space.ignored)
        )
    outcome = Outcome(explained(furthest.end), has_started=True, undecided=error)
    outcome.part = len(search.order.lines) if is_part else 0
    is_partial = is_part or bool(rules.space.ignored)
    outcome.is_blurred = is_partial or search.reducer.has_left_out_steps
    outcome.lists_all_calls = not (is_partial or error or rules.space.link.unlisted)
    try:
        rules.limit_internal_steps(_STATES_IF_UNDECIDED if error else _STATES_TO_DIAGNOSE)
        diagnosis = Diagnosis(rules, demands, furthest, lists_other_calls=outcome.lists_all_calls)
        _diagnose(outcome, diagnosis, search, furthest, logs)
        if not error:
            _look_for_missing_values(outcome, rules, search, furthest.end.state, logs)
    except TlcError as failure:
        if not error and failure.failure.kind != "timeout":
            raise
        outcome.undecided = error or Undecided.out_of_time(search.limits.seconds)
    if is_partial and isinstance(search.reducer, SoundReducer):
        _leave_out_the_rest(outcome, search.reducer)
    outcome.notices += violation_notices(
        [search], outcome.findings, is_constrained=rules.is_constrained
    )
    outcome.notices += witness_notices(rules)
    if isinstance(outcome.undecided, Undecided):
        _say_how_far(outcome.undecided, search, furthest)
    return outcome


def violation_notices(
    searches: Iterable[LogSearch], findings: Sequence[Finding] = (), *, is_constrained: bool = False
) -> Iterator[str]:
    violated = {name for search in searches for name in search.violated}
    if others := violated - {finding.mismatch.invariant for finding in findings}:
        yield f"other explanations are ruled out by {', '.join(sorted(others))}"
    if findings and violated and is_constrained:
        yield (
            "a run may leave the CONSTRAINT; if an invariant holds only within it, use a"
            " config without that invariant, or --no-invariants"
        )


def _diagnose(
    outcome: Outcome,
    diagnosis: Diagnosis,
    search: LogSearch,
    furthest: Furthest[Position, Line],
    logs: Sequence[Log],
) -> None:
    """A call that is merely disabled comes last, since it may only be waiting for another."""
    order, position = search.order, furthest.position
    heads, tried = order.heads(position), search.reducer.ready_lines(position)
    free = {heads[chain].file for chain in order.ready(position)}
    shown: list[Line] = []
    for log in logs:
        shown += [line for line in tried if line.file == log.file][:_MOST_LINES_OF_A_LOG]
        waiting = [line for line in heads.values() if line.file == log.file]
        if waiting and log.file not in free:
            first = min(waiting, key=lambda line: line.number)
            obstacle = order.obstacle(position, first) or first
            outcome.waiting.append(Waiting(first.location, obstacle.location))
    for line in (line for line in tried if line in shown):
        finding = diagnosis.finding(line)
        can_go = finding.mismatch.kind == "invariant" and not finding.mismatch.invariant
        if not (can_go and outcome.undecided):
            outcome.findings.append(finding)
    outcome.findings.sort(key=lambda finding: finding.mismatch.kind == "accepted")
    outcome.notices += diagnosis.notices


def _look_for_missing_values(
    outcome: Outcome, rules: LogRules, search: LogSearch, state: int, logs: Sequence[Log]
) -> None:
    places = {finding.mismatch.location for finding in outcome.findings}
    blocked = [line for line in search.order.lines if line.location in places]
    missing = MissingValues(rules, [*search.tried.values()], outcome.findings)
    outcome.undecided = missing.never_shown(blocked)
    taken = {step.line.call for step in outcome.order if step.line}
    left = (line for call, line in search.tried.items() if call not in taken)
    outcome.outgrowth = missing.outgrowth(
        state, dict.fromkeys([*blocked, *left]), [e for log in logs for e in log.steps]
    )


def _leave_out_the_rest(outcome: Outcome, reducer: SoundReducer) -> None:
    """What the search has not followed would be shown with the values of another moment."""
    within = reducer.followed

    def narrowed(mismatch: Mismatch) -> Mismatch:
        alternatives = (
            each._replace(
                state=state, changed=tuple(name for name in each.changed if name in state)
            )
            for each in mismatch.alternatives
            for state in [within(each.state)]
        )
        return replace(
            mismatch,
            candidates=tuple(map(within, mismatch.candidates)),
            alternatives=tuple(alternatives),
            actual=mismatch.actual and within(mismatch.actual),
        )

    outcome.findings = [
        each._replace(mismatch=narrowed(each.mismatch)) for each in outcome.findings
    ]
    outcome.notices.append("states are shown without the parts that have no say in these lines")


def _say_how_far(error: Undecided, search: LogSearch, furthest: Furthest[Position, Line]) -> None:
    places = [line.location for line in search.reducer.ready_lines(furthest.position)]
    deepest, length = search.frontier.deepest, search.order.length
    error.detail = f"the spec explains an order of {deepest:,} of {length:,} steps"
    if places:
        error.detail += f", after which comes {' or '.join(map(str, places[:5]))}"
        error.location = places[0]
