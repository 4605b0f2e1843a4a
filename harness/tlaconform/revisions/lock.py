"""Lock files: what a module defined, without its text.

With one, a project can tell whether a module from elsewhere is still the one it was built against.
"""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, TypeGuard

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import MEGABYTE, read_text
from tlaconform.outputs import LOCK, json_text, write_output
from tlaconform.syntax import tree
from tlaconform.syntax.meaning import Meanings, exact_form, unit_forms
from tlaconform.syntax.modules import LoadedModule, Spec
from tlaconform.syntax.names import root_scope
from tlaconform.syntax.normal import fingerprint
from tlaconform.syntax.parser import parse_module
from tlaconform.syntax.source import Source

FORMAT = 1
MAX_LOCK_BYTES = 16 * MEGABYTE

_RENEW = "write it again with `tlaconform lock MODULE -o FILE`"


@dataclass(frozen=True)
class LockedDefinition:
    arity: int
    local: bool
    fingerprint: str


@dataclass(frozen=True)
class Lock:
    """A module's name, and the arity and fingerprint of each of its definitions."""

    module: str
    definitions: dict[str, LockedDefinition]
    context: str = ""
    """A hash of all else that bears on what they mean. The first lock files have none."""


class LockComparison(NamedTuple):
    """The names of a module and of a lock, sorted. Each is in one of these lists."""

    same: list[str]
    rewritten: list[str]
    other_arity: list[str]
    missing: list[str]
    added: list[str]
    added_local: list[str]


def lock_of(source: Source) -> Lock:
    """The module's own named definitions, `LOCAL` ones included, since others depend on them."""
    module = parse_module(source)
    definitions = {
        unit.name: LockedDefinition(
            0 if isinstance(unit, tree.FunctionDef) else len(unit.params),
            unit.local,
            fingerprint(unit),
        )
        for unit in module.units
        if _is_definition(unit)
    }
    return Lock(module.name, definitions, _context(LoadedModule(module, source)))


def _context(module: LoadedModule) -> str:
    """Its imports, declarations and assumptions, what selectors pick, and the order of strings."""
    meanings = Meanings(root_scope(Spec(module, {module.name: module}, [])))
    forms = unit_forms(
        module.tree, [unit for unit in module.tree.units if not _is_definition(unit)]
    )
    picked = sorted(map(exact_form, meanings.selected))
    text = ascii((sorted(forms), picked, meanings.choice_order, meanings.built_order))
    return hashlib.sha256(text.encode()).hexdigest()


def _is_definition(
    unit: tree.Unit,
) -> TypeGuard[tree.OperatorDef | tree.FunctionDef | tree.Instance]:
    return isinstance(unit, tree.OperatorDef | tree.FunctionDef | tree.Instance) and bool(unit.name)


def compare(locked: Lock, current: Lock) -> LockComparison:
    result = LockComparison([], [], [], [], [], [])
    for name in sorted(locked.definitions | current.definitions):
        old, new = locked.definitions.get(name), current.definitions.get(name)
        if new is None:
            group = result.missing
        elif old is None:
            group = result.added_local if new.local else result.added
        elif old.arity != new.arity:
            group = result.other_arity
        else:
            group = result.same if old == new else result.rewritten
        group.append(name)
    return result


def write_lock(path: Path, lock: Lock) -> None:
    """Sorted by name, so that the order of the module's definitions does not show."""
    definitions = {name: asdict(lock.definitions[name]) for name in sorted(lock.definitions)}
    document = {"format": FORMAT, "module": lock.module, "definitions": definitions}
    write_output(path, LOCK, json_text(document | {"context": lock.context}))


def read_lock(path: Path) -> Lock:
    def refuse(reason: str, line: int = 0) -> TlaconformError:
        return TlaconformError(reason, location=Location(str(path), line), fix=_RENEW)

    try:
        data = json.loads(read_text(path, limit=MAX_LOCK_BYTES))
    except (ValueError, RecursionError) as error:
        raise refuse("this lock file is not valid JSON", getattr(error, "lineno", 0)) from None
    match data:
        case {"format": int(version)} if version != FORMAT:
            raise refuse(f"this lock file has format {version}, and only {FORMAT} can be read")
        case {"format": int(), "module": str(module), "definitions": dict(entries)}:
            definitions = {}
            for name, entry in entries.items():
                match entry:
                    case {"arity": int(arity), "local": bool(local), "fingerprint": str(digest)}:
                        definitions[name] = LockedDefinition(arity, local, digest)
                    case _:
                        raise refuse(f"the entry of {name!r} in this lock file is damaged")
            return Lock(module, definitions, str(data.get("context", "")))
    raise refuse("this is not a lock file: it needs `format`, `module` and `definitions`")
