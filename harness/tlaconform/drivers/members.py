"""Reading the members of a driver that name actions. One that would be lost is an error."""

from __future__ import annotations

import ast
import inspect
import tokenize
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from tlaconform.drivers.target import file_of
from tlaconform.errors import Location, TlaconformError
from tlaconform.files import short_name
from tlaconform.statespace.declarations import (
    BLOCKS,
    CANCELS,
    CONDITIONAL,
    CRASH_STEP,
    CRASHES,
    EITHER,
    INTERNAL,
    NEVER,
    RETURNS,
    UNDONE,
    Declaration,
    Declarations,
    given_twice,
    is_action_name,
)

REJECTS, CLIENTS = "rejects", "clients"
ALWAYS = (True, None, "", "TRUE")
"""What a mapping under `internal` or `never` may give for an action that has no condition."""
EXAMPLES = {
    RETURNS: 'write returns = {"Get": "Head(items)"}',
    INTERNAL: 'write internal = {"BecomeLeader"}, or internal = {"RequestVote": "i = j"}',
    NEVER: 'write never = {"DuplicateMessage"}, or never = {"RequestVote": "i = j"}',
    BLOCKS: 'write blocks = {"Get"}',
    CANCELS: 'write cancels = {"Get"}, or cancels = {"Get": "undone", "Set": "either"}',
    CRASHES: 'write crashes = {"Add"}, or crashes = True for all actions',
    CRASH_STEP: 'write crash_step = "Crash"',
    REJECTS: 'write rejects = (ValueError,), or rejects = {"Put": (queue.Full,)}',
}
_LIKENESS = 0.7
"""How alike, by difflib's measure, an attribute's name is to the member that it may misspell.

It is low, so that `blocking` counts for `blocks`. The value must also have the member's form.
"""


def declarations_of(factory: object, *members: str) -> Declarations:
    """What these class attributes say. A method or a property of such a name is the user's own."""
    return tuple(entry for member in members for entry in _declarations(factory, member))


def _declarations(factory: object, member: str) -> Iterator[Declaration]:
    declared: Any = inspect.getattr_static(factory, member, None)
    if hasattr(declared, "__get__") or not declared:
        return
    places = MemberPlaces(factory, member)
    if isinstance(declared, Mapping):
        entries = [*declared.items()]
    elif isinstance(declared, Collection) and member != RETURNS:
        names = [declared] if isinstance(declared, str) else sorted(declared, key=str)
        entries = [(name, None) for name in names]
    else:
        form = "map actions to expressions" if member == RETURNS else "name actions"
        fix = f"{EXAMPLES[member]}; or, if it is data of your own, set it in __init__"
        raise TlaconformError(f"`{member}` does not {form}", location=places.whole, fix=fix)
    places.require_no_repeat()
    for action, text in entries:
        if not isinstance(action, str):
            message = f"`{member}` holds something that is not an action's name in a string"
            raise TlaconformError(message, location=places.whole, fix=EXAMPLES[member])
        takes_text = member == RETURNS or member in CONDITIONAL
        if (member != RETURNS and text in ALWAYS) or (member, text) == (CANCELS, UNDONE):
            yield Declaration(member, action, "", places.of(action))
        elif (takes_text and isinstance(text, str) and text) or (member, text) == (CANCELS, EITHER):
            yield Declaration(member, action, text, places.of(action))
        else:
            wanted = "is no action with TLA+ in a string" if takes_text else "it cannot take"
            raise TlaconformError(
                f"`{member}` has {action!r}: {text!r}, which {wanted}",
                location=places.of(action),
                fix=EXAMPLES[member],
            )


def require_no_lost_member(factory: object, driver: object, actions: Collection[str]) -> None:
    """Refuse an attribute that has the form of a member, but not its name or its place.

    `driver` is what `factory` has made.
    """
    _refuse_member_of_instance(factory, driver, actions)
    _refuse_annotated_member(type(driver), actions)
    _refuse_unread_attribute(factory, type(driver), actions)


def _refuse_member_of_instance(factory: object, driver: object, actions: Collection[str]) -> None:
    """Members are read from the class, so a property or an instance's attribute would be lost."""
    cls = type(driver)
    for member in RETURNS, INTERNAL, BLOCKS, CANCELS, REJECTS:
        is_property = isinstance(getattr(cls, member, None), property)
        is_own = is_property or member in getattr(driver, "__dict__", ())
        if is_own or inspect.ismemberdescriptor(getattr(cls, member, None)):
            value = _attribute(driver, member)
            if _has_form_of(member, value, actions) and value != getattr(factory, member, None):
                where = "a property" if is_property else "set on the instance"
                message, fix = f"{member} is {where}", "make it a class attribute"
                raise TlaconformError(message, location=file_of(cls), fix=fix)


def _refuse_annotated_member(cls: type, actions: Collection[str]) -> None:
    """`blocks: {"Get"}` is an annotation, and assigns nothing."""
    try:
        annotations = inspect.get_annotations(cls)
    except NameError:  # an annotation need not be defined
        return
    for member, value in annotations.items():
        is_lost = member in EXAMPLES and not hasattr(cls, member)
        if is_lost and not isinstance(value, type | str) and _has_form_of(member, value, actions):
            message = f"`{member}` is only annotated, and has no value"
            raise TlaconformError(message, location=file_of(cls), fix="write = in place of :")


