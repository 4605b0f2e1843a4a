"""From the labels that a rewritten `Next` reports to the calls of a graph.

A label is a tuple: the number of a site, the values of its slots, and then its picks if it names a
step, or its guards if it names an offer. Where there are step expressions, it comes in a pair with
the tuple of their values.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, Generic, TypeVar

from tlaconform.actions.machine import Machine
from tlaconform.actions.sites import Site
from tlaconform.statespace.calls import STUTTER, Call, Frame
from tlaconform.statespace.declarations import RETURNS, Declaration
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.values.model import FALSE, TRUE, Fn, Opaque, Value, is_finite
from tlaconform.values.show import show

_Label = TypeVar("_Label", bound=Hashable)
_REMEMBERED_STATES = 20_000


class Labels(Generic[_Label]):
    """Fills a graph with labelled steps. `read` gives a label's value from its number or text."""

    def __init__(self, machine: Machine, builder: Builder, read: Callable[[_Label], Value]) -> None:
        self._sites, self._read = machine.sites, read
        self._declarations = cache(machine.expressions.of_site)
        self.is_left_out: Callable[[Call], bool] | None = None
        """If given, it says of each call whether its steps are kept out of the graph."""
        self.restart(builder)

    def restart(self, builder: Builder) -> None:
        """Forget all labels, and fill another graph."""
        self._builder = builder
        self._steps: dict[_Label, int] = {}
        self._offered_call = cache(self._number_of_offer)
        self._offered_as: dict[int, set[Call]] = {}
        """For each call that was taken, those that were offered on the way, before any picks."""
        self._offers: Sequence[_Label] = ()
        """Those of the latest state. The next one mostly has the same."""
        self._offered: list[int] = []
        self._disabled = lru_cache(_REMEMBERED_STATES)(self._untaken)

    def add_state(
        self, state: int, labels: Sequence[_Label], targets: Iterable[int], offers: Sequence[_Label]
    ) -> None:
        """Give a state its edges. The offers that none of them takes are its disabled calls."""
        if offers != self._offers:
            numbers = dict.fromkeys(map(self._offered_call, offers))
            self._offers, self._offered = offers, [each for each in numbers if each is not None]
            self._disabled.cache_clear()
        calls = self.taken_calls(labels)
        disabled = self._disabled(*calls) if self._offered else ()
        edges = dict.fromkeys(zip(calls, targets, strict=True))
        if is_left_out := self.is_left_out:
            known = self._builder.graph.calls
            edges = {edge: None for edge in edges if not is_left_out(known[edge[0]])}
        self._builder.expand(state, edges, disabled)

    def taken_calls(self, labels: Sequence[_Label]) -> list[int]:
        """The numbers of the calls that the labels of some steps stand for."""
        try:
            return [*map(self._steps.__getitem__, labels)]
        except KeyError:
            for label in labels:
                if label not in self._steps:
                    self._steps[label] = self._taken_call(label)
            return self.taken_calls(labels)

    def rename(self, number: int, call: Call) -> None:
        """From now on, give the steps that had the call of this number another call."""
        renamed = self._builder.call(call)
        self._offered_as.setdefault(renamed, set()).update(self._offered_as[number])
        self._disabled.cache_clear()
        self._steps.update({label: renamed for label, old in self._steps.items() if old == number})

    def call_without_picks(self, label: _Label) -> Call:
        """The call that a label names, as far as it is known before TLC tries the action."""
        site, slots, _, _ = self._parts(label)
        return _call(site, slots)

    def _untaken(self, *calls: int) -> tuple[int, ...]:
        """Those of the latest offers that lead to none of these calls."""
        taken = set[Call]().union(*map(self._offered_as.__getitem__, calls))
        known = self._builder.graph.calls
        return tuple([each for each in self._offered if known[each] not in taken])

    def _taken_call(self, label: _Label) -> int:
        site, slots, picked, values = self._parts(label)
        offered = _call(site, slots)
        pairs = zip(site.picks, picked, strict=True)
        picks = {name: pick[0] for name, pick in pairs if isinstance(pick, tuple) and pick}
        choices = tuple((dict(offered.choices) | picks).items())
        call = _with_values(offered, self._declarations(site).values(), values)
        number = self._builder.call(call._replace(choices=choices))
        offers = self._offered_as.setdefault(number, set())
        self._disabled.cache_clear()
        offers.update([offered, _call(site.entry, slots)] if site.entry else [offered])
        return number

    def _number_of_offer(self, label: _Label) -> int | None:
        """None where the code cannot be asked to refuse it: a stutter, or an internal step."""
        site, slots, guards, conditions = self._parts(label)
        is_open = all(outcome_of(guard) is TRUE for guard in guards)
        is_external = all(outcome_of(condition) is FALSE for condition in conditions)
        is_call = is_open and is_external and not site.optional and None not in slots
        return self._builder.call(_call(site, slots)) if is_call else None

    def _parts(self, label: _Label) -> tuple[Site, list[Value | None], list[Value], list[Value]]:
        """The site, its slots, the picks or the guards, and the values of the step expressions."""
        whole: Any = self._read(label)
        (number, *items), values = whole if isinstance(whole[0], tuple) else (whole, ())
        site = self._sites[number]
        pairs = zip(items, site.attempted, strict=False)
        slots = [outcome_of(item) if attempted else item for item, attempted in pairs]
        return site, slots, items[len(slots) :], [*values]


