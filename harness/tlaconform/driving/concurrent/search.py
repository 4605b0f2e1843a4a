"""The search for schedules on which concurrent calls disagree with the spec: when it ends, and
what it reports. `agenda.py` says what it tries.
"""

from __future__ import annotations

import inspect
import math
import re
import time
from collections.abc import Iterator
from random import Random

from tlaconform.drivers import tracebacks
from tlaconform.drivers.failures import UNAWAITABLE
from tlaconform.drivers.moves import Move
from tlaconform.driving.concurrent.agenda import Agenda, Runs
from tlaconform.driving.concurrent.distinct import KnownFailures
from tlaconform.driving.concurrent.generation import ScenarioSource
from tlaconform.driving.concurrent.history import History, distinct_moves
from tlaconform.driving.concurrent.mismatches import mismatch_of
from tlaconform.driving.concurrent.repetition import repeating_choosers
from tlaconform.driving.concurrent.selectors import selected
from tlaconform.driving.concurrent.shrinking import ScheduleShrinker
from tlaconform.driving.concurrent.trials import Trial, Trials
from tlaconform.driving.context import DriverContext
from tlaconform.driving.findings import FailureFinder
from tlaconform.driving.part import SCHEDULE, Part
from tlaconform.driving.session import Session, run_session
from tlaconform.driving.strategies.repeat import Repeat
from tlaconform.driving.work import Finding, UndecidedFailure
from tlaconform.errors import TlaconformError
from tlaconform.judging.gap import OLDER_THREADS, Gap, Reason
from tlaconform.judging.mismatch import Mismatch
from tlaconform.project.suite import Suite

DEFAULT_SCHEDULES, DEFAULT_SECONDS = 20_000, 20.0
_MOST_WITHOUT_NEWS = 200
"""A default run ends after so many schedules in a row that are equivalent to earlier ones."""
_SCHEDULES_AFTER_A_FAILURE, _SECONDS_AFTER_A_FAILURE = 300, 1.0
"""It looks for other failures for so long, or three times as long while pairs are untried."""
_SCHEDULES_TO_OVERLAP = 300
_MOST_MISSES = 500
"""After so many attempts in a row that judged nothing, the search gives up."""
_BATCH = 10**6
"""This batch number ranks a finding of the search behind those of the ordinary check."""
_OWNERSHIP = re.compile(r"acquir|releas|\b(un)?own(s|ed|er)?\b|\bh[eo]ld|\bunlock", re.IGNORECASE)
"""The words with which a lock refuses a thread that does not hold it."""


