"""Building the graph from the lines that the machine's wrapper prints."""

from __future__ import annotations

from typing import TypeVar, cast

from tlaconform.actions.machine import Machine
from tlaconform.actions.sites import Site
from tlaconform.errors import TlaconformError
from tlaconform.explore.wrapper import Lines, outcome_of
from tlaconform.statespace.calls import Call, Frame
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.values.model import TRUE, Value

_Field = TypeVar("_Field")
_Changes = tuple[tuple[int, int], ...]
"""The position and the new value of each variable that a step changes."""
_MAX_REMEMBERED_CHARACTERS = 20_000_000


class TransitionReader:
    """A state's line comes before those of its calls and successors. Most lines recur."""

    def __init__(self, machine: Machine, graph: Graph) -> None:
        self.graph = graph
        self.lines = Lines(machine.staging)
        self._sites = machine.sites
        self._builder = Builder(graph)
        self._max_states = machine.model.settings.max_states
        self._revisits = bool(machine.model.settings.simulate)
        self._values: dict[str, int] = {}
        self._calls: dict[str, int] = {}
        self._steps: dict[str, tuple[int, _Changes]] = {}
        self._offers: dict[str, int] = {}
        """The call that each line offers, or -1."""
        self._remembered = 0
        self._offer_of: dict[int, list[Call]] = {}
        """For each call that was taken, those that were offered on the way, before any picks."""
        self._state = -1
        self._edges: dict[tuple[int, int], None] = {}
        self._offered: dict[int, None] = {}
        self._open: dict[int, tuple[dict[tuple[int, int], None], dict[int, None]]] = {}
        """The edges and offers of the states that are not in the graph yet. A simulation may
        come back to a state, and with `RandomElement` find other edges there."""

    @property
    def state_count(self) -> int:
        """How many states TLC has set out from."""
        return len(self.graph.expanded) + len(self._open)

    @property
    def edges_in_sight(self) -> int:
        """About how many edges the states that are known so far will have."""
        graph = self.graph
        states = min(len(graph.states), self._max_states or len(graph.states))
        return states * len(graph.edge_call) // max(1, len(graph.expanded))

    def feed(self, lines: list[str]) -> bool:
        """False once the bound on states is reached."""
        steps, edges, at = self._steps, self._edges, self.lines.kind_at
        numbers, add_state = self._builder.state_numbers, self._builder.state
        source = self.graph.states[self._state] if self._state >= 0 else ()
        for line in lines:
            step = steps.get(line)
            if step is None:
                if line[at] != "e":
                    if not self._other(line, line[at]):
                        return False
                    source = self.graph.states[self._state] if self._state >= 0 else ()
                    edges = self._edges
                    continue
                step = self._step(line)
            call, changes = step
            if changes:
                values = [*source]
                for position, value in changes:
                    values[position] = value
                target = numbers.get(state := tuple(values))
                edges[call, add_state(state) if target is None else target] = None
            else:
                edges[call, self._state] = None
        return True

    def finish(self) -> None:
        """Put the open states in the graph, once TLC has printed all their lines."""
        for state, (edges, offered) in self._open.items():
            calls = (call for call, _ in edges) if offered else ()
            taken = {offer for call in calls for offer in self._offer_of[call]}
            disabled = [each for each in offered if self.graph.calls[each] not in taken]
            self._builder.expand(state, edges, disabled)
        self._open.clear()

    def _other(self, line: str, kind: str) -> bool:
        if kind == "o":
            if line not in self._offers:
                self._offers[line] = self._offer(line)
            if (call := self._offers[line]) >= 0:
                self._offered[call] = None
        elif kind == "c":
            self.lines.constant(line)
        elif kind == "i":
            self._builder.start(self._read_state(line))
        else:
            if not self._revisits:
                self.finish()
            state = self._read_state(line)
            if self.state_count == self._max_states and state not in self._open:
                return False
            self._state = state
            self._edges, self._offered = self._open.setdefault(state, ({}, {}))
        return True

    def _fitting(self, fields: list[_Field], line: str) -> list[_Field]:
        if len(fields) != len(self.graph.variables) + 1:
            raise TlaconformError("TLC printed a state that does not fit", detail=line[:200])
        return fields

    def _read_state(self, line: str) -> int:
        fields = self._fitting(self.lines.fields(line), line)
        return self._builder.state(tuple(map(self._value, fields[1:])))

    def _value(self, text: str) -> int:
        number = self._values.get(text)
        if number is None:
            number = self._values[text] = self._builder.value(self.lines.value(text))
        return number

    def _step(self, line: str) -> tuple[int, _Changes]:
        label, *texts = self._fitting(self.lines.sparse_fields(line), line)
        assert label is not None
        if label not in self._calls:
            site, slots, picked = self._printed(label)
            offered = _call(site, slots)
            picks = {
                n: v[0]
                for n, v in zip(site.picks, picked, strict=True)
                if isinstance(v, tuple) and v
            }
            choices = tuple((dict(offered.choices) | picks).items())
            number = self._calls[label] = self._builder.call(offered._replace(choices=choices))
            offers = self._offer_of.setdefault(number, [])
            offers += [offered, _call(site.entry, slots)] if site.entry else [offered]
        changes = ((at, self._value(text)) for at, text in enumerate(texts) if text is not None)
        self._remembered += len(line)
        if self._remembered > _MAX_REMEMBERED_CHARACTERS:
            self._steps.clear()
            self._remembered = 0
        step = self._steps[line] = self._calls[label], tuple(changes)
        return step

    def _offer(self, line: str) -> int:
        site, slots, guards = self._printed(self.lines.fields(line)[0])
        if site.optional or None in slots or any(outcome_of(guard) is not TRUE for guard in guards):
            return -1
        return self._builder.call(_call(site, slots))

    def _printed(self, text: str) -> tuple[Site, list[Value | None], list[Value]]:
        number, *items = cast("tuple[Value, ...]", self.lines.value(text))
        site = self._sites[cast("int", number)]
        pairs = zip(items, site.attempted, strict=False)
        slots = [outcome_of(item) if attempted else item for item, attempted in pairs]
        return site, slots, items[len(slots) :]


def _call(site: Site, slots: list[Value | None]) -> Call:
    frames = (Frame(action.name, tuple(slots[each] for each in at)) for action, at in site.frames)
    choices = {name: value for name, at in site.choices if (value := slots[at]) is not None}
    return Call(tuple(frames), tuple(choices.items()), site.optional, site.below)
