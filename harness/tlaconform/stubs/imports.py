"""Keeping the imports of a file of stubs to what its annotations need."""

from __future__ import annotations

import ast
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress

import libcst as cst

from tlaconform.stubs.entries import Statement, code_of
from tlaconform.stubs.stub import IMPORTS

_SOURCES = {"annotations": "__future__", **IMPORTS}
_MODULES = {name.partition(".")[0]: name for name in ("builtins", *IMPORTS.values())}


def bound_names(body: Iterable[ast.AST]) -> set[str]:
    """The names that these statements define, also under an `if` or a `try`."""
    names = set()
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, ast.comprehension):
            names |= bound_names(ast.iter_child_nodes(node))
    return names


def used_names(root: ast.AST) -> set[str]:
    """The names that are read, also in annotations that are quoted."""
    literals = {
        id(inner)
        for node in ast.walk(root)
        if isinstance(node, ast.Subscript) and ast.unparse(node.value).endswith("Literal")
        for inner in ast.walk(node.slice)
    }
    names = set()
    for node in ast.walk(root):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            names.add(node.id)
        for text in _quoted_types(node):
            if id(text) not in literals:
                with suppress(SyntaxError, ValueError):
                    names |= used_names(ast.parse(str(text.value), mode="eval"))
    return names


def _quoted_types(node: ast.AST) -> list[ast.Constant]:
    places = [getattr(node, "annotation", None), getattr(node, "returns", None)]
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("TypedDict"):
        places += [value for arg in node.args if isinstance(arg, ast.Dict) for value in arg.values]
    inside = (inner for place in places if place for inner in ast.walk(place))
    return [inner for inner in inside if isinstance(inner, ast.Constant)]


def with_imports(module: cst.Module, before: ast.Module) -> cst.Module:
    """Import what the new code needs, and drop the imports of ours that only the old code did."""
    after = ast.parse(module.code)
    used, was_used = used_names(after), used_names(before)
    if bound_names(after.body) - bound_names(before.body):
        used.add("annotations")  # so that types may refer to each other in any order
    missing = used - bound_names(after.body)
    if "*" in bound_names(before.body):  # that import may give what the file used before
        missing -= was_used
    body = list(module.body)
    for name in sorted(missing & _MODULES.keys()):
        _insert(body, f"import {_MODULES[name]}")
    for source in dict.fromkeys(_SOURCES.values()):
        own = {name for name, origin in _SOURCES.items() if origin == source}
        _edit(body, source, missing & own, (was_used - used) & own)
    return module.with_changes(body=body)


def _edit(body: list[Statement], source: str, added: set[str], dropped: Collection[str]) -> None:
    for at, line in enumerate(body):
        start, _, listed = code_of(line).strip().rpartition("\n")[2].partition(" import ")
        names = set(listed.split(", "))
        if start == f"from {source}" and all(map(str.isidentifier, names)):
            wanted = names.difference(dropped) | added
            if wanted != names:
                new = [cst.parse_statement(_from(source, wanted))] if wanted else []
                if new or not any(leading.comment for leading in line.leading_lines):
                    body[at : at + 1] = [
                        line.with_changes(body=statement.body) for statement in new
                    ]
            return
    if added:
        _insert(body, _from(source, added))


def _from(source: str, names: Iterable[str]) -> str:
    ordered = sorted(names, key=lambda name: (not name.isupper(), name[0].islower(), name.lower()))
    return f"from {source} import {', '.join(ordered)}"


def _insert(body: list[Statement], code: str) -> None:
    """Put it in its place among the imports at the top, with blank lines between their groups."""
    start = int(bool(body) and _is_docstring(body[0]))
    new, at = cst.parse_statement(code), start
    rank = _rank(new) or ()
    while at < len(body) and (other := _rank(body[at])) and other <= rank:
        at += 1
    before = _rank(body[at - 1]) if at > start else None
    blank = [cst.EmptyLine()] if at and (not before or before[:1] != rank[:1]) else []
    if at < len(body):
        lines, after = list(body[at].leading_lines), _rank(body[at])
        if after and after[:1] == rank[:1]:
            lines = [line for line in lines if line.comment]
        elif not lines:
            lines = [cst.EmptyLine()]
        body[at] = body[at].with_changes(leading_lines=lines)
    body.insert(at, new.with_changes(leading_lines=blank))


def _rank(line: Statement) -> tuple[str, ...] | None:
    """Where an import goes: by its group, with `import x` before `from x`, then by module."""
    match ast.parse(code_of(line)).body[0]:
        case ast.Import(names=[ast.alias(name=module), *_]):
            form = "a"
        case ast.ImportFrom(module=name, level=level):
            module, form = "." * level + (name or ""), "b"
        case _:
            return None
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    group = "b" if is_standard else "c"
    return "a" if module == "__future__" else group, form, module


def _is_docstring(line: Statement) -> bool:
    return ast.get_docstring(ast.parse(code_of(line))) is not None