class ScheduleSearch:
    """Runs scenarios on many schedules, and shrinks and reports each different failure."""

    def __init__(self, context: DriverContext, suite: Suite, part: Part) -> None:
        self._context, self._suite, self._part = context, suite, part
        self._finder = FailureFinder(context, context.channel, _BATCH)
        self._trials, self._log = Trials(self._finder), context.channel.log
        random = Random(f"{suite.seed} {part.shard}")
        self._agenda = Agenda(ScenarioSource(self._trials, suite.concurrent or 1, random), random)
        self._known, self._reports_made = KnownFailures(), 0
        self._last_failure: tuple[int, float] | None = None
        """The number of schedules, and the instant, at which the last new one was reported."""
        self._count, self._has_overlapped = 0, False
        self._methods: set[str] = set()
        """The methods that have been called beside another call."""
        self._harmless_errors: set[str] = set()
        """The exceptions that have turned out to be no sign of a race."""

    def run(self, seconds: float | None) -> None:
        """Without a budget's `seconds` or the option `schedules`, both defaults hold."""
        self._context.start_budget(seconds or math.inf)
        most = self._suite.schedules or (math.inf if seconds else DEFAULT_SCHEDULES)
        self._is_default = not (seconds or self._suite.schedules)
        seconds = seconds or (math.inf if self._suite.schedules else DEFAULT_SECONDS)
        self._most, self._seconds, self._started = most, seconds, time.monotonic()
        self._require_a_fit_driver()
        if self._part.only:
            self._search(self._one_scenario())
        else:
            self._search(self._agenda.runs(lambda: self._spent() >= 0.5))
        self._context.channel.heartbeat.rest()
        if self._context.world.has_unscheduled_threads:
            self._log.gaps.append(OLDER_THREADS)
        if not (self._reports_made or self._finder.has_any):
            self._say_what_was_not_compared()

    def _say_what_was_not_compared(self) -> None:
        if not self._count and self._context.is_late:
            message = "no concurrent calls were compared: the time ran out first"
            self._report(TlaconformError(message, fix="give it more with --budget"))
        elif not self._count:
            self._report(_nothing_concurrent())
        elif self._part.only:
            return
        elif self._cannot_overlap():
            self._report(_only_plain_methods())
        elif left := sorted({move.method for move in self._bound_moves()} - self._methods):
            why = (
                "a call is made only if no order disables it, or it is under `rejects` or `blocks`"
            )
            if not self._agenda.has_tried_each_sort:
                why = self._what_ran_out()
            subject = f"concurrent calls of {', '.join(left)}: none was made, as {why}"
            self._log.gaps.append(Gap(Reason.UNSCHEDULED, subject))
        elif not self._agenda.has_tried_each_sort:
            subject = f"some pairs of concurrent calls, as {self._what_ran_out()}"
            self._log.gaps.append(Gap(Reason.UNSCHEDULED, subject))

    def _what_ran_out(self) -> str:
        if self._count >= self._most:
            return "the schedules ran out first; raise --schedules"
        return "the time ran out first; give it more with --budget"

    def _bound_moves(self) -> Iterator[Move]:
        return (move for move in self._context.rules.move_of_call if move and move.method)

    def _require_a_fit_driver(self) -> None:
        context = self._context
        if context.binder.cancels and not context.world.is_async:
            names = ", ".join(sorted(context.binder.cancels))
            message = f"`cancels` names {names}, and only an `async` method can be cancelled"
            raise TlaconformError(message, fix="leave `cancels` out")
        if context.graph.walks and context.graph.origin.extent != "complete":
            raise TlaconformError(
                "a trace of single behaviours lacks the other orders of concurrent calls",
                fix="check against the spec, or against a trace of the whole model",
            )

    def _cannot_overlap(self) -> bool:
        """Whether the calls come from tasks, and none of them has anything to await."""
        is_async = self._context.world.is_async
        return is_async and not self._has_overlapped and all(map(_is_plain, self._bound_moves()))

    def _spent(self) -> float:
        """The share of the allowance that has been used."""
        return max(self._count / self._most, (time.monotonic() - self._started) / self._seconds)

    def _is_over(self) -> bool:
        if self._context.is_late:
            return True
        if self._last_failure:
            count, instant = self._last_failure
            seconds = time.monotonic() - instant if self._seconds < math.inf else 0
            spent = (self._count - count) / _SCHEDULES_AFTER_A_FAILURE
            spent = max(spent, seconds / _SECONDS_AFTER_A_FAILURE)
            if self._part.only or spent >= (1 if self._agenda.has_tried_each_sort else 3):
                return True
        if self._count == _SCHEDULES_TO_OVERLAP and self._cannot_overlap():
            return True
        is_dry = self._is_default and self._agenda.runs_without_news >= _MOST_WITHOUT_NEWS
        return self._finder.has_any or is_dry or (self._count > 0 and self._spent() >= 1)

    def _one_scenario(self) -> Runs:
        if found := selected(self._trials, self._part.only or ""):
            scenario, schedule = found
            yield from ((scenario, chooser) for chooser in repeating_choosers(schedule))

    def _search(self, runs: Runs) -> None:
        misses = 0
        for run in runs:
            trial = run and self._trials.run(*run)
            if trial and (not trial.kind or trial in self._known):
                self._note(trial)
                misses = 0
            elif not (trial and self._is_evidence(trial)):
                misses += 1
            if misses >= _MOST_MISSES or self._is_over():
                return

    def _note(self, trial: Trial) -> None:
        self._count += 1
        self._has_overlapped = self._has_overlapped or not trial.history.is_sequential
        self._log.schedules.append(trial.scenario.start.candidates[0])
        threads = trial.scenario.threads
        self._methods.update(threads[e.thread][e.position].method for e in trial.history.made)

    def _is_evidence(self, failed: Trial) -> bool:
        """Whether a failure stands against the code. If so, and it is new, it is reported."""
        error = failed.history.error
        described = " ".join(tracebacks.describe(error).split())[:200] if error else ""
        if described in self._harmless_errors or not (certain := self._trials.confirmed(failed)):
            return False
        # When the time is up, the further runs that might excuse a failure have been cut short.
        if self._is_undecided(certain) or self._context.is_late:
            return False
        trial = ScheduleShrinker(self._trials, certain).shrink(keeps_calls=bool(self._part.only))
        if trial.history.is_sequential:
            alone = self._in_one_thread(trial)
            if self._finder.has_any:
                return True
            if cause := _harmless_cause(trial.history, alone):
                self._harmless_errors.add(described)
                self._log.gaps.append(
                    Gap(Reason.UNSCHEDULED, f"concurrent calls {cause} ({described})")
                )
                return False
        self._note(failed)
        is_new = trial not in self._known
        self._known.add(trial)
        if is_new:
            self._report(mismatch_of(self._context, trial, self._count))
            self._last_failure = self._count, time.monotonic()
        return True

    def _is_undecided(self, failed: Trial) -> bool:
        """Whether the graph may lack the edges that the calls have taken. If so, that is logged."""
        context, scenario = self._context, failed.scenario
        moves = distinct_moves(scenario.threads)
        if not context.observer.shows_everything:
            moves += scenario.start.moves
        left = [(move, each) for move in moves for each in context.witnesses.left_to_code(move)]
        for move, choice in left:
            if choice.quantifier in context.graph.unlisted and not failed.history.error:
                calls = " || ".join(
                    each.step({}).text(60) for each in distinct_moves(scenario.threads)
                )
                where = move.frame.name, len(moves), f"the concurrent calls {calls}"
                self._log.undecided.append(
                    UndecidedFailure("unlisted", *where, "", "", None, choice)
                )
                return True
        return False

    def _in_one_thread(self, trial: Trial) -> Session:
        """Make the same calls without threads. A failure is reported as any other mismatch."""
        start, moves = trial.scenario.start, distinct_moves(trial.scenario.threads)
        run = start.run.then(*(moves[operation.call] for operation in trial.history.operations))
        session = run_session(self._context, Repeat(run))
        self._finder.take_in(session)
        return session

    def _report(self, example: Mismatch | TlaconformError) -> None:
        self._reports_made = number = self._reports_made + 1
        finding = Finding((SCHEDULE, number), (-1, -1), (_BATCH, number), example)
        self._context.channel.report(finding)


