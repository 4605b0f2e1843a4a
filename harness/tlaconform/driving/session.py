"""The life of one driver, kept in step with the spec."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tlaconform.drivers import tracebacks
from tlaconform.drivers.crashes import RECOVER
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.observer import ReadingFailed
from tlaconform.driving.comparison import nearest_allowed
from tlaconform.driving.context import DriverContext
from tlaconform.driving.doubts import Doubts
from tlaconform.driving.loop import Referee, Strategy, drive
from tlaconform.driving.witnesses import FOR_WANT_OF_AN_EDGE
from tlaconform.driving.work import WorkLog
from tlaconform.judging.crash import after_crash
from tlaconform.judging.internal import Closure
from tlaconform.judging.judge import (
    Candidates,
    Judgement,
    Outcome,
    judge,
    judge_start,
)
from tlaconform.judging.mismatch import BACKGROUND, CLOSE, INIT, Mismatch
from tlaconform.scheduling.timeline import SUCCESSOR, Entry
from tlaconform.statespace.space import Edge
from tlaconform.worlds.events import AgreedMoves, Event, ForetoldRun, PlannedStep, Run, Start

_RESULTS_SHOWN = 5


def run_session(
    context: DriverContext, strategy: Strategy[Session], log: WorkLog | None = None
) -> Session:
    """Take a new driver through a strategy's events. Without a log, nothing counts as checked."""
    session = Session(
        context, WorkLog() if log is None else log, strategy.start, strategy.outlasts_waits
    )
    drive(context.world, strategy, session)
    return session


def log_steps(log: WorkLog, steps: Sequence[PlannedStep]) -> None:
    """Count steps as checked that have had their only allowed outcome."""
    checked = log.checked
    for move, state, edge in steps:
        if edge is None:
            log.refusals.append((state, move.call))
        else:
            checked.append(edge)


class Failure(NamedTuple):
    """How a driver has disagreed with the spec."""

    mismatch: Mismatch
    """As yet without a trace."""
    move: Move | None
    """None if it was making or closing the driver that failed."""
    error: BaseException | None
    """What the code raised, if it did."""
    allowed_edges: Sequence[Edge]
    """Those that the move might have taken."""
    nearest: Outcome
    """Of all that the spec allows in its place, what is most like what the code did."""
    failed_tasks: frozenset[int]
    """The background tasks whose exception was found as the driver was closed."""


