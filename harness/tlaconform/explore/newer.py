"""Failures that only older versions of TLC have, so that a message can say so."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.config import Assignment
from tlaconform.tlc.bugs import is_older_than


class _Limit(NamedTuple):
    lifted: str
    """The first day on which builds of current TLC lack the limit."""
    message: str
    """A pattern for what TLC says."""
    ability: str
    """What a newer TLC can do."""
    may_apply: Callable[[Model], bool] = lambda _: True


def _nodes(model: Model) -> Iterator[tree.Node]:
    return (node for module in model.modules for node in tree.walk(module.tree))


def _may_hide_a_variable(model: Model) -> bool:
    for node in _nodes(model):
        match node:
            case (
                tree.Instance()
                | tree.Apply("=" | "\\in" | "'" | "UNCHANGED", (tree.Let(), *_))
                | tree.OperatorDef(body=tree.Let(body=tree.Apply("'")))
            ):
                return True
    return False


def _has_similar_records(model: Model) -> bool:
    """Whether two kinds of records have as many fields, and some of them in common."""
    records = (node for node in _nodes(model) if isinstance(node, tree.RecordOf | tree.RecordSet))
    kinds = {frozenset(field.name for field in record.fields) for record in records}
    return any(one & other and len(one) == len(other) for one, other in combinations(kinds, 2))


def _has_table_in_config(model: Model) -> bool:
    entries = (each for each in model.config.constants if isinstance(each, Assignment))
    return any("(" in each.text.partition("=")[0] for each in entries)


_LIMITS = (
    _Limit(
        "2026.03.11",
        "is either undefined or not an operator",
        "set a variable that stands behind a LET or an instance's definition",
        _may_hide_a_variable,
    ),
    _Limit(
        "2021.07.30",
        "Attempted to compare ",
        "keep records in one set that differ in their fields and in the type of a common one",
        _has_similar_records,
    ),
    _Limit(
        "2022.08.23",
        "Wrong invocation of TLC error printer",
        "take an operator's values from the config, as in F(0) = 1",
        _has_table_in_config,
    ),
    _Limit(
        "2023.11.04",
        "does not support action composition",
        "try \\cdot, with TLACONFORM_JAVA_OPTIONS=-Dtlc2.tool.impl.Tool.cdot=true",
    ),
    _Limit(
        "2026.02.25",
        "substitutes constant .* with non-constant",
        "put a definition that it cannot evaluate at the start in the place of a constant",
    ),
    _Limit(
        "2026.04.09",
        r"TLCGet\((?!(diameter|distinct|queue|level|duration)\))\D.*\) was undefined"
        "|first argument of TLCSet should be",
        "take further keys in TLCGet and TLCSet",
    ),
)


def missing_ability(message: str, model: Model) -> str:
    """What a newer TLC can do, if the lack of that may explain this message of TLC's."""
    for limit in _LIMITS:
        is_older = is_older_than(model.tlc, limit.lifted)
        if is_older and re.search(limit.message, message) and limit.may_apply(model):
            return limit.ability
    return ""
