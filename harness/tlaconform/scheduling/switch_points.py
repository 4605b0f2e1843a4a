"""Where in a function another thread may get its turn: before each use of what threads can share.

That is an attribute, an item, a global or enclosed variable, or a call. So a switch can fall
between the read and the write of `self.count += 1`.
"""

from __future__ import annotations

import dis
import sys
from collections.abc import Mapping
from enum import Enum
from itertools import groupby
from types import CodeType, FrameType, ModuleType

from tlaconform.scheduling.timeline import Place


class Treatment(Enum):
    """What the scheduler does with the code of a function."""

    TRACED = "It has switch points."
    SKIPPED = "It has none, though what it calls may have."
    ATOMIC = "Neither it nor anything that it calls has any."
    OURS = "It is skipped, and a traced function that it calls is the driver's."


_ATOMIC_PACKAGES = (
    *("importlib", "_frozen_importlib", "_frozen_importlib_external", "logging", "warnings"),
    *("_py_warnings", "traceback", "linecache", "inspect", "typing", "re", "enum", "abc", "random"),
)
"""Their caches make a second call shorter than the first, so a schedule would not repeat."""
_SKIPPED_PACKAGES = (
    *("asyncio", "selectors", "threading", "contextlib", "types", "weakref", "_weakrefset"),
)
_TRACED_IN_THREADING = ("Semaphore.", "BoundedSemaphore.", "Event.", "Barrier.")

_USES = (
    *("STORE_ATTR", "DELETE_ATTR", "STORE_GLOBAL", "DELETE_GLOBAL", "STORE_DEREF"),
    *("BINARY_SUBSCR", "STORE_SUBSCR", "DELETE_SUBSCR", "BINARY_SLICE", "STORE_SLICE"),
    *("CONTAINS_OP", "FOR_ITER", "BEFORE_WITH", "CALL", "CALL_KW", "CALL_FUNCTION_EX"),
)
_INSPECTIONS = ("POP_JUMP", "JUMP_IF", "COMPARE_OP", "BINARY_OP", "UNPACK_", "LIST_EXTEND")
"""How a line may look into a shared object that a local variable holds."""

_treatments: dict[int, tuple[Treatment, CodeType]] = {}
"""By the `id` of a code object, which is kept so that no other gets that number."""


def treatment_of(frame: FrameType) -> Treatment:
    """What the scheduler does with the function that a frame runs."""
    code = frame.f_code
    if (known := _treatments.get(id(code))) is None:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        known = _treatments[id(code)] = _treatment(package, code.co_qualname), code
    return known[0]


def place_of(frame: FrameType | None, *, is_exact: bool = False) -> Place:
    """The line of the code under test from which a frame was reached.

    Unless it `is_exact`, a line of the standard library is given only if there is no other.
    """
    in_library = Place()
    while frame is not None:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if treatment_of(frame) is Treatment.TRACED:
            place = Place(frame.f_code.co_filename, frame.f_lineno or 0)
            if is_exact or package not in sys.stdlib_module_names:
                return place
            in_library = in_library if in_library.file else place
        frame = frame.f_back
    return in_library


def switch_points(code: CodeType, global_values: Mapping[str, object]) -> frozenset[int]:
    """The offsets of the instructions before which a switch may come."""
    points: set[int] = set()
    for _, group in groupby(dis.get_instructions(code), _line_of):
        line, found, follows_read = [*group], set[int](), False
        prefix: list[int] = []
        for instruction in line:
            prefix.append(instruction.offset)
            if instruction.opname == "EXTENDED_ARG":  # Python may report this for what follows
                continue
            is_read = _is_read(instruction, global_values)
            is_chained = instruction.opname in ("LOAD_ATTR", "BEFORE_WITH") and follows_read
            if (is_read or _is_use(instruction)) and not is_chained:
                found.update(prefix)
            follows_read, prefix = is_read, []
        if not found and any(instruction.opname.startswith(_INSPECTIONS) for instruction in line):
            found = {line[0].offset}
        points |= found
    return frozenset(points)


def _treatment(package: str, function: str) -> Treatment:
    if package == __name__.partition(".")[0]:
        return Treatment.OURS
    if package in _ATOMIC_PACKAGES:
        return Treatment.ATOMIC
    is_primitive = package == "threading" and function.startswith(_TRACED_IN_THREADING)
    if (package in _SKIPPED_PACKAGES and not is_primitive) or package.startswith("namedtuple_"):
        return Treatment.SKIPPED
    return Treatment.TRACED


def _line_of(instruction: dis.Instruction) -> int | None:
    return instruction.positions.lineno if instruction.positions else None


def _is_read(instruction: dis.Instruction, global_values: Mapping[str, object]) -> bool:
    """Whether it reads data. Methods, functions, classes and modules are taken not to change."""
    if instruction.opname == "LOAD_GLOBAL":
        value = global_values.get(instruction.argval, len)
        return not (callable(value) or type(value) is ModuleType)
    is_method = "NULL|self" in instruction.argrepr
    return instruction.opname in ("LOAD_ATTR", "LOAD_DEREF") and not is_method


def _is_use(instruction: dis.Instruction) -> bool:
    """An operator in place, as in `items += more`, may change a shared list."""
    if instruction.opname == "BINARY_OP":
        return instruction.argrepr == "[]" or instruction.argrepr.endswith("=")
    return instruction.opname in _USES
