"""Finding the place under `Next` at which one call is made."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from tlaconform.actions.machine import Machine
from tlaconform.actions.named_choices import spellings
from tlaconform.statespace.calls import Frame
from tlaconform.values.loose import Loose, likeliest
from tlaconform.values.matching import Matcher
from tlaconform.values.model import Value
from tlaconform.values.names import python_name
from tlaconform.why import parts
from tlaconform.why.parts import Bound, Part, State
from tlaconform.why.trail import Stop, Trail

_MOST_LIKELY = 60


class Asked(NamedTuple):
    """As much of a call as a method is told, or a line of a log says."""

    action: str
    args: Sequence[tuple[int, Loose]] = ()
    """Each with its position."""
    choices: Sequence[tuple[str, Loose]] = ()
    """By the spec's names, or by those of a method's parameters."""

    @classmethod
    def of(cls, frame: Frame, choices: Iterable[tuple[str, Value | None]] = ()) -> Asked:
        """None stands for any value."""
        args = [(at, arg) for at, arg in enumerate(frame.args) if arg is not None]
        return cls(frame.name, args, [(name, each) for name, each in choices if each is not None])


class Locator:
    """Recognises a call. The `likely` values are tried where a set is too large to go through."""

    def __init__(self, call: Asked, machine: Machine, likely: Iterable[Value] = ()) -> None:
        self._args, self._choices = dict(call.args), dict(call.choices)
        self._actions, self._matcher = machine.actions, Matcher()
        self._action = self._actions[call.action]
        given = map(likeliest, [*self._args.values(), *self._choices.values()])
        self.likely = [*dict.fromkeys(islice(chain(given, likely), _MOST_LIKELY))]
        self._picking = [
            quantifier
            for site in machine.sites
            if call.action in site.branch.names
            for quantifier in site.picking
            if spellings(quantifier.bound.names) & self._choices.keys()
        ]
        self._picks: dict[object, bool] = {}
        self.is_branch = self._action.branch is not None
        """The action is a branch without a definition of its own."""
        self._leads: dict[object, bool] = {}

    def is_action(self, part: Part, trail: Trail) -> bool:
        """Whether the part is the action, with whichever arguments."""
        action, entered = self._action, [stop.part for stop in trail if stop.is_entered]
        own = action.name.rpartition("!")[2]
        if action.branch:
            (start, end), found = action.branch, part.quotation
            is_in_module = found is not None and found.module.name == action.module
            if not (found and is_in_module and start <= found.span.start and found.span.end <= end):
                return False
        elif own in (part.name.rpartition("!")[2], part.description.definition):
            entered.append(part)
        else:
            return False
        name = "".join(each.name[: each.name.rfind("!") + 1] for each in entered) + own
        return name == action.name or name not in self._actions  # else it is another instance's

    def has_arguments(self, part: Part, trail: Trail, state: State) -> bool:
        """Whether the part that `is_action` has the arguments of the call."""
        applications = [*(stop.part for stop in trail if stop.is_entered), part]
        arguments = {
            name: operand
            for each in applications[: -1 if self.is_branch else None]
            for name, operand in zip(each.names, each.operands(), strict=False)
        }
        params = self._action.params
        if not self.is_branch and len(part.operands()) == len(params):
            arguments = dict(zip(params, part.operands(), strict=True))
        return all(
            self._fits(self._args[at], arguments[name].value(state))
            for at, name in enumerate(params)
            if at in self._args and name in arguments
        )

    def excludes(self, bound: Bound) -> bool:
        """Whether the call makes another choice than this."""
        chosen = ((self._choices.get(n, self._choices.get(python_name(n))), v) for n, v in bound)
        return not all(self._fits(wanted, value) for wanted, value in chosen)

    def makes_choice(self, part: Part) -> bool:
        """Whether the part holds an `\\E` for which the call has a value, so no other will do."""
        if not self._picking:
            return False
        key = tuple(part.description.place), part.name
        if key not in self._picks:
            self._picks[key] = False  # it may be recursive
            is_structured = part.builtin in (*parts.CONNECTIVES, parts.PAIR)
            inner = [part.inside] if part.inside else part.operands() if is_structured else []
            if part.builtin == parts.FOR_ALL:
                inner = []
            elif part.builtin in (parts.IF, parts.IMPLIES, parts.PAIR):
                inner = inner[1:]
            self._picks[key] = self._is_picking(part) or any(map(self.makes_choice, inner))
        return self._picks[key]

    def leads_to_action(self, part: Part, trail: Trail) -> bool:
        """Whether the action is in the part, or in a definition that the part uses as a branch."""
        callers = [stop.part.description.place for stop in trail if stop.is_entered]
        place = part.description.place
        key = tuple(map(tuple, [*callers, place])), part.name
        if key not in self._leads:
            self._leads[key] = self.is_action(part, trail) or (
                place not in callers and self._has_action_inside(part, trail)
            )
        return self._leads[key]

    def _fits(self, wanted: Loose | None, value: Value | None) -> bool:
        return wanted is None or value is None or self._matcher.fits(wanted, value)

    def _is_picking(self, part: Part) -> bool:
        if part.builtin != parts.EXISTS or not part.quotation:
            return False
        module, (start, end) = part.quotation
        return any(
            each.scope.module.name == module.name and start <= each.domain.span.start < end
            for each in self._picking
        )

    def _has_action_inside(self, part: Part, trail: Trail) -> bool:
        if part.inside:
            entered = (Stop(part, is_entered=True),) if part.kind == "definition" else ()
            return self.leads_to_action(part.inside, (*trail, *entered))
        is_structured = part.builtin in (*parts.CONNECTIVES, parts.PAIR)
        return is_structured and any(self.leads_to_action(each, trail) for each in part.operands())
