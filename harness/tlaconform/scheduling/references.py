"""Replacing a function wherever the program already holds it.

Code that says `from time import sleep`, or has `clock=time.monotonic` as a default, was imported
before anything was patched.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Sequence
from contextlib import suppress
from types import CellType, FunctionType, ModuleType
from typing import Any


def replace_everywhere(pairs: Sequence[tuple[Any, Any]]) -> None:
    """Put the second of each pair for the first, in attributes, closures and default arguments."""
    replacements = {id(old): new for old, new in pairs}

    def replace_values(holder: dict[Any, Any]) -> None:
        if replacements.keys().isdisjoint(map(id, [*holder.values()])):
            return
        for key, value in [*holder.items()]:
            if id(value) in replacements:
                holder[key] = replacements[id(value)]

    def replace_attributes(holder: Any) -> None:
        with suppress(AttributeError, TypeError):
            for name, value in [*vars(holder).items()]:
                if id(value) in replacements:
                    setattr(holder, name, replacements[id(value)])

    # The search below passes over what `gc.freeze` has set aside, so the modules come first.
    for module in [*sys.modules.values()]:
        if type(module) is ModuleType:
            replace_values(vars(module))
    holders = gc.get_referrers(*(old for old, _ in pairs))
    containers = [holder for holder in holders if type(holder) in (tuple, dict)]
    for owner in gc.get_referrers(*containers):
        if type(owner) is FunctionType and owner.__defaults__:
            owner.__defaults__ = tuple(replacements.get(id(old), old) for old in owner.__defaults__)
        elif issubclass(type(owner), type):  # a class must be told that its attribute changes
            replace_attributes(owner)
    for holder in holders:
        if type(holder) is dict:
            replace_values(holder)
        elif type(holder) is CellType:
            holder.cell_contents = replacements[id(holder.cell_contents)]
        elif not type(holder).__module__.startswith(("builtins", "functools", __package__)):
            replace_attributes(holder)
