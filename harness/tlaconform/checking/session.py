"""The life of one driver, kept in step with the spec by a tracker."""

from __future__ import annotations

from collections.abc import Sequence

from tlaconform.checking.context import ReplayContext
from tlaconform.checking.mismatch import BACKGROUND, CLOSE, INIT, Kind, Mismatch
from tlaconform.checking.tracker import Candidates, Judgement, Tracker
from tlaconform.checking.work import WorkLog
from tlaconform.drivers import tracebacks
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.observer import ReadingFailed
from tlaconform.statespace.calls import Valuation
from tlaconform.statespace.space import Edge
from tlaconform.values.compare import Difference, differences

_RESULTS_COMPARED, _RESULTS_SHOWN = 200, 5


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
    failed_tasks: frozenset[int] = frozenset()
    """The background tasks whose failure is the mismatch."""
    is_going = True
    """False once the code has failed, or has done what cannot be judged."""
    has_unobserved_steps = False
    _is_sure = True
    """False once the code may be in a state whose steps are unknown."""
    _doubtful_move: Move | None = None
    """The first move that the code's real state may not have enabled. After it, anything goes."""

    def __init__(
        self, context: ReplayContext, log: WorkLog, state: int, *, is_restored: bool = False
    ) -> None:
        self.context, self._log = context, log
        self.start_state, self.is_restored = state, is_restored
        self._tracker = Tracker(context.rules, (state,))
        self.moves: list[Move] = []
        """The moves so far that agreed."""
        self.positions: list[Candidates] = [(state,)]
        """The candidates at the start, and after each of those moves."""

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
            self._is_sure = False
        if failure is None and not compare:
            return True
        return self.judge_start(failure or context.implementation.observe())

    def sole_edge(self, move: Move) -> Edge | None:
        """The edge that a move must take, if the spec foretells it."""
        candidates = self._tracker.candidates
        edges = self.context.rules.table(candidates[0]).get(move, ())
        return edges[0] if len(candidates) == len(edges) == 1 else None

    def step(self, move: Move) -> bool:
        """Make a move, and keep the states that explain what the code shows afterwards."""
        if edge := self.sole_edge(move):
            return self.step_along(move, edge)
        return self.judge(move, self.context.implementation.call(move, self.candidates[0]))

    def step_along(self, move: Move, edge: Edge) -> bool:
        """The same, but quicker, for a move with a `sole_edge`."""
        context = self.context
        observation = context.implementation.call(move, edge.source)
        if observation.error is None and context.observer.shows(observation.state, edge.target):
            if context.rules.own[edge.call] is move:
                self._log.checked.append(edge.number)
            self.advance(move, (edge.target,))
            return True
        return self.judge(move, observation)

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
        observer, state = self.context.observer, self.start_state
        if observation.error is not None:
            return self._fail("exception", observation)
        try:
            if observer.shows(observation.state, state) or observer.fitting(
                observation.state, [state]
            ):
                return True
        except ReadingFailed as failure:
            return self._fail("exception", _unread(failure))
        return self._fail("init", observation)

    def judge(self, move: Move, observation: Observation) -> bool:
        """Give the tracker what a move showed, and log what that has checked."""
        before, earlier_doubt = self._tracker.candidates, self._doubtful_move
        if not earlier_doubt and self.context.rules.is_doubtful(before, move):
            self._doubtful_move = move
        try:
            judgement = self._tracker.observe(move, observation)
        except ReadingFailed as failure:
            observation = _unread(failure)
            judgement = self._tracker.observe(move, observation)
        self._is_sure = self._is_sure and all(map(self.context.graph.is_explored, before))
        self._log_judgement(move, before, judgement)
        if judgement.kind is None:
            if observation.is_refusal:  # the code has said that nothing happened
                self._doubtful_move = earlier_doubt
            self.advance(move, judgement.candidates)
            return True
        if not self._is_sure:
            self._log.unjudged.append((before[0], move.call))
        elif not self._is_excused(observation):
            self.failed_move, self.allowed_edges = move, judgement.allowed
            return self._fail(judgement.kind, observation)
        self.is_going = False
        return False

    def judge_close(self, failure: Observation) -> None:
        """Take in an error from closing the driver, unless something has failed already."""
        if self.mismatch is None and not self._is_excused(failure):
            self.failed_tasks = failure.failed_tasks
            self._fail("exception", failure, BACKGROUND if failure.failed_tasks else CLOSE)

    def _log_judgement(self, move: Move, before: Candidates, judgement: Judgement) -> None:
        rules, log = self.context.rules, self._log
        if judgement.is_forbidden:
            log.refusals += [(state, move.call) for state in before]
        if judgement.kind is None:
            log.checked += rules.tested(move, judgement.taken)
            if len(judgement.taken) < len(judgement.allowed):
                log.passed_over += rules.tested(move, judgement.allowed)

    def _look_alikes(self, read: list[str]) -> Candidates:
        """What the code neither shows nor reads, it may have chosen in its own way."""
        graph, state = self.context.graph, self.start_state
        own = graph.values_of(state)
        positions = [at for at, name in enumerate(graph.variables) if name in read]
        others = (each for each in self.context.look_alikes[state] if each != state)
        alike = (e for e in others if all(graph.values_of(e)[at] == own[at] for at in positions))
        return (state, *alike)

    def _is_excused(self, failure: Observation) -> bool:
        """Whether a doubtful move may be the cause of a failure. If so, that is logged."""
        if self._doubtful_move is None or isinstance(failure.error, NotImplementedError):
            return False
        self._log.doubtful.append(self._doubtful_move.call)
        return True

    def _fail(self, kind: Kind, observation: Observation, function: str = "") -> bool:
        move, self.error, self.is_going = self.failed_move, observation.error, False
        if kind == "exception" and isinstance(self.error, NotImplementedError):
            kind = "unimplemented"
        allowed, actual, found = self._comparison(kind, observation)
        last = move or (self.moves[-1] if function and self.moves else None)
        rules = self.context.rules
        enabling = (state for state in self.candidates if move and rules.edges_of(state, move))
        making = "restore" if self.is_restored else "__init__"
        self.mismatch = Mismatch(
            kind=kind,
            action=last.frame.name if last else INIT,
            args=last.frame.args if last else (),
            function=move.method if move else function or making,
            differences=tuple(found),
            allowed=tuple(allowed[:_RESULTS_SHOWN]),
            actual=actual,
            exception="" if self.error is None else tracebacks.describe(self.error),
            restored=self.is_restored,
            source=next(enabling, self.candidates[0]),
        )
        return False

    def _comparison(
        self, kind: Kind, observation: Observation
    ) -> tuple[list[Valuation], Valuation | None, list[Difference]]:
        """What the spec allows, the nearest first; what the code shows; and how those differ."""
        observer = self.context.observer
        states = [edge.target for edge in self.allowed_edges]
        if not states or kind == "changed":
            states = [*self.candidates]
        visible = dict.fromkeys(tuple(observer.visible[e]) for e in states[:_RESULTS_COMPARED])
        allowed = [observer.valuation([*each]) for each in visible]
        if kind not in ("init", "state", "accepted", "changed"):
            return allowed, None, []
        try:
            actual = observer.valuation(observer.read(observation.state, states, to_show=True))
        except ReadingFailed:  # as it is, the code has accepted what it must refuse
            return allowed, None, []

        def found(expected: Valuation) -> list[Difference]:
            return [d for name in actual for d in differences(expected[name], actual[name], name)]

        if len(allowed) > 1:
            allowed.sort(key=lambda each: len(found(each)))
        return allowed, actual, found(allowed[0])


def _unread(failure: ReadingFailed) -> Observation:
    return Observation(error=failure.args[0], is_state_at_fault=True)
