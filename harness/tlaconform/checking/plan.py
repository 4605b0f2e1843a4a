"""What the process that runs the code says once it is bound to the spec."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain

from tlaconform.errors import TlaconformError
from tlaconform.judging.gap import Gap
from tlaconform.statespace.declarations import Declarations
from tlaconform.statespace.graph import Graph


@dataclass
class Binding:
    """What the code has and declares, in the terms of the spec. A result keeps it for reports."""

    functions: dict[str, str] = field(default_factory=dict)
    """The Python name of each action or operator that has one."""
    declarations: Declarations = ()
    """The entries of `returns`, `internal` and `never` that hold, under the spec's names."""
    methods: tuple[str, ...] = ()
    """All the driver's names."""
    functions_in_module: tuple[str, ...] = ()
    """All the functions of the code's module, whether they are bound to anything or not."""
    unimplemented: tuple[str, ...] = ()
    """The methods and functions that only raise `NotImplementedError`."""
    hidden: tuple[str, ...] = ()
    """The variables that `state()` leaves out."""
    idle_faults: tuple[str, ...] = ()
    """Those that the driver's `faults` lists, and that no packet could have."""
    blocking: frozenset[str] = frozenset()
    """The methods that must wait where the spec disables them."""
    tests_refusals: bool = False
    """The driver has `rejects`, `blocks` or `process`."""
    restores: bool = False
    """The run starts drivers with `restore`."""
    is_scheduled: bool = False
    """The code runs under the scheduler."""
    may_crash: bool = False
    """The driver has `crashes`, for its calls."""
    has_nodes: bool = False
    """The code runs by itself, so the run is a sample and demands no action."""
    clients: Mapping[str, str] = field(default_factory=dict)
    """By method, its parameter that says who calls."""


@dataclass
class Plan:
    """How the code is bound, and the work that is due. The same in every process."""

    binding: Binding = field(default_factory=Binding)
    batches: list[str] = field(default_factory=list)
    """A name for each. A batch finds the same whichever others run, and in whatever order."""
    scope: bytes | None = None
    """For each edge or case, whether it is in this shard; None if all are."""
    states: frozenset[int] | None = None
    """The states of this shard; None for all."""
    refusals: dict[str, int] = field(default_factory=dict)
    """By action, how many calls the code must refuse."""
    without_method: frozenset[int] = frozenset()
    """The calls on which no code runs, and which therefore do not count as checked."""
    internal: frozenset[int] | None = None
    """The calls that the code takes by itself; None if it declares no internal steps."""
    gaps: list[Gap] = field(default_factory=list)
    """What the binding leaves out, however far the run gets."""
    notices: list[str] = field(default_factory=list)
    errors: dict[str, TlaconformError] = field(default_factory=dict)
    """By operator, what keeps it from being compared; under "" what concerns them all."""

    def limit_to(self, graph: Graph, states: list[int]) -> None:
        """Count only the edges out of these states."""
        scope = bytearray(graph.edge_count)
        for edge in chain.from_iterable(map(graph.edge_numbers, states)):
            scope[edge] = 1
        self.scope, self.states = bytes(scope), frozenset(states)
