"""Finding the place under `Next` at which one call is made."""

from __future__ import annotations

from collections.abc import Mapping

from tlaconform.statespace.calls import Action, Frame
from tlaconform.values.model import Value
from tlaconform.values.names import python_name
from tlaconform.why import parts
from tlaconform.why.parts import Bound, Part, State
from tlaconform.why.trail import Stop, Trail


class Locator:
    """Recognises the call of a `frame`, in which None stands for any argument.

    `choices` go by the spec's names, or by those of a method's parameters.
    """

    def __init__(
        self, frame: Frame, choices: Mapping[str, Value | None], actions: Mapping[str, Action]
    ) -> None:
        self._frame, self._choices, self._actions = frame, choices, actions
        self._action = actions[frame.name]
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
        wanted = dict(zip(params, self._frame.args, strict=False))
        return all(
            name not in arguments or value is None or arguments[name].value(state) in (value, None)
            for name, value in wanted.items()
        )

    def excludes(self, bound: Bound) -> bool:
        """Whether the call makes another choice than this."""
        chosen = ((self._choices.get(n, self._choices.get(python_name(n))), v) for n, v in bound)
        return any(wanted not in (None, value) for wanted, value in chosen)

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

    def _has_action_inside(self, part: Part, trail: Trail) -> bool:
        if part.inside:
            entered = (Stop(part, is_entered=True),) if part.kind == "definition" else ()
            return self.leads_to_action(part.inside, (*trail, *entered))
        is_structured = part.builtin in (*parts.CONNECTIVES, parts.PAIR)
        return is_structured and any(self.leads_to_action(each, trail) for each in part.operands())
