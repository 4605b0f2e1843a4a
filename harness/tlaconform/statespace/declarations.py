"""What a driver or a suite declares about actions, such as their results or which are internal."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from tlaconform.errors import Location, TlaconformError, suggestion
from tlaconform.statespace.calls import Action
from tlaconform.values.names import python_name

RETURNS, INTERNAL, NEVER = "returns", "internal", "never"
BLOCKS, CANCELS = "blocks", "cancels"
CRASHES, CRASH_STEP, NODES = "crashes", "crash_step", "nodes"
UNDONE, EITHER = "undone", "either"
"""What `cancels` may say of a cancelled call: it has taken no step, or it may have."""
CONDITIONAL = INTERNAL, NEVER
"""The members that name an action's steps: all of them, or those on which a condition holds."""


@dataclass(frozen=True)
class Declaration:
    """One entry of a member such as `returns` or `blocks`. That of `nodes` names no action."""

    member: str
    """Which of those it is an entry of."""
    action: str
    text: str = ""
    """A TLA+ expression, or `EITHER`. It is empty for an entry that only names an action."""
    location: Location | None = None
    """Where the user wrote it; None for an option."""

    def __str__(self) -> str:
        return f"`{self.member}`" + (f" for {self.action}" if self.action else "")

    @property
    def key(self) -> str:
        """The name under which calls and traces hold what TLC made of its expression."""
        return f"{NEVER} {self.action}" if self.member == NEVER else self.action

    @property
    def source(self) -> str:
        """The file that it is written in; empty for an option."""
        return self.location.file if self.location else ""

    def error(self, message: str, fix: str, detail: str = "") -> TlaconformError:
        """An error that points at it."""
        detail = "\n".join(filter(None, [self.text * (self.location is None), detail]))
        message = f"in {self}, {message}"
        return TlaconformError(message, location=self.location, detail=detail, fix=fix)


Declarations = tuple[Declaration, ...]
"""Those of a driver, then of its suite, then of the options. Each prevails over the earlier."""


def resolved(declarations: Declarations, actions: Mapping[str, Action]) -> Declarations:
    """The declarations that hold, each under the spec's own name for its action."""
    found: dict[tuple[str, str], Declaration] = {}
    for entry in declarations:
        for name in _meant_actions(entry, actions) if entry.member != NODES else ():
            earlier = found.get((entry.member, name))
            if earlier and earlier.source == entry.source and earlier.text != entry.text:
                raise given_twice(entry, name)
            found[entry.member, name] = replace(entry, action=name)
    return tuple(found.values())


def given_twice(entry: Declaration, action: str) -> TlaconformError:
    return entry.error(f"{action} is given twice, and one entry would be lost", "keep one of them")


def named_actions(declarations: Declarations, actions: Mapping[str, Action]) -> frozenset[str]:
    """The actions of a member that only lists them."""
    return frozenset(entry.action for entry in resolved(declarations, actions))


def expressions_of(declarations: Declarations, *members: str) -> dict[str, str]:
    """The expressions that these members give, each by the `key` of its declaration."""
    return {e.key: e.text for e in declarations if e.member in members and e.text}


def condition_of(key: str, text: str) -> Declaration:
    """The declaration of a condition, from what `expressions_of` gave for it."""
    member, _, action = key.rpartition(" ")
    return Declaration(member or INTERNAL, action, text)


def is_action_name(word: object, actions: Collection[str]) -> bool:
    """Whether a declaration could name one of the actions by this word."""
    return any(word == action or word in _other_spellings(action) for action in actions)


def _meant_actions(declaration: Declaration, actions: Mapping[str, Action]) -> list[str]:
    """An action may go by its method's name. Without its instance, it is that of all instances."""
    word = declaration.action
    if word in actions:
        return [word]
    found = [name for name in actions if word in _other_spellings(name)]
    is_from_spec = any(action.module for action in actions.values())
    if not found and is_from_spec:  # another tool's trace names only the actions that it takes
        fix = f"choose from {', '.join(actions)}"
        if declaration.member in (BLOCKS, CANCELS, CRASHES):
            fix += "; or, if it is data of your own, set it in __init__"
        raise declaration.error("the spec has no such action", suggestion(word, actions) or fix)
    return found


def _other_spellings(action: str) -> tuple[str, ...]:
    method = python_name(action)
    return method, f"{method}_", action.rpartition("!")[2]
