"""Putting the virtual clock behind the functions of `time` and `datetime`."""

from __future__ import annotations

import gc
import threading
import time
from collections.abc import Callable
from datetime import UTC, date, datetime, tzinfo
from functools import partial
from types import BuiltinMethodType, ClassMethodDescriptorType
from typing import Any

from tlaconform.scheduling import real
from tlaconform.scheduling.actor import Actor
from tlaconform.scheduling.replacing import Patches, dispatching

_Reading = Callable[[Actor], float]
_SYSTEM_CLOCKS = ("CLOCK_MONOTONIC", "CLOCK_MONOTONIC_RAW", "CLOCK_BOOTTIME", "CLOCK_REALTIME")


def replace_time_functions(patches: Patches) -> None:
    patches.function(time.sleep, _sleep)
    for name, read in (
        ("monotonic", _steady_clock(time.monotonic)),
        ("perf_counter", _steady_clock(time.perf_counter)),
        ("time", _wall_clock),
    ):
        patches.function(getattr(time, name), partial(_seconds, read))
        patches.function(getattr(time, f"{name}_ns"), partial(_nanoseconds, read))
    if hasattr(time, "clock_gettime"):
        numbers = [getattr(time, name) for name in _SYSTEM_CLOCKS if hasattr(time, name)]
        clocks = {number: _steady_clock(partial(time.clock_gettime, number)) for number in numbers}
        clocks[time.CLOCK_REALTIME] = _wall_clock
        patches.function(time.clock_gettime, partial(_system_clock, clocks, _seconds))
        patches.function(time.clock_gettime_ns, partial(_system_clock, clocks, _nanoseconds))
    for function in time.gmtime, time.localtime, time.ctime:
        patches.function(function, _of_the_present)
    patches.function(time.strftime, _strftime)
    _replace_class_methods(patches)


def _sleep(actor: Actor, sleep: Callable[[Any], None], seconds: Any) -> None:
    if not (isinstance(seconds, int | float) and 0 <= seconds < threading.TIMEOUT_MAX):
        return sleep(seconds)  # it raises the usual error
    actor.scheduler.wait(actor, bool, seconds, "sleeps")


def _steady_clock(read: Callable[[], float]) -> _Reading:
    offset = 0.0 if read is time.monotonic else read() - real.monotonic()
    return lambda actor: actor.scheduler.clock.read() + offset


def _wall_clock(actor: Actor) -> float:
    return actor.scheduler.clock.read_wall()


def _seconds(read: _Reading, actor: Actor, original: object) -> float:
    return read(actor)


def _nanoseconds(read: _Reading, actor: Actor, original: object) -> int:
    return int(read(actor) * 1e9)


def _system_clock(
    clocks: dict[int, _Reading], unit: Callable[..., Any], actor: Actor, original: Any, number: int
) -> Any:
    """A clock that counts the processor's time stays real."""
    return unit(clocks[number], actor, original) if number in clocks else original(number)


def _of_the_present(actor: Actor, convert: Callable[[float], Any], seconds: Any = None) -> Any:
    return convert(_wall_clock(actor) if seconds is None else seconds)


def _strftime(actor: Actor, strftime: Callable[..., str], form: str, *instant: Any) -> str:
    return strftime(form, *instant or [time.localtime()])


def _now(actor: Actor, cls: type[datetime], tz: tzinfo | None = None) -> datetime:
    return cls.fromtimestamp(_wall_clock(actor), tz)


def _utc_now(actor: Actor, cls: type[datetime]) -> datetime:
    return _now(actor, cls, UTC).replace(tzinfo=None)


def _today(actor: Actor, cls: type[date]) -> date:
    return cls.fromtimestamp(_wall_clock(actor))


def _replace_class_methods(patches: Patches) -> None:
    """Each `datetime.now` that the program holds, as in a `default_factory`, is an object apart."""
    readings: dict[str, Callable[..., date]] = {"now": _now, "utcnow": _utc_now, "today": _today}
    gc.unfreeze()  # the search passes over what `gc.freeze` has set aside
    for method in gc.get_referrers(datetime, date):
        if type(method) is BuiltinMethodType and (read := readings.get(method.__name__)):
            patches.function(method, partial(_of_bound_class, read, method.__self__))
    for name, read in readings.items():
        owner = date if name in vars(date) else datetime
        if type(original := vars(owner).get(name)) is ClassMethodDescriptorType:
            replacement = dispatching(original, partial(_of_given_class, read))
            patches.attribute(owner, name, classmethod(replacement))


def _of_bound_class(read: Any, cls: Any, actor: Actor, _: object, *args: Any, **kw: Any) -> Any:
    return read(actor, cls, *args, **kw)


def _of_given_class(read: Any, actor: Actor, _: object, *args: Any, **kwargs: Any) -> Any:
    return read(actor, *args, **kwargs)
