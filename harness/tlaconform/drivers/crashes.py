"""The members of a driver whose process may die in a call: `crashes`, `recover`, `crash_step`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from tlaconform.drivers.members import EXAMPLES, MemberPlaces, declarations_of
from tlaconform.errors import TlaconformError
from tlaconform.statespace.calls import Action
from tlaconform.statespace.declarations import CRASH_STEP, CRASHES, Declarations, named_actions

RECOVER = "recover"


class Crashes(NamedTuple):
    """What those members say."""

    named: Declarations
    """The entries of `crashes`; none if it is True."""
    recover: Callable[..., Any]
    step: Declarations
    """The one entry of `crash_step`, if there is one."""

    def actions(self, actions: Mapping[str, Action]) -> frozenset[str]:
        """Those in whose calls the process may die."""
        return named_actions(self.named, actions) if self.named else frozenset(actions)


def crashes_of(factory: Any) -> Crashes | None:
    """None for a driver without `crashes`. A number of that name, without `recover`, is its own."""
    declared = inspect.getattr_static(factory, CRASHES, None)
    recover = inspect.getattr_static(factory, RECOVER, None)
    is_class_method = isinstance(recover, classmethod | staticmethod)
    if type(declared) is int and not is_class_method:
        return None
    named = () if declared is True else declarations_of(factory, CRASHES)
    if not (named or declared is True):
        return None
    if not is_class_method:
        raise TlaconformError(
            "a driver with `crashes` needs a class method recover(), to build it from what is left",
            location=MemberPlaces(factory, CRASHES).whole,
            fix="put @classmethod above it; the method of an action Recover is recover_"
            if recover
            else "add `@classmethod def recover(cls, folder)`, which may return cls(folder)",
        )
    return Crashes(named, getattr(factory, RECOVER), crash_step_of(factory))


def crash_step_of(factory: object) -> Declarations:
    if (step := declarations_of(factory, CRASH_STEP))[1:]:
        message = "`crash_step` names several actions"
        raise TlaconformError(message, location=step[1].location, fix=EXAMPLES[CRASH_STEP])
    return step
