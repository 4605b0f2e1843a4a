"""Giving the user's code the modules that it would get in a Python of its own.

One process may run several suites by turns, and under pytest the tests' own imports come between
them. A module that is imported already is shared if the code would import the same file, so a test
can patch it. Any other module of that name is hidden while the code runs, with all that import it.
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import re
import sys
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import cast

from tlaconform.drivers.namesakes import (
    ALIAS_SUFFIX,
    RESERVED,
    NamesakeLoader,
    aliased,
    module_names_in,
    namesakes_in,
    redirecting,
)
from tlaconform.drivers.sources import SourceLoader, contents, is_users_file

_Packages = dict[str, dict[str, ModuleType]]
"""Modules by their top-level name, and then by their full name."""
_IMPORT = re.compile(rb"(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)
_DYNAMIC_IMPORT = re.compile(rb"\b(?:import_module|__import__)\(")
_LOCK = threading.RLock()
"""The path and the modules belong to the whole process, so one suite has them at a time."""


class Imports:
    """The search path and the modules of one suite's code."""

    current: Imports | None = None

    def __init__(self, folders: Sequence[str]) -> None:
        self.folders = folders
        self._namesakes = namesakes_in(folders)
        self._first, self._last = [*folders], list[str]()
        """What comes before and after the process's own path, with what the code has added."""
        self._process_path: list[str] = []
        self._own: _Packages = {}
        """The user's modules, as they were when the code last ran."""
        self._hidden: _Packages = {}
        self._target = ""
        """The top-level name of the module that was loaded."""

    @contextmanager
    def active(self) -> Iterator[None]:
        """The block runs the code. Afterwards the path is as it was before."""
        with _LOCK:
            if (outer := Imports.current) is self:
                yield
                return
            Imports.current, path = self, [*sys.path]
            rest = self._process_path = [entry for entry in path if entry not in self._first]
            sys.path[:] = [*self._first, *rest, *self._last]
            sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
            try:
                self._bring_back_own_modules()
                with redirecting(self._namesakes):
                    yield
            finally:
                self._note_path(rest)
                sys.meta_path.remove(self)
                Imports.current, sys.path[:] = outer, path
                self._bring_back_hidden_modules()

    def load(self, run_import: Callable[[], ModuleType]) -> ModuleType:
        """Make the first import. If that changes `sys.path`, an older module may turn out wrong."""
        with self.active():
            while True:
                before, path = _packages(), [*sys.path]
                try:
                    module = run_import()
                except Exception:
                    if sys.path == path or not self._hide_wrong_modules(before):
                        raise
                else:
                    if sys.path == path or not self._hide_wrong_modules(before):
                        self._target = module.__name__.partition(".")[0]
                        return module

    def leads_to(self, file: str) -> bool:
        """Whether the module that was loaded imports this file of the user's, in any way."""
        packages = _users(_packages())
        tops = {
            top
            for top, modules in packages.items()
            if any(_spec(module).origin == file for module in modules.values())
        }
        return self._target in self._with_importers(tops, packages)

    def import_module(self, name: str) -> ModuleType:
        """A module of the user's, even if a library has one of that name."""
        is_namesake = name.partition(".")[0] in self._namesakes
        return importlib.import_module(aliased(name) if is_namesake else name)

    def spec_of_file(self, name: str, file: str) -> ModuleSpec | None:
        loader = SourceLoader(name, file, self._namesakes, is_on_path=True)
        return importlib.util.spec_from_file_location(name, file, loader=loader)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """What Python's import system asks. The user's files get a `SourceLoader`."""
        if name in self._namesakes:
            path = [entry for entry in sys.path if os.path.abspath(entry) not in self.folders]
        elif file := self._aliased_file(name):
            loader = NamesakeLoader(name, file, self._namesakes, is_on_path=True)
            return importlib.util.spec_from_file_location(name, file, loader=loader)
        for finder in sys.meta_path[sys.meta_path.index(PathFinder) :]:
            if spec := hasattr(finder, "find_spec") and finder.find_spec(name, path, target):
                if type(spec.loader) is SourceFileLoader and is_users_file(spec.origin):
                    is_on_path = finder is PathFinder
                    spec.loader = SourceLoader(
                        name, spec.loader.path, self._namesakes, is_on_path=is_on_path
                    )
                return spec
        return None

    def _note_path(self, rest: Collection[str]) -> None:
        """Keep what the code has added before and after the rest of the path."""
        end = max((at + 1 for at, entry in enumerate(sys.path) if entry in self._first), default=0)
        self._first = [*sys.path[:end], *takewhile(lambda entry: entry not in rest, sys.path[end:])]
        self._last = [entry for entry in sys.path if entry not in (*self._first, *rest)]

    def _aliased_file(self, name: str) -> str | None:
        plain = name.removesuffix(ALIAS_SUFFIX)
        return None if plain == name else self._namesakes.get(plain)

    def _bring_back_own_modules(self) -> None:
        importlib.invalidate_caches()
        present = _packages()
        # What is not from a file is a stand-in that a test has put there.
        replaced = {
            top
            for top, modules in self._own.items()
            if top not in sys.modules
            or (top in present and sys.modules[top] is not modules.get(top))
        }
        others = {top: modules for top, modules in present.items() if top not in self._own}
        self._hide(self._with_importers(replaced | self._wrong(others), others), present)
        for top in replaced:
            sys.modules.update(self._own[top])

    def _hide_wrong_modules(self, older: _Packages) -> bool:
        """Say whether there are any. All that has been imported since is then dropped."""
        if not (wrong := self._wrong(older)):
            return False
        newer = {top: modules for top, modules in _users(_packages()).items() if top not in older}
        _remove(newer)
        self._hide(self._with_importers(wrong, older), older)
        return True

    def _bring_back_hidden_modules(self) -> None:
        """The code's modules stay for others to share, unless those would import another file."""
        present = _packages()
        self._own, hidden, self._hidden = _users(present), self._hidden, {}
        loaded = {top: modules for top, modules in present.items() if _is_ours(modules)}
        if all(map(_is_ours, hidden.values())):  # their own `Imports` has them
            hidden = {}
        misplaced = {top for top, modules in loaded.items() if _has_rival(modules)}
        leaving = self._with_importers(misplaced | hidden.keys(), loaded)
        _remove({top: present[top] for top in leaving & present.keys()})
        for modules in hidden.values():
            sys.modules.update(modules)

    def _hide(self, tops: Collection[str], present: _Packages) -> None:
        hidden = {top: modules for top, modules in present.items() if top in tops}
        _remove(hidden)
        self._hidden = hidden | self._hidden

    def _wrong(self, packages: _Packages) -> set[str]:
        """The packages that the code would not get if it imported them now.

        That takes a module of the same name in the code's part of the path, or a suite's loader.
        """
        own_path = [entry for entry in sys.path if entry not in self._process_path]
        own_names = module_names_in([*self.folders, *own_path])
        return {
            top
            for top, modules in packages.items()
            if top in own_names or self._namesakes or _is_ours(modules)
            if any(self._is_wrong(name, module) for name, module in modules.items())
        }

    def _is_wrong(self, name: str, module: ModuleType) -> bool:
        spec = _spec(module)
        loader = spec.loader if isinstance(spec.loader, SourceLoader) else None
        if loader and loader.is_edited:
            return True
        namesakes = loader.namesakes if loader else {}
        changed = {each for each, _ in namesakes.items() ^ self._namesakes.items()}
        if changed and is_users_file(spec.origin) and _imports_any(spec, changed):
            return True
        if name.endswith(ALIAS_SUFFIX):
            return spec.origin != self._aliased_file(name)
        if not _is_outermost(name):
            return False
        found = _on_path(name)
        if found is None:
            return bool(loader and loader.is_on_path)
        return _differs(spec, found) and bool(loader or _is_users(found))

    def _with_importers(self, tops: set[str], packages: _Packages) -> set[str]:
        """These top-level names, and those of the user's packages that import any of them."""
        found, added, users = {*tops}, tops, _users(packages) if tops else {}
        while added:
            names = {top.removesuffix(ALIAS_SUFFIX) for top in added}
            added = {
                top
                for top, modules in users.items()
                if top not in found
                if any(_imports_any(_spec(module), names) for module in modules.values())
            }
            found |= added
        return found


