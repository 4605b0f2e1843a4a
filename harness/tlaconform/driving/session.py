"""The life of one driver, kept in step with the spec by a tracker."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from tlaconform.drivers import tracebacks
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.observer import ReadingFailed
from tlaconform.driving.comparison import compare
from tlaconform.driving.context import ReplayContext
from tlaconform.driving.doubts import Doubts
from tlaconform.driving.work import WorkLog
from tlaconform.judging.judge import Candidates, Judgement, Outcome, Tracker, judge, judge_start
from tlaconform.judging.mismatch import BACKGROUND, CLOSE, INIT, Mismatch
from tlaconform.statespace.space import Edge

_RESULTS_SHOWN = 5


class Session:
    """Each method that calls the code says whether the session can go on. End it with `close`.

    What it checks goes to `log`. If the code fails, `mismatch` says how, as yet without a trace.
    """

    mismatch: Mismatch | None = None
    error: BaseException | None = None
    """What the code raised, if that is the mismatch."""
    failed_move: Move | None = None
    """None if it was making or closing the driver that failed."""
    allowed_edges: Sequence[Edge] = ()
    """Those that the failed move might have taken."""
    nearest: Outcome | None = None
    """Of all that the spec allows in place of the mismatch, what is most like it."""
    failed_tasks: frozenset[int] = frozenset()
    """The background tasks whose failure is the mismatch."""
    is_going = True
    """False once the code has failed, or has done what cannot be judged."""
    has_unobserved_steps = False
    outlasts_waits = False
    """Go on after a process has waited. Code may then keep a queue that the spec does not have."""

    def __init__(
        self, context: ReplayContext, log: WorkLog, state: int, *, is_restored: bool = False
    ) -> None:
        self.context, self._log = context, log
        self.start_state, self.is_restored = state, is_restored
        self._tracker = Tracker(context.rules, (state,))
        self.moves: list[Move] = []
        """The moves so far that agreed."""
        self._doubts = Doubts(context, log, self.moves)
        self.positions: list[Candidates] = [(state,)]
        """The candidates at the start, and after each of those moves."""
        self.judgements: list[Judgement] = []
        """If steps may be internal, the judgement of the start and of each of those moves."""

    @property
    def candidates(self) -> Candidates:
        return self._tracker.candidates

    def start(self, *, compare: bool = True) -> bool:
        """Make the driver. Without `compare`, its state is taken to be right as it was before."""
        context, state = self.context, self.start_state
        failure: Observation | None = None
        if self.is_restored or state not in context.look_alikes:
            failure = context.implementation.start(state, self.is_restored)
        elif isinstance(read := context.implementation.start_watched(state), list):
            self.positions[0] = self._tracker.candidates = self._look_alikes(read)
        else:
            failure = read
        if context.observer.hidden and not context.knows_all_initial_states:
            self._doubts.is_sure = False
        if failure is None and not (compare or context.rules.internal):
            return True
        return self.judge_start(failure or context.implementation.observe())

    def sole_edge(self, move: Move) -> Edge | None:
        """The edge that a move must take, if the spec foretells it."""
        candidates, rules = self._tracker.candidates, self.context.rules
        edges = () if rules.internal else rules.table(candidates[0]).get(move, ())
        return edges[0] if len(candidates) == len(edges) == 1 else None

    def step(self, move: Move) -> bool:
        """Make a move, and keep the states that explain what the code shows afterwards."""
        if edge := self.sole_edge(move):
            return self.step_along(move, edge)
        rules, code, states = self.context.rules, self.context.implementation, self.candidates
        is_disabled = move.blocks and not any(move in rules.table(each) for each in states)
        return self.judge(move, code.call(move, states[0], is_disabled=is_disabled))

    def step_along(self, move: Move, edge: Edge) -> bool:
        """The same, but quicker, for a move with a `sole_edge`."""
        context = self.context
        observation = context.implementation.call(move, edge.source)
        if (
            observation.error is None
            and not observation.is_waiting
            and context.observer.shows(observation.state, edge.target)
            and context.results.shows(observation.result, move, edge.call)
        ):
            if context.rules.own[edge.call] is move:
                self._log.checked.append(edge.number)
            self.advance(move, (edge.target,))
            return True
        return self.judge(move, observation)

    def follow(self, moves: Iterable[Move]) -> None:
        """Make the driver, and then those of the moves that can be judged, comparing each."""
        self.start()
        for move in moves:
            if self.is_going and self.context.rules.can_judge(self.candidates, move):
                self.step(move)

    def repeat(self, moves: Sequence[Move], positions: Sequence[Candidates]) -> bool:
        """Make moves that each have one result and have agreed before, without comparing them."""
        self.has_unobserved_steps = True
        failure = self.context.implementation.call_unobserved(moves, positions[-1][0])
        count = failure[0] if failure else len(moves)
        self.moves += moves[:count]
        self.positions += positions[:count]
        self._tracker.candidates = self.positions[-1]
        if failure:
            self.judge(moves[count], failure[1])
        return not failure

    def close(self) -> None:
        if failure := self.context.implementation.close(self._tracker.candidates[0]):
            self.judge_close(failure)

    def advance(self, move: Move, after: Candidates) -> None:
        """Note a move that has agreed."""
        self._tracker.candidates = after
        self.moves.append(move)
        self.positions.append(after)

    def judge_start(self, observation: Observation) -> bool:
        """Compare what the new driver shows with the state that it was made for."""
        observer, rules = self.context.observer, self.context.rules
        is_plain = observation.error is None and not rules.internal
        if is_plain and observer.shows(observation.state, self.start_state):
            return True
        judgement, observation = _read(partial(judge_start, rules, self.candidates), observation)
        if judgement.kind:
            return self._end_with(judgement, observation, None)
        if rules.internal:
            self.positions[0] = self._tracker.candidates = judgement.candidates
            self.judgements.append(judgement)
            self._doubts.note_internal_steps(judgement)
        return True

    def judge(self, move: Move, observation: Observation) -> bool:
        """Give the tracker what a move showed, and log what that has checked."""
        before = self._tracker.candidates
        judgement, observation = _read(partial(self._tracker.observe, move), observation)
        self._doubts.note_call(move, before, judgement, observation)
        self._log_judgement(move, before, judgement)
        if judgement.kind:
            return self._end_with(judgement, observation, move)
        self.advance(move, judgement.candidates)
        if self.context.rules.internal:
            self.judgements.append(judgement)
        if observation.is_waiting:  # nothing but the driver's end can take the call back
            self.is_going = self.outlasts_waits and bool(move.label)
        return self.is_going

    def judge_close(self, failure: Observation) -> None:
        """Take in an error from closing the driver, unless something has failed already."""
        if self.mismatch is None and not self._doubts.excuse_after_doubtful_move(None, failure):
            self.failed_tasks = failure.failed_tasks
            judgement = judge_start(self.context.rules, self.candidates, failure)
            self._fail(judgement, failure, BACKGROUND if failure.failed_tasks else CLOSE)

    def paths_to(self, state: int) -> tuple[int, list[list[Edge]]]:
        """One behaviour that explains the moves and ends in a candidate: its start, and its steps.

        There is a list of steps for the driver's start, and then one for each move.
        """
        rules, paths = self.context.rules, []
        for number, move in reversed([*enumerate(self.moves)]):
            if rules.internal:
                state, path = self.judgements[number + 1].path_to(state)
            else:
                edges = (e for each in self.positions[number] for e in rules.edges_of(each, move))
                path = [edge for edge in edges if edge.target == state][:1]
                state = path[0].source if path else state
            paths.append(path)
        state, opening = self.judgements[0].path_to(state) if self.judgements else (state, [])
        return state, [opening, *reversed(paths)]

    def _end_with(self, judgement: Judgement, observation: Observation, move: Move | None) -> bool:
        """Make a mismatch of an observation that fits nothing, unless it is no evidence."""
        self.is_going = False
        if not self._doubts.excuse(move, self.candidates, judgement, observation):
            if move and self.context.rules.internal:
                judgement = self._without_ignored_calls(judgement, observation, move)
            self.failed_move, self.allowed_edges = move, judgement.allowed
            self._fail(judgement, observation)
        return False

    def _without_ignored_calls(
        self, judgement: Judgement, observation: Observation, move: Move
    ) -> Judgement:
        """The same failure, from the candidates in which the fewest earlier calls did nothing.

        All candidates fail, and a reader expects a call that has returned to have been made.
        """
        rules = self.context.rules

        def steps_taken(state: int) -> int:
            return sum(bool(rules.own[e.call]) for path in self.paths_to(state)[1] for e in path)

        counts = {state: steps_taken(state) for state in self.candidates}
        most = max(counts.values())
        likeliest = tuple(state for state, count in counts.items() if count == most)
        narrower, _ = _read(partial(judge, rules, likeliest, move), observation)
        return narrower if narrower.kind == judgement.kind else judgement

    def _log_judgement(self, move: Move, before: Candidates, judgement: Judgement) -> None:
        rules, log = self.context.rules, self._log
        if judgement.is_forbidden:
            log.refusals += [(state, move.call) for state in before]
        if judgement.kind is None:
            log.checked += rules.tested(move, judgement.from_candidates(judgement.taken))
            if len(judgement.taken) < len(judgement.allowed):
                log.passed_over += rules.tested(move, judgement.from_candidates(judgement.allowed))

    def _look_alikes(self, read: list[str]) -> Candidates:
        """What the code neither shows nor reads, it may have chosen in its own way."""
        graph, state = self.context.graph, self.start_state
        own = graph.values_of(state)
        positions = [at for at, name in enumerate(graph.variables) if name in read]
        others = (each for each in self.context.look_alikes[state] if each != state)
        alike = (e for e in others if all(graph.values_of(e)[at] == own[at] for at in positions))
        return (state, *alike)

    def _fail(self, judgement: Judgement, observation: Observation, function: str = "") -> None:
        move, self.error, self.is_going = self.failed_move, observation.error, False
        kind = judgement.kind or "exception"
        if kind == "exception" and isinstance(self.error, NotImplementedError):
            kind = "unimplemented"
        comparison = compare(self.context, kind, observation, judgement, move)
        last = move or (self.moves[-1] if function and self.moves else None)
        making = "restore" if self.is_restored else "__init__"
        self.nearest = comparison.nearest
        self.mismatch = Mismatch(
            kind=kind,
            action=last.frame.name if last else INIT,
            args=last.frame.args if last else (),
            function=move.method if move else function or making,
            differences=tuple(comparison.differences),
            allowed=tuple(comparison.allowed[:_RESULTS_SHOWN]),
            actual=comparison.actual,
            exception="" if self.error is None else tracebacks.describe(self.error),
            restored=self.is_restored,
            source=comparison.nearest.start,
            timeline=observation.timeline,
        )


def _read(
    judging: Callable[[Observation], Judgement], observation: Observation
) -> tuple[Judgement, Observation]:
    """An observation with its judgement. One that cannot be read counts as an exception."""
    try:
        return judging(observation), observation
    except ReadingFailed as failure:
        unread = Observation(error=failure.args[0], is_state_at_fault=True)
        return judging(unread), unread
