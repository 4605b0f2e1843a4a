"""The `tla:` comments that mark the code of a PlusCal label: writing them, and finding them."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence

import libcst as cst

from tlaconform.drivers.members import assigned_values
from tlaconform.stubs.docstrings import fitted
from tlaconform.stubs.entries import comments_in

PROCESS, LABELS = "process", "labels"

_MARKER = re.compile(r"#\s*tla:\s*(\w+)")
_DIRECTIVE = re.compile(r"#(?=\s*(?:(?:tla|type|ruff|fmt|isort|flake8)\s*:|noqa))", re.IGNORECASE)


def marker(label: str) -> str:
    return f"# tla: {label}"


def as_comments(text: str) -> list[str]:
    """Comments that quote the spec, and in which neither a check nor a linter finds a directive.

    Where `#` would start one, the operator gets its other spelling.
    """
    return [f"# > {line}".rstrip() for line in fitted(_DIRECTIVE.sub("/=", text)).split("\n")]


def marked_labels(module: cst.Module) -> list[str]:
    """The labels that the file marks, with comments or in the `labels` of a class."""
    names = [name for comment in comments_in(module) for name in _MARKER.findall(comment)]
    classes = (
        statement
        for statement in ast.parse(module.code).body
        if isinstance(statement, ast.ClassDef)
    )
    for value in (value for cls in classes for value in assigned_values(cls.body, LABELS)):
        pairs = zip(value.keys, value.values, strict=True) if isinstance(value, ast.Dict) else ()
        names += [
            str(key.value)
            for key, place in pairs
            if isinstance(key, ast.Constant) and isinstance(place, ast.Tuple | ast.List)
        ]
    return [*dict.fromkeys(names)]


def marker_notices(module: cst.Module | None, labels: Sequence[str]) -> list[str]:
    """Where the file's markers and the spec's labels differ. Other files may have more markers."""
    marked = marked_labels(module) if module and labels else []
    notices = []
    if marked and (missing := [label for label in labels if label not in marked]):
        notices.append(
            f"this file has no marker for {', '.join(missing)}; unless another file has one, put"
            f" a comment such as `{marker(missing[0])}` before the code of each label"
        )
    if unknown := [label for label in marked if label not in labels]:
        notices.append(f"this file marks {', '.join(unknown)}, but the spec has no such label")
    return notices
