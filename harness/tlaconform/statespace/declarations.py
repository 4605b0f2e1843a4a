"""What a driver or a suite declares about actions: what they return, and which are internal."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

from tlaconform.errors import Location, TlaconformError, suggestion
from tlaconform.statespace.calls import Action
from tlaconform.values.names import python_name

RETURNS, INTERNAL = "returns", "internal"
BLOCKS, CANCELS = "blocks", "cancels"


@dataclass(frozen=True)
class Declaration:
    """One entry of `returns`, `internal`, `blocks` or `cancels`."""

    member: str
    """Which of those it is an entry of."""
    action: str
    text: str = ""
    """A TLA+ expression. It is empty for an action whose steps are all internal."""
    location: Location | None = None
    """Where the user wrote it; None for an option."""

    def __str__(self) -> str:
        return f"`{self.member}` for {self.action}"

    def error(self, message: str, fix: str, detail: str = "") -> TlaconformError:
        """An error that points at it."""
        detail = "\n".join(filter(None, [self.text * (self.location is None), detail]))
        message = f"in {self}, {message}"
        return TlaconformError(message, location=self.location, detail=detail, fix=fix)


Declarations = tuple[Declaration, ...]
"""Where two are about one member and one action, the later one holds."""


def resolved(declarations: Declarations, actions: Mapping[str, Action]) -> Declarations:
    """The declarations that hold, each under the spec's own name for its action."""
    found = {
        (each.member, name): replace(each, action=name)
        for each in declarations
        for name in _meant_actions(each, actions)
    }
    return tuple(found.values())


def named_actions(declarations: Declarations, actions: Mapping[str, Action]) -> frozenset[str]:
    """The actions of a member that only lists them.

    If no entry is even close to an action, the attribute is taken for data of the driver's own.
    """
    spellings = [each for name in actions for each in (name, *_other_spellings(name))]
    if not any(suggestion(each.action, spellings) for each in declarations):
        return frozenset()
    return frozenset(each.action for each in resolved(declarations, actions))


def expressions_of(declarations: Declarations, member: str) -> dict[str, str]:
    """By action, the expressions that one member gives."""
    return {each.action: each.text for each in declarations if each.member == member and each.text}


def _meant_actions(declaration: Declaration, actions: Mapping[str, Action]) -> list[str]:
    """An action may go by its method's name. Without its instance, it is that of all instances."""
    word = declaration.action
    if word in actions:
        return [word]
    found = [name for name in actions if word in _other_spellings(name)]
    is_from_spec = any(each.module for each in actions.values())
    if not found and is_from_spec:  # another tool's trace names only the actions that it takes
        fix = suggestion(word, actions) or f"choose from {', '.join(actions)}"
        raise declaration.error("the spec has no such action", fix)
    return found


def _other_spellings(action: str) -> tuple[str, ...]:
    method = python_name(action)
    return method, f"{method}_", action.rpartition("!")[2]