def _packages() -> _Packages:
    """The modules that were imported from files and that a suite may have its own of.

    That leaves out reserved names, and the many libraries that no file of the user's is named like.
    """
    folders = filter(is_users_file, map(os.path.abspath, sys.path))
    on_path, modules = module_names_in(folders), dict(sys.modules)
    is_wanted: dict[str, bool] = dict.fromkeys([*RESERVED, "__main__"], False)
    found: _Packages = {}
    for name, module in modules.items():
        top = name.partition(".")[0]
        if top not in is_wanted:
            is_wanted[top] = top in on_path or not _is_library(modules.get(top))
        if is_wanted[top] and issubclass(type(module), ModuleType):
            spec = _spec(module)
            if getattr(spec, "name", None) == name and _locations(spec):
                found.setdefault(top, {})[name] = module
    return found


def _is_library(module: object) -> bool:
    spec = _spec(cast("ModuleType", module)) if issubclass(type(module), ModuleType) else None
    return bool(spec and spec.has_location and not is_users_file(spec.origin))


def _spec(module: ModuleType) -> ModuleSpec:
    """Any other access would make a lazy module load itself."""
    spec: ModuleSpec = object.__getattribute__(module, "__dict__").get("__spec__")
    return spec


def _locations(spec: ModuleSpec) -> list[str]:
    """A module's file, or the folders of a namespace package."""
    return [spec.origin] if spec.origin and spec.has_location else _folders(spec)


