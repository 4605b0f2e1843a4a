"""Importing the user's code: `package.module[:Name]` or `path/to/file.py[:Name]`."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from functools import reduce
from pathlib import Path
from types import ModuleType

from tlaconform.drivers import tracebacks
from tlaconform.errors import Location, TlaconformError, suggestion

_FORMS = "name the code as package.module:Name or as path/to/file.py:Name"


def split_target(impl: str) -> tuple[str, str]:
    """The module or file, and the name in it, if there is one. `C:` is a drive."""
    place, _, name = impl.rpartition(":")
    return (place, name) if place and all(map(str.isidentifier, name.split("."))) else (impl, "")


def is_in_file(impl: str, root: Path, file: Path) -> bool:
    """Whether the code is in this file, as far as can be told without importing it."""
    place = split_target(impl)[0]
    module = place.replace(".", "/")
    paths = [place] if place.endswith(".py") else [f"{module}.py", f"{module}/__init__.py"]
    found = ((folder / path).resolve() for folder in (root, root / "src") for path in paths)
    return file.resolve() in found


def load_target(impl: str, root: Path) -> object:
    """The module, or the object of that name in it."""
    place, name = split_target(impl)
    module = _load(place, root)
    try:
        return reduce(getattr, name.split("."), module) if name else module
    except AttributeError:
        fix = suggestion(name, vars(module)) or _FORMS
        raise TlaconformError(f"{place} has no {name}", location=file_of(module), fix=fix) from None


def file_of(thing: object) -> Location | None:
    """Where a module, a class or a function is defined."""
    if code := getattr(thing, "__code__", None):
        return Location(code.co_filename, code.co_firstlineno)
    owner = sys.modules.get(getattr(thing, "__module__", ""), thing)
    file = getattr(owner, "__file__", None)
    return Location(file) if isinstance(file, str) else None


def _load(place: str, root: Path) -> ModuleType:
    is_file = place.endswith(".py")
    if is_file and not (root / place).is_file():
        file = Location(str(root / place))
        raise TlaconformError("this file does not exist", location=file, fix=_FORMS)
    if not is_file and not all(place.split(".")):
        raise TlaconformError(f"cannot import {place!r}", fix=_FORMS)
    root = root.absolute()
    for folder in (root / "src", root):
        _search_first(folder)
    importlib.invalidate_caches()
    # Python trusts bytecode by size and whole seconds, so it would hide a quick second edit.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return _import_file((root / place).resolve()) if is_file else _import(place, root)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        where = tracebacks.origin(error)
        missing = isinstance(error, ModuleNotFoundError)
        fix = "install that module where tlaconform runs" if missing else "correct the code there"
        raise TlaconformError(
            f"cannot import {place}: {tracebacks.describe(error)}",
            location=where,
            fix=fix if where else f"{_FORMS}, starting from {root}",
        ) from None
    finally:
        sys.dont_write_bytecode = before


def _search_first(folder: Path) -> None:
    if folder.is_dir():
        sys.path[:] = [str(folder), *(each for each in sys.path if each != str(folder))]


def _import(name: str, folder: Path) -> ModuleType:
    """The module from this folder, even if a namesake from elsewhere is imported already."""
    top = name.partition(".")[0]
    files = (folder / top / "__init__.py", folder / f"{top}.py")
    own = next((file for file in files if file.is_file()), None)
    if own and top in sys.modules and not _is_from(sys.modules[top], own):
        if top in sys.stdlib_module_names:  # others still need the real one
            alias = _execute(own, f"{top}_").__name__
            return importlib.import_module(alias + name.removeprefix(top))
        for each in [each for each in sys.modules if each.partition(".")[0] == top]:
            del sys.modules[each]
    return importlib.import_module(name)


def _import_file(file: Path) -> ModuleType:
    """Under its full name if it is in a package, so that its relative imports work."""
    names, folder = [file.stem] if file.stem != "__init__" else [], file.parent
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        names, folder = [folder.name, *names], folder.parent
    if names and all(name.isidentifier() for name in names):
        _search_first(folder)
        module = _import(".".join(names), folder)
        if _is_from(module, file):
            return module
    _search_first(file.parent)
    return _execute(file, file.stem.replace(".", "_") + "_")


def _is_from(module: ModuleType, file: Path) -> bool:
    return Path(getattr(module, "__file__", None) or "").resolve() == file.resolve()


def _execute(file: Path, name: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or spec.loader is None:
        raise ImportError(f"{file} is not a Python module")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