def _is_plain(move: Move) -> bool:
    return not (
        move.label or inspect.iscoroutinefunction(move.parameters and move.parameters.function)
    )


def _harmless_cause(history: History, alone: Session) -> str:
    """Why calls that do not overlap may raise under the scheduler, and yet be correct.

    `alone` has made the same calls in one thread, and has agreed.
    """
    if history.failure and (tasks := history.failure.failed_tasks):
        is_awaited = alone.failure and alone.failure.failed_tasks and UNAWAITABLE not in tasks
        return "that leave a failed task for a later call to await" if is_awaited else ""
    if type(error := history.error) is RuntimeError and _OWNERSHIP.search(str(error)):
        return "that only the thread of an earlier call may make, as with an RLock"
    return ""


def _nothing_concurrent() -> TlaconformError:
    return TlaconformError(
        "no concurrent calls were compared: each pair has an order in which the spec disables one,"
        " or leaves the model",
        fix="say with `rejects` or `blocks` what the code does with a disabled call;"
        " or make the model larger",
    )


def _only_plain_methods() -> TlaconformError:
    return TlaconformError(
        "no concurrent calls were compared: a driver with an `async` member is called from tasks,"
        " and the methods of its actions never await",
        fix="to have threads call it, move the `async` members out of the driver's class",
    )
