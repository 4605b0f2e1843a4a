"""Reading the members of a driver that name actions, with the place of each entry."""

from __future__ import annotations

import ast
import inspect
import tokenize
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from tlaconform.drivers.target import file_of
from tlaconform.errors import Location, TlaconformError
from tlaconform.files import short_name
from tlaconform.statespace.declarations import INTERNAL, RETURNS, Declaration, Declarations

ALWAYS = (True, None, "", "TRUE")
"""What a mapping under `internal` may give for an action that has no condition."""
_EXAMPLES = {
    RETURNS: 'write returns = {"Get": "Head(items)"}',
    INTERNAL: 'write internal = {"BecomeLeader"}, or internal = {"RequestVote": "i = j"}',
}


def declarations_of(factory: object) -> Declarations:
    """What the class attributes say. A method, a flag or a number of such a name is not ours."""
    return tuple(each for member in _EXAMPLES for each in _declarations(factory, member))


def is_declaration(value: object) -> bool:
    """Whether an attribute is one that names actions, be it well formed or not."""
    return isinstance(value, Collection) and any(isinstance(each, str) for each in value)


def listed_actions(factory: object, member: str) -> Declarations:
    """The entries of a member that only lists actions, as `blocks` and `cancels` do."""
    declared: Any = inspect.getattr_static(factory, member, None)
    if not is_declaration(declared):
        return ()
    places = MemberPlaces(factory, member)
    names = [declared] if isinstance(declared, str) else sorted(map(str, declared))
    return tuple(Declaration(member, name, "", places.of(name)) for name in names)


def _declarations(factory: object, member: str) -> Iterator[Declaration]:
    declared: Any = inspect.getattr_static(factory, member, None)
    if not is_declaration(declared):
        return
    places = MemberPlaces(factory, member)
    if isinstance(declared, Mapping):
        entries = declared
    elif member == INTERNAL:
        names = [declared] if isinstance(declared, str) else sorted(declared, key=str)
        entries = dict.fromkeys(names, True)
    else:
        message = "`returns` does not map actions to expressions"
        raise TlaconformError(message, location=places.whole, fix=_EXAMPLES[member])
    for action, text in entries.items():
        is_always = member == INTERNAL and text in ALWAYS
        if not (isinstance(action, str) and (is_always or (isinstance(text, str) and text))):
            raise TlaconformError(
                f"`{member}` has {action!r}: {text!r}, which is no action with TLA+ in a string",
                location=places.of(action),
                fix=_EXAMPLES[member],
            )
        yield Declaration(member, action, "" if is_always else text, places.of(action))


class MemberPlaces:
    """Where the source of a driver's class, or of a base class, assigns one attribute."""

    def __init__(self, factory: object, member: str) -> None:
        owners = (each for each in getattr(factory, "__mro__", ()) if member in vars(each))
        owner = next(owners, factory)
        self.whole = file_of(owner)
        self._keys: dict[object, Location] = {}
        with suppress(OSError, SyntaxError, ValueError):
            if self.whole and isinstance(owner, type):
                self._find(self.whole.file, owner, member)

    def of(self, action: object) -> Location | None:
        return self._keys.get(action, self.whole)

    def _find(self, file: str, owner: type, member: str) -> None:
        with tokenize.open(file) as stream:
            lines = stream.read().split("\n")
        name = short_name(file)

        def locate(node: ast.expr) -> Location:
            line = lines[node.lineno - 1]
            column = len(line.encode()[: node.col_offset].decode()) + 1
            return Location(name, node.lineno, column, line)

        nodes = ast.walk(ast.parse("\n".join(lines)))
        classes = (e for e in nodes if isinstance(e, ast.ClassDef) and e.name == owner.__name__)
        values = [value for each in classes for value in assigned_values(each.body, member)]
        written = vars(owner)[member]
        # Classes inside functions may share a name, so take the one with the most of these words.
        words = [*written, *(written.values() if isinstance(written, Mapping) else ())]
        for value in sorted(values, key=lambda e: -sum(s.value in words for s in _strings(e)))[:1]:
            self.whole = locate(value)
            for string in _strings(value):
                self._keys.setdefault(string.value, locate(string))


def assigned_values(statements: list[ast.stmt], name: str) -> Iterator[ast.expr]:
    """What the statements of a class assign to one of its attributes."""
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(target)], value) if target == name:
                yield value
            case ast.AnnAssign(ast.Name(target), _, ast.expr() as value) if target == name:
                yield value


def _strings(value: ast.expr) -> list[ast.Constant]:
    return [e for e in ast.walk(value) if isinstance(e, ast.Constant) and isinstance(e.value, str)]
