"""Importing the user's code: `package.module[:Name]` or `path/to/file.py[:Name]`."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial, reduce
from pathlib import Path
from types import ModuleType

from tlaconform.drivers import tracebacks
from tlaconform.drivers.imports import Imports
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


def imports_of(target: object, root: Path) -> Callable[[], AbstractContextManager[None]]:
    """Gives the context in which to load a target and to run its code, which may import more.

    A class or a function that is given in place of a name keeps the imports of its caller.
    """
    if not isinstance(target, str):
        return nullcontext
    return Imports(_folders(split_target(target)[0], root)).active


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
    imports, folders = Imports.current, _folders(place, root)
    if imports is None or imports.folders != folders:
        imports = Imports(folders)
    try:
        if is_file:
            return imports.load(partial(_import_file, imports, (root / place).resolve()))
        return imports.load(partial(imports.import_module, place))
    except (KeyboardInterrupt, TlaconformError):
        raise
    except BaseException as error:
        where = tracebacks.origin(error)
        missing = isinstance(error, ModuleNotFoundError)
        fix = "install that module where tlaconform runs" if missing else "correct the code there"
        raise TlaconformError(
            f"cannot import {place}: {tracebacks.describe(error)}",
            location=where,
            fix=fix if where else f"{_FORMS}, starting from {root.absolute()}",
        ) from None


def _folders(place: str, root: Path) -> list[str]:
    """Where the code's imports are looked for first."""
    folders = [root, root / "src"]
    if place.endswith(".py"):
        folders.insert(0, _module_name((root / place).resolve())[1])
    return [*dict.fromkeys(str(folder.resolve()) for folder in folders if folder.is_dir())]


def _module_name(file: Path) -> tuple[str, Path]:
    """A file's full name and the folder above its package, so that its relative imports work.

    The name is empty if no import statement could give it.
    """
    names, folder = [file.stem] if file.stem != "__init__" else [], file.parent
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        names, folder = [folder.name, *names], folder.parent
    return (".".join(names), folder) if all(map(str.isidentifier, names)) else ("", file.parent)


def _import_file(imports: Imports, file: Path) -> ModuleType:
    if name := _module_name(file)[0]:
        module = imports.import_module(name)
        if Path(getattr(module, "__file__", None) or "").resolve() == file:
            return module
    spec = imports.spec_of_file(file.stem.replace(".", "_") + "_", str(file))
    if spec is None or spec.loader is None:
        raise ImportError(f"{file} is not a Python module")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
