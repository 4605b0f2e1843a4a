"""The Python functions and driver methods that stand for what a change touches."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from tlaconform.drivers.naming import constant_name, function_names, method_name, method_names
from tlaconform.errors import Location
from tlaconform.judging.mismatch import INIT
from tlaconform.project.suite import Suite
from tlaconform.revisions.changes import ChangeSet
from tlaconform.revisions.python_file import read_python_file
from tlaconform.revisions.results import Agreement, Revisit
from tlaconform.revisions.runs import ComparedSuite
from tlaconform.syntax.levels import ACTION, CONSTANT, Levels
from tlaconform.syntax.names import definitions


def to_revisit(compared: ComparedSuite) -> Iterator[Revisit]:
    if compared.changes is None or not compared.subjects:
        return
    alike, code = compared.comparison.alike, _defined_in(compared.suite)
    both_ran = compared.old.behaviour and compared.new.behaviour
    names = [*dict.fromkeys(name for each in compared.subjects for name in each.own)]
    if compared.subjects[0].model.settings.cases:
        functions = function_names(names).items()
        spellings = {name: [name, constant_name(each), each] for name, each in functions}
    else:
        spellings = {INIT: ["__init__"]} | {name: method_names(name) for name in names}
        variables = {name for each in compared.subjects for name in each.model.variables}
        spellings |= {name: ["state"] for name in compared.differing if name in variables}
    for name, choices in spellings.items():
        outcome: Agreement = "unknown"
        if name in compared.differing:
            outcome = "differs"
        elif not compared.changes.keys & compared.needs[name]:
            continue
        elif (name == INIT and both_ran) or (name in alike and compared.is_settled(name)):
            outcome = "same"
        python = next((each for each in choices if each in code), choices[-1])
        yield Revisit(
            name=name,
            python=python,
            suite=compared.suite.name,
            location=code.get(python),
            behaviour=outcome,
        )


def by_convention(changes: ChangeSet) -> list[Revisit]:
    """The Python names that stubs and drivers usually give, for a module without a suite."""
    names: dict[tuple[str, str] | None, str] = {}
    for side in changes.old, changes.new:
        levels, exported = Levels(), definitions(side.scope)
        functions = function_names(each.name for each in exported)
        for each in exported:
            level = levels.of_binding(each)
            if level == CONSTANT:
                names[side.key_of(each)] = functions[each.name]
            elif level == ACTION and each.name != "Next":
                names[side.key_of(each)] = method_name(each.name)
            elif each.name == INIT:
                names[side.key_of(each)] = "__init__"
    pairs = (pair for pair in (*changes.pairs, *changes.affected) if pair.item.key in names)
    return [Revisit(name=pair.name, python=names[pair.item.key]) for pair in pairs]


def _defined_in(suite: Suite) -> dict[str, Location]:
    code = read_python_file(suite)
    has_functions = suite.settings and suite.settings.cases and code.top
    body = code.top if has_functions else code.members
    return {name: Location(code.file, each.lineno) for each in body for name in _bound(each)}


def _bound(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
            return [name]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
    return []