class Session(Referee):
    """Judges the events of one driver, and writes to `log` what that has checked.

    It stops at the first event that fits nothing in the spec. That is its `failure`, unless
    `Doubts` finds that the event is no evidence against the code.
    """

    failure: Failure | None = None
    has_started = False
    """The driver was made, and has shown no wrong state then."""
    stopped_at: tuple[Candidates, Move] | None = None
    """The move after which it could not go on, with the candidates before that move."""

    def __init__(
        self, context: DriverContext, log: WorkLog, start: Start, outlasts_waits: bool = False
    ) -> None:
        self.context, self._log, self._rules = context, log, context.rules
        self.start, self._outlasts_waits = start, outlasts_waits
        self.candidates: Candidates = (self.start.state,)
        self.moves: list[Move] = []
        """The moves so far that agreed."""
        self.positions: list[Candidates] = [self.candidates]
        """The candidates at the start, and after each of those moves."""
        self.judgements: list[Judgement] = []
        """If steps may be internal, the judgement of the start and of each of those moves."""
        self.is_going = True
        """False once the code has failed, or has done what cannot be judged."""
        self.was_foretold = False
        """The spec allowed the latest move only one result."""
        self.has_unobserved_steps = False
        self.effects: Sequence[Entry] = ()
        """Those of the latest call, if the driver has `crashes`."""
        self.deaths: list[Entry] = []
        """For each call in which the process was killed, where that was."""
        self._crash_timeline: tuple[Entry, ...] = ()
        """The calls from the first crash on, with the effects of those that were killed."""
        self._recoveries: dict[int, dict[int, Outcome]] = {}
        """By the position of such a call among the moves, the way to each candidate after it."""
        self._doubts = Doubts(context, log, self.moves)

    @property
    def agreed_run(self) -> Run:
        """The start, and the moves that agreed."""
        return Run(Start(self.start.state, self.start.is_restored), [*self.moves])

    def next_moves(self) -> list[Move]:
        """The world's moves on which the spec has a verdict, whichever candidate the code is in."""
        rules, candidates = self._rules, self.candidates
        moves = self.context.world.events(candidates[0])
        judged = (move for move in moves if rules.can_judge(candidates, move))
        return [move for move in judged if not rules.is_doubtful(candidates, move)]

    def may_crash_in(self, move: Move) -> bool:
        """Whether the spec has a verdict on a crash at any point of a call that comes next."""
        return self.context.may_crash_in(self.candidates, move)

    def with_failed_move(self, run: Run) -> Run:
        """A run that goes on to the move in which this session has failed, if it was a move."""
        return run.then(self.failure.move) if self.failure and self.failure.move else run

    def judge(self, event: Event, observation: Observation) -> bool:
        if type(event) is Move and self.context.world.may_crash:
            self._judge_mortal_move(event, observation)
        elif type(event) is Move:
            rules, candidates = self._rules, self.candidates
            step = rules.foretold(candidates[0]).get(event) if len(candidates) == 1 else None
            if step and rules.is_as_foretold(step, observation) and not self._is_open(event):
                self._take(step)
            else:
                self._judge_move(event, observation)
        elif isinstance(event, ForetoldRun):
            self._judge_foretold_run(event, observation)
        elif type(event) is Start:
            self._judge_start(event, observation)
        else:
            assert type(event) is AgreedMoves
            self._judge_agreed_moves(event, observation)
        return self.is_going and (self.context.deadline == math.inf or not self.context.is_late)

    def judge_close(self, failure: Observation) -> None:
        """An error from closing the driver counts only if nothing has failed before."""
        if self.failure is None and not self._doubts.excuse_after_doubtful_move(None, failure):
            judgement = judge_start(self._rules, self.candidates, failure)
            self._fail(judgement, failure, None, BACKGROUND if failure.failed_tasks else CLOSE)

    def paths_to(self, state: int) -> tuple[int, list[list[Edge]]]:
        """One behaviour that explains the moves and ends in a candidate: its start, and its steps.

        There is a list of steps for the driver's start, and then one for each move.
        """
        rules, paths = self._rules, []
        for number, move in reversed([*enumerate(self.moves)]):
            if number in self._recoveries:
                state, path, _, _ = self._recoveries[number][state]
            elif rules.internal:
                state, path = self.judgements[number + 1].path_to(state)
            else:
                sources = self.positions[number]
                edges = (edge for source in sources for edge in rules.edges_of(source, move))
                path = [edge for edge in edges if edge.target == state][:1]
                state = path[0].source if path else state
            paths.append(path)
        state, opening = self.judgements[0].path_to(state) if self.judgements else (state, [])
        return state, [opening, *reversed(paths)]

    def _judge_start(self, start: Start, observation: Observation) -> None:
        """Compare what the new driver shows with the state that it was made for."""
        context = self.context
        if observation.variables_read is not None:
            self.candidates = context.starts_like(start.state, observation.variables_read)
            self.positions[0] = self.candidates
        if context.observer.hidden and not context.knows_all_initial_states:
            self._doubts.is_sure = False
        if observation.error is None and not start.is_compared:
            self.has_started = True
            return
        judging = partial(judge_start, self._rules, self.candidates)
        judgement, observation = _judge_readable(judging, observation)
        self.has_started = not judgement.kind
        if context.graph.is_cut_off and self._rules.internal:
            self.is_going = False
        elif judgement.kind:
            self._stop(judgement, observation, None)
        elif self._rules.internal:
            self.positions[0] = self.candidates = judgement.candidates
            self.judgements.append(judgement)
            self._doubts.note_internal_steps(judgement)
            self._doubts.note_choices(None, judgement, observation)

    def _judge_foretold_run(self, run: ForetoldRun, observation: Observation) -> None:
        made = observation.moves_made
        if made < 0:
            self._judge_start(run.start, observation)
            return
        self._judge_start(replace(run.start, is_compared=False), Observation())
        if run.approach:
            self._judge_agreed_moves(run.approach, observation)
            made -= len(run.approach.moves)
        if made >= 0:
            for step in run.steps[:made]:
                self._take(step)
            if made < len(run.steps):
                self._judge_move(run.steps[made][0], observation)

    def _take(self, step: PlannedStep) -> None:
        """Go on by a move that has had its only allowed outcome."""
        log_steps(self._log, [step])
        self._advance(step[0], (step[1],))
        self.was_foretold = True

    def _judge_agreed_moves(self, event: AgreedMoves, observation: Observation) -> None:
        """Only a move that raises or waits shows anything."""
        made = observation.moves_made
        self.has_unobserved_steps = True
        if self.context.world.may_crash:
            for move in event.moves[: made + 1]:
                self._note_call(move, observation)
        self.moves += event.moves[:made]
        self.positions += event.positions[:made]
        self.candidates = self.positions[-1]
        if made < len(event.moves):
            self._judge_move(event.moves[made], observation)

    def _judge_mortal_move(self, move: Move, observation: Observation) -> None:
        """A call that was to die may fail before it gets to that point."""
        self._note_call(move, observation)
        if move.whole and observation.death:
            self.deaths += (entry for entry in observation.timeline if entry.what == "is killed")
            self._judge_recovery(move, move.whole, observation)
        else:
            self._judge_move(move.whole or move, observation)

    def _note_call(self, move: Move, observation: Observation) -> None:
        """All the processes after the first crash share one lane of the timeline."""
        self.effects, entries = observation.effects, observation.timeline
        if observation.death or move.is_crash:
            self._log.crashes.append(move.frame.name)
        elif self._crash_timeline:
            entries = (Entry(SUCCESSOR, "calls", text=move.step({}).text(60)), *entries)
        else:
            return
        if self._crash_timeline:
            entries = tuple(entry._replace(thread=SUCCESSOR) for entry in entries)
        self._crash_timeline += entries

    def _judge_recovery(self, move: Move, whole: Move, observation: Observation) -> None:
        context, rules = self.context, self._rules
        ways = after_crash(rules, self.candidates, whole, context.crash_move)
        if observation.is_waiting:
            nowhere = Closure({}, [])
            stuck = Judgement((), "stuck", (), (), False, nowhere, nowhere)
            self._fail(stuck, observation, move, ways=[*ways.values()])
            return
        judging = partial(judge_start, rules, tuple(ways))
        judgement, observation = _judge_readable(judging, observation)
        if candidates := tuple(state for state in judgement.candidates if state in ways):
            self._recoveries[len(self.moves)] = ways
            self._advance(move, candidates)
            self.judgements += [judgement] * bool(rules.internal)
            self.was_foretold = False
            return
        self.is_going = False
        judgement = judgement._replace(kind="state" if observation.error is None else "exception")
        if not self._doubts.excuse(whole, self.candidates, judgement, observation):
            self._fail(judgement, observation, move, ways=[*ways.values()])

    def _judge_move(self, move: Move, observation: Observation) -> None:
        rules, before = self._rules, self.candidates
        judgement, observation = self._judgement_of(move, observation)
        if self.context.graph.is_cut_off and rules.internal and judgement.kind != "exception":
            self.is_going = False  # TLC has had no time for the internal steps
            return
        self.was_foretold = len(before) == len(judgement.allowed) == 1 and not rules.internal
        self.was_foretold &= not self._is_open(move)
        self._doubts.note_call(move, before, judgement, observation)
        self._log_judgement(move, before, judgement)
        if judgement.kind:
            self._stop(judgement, observation, move)
        else:
            self._advance(move, judgement.candidates)
            if rules.internal:
                self.judgements.append(judgement)
            if observation.is_waiting:  # nothing but the driver's end can take the call back
                self.is_going = self._outlasts_waits and bool(move.label)
        if not self.is_going:
            self.stopped_at = before, move

    def _judgement_of(self, move: Move, observation: Observation) -> tuple[Judgement, Observation]:
        """With hidden variables, a value that is yet to be tried may give a further candidate."""
        context, judging = self.context, partial(judge, self._rules, self.candidates, move)
        judgement, observation = _judge_readable(judging, observation)

        def may_lack_edges() -> bool:
            if judgement.kind:
                return judgement.kind in FOR_WANT_OF_AN_EDGE
            return observation.error is None and not context.observer.shows_everything

        if context.graph.unlisted and may_lack_edges():
            for _ in context.witnesses.try_shown(move, judgement, observation):
                judgement, observation = _judge_readable(judging, observation)
                if not may_lack_edges():
                    break
        return judgement, observation

    def _is_open(self, move: Move) -> bool:
        return bool(self.context.graph.unlisted) and self.context.witnesses.is_open(move)

    def _advance(self, move: Move, after: Candidates) -> None:
        self.candidates = after
        self.moves.append(move)
        self.positions.append(after)

    def _log_judgement(self, move: Move, before: Candidates, judgement: Judgement) -> None:
        rules, log = self._rules, self._log
        if judgement.is_forbidden:
            log.refusals += [(state, move.call) for state in before]
        if judgement.kind is None:
            log.checked += rules.tested(move, judgement.from_candidates(judgement.taken))
            if len(judgement.taken) < len(judgement.allowed):
                log.passed_over += rules.tested(move, judgement.from_candidates(judgement.allowed))

    def _stop(self, judgement: Judgement, observation: Observation, move: Move | None) -> None:
        """Make a failure of an observation that fits nothing, unless it is no evidence."""
        self.is_going = False
        if not self._doubts.excuse(move, self.candidates, judgement, observation):
            if move and self._rules.internal:
                judgement = self._without_ignored_calls(judgement, observation, move)
            self._fail(judgement, observation, move)

    def _without_ignored_calls(
        self, judgement: Judgement, observation: Observation, move: Move
    ) -> Judgement:
        """The same failure, from the candidates in which the fewest earlier calls did nothing.

        All candidates fail, and a reader expects a call that has returned to have been made.
        """
        rules = self._rules

        def steps_taken(state: int) -> int:
            _, paths = self.paths_to(state)
            return sum(bool(rules.move_of_call[edge.call]) for path in paths for edge in path)

        counts = {state: steps_taken(state) for state in self.candidates}
        most = max(counts.values())
        likeliest = tuple(state for state, count in counts.items() if count == most)
        narrower, _ = _judge_readable(partial(judge, rules, likeliest, move), observation)
        return narrower if narrower.kind == judgement.kind else judgement

    def _fail(
        self,
        judgement: Judgement,
        observation: Observation,
        move: Move | None,
        ending: str = "",
        ways: Sequence[Outcome] = (),
    ) -> None:
        """`ending` names the function that has failed, if the driver was being closed."""
        self.is_going, error = False, observation.error
        kind = judgement.kind or "exception"
        if kind == "exception" and isinstance(error, NotImplementedError):
            kind = "unimplemented"
        comparison = nearest_allowed(self.context, kind, observation, judgement, move, ways)
        last = move or (self.moves[-1] if ending and self.moves else None)
        making = "restore" if self.start.is_restored else "__init__"
        mismatch = Mismatch(
            kind=kind,
            action=last.frame.name if last else INIT,
            args=last.frame.args if last else (),
            function=RECOVER if ways else move.method if move else ending or making,
            differences=tuple(comparison.differences),
            allowed=tuple(comparison.allowed[:_RESULTS_SHOWN]),
            actual=comparison.actual,
            exception="" if error is None else tracebacks.describe(error),
            restored=self.start.is_restored,
            source=comparison.nearest.start,
            timeline=self._crash_timeline or observation.timeline,
            follows_crash=bool(self._crash_timeline),
        )
        tasks = observation.failed_tasks if ending else frozenset()
        self.failure = Failure(mismatch, move, error, judgement.allowed, comparison.nearest, tasks)


def _judge_readable(
    judging: Callable[[Observation], Judgement], observation: Observation
) -> tuple[Judgement, Observation]:
    """An observation with its judgement. One that cannot be read counts as an exception."""
    try:
        return judging(observation), observation
    except ReadingFailed as failure:
        unread = Observation(error=failure.args[0], is_state_at_fault=True)
        return judging(unread), unread
