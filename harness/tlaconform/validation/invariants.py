"""The config's invariants, as TLC evaluates them in the states that explain a log."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from tlaconform.statespace.space import Expression, StateSpace


class Invariants:
    """The state space must be told the `expressions` as it starts."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        # One question covers all. An invariant need have no value where an earlier one is false.
        tests = "".join(f"IF ~({name}) THEN {at} ELSE " for at, name in enumerate(names))
        self.expressions = [Expression(f"{tests}{len(names)}")] if names else []

    def violated(self, space: StateSpace, state: int) -> str | None:
        """The first of them that is false in a state."""
        if not self.names:
            return None
        at = cast("int", space.evaluate(self.expressions[0], state))
        return self.names[at] if at < len(self.names) else None
