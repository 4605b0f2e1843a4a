"""Reading the operands of an instruction from a running frame, which no public API offers.

The bytecode tells how deep the stack is before each instruction, and a probe tells where in a
frame the stack lies. Only those slots are read that the instruction is about to use itself.
"""

from __future__ import annotations

import _ctypes
import ctypes
import dis
import inspect
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

IS_READABLE = sys.version_info < (3, 15)
"""A wrong depth would crash Python, so add a version here only once the tests pass on it."""

_WORD = ctypes.sizeof(ctypes.c_size_t)
_MEMORY = ctypes.cast(_WORD, ctypes.POINTER(ctypes.c_size_t))
"""Its item `n` is the word with the number `n + 1`. It cannot begin at the null pointer."""
_FRAME_DATA = object.__basicsize__ // _WORD
"""The item of `PyFrameObject.f_frame`, counted from the frame's own word."""
_LONGEST_HEADER = 16
_TAGS = 3
"""Python 3.14 keeps flags in these bits of a slot."""
_object_at: Callable[[int], Any] = _ctypes.PyObj_FromPtr  # type: ignore[attr-defined,unused-ignore]

_ENDS = ("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE")
_GOTOS = ("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT")
RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def _first_slot(probe: object) -> int:
    """Which item of a frame's data is its first variable."""
    data = _MEMORY[id(sys._getframe()) // _WORD + _FRAME_DATA] // _WORD
    return [word & ~_TAGS for word in _MEMORY[data : data + _LONGEST_HEADER]].index(id(probe))


_FIRST_SLOT = _first_slot(object()) if IS_READABLE else 0


def value_in(frame: FrameType, slot: int) -> Any:
    """The object in a slot, or None if that is empty. The variables come before the stack."""
    data = _MEMORY[id(frame) // _WORD + _FRAME_DATA] // _WORD
    address = _MEMORY[data + _FIRST_SLOT + slot] & ~_TAGS
    return _object_at(address) if address else None


def stack_ends(code: CodeType, instructions: list[dis.Instruction]) -> dict[int, int]:
    """By the offset of each instruction that can be reached, the first free slot before it."""
    base = len({*code.co_varnames, *code.co_cellvars}) + len(code.co_freevars)
    positions = {instruction.offset: at for at, instruction in enumerate(instructions)}
    handlers = dis._parse_exception_table(code)  # type: ignore[attr-defined,unused-ignore]
    pending = [(0, base), *((row.target, base + row.depth + row.lasti + 1) for row in handlers)]
    ends: dict[int, int] = {}
    while pending:
        offset, end = pending.pop()
        for instruction in instructions[positions[offset] :] if offset not in ends else ():
            if instruction.offset in ends:
                break
            ends[instruction.offset] = end
            if instruction.opcode in dis.hasjrel:
                pending.append((instruction.argval, end + stack_effect(instruction, jumps=True)))
            if instruction.opname in _ENDS or instruction.opname in _GOTOS:
                break
            end += stack_effect(instruction)
    return ends


def stack_effect(instruction: dis.Instruction, *, jumps: bool = False) -> int:
    """As `dis.stack_effect`, but where that gives the compiler's view, what really happens."""
    match instruction.opname:
        case "RETURN_GENERATOR":
            return 1
        case "PRECALL":
            return 0
        case "CALL":
            return -1 - (instruction.arg or 0)
    return dis.stack_effect(instruction.opcode, instruction.arg, jump=jumps)
