"""The way into this package for logs: deciding whether the spec allows a logged run of the code."""

from __future__ import annotations

import gc
import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import NamedTuple

from tlaconform.actions.machine import Machine
from tlaconform.checking.check import Options, Progress
from tlaconform.checking.results import SuiteResult
from tlaconform.driving.declared import declared_by
from tlaconform.errors import TlaconformError
from tlaconform.explore.failures import TlcError
from tlaconform.explore.live import LiveSpace, live_space
from tlaconform.judging.mismatch import Mismatch
from tlaconform.judging.search import Furthest
from tlaconform.project.model import Model
from tlaconform.project.settings import DEFAULT_TIMEOUT
from tlaconform.project.suite import Suite
from tlaconform.statespace.origin import Origin
from tlaconform.syntax.config import CHECK_KEYWORDS
from tlaconform.validation.demands import Demands
from tlaconform.validation.diagnosis import Diagnosis, Finding, initial_finding
from tlaconform.validation.doubts import refuse_doubtful_agreement, refuse_unclear_exceptions
from tlaconform.validation.lines import Line
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.offers import Offers
from tlaconform.validation.order import Order, Position
from tlaconform.validation.ordering import order_of
from tlaconform.validation.reading import as_steps, late_initial_lines, read_logs
from tlaconform.validation.results import (
    MOST_CANDIDATES,
    Explained,
    LogCount,
    LogSuiteResult,
    Validation,
    Waiting,
)
from tlaconform.validation.search import DEFAULT_MAX_STATES, Bounds, LogNode, LogSearch
from tlaconform.validation.timed_order import TimedOrder
from tlaconform.validation.undecided import Undecided
from tlaconform.why.explain import explain

_OBJECTS_BETWEEN_COLLECTIONS = 30_000
_SECONDS_TO_START = 30.0
"""TLC gets this long, however small a budget is."""
_SECONDS_WITHOUT_TIMES, _STATES_WITHOUT_TIMES = 10.0, 20_000
"""The bounds of the second search, which only adds a note to a disagreement."""
_ONLY_TIMES = (
    "only the times rule this run out: the spec allows an order in which each log keeps its own."
    " That may be the fault, or a step was recorded after its effects had left the node (record it"
    " before it sends or unlocks, or record it as a `call`), or the clocks differ (give --skew)"
)
_MOST_LINES_OF_A_LOG = 10
"""Of the calls in one log that overlap, no more are explained."""


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Python would spend a quarter of the time on searching a long log's lines for cycles."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@_collecting_rarely()
def validate_logs(suite: Suite, progress: Progress | None = None) -> Validation:
    """Hold a suite's logs against its spec. What cannot be decided is a `TlaconformError`."""
    return _Run(suite, progress or (lambda *_: None)).validation()


def check_logs(suite: Suite, options: Options) -> SuiteResult:
    """The same as one suite among others. Errors and Ctrl-C end up in the result."""
    start = time.monotonic()
    try:
        found = validate_logs(suite, options.progress)
    except TlaconformError as error:
        result = SuiteResult(suite=suite, errors=[error])
    except KeyboardInterrupt:
        interruption = TlaconformError("interrupted: the logs are undecided")
        result = SuiteResult(suite=suite, errors=[interruption], interrupted=True)
    else:
        result = LogSuiteResult(suite=suite, validation=found, notices=[*found.notices])
        result.mismatches = [*found.mismatches]
        result.transitions, result.checked = found.lines, found.checked
    result.seconds = time.monotonic() - start
    return result


class _Outcome(NamedTuple):
    origin: Origin
    end: LogNode | None
    """Where a longest order ends."""
    findings: list[Finding]
    """Why it goes no further, if it leaves lines."""


