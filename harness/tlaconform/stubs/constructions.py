"""Where a file builds one of its own dataclasses on import, with fields that the class lacks."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping

from tlaconform.stubs.imports import bound_names


def misfits(module: ast.Module) -> set[tuple[str, str]]:
    """Each statement that would fail in this way, by the name that it binds, with the class."""
    classes = {
        statement.name: statement
        for statement in module.body
        if isinstance(statement, ast.ClassDef)
    }
    functions = {
        statement.name: statement
        for statement in module.body
        if isinstance(statement, ast.FunctionDef)
    }
    return {
        (min(bound_names([statement]), default=""), name)
        for statement in module.body
        for call in _calls(statement, functions)
        if (name := ast.unparse(call.func)) in classes and not _fits(call, classes[name])
    }


def _calls(node: ast.AST, functions: Mapping[str, ast.FunctionDef]) -> Iterator[ast.Call]:
    """The calls that running a statement makes, also within these functions of the file."""
    inside = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        inside = [node.args]
    elif isinstance(node, ast.Call):
        yield node
        if called := functions.get(ast.unparse(node.func)):
            functions = {
                name: function for name, function in functions.items() if function is not called
            }
            inside += called.body
    for inner in inside:
        yield from _calls(inner, functions)


def _fits(call: ast.Call, record: ast.ClassDef) -> bool:
    """Whether the call gives the fields of the class. What the text cannot tell is taken to."""
    is_dataclass = any("dataclass" in ast.unparse(decorator) for decorator in record.decorator_list)
    is_spread = any(isinstance(arg, ast.Starred) for arg in call.args)
    is_spread |= any(keyword.arg is None for keyword in call.keywords)
    if is_spread or not is_dataclass or record.bases or "__init__" in bound_names(record.body):
        return True
    fields = {
        ast.unparse(statement.target): statement.value is None
        for statement in record.body
        if isinstance(statement, ast.AnnAssign)
        and "ClassVar" not in ast.unparse(statement.annotation)
    }
    given = {*list(fields)[: len(call.args)], *(str(keyword.arg) for keyword in call.keywords)}
    required = {name for name, is_required in fields.items() if is_required}
    return len(call.args) <= len(fields) and required <= given <= fields.keys()
