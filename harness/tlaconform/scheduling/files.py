"""Each use of a file as an effect on the outside, for a scheduler that has an `on_effect`.

A write counts when it leaves Python's buffers, since only then does it outlive the process.
"""

from __future__ import annotations

import io
import os
import re
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from tlaconform.scheduling.accesses import FILES, Access, Effect
from tlaconform.scheduling.actor import Actor, unscheduled
from tlaconform.scheduling.places import is_in_atomic_call
from tlaconform.scheduling.replacing import Patches

_READERS = {
    "reads": "read pread readv readlink",
    "looks at": "stat lstat access",
    "lists": "listdir scandir",
}
_WRITERS = {
    "writes to": "write pwrite writev sendfile",
    "truncates": "truncate ftruncate posix_fallocate",
    "renames": "rename replace",
    "links": "link symlink",
    "removes": "remove unlink rmdir",
    "makes the folder": "mkdir",
    "touches": "utime",
    "sets the mode of": "chmod",
}
"""The functions of `os`, by what a timeline says of them."""
_DATED = ("writes to", "truncates", "makes the folder", "touches")
"""What sets a file's time of modification."""
_OF_THE_SYSTEM = tuple(
    os.path.join(folder, "")
    for folder in (sys.prefix, sys.base_prefix, "/proc", "/sys", "/etc", "/usr/share", "/usr/lib")
)
_HOME = os.path.expanduser("~")
_SETTINGS = tuple(os.path.join(_HOME, name) for name in (".pg", ".postgresql", ".netrc"))
"""How the paths begin that client libraries look at whenever they connect."""
_IN_A_DRIVERS_FOLDER = re.compile(r"/tlaconform-[^/]+/run_[^/]+/(.+)")
_CREATING = os.O_CREAT | os.O_TRUNC


def replace_files(patches: Patches) -> None:
    for access, table in (Access.READ, _READERS), (Access.WRITE, _WRITERS):
        for verb, names in table.items():
            for name in names.split():
                patches.function(getattr(os, name, None), partial(_use, verb, access))
    patches.function(io.open, _open)
    patches.function(os.open, _open_descriptor)
    patches.methods(io.FileIO, "read readall readinto", partial(_use, "reads", Access.READ))
    patches.methods(io.FileIO, "write", partial(_use, "writes to", Access.WRITE))
    patches.methods(io.FileIO, "truncate", partial(_use, "truncates", Access.WRITE))


def announce(actor: Actor, verb: str, file: Any, access: Access, target: Any = None) -> bool:
    """Tell the scheduler of an effect on a path, a descriptor or a file object, if it is one.

    Imports, logging, pipes and the files of the system are none.
    """
    if (on_effect := actor.scheduler.on_effect) is None or actor.scheduler.ignores_files:
        return False
    with unscheduled():
        name = _name_of(file)
        if not name or is_in_atomic_call(sys._getframe(1)):
            return False
        text = f"{verb} {name}" + (f" to {_name_of(target)}" if target else "")
    is_buffered = isinstance(file, io.FileIO)
    on_effect(actor, Effect(FILES, access, text, keeps_real_time=False, is_inside_c=is_buffered))
    return True


def _use(
    verb: str, access: Access, actor: Actor, function: Callable[..., Any], *args: Any, **kw: Any
) -> Any:
    file, *others = args or [next(iter(kw.values()), ".")]
    target = others[0] if others and verb in ("renames", "links") else None
    is_effect = announce(actor, verb, file, access, target)
    result = function(*args, **kw)
    has_own_time = verb == "touches" and (any(others) or kw.get("times") or kw.get("ns"))
    if is_effect and verb in _DATED and not has_own_time:
        _date(actor, file)
    return result


def _open(
    actor: Actor, open_: Callable[..., Any], file: Any, mode: Any = "r", *a: Any, **k: Any
) -> Any:
    if isinstance(file, int) or k.get("opener"):  # it is open, or `os.open` is about to open it
        return open_(file, mode, *a, **k)
    is_creating = not {*"wxa"}.isdisjoint(str(mode))
    return _opened(actor, file, is_creating, partial(open_, file, mode, *a, **k))


def _open_descriptor(
    actor: Actor, open_: Callable[..., Any], path: Any, flags: int, *args: Any, **kw: Any
) -> Any:
    return _opened(actor, path, bool(flags & _CREATING), partial(open_, path, flags, *args, **kw))


def _opened(actor: Actor, path: Any, is_creating: bool, open_: Callable[[], Any]) -> Any:
    verb, access = ("opens for writing", Access.WRITE) if is_creating else ("opens", Access.READ)
    is_effect = announce(actor, verb, path, access)
    file = open_()
    if is_effect and is_creating and not os.fstat(_descriptor_or_path(file)).st_size:
        _date(actor, file)
    return file


def _date(actor: Actor, file: Any) -> None:
    """Code may take a lock file for stale by its age, so it must get the virtual time."""
    if (clock := actor.scheduler.clock).dates_the_outside:
        with unscheduled(), suppress(OSError):
            os.utime(_descriptor_or_path(file), (now := clock.read_wall(), now))


def _descriptor_or_path(file: Any) -> Any:
    return file.fileno() if hasattr(file, "fileno") else file


def _name_of(file: Any) -> str:
    """Empty for what is no data of the code's. The call itself says what is wrong with it."""
    with suppress(OSError, TypeError, ValueError):
        if isinstance(known := _descriptor_or_path(file), int):
            if known <= 2 or not stat.S_ISREG(os.fstat(known).st_mode):
                return ""
            if isinstance(known := getattr(file, "name", known), int):
                return "a file"
        path = os.fsdecode(known)
        is_of_the_system = path.startswith(_OF_THE_SYSTEM) or os.path.dirname(path) == "/dev"
        if not (is_of_the_system or _is_home_or_setting(path)):
            return _shortened(path)
    return ""


def _is_home_or_setting(path: str) -> bool:
    return path.startswith(_SETTINGS) or os.path.join(_HOME, "").startswith(os.path.join(path, ""))


def _shortened(path: str) -> str:
    """What follows the driver's folder, or else the last part."""
    inside = _IN_A_DRIVERS_FOLDER.search(path)
    return inside[1] if inside else os.path.basename(path.rstrip(os.sep)) or path
