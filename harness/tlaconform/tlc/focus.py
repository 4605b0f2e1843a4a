"""Which elements of its set each quantifier of `Next` goes through, for one question.

Without a focus, a quantifier goes through its whole set. If that is infinite or too large to list,
it goes through the *witnesses* that are in the set: the values that a run has shown.

A focus *pins* a quantifier to a few values, such as the argument that a line gives, and closes
those that it does not name. So a step costs the same however many keys and values there are.
`Witnesses.java` is the other side.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from tlaconform.tlc.link_values import LinkValues
from tlaconform.values.model import Value

Pins: TypeAlias = Mapping[int, Sequence[Value] | None]
"""By the number of each open quantifier, its values, or None for any."""
Focus: TypeAlias = Sequence[int]
"""The words that give some pins in a question."""
_ANY = -1
NO_FOCUS: Focus = (_ANY,)


def focus_on(pins: Pins, values: LinkValues) -> Focus:
    """It names no value by its number, so it outlasts `Link.forget`."""
    words = [len(pins)]
    for quantifier, pinned in pins.items():
        words += quantifier, *([_ANY] if pinned is None else values.spell_each(pinned))
    return words