class _Run:
    """One validation: the logs are read as it is made, and `validation` decides them."""

    def __init__(self, suite: Suite, progress: Progress) -> None:
        if suite.settings is None:
            raise TlaconformError(f"{suite.name} has no spec", fix='add spec = "..."')
        self._model = model = Model(replace(suite.settings, cases=None))
        self._machine = Machine(model, offers=True, narrows=True, declarations=declared_by(suite))
        self._reading = read_logs(suite, self._machine, progress)
        self._logs, self._notices = self._reading.logs, self._reading.notices
        refuse_unclear_exceptions(self._lines())
        self._initial_lines = [log.initial for log in self._logs if log.initial]
        self._order, self._skew = order_of(self._logs, suite.skew), suite.skew
        self._demands = Demands(self._machine, invariants=suite.invariants)
        self._notices += self._gaps(suite)
        limits = filter(None, (suite.budget, model.settings.timeout))
        seconds = min(limits, default=DEFAULT_TIMEOUT)
        max_states = model.settings.max_states or DEFAULT_MAX_STATES
        self._bounds, self._progress = Bounds(seconds, max_states), progress
        self._max_internal = suite.max_internal
        self._waiting: list[Waiting] = []

    def validation(self) -> Validation:
        machine, model = self._machine, self._model
        offers = Offers(machine, self._lines())
        origin, end, findings = self._quick_outcome(offers) or self._outcome(offers, self._demands)
        if not findings:
            offers.refuse_unknown_calls()
            refuse_doubtful_agreement(self._reading)
            self._refuse_late_initial_lines()
        if findings and machine.random_operators:
            raise TlaconformError(
                "this line cannot be decided:"
                f" TLC follows only some outcomes of {machine.random_operators[0]}",
                location=findings[0].mismatch.location,
                fix="let the spec choose with \\E, so that TLC follows every outcome",
            )
        if findings and self._agrees_without_times():
            self._notices.append(_ONLY_TIMES)
        order = self._explained(end) if end else []
        given = {part.variable for line in self._lines() for part, _ in line.state}
        return Validation(
            logs=self._counts(order if findings else None),
            module=model.spec.root.name,
            tool=model.tlc.description,
            hidden=tuple(name for name in model.variables if name not in given),
            notices=tuple(dict.fromkeys([*origin.notices, *self._notices])),
            order=tuple(order),
            has_other_orders=len(self._order.chains) + len(self._order.optional) > 1,
            mismatches=self._with_broken_rules(findings) if findings else (),
            waiting=tuple(self._waiting),
        )

    def _with_broken_rules(self, findings: Sequence[Finding]) -> tuple[Mismatch, ...]:
        answers = explain(self._model, [finding.question for finding in findings])
        return tuple(
            replace(finding.mismatch, why=why, is_of_log=True)
            for finding, why in zip(findings, answers, strict=True)
        )

    def _quick_outcome(self, offers: Offers) -> _Outcome | None:
        """The outcome if TLC, checking the demands as it finds states, meets no violation.

        That is the usual case, and it saves a question for each state.
        """
        if not self._demands.are_tlcs_own:
            return None
        start = time.monotonic()
        try:
            return self._outcome(offers, None)
        except TlcError as error:
            if not error.is_about_spec:
                raise
        self._bounds = replace(self._bounds, spent=time.monotonic() - start)
        self._waiting.clear()
        return None

    def _outcome(self, offers: Offers, demands: Demands | None) -> _Outcome:
        with self._space(() if demands else CHECK_KEYWORDS) as space:
            rules = LogRules(space, self._machine, self._max_internal, offers.note)
            end, findings = self._search(rules, demands)
        return _Outcome(space.origin, end, findings)

    def _space(self, keywords: Sequence[str] = ()) -> AbstractContextManager[LiveSpace]:
        timeout = self._model.settings.timeout or max(self._bounds.seconds, _SECONDS_TO_START)
        expressions = self._demands.expressions
        return live_space(
            self._machine, keywords=keywords, expressions=expressions, timeout=timeout
        )

    def _initial_states(self, rules: LogRules) -> Sequence[int]:
        initial: Sequence[int] = rules.space.initial
        for line in self._initial_lines:
            initial = rules.fitting(line.state, initial)
        return initial

    def _agrees_without_times(self) -> bool:
        """Whether a short search finds an order once no time orders one log against another."""
        order = self._order
        if not isinstance(order, TimedOrder) or len({chain.file for chain in order.chains}) < 2:
            return False
        seconds = min(self._bounds.seconds, _SECONDS_WITHOUT_TIMES)
        bounds = Bounds(seconds, _STATES_WITHOUT_TIMES)
        try:
            return self._has_explanation(order_of(self._logs, math.inf), bounds)
        except (Undecided, TlcError):
            return False

    def _refuse_late_initial_lines(self) -> None:
        """Such a line may be meant as the state at its time, so the run must agree that way too."""
        if not (late := late_initial_lines(self._logs)):
            return
        order = order_of(as_steps(late, self._logs), self._skew)
        if not self._has_explanation(order, self._bounds):
            raise TlaconformError(
                "the run agrees if this line is the initial state, but not if it is the state at"
                " its time",
                location=late[0].location,
                detail="\n".join(f"the cause may also be {line.location}" for line in late[1:]),
                fix='add "action": "Init" for the first, or "action": "UNCHANGED" for the second',
            )

    def _has_explanation(self, order: Order, bounds: Bounds) -> bool:
        with self._space() as space:
            rules = LogRules(space, self._machine, self._max_internal)
            search = LogSearch(rules, order, self._demands, bounds, self._progress)
            return search.run(self._initial_states(rules)) is not None

    def _search(
        self, rules: LogRules, demands: Demands | None
    ) -> tuple[LogNode | None, list[Finding]]:
        """Where a longest order ends, and why it goes no further if it leaves lines."""
        search = LogSearch(rules, self._order, demands, self._bounds, self._progress)
        try:
            if end := search.run(self._initial_states(rules)):
                self._note_violations(search, [])
                return end, []
        except Undecided as error:
            self._say_how_far(error, search)
            raise
        rules.space.link.renew_timeout()
        if not (furthest := search.furthest(MOST_CANDIDATES)):
            lines, file = self._initial_lines, self._logs[0].file
            return None, [initial_finding(rules, self._demands, lines, file)]
        findings = self._findings(rules, furthest)
        self._note_violations(search, findings)
        return furthest.end, findings

    def _note_violations(self, search: LogSearch, findings: Sequence[Finding]) -> None:
        reported = {finding.mismatch.invariant for finding in findings}
        if others := search.violated.keys() - reported:
            self._notices.append(f"other explanations are ruled out by {', '.join(sorted(others))}")
        if findings and search.violated and self._model.config.names("CONSTRAINT"):
            self._notices.append(
                "a run may leave the CONSTRAINT; if an invariant holds only within it, use a"
                " config without that invariant, or --no-invariants"
            )

    def _findings(self, rules: LogRules, furthest: Furthest[Position, Line]) -> list[Finding]:
        """A call that is merely disabled comes last, since it may only be waiting for another."""
        order, position = self._order, furthest.position
        diagnosis = Diagnosis(rules, self._demands, furthest)
        heads, ready = order.heads(position), order.next_lines(position)
        shown: list[Line] = []
        for log in self._logs:
            own = [line for line in ready if line.file == log.file]
            shown += own[:_MOST_LINES_OF_A_LOG]
            if not own and (waiting := [line for line in heads.values() if line.file == log.file]):
                first = min(waiting, key=lambda line: line.number)
                obstacle = order.obstacle(position, first) or first
                self._waiting.append(Waiting(first.location, obstacle.location))
        findings = [diagnosis.finding(line) for line in ready if line in shown]
        self._notices += diagnosis.notices
        return sorted(findings, key=lambda finding: finding.mismatch.kind == "accepted")

    def _say_how_far(self, error: Undecided, search: LogSearch) -> None:
        frontier, order = search.frontier, self._order
        error.detail = (
            f"the spec explains an order of {frontier.deepest:,} of {order.length:,} steps"
        )
        if furthest := search.furthest():
            places = [line.location for line in order.next_lines(furthest.position)]
            error.detail += f", after which comes {' or '.join(map(str, places[:5]))}"
            error.location = places[0] if places else None
        if any(declared.member == "internal" for declared in self._machine.declarations):
            error.add_hint_on_internal_steps()

    def _explained(self, end: LogNode) -> list[Explained]:
        steps = (Explained(step.entry, step.call) for step in end.order())
        return [*(Explained(line, None) for line in self._initial_lines), *steps]

    def _counts(self, order: Sequence[Explained] | None) -> tuple[LogCount, ...]:
        """Without an `order`, all lines are explained."""
        checked = Counter(step.line.file for step in order or () if step.line)
        totals = {log.file: len(log.lines) for log in self._logs}
        return tuple(
            LogCount(file, total, total if order is None else checked[file])
            for file, total in totals.items()
        )

    def _lines(self) -> Iterator[Line]:
        return (line for log in self._logs for line in log.lines)

    def _gaps(self, suite: Suite) -> Iterator[str]:
        """What a reader may take to have been checked, and was not."""
        parts = {part for line in self._lines() for part, _ in line.state}
        whole = {part.variable for part in parts if not part.keys}
        if partial := sorted({part.variable for part in parts} - whole):
            yield f"only parts of these variables are given: {', '.join(partial)}"
        untimed = [log.file for log in self._logs if not all(line.timing for line in log.steps)]
        if untimed and sum(bool(log.steps) for log in self._logs) > 1:
            which = f": {', '.join(untimed)}" if len(untimed) < len(self._logs) else ""
            yield f"lines without a time are ordered only within their log{which}"
        if suite.skew and not isinstance(self._order, TimedOrder):
            yield "the skew has no effect, as no line has a `time`, or a `start` and an `end`"
        if not suite.invariants and any(map(self._model.config.names, CHECK_KEYWORDS)):
            yield "the config's invariants and properties are not checked, as they are turned off"
        yield from self._demands.notices
