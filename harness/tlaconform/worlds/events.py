"""What can happen to the user's code. A strategy picks events, and a world performs them.

The usual event is a `Move`: one call of one of the driver's methods.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from tlaconform.drivers.moves import Move

if TYPE_CHECKING:
    from tlaconform.scheduling.choosers import Chooser
    from tlaconform.scheduling.nodes import Status
    from tlaconform.worlds.network import Flight, Mishap, Network


@dataclass(slots=True)
class Start:
    """A new driver is made for a state of the spec. It is the first event of every run."""

    state: int
    is_restored: bool = False
    """`restore` makes it, and not `__init__`."""
    is_compared: bool = True
    """Whether its state is read. It need not be if a driver made in the same way has agreed."""
    seed: str = ""
    """For nodes, what decides all that they draw at random."""
    expects_crash: bool = False
    """A process is likely to be killed, so its effects are noted."""
    spare_nodes: int = 0
    """How many nodes are likely to be killed. A process is kept ready for each."""
    has_long_turns: bool = False
    """Nodes that have a network are not interrupted at their sends and their uses of files."""


@dataclass(slots=True)
class AgreedMoves:
    """Moves that each have one allowed result, and have had it before.

    They only bring a driver to where there is something to check, so no state is read meanwhile.
    """

    moves: Sequence[Move]
    positions: Sequence[tuple[int, ...]]
    """The state of the spec after each move, as the only candidate."""


PlannedStep = tuple[Move, int, int | None]
"""A move, the state after it, and the number of its edge; no edge if the code must refuse it.

The step is *foretold* unless that state is `OPEN`. It is a plain tuple, since a run makes millions.
"""
OPEN = -1
"""The spec allows the move several outcomes, or the move must wait."""


@dataclass(slots=True)
class ForetoldRun:
    """The life of a driver whose every move the spec foretells, until it shows another outcome.

    Most drivers are like that, and as one event they cost a fraction of what their moves would.
    """

    start: Start
    steps: list[PlannedStep]
    """Each is compared."""
    approach: AgreedMoves | None = None
    """What comes before those."""

    @property
    def length(self) -> int:
        return len(self.steps) + (len(self.approach.moves) if self.approach else 0)

    def state_before(self, position: int) -> int:
        """The state before the step at a position, or for their number that after the last."""
        if position:
            return self.steps[position - 1][1]
        return self.approach.positions[-1][0] if self.approach else self.start.state


class ConcurrentMove(NamedTuple):
    """One of the calls of `ConcurrentMoves`."""

    move: Move
    text: str
    """What the timeline calls it."""
    read_result: Callable[[Any], Any]
    """Turns its result into something that no later call can change."""


class ConcurrentMoves(NamedTuple):
    """Several threads or tasks each make some calls, on the schedule that a chooser picks.

    The turns of the threads are not events of their own. The thread that has the turn asks the
    chooser, since a trip to the loop's thread at every line of the code would be far slower.
    """

    threads: Sequence[Sequence[ConcurrentMove]]
    chooser: Chooser
    patience: int
    """How often time may pass before the calls that still wait count as waiting for ever."""
    has_internal_steps: bool
    """The spec lets the code act by itself, so a timer of its own may fire between the calls."""


class Turn(NamedTuple):
    """A node runs until it waits or comes to its next effect. If it has no process, it starts."""

    node: int
    """Its position among the nodes."""
    thread: int | None = None
    """Whose pending effect it has first; None to go on from a wait."""
    arrival: Flight | None = None
    """The packet that reaches it first."""


class TimePasses(NamedTuple):
    """The clock of the nodes jumps. A timer that is due fires in its node's next turn."""

    until: float
    stalled: tuple[int, ...] = ()
    """The nodes that could have run meanwhile."""
    ends_delays: bool = False
    """The network holds nothing back any longer."""


class Kill(NamedTuple):
    """A node's process is killed."""

    node: int


class Disturbance(NamedTuple):
    """Something befalls a packet on its way."""

    flight: Flight
    mishap: Mishap | None
    """None if it is merely dropped, since it can reach no socket."""
    seconds: float = 0.0
    size: int = 0


class Partition(NamedTuple):
    """Some nodes are cut off from the others for a while."""

    side: tuple[int, ...]
    seconds: float


NodeEvent = Turn | TimePasses | Kill | Disturbance | Partition
Event = Start | Move | AgreedMoves | ForetoldRun | ConcurrentMoves | NodeEvent


class Scene(NamedTuple):
    """The `result` of each event of a run of nodes: where they all stand."""

    now: float
    nodes: tuple[Status | None, ...]
    """None for one without a process: it is yet to start, or has been killed."""
    memories: tuple[bytes | None, ...]
    """What `node_state` last gave for each, `packed`; None if the node is not at rest."""
    network: Network
    sent: Sequence[tuple[Flight, Sequence[object]]] = ()
    """The packets of the last event, each with the records that `message` has given for it."""
    keeps_real_time: bool = False
    """The code goes by a server's own clock, so all time that passes is really waited for."""


class Run(NamedTuple):
    """The events of one driver's life, from which another driver can live it again."""

    start: Start
    moves: Sequence[Move] = ()

    def then(self, *moves: Move) -> Run:
        return Run(self.start, [*self.moves, *moves])
