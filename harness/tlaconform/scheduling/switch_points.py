"""Where in a function another thread may get its turn: before each use of what threads can share.

That is an attribute, the contents of a container, a global or enclosed variable, or a call. So a
switch can fall between the read and the write of `self.count += 1`.
"""

from __future__ import annotations

import dis
from collections.abc import Callable, Mapping
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from tlaconform.scheduling.accesses import Access, Level
from tlaconform.scheduling.memory import Memory
from tlaconform.scheduling.places import Origin
from tlaconform.scheduling.value_stack import IS_READABLE, stack_effect, stack_ends

_READ, _WRITE = Access.READ, Access.WRITE
_CALLS = ("CALL", "CALL_KW", "CALL_FUNCTION_EX")
_ITEM_WRITES = {"STORE_SUBSCR": 2, "DELETE_SUBSCR": 2, "STORE_SLICE": 3}
"""How far down the stack each finds its container."""
_INSPECTIONS = {
    **dict.fromkeys(("GET_ITER", "FOR_ITER", "UNPACK_SEQUENCE", "UNPACK_EX", "GET_LEN"), (1,)),
    **dict.fromkeys(("LIST_EXTEND", "SET_UPDATE", "DICT_UPDATE", "DICT_MERGE"), (1,)),
    **dict.fromkeys(("TO_BOOL", "UNARY_NOT", "CONTAINS_OP"), (1,)),
    **dict.fromkeys(("COMPARE_OP", "BINARY_OP"), (1, 2)),
    "BINARY_SLICE": (3,),
}
"""The same for the instructions that look into containers."""
_UNCHANGING = (FunctionType, BuiltinFunctionType, type, ModuleType)
"""A global that holds one of these is taken to keep it."""


class SwitchPoint(NamedTuple):
    """An instruction before which a switch may come."""

    site: int
    level: Level
    describe: Callable[[Memory, FrameType, Any, Any], None]
    """A method of `Memory`, which notes what the instruction is about to touch."""
    where: Any
    """Its slots, or the name of a global."""
    how: Any


def switch_points(
    code: CodeType, origin: Origin, global_values: Mapping[str, object]
) -> dict[int, SwitchPoint]:
    """By the offsets of their instructions."""
    instructions = [*dis.get_instructions(code)]
    ends, points = stack_ends(code, instructions), dict[int, SwitchPoint]()
    first = None
    for instruction in (e for e in instructions if e.offset in ends):
        first = instruction.offset if first is None else first
        if instruction.opname == "EXTENDED_ARG":  # Python reports this for what follows
            continue
        if use := _use_of(instruction, ends[instruction.offset], global_values):
            describe, where, how = use if IS_READABLE else (Memory.anything, None, None)
            site = origin.site + instruction.offset
            points[first] = SwitchPoint(site, origin.level, describe, where, how)
        first = None
    return points


def _use_of(
    instruction: dis.Instruction, end: int, global_values: Mapping[str, object]
) -> tuple[Callable[..., None], object, object] | None:
    """How to describe what an instruction touches. `end` is the first free slot before it."""
    name, argument = instruction.opname, instruction.argval
    verb, _, noun = name.partition("_")
    access = _READ if verb == "LOAD" else _WRITE
    if noun in ("ATTR", "METHOD"):
        return Memory.attribute, end - 1, (argument, access)
    if noun == "GLOBAL":
        is_data = not isinstance(global_values.get(argument, len), _UNCHANGING)
        return (Memory.variable, argument, access) if is_data or access is _WRITE else None
    if noun == "DEREF":
        return Memory.cell, instruction.arg, access
    if name in _CALLS:
        return Memory.call, range(end - 1 + stack_effect(instruction), end), name.endswith("EX")
    if name in _ITEM_WRITES:
        return Memory.contents, (end - _ITEM_WRITES[name],), _WRITE
    if name == "BINARY_SUBSCR" or (name == "BINARY_OP" and instruction.argrepr == "[]"):
        return Memory.item, end - 2, None
    if name == "BINARY_OP" and instruction.argrepr.endswith("="):  # as in `items += more`
        return Memory.contents, (end - 2,), _WRITE
    is_test = "IF_TRUE" in name or "IF_FALSE" in name
    if depths := _INSPECTIONS.get(name, (1,) if is_test and "TO_BOOL" not in dis.opmap else ()):
        return Memory.contents, tuple(end - depth for depth in depths), _READ
    return None