def _call(site: Site, slots: list[Value | None]) -> Call:
    frames = (Frame(action.name, tuple(slots[each] for each in at)) for action, at in site.frames)
    choices = {name: value for name, at in site.choices if (value := slots[at]) is not None}
    return Call(tuple(frames), tuple(choices.items()), site.optional, site.below)


def _with_values(call: Call, declarations: Iterable[Declaration], values: list[Value]) -> Call:
    """The call with what the step expressions gave."""
    results, conditions = [], []
    for declaration, value in zip(declarations, values, strict=True):
        if declaration.member != RETURNS and value not in (TRUE, FALSE):
            message = f"the condition is {show(value, 80)}, and neither TRUE nor FALSE"
            raise declaration.error(message, "write a formula, such as i = j")
        if not is_finite(value):
            message = f"TLC cannot work out the value {show(value, 80)}"
            raise declaration.error(message, "make it finite, and defined in every part")
        if declaration.member == RETURNS:
            results.append((declaration.action, value))
        elif value is TRUE:
            conditions.append(declaration.key)
    return call._replace(results=tuple(results), conditions=tuple(conditions))


def outcome_of(attempt: Value) -> Value | None:
    """The value inside what `cloning.attempted` wrote, or None if it had none."""
    if not isinstance(attempt, Fn):
        return None
    ((_, value),) = attempt.items()
    return None if _is_formula(value) else value


def _is_formula(value: Value | None) -> bool:
    """Whether a part of it is one that TLC failed to evaluate, and gave as an expression."""
    if isinstance(value, Opaque):
        return "<expression " in value.text
    return isinstance(value, tuple | frozenset) and any(map(_is_formula, value))


def rename_false_stutters(graph: Graph) -> None:
    """Name a step that changes a variable after its definition, if the text took it for a stutter.

    The text can mislead, as where an instance is given an action for a parameter.
    """
    stutters = {number for number, call in enumerate(graph.calls) if call.optional}
    edges = map(graph.edge, graph.edges_making(stutters))
    chains = {graph.calls[edge.call].names for edge in edges if edge.target != edge.source}
    for number in stutters:
        call = graph.calls[number]
        if call.names in chains:
            graph.calls[number] = call = as_real_step(call)
            action = graph.actions[call.action.name]
            choices = tuple(dict.fromkeys([*action.choices, *dict(call.choices)]))
            graph.actions[action.name] = replace(
                action, is_step=True, optional=False, choices=choices
            )


def as_real_step(call: Call) -> Call:
    """A call that was taken for a stutter, under the name of the definition that it stands in."""
    if call.frames[-1].name == STUTTER:
        call = call._replace(frames=call.frames[:-1], below=max(0, call.below - 1))
    return call._replace(optional=False)
