"""What a child process has had to prepare, done once in its parent so that the next inherit it.

A child lives for milliseconds, and would spend most of them on imports and on analysing functions.
"""

from __future__ import annotations

import gc
import importlib
import sys
from collections.abc import Iterable, KeysView
from contextlib import suppress
from itertools import islice
from types import CodeType, FunctionType
from typing import Any, NamedTuple, TypeVar

from tlaconform.scheduling.tracing import after_imports, analyse_function, analysed_functions

_Key = TypeVar("_Key")

_CLIENTS = "sqlalchemy aiosqlite psycopg psycopg2 asyncpg redis anyio greenlet"
_HARMLESS_PACKAGES = sys.stdlib_module_names.union(_CLIENTS.split())
"""Any other import may read a setting that the driver has made, so it is left to each child."""


class Preparations(NamedTuple):
    modules: list[str]
    functions: list[int]
    """The `id` of each one's code."""


class Warming:
    """The parent and each child have their own copy."""

    def __init__(self) -> None:
        self._inherited = 0, 0
        """How many modules and analysed functions the child began with."""
        self._tried_imports: set[str] = set()
        self._code: dict[int, tuple[CodeType, dict[str, Any]]] = {}

    def start_in_child(self) -> None:
        self._inherited = len(sys.modules), len(analysed_functions())

    def of_child(self) -> Preparations:
        modules, functions = self._inherited
        return Preparations(
            _newest(sys.modules.keys(), modules), _newest(analysed_functions(), functions)
        )

    def learn(self, preparations: Preparations) -> None:
        if self.import_modules(preparations.modules) or not self._code:
            self._find_code()
        for key in self._code.keys() & preparations.functions:
            analyse_function(*self._code[key])

    def import_modules(self, modules: Iterable[str]) -> bool:
        """Import those that do no harm, and say whether any was new."""
        names = [name for name in modules if name not in self._tried_imports]
        self._tried_imports.update(names)
        if missing := [name for name in names if name.partition(".")[0] in _HARMLESS_PACKAGES]:
            for name in missing:
                with suppress(Exception):
                    importlib.import_module(name)
            for callback in after_imports:
                callback()
        return bool(missing)

    def _find_code(self) -> None:
        """The collector lists no object that is frozen."""
        was_frozen = gc.get_freeze_count()
        gc.unfreeze()
        functions = [found for found in gc.get_objects() if type(found) is FunctionType]
        if was_frozen:
            gc.freeze()
        left = [(function.__code__, function.__globals__) for function in functions]
        while left:
            code, names = left.pop()
            self._code[id(code)] = code, names
            left += [(inner, names) for inner in code.co_consts if type(inner) is CodeType]


def _newest(keys: KeysView[_Key], older: int) -> list[_Key]:
    """Merely to look at the older ones would make the system copy their memory."""
    return [*islice(reversed(keys), max(0, len(keys) - older))][::-1]  # type: ignore[call-overload]
