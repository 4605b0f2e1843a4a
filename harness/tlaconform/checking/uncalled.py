"""Functions that stand for operators of the spec, and that a suite does not compare."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from tlaconform.checking.results import SuiteResult
from tlaconform.drivers.naming import function_names, function_spellings
from tlaconform.judging.gap import Gap, Reason
from tlaconform.syntax.levels import CONSTANT, STATE
from tlaconform.syntax.names import definitions

if TYPE_CHECKING:
    from tlaconform.project.model import Model


def functions_in(code: object) -> tuple[str, ...]:
    """The names of the functions of a module, or of a class that stands in for one."""
    found = (name for name in dir(code) if not name.startswith("_"))
    return tuple(n for n in found if inspect.isroutine(inspect.getattr_static(code, n, None)))


def functions_beside(driver: object) -> tuple[str, ...]:
    """The names of the functions in the module of a driver's class."""
    return functions_in(sys.modules.get(getattr(driver, "__module__", "")))


def operator_names(model: Model) -> list[str]:
    """The definitions for which `stubs` asks for a function, and that a run may pass over.

    A run with cases accounts for every operator that reads no variable.
    """
    levels = (STATE,) if model.settings.cases else (CONSTANT, STATE)
    own = (definition for definition in definitions(model.scope) if not definition.module.standard)
    return [definition.name for definition in own if model.levels.of_binding(definition) in levels]


def note_uncalled(result: SuiteResult, operators: Iterable[str]) -> None:
    """Add a gap for each function of these operators that has no row in the coverage."""
    covered = {row.name for row in result.coverage}
    result.add_gaps(
        Gap(Reason.UNCALLED_FUNCTION, function)
        for operator, usual in function_names(operators).items()
        for function in function_spellings(operator, usual)
        if operator not in covered and function in result.binding.functions_in_module
    )