def _refuse_unread_attribute(factory: object, cls: type, actions: Collection[str]) -> None:
    """A class attribute is not read if it is misspelt, or if `factory` is not that class."""
    for name in (name for name in dir(cls) if not name.startswith("__")):
        value = inspect.getattr_static(cls, name, None)
        for member in get_close_matches(name.lower().strip("_"), EXAMPLES, cutoff=_LIKENESS):
            read = inspect.getattr_static(factory, member, None)
            if not _has_form_of(member, value, actions):
                continue
            if name not in EXAMPLES and not _is_own(name, value, read):
                message = f"{cls.__name__}.{name} looks like `{member}`, and is not read"
                fix = f"call it {member}; or, if it is data of your own, give it another name"
            elif name == member and not read:
                message = f"`{member}` is read from what `impl` names, which is not {cls.__name__}"
                fix = f"name the class {cls.__name__} itself"
            else:
                continue
            raise TlaconformError(message, location=MemberPlaces(cls, name).whole, fix=fix)


def _is_own(name: str, value: object, member: object) -> bool:
    """Whether it is a nested class, a constant for a name, or a part of the member itself."""
    if getattr(value, "__name__", "") == name or (isinstance(value, str) and name.isupper()):
        return True
    return all(item in _flattened(member) for item in _flattened(value))


def _flattened(value: object) -> list[object]:
    if isinstance(value, dict):
        return _flattened([*value.items()])
    if isinstance(value, tuple | list | set | frozenset):
        return [item for part in value for item in _flattened(part)]
    return [value]


def _attribute(driver: object, name: str) -> object:
    try:
        return getattr(driver, name)
    except Exception:  # a property that fails is none of ours
        return None


def _has_form_of(member: str, value: object, actions: Collection[str]) -> bool:
    """Whether a value names exceptions or actions as the member would, and so is no plain data."""
    is_plain = isinstance(value, tuple | list | set | frozenset | dict)
    items: Any = value if is_plain else [value]
    if member == REJECTS:
        return any(isinstance(e, type) and issubclass(e, BaseException) for e in _flattened(items))
    if isinstance(items, dict):
        if not all(text is True or (isinstance(text, str) and text) for text in items.values()):
            return False
    elif member == RETURNS:
        return False
    return bool(items) and all(isinstance(e, str) and is_action_name(e, actions) for e in items)


class MemberPlaces:
    """Where the source of a driver's class, or of a base class, assigns one attribute."""

    def __init__(self, factory: object, member: str) -> None:
        owners = (each for each in getattr(factory, "__mro__", ()) if member in vars(each))
        owner = next(owners, factory)
        self._member = member
        self.whole = file_of(owner) or Location(getattr(owner, "__name__", "the driver"))
        self._keys: dict[object, Location] = {}
        self._repeat: TlaconformError | None = None
        with suppress(OSError, SyntaxError, ValueError):
            if isinstance(owner, type):
                self._find(self.whole.file, owner)

    def of(self, action: object) -> Location:
        return self._keys.get(action, self.whole)

    def require_no_repeat(self) -> None:
        """Refuse a second assignment, or a second key in a dict. Python drops the first one."""
        if self._repeat:
            raise self._repeat

    def _find(self, file: str, owner: type) -> None:
        with tokenize.open(file) as stream:
            text = stream.read()
        lines = text.split("\n")
        member, written = self._member, vars(owner)[self._member]

        def locate(node: ast.expr) -> Location:
            line = lines[node.lineno - 1]
            column = len(line.encode()[: node.col_offset].decode()) + 1
            return Location(short_name(file), node.lineno, column, line)

        classes = (node for node in _classes_in(text) if node.name == owner.__name__)
        assigning = [values for e in classes if (values := [*assigned_values(e.body, member)])]
        if not assigning:
            return
        # Classes inside functions may share a name, so take the one with the most of these words.
        words = [*written] if isinstance(written, Collection) else []
        words += written.values() if isinstance(written, Mapping) else ()
        *earlier, value = max(
            assigning, key=lambda e: sum(s.value in words for s in _strings(e[-1]))
        )
        self.whole = locate(value)
        for string in _strings(value):
            self._keys.setdefault(string.value, locate(string))
        names = {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}
        if earlier and member not in names:
            message = f"`{member}` is given twice, and the first would be lost"
            self._repeat = TlaconformError(message, location=self.whole, fix="join the two")
        if key := _repeated_key(value):
            action = str(key.value)
            self._repeat = given_twice(Declaration(member, action, "", locate(key)), action)


@lru_cache(8)
def _classes_in(source: str) -> list[ast.ClassDef]:
    return [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.ClassDef)]


def assigned_values(statements: list[ast.stmt], name: str) -> Iterator[ast.expr]:
    """What the statements of a class assign to one of its attributes."""
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(target)], value) if target == name:
                yield value
            case ast.AnnAssign(ast.Name(target), _, ast.expr() as value) if target == name:
                yield value


def _repeated_key(value: ast.expr) -> ast.Constant | None:
    """A key of a dict display that an earlier entry has with another value."""
    if not isinstance(value, ast.Dict):
        return None
    seen: dict[object, str] = {}
    for key, text in zip(value.keys, map(ast.dump, value.values), strict=True):
        if isinstance(key, ast.Constant) and seen.setdefault(key.value, text) != text:
            return key
    return None


def _strings(value: ast.expr) -> list[ast.Constant]:
    return [e for e in ast.walk(value) if isinstance(e, ast.Constant) and isinstance(e.value, str)]
