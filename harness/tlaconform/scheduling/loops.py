"""The loops of a function. Only a loop can be a spin, however long the rest of a call is."""

from __future__ import annotations

import dis
from types import CodeType

_BACKWARD_JUMPS = frozenset(
    number for name, number in dis.opmap.items() if "BACKWARD" in name and "INTERRUPT" not in name
)
_ENDLESS_ITERATORS = frozenset(["count", "cycle", "repeat", "iter", "maxsize"])
_ROUND_OF_A_FOR_LOOP = 1 / 200
"""Such a loop ends by itself, unless the function names something that may be endless."""


def loops_of(code: CodeType) -> dict[int, float]:
    """By the offset of each loop's start, what one round adds to the suspicion of a spin."""
    if _BACKWARD_JUMPS.isdisjoint(code.co_code[::2]):
        return {}
    instructions = [*dis.get_instructions(code)]
    iterations = {e.offset for e in instructions if e.opname == "FOR_ITER"}
    starts = {e.argval for e in instructions if e.opcode in _BACKWARD_JUMPS}
    of_for = _ROUND_OF_A_FOR_LOOP if _ENDLESS_ITERATORS.isdisjoint(code.co_names) else 1
    # A long loop begins with the `EXTENDED_ARG` of its `FOR_ITER`.
    return {start: of_for if iterations & {start, start + 2} else 1 for start in starts}
