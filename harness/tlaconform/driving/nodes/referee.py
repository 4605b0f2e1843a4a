"""The referee of one run of nodes: it turns each observation into a sight, and has it explained."""

from __future__ import annotations

from collections.abc import Sequence

from tlaconform.drivers.failures import Unreadable
from tlaconform.drivers.nodes import NODE_STATE
from tlaconform.drivers.observation import Observation
from tlaconform.driving.loop import Referee
from tlaconform.judging.facts import Facts, View
from tlaconform.judging.judge import Candidates
from tlaconform.judging.node_runs import Refusal, RunExplainer
from tlaconform.judging.node_search import Explanation, Sight
from tlaconform.scheduling.timeline import Entry
from tlaconform.values.model import Value
from tlaconform.values.paths import by_name
from tlaconform.worlds.events import Event, Kill, Scene, TimePasses, Turn

_NOTHING: View = frozenset()


class Watcher(Referee):
    """Keeps what a run shows, and judges nothing but exceptions. A subclass asks the spec."""

    scene: Scene
    error: BaseException | None = None
    """What a node, or the driver, has raised."""
    last_node: int | None = None
    error_in = ""
    """The method of the driver that has raised it."""

    def __init__(
        self, facts: Facts, ids: Sequence[Value], starts: Candidates, *, has_crash_step: bool
    ) -> None:
        self.facts, self.candidates = facts, starts
        self._names, self._has_crash_step = [*map(by_name, ids)], has_crash_step
        self.timeline: list[Entry] = []
        self.sights: list[Sight] = []
        self.positions: list[int] = []
        """For each sight, the length of the timeline after its event."""
        self.changes = 0
        """How many sights have had a fact that was not known before."""
        self.killed: list[int] = []
        self.stalls: dict[int, float] = {}
        """By node, for how many seconds it has been held up."""
        self._latest: list[tuple[object, View]] = [(None, _NOTHING)] * (len(ids) + 1)
        """What each node shows, and then what `state()` does, each with its facts."""
        self._last_known = [_NOTHING] * (len(ids) + 1)
        """The same facts, but kept while a node is busy or a lock hides the state."""
        self._is_idle = False
        """The last sight shows nothing new, and only lets other nodes take steps."""

    def may_crash(self, node: int) -> bool:
        return True

    @property
    def is_at_an_end(self) -> bool:
        """Whether the spec has no further step, as far as that is known."""
        return False

    def judge(self, event: Event, observation: Observation) -> bool:
        if isinstance(event, TimePasses):
            for stalled in event.stalled:
                self.stalls[stalled] = self.stalls.get(stalled, 0) + event.until - self.scene.now
        self.scene = observation.result  # type: ignore[assignment]
        self.timeline += observation.timeline
        self.last_node = node = event.node if isinstance(event, Turn | Kill) else None
        if observation.error is not None:
            return self._take_error(event, observation)
        self.killed += [event.node] if isinstance(event, Kill) else []
        sight = self._sight_of(node, observation.state)
        last = self.sights[-1] if self.sights else None
        if last and isinstance(event, Kill) and self._has_crash_step:
            # A crash writes nothing, so no step may undo what the spec's crash has changed.
            sight = sight._replace(is_crash=True, held=sight.shown & last.shown)
        is_idle = last is not None and sight.shown == last.shown and not sight.is_crash
        if is_idle and last and sight.held >= last.held:
            return True
        if is_idle and last and self._is_idle:
            self.sights[-1] = last._replace(held=last.held & sight.held)
            return True
        self._is_idle = is_idle
        self.sights.append(sight._replace(node=None) if is_idle else sight)
        self.positions.append(len(self.timeline))
        return self._judge_last_sight()

    def judge_close(self, failure: Observation) -> None:
        if self.error is None and self._has_agreed():
            self.error, self.error_in = failure.error, "close"

    def _judge_last_sight(self) -> bool:
        """Whether the run can go on."""
        return True

    def _has_agreed(self) -> bool:
        return True

    def _take_error(self, event: Event, observation: Observation) -> bool:
        """A time-out that our own stall may have caused is no evidence."""
        if isinstance(observation.error, Unreadable):
            raise observation.error
        if not (self.stalls and "timeout" in type(observation.error).__name__.lower()):
            self.error = observation.error
            in_node = "node" if isinstance(event, Turn) else "__init__"
            self.error_in = "state" if observation.is_state_at_fault else in_node
        return False

    def _sight_of(self, node: int | None, state: object) -> Sight:
        views, is_new = list[View](), False
        for source, shown in enumerate((*self.scene.memories, state)):
            if shown is not self._latest[source][0]:
                method = NODE_STATE if source < len(self._names) else "state"
                view = _NOTHING if shown is None else self.facts.read(shown, method)
                self._latest[source] = shown, view
                if view and view != self._last_known[source]:
                    self._last_known[source], is_new = view, True
            views.append(self._latest[source][1])
        self.changes += is_new and bool(self.sights)
        held = _NOTHING.union(*(view for number, view in enumerate(views[:-1]) if number != node))
        if self.sights:  # a node may also come to rest when another's event ends its wait
            held &= self.sights[-1].shown
        return Sight(_NOTHING.union(*views), held, None if node is None else self._names[node])


class NodesReferee(Watcher):
    """The run ends at the first sight that nothing explains, or where it leaves the model."""

    explanation: Explanation | None = None
    refusal: Refusal | None = None
    has_left_the_model = False

    def __init__(
        self,
        explainer: RunExplainer,
        ids: Sequence[Value],
        starts: Candidates,
        *,
        has_crash_step: bool,
    ) -> None:
        super().__init__(explainer.rules.facts, ids, starts, has_crash_step=has_crash_step)
        self._explainer, self._starts = explainer, starts

    def may_crash(self, node: int) -> bool:
        if not (self._has_crash_step and self.explanation):
            return True
        return self._explainer.may_crash(self.explanation, self.sights[-1], self._names[node])

    @property
    def is_at_an_end(self) -> bool:
        return not self._explainer.rules.internal.edges_of(self.candidates[0])

    def _judge_last_sight(self) -> bool:
        found = self._explainer.extended(self.explanation, self.sights, self._starts)
        if isinstance(found, Refusal):
            self.refusal = found
            return False
        self.explanation, self.candidates = found, (found.end,)
        self.has_left_the_model = not self._explainer.is_inside(found.end)
        return not self.has_left_the_model

    def _has_agreed(self) -> bool:
        return self.refusal is None
