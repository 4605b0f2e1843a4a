"""Whose code a frame runs, and which of the user's own lines has led there."""

from __future__ import annotations

import os
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import cache, lru_cache
from pathlib import Path
from types import CodeType, FrameType
from typing import NamedTuple

from tlaconform.scheduling.accesses import Level
from tlaconform.scheduling.timeline import Place


class Treatment(Enum):
    """What the scheduler does with the code of a function."""

    TRACED = "It has switch points."
    SKIPPED = "It has none, though what it calls may have."
    ATOMIC = "Neither it nor anything that it calls has any."
    OURS = "It is skipped, and a traced function that it calls is the driver's."


class Origin(NamedTuple):
    """What is known of a function."""

    treatment: Treatment
    level: Level
    """Code is the user's unless it is the standard library's or part of an installed package."""
    is_standard: bool
    site: int
    """A number for it that is the same in every process. An instruction adds its offset.

    It is odd in a library, and so is the number of each choice point there.
    """
    code: CodeType
    """It is kept so that no other gets its `id`."""

    @property
    def is_users(self) -> bool:
        return self.level is Level.USERS_CODE


_ATOMIC_PACKAGES = (
    *("importlib", "_frozen_importlib", "_frozen_importlib_external", "logging", "warnings"),
    *("_py_warnings", "traceback", "linecache", "inspect", "typing", "re", "enum", "abc", "random"),
)
"""Their caches make a second call shorter than the first, so a schedule would not repeat."""
_SKIPPED_PACKAGES = (
    *("asyncio", "selectors", "threading", "contextlib", "types", "weakref", "_weakrefset"),
)
_TRACED_IN_THREADING = ("Semaphore.", "BoundedSemaphore.", "Event.", "Barrier.")
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep

Trail = tuple[tuple[str, str, int], ...]
"""The module, the file and the line of each frame of a stack, the innermost first."""

_origins: dict[int, Origin] = {}
_base: FrameType | None = None


def origin_of(frame: FrameType) -> Origin:
    """Of the function that a frame runs."""
    code = frame.f_code
    if (origin := _origins.get(id(code))) is None:
        module = str(frame.f_globals.get("__name__"))
        package, file = module.partition(".")[0], code.co_filename
        treatment = _treatment(package, code.co_qualname)
        is_standard = _is_standard(file)
        is_users = treatment is Treatment.TRACED and not (is_standard or _is_installed(file))
        name = f"{os.path.basename(file)} {code.co_qualname} {code.co_firstlineno}"
        site = 2 * zlib.crc32(ascii(name).encode()) + (not is_users)
        level = Level.USERS_CODE if is_users else Level.LIBRARY
        origin = _origins[id(code)] = Origin(treatment, level, is_standard, site, code)
    return origin


def outward(frame: FrameType | None) -> Iterator[FrameType]:
    """A frame and its callers."""
    while frame is not None and frame is not _base:
        yield frame
        frame = frame.f_back


def forget_callers() -> None:
    """In a child process, end each stack at the calling frame. Those above it are the parent's."""
    global _base
    _base = sys._getframe(1)


def is_in_atomic_call(frame: FrameType) -> bool:
    """Whether a frame is inside an import, a call of `logging` or the like."""
    modules = {outer.f_globals.get("__name__") for outer in outward(frame)}
    return any(str(module).partition(".")[0] in _ATOMIC_PACKAGES for module in modules)


def trail_of(frame: FrameType) -> Trail:
    """A short-lived process sends this, since its parent has the caches to make a place of it."""
    return tuple(
        [
            (e.f_globals.get("__name__", ""), e.f_code.co_filename, e.f_lineno)
            for e in outward(frame)
        ]
    )


@lru_cache(10_000)
def place_along(trail: Trail) -> Place:
    """The place of the `telling_frame` of a stack."""
    best, best_rank = Place(), 0
    for module, file, line in trail:
        if _treatment(str(module).partition(".")[0], "") is Treatment.TRACED:
            rank = 1 if _is_standard(file) else 2 if _is_installed(file) else 3
            if rank > best_rank:
                best, best_rank = Place(file, line or 0, rank == 3), rank
    return best


def learn_installed_packages() -> None:
    """Fill a cache that each child process would otherwise fill for itself."""
    for entry in sys.path:
        _has_distributions(os.path.abspath(entry))


def telling_frame(frames: Iterable[FrameType]) -> FrameType | None:
    """The first of the user's own frames, or else of a library's, or else of Python's own."""
    best, best_rank = None, 0
    for frame in frames:
        origin = origin_of(frame)
        if origin.is_users:
            return frame
        rank = (origin.treatment is Treatment.TRACED) * (2 - origin.is_standard)
        if rank > best_rank:
            best, best_rank = frame, rank
    return best


def place_in(frames: Sequence[FrameType]) -> Place:
    """The line that tells a reader most about where these frames are, the innermost being first."""
    frame = telling_frame(frames)
    if frame is None:
        return Place()
    own = [origin.site + (e.f_lineno or 0) for e in frames if (origin := origin_of(e)).is_users]
    route = tuple(own[:-1] or own)
    return Place(frame.f_code.co_filename, frame.f_lineno or 0, origin_of(frame).is_users, route)


def place_of(frame: FrameType | None) -> Place:
    """The line of the code under test from which a frame was reached."""
    return place_in([*outward(frame)])


def place_of_await(suspended: object) -> Place:
    """The same for a coroutine that is suspended."""
    return place_in(_frames_of(suspended))


def inside_of_library(frame: FrameType | None) -> str:
    """Words that go before the place of a frame, if that place is only a caller of its code."""
    inside = _inside([*outward(frame)])
    return inside and f"{inside}, called"


def inside_of_await(suspended: object) -> str:
    """Where in a library a coroutine is suspended, if its place does not tell."""
    return _inside(_frames_of(suspended))


def _inside(frames: Sequence[FrameType]) -> str:
    first = next((e for e in frames if origin_of(e).treatment is Treatment.TRACED), None)
    if first is None or first is telling_frame(frames):
        return ""
    return f"in {first.f_globals.get('__name__')}:{first.f_lineno}"


def _frames_of(suspended: object) -> list[FrameType]:
    """The innermost first."""
    frames = []
    while frame := getattr(suspended, "cr_frame", None):
        frames.append(frame)
        suspended = getattr(suspended, "cr_await", None)
    return frames[::-1]


def _is_standard(file: str) -> bool:
    return file.startswith(("<", _STANDARD_LIBRARY)) and "-packages" not in file


@cache
def _is_installed(file: str) -> bool:
    """Whether the nearest folder of `sys.path` above a file is one that pip has installed into."""
    folders = (os.path.abspath(entry) for entry in sys.path)
    root = max((e for e in folders if file.startswith(os.path.join(e, ""))), key=len, default=None)
    return root is not None and _has_distributions(root)


@cache
def _has_distributions(folder: str) -> bool:
    return any(Path(folder).glob("*.dist-info"))


def _treatment(package: str, function: str) -> Treatment:
    if package == __name__.partition(".")[0]:
        return Treatment.OURS
    if package in _ATOMIC_PACKAGES:
        return Treatment.ATOMIC
    is_primitive = package == "threading" and function.startswith(_TRACED_IN_THREADING)
    if (package in _SKIPPED_PACKAGES and not is_primitive) or package.startswith("namedtuple_"):
        return Treatment.SKIPPED
    return Treatment.TRACED
