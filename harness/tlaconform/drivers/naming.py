"""The Python names under which actions and operators are looked for."""

from __future__ import annotations

import builtins
import keyword
from collections import Counter
from collections.abc import Iterable

from tlaconform.values.names import python_name

RESERVED = frozenset(["self", "state", "close", "restore", "rejects"])


def method_name(action: str) -> str:
    return python_name(action, RESERVED)


def method_names(action: str) -> list[str]:
    """The names that a driver's method may have, the usual one last."""
    return [*dict.fromkeys([*([] if action in RESERVED else [action]), method_name(action)])]


def function_names(operators: Iterable[str]) -> dict[str, str]:
    """A name of its own for each operator: its snake_case, unless another has that too."""
    usual = {name: python_name(name) for name in operators}
    users = Counter(usual.values())
    names = {name: each for name, each in usual.items() if users[each] == 1}
    names |= {
        name: name
        for name in usual
        if name not in names and name.isidentifier() and not keyword.iskeyword(name)
    }
    for name in sorted(usual.keys() - names.keys()):
        spelled = usual[name]
        while spelled in names.values():
            spelled += "_"
        names[name] = spelled
    return {name: names[name] for name in usual}


def function_spellings(operator: str, usual: str) -> list[str]:
    """The names that an operator's function may have. `max_` is for `max`, which hides none."""
    return [*dict.fromkeys([operator, usual, *[f"{usual}_"] * hides_builtin(usual)])]


def hides_builtin(name: str) -> bool:
    return hasattr(builtins, name)


def constant_name(function: str) -> str:
    """What an operator without parameters is called if it is a constant: `MAX_SIZE`."""
    return function.upper()