def _folders(spec: ModuleSpec) -> list[str]:
    try:
        return [*(spec.submodule_search_locations or ())]
    except KeyError:  # it is a namespace package, and the package around it has been removed
        return []


def _is_users(spec: ModuleSpec) -> bool:
    return any(map(is_users_file, _locations(spec)))


def _users(packages: _Packages) -> _Packages:
    return {
        top: modules
        for top, modules in packages.items()
        if any(_is_users(_spec(module)) for module in _outermost(modules))
    }


def _is_ours(modules: Mapping[str, ModuleType]) -> bool:
    """Whether a package was imported for the code of some suite."""
    return any(isinstance(_spec(module).loader, SourceLoader) for module in _outermost(modules))


def _outermost(modules: Mapping[str, ModuleType]) -> Iterator[ModuleType]:
    return (module for name, module in modules.items() if _is_outermost(name))


def _is_outermost(name: str) -> bool:
    """Whether the path says where a module is found. In a regular package, that package does."""
    parent = sys.modules.get(name.rpartition(".")[0])
    return parent is None or not getattr(_spec(parent), "has_location", True)


def _on_path(name: str) -> ModuleSpec | None:
    path, spec = sys.path, None
    for part in name.split("."):
        if (spec := PathFinder.find_spec(part, path)) is None:
            return None
        path = _folders(spec)
    return spec


def _has_rival(modules: Mapping[str, ModuleType]) -> bool:
    """Whether the path leads to another package of that name."""
    specs = map(_spec, _outermost(modules))
    return any((found := _on_path(spec.name)) and _differs(spec, found) for spec in specs)


def _differs(imported: ModuleSpec, found: ModuleSpec) -> bool:
    """An installed copy of the user's package is as good as that, while it has the same source."""
    if imported.origin == found.origin:
        return False
    if imported.origin is None or found.origin is None:
        return True
    own, other = Path(found.origin).resolve(), Path(imported.origin).resolve()
    if own == other or is_users_file(imported.origin):
        return own != other
    files = own.parent.rglob("*.py") if found.submodule_search_locations else [own]
    return any(
        contents(file) != contents(other.parent / file.relative_to(own.parent)) for file in files
    )


def _imports_any(spec: ModuleSpec, tops: Collection[str]) -> bool:
    """Whether a module may import one of these top-level names, as far as its text tells."""
    source = (spec.origin and spec.origin.endswith(".py") and contents(spec.origin)) or b""
    imported = _imported_by(source)
    return imported is None or not imported.isdisjoint(tops)


@lru_cache(maxsize=1024)
def _imported_by(source: bytes) -> frozenset[str] | None:
    """The top-level names in its imports; None if it may import any."""
    if _DYNAMIC_IMPORT.search(source):
        return None
    listed = (name for names in _IMPORT.findall(source) for name in b"".join(names).split(b","))
    return frozenset(re.split(r"\W", name.decode().strip())[0] for name in listed)


def _remove(packages: _Packages) -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]
