"""`check --watch`: run again whenever a file that the run depends on is saved.

It polls. A watcher of the system's events, such as watchfiles, cannot watch a folder that does not
exist yet, and spends a watch on every folder of a virtual environment inside the project.
"""

from __future__ import annotations

import contextlib
import importlib.util
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import click

from tlaconform.cli import ERROR, INTERRUPTED
from tlaconform.drivers.target import split_target
from tlaconform.errors import TlaconformError
from tlaconform.project.suite import PROJECT_FILE, Suite, find_project, nearby
from tlaconform.report.console import complain, say

_POLL_SECONDS = 0.2
_SPEC_SUFFIXES = (".tla", ".cfg", ".class")
_NOT_CODE = ("__pycache__", "node_modules", "site-packages")

_Stamps = dict[str, tuple[int, ...]]


class _Place(NamedTuple):
    """A file, or a folder and the endings of the files in it that count."""

    path: Path
    suffixes: tuple[str, ...] = ()
    deep: bool = False


def watch(suites: Callable[[], list[Suite]], run: Callable[[], int]) -> int:
    """Run, and run again after each save, until Ctrl-C."""
    places: set[_Place] = set()
    with contextlib.suppress(KeyboardInterrupt, click.Abort):
        while True:
            places.add(_Place((find_project() or Path(PROJECT_FILE)).absolute()))
            earlier = _stamps(places)
            # While the suites cannot be read, `run` says why and the known places stay watched.
            with contextlib.suppress(TlaconformError, click.ClickException):
                places.update(place for suite in suites() for place in _places(suite))
            before = _stamps(places) | earlier
            if _survived(run) == INTERRUPTED:
                break
            say("\nWatching for changes. Ctrl-C ends.")
            saved = _next_save(places, before)
            _forget_bytecode(saved)
            more = f" and {len(saved) - 1} more" if len(saved) > 1 else ""
            say(f"\nChanged: {nearby(Path(saved[0]))}{more}\n")
    return INTERRUPTED


def _survived(run: Callable[[], int]) -> int:
    try:
        return run()
    except click.ClickException as error:
        error.show()
    except TlaconformError as error:
        complain(f"error: {error}")
    except (click.Abort, BrokenPipeError):
        raise
    except Exception as error:
        complain(f"error: {type(error).__name__}: {error}")
    return ERROR


def _next_save(places: set[_Place], before: _Stamps) -> list[str]:
    """The files that differ from `before`, once two looks in a row find them at rest."""
    last, pause = before, _POLL_SECONDS
    while True:
        time.sleep(pause)
        started = time.monotonic()
        now = _stamps(places)
        pause = max(_POLL_SECONDS, 4 * (time.monotonic() - started))  # a large tree is slow
        saved = sorted(file for file in before | now if before.get(file) != now.get(file))
        if saved and all(last.get(file) == now.get(file) for file in saved):
            return saved
        last = now


def _forget_bytecode(files: list[str]) -> None:
    """A Python that the code starts trusts a `.pyc` of the same size and second as its source."""
    for file in files:
        if file.endswith(".py"):
            with contextlib.suppress(OSError):
                os.unlink(importlib.util.cache_from_source(file))


def _places(suite: Suite) -> Iterator[_Place]:
    """Whole folders are watched, so that a module that is missing now is noticed too."""
    files = [suite.trace]
    if settings := suite.settings:
        files += [settings.spec, settings.cases, settings.config, settings.jar]
        files += [module for module in settings.modules if isinstance(module, Path)]
        for folder in settings.folders:
            yield _Place(folder.absolute(), _SPEC_SUFFIXES)
    yield from (_Place(file.absolute()) for file in files if file)
    for log in suite.logs:  # it may be a pattern
        yield _Place(log.parent.absolute(), (log.suffix,))
    root = suite.root.resolve()
    outside = (place for place in _code(suite) if not place.resolve().is_relative_to(root))
    for code in root, *outside:
        yield _Place(code.absolute(), (".py",), deep=True)


def _code(suite: Suite) -> Iterator[Path]:
    """Where the implementation lies. Finding a top-level module runs none of it."""
    place, _ = split_target(suite.impl or str(suite.convert or ""))
    if place.endswith(".py"):
        yield (suite.root / place).parent
        return
    with contextlib.suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(place.partition(".")[0]):
            yield from map(Path, spec.submodule_search_locations or filter(None, [spec.origin]))


def _stamps(places: set[_Place]) -> _Stamps:
    stamps: _Stamps = {}
    for file in (file for place in places for file in _files(place)):
        with contextlib.suppress(OSError):
            status = os.stat(file)
            stamps[file] = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
    return stamps


def _files(place: _Place) -> Iterator[str]:
    if not os.path.isdir(place.path):
        yield str(place.path)
    for folder, inner, names in os.walk(place.path):
        is_environment = "pyvenv.cfg" in names and folder != str(place.path)
        deeper = place.deep and not is_environment
        inner[:] = [n for n in inner if deeper and not n.startswith(".") and n not in _NOT_CODE]
        for name in names:
            if name.endswith(place.suffixes) and not name.startswith("."):
                yield os.path.join(folder, name)
